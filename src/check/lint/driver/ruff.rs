//! ruff. Its report lists findings and no files, so "clean" and "excluded" and "not really ruff"
//! all look alike: a file with no findings passes only with a proof that ruff looks at that path.

use std::path::PathBuf;

use serde::Deserialize;

use super::{Driver, Report, finding, index, key};
use crate::check::lint::notebook::{self, Notebook};
use crate::check::lint::setup::Setup;
use crate::check::lint::source::Source;
use crate::check::proof;
use crate::outcome::{Broken, BrokenKind, Finding, Severity};
use crate::process::Command;

/// A config's `fix` and `fix-only` would have it rewrite the file and report nothing.
const CHECK: [&str; 7] = [
    "check",
    "--force-exclude",
    "--no-fix",
    "--no-fix-only",
    "--no-cache",
    "--output-format",
    "json",
];
/// Has ruff flag every file that it reads, for lacking an import that none has.
const ROLL_CALL: [&str; 5] = [
    "--select",
    "I002",
    "--ignore-noqa",
    "--config",
    "lint.isort.required-imports = ['import hookd_canary']",
];
/// From this many files on, one roll call is quicker than a canary for each.
const MANY: usize = 4;

pub(crate) struct Ruff;

#[derive(Deserialize)]
struct Diagnostic {
    code: Option<String>,
    message: String,
    filename: PathBuf,
    cell: Option<usize>,
    location: Option<Location>,
    severity: Option<String>,
}

#[derive(Deserialize)]
struct Location {
    row: u32,
    column: u32,
}

impl Driver for Ruff {
    fn lint(&self, setup: &Setup, sources: &[Source]) -> Result<Vec<Report>, Broken> {
        let found = by_file(setup, setup.command(&CHECK), sources)?;
        let many = found
            .iter()
            .filter(|diagnostics| diagnostics.is_empty())
            .count()
            >= MANY;
        // A file that does not answer the roll call, for whatever reason, gets its own canary.
        let answered = many
            .then(|| by_file(setup, setup.command(&CHECK).args(ROLL_CALL), sources).ok())
            .flatten();
        let each = sources
            .iter()
            .zip(found)
            .enumerate()
            .map(|(at, (source, diagnostics))| {
                let is_read = !diagnostics.is_empty()
                    || answered
                        .as_ref()
                        .is_some_and(|answered| !answered[at].is_empty())
                    || is_proven(setup, source)?;
                Ok(if is_read {
                    read(setup, source, &source.text, &diagnostics)
                } else {
                    Report::ignored(setup, source)
                })
            });
        each.collect()
    }

    fn lint_text(&self, setup: &Setup, texts: &[(&Source, &str)]) -> Result<Vec<Report>, Broken> {
        let each = texts.iter().map(|(source, text)| {
            Ok(read(
                setup,
                source,
                text,
                &on_stdin(setup, setup.command(&CHECK), source, text)?,
            ))
        });
        Ok(each
            .map(|report| report.unwrap_or_else(Report::Failed))
            .collect())
    }

    fn has_rules(&self, setup: &Setup, source: &Source) -> Result<bool, Broken> {
        let output = setup.run(
            setup
                .command(&["check", "--no-cache", "--show-settings"])
                .arg(&source.path),
        )?;
        if output.code != 0 {
            return Err(setup.trouble("did not print its settings", &output));
        }
        Ok(!output.stdout_text().contains("linter.rules.enabled = []"))
    }
}

fn run(setup: &Setup, command: Command) -> Result<Vec<Diagnostic>, Broken> {
    let output = setup.run(command.env_remove("RUFF_OUTPUT_FILE"))?;
    let diagnostics: Option<Vec<Diagnostic>> = serde_json::from_slice(&output.stdout).ok();
    match diagnostics {
        Some(diagnostics) if output.code == 0 || (output.code == 1 && !diagnostics.is_empty()) => {
            Ok(diagnostics)
        }
        // It prints nothing at all when every file is excluded. The caller goes on to ask for a
        // proof.
        None if output.code == 0 && output.stdout.is_empty() => Ok(Vec::new()),
        _ => Err(setup.trouble("gave no report", &output)),
    }
}

fn by_file(
    setup: &Setup,
    command: Command,
    sources: &[Source],
) -> Result<Vec<Vec<Diagnostic>>, Broken> {
    let places = index(sources);
    let mut found: Vec<Vec<Diagnostic>> = sources.iter().map(|_| Vec::new()).collect();
    for diagnostic in run(
        setup,
        command.args(sources.iter().map(|source| &source.path)),
    )? {
        let stranger = || {
            setup.misconfigured(format!(
                "reported on {}, which it was not given",
                diagnostic.filename.display()
            ))
        };
        let at = *places
            .get(&key(&diagnostic.filename))
            .ok_or_else(stranger)?;
        found[at].push(diagnostic);
    }
    Ok(found)
}

fn on_stdin(
    setup: &Setup,
    command: Command,
    source: &Source,
    text: &str,
) -> Result<Vec<Diagnostic>, Broken> {
    run(
        setup,
        command
            .arg("--stdin-filename")
            .arg(&source.path)
            .arg("-")
            .stdin(text),
    )
}

/// Whether ruff rejects its canary under this file's name. `false` means that the config leaves the
/// file out.
fn is_proven(setup: &Setup, source: &Source) -> Result<bool, Broken> {
    let project = setup.context.project;
    let hook = &setup.context.hook.id;
    let basis = setup.basis(source.folder());
    if proof::is_current(project, hook, &source.name, &basis) {
        return Ok(true);
    }
    let rejects = |command, source: &Source| {
        let diagnostics = on_stdin(
            setup,
            command,
            source,
            &setup.linter.canary(&source.name).bad,
        )?;
        Ok::<_, Broken>(diagnostics.iter().any(is_syntax_error))
    };
    if rejects(setup.command(&CHECK), source)? {
        // Unrecorded, the proof is only made again next time.
        let _ = proof::record(project, hook, &source.name, &basis);
        return Ok(true);
    }
    let anywhere = Source {
        name: "canary.py".into(),
        path: "canary.py".into(),
        text: String::new(),
    };
    if rejects(
        setup
            .installed
            .command()
            .args(CHECK)
            .arg("--isolated")
            .cwd(&setup.site.folder),
        &anywhere,
    )? {
        return Ok(false);
    }
    let remedy = format!(
        "Reinstall `ruff`: `{}` does not behave like it.",
        setup.installed.command().program().display()
    );
    Err(Broken::new(
        BrokenKind::Unproven,
        "`ruff` accepted code that does not parse, so its silence proves nothing",
        remedy,
    ))
}

/// Its code has changed twice over ruff's versions.
fn is_syntax_error(diagnostic: &Diagnostic) -> bool {
    diagnostic
        .code
        .as_deref()
        .is_none_or(|code| code == "invalid-syntax" || code == "E999")
}

fn read(setup: &Setup, source: &Source, text: &str, diagnostics: &[Diagnostic]) -> Report {
    let notebook = Notebook::parse(&source.name, text);
    let mut findings: Vec<Finding> = Vec::new();
    for diagnostic in diagnostics {
        let (rule, severity) = match diagnostic.code.as_deref() {
            Some("E902") if !notebook::is_notebook(&source.name) => {
                return Report::Failed(setup.misconfigured(format!(
                    "could not read {}: {}",
                    source.name, diagnostic.message
                )));
            }
            Some(code) if !is_syntax_error(diagnostic) && code != "E902" => {
                let is_mild = diagnostic
                    .severity
                    .as_deref()
                    .is_some_and(|severity| severity == "warning" || severity == "info");
                (
                    code,
                    if is_mild {
                        Severity::Warning
                    } else {
                        Severity::Error
                    },
                )
            }
            _ => (setup.linter.syntax_rule.as_str(), Severity::Fatal),
        };
        let place = diagnostic
            .location
            .as_ref()
            .map(|&Location { row, column }| {
                (
                    notebook
                        .as_ref()
                        .zip(diagnostic.cell)
                        .and_then(|(notebook, cell)| notebook.line(cell, row))
                        .unwrap_or(row),
                    column,
                )
            });
        findings.push(finding(rule, &diagnostic.message, severity, place));
    }
    Report::Looked(findings)
}
