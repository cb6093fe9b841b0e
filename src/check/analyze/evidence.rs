//! Whether a tool looked at the files of which it said nothing. Its report may list or count them.
//! Where it does neither, a clean file and an excluded one look alike, and only a canary under the
//! file's own name tells them apart.

use super::engine::Engine;
use super::{canaries, copy, sample};
use crate::base::paths;
use crate::check::custom;
use crate::check::proof::{Proofs, Standing};
use crate::outcome::{Broken, BrokenKind, Evidence};
use crate::tool::definition::CanarySpec;
use crate::tool::{Analysis, Coverage, FileText, Setup, Target};

/// The evidence that a run on `names` read any of those that are `silent`. `None` if it left all of
/// them out.
pub(super) fn for_silent_files(
    engine: &Engine,
    setup: &Setup,
    analysis: &Analysis,
    names: &[String],
    silent: &[&String],
) -> Result<Option<Evidence>, Broken> {
    let was_any_read = match &analysis.coverage {
        Coverage::Listed(read) => silent.iter().any(|name| read.contains(*name)),
        Coverage::Counted(count) => *count > names.len() - silent.len(),
        Coverage::Unknown if engine.tool.is_bare_command() => {
            return for_users_command(engine, setup, names).map(Some);
        }
        Coverage::Unknown if engine.context.hook.canaries().is_empty() => {
            return Ok(Some(Evidence::ExitedZero));
        }
        Coverage::Unknown => {
            return Ok(is_any_proven(engine, setup, silent)?.then_some(Evidence::Proven));
        }
    };
    Ok(was_any_read.then_some(Evidence::Reported))
}

/// What a clean run of a user's own command on `names` rests on.
pub(super) fn for_users_command(
    engine: &Engine,
    setup: &Setup,
    names: &[String],
) -> Result<Evidence, Broken> {
    let context = engine.context;
    match custom::proof::standing(context) {
        Standing::Proven => Ok(Evidence::Proven),
        Standing::Failed(broken) => Err(broken),
        Standing::Untried if custom::proof::is_selftest(context, names) => Ok(Evidence::ExitedZero),
        Standing::Untried => prove_users_command(engine, setup),
    }
}

pub(super) fn prove_users_command(engine: &Engine, setup: &Setup) -> Result<Evidence, Broken> {
    custom::proof::make(engine.context, &|spec, file| {
        let place = copy::of_only(engine, std::slice::from_ref(file))?.seen_from_work_tree();
        let names = [file.name.clone()];
        let analysis = engine.analyzer.run(setup, &place, &names)?;
        Ok(canaries::is_rejected(spec, &analysis, &file.name))
    })
}

/// Whether the tool rejects a canary under the name of one of the files.
fn is_any_proven(engine: &Engine, setup: &Setup, names: &[&String]) -> Result<bool, Broken> {
    let proofs = Proofs::of_hook(engine.context);
    let basis = |name: &str| setup.basis(paths::folder(name));
    for name in names {
        if proofs.standing(name, || basis(name)) == Standing::Proven {
            return Ok(true);
        }
    }
    let Some(proven) = first_proven(engine, setup, names)? else {
        return Ok(false);
    };
    // Some linters reject what does not parse even with every rule off.
    if !engine.analyzer.has_rules(setup, proven)? {
        return Err(sample::idle(setup, false));
    }
    proofs.record(proven, &basis(proven), None);
    Ok(true)
}

/// The first of the files in whose place the tool rejects a canary. If there is none, the project has
/// it leave them out, unless it accepts a canary with no config as well.
pub(super) fn first_proven<'n>(
    engine: &Engine,
    setup: &Setup,
    names: &[&'n String],
) -> Result<Option<&'n String>, Broken> {
    // One file mostly settles it, and then a text on stdin will do.
    for names in [&names[..1], &names[1..]] {
        for spec in engine.context.hook.canaries() {
            let mut tried = Vec::new();
            let mut texts = Vec::new();
            for &name in names {
                if canaries::for_file(engine, name).contains(&spec) {
                    let placed = canaries::in_place_of(engine, setup, spec, name)?;
                    texts.push(placed.bad_file());
                    tried.push((name, placed.name));
                }
            }
            if texts.is_empty() {
                continue;
            }
            let analysis = copy::run_on_texts(engine, setup, &texts)?;
            for (name, place) in tried {
                if canaries::is_rejected(spec, &analysis, &place) {
                    return Ok(Some(name));
                }
            }
        }
    }
    if let Some(spec) = canaries::for_file(engine, names[0]).first() {
        require_rejection_alone(engine, setup, spec, names[0])?;
    }
    Ok(None)
}

/// Tries the program away from the project, with no config and no flags.
fn require_rejection_alone(
    engine: &Engine,
    setup: &Setup,
    spec: &CanarySpec,
    like: &str,
) -> Result<(), Broken> {
    let placed = canaries::beside(engine, spec, like)?;
    let name = paths::name(&placed.name);
    let mut files = vec![FileText::new(name, placed.bad.as_bytes())];
    for (other, text) in &spec.alone_with {
        files.push(FileText::new(other, text.as_bytes()));
    }
    let mut target = Target::default();
    target.config = spec
        .alone_with
        .keys()
        .find(|it| engine.tool.is_setting(it))
        .cloned();
    let alone = Setup {
        tool: setup.tool,
        target: &target,
        installed: setup.installed.clone(),
        patience: setup.patience,
    };
    let place = copy::of_only(engine, &files)?;
    let analysis = engine.analyzer.run(&alone, &place, &[name.to_owned()])?;
    if canaries::is_rejected(spec, &analysis, name) {
        return Ok(());
    }
    let program = engine.tool.program();
    let path = setup.installed.command().program().display().to_string();
    Err(Broken::new(
        BrokenKind::Unproven,
        format!(
            "`{program}` accepted broken code even with no config, so its silence proves nothing"
        ),
        format!("Reinstall `{program}`: `{path}` does not behave like it."),
    ))
}
