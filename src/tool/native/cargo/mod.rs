//! `cargo clippy`, a workspace at a time. It also reports what does not compile. Cargo itself sees to it
//! that only the changed crates and their dependants are checked again.

mod features;
mod messages;

use std::collections::HashSet;

use self::messages::Build;
use crate::base::{env, paths};
use crate::outcome::{Broken, BrokenKind, Finding, Severity};
use crate::process::Output;
use crate::project::document;
use crate::project::ecosystem::Ecosystem;
use crate::project::index::Index;
use crate::project::usage::FoundConfig;
use crate::tool::analysis::{Analysis, Coverage};
use crate::tool::analyzer::{self, Analyzer};
use crate::tool::cache::CacheFolder;
use crate::tool::dependants::Changes;
use crate::tool::place::Place;
use crate::tool::script::Flag;
use crate::tool::setup::Setup;
use crate::tool::target::{ChooseConfig, Target};
use crate::tool::usage::Tool;

const MANIFEST: &str = "Cargo.toml";
const TARGET_VARIABLES: [&str; 2] = ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"];
/// The flags that are for the compiler, and so follow `--`.
const LINT_FLAGS: [&str; 6] = ["-A", "-W", "-D", "--allow", "--warn", "--deny"];

/// `#![feature]` on a stable compiler.
const NEEDS_NIGHTLY: &str = "E0554";

pub(crate) struct Cargo;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Targets {
    All,
    WithoutBenchmarks,
}

impl Analyzer for Cargo {
    fn run(&self, setup: &Setup, place: &Place, files: &[String]) -> Result<Analysis, Broken> {
        let cache = if has_own_target_folder(setup, place) {
            None
        } else {
            Some(CacheFolder::take(setup, place)?)
        };
        let mut targets = Targets::All;
        let mut build = clippy(setup, place, cache.as_ref(), targets, &[])?;
        if build.findings.iter().any(is_nightly_benchmark) {
            targets = Targets::WithoutBenchmarks;
            build = clippy(setup, place, cache.as_ref(), targets, &[])?;
        }
        if !build.succeeded && !build.has(Severity::Fatal) {
            // A denied lint keeps every crate that depends on this one from being checked, however old.
            let denied = build
                .findings
                .iter()
                .filter(|it| it.severity == Severity::Error);
            let denied: HashSet<String> = denied.map(|it| it.rule.clone()).collect();
            build = clippy(
                setup,
                place,
                cache.as_ref(),
                targets,
                &["--cap-lints", "warn"],
            )?;
            for finding in build
                .findings
                .iter_mut()
                .filter(|it| denied.contains(&it.rule))
            {
                finding.severity = Severity::Error;
            }
        }
        let mut analysis = Analysis {
            unread_because: "no target that `cargo clippy` builds here takes it in.",
            ..Analysis::default()
        };
        if build.succeeded {
            let compiled = build.sources(place, &setup.target.folder)?;
            let unread = files.iter().filter(|name| !compiled.contains(*name));
            let meant = unread.filter(|name| features::is_meant_to_build(setup.tool.index, name));
            analysis.unread = meant.cloned().collect();
            analysis.coverage = Coverage::Listed(compiled);
        }
        analysis.findings = build.findings;
        Ok(analysis)
    }

    /// Code behind a feature that is off gets a second run, with that feature on.
    fn targets(&self, tool: &Tool, changes: Changes) -> Result<Vec<Target>, Broken> {
        let mut targets = analyzer::with_dependants(self, tool, changes)?;
        let mut with_features = Vec::new();
        for target in targets.iter().filter(|it| !it.has_flag("--all-features")) {
            let mut other = target.clone();
            other.files.clear();
            for name in &target.files {
                let needed = features::needed_for(tool.index, name, changes);
                if !needed.is_empty() {
                    other.files.push(name.clone());
                    other.extras.extend(needed);
                }
            }
            if !other.files.is_empty() {
                other.extras.sort();
                other.extras.dedup();
                with_features.push(other);
            }
        }
        targets.extend(with_features);
        Ok(targets)
    }

    fn config_chooser(&self) -> ChooseConfig {
        workspace_manifest
    }

    fn ecosystem(&self, _: &Tool) -> Option<Ecosystem> {
        Some(Ecosystem::Cargo)
    }

    /// Cargo would create the lock file.
    fn writes(&self, setup: &Setup) -> Result<bool, Broken> {
        let lock_file = paths::join(&setup.target.folder, "Cargo.lock");
        Ok(!setup.project().has_file(&lock_file))
    }
}

fn workspace_manifest(tool: &Tool, configs: &[FoundConfig]) -> Option<FoundConfig> {
    let nearest = configs.first()?;
    // If the project's files cannot be listed, the check says so when it needs them.
    let packages = tool.index.packages(Ecosystem::Cargo).ok();
    let top = packages
        .as_ref()
        .and_then(|all| all.workspace_of(all.holding(&nearest.folder)?));
    let folder = top.map_or(&nearest.folder, |top| &top.folder).clone();
    Some(FoundConfig {
        file: paths::join(&folder, MANIFEST),
        folder,
    })
}

/// The edition of the crate that holds `folder`, which may be its workspace's.
pub(crate) fn edition(index: &Index, folder: &str) -> String {
    for above in paths::upward(folder) {
        // Cargo reports a manifest that does not parse.
        let text = index.document(&paths::join(above, MANIFEST));
        let manifest = text
            .and_then(|it| document::toml(&it.text).ok())
            .unwrap_or_default();
        let own = manifest["package"]["edition"].as_str();
        if let Some(edition) = own.or(manifest["workspace"]["package"]["edition"].as_str()) {
            return edition.to_owned();
        }
    }
    "2015".to_owned()
}

/// Whether the project has built here before. What it built then is not built again, and hookd's work
/// serves the project's next run.
fn has_own_target_folder(setup: &Setup, place: &Place) -> bool {
    let folder = &setup.target.folder;
    let config = setup
        .tool
        .index
        .document(&paths::join(folder, ".cargo/config.toml"));
    !place.is_copy()
        && (place.path(&paths::join(folder, "target")).is_dir()
            || TARGET_VARIABLES
                .iter()
                .any(|name| env::get_os(name).is_some())
            || config.is_some_and(|it| it.text.contains("target-dir")))
}

/// Such a benchmark is common, is not meant to build here, and has nothing that depends on it.
fn is_nightly_benchmark(finding: &Finding) -> bool {
    let mut folders = finding.path.iter().flat_map(|path| path.split('/'));
    finding.rule == NEEDS_NIGHTLY && folders.any(|folder| folder == "benches")
}

fn clippy(
    setup: &Setup,
    place: &Place,
    cache: Option<&CacheFolder>,
    targets: Targets,
    for_compiler: &[&str],
) -> Result<Build, Broken> {
    let target = setup.target;
    let flags = target.options.flags.iter();
    let (lints, others): (Vec<&Flag>, Vec<&Flag>) =
        flags.partition(|flag| LINT_FLAGS.iter().any(|it| flag.name.starts_with(it)));
    let mut command = setup.command(place);
    for word in &setup.tool.definition.run[1..] {
        command = if word == "--all-targets" && targets == Targets::WithoutBenchmarks {
            command.args(["--bins", "--tests", "--examples"])
        } else {
            command.arg(word)
        };
    }
    command = command.args(others.into_iter().flat_map(Flag::words));
    if !target.extras.is_empty() {
        command = command.arg("--features").arg(target.extras.join(","));
    }
    command = command
        .arg("--")
        .args(lints.into_iter().flat_map(Flag::words));
    if let Some(cache) = cache {
        command = command.env("CARGO_TARGET_DIR", &cache.path);
        command = command.env("CARGO_BUILD_BUILD_DIR", &cache.path);
    }
    let output = setup.run(command.args(for_compiler))?;
    let Some(mut build) = messages::read(&output.stdout_text()) else {
        return Err(no_report(setup, output));
    };
    build.findings = place.adopt(&target.folder, build.findings);
    let mut errors = build
        .findings
        .iter()
        .filter(|it| it.severity != Severity::Warning);
    if let Some(error) = errors.find(|it| it.path.iter().any(|it| it.ends_with("clippy.toml"))) {
        let cause = format!("`cargo clippy` rejects its config: {error}");
        return Err(Broken::new(BrokenKind::Config, cause, "Mend that file."));
    }
    Ok(build)
}

fn no_report(setup: &Setup, mut output: Output) -> Broken {
    // Its messages in JSON would fill the quote.
    output.stdout.clear();
    let mut broken = setup.trouble("gave no report", &output);
    if output.stderr_text().contains("offline") {
        "Run `cargo fetch`: hookd downloads nothing.".clone_into(&mut broken.remedy);
    }
    let target = setup.target;
    if target.extras.is_empty() {
        return broken;
    }
    let files = crate::base::text::list(&target.files, 3);
    broken.context(format!(
        "{files} needs `--features {}`",
        target.extras.join(",")
    ))
}
