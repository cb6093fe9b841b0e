//! One run of a tool on several files as they are. A file on which it crashes must not hide what it
//! would find in the others.

use super::copy;
use super::engine::Engine;
use crate::outcome::{Broken, BrokenKind};
use crate::tool::{Analysis, FileText, Place, Setup};

pub(super) fn run(engine: &Engine, setup: &Setup, files: &[FileText]) -> Result<Analysis, Broken> {
    match run_once(engine, setup, files) {
        Err(crash) if files.len() > 1 => around_crash(engine, setup, files, crash),
        result => result,
    }
}

/// Halves the files until the one at fault is alone. If both halves crash, the cause is more likely
/// the tool or its config.
fn around_crash(
    engine: &Engine,
    setup: &Setup,
    files: &[FileText],
    crash: Broken,
) -> Result<Analysis, Broken> {
    if crash.kind != BrokenKind::Crashed {
        return Err(crash);
    }
    if let [file] = files {
        return Ok(failed_on(file, &crash));
    }
    let (first, second) = files.split_at(files.len() / 2);
    let halves = [first, second].map(|half| (half, run_once(engine, setup, half)));
    if halves.iter().all(|(_, result)| result.is_err()) {
        return Err(crash);
    }
    let mut all = Analysis::of_nothing();
    for (half, result) in halves {
        all.absorb(result.or_else(|crash| around_crash(engine, setup, half, crash))?);
    }
    Ok(all)
}

fn failed_on(file: &FileText, crash: &Broken) -> Analysis {
    let name = &file.name;
    let cause = format!("on `{name}`, {}", crash.cause);
    let remedy = format!("Run it on `{name}` by hand, or have it leave that file out.");
    let broken = Broken::new(BrokenKind::Crashed, cause, remedy);
    Analysis {
        failed: [(name.clone(), broken)].into(),
        ..Analysis::of_nothing()
    }
}

fn run_once(engine: &Engine, setup: &Setup, files: &[FileText]) -> Result<Analysis, Broken> {
    if engine.analyzer.writes(setup)? {
        return copy::run(engine, setup, files);
    }
    let names: Vec<String> = files.iter().map(|file| file.name.clone()).collect();
    let place = Place::work_tree(engine.context.project);
    engine.analyzer.run(setup, &place, &names)
}
