//! One run of a TypeScript checker, and the evidence that it needs.

use std::collections::HashSet;
use std::path::Path;

use super::config::{self, Config};
use super::program::{Interface, Program};
use super::report;
use crate::base::paths;
use crate::outcome::{Broken, BrokenKind, Finding};
use crate::process::{Command, Output};
use crate::tool::analysis::{Analysis, Coverage};
use crate::tool::cache::CacheFolder;
use crate::tool::place::Place;
use crate::tool::setup::Setup;

/// The config takes in no file.
const NO_INPUTS: [&str; 2] = ["TS18002", "TS18003"];
/// A type has no portable name. In a copy that is true of many, since the packages are elsewhere.
const NOT_PORTABLE: [&str; 2] = ["TS2742", "TS2883"];
const MODULE_NOT_FOUND: &str = "TS2307";
#[rustfmt::skip]
const EMIT_NOTHING: [&str; 8] = [
    "--noEmit", "--emitDeclarationOnly", "false", "--pretty", "false", "--listFiles",
    "--incremental", "--tsBuildInfoFile",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// `tsc -p`, with nothing emitted.
    Project,
    /// `tsc -b`. A project sees those that it refers to only through their built declarations, so it has
    /// to emit.
    Build,
    Svelte,
    Astro,
}

pub(super) fn must_build(setup: &Setup) -> Result<bool, Broken> {
    let program = Program::for_folder(&setup.tool, &setup.target.folder)?;
    Ok(mode(program, &graph(setup)?) == Mode::Build)
}

pub(super) fn check(setup: &Setup, place: &Place, files: &[String]) -> Result<Analysis, Broken> {
    let folder = &setup.target.folder;
    let program = Program::for_folder(&setup.tool, folder)?;
    let configs = graph(setup)?;
    let mode = mode(program, &configs);
    let cache = CacheFolder::take(setup, place)?;
    let output = setup.run(command(setup, place, mode, &cache))?;
    let mut analysis = read(setup, place, mode, &output)
        .ok_or_else(|| setup.trouble("gave no report", &output))?;

    // These have a config of their own, with the right options, and this one takes them only by default.
    let mut left_to_others = Vec::new();
    if configs[0].lists_nothing {
        left_to_others = config::folders_below(setup.tool.index, folder)?;
    }
    let unknown = program.unknown_extensions();
    analysis.findings = place.adopt(folder, analysis.findings);
    analysis.findings.retain(|finding| {
        let rule = finding.rule.as_str();
        let path = finding.path.as_deref().unwrap_or_default();
        !(left_to_others
            .iter()
            .any(|other| paths::is_within(path, other))
            || NO_INPUTS.contains(&rule)
            || (place.is_copy() && NOT_PORTABLE.contains(&rule))
            || is_import_of(&unknown, finding))
    });
    // With a bad config or missing global types, `tsc` goes on with defaults or checks no file.
    let mut findings = analysis.findings.iter();
    if let Some(error) =
        findings.find(|it| it.path.as_ref().is_none_or(|it| setup.tool.is_setting(it)))
    {
        return Err(Broken::new(
            BrokenKind::Config,
            format!(
                "`{}` cannot use {}: {error}",
                program.name,
                setup.config_name()
            ),
            "Mend the config, or install the packages that it names.",
        ));
    }
    let components = files
        .iter()
        .filter(|it| unknown.contains(&paths::extension(it).as_str()));
    analysis.unread = components
        .filter(|it| place.path(it).is_file())
        .cloned()
        .collect();
    analysis.unread_because =
        "its types need `vue-tsc`, `svelte-check` or `@astrojs/check` among the dependencies.";
    Ok(analysis)
}

fn config_name<'a>(setup: &'a Setup) -> &'a str {
    setup.target.config.as_deref().unwrap_or(config::USUAL_NAME)
}

fn graph(setup: &Setup) -> Result<Vec<Config>, Broken> {
    config::graph(&setup.project().root, config_name(setup))
}

fn mode(program: Program, configs: &[Config]) -> Mode {
    match program.interface {
        Interface::Tsc if configs[0].is_solution || config::needs_build(configs) => Mode::Build,
        Interface::Tsc => Mode::Project,
        Interface::SvelteCheck => Mode::Svelte,
        Interface::AstroCheck => Mode::Astro,
    }
}

fn command(setup: &Setup, place: &Place, mode: Mode, cache: &CacheFolder) -> Command {
    let command = setup.command(place);
    let config = place.path(config_name(setup));
    match mode {
        Mode::Project => {
            let command = command.arg("-p").arg(config).args(setup.script_flags());
            command
                .args(EMIT_NOTHING)
                .arg(cache.path.join("tsbuildinfo"))
        }
        Mode::Build => command
            .arg("-b")
            .arg(config)
            .args(["--verbose", "--pretty", "false"]),
        Mode::Svelte => command
            .args(["--output", "machine-verbose", "--tsconfig"])
            .arg(config),
        // A framework's program must ask nothing.
        Mode::Astro => command
            .env("CI", "true")
            .args(["check", "--minimumSeverity", "error"]),
    }
}

/// `None` for output that does not show a finished check.
fn read(setup: &Setup, place: &Place, mode: Mode, output: &Output) -> Option<Analysis> {
    let text = output.text();
    let mut analysis = Analysis::default();
    match mode {
        Mode::Svelte | Mode::Astro => {
            let reader = if mode == Mode::Svelte {
                report::svelte_check
            } else {
                report::astro_check
            };
            let (findings, count) = reader(&text)?;
            analysis.findings = findings;
            analysis.coverage = Coverage::Counted(count);
        }
        Mode::Build => {
            let (_, list) = text.split_once("Projects in this build")?;
            analysis.findings = report::tsc(&text);
            // It counts no files, only the projects that hold them.
            analysis.coverage = Coverage::Counted(list.matches(" * ").count());
        }
        Mode::Project => {
            analysis.findings = report::tsc(&text);
            let listed: Vec<&str> = text.lines().filter(|it| Path::new(it).has_root()).collect();
            if listed.is_empty() && analysis.findings.is_empty() {
                return None;
            }
            let own = listed.iter().filter(|it| !it.contains("/node_modules/"));
            let read: HashSet<String> =
                own.map(|it| place.name(&setup.target.folder, it)).collect();
            analysis.coverage = Coverage::Listed(read);
        }
    }
    let has_stack_trace = output.stderr_text().contains("\n    at ");
    let has_crashed = output.code != 0 && (analysis.findings.is_empty() || has_stack_trace);
    (!has_crashed).then_some(analysis)
}

/// Whether it only says that a file with one of these extensions is no module.
fn is_import_of(extensions: &[&str], finding: &Finding) -> bool {
    finding.rule == MODULE_NOT_FOUND
        && extensions
            .iter()
            .any(|it| finding.message.contains(&format!(".{it}'")))
}
