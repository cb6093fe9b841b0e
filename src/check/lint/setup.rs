//! Which config governs a file, where the linter must stand to use it, and the copy of the linter
//! that serves it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::linter::Linter;
use super::script::{Flag, Script};
use crate::base::{digest, paths, text};
use crate::check::CheckContext;
use crate::check::tool::Installed;
use crate::outcome::{Broken, BrokenKind};
use crate::process::{Command, Output};
use crate::project::ecosystem::Ecosystem;
use crate::project::generated::{Provenance, is_generated};
use crate::project::{kind, manifest};

/// What an install or an upgrade of a plugin changes, and what else decides how a file is read.
const NODE_SURROUNDINGS: [&str; 5] = [
    "package.json",
    "node_modules",
    "tsconfig.json",
    ".eslintignore",
    ".gitignore",
];

/// All that decides how a file is linted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LintTarget {
    pub config: Option<PathBuf>,
    /// Where the linter runs.
    pub folder: PathBuf,
    /// The nearest package, which may have a copy of the linter to itself.
    pub package: PathBuf,
    pub flags: Vec<Flag>,
    pub fails_on_warnings: bool,
}

/// Files that one run of the linter can take.
pub(crate) struct Group {
    pub site: LintTarget,
    pub names: Vec<String>,
}

/// A linter that is ready to run at one [`LintTarget`].
pub(crate) struct Setup<'a> {
    pub linter: &'a Linter,
    pub context: &'a CheckContext<'a>,
    pub site: &'a LintTarget,
    pub installed: Installed,
}

/// Sorts files by site, and leaves out those for which the project does not use the linter.
pub(crate) fn group(linter: &Linter, context: &CheckContext, names: &[String]) -> Vec<Group> {
    group_by(
        linter,
        context,
        names.iter().map(|name| (paths::folder(name), name)),
    )
}

/// [`group`] for all the `files` of a project, less those that are not the hook's. Knowing every
/// name spares it a look into each folder.
pub(crate) fn survey(linter: &Linter, context: &CheckContext, files: &[String]) -> Vec<Group> {
    let signs = linter.tool.signs();
    let landmarks: HashSet<&str> = files
        .iter()
        .filter(|name| signs.may_show_in(name))
        .map(|name| manifest::package_folder(name))
        .collect();
    let landmark = |name| {
        std::iter::successors(Some(paths::folder(name)), |folder| {
            Some(paths::folder(folder))
        })
        .find(|folder| folder.is_empty() || landmarks.contains(folder))
    };
    let covered = files
        .iter()
        .filter(|name| context.hook.covers(name) && !kind::is_installed(name))
        .filter(|name| !is_generated(name, Provenance::NotTyped { text: "" }));
    group_by(
        linter,
        context,
        covered.map(|name| (landmark(name).unwrap_or_default(), name)),
    )
}

fn group_by<'a>(
    linter: &Linter,
    context: &CheckContext,
    names: impl Iterator<Item = (&'a str, &'a String)>,
) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut places: HashMap<&str, Option<usize>> = HashMap::new();
    for (folder, name) in names {
        let place = *places.entry(folder).or_insert_with(|| {
            let site = LintTarget::of(linter, context, &context.project.path(folder))?;
            Some(
                groups
                    .iter()
                    .position(|group| group.site == site)
                    .unwrap_or_else(|| {
                        groups.push(Group {
                            site,
                            names: Vec::new(),
                        });
                        groups.len() - 1
                    }),
            )
        });
        if let Some(place) = place {
            groups[place].names.push(name.clone());
        }
    }
    groups
}

impl LintTarget {
    fn of(linter: &Linter, context: &CheckContext, from: &Path) -> Option<Self> {
        let tool = &linter.tool;
        let project = context.project;
        let configs = tool.all_configs(project, from);
        if configs.is_empty() && !tool.is_used(project, from) {
            return None;
        }
        let manifest = if tool.npm.is_some() {
            "package.json"
        } else {
            "pyproject.toml"
        };
        let package = project
            .upward(from)
            .find(|above| above.join(manifest).is_file())
            .unwrap_or(&project.root);
        let script = Script::of(linter, &tool.invocations(project, from));
        let (config, folder) = match linter.driver().config_and_cwd(project, &configs) {
            Some((config, folder)) => (Some(config), folder),
            None => (
                None,
                script
                    .as_ref()
                    .map_or(package, |script| &script.folder)
                    .to_owned(),
            ),
        };
        let fails_on_warnings = script
            .as_ref()
            .is_some_and(|script| script.fails_on_warnings);
        // The paths in a script's flags start from its own folder.
        let flags = script
            .filter(|script| script.folder == folder)
            .map(|script| script.flags)
            .unwrap_or_default();
        Some(Self {
            config,
            folder,
            package: package.to_owned(),
            flags,
            fails_on_warnings,
        })
    }

    /// The value that the project's script gives to one of these flags.
    pub(crate) fn flag(&self, names: &[&str]) -> Option<&str> {
        self.flags
            .iter()
            .find(|(flag, _)| names.contains(&flag.as_str()))?
            .1
            .as_deref()
    }

    /// The config file, whether it was found or the project's script names it.
    pub(crate) fn named_config(&self) -> Option<PathBuf> {
        let named = self.flag(&["-c", "--config", "--config-path"]);
        named
            .map(|file| paths::normalize(&self.folder.join(file)))
            .or_else(|| self.config.clone())
    }
}

impl<'a> Setup<'a> {
    pub(crate) fn new(
        linter: &'a Linter,
        context: &'a CheckContext<'a>,
        site: &'a LintTarget,
    ) -> Result<Self, Broken> {
        context.require_trust()?;
        let deeper = if site.package.starts_with(&site.folder) {
            &site.package
        } else {
            &site.folder
        };
        Ok(Self {
            linter,
            context,
            site,
            installed: linter.tool.locate(context.project, deeper)?,
        })
    }

    /// The linter in its folder, with `first` and then the flags of the project's script.
    pub(crate) fn command(&self, first: &[&str]) -> Command {
        let flags = self
            .site
            .flags
            .iter()
            .flat_map(|(flag, value)| [flag].into_iter().chain(value));
        self.installed
            .command()
            .args(first)
            .args(flags)
            .cwd(&self.site.folder)
            .env("NO_COLOR", "1")
    }

    pub(crate) fn run(&self, command: Command) -> Result<Output, Broken> {
        Ok(command.run(self.context.time_left())?)
    }

    /// The configs for files in `folder`, and the files that they bring in.
    pub(crate) fn inputs(&self, folder: &Path) -> Vec<PathBuf> {
        let project = self.context.project;
        let mut configs = self.linter.tool.all_configs(project, folder);
        configs.extend(
            self.site
                .flags
                .iter()
                .filter_map(|(_, value)| Some(self.site.folder.join(value.as_ref()?))),
        );
        super::mirror::with_references(configs)
    }

    /// Changes with hookd, the linter, its runtime, and whatever steers it for files in `folder`.
    pub(crate) fn basis(&self, folder: &Path) -> String {
        let mut inputs = self.inputs(folder);
        let surroundings = if self.linter.tool.npm.is_some() {
            Ecosystem::Node
                .lock_files()
                .chain(NODE_SURROUNDINGS)
                .collect()
        } else {
            vec!["pyproject.toml"]
        };
        let above = self.context.project.upward(folder);
        inputs.extend(above.flat_map(|above| surroundings.iter().map(|name| above.join(name))));
        format!(
            "{} {}",
            self.installed.basis(&inputs),
            digest::of(format!("{:?}", self.site))
        )
    }

    /// The config in words: "`web/biome.json`".
    pub(crate) fn config_name(&self) -> String {
        let named = self
            .site
            .named_config()
            .map(|config| format!("`{}`", self.context.project.name(&config)));
        named.unwrap_or_else(|| "its default config".into())
    }

    /// The linter ran and gave no verdict, for the reason in `what` and in what it printed.
    pub(crate) fn trouble(&self, what: &str, output: &Output) -> Broken {
        let printed = output.text();
        let noise = |line: &&str| {
            [
                "at ",
                "Oops! Something went wrong",
                "ESLint: ",
                "Node.js v",
                "The `json` and",
            ]
            .iter()
            .any(|start| line.starts_with(start))
        };
        let lines: Vec<&str> = printed
            .lines()
            .map(|line| line.trim().trim_end_matches(['━', ' ']))
            .filter(|line| !noise(line))
            .collect();
        let printed = text::one_line(&lines.join("\n"));
        let detail = if printed.is_empty() {
            "and printed nothing".into()
        } else {
            format!("and printed: {}", text::cut(&printed, 600))
        };
        self.misconfigured(format!("{what}; it exited {} {detail}", output.code))
    }

    /// [`Setup::trouble`], where all that is known is in `what`.
    pub(crate) fn misconfigured(&self, what: impl AsRef<str>) -> Broken {
        let program = &self.linter.tool.program;
        let remedy = format!(
            "Check {} and the install of `{program}`: running it by hand shows the whole error.",
            self.config_name()
        );
        Broken::new(
            BrokenKind::Crashed,
            format!("`{program}` {}", what.as_ref()),
            remedy,
        )
    }
}
