//! Finding a real source file that a linter reads, with some rule on. Its canary goes there.

use super::engine::Engine;
use super::{batch, canaries, evidence, source_file};
use crate::base::paths;
use crate::outcome::{Broken, BrokenKind};
use crate::project::bare_scripts;
use crate::tool::{Coverage, FileText, Setup};

/// How many files that the linter reads are asked for their rules. A config may leave some types
/// without any.
const MOST_WITHOUT_RULES: usize = 6;
/// The first run takes one file, and each later one this many times more, up to a limit.
const GROWTH: usize = 10;
const LARGEST_BATCH: usize = 100;
/// Of a tool's canaries, these first ones are for plain code, and the others for components.
const PLAIN_CANARIES: usize = 2;

/// Keeps the files that may serve, the likeliest to be linted first. A config that reads nothing but
/// other configs and hidden files has not shown that it covers the code.
pub(super) fn keep_candidates(engine: &Engine, names: &mut Vec<String>) {
    let specs = engine.context.hook.canaries();
    let rank = |name: &str| specs.iter().position(|spec| canaries::suits(spec, name));
    // A tool may be for nothing but hidden files, such as workflows.
    let is_for_hidden = engine.tool.files.iter().any(|it| is_hidden(it));
    names.retain(|name| {
        let is_setting =
            (is_hidden(name) && !is_for_hidden) || paths::name(name).contains(".config.");
        let is_in_another_language = engine.tool.spec().takes_scripts
            && bare_scripts::is_for_another_shell(engine.context.project, name);
        !is_setting
            && !is_in_another_language
            && !engine.tool.is_setting(name)
            && rank(name).is_some()
    });
    names.sort_by_cached_key(|name| {
        let is_main = name
            .split('/')
            .any(|part| ["src", "app", "lib"].contains(&part));
        (
            !is_main,
            name.ends_with(".d.ts"),
            rank(name) >= Some(PLAIN_CANARIES),
        )
    });
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.contains("/.")
}

/// `None` if none of the target's files is one that hookd would show the linter.
pub(super) fn find(engine: &Engine, setup: &Setup) -> Result<Option<String>, Broken> {
    let mut waiting = setup.target.files.as_slice();
    let mut size = 1;
    let mut was_shown_any = false;
    let mut without_rules = Vec::new();
    let mut failure = None;
    while !waiting.is_empty() && without_rules.len() < MOST_WITHOUT_RULES {
        let batch;
        (batch, waiting) = waiting.split_at(size.min(waiting.len()));
        size = (size * GROWTH).min(LARGEST_BATCH);
        let mut files = Vec::new();
        for name in batch {
            let file = source_file::read(engine.context.project, name)?;
            files.extend(file.filter(|file| !source_file::is_foreign(file, None)));
        }
        was_shown_any |= !files.is_empty();
        for name in read_among(engine, setup, &files, &mut failure)? {
            let sort = paths::join(paths::folder(&name), &paths::extension(&name));
            if without_rules.contains(&sort) || without_rules.len() >= MOST_WITHOUT_RULES {
                continue;
            }
            if engine.analyzer.has_rules(setup, &name)? {
                return Ok(Some(name));
            }
            without_rules.push(sort);
        }
    }
    if !was_shown_any {
        return Ok(None);
    }
    Err(failure.unwrap_or_else(|| idle(setup, without_rules.is_empty())))
}

/// Some of the files that the linter reads, if it reads any. `failure` gets the first that it could not
/// check.
fn read_among(
    engine: &Engine,
    setup: &Setup,
    files: &[FileText],
    failure: &mut Option<Broken>,
) -> Result<Vec<String>, Broken> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let mut names: Vec<String> = files.iter().map(|file| file.name.clone()).collect();
    let analysis = batch::run(engine, setup, files)?;
    if failure.is_none() {
        *failure = analysis.failed.values().next().cloned();
    }
    names.retain(|name| !analysis.failed.contains_key(name) && !analysis.ignored.contains(name));
    let has_findings = |name: &String| analysis.findings_in(name).next().is_some();
    match &analysis.coverage {
        Coverage::Listed(read) => names.retain(|name| read.contains(name)),
        Coverage::Counted(0) => names.clear(),
        Coverage::Counted(count) if *count >= files.len() => {}
        _ if names.is_empty() || names.iter().any(has_findings) => names.retain(has_findings),
        _ => {
            let proven = evidence::first_proven(engine, setup, &Vec::from_iter(&names))?;
            return Ok(proven.cloned().into_iter().collect());
        }
    }
    Ok(names)
}

/// For a linter that runs, and can never object.
pub(super) fn idle(setup: &Setup, ignores_all: bool) -> Broken {
    let program = setup.tool.program();
    let (fault, remedy) = if ignores_all {
        (
            "ignores every source file",
            "Narrow what it ignores, or switch on its rules for broken code.",
        )
    } else {
        ("has no rules on", "Switch some rules on.")
    };
    Broken::new(
        BrokenKind::Unproven,
        format!("with {}, `{program}` {fault}", setup.config_name()),
        format!(
            "{remedy} If `{program}` is not meant to lint here, add `disable = [\"{}\"]` to \
             `.hookd/config.toml`.",
            setup.tool.id
        ),
    )
}
