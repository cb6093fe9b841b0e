//! One tool in one project: whether the project uses it, and which files steer it.

use std::sync::LazyLock;

use super::definition::{Definition, Scope, ToolSpec, UsedIf};
use crate::base::{glob, paths};
use crate::outcome::{Broken, BrokenKind};
use crate::process;
use crate::project::ecosystem::Ecosystem;
use crate::project::index::Index;
use crate::project::usage::{self, FoundConfig, ToolSigns};

#[derive(Clone, Copy)]
pub(crate) struct Tool<'a> {
    /// Its hook's id.
    pub id: &'a str,
    pub definition: &'a Definition,
    /// Its hook's patterns. With no `files` it takes every file.
    pub files: &'a [String],
    pub exclude: &'a [String],
    pub index: &'a Index,
    /// Gives the definition of another hook, by its id.
    pub other: fn(&str) -> Option<&'static Definition>,
}

impl<'a> Tool<'a> {
    pub(crate) fn program(&self) -> &'a str {
        self.definition.program()
    }

    /// Whether it is a command that the user wrote down, of which nothing else is known.
    pub(crate) fn is_bare_command(&self) -> bool {
        self.definition.tool.is_none()
    }

    pub(crate) fn spec(&self) -> &'a ToolSpec {
        static NONE: LazyLock<ToolSpec> = LazyLock::new(ToolSpec::default);
        self.definition.tool.as_ref().unwrap_or(&NONE)
    }

    pub(crate) fn covers(&self, name: &str) -> bool {
        (self.files.is_empty() || glob::any(self.files, name)) && !glob::any(self.exclude, name)
    }

    /// Whether a change to this file can bring findings: in it, or with a wider scope, anywhere.
    pub(crate) fn is_concerned_by(&self, name: &str) -> bool {
        let is_wide = self.definition.scope != Scope::File;
        self.covers(name) || (is_wide && self.is_setting(name) && !glob::any(self.exclude, name))
    }

    /// Whether a file of this name steers it.
    pub(crate) fn is_setting(&self, name: &str) -> bool {
        self.setting_names()
            .any(|setting| glob::wildcard_matches(paths::name(setting), paths::name(name)))
    }

    /// The names of the files that steer it, from the folder that they govern.
    pub(super) fn setting_names(&self) -> impl Iterator<Item = &'a str> {
        let spec = self.spec();
        let names = spec
            .configs
            .iter()
            .chain(&spec.shared_configs)
            .chain(&spec.reads);
        names.map(|name| name.split('#').next().unwrap_or(name))
    }

    /// Every config from `folder` upward, the nearest first.
    pub(crate) fn configs(&self, folder: &str) -> Vec<FoundConfig> {
        let spec = self.spec();
        let names = [&spec.configs[..], &spec.shared_configs[..]].concat();
        usage::configs_above(self.index, &names, folder)
    }

    /// Whether the project uses it for the files in `folder`. This runs none of the project's code.
    pub(crate) fn is_used(&self, folder: &str) -> bool {
        let spec = self.spec();
        if !usage::configs_above(self.index, &spec.not_below, folder).is_empty() {
            return false;
        }
        if self.is_bare_command() || (spec.used_if == UsedIf::Installed && self.is_on_path()) {
            return true;
        }
        let has_config = !usage::configs_above(self.index, &spec.configs, folder).is_empty();
        if has_config && !self.is_replaced(folder) {
            return true;
        }
        let mut signs = self.signs();
        match spec.used_if {
            UsedIf::Configured => return false,
            UsedIf::Run => signs.packages.clear(),
            UsedIf::Named | UsedIf::Installed => {}
        }
        signs.is_asked_for(self.index, folder)
    }

    /// Whether its config for the files in `folder` may keep it from reporting a syntax error.
    pub(crate) fn may_miss_syntax_errors(&self, folder: &str) -> Result<bool, Broken> {
        let Some(pattern) = &self.spec().misses_syntax_if else {
            return Ok(false);
        };
        let configs = self.configs(folder);
        self.config_matches(configs.first().map(|it| it.file.as_str()), Some(pattern))
    }

    /// Whether a file's own text has it pass over all of that file.
    pub(crate) fn skips_file(
        &self,
        text: impl FnOnce() -> Result<String, Broken>,
    ) -> Result<bool, Broken> {
        match &self.spec().skips_file_if {
            Some(pattern) => Ok(self.pattern(pattern)?.is_match(&text()?)),
            None => Ok(false),
        }
    }

    fn is_on_path(&self) -> bool {
        let root = &self.index.project.root;
        process::find(self.program(), self.index.remembered_path(), root).is_some()
    }

    /// Whether the project uses a tool that takes its place.
    pub(crate) fn is_replaced(&self, folder: &str) -> bool {
        let mut others = self
            .spec()
            .replaced_by
            .iter()
            .filter_map(|id| (self.other)(id));
        others.any(|definition| {
            let other = Tool {
                definition,
                ..*self
            };
            other.signs().is_used(self.index, folder)
        })
    }

    pub(super) fn signs(&self) -> ToolSigns {
        let packages = self.packages().into_iter();
        ToolSigns {
            program: self.program().to_owned(),
            configs: self.spec().configs.to_vec(),
            packages: packages.map(|(of, name)| (of, name.to_owned())).collect(),
            commands: self.definition.script.commands.to_vec(),
        }
    }

    /// The packages that hold it. Its main ecosystem comes first.
    pub(super) fn packages(&self) -> Vec<(Ecosystem, &'a str)> {
        let spec = self.spec();
        let all = [
            (Ecosystem::Python, &spec.pypi),
            (Ecosystem::Node, &spec.npm),
            (Ecosystem::Bundler, &spec.gem),
            (Ecosystem::Composer, &spec.composer),
        ];
        let known = all.into_iter();
        known
            .filter_map(|(of, name)| Some((of, name.as_deref()?)))
            .collect()
    }

    /// Whether a manifest from `folder` upward lists its package of this ecosystem.
    pub(super) fn is_dependency(&self, folder: &str, ecosystem: Ecosystem) -> bool {
        self.packages().into_iter().any(|(of, package)| {
            of == ecosystem && usage::has_dependency(self.index, folder, ecosystem, package)
        })
    }

    /// Compiles one of its definition's regular expressions, in which `^` and `$` stand for a line's
    /// ends.
    pub(super) fn pattern(&self, source: &str) -> Result<regex::Regex, Broken> {
        let compiled = regex::RegexBuilder::new(source).multi_line(true).build();
        compiled.map_err(|error| {
            let why = error.to_string();
            let why = why.lines().last().unwrap_or_default();
            Broken::new(
                BrokenKind::Config,
                format!("its pattern `{source}` is not a regular expression ({why})"),
                format!("Correct it in `[hooks.{}]`.", self.id),
            )
        })
    }

    /// Whether a config's text matches one of its definition's patterns, if both are there.
    pub(super) fn config_matches(
        &self,
        config: Option<&str>,
        pattern: Option<&str>,
    ) -> Result<bool, Broken> {
        let Some(pattern) = pattern else {
            return Ok(false);
        };
        match config.and_then(|name| self.index.document(name)) {
            Some(config) => Ok(self.pattern(pattern)?.is_match(&config.text)),
            None => Ok(false),
        }
    }
}
