//! `cargo clippy`, a workspace at a time. It also reports what does not compile.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::unit::Needs;
use super::unit::{Checker, Report, Scope, Selected, Survey, Tree, Unit, no_report};
use crate::base::{files, paths};
use crate::outcome::{Broken, BrokenKind, Finding, Severity};
use crate::process::{Command, Output};
use crate::project::ecosystem::Ecosystem;
use crate::project::packages::Packages;

pub(crate) const CHECKER: Checker = Checker {
    endings: &["rs"],
    is_setting: |path| ["Cargo.toml", "clippy.toml", ".clippy.toml"].contains(&paths::name(path)),
    // A macro or a build script may read any file.
    needs: Needs {
        listed: |_| true,
        ignored: |path| ["rs", "toml", "lock"].contains(&paths::extension(path).as_str()),
    },
    scopes: |survey| Scope::all(workspaces(survey), &["rs"]),
    units,
};

struct Workspace {
    folder: String,
    changed: Vec<String>,
    has_lock_file: bool,
}

/// A line of `--message-format=json`.
#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Line {
    CompilerMessage {
        message: Message,
    },
    CompilerArtifact {
        package_id: String,
        filenames: Vec<PathBuf>,
    },
    BuildFinished {
        success: bool,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Message {
    #[serde(rename = "message")]
    text: String,
    level: String,
    code: Option<Code>,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: u32,
    column_start: u32,
    is_primary: bool,
    label: Option<String>,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

/// One run of cargo.
#[derive(Default)]
struct Run {
    findings: Vec<Finding>,
    /// Products of the workspace's own crates. Beside each lies the list of its sources.
    artifacts: Vec<PathBuf>,
    success: bool,
}

/// The folders of workspaces, and of crates that are in none.
fn workspaces(survey: &Survey) -> Vec<String> {
    // A manifest that cannot be read is for cargo to explain.
    let packages = Packages::load(survey.project, survey.files, Ecosystem::Cargo);
    packages.tops().map(|top| top.folder.clone()).collect()
}

fn units(survey: &Survey) -> Vec<Selected> {
    let folders = workspaces(survey);
    let workspace = |folder: &str| Workspace {
        folder: folder.to_owned(),
        changed: survey.changed_in(folder, &folders),
        has_lock_file: survey.project.path(folder).join("Cargo.lock").is_file(),
    };
    survey.select(&folders, &|_| false, &|folder| {
        vec![Ok(Box::new(workspace(folder)))]
    })
}

impl Unit for Workspace {
    fn anchor(&self) -> String {
        paths::join(&self.folder, "Cargo.toml")
    }

    /// cargo would create the lock file.
    fn writes(&self) -> bool {
        !self.has_lock_file
    }

    fn check(&self, tree: &Tree) -> Result<Report, Broken> {
        let mut run = self.clippy(tree, &[])?;
        let is_fatal = |finding: &Finding| finding.severity == Severity::Fatal;
        if !run.success && !run.findings.iter().any(is_fatal) {
            // A denied lint keeps every crate that depends on this one from being checked, however
            // old it is.
            let denied: HashSet<String> = run
                .findings
                .iter()
                .filter(|finding| finding.severity == Severity::Error)
                .map(|finding| finding.rule.clone())
                .collect();
            run = self.clippy(tree, &["--", "--cap-lints", "warn"])?;
            for finding in run
                .findings
                .iter_mut()
                .filter(|finding| denied.contains(&finding.rule))
            {
                finding.severity = Severity::Error;
            }
        }
        let mut sources = self
            .changed
            .iter()
            .filter(|file| paths::extension(file) == "rs" && tree.path(file).exists())
            .peekable();
        let looked = !run.success || sources.peek().is_none() || {
            let compiled = self.compiled(tree, &run.artifacts)?;
            sources.any(|file| compiled.contains(file))
        };
        Ok(Report {
            findings: run.findings,
            looked,
        })
    }
}

impl Workspace {
    fn clippy(&self, tree: &Tree, extra: &[&str]) -> Result<Run, Broken> {
        let args = [
            "clippy",
            "--workspace",
            "--all-targets",
            "--keep-going",
            "--offline",
            "--message-format=json",
        ];
        let target = tree.cache(&self.folder);
        let command = Command::new("cargo")
            .args(args)
            .args(extra)
            .env("RUSTUP_AUTO_INSTALL", "0");
        let output = tree.run(
            command
                .env("CARGO_TARGET_DIR", &target)
                .env("CARGO_BUILD_BUILD_DIR", &target),
            &self.folder,
        )?;
        let mut run = Run::default();
        let mut finished = false;
        for line in output
            .stdout_text()
            .lines()
            .filter(|line| line.starts_with("{\"reason\""))
        {
            match serde_json::from_str(line).map_err(|_| no_report("cargo clippy", &output))? {
                Line::CompilerMessage { message } => run.findings.extend(message.finding()),
                Line::CompilerArtifact {
                    package_id,
                    filenames,
                } if package_id.contains("path+") => run.artifacts.extend(filenames),
                Line::BuildFinished { success } => (finished, run.success) = (true, success),
                Line::CompilerArtifact { .. } | Line::Other => {}
            }
        }
        run.findings = tree.adopt(&self.folder, run.findings);
        let mut errors = run
            .findings
            .iter()
            .filter(|finding| finding.severity != Severity::Warning)
            .peekable();
        if !finished || !run.success && errors.peek().is_none() {
            let mut broken = no_report(
                "cargo clippy",
                &Output {
                    stdout: Vec::new(),
                    ..output
                },
            );
            if broken.cause.contains("offline") {
                "Run `cargo fetch`: hookd downloads nothing.".clone_into(&mut broken.remedy);
            }
            return Err(broken);
        }
        match errors.find(|finding| {
            finding
                .path
                .as_deref()
                .is_some_and(|path| path.ends_with("clippy.toml"))
        }) {
            Some(error) => Err(Broken::new(
                BrokenKind::Config,
                format!("`cargo clippy` rejects its config: {error}"),
                "Mend that file.",
            )),
            None => Ok(run),
        }
    }

    /// The files that went into the artifacts. One that no `mod` names, or that is behind a `cfg`,
    /// is not among them.
    fn compiled(&self, tree: &Tree, artifacts: &[PathBuf]) -> Result<HashSet<String>, Broken> {
        let mut compiled = HashSet::new();
        for artifact in artifacts {
            let lists: Vec<PathBuf> = match artifact.file_stem().and_then(|stem| stem.to_str()) {
                Some(stem) if stem.starts_with("build-script") => {
                    fs_err::read_dir(artifact.with_file_name(""))?
                        .map(|entry| Ok(entry?.path()))
                        .collect::<std::io::Result<_>>()?
                }
                Some(stem) => vec![
                    artifact
                        .with_file_name(format!("{}.d", stem.strip_prefix("lib").unwrap_or(stem))),
                ],
                None => Vec::new(),
            };
            for list in lists
                .iter()
                .filter(|list| list.extension().is_some_and(|ending| ending == "d"))
            {
                let text = files::read_text(list)?.unwrap_or_default();
                let sources = text.lines().filter_map(|line| line.strip_suffix(':'));
                compiled.extend(
                    sources.map(|source| tree.name(&self.folder, &source.replace("\\ ", " "))),
                );
            }
        }
        Ok(compiled)
    }
}

impl Message {
    /// Summaries, such as "aborting due to 2 previous errors", have no place and are no findings.
    fn finding(self) -> Option<Finding> {
        let mut span = self.spans.iter().find(|span| span.is_primary)?;
        let label = span
            .label
            .as_ref()
            .map(|label| format!(": {label}"))
            .unwrap_or_default();
        // An error inside another crate's macro belongs where the macro was called.
        while let Some(expansion) = span
            .expansion
            .as_ref()
            .filter(|_| Path::new(&span.file_name).has_root())
        {
            span = &expansion.span;
        }
        let rule = self
            .code
            .map_or_else(|| "compile".to_owned(), |code| code.code);
        let severity = match self.level.as_str() {
            "warning" => Severity::Warning,
            "error" if rule == "compile" || rule.starts_with('E') => Severity::Fatal,
            "error" => Severity::Error,
            _ => return None,
        };
        let finding = Finding::new(rule, self.text + &label).in_file(&span.file_name);
        Some(
            finding
                .at(span.line_start, span.column_start)
                .with_severity(severity),
        )
    }
}
