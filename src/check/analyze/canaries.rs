//! Which of a tool's canaries suits a file, where it goes, and whether a run has rejected it.

use std::collections::BTreeMap;
use std::path::Path;

use super::engine::Engine;
use crate::base::{files, glob, paths};
use crate::outcome::Broken;
use crate::project::kind;
use crate::tool::definition::CanarySpec;
use crate::tool::{Analysis, FileText, Setup, Target};

/// In a canary's text, the `package` line of the source that it stands beside.
const PACKAGE: &str = "{package}";

/// A canary as a new file of the project.
pub(super) struct PlacedCanary<'a> {
    pub spec: &'a CanarySpec,
    pub name: String,
    pub bad: String,
    pub good: String,
}

pub(super) fn suits(spec: &CanarySpec, name: &str) -> bool {
    spec.beside.is_empty() || glob::any(&spec.beside, name)
}

/// Those that suit a file. A type that the user added to `files` is taken for the tool's main one.
pub(super) fn for_file<'a>(engine: &Engine<'a>, name: &str) -> Vec<&'a CanarySpec> {
    let all = engine.context.hook.canaries();
    let mut suiting: Vec<_> = all.iter().filter(|spec| suits(spec, name)).collect();
    if suiting.is_empty() {
        suiting.extend(all.first());
    }
    suiting
}

/// Whether a run has found the canary's fault in this file.
pub(super) fn is_rejected(spec: &CanarySpec, analysis: &Analysis, name: &str) -> bool {
    let reason = spec.reason.as_deref().unwrap_or_default();
    let mut findings = analysis.findings_in(name);
    findings.any(|it| it.rule.contains(reason) || it.message.contains(reason))
}

/// The canary as a new file beside one of the project's.
pub(super) fn beside<'a>(
    engine: &Engine,
    spec: &'a CanarySpec,
    neighbour: &str,
) -> Result<PlacedCanary<'a>, Broken> {
    let usual = format!("hookd_canary.{}", paths::extension(neighbour));
    let path = Path::new(paths::folder(neighbour)).join(spec.file.as_ref().unwrap_or(&usual));
    let text = files::read_text(&engine.context.project.path(neighbour))?.unwrap_or_default();
    let package = text.lines().find(|line| line.starts_with("package "));
    Ok(PlacedCanary {
        spec,
        name: paths::slashed(&paths::normalize(&path)),
        bad: spec.bad.replace(PACKAGE, package.unwrap_or_default()),
        good: spec.good.replace(PACKAGE, package.unwrap_or_default()),
    })
}

/// The canary under a file's own name. It goes beside a file that steers the tool, which would not
/// start with a canary for its config.
pub(super) fn in_place_of<'a>(
    engine: &Engine,
    setup: &Setup,
    spec: &'a CanarySpec,
    name: &str,
) -> Result<PlacedCanary<'a>, Broken> {
    let mut placed = beside(engine, spec, name)?;
    let inputs = setup.inputs(paths::folder(name));
    if !inputs.iter().any(|input| input == name) {
        name.clone_into(&mut placed.name);
    }
    Ok(placed)
}

/// For a checker of more than a file: a canary where `sources` are thickest. `None` if it has no place
/// in which it would be checked.
pub(super) fn among<'a>(
    engine: &Engine<'a>,
    target: &Target,
    sources: &[String],
) -> Result<Option<PlacedCanary<'a>>, Broken> {
    if !engine.analyzer.takes_new_files(&engine.tool, target) {
        return Ok(None);
    }
    for spec in engine.context.hook.canaries() {
        let fitting = sources.iter().filter(|name| suits(spec, name));
        if let Some(neighbour) = in_fullest_folder(fitting) {
            return Ok(Some(beside(engine, spec, neighbour)?));
        }
    }
    Ok(None)
}

/// Whether a source is of the product, where a config is sure to apply.
pub(super) fn is_ordinary(name: &str) -> bool {
    !kind::is_for_tests(name)
        && !kind::is_peripheral(name)
        && !name.contains(".config.")
        && !name.ends_with(".d.ts")
}

/// One of the files, from the folder that has most. The top often holds only scripts, which no config
/// takes in.
fn in_fullest_folder<'a>(files: impl Iterator<Item = &'a String>) -> Option<&'a str> {
    let mut by_folder: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in files {
        by_folder.entry(paths::folder(file)).or_default().push(file);
    }
    let fullest = by_folder.into_iter().max_by_key(|(folder, files)| {
        let is_in_src = folder.split('/').any(|part| part == "src");
        let is_for_scripts = folder.is_empty() || paths::name(folder) == "scripts";
        (is_in_src, !is_for_scripts, files.len())
    });
    fullest.map(|(_, files)| files[0])
}

impl PlacedCanary<'_> {
    pub(super) fn bad_file(&self) -> FileText {
        FileText::new(&self.name, self.bad.as_bytes())
    }
}
