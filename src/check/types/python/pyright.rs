//! pyright, started through Node: its launcher on the Python Package Index may download things.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{ENDINGS, NEEDS, Package};
use crate::base::{paths, text};
use crate::check::tool::{OnPath, Tool};
use crate::check::types::unit::{Checker, Report, Scope, Tree, Unit, no_report};
use crate::outcome::{Broken, Finding, Severity};
use crate::process::{self, Command};

pub(crate) const CHECKER: Checker = Checker {
    endings: ENDINGS,
    is_setting: |path| ["pyrightconfig.json", "pyproject.toml"].contains(&paths::name(path)),
    needs: NEEDS,
    scopes: |survey| Scope::all(super::folders(survey, &tool()), ENDINGS),
    units: |survey| super::units(survey, &tool(), unit),
};

fn tool() -> Tool {
    Tool {
        program: "pyright".into(),
        npm: Some("pyright".into()),
        pypi: Some("pyright".into()),
        configs: ["pyrightconfig.json", "pyproject.toml#tool.pyright"]
            .map(String::from)
            .into(),
        path: OnPath::Fallback,
        ..Tool::default()
    }
}

struct Pyright(Package);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Printed {
    general_diagnostics: Vec<Diagnostic>,
    summary: Summary,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    files_analyzed: usize,
}

#[derive(Deserialize)]
struct Diagnostic {
    file: String,
    severity: String,
    message: String,
    rule: Option<String>,
    range: Option<Range>,
}

#[derive(Deserialize)]
struct Range {
    start: Position,
}

/// From 0.
#[derive(Deserialize)]
struct Position {
    line: u32,
    character: u32,
}

fn unit(mut package: Package) -> Box<dyn Unit> {
    let bundled = super::site_packages(package.command.program())
        .map(|folder| folder.join("pyright/dist/index.js"))
        .find(|script| script.is_file());
    if let Some((script, node)) = bundled.zip(process::find("node", &[], Path::new("."))) {
        package.command = Command::new(node).arg(script);
    }
    Box::new(Pyright(package))
}

impl Unit for Pyright {
    fn anchor(&self) -> String {
        self.0.folder.clone()
    }

    fn check(&self, tree: &Tree) -> Result<Report, Broken> {
        let python = self
            .0
            .python
            .iter()
            .flat_map(|python| [PathBuf::from("--pythonpath"), python.clone()]);
        let command = self
            .0
            .command(tree)?
            .arg("--outputjson")
            .args(python)
            .env("PYRIGHT_PYTHON_IGNORE_WARNINGS", "1");
        let output = tree.run(command, &self.0.folder)?;
        let printed: Option<Printed> = serde_json::from_slice(&output.stdout).ok();
        let printed = printed
            .filter(|_| matches!(output.code, 0 | 1))
            .ok_or_else(|| no_report("pyright", &output))?;
        let findings = printed
            .general_diagnostics
            .into_iter()
            .filter_map(Diagnostic::finding)
            .collect();
        Ok(Report {
            findings: tree.adopt(&self.0.folder, findings),
            looked: printed.summary.files_analyzed > 0,
        })
    }
}

impl Diagnostic {
    fn finding(self) -> Option<Finding> {
        let severity = match self.severity.as_str() {
            "error" => Severity::Error,
            "warning" => Severity::Warning,
            _ => return None,
        };
        let (line, column) = self.range.map_or((1, 1), |range| {
            (range.start.line + 1, range.start.character + 1)
        });
        let finding = Finding::new(
            self.rule.unwrap_or_else(|| "syntax".into()),
            text::one_line(&self.message),
        );
        Some(
            finding
                .in_file(self.file)
                .at(line, column)
                .with_severity(severity),
        )
    }
}
