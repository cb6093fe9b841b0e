//! One run of a TypeScript checker, and the evidence that it needs.

use std::collections::HashSet;

use super::{is_setting, report};
use crate::base::paths;
use crate::check::types::unit::{Report, Tree, Unit, nearest, no_report};
use crate::outcome::{Broken, BrokenKind, Finding};
use crate::process::{Command, Output};

/// The config takes in no file.
const NO_INPUTS: [&str; 2] = ["TS18002", "TS18003"];
/// A type has no portable name. In a mirror that is true of many, since the packages are elsewhere.
const NOT_PORTABLE: [&str; 2] = ["TS2742", "TS2883"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// `tsc -p`, with nothing emitted.
    Project,
    /// `tsc -b`. A project sees those that it refers to only through their built declarations, so
    /// it has to emit.
    Build,
    Svelte,
    Astro,
}

pub(crate) struct Program {
    pub name: &'static str,
    pub command: Command,
    pub generators: Vec<(String, Command)>,
    pub mode: Mode,
    pub folder: String,
    pub config: String,
    /// Folders that this config takes in only by default, and that have a config of their own with
    /// the right options.
    pub leaves: Vec<String>,
    pub changed: Vec<String>,
}

impl Unit for Program {
    fn anchor(&self) -> String {
        self.config.clone()
    }

    fn generate(&self, tree: &Tree) -> Result<(), Broken> {
        for (name, command) in &self.generators {
            let output = tree.run(quiet(command.clone()), &self.folder)?;
            if output.code != 0 {
                return Err(no_report(name, &output));
            }
        }
        Ok(())
    }

    fn writes(&self) -> bool {
        self.mode == Mode::Build
    }

    fn check(&self, tree: &Tree) -> Result<Report, Broken> {
        let command = self.command.clone();
        let config = tree.path(&self.config);
        let command = match self.mode {
            Mode::Project => command
                .arg("-p")
                .arg(config)
                .args([
                    "--noEmit",
                    "--emitDeclarationOnly",
                    "false",
                    "--pretty",
                    "false",
                    "--listFiles",
                    "--incremental",
                    "--tsBuildInfoFile",
                ])
                .arg(tree.cache(&self.config).with_extension("tsbuildinfo")),
            Mode::Build => command
                .arg("-b")
                .arg(config)
                .args(["--verbose", "--pretty", "false"]),
            Mode::Svelte => command
                .args(["--output", "machine-verbose", "--tsconfig"])
                .arg(config),
            Mode::Astro => quiet(command).args(["check", "--minimumSeverity", "error"]),
        };
        let output = tree.run(command, &self.folder)?;
        let (findings, looked) = self
            .read(tree, &output)
            .ok_or_else(|| no_report(self.name, &output))?;
        let mut findings = tree.adopt(&self.folder, findings);
        findings.retain(|finding| {
            let rule = finding.rule.as_str();
            let is_left = finding
                .path
                .as_deref()
                .is_some_and(|path| nearest(path, &self.leaves).is_some());
            !(is_left
                || NO_INPUTS.contains(&rule)
                || tree.is_mirror() && NOT_PORTABLE.contains(&rule))
        });
        // With a bad config or missing global types, `tsc` goes on with defaults or checks no file.
        match findings
            .iter()
            .find(|finding| finding.path.as_deref().is_none_or(is_setting))
        {
            Some(error) => Err(Broken::new(
                BrokenKind::Config,
                format!("`{}` cannot use `{}`: {error}", self.name, self.config),
                "Mend the config, or install the packages that it names.",
            )),
            None => Ok(Report { findings, looked }),
        }
    }
}

impl Program {
    /// The findings, and whether the run looked at what changed.
    fn read(&self, tree: &Tree, output: &Output) -> Option<(Vec<Finding>, bool)> {
        let text = output.text();
        let counted = |(findings, files): (Vec<Finding>, usize)| (findings, files > 0);
        let (findings, looked) = match self.mode {
            Mode::Svelte => counted(report::svelte_check(&text)?),
            Mode::Astro => counted(report::astro_check(&text)?),
            Mode::Build => (
                report::tsc(&text),
                text.contains("Projects in this build").then_some(true)?,
            ),
            Mode::Project => {
                let is_file = |line: &&str| {
                    super::ENDINGS.contains(&paths::extension(line).as_str())
                        && std::path::Path::new(line).has_root()
                };
                let listed: HashSet<String> = text
                    .lines()
                    .filter(is_file)
                    .map(|line| tree.name(&self.folder, line))
                    .collect();
                let findings = report::tsc(&text);
                if listed.is_empty() && findings.is_empty() {
                    return None;
                }
                let counts = |file: &String| {
                    listed.contains(file) || is_setting(file) || !tree.path(file).exists()
                };
                (findings, self.changed.iter().any(counts))
            }
        };
        let crashed =
            output.code != 0 && (findings.is_empty() || output.stderr_text().contains("\n    at "));
        (!crashed).then_some((findings, looked))
    }
}

/// A framework's program must ask nothing and send nothing.
fn quiet(command: Command) -> Command {
    let switches = [
        "NEXT_TELEMETRY_DISABLED",
        "ASTRO_TELEMETRY_DISABLED",
        "NUXT_TELEMETRY_DISABLED",
    ];
    switches
        .into_iter()
        .fold(command.env("CI", "true"), |command, name| {
            command.env(name, "1")
        })
}
