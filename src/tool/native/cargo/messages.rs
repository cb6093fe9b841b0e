//! Reading what cargo prints with `--message-format=json`.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::files;
use crate::outcome::{Finding, Severity};
use crate::project::manifest::listing;
use crate::tool::place::Place;

/// One run of cargo.
#[derive(Default)]
pub(super) struct Build {
    pub findings: Vec<Finding>,
    pub succeeded: bool,
    /// Products of the workspace's own crates. Beside each lies the list of its sources.
    artifacts: Vec<PathBuf>,
}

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

/// `None` unless the build came to its end, with an error in the code if it failed.
pub(super) fn read(stdout: &str) -> Option<Build> {
    let mut build = Build::default();
    let mut has_finished = false;
    for line in stdout
        .lines()
        .filter(|line| line.starts_with("{\"reason\""))
    {
        // A message that cannot be read may have been an error.
        match serde_json::from_str(line).ok()? {
            Line::CompilerMessage { message } => build.findings.extend(message.finding()),
            Line::CompilerArtifact {
                package_id,
                filenames,
            } if package_id.contains("path+") => build.artifacts.extend(filenames),
            Line::BuildFinished { success } => {
                has_finished = true;
                build.succeeded = success;
            }
            Line::CompilerArtifact { .. } | Line::Other => {}
        }
    }
    let is_explained = build.succeeded || build.has(Severity::Fatal) || build.has(Severity::Error);
    (has_finished && is_explained).then_some(build)
}

impl Build {
    pub(super) fn has(&self, severity: Severity) -> bool {
        self.findings.iter().any(|it| it.severity == severity)
    }

    /// The files that went into the artifacts. One that no `mod` names, or that is behind a `cfg`, is not
    /// among them.
    pub(super) fn sources(&self, place: &Place, workspace: &str) -> io::Result<HashSet<String>> {
        let mut printed = HashSet::new();
        for list in self.artifacts.iter().flat_map(|it| source_lists(it)) {
            let text = files::read_text(&list)?.unwrap_or_default();
            let sources = text.lines().filter_map(|line| line.strip_suffix(':'));
            printed.extend(sources.map(|source| source.replace("\\ ", " ")));
        }
        Ok(printed.iter().map(|it| place.name(workspace, it)).collect())
    }
}

fn source_lists(artifact: &Path) -> Vec<PathBuf> {
    let stem = artifact.file_stem().unwrap_or_default().to_string_lossy();
    if stem.starts_with("build-script") {
        let mut beside = listing(&artifact.with_file_name(""));
        beside.retain(|file| file.extension().is_some_and(|it| it == "d"));
        return beside;
    }
    let name = stem.strip_prefix("lib").unwrap_or(&stem);
    vec![artifact.with_file_name(format!("{name}.d"))]
}

impl Message {
    /// Summaries, such as "aborting due to 2 previous errors", have no place and are no findings.
    fn finding(self) -> Option<Finding> {
        let mut span = self.spans.iter().find(|span| span.is_primary)?;
        let message = match &span.label {
            Some(label) => format!("{}: {label}", self.text),
            None => self.text,
        };
        // An error inside another crate's macro belongs where the macro was called.
        while Path::new(&span.file_name).has_root()
            && let Some(expansion) = &span.expansion
        {
            span = &expansion.span;
        }
        let rule = self.code.map_or_else(|| "compile".to_owned(), |it| it.code);
        let severity = match self.level.as_str() {
            "warning" => Severity::Warning,
            "error" if rule == "compile" || rule.starts_with('E') => Severity::Fatal,
            "error" => Severity::Error,
            _ => return None,
        };
        let finding = Finding::new(rule, message).with_severity(severity);
        Some(
            finding
                .in_file(&span.file_name)
                .at(span.line_start, span.column_start),
        )
    }
}
