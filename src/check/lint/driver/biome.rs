//! Biome. `lint` counts only the files that it lints, where `check` counts those that it merely
//! formats.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::counted::{self, Counted};
use super::{Driver, Report, finding};
use crate::base::{files, text};
use crate::check::lint::setup::Setup;
use crate::check::lint::source::Source;
use crate::outcome::{Broken, Severity};

pub(crate) struct Biome;

#[derive(Deserialize)]
struct Printed {
    summary: Summary,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Deserialize)]
struct Summary {
    unchanged: usize,
}

/// Biome calls this format unstable, and has changed it once: the loose fields take both shapes.
#[derive(Deserialize)]
struct Diagnostic {
    category: String,
    severity: String,
    description: Option<String>,
    message: Value,
    location: Value,
}

impl Driver for Biome {
    fn lint(&self, setup: &Setup, sources: &[Source]) -> Result<Vec<Report>, Broken> {
        counted::lint(run, setup, &setup.site.folder, sources)
    }

    fn lint_text(&self, setup: &Setup, texts: &[(&Source, &str)]) -> Result<Vec<Report>, Broken> {
        counted::lint_text(run, setup, texts)
    }

    /// Biome has no way to print the rules that are on, so this reads the one config that switches
    /// all of them off.
    fn has_rules(&self, setup: &Setup, _: &Source) -> Result<bool, Broken> {
        let Some(text) = setup
            .site
            .config
            .as_deref()
            .map(files::read_text)
            .transpose()?
            .flatten()
        else {
            return Ok(true);
        };
        let config: Value =
            jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default())
                .unwrap_or(Value::Null);
        let rules = &config["linter"]["rules"];
        let starts_empty = rules["recommended"] == false || rules["preset"] == "none";
        let adds_elsewhere = ["extends", "overrides", "plugins"]
            .iter()
            .any(|key| config.get(key).is_some())
            || config["linter"].get("domains").is_some();
        Ok(!starts_empty || adds_elsewhere || switches_on(rules))
    }

    fn uses_mirror(&self) -> bool {
        true
    }
}

fn switches_on(setting: &Value) -> bool {
    match setting {
        Value::Object(inner) => inner
            .get("level")
            .map_or_else(|| inner.values().any(switches_on), switches_on),
        other => other != false && other != "off" && other != "none",
    }
}

fn run(setup: &Setup, folder: &Path, sources: &[&Source]) -> Result<Counted, Broken> {
    let command = setup.command(&[
        "lint",
        "--reporter=json",
        "--max-diagnostics=none",
        "--colors=off",
    ]);
    let output = setup.run(
        command
            .cwd(folder)
            .args(sources.iter().map(|source| &source.path)),
    )?;
    let printed: Printed = serde_json::from_slice(&output.stdout)
        .map_err(|_| setup.trouble("gave no report", &output))?;
    let mut findings = Vec::new();
    for Diagnostic {
        category,
        severity,
        description,
        message,
        location,
    } in &printed.diagnostics
    {
        let message = message
            .as_str()
            .or(description.as_deref())
            .unwrap_or_default();
        let is_about_code = ["lint", "parse", "plugin", "suppressions", "syntax"]
            .iter()
            .any(|kind| category.starts_with(kind));
        let severity = match severity.as_str() {
            "error" | "fatal" if !is_about_code => {
                return Err(
                    setup.misconfigured(format!("failed: {category}: {}", text::one_line(message)))
                );
            }
            _ if category.starts_with("internalError/panic") => {
                return Err(setup.misconfigured(format!("crashed: {}", text::one_line(message))));
            }
            _ if category == "parse" => Severity::Fatal,
            "error" | "fatal" => Severity::Error,
            "warning" if is_about_code => Severity::Warning,
            _ => continue,
        };
        let file = location["path"]
            .as_str()
            .or(location["path"]["file"].as_str())
            .unwrap_or_default();
        findings.push((
            file.into(),
            finding(category, message, severity, place(location)),
        ));
    }
    Ok(Counted {
        files: printed.summary.unchanged,
        findings,
    })
}

fn place(location: &Value) -> Option<(u32, u32)> {
    let number = |name: &str| location["start"][name].as_u64().map(|number| number as u32);
    let by_offset = || {
        Some(text::position(
            location["sourceCode"].as_str()?,
            location["span"][0].as_u64()? as usize,
        ))
    };
    number("line").zip(number("column")).or_else(by_offset)
}
