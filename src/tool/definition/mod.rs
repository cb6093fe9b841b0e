//! What a tool's file in `hooks/` holds, and a user's own `[hooks.ID]` table as well, beyond the
//! keys that every hook has. `docs/adding-a-tool.md` explains each key.
//!
//! The build script includes this module, so that a misspelt key fails the build. It may therefore
//! use nothing else of hookd's.

mod list;
mod report;

use std::collections::BTreeMap;

use serde::Deserialize;

pub(crate) use self::list::List;
pub(crate) use self::report::{Class, Meaning, ReportFormat, ReportSpec, RuleQuery};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Definition {
    /// The program and its arguments, with placeholders.
    pub run: Vec<String>,
    /// Without one, the exit code is the verdict.
    #[serde(deserialize_with = "report::named_or_spelt_out")]
    pub report: Option<ReportSpec>,
    pub scope: Scope,
    /// What takes the place of the file's placeholder in `run` when the text comes on stdin.
    pub stdin: Option<List<String>>,
    pub env: BTreeMap<String, String>,
    /// The codes with which it ends a finished check. Empty for any.
    pub exit_codes: List<i32>,
    /// Other commands, for when `run` fails in a known way.
    pub instead: List<Alternative>,
    /// Commands that write what the check depends on.
    pub generate: List<Generator>,
    /// The files that a copy of the project must hold for it, besides its configs.
    pub needs: Option<List<String>>,
    /// Rules about a name that is not used yet, without any plugin's prefix.
    pub unused_rules: List<String>,
    /// Rules whose findings keep others from being found, as an unresolved import does.
    pub hiding_rules: List<String>,
    /// It compiles the project, however small that is.
    pub slow: bool,
    /// Without it, `run` starts a command of the user's own, which always applies.
    pub tool: Option<ToolSpec>,
    pub script: ScriptSpec,
    pub no_rules: Option<NoRules>,
    pub canary: List<CanarySpec>,
    /// hookd's own code runs it and reads its report.
    pub native: Option<Native>,
}

/// What one run covers, and so what a run on the old code needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scope {
    #[default]
    File,
    Folder,
    Project,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Native {
    Eslint,
    Typescript,
    Cargo,
    Go,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Alternative {
    /// A pattern for what the failed run printed.
    #[serde(rename = "if")]
    pub pattern: String,
    pub run: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Generator {
    /// It runs only in a package that depends on this one.
    pub npm: String,
    pub run: Vec<String>,
    /// The first version that has the command.
    pub since: Option<String>,
}

/// How to tell that a project uses a program, and where to find its copy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ToolSpec {
    /// The strongest first. `file#a.b` counts only if the file has that key or section.
    pub configs: List<String>,
    /// Configs that other tools read too, and that therefore show no use of this one.
    pub shared_configs: List<String>,
    /// Other files that steer it, such as a list of files to ignore.
    pub reads: List<String>,
    /// It runs in the nearest folder with the first of these that exists, and not beside its config.
    pub runs_beside: List<String>,
    pub used_if: UsedIf,
    /// It has no defaults, so a part of the project that no config covers is not its business.
    pub needs_config: bool,
    /// The hooks whose tools take over its configs, or leave them behind.
    pub replaced_by: List<String>,
    /// Files below which it does not apply.
    pub not_below: List<String>,
    pub npm: Option<String>,
    /// Native programs in packages beside that one, as `package/path` with `{os}` and `{arch}` as
    /// Node spells them. The first that exists is started in place of the package's script.
    pub npm_native: List<String>,
    pub pypi: Option<String>,
    /// A script in that package, which Node starts in place of the package's own launcher.
    pub pypi_node_script: Option<String>,
    pub gem: Option<String>,
    pub composer: Option<String>,
    /// Folders of the project in which its installer puts it.
    pub folders: List<String>,
    /// Only the project's own copy will do.
    pub never_from_path: bool,
    /// The oldest version that the definition works with.
    pub since: Option<String>,
    /// The sentence that says how to install it, where no package manager of the project does.
    pub install: Option<String>,
    /// Keys of its config, as `section/key`, with patterns that it skips only while it walks
    /// folders, and not for a file that it is given.
    pub exclude_keys: List<String>,
    /// A pattern for a path that its config gives it to check, unless it is given others.
    pub paths_in_config: Option<String>,
    /// A pattern for a config that has it fail on warnings.
    pub strict_if: Option<String>,
    /// A pattern for a config that has it rewrite files, so that it must run on a copy.
    pub writes_if: Option<String>,
    /// A pattern for a config with which it may say nothing of a syntax error.
    pub misses_syntax_if: Option<String>,
    /// A pattern for a file's text with which it passes over that file, syntax errors and all.
    pub skips_file_if: Option<String>,
    /// It also checks a file with no extension, whose `#!` line names its language.
    pub takes_scripts: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum UsedIf {
    /// A config, a dependency, a script or pre-commit names it.
    #[default]
    Named,
    /// A config, a script or pre-commit names it. Its defaults suit nobody.
    Run,
    Configured,
    /// It is named, or on PATH.
    Installed,
}

/// What is taken over from the project's own scripts. A flag that ends in `=` takes a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ScriptSpec {
    /// How a script starts it, where the program's name alone does not tell.
    pub commands: List<String>,
    pub flags: List<String>,
    /// The flags that name its config.
    pub config_flags: List<String>,
    /// With one of these a script fails on warnings. `*` stands for every script.
    pub strict_flags: List<String>,
}

/// How to tell that a config has every rule off. The patterns are for what `run` prints, followed by
/// the config's text.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoRules {
    pub run: Option<Vec<String>>,
    #[serde(rename = "if")]
    pub pattern: String,
    pub unless: Option<String>,
}

/// An input that a hook must reject, and a twin that it must accept. Every hook has this one form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct CanarySpec {
    pub bad: String,
    pub good: String,
    /// Where the texts are written: from the project's root, or from the folder of the file that
    /// they stand beside. A hook on commands has none: its texts are commands.
    pub file: Option<String>,
    /// Patterns for the project's files that it can stand beside, or in place of.
    #[serde(default)]
    pub beside: List<String>,
    /// Text that a finding's rule or message holds for `bad`, and none for `good`.
    pub reason: Option<String>,
    /// What is rejected, to follow the word "rejected".
    pub label: Option<String>,
    /// What the file holds before either text is written.
    pub before: Option<String>,
    /// The command whose output the texts are.
    pub command: Option<String>,
    /// The files that the tool needs to try it away from the project, by name.
    #[serde(default)]
    pub alone_with: BTreeMap<String, String>,
}

impl Definition {
    /// The program's name, as a script would spell it.
    pub(crate) fn program(&self) -> &str {
        self.run.first().map_or("", String::as_str)
    }
}
