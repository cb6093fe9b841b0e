//! `go vet`, a module at a time. It also reports what does not compile.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::unit::Needs;
use super::unit::{Checker, Report, Scope, Selected, Survey, Tree, Unit, no_report};
use crate::base::paths;
use crate::base::text::{self, pattern};
use crate::outcome::{Broken, BrokenKind, Finding, Severity};
use crate::process::Command;

pub(crate) const CHECKER: Checker = Checker {
    endings: &["go"],
    is_setting: |path| ["go.mod", "go.work"].contains(&paths::name(path)),
    // Any file may be embedded.
    needs: Needs {
        listed: |_| true,
        ignored: |path| {
            paths::extension(path) == "go"
                || ["go.mod", "go.sum", "go.work", "modules.txt"].contains(&paths::name(path))
        },
    },
    scopes: |survey| Scope::all(modules(survey), &["go"]),
    units,
};

struct Module {
    folder: String,
    changed: Vec<String>,
}

/// The part of `go list -json` that says which files a package is made of.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "PascalCase")]
struct Package {
    dir: String,
    import_path: String,
    go_files: Vec<String>,
    cgo_files: Vec<String>,
    test_go_files: Vec<String>,
    x_test_go_files: Vec<String>,
    invalid_go_files: Vec<String>,
    deps: Vec<String>,
}

fn modules(survey: &Survey) -> Vec<String> {
    survey.folders(|name| name == "go.mod")
}

fn units(survey: &Survey) -> Vec<Selected> {
    let folders = modules(survey);
    let module = |folder: &str| Module {
        folder: folder.to_owned(),
        changed: survey.changed_in(folder, &folders),
    };
    survey.select(&folders, &|_| false, &|folder| {
        vec![Ok(Box::new(module(folder)))]
    })
}

/// hookd opens no network connection, so neither modules nor toolchains are fetched.
fn go(args: &[&str]) -> Command {
    Command::new("go")
        .args(args)
        .env("GOPROXY", "off")
        .env("GONOPROXY", "none")
}

impl Unit for Module {
    fn anchor(&self) -> String {
        paths::join(&self.folder, "go.mod")
    }

    fn check(&self, tree: &Tree) -> Result<Report, Broken> {
        let listed = tree.run(go(&["list", "-e", "-json", "./..."]), &self.folder)?;
        let packages: Result<Vec<Package>, _> =
            serde_json::Deserializer::from_slice(&listed.stdout)
                .into_iter()
                .collect();
        let packages = packages
            .ok()
            .filter(|_| listed.code == 0)
            .ok_or_else(|| no_report("go list", &listed))?;
        if packages.is_empty() {
            return Ok(Report {
                findings: Vec::new(),
                looked: false,
            });
        }
        let output = tree.run(go(&["vet", "-json", "./..."]), &self.folder)?;
        let text = output.text();
        if let Some(line) = text.lines().find(|line| line.contains("GOPROXY=off")) {
            return Err(Broken::new(
                BrokenKind::Missing,
                format!("`go vet` lacks a module: {line}"),
                "Run `go mod download`.",
            ));
        }
        let vetted = analyses(&text).ok_or_else(|| no_report("go vet", &output))?;
        let uncompiled = compile_errors(&text);
        if output.code != 0 && vetted.is_empty() && uncompiled.is_empty() {
            return Err(no_report("go vet", &output));
        }

        let folder_of = |package: &Package| tree.name(&self.folder, &package.dir);
        let is_changed = |package: &&Package| {
            let sources = [
                &package.go_files,
                &package.cgo_files,
                &package.test_go_files,
                &package.x_test_go_files,
                &package.invalid_go_files,
            ];
            sources.into_iter().flatten().any(|file| {
                self.changed
                    .contains(&paths::join(&folder_of(package), file))
            })
        };
        let changed: Vec<&Package> = packages.iter().filter(is_changed).collect();
        // A package that does not compile hides only itself and those that import it.
        let needed: HashSet<&String> = changed
            .iter()
            .flat_map(|package| package.deps.iter().chain([&package.import_path]))
            .collect();
        let hiding: HashSet<String> = packages
            .iter()
            .filter(|package| needed.contains(&package.import_path))
            .map(folder_of)
            .collect();
        let mut findings = tree.adopt(&self.folder, uncompiled);
        for finding in &mut findings {
            if finding
                .path
                .as_deref()
                .is_some_and(|path| hiding.contains(paths::folder(path)))
            {
                finding.severity = Severity::Fatal;
            }
        }
        findings.extend(tree.adopt(&self.folder, vetted));
        let is_live_source =
            |file: &String| paths::extension(file) == "go" && tree.path(file).exists();
        Ok(Report {
            findings,
            looked: !changed.is_empty() || !self.changed.iter().any(is_live_source),
        })
    }
}

/// The JSON objects in the output, which Go has printed on either stream over the years: package,
/// analyzer, findings.
fn analyses(text: &str) -> Option<Vec<Finding>> {
    let place = pattern(r"^(.+?):(\d+)(?::(\d+))?$");
    let mut findings = Vec::new();
    for object in pattern(r"(?ms)^\{$.*?^\}$").find_iter(text) {
        let packages: BTreeMap<String, BTreeMap<String, Value>> =
            serde_json::from_str(object.as_str()).ok()?;
        for (analyzer, found) in packages.into_values().flatten() {
            // An analyzer that could not run gives an object with its error in place of the list.
            for one in found.as_array()? {
                let at = place.captures(one["posn"].as_str()?)?;
                let column = at
                    .get(3)
                    .map_or(Some(1), |column| column.as_str().parse().ok())?;
                findings.push(
                    Finding::new(&analyzer, one["message"].as_str()?)
                        .in_file(&at[1])
                        .at(at[2].parse().ok()?, column),
                );
            }
        }
    }
    Some(findings)
}

fn compile_errors(text: &str) -> Vec<Finding> {
    let read = |found: regex::Captures| {
        Some(
            Finding::new("compile", &found[4])
                .in_file(&found[1])
                .at(found[2].parse().ok()?, found[3].parse().ok()?),
        )
    };
    let mut findings: Vec<Finding> =
        pattern(r"(?m)^(?:vet(?:\.exe)?: )?(\S.*?\.go):(\d+):(\d+): (.*)")
            .captures_iter(text)
            .filter_map(read)
            .collect();
    findings.retain(|finding| finding.message != "too many errors");
    findings.extend(
        pattern(r"(?ms)^package \S+$.*?import cycle not allowed")
            .find_iter(text)
            .map(|cycle| {
                Finding::new("import-cycle", text::one_line(cycle.as_str()))
                    .in_file("go.mod")
                    .with_severity(Severity::Fatal)
            }),
    );
    findings
}
