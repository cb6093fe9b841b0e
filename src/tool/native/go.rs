//! `go vet`, a module at a time. It also reports what does not compile.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use crate::base::paths;
use crate::base::text::{self, pattern};
use crate::outcome::{Broken, BrokenKind, Finding, Severity};
use crate::project::ecosystem::Ecosystem;
use crate::tool::analysis::{Analysis, Coverage};
use crate::tool::analyzer::Analyzer;
use crate::tool::place::Place;
use crate::tool::setup::Setup;
use crate::tool::usage::Tool;

const ALL_PACKAGES: &str = "./...";

pub(crate) struct Go;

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
    /// Those that a build constraint leaves out.
    ignored_go_files: Vec<String>,
    deps: Vec<String>,
}

impl Analyzer for Go {
    fn run(&self, setup: &Setup, place: &Place, files: &[String]) -> Result<Analysis, Broken> {
        let packages = list_packages(setup, place)?;
        if packages.is_empty() {
            return Ok(Analysis::of_nothing());
        }
        let mut analysis = Analysis {
            unread_because: "a build constraint leaves it out here.",
            ..Analysis::default()
        };
        let module = &setup.target.folder;
        let mut read = HashSet::new();
        // A package that does not compile hides only itself and those that import it.
        let mut needed = HashSet::new();
        for package in &packages {
            let folder = place.name(module, &package.dir);
            let sources: Vec<String> = package
                .sources()
                .map(|it| paths::join(&folder, it))
                .collect();
            if sources.iter().any(|name| files.contains(name)) {
                needed.extend(package.deps.iter().chain([&package.import_path]));
            }
            read.extend(sources);
            let left_out = package
                .ignored_go_files
                .iter()
                .map(|it| paths::join(&folder, it));
            analysis
                .unread
                .extend(left_out.filter(|name| files.contains(name)));
        }
        let needed = packages
            .iter()
            .filter(|it| needed.contains(&it.import_path));
        let hiding: HashSet<String> = needed.map(|it| place.name(module, &it.dir)).collect();

        analysis.findings = place.adopt(module, vet(setup, place)?);
        for finding in &mut analysis.findings {
            let folder = paths::folder(finding.path.as_deref().unwrap_or_default());
            if finding.rule == "compile" && hiding.contains(folder) {
                finding.severity = Severity::Fatal;
            }
        }
        analysis.coverage = Coverage::Listed(read);
        Ok(analysis)
    }

    fn ecosystem(&self, _: &Tool) -> Option<Ecosystem> {
        Some(Ecosystem::Go)
    }
}

impl Package {
    fn sources(&self) -> impl Iterator<Item = &String> {
        let lists = [
            &self.go_files,
            &self.cgo_files,
            &self.test_go_files,
            &self.x_test_go_files,
            &self.invalid_go_files,
        ];
        lists.into_iter().flatten()
    }
}

fn list_packages(setup: &Setup, place: &Place) -> Result<Vec<Package>, Broken> {
    let command = setup.command(place).args(["list", "-e", "-json"]);
    let output = setup.run(command.args(setup.script_flags()).arg(ALL_PACKAGES))?;
    let packages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    match packages.collect() {
        Ok(packages) if output.code == 0 => Ok(packages),
        _ => Err(setup.trouble("did not list the packages", &output)),
    }
}

/// With paths as they were printed.
fn vet(setup: &Setup, place: &Place) -> Result<Vec<Finding>, Broken> {
    let command = setup.command(place).args(["vet", "-json"]);
    let output = setup.run(command.args(setup.script_flags()).arg(ALL_PACKAGES))?;
    let text = output.text();
    if let Some(line) = text.lines().find(|line| line.contains("GOPROXY=off")) {
        let cause = format!("`go vet` lacks a module: {line}");
        return Err(Broken::new(
            BrokenKind::Missing,
            cause,
            "Run `go mod download`.",
        ));
    }
    let mut findings = compile_errors(&text);
    match analyses(&text) {
        Some(vetted) if output.code == 0 || !vetted.is_empty() || !findings.is_empty() => {
            findings.extend(vetted);
            Ok(findings)
        }
        _ => Err(setup.trouble("gave no report", &output)),
    }
}

/// The JSON objects in the output, which Go has printed on either stream over the years: package,
/// analyzer, findings. `None` if any part cannot be read.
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
                let finding = Finding::new(&analyzer, one["message"].as_str()?);
                findings.push(finding.in_file(&at[1]).at(number(&at, 2), number(&at, 3)));
            }
        }
    }
    Some(findings)
}

fn compile_errors(text: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    let error = pattern(r"(?m)^(?:vet(?:\.exe)?: )?(\S.*?\.go):(\d+):(\d+): (.*)");
    for found in error
        .captures_iter(text)
        .filter(|it| &it[4] != "too many errors")
    {
        let finding = Finding::new("compile", &found[4]).in_file(&found[1]);
        findings.push(finding.at(number(&found, 2), number(&found, 3)));
    }
    for cycle in pattern(r"(?ms)^package \S+$.*?import cycle not allowed").find_iter(text) {
        let finding = Finding::new("import-cycle", text::one_line(cycle.as_str()));
        findings.push(finding.in_file("go.mod").with_severity(Severity::Fatal));
    }
    findings
}

/// A line or a column. One that is not given is the first.
fn number(found: &regex::Captures, group: usize) -> u32 {
    found
        .get(group)
        .map_or(1, |digits| digits.as_str().parse().unwrap_or(1))
}
