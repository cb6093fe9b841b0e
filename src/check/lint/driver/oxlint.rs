//! oxlint. Its correctness rules only warn unless a config says otherwise, so hookd counts them as
//! errors.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::counted::{self, Counted};
use super::{Driver, Report, finding};
use crate::base::{files, store};
use crate::check::lint::setup::Setup;
use crate::check::lint::source::Source;
use crate::outcome::{Broken, Severity};
use crate::process::Output;

pub(crate) struct Oxlint;

#[derive(Deserialize)]
struct Printed {
    diagnostics: Vec<Diagnostic>,
    number_of_files: usize,
    /// Null where configs are nested.
    number_of_rules: Option<usize>,
}

#[derive(Deserialize)]
struct Diagnostic {
    /// `plugin(rule)`. A syntax error has none, or one of TypeScript's.
    code: Option<String>,
    message: String,
    severity: String,
    #[serde(default)]
    filename: PathBuf,
    #[serde(default)]
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    span: Span,
}

#[derive(Deserialize)]
struct Span {
    line: u32,
    column: u32,
}

#[derive(Deserialize)]
struct Rule {
    scope: String,
    value: String,
    category: String,
}

impl Driver for Oxlint {
    fn lint(&self, setup: &Setup, sources: &[Source]) -> Result<Vec<Report>, Broken> {
        counted::lint(run, setup, &setup.site.folder, sources)
    }

    fn lint_text(&self, setup: &Setup, texts: &[(&Source, &str)]) -> Result<Vec<Report>, Broken> {
        counted::lint_text(run, setup, texts)
    }

    /// Every run says how many rules are on, and one with none is no verdict.
    fn has_rules(&self, _: &Setup, _: &Source) -> Result<bool, Broken> {
        Ok(true)
    }

    fn uses_mirror(&self) -> bool {
        true
    }
}

/// The JSON that starts a line of the output. Prose may come before it.
fn parse<T: DeserializeOwned>(output: &Output, opening: char) -> Option<T> {
    let printed = output.stdout_text();
    let mut starts = printed
        .match_indices(opening)
        .map(|(at, _)| at)
        .filter(|&at| at == 0 || printed[..at].ends_with('\n'));
    starts.find_map(|at| serde_json::from_str(&printed[at..]).ok())
}

fn run(setup: &Setup, folder: &Path, sources: &[&Source]) -> Result<Counted, Broken> {
    let output = setup.run(
        setup
            .command(&["--format", "json"])
            .cwd(folder)
            .args(sources.iter().map(|source| &source.path)),
    )?;
    let printed: Printed =
        parse(&output, '{').ok_or_else(|| setup.trouble("gave no report", &output))?;
    if printed.number_of_rules == Some(0) && printed.number_of_files > 0 && !has_overrides(setup)? {
        return Err(setup.misconfigured("has no rules on"));
    }
    let warns = printed
        .diagnostics
        .iter()
        .any(|diagnostic| diagnostic.severity == "warning");
    let (grave, denies_warnings) = if warns {
        (correctness_rules(setup)?, denies_warnings(setup)?)
    } else {
        Default::default()
    };
    let findings = printed.diagnostics.into_iter().map(
        |Diagnostic {
             code,
             message,
             severity,
             filename,
             labels,
         }| {
            let rule = code
                .as_deref()
                .and_then(|code| code.strip_suffix(')')?.split_once('('))
                .filter(|(plugin, _)| *plugin != "TS");
            let rule = rule.map(|(plugin, name)| rule_id(plugin, name));
            let (rule, severity) = match rule {
                None if severity == "error" && !message.contains("directive") => {
                    (setup.linter.syntax_rule.clone(), Severity::Fatal)
                }
                rule => {
                    let is_error = severity == "error"
                        || denies_warnings
                        || rule.as_ref().is_some_and(|rule| grave.contains(rule));
                    (
                        rule.unwrap_or_else(|| "directive".into()),
                        if is_error {
                            Severity::Error
                        } else {
                            Severity::Warning
                        },
                    )
                }
            };
            (
                filename,
                finding(
                    &rule,
                    &message,
                    severity,
                    labels
                        .first()
                        .map(|label| (label.span.line, label.span.column)),
                ),
            )
        },
    );
    Ok(Counted {
        files: printed.number_of_files,
        findings: findings.collect(),
    })
}

/// A rule as a config names it. Reports and the list of rules spell a plugin in several ways.
fn rule_id(plugin: &str, name: &str) -> String {
    let plugin = plugin
        .trim_start_matches("eslint-plugin-")
        .replace('_', "-");
    match plugin.as_str() {
        "eslint" => name.into(),
        "typescript-eslint" => format!("typescript/{name}"),
        "react-hooks" => format!("react/{name}"),
        "next" => format!("nextjs/{name}"),
        _ => format!("{plugin}/{name}"),
    }
}

/// `--deny correctness` would also switch on what the config has switched off, so the list is asked
/// for, once a version.
fn correctness_rules(setup: &Setup) -> Result<HashSet<String>, Broken> {
    let basis = setup.installed.basis(&[]);
    let cache = setup
        .context
        .project
        .state(&crate::state::TOOLS)
        .ok()
        .map(|folder| folder.join("oxlint-rules.json"));
    if let Some((_, rules)) = cache
        .as_deref()
        .and_then(|path| store::load::<(String, _)>(path).cached())
        .filter(|(known, _)| *known == basis)
    {
        return Ok(rules);
    }
    let output = setup.run(
        setup
            .installed
            .command()
            .args(["--rules", "--format", "json"])
            .cwd(&setup.site.folder),
    )?;
    let all: Vec<Rule> =
        parse(&output, '[').ok_or_else(|| setup.trouble("did not list its rules", &output))?;
    let rules = all
        .iter()
        .filter(|rule| rule.category == "correctness")
        .map(|rule| rule_id(&rule.scope, &rule.value))
        .collect();
    if let Some(cache) = cache {
        // Without the cache, the next warning only asks again.
        let _ = store::save(&cache, &(basis, &rules));
    }
    Ok(rules)
}

/// The config's text without its white space, whichever of its languages it is in.
fn squeezed_config(setup: &Setup) -> Result<String, Broken> {
    let text = setup
        .site
        .named_config()
        .as_deref()
        .map(files::read_text)
        .transpose()?
        .flatten()
        .unwrap_or_default();
    Ok(text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .flat_map(str::split_whitespace)
        .collect::<String>()
        .replace('"', ""))
}

fn denies_warnings(setup: &Setup) -> Result<bool, Broken> {
    let config = squeezed_config(setup)?;
    Ok(["denyWarnings:true", "maxWarnings:0"]
        .iter()
        .any(|setting| config.contains(setting)))
}

/// The count of rules may leave out those that only an override switches on.
fn has_overrides(setup: &Setup) -> Result<bool, Broken> {
    Ok(squeezed_config(setup)?.contains("overrides:[{"))
}
