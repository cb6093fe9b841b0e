//! Showing that a tool still looks at the project's files. Each package is proven on its own, so that
//! one whose config is broken costs the others nothing.
//!
//! A linter is proven in the place of a real source file: type-aware setups refuse an invented name,
//! and only a real file shows that the config covers anything. A checker of more than a file gets a
//! new file in a copy.

use std::cmp::Reverse;

use super::canaries::{self, PlacedCanary};
use super::engine::Engine;
use super::{copy, evidence, sample};
use crate::base::files::Stamp;
use crate::base::paths;
use crate::check::proof::{Proofs, Standing};
use crate::check::{Canaries, Canary, CanaryInput, custom};
use crate::outcome::{Broken, BrokenKind, Evidence};
use crate::policy::When;
use crate::tool::definition::Scope;
use crate::tool::{FileText, Setup, Target};

/// Beyond this many sources, or this many packages, a checker's proof is no longer quick.
const QUICK_SOURCES: usize = 300;
const QUICK_TARGETS: usize = 3;
/// How many proofs of one hook a session's start makes. The other packages wait for the next.
const MOST_RENEWED: usize = 8;

/// The selftest's canaries: one for each package.
pub(super) fn for_selftest(engine: &Engine) -> Result<Canaries, Broken> {
    let targets = targets(engine)?;
    let mut canaries = Vec::new();
    for (at, target) in targets.iter().enumerate() {
        let Some(placed) = place_canary(engine, target)? else {
            continue;
        };
        let input = |text: &str| {
            let (file, text) = (placed.name.clone(), text.to_owned());
            if engine.context.hook.when.contains(&When::AfterEdit) {
                return CanaryInput::Written { file, text };
            }
            CanaryInput::Stop { file, text }
        };
        let fault = if is_by_file(engine) {
            "a broken"
        } else {
            "an error in"
        };
        let label = placed.spec.label.clone();
        let label = label.unwrap_or_else(|| format!("{fault} {}", placed.name));
        let reason = placed.spec.reason.clone().unwrap_or_default();
        canaries.push(Canary {
            slow: is_slow(engine, &targets, at),
            ..Canary::new(label, reason, input(&placed.bad), input(&placed.good))
        });
    }
    let tool = &engine.tool;
    Ok(if !canaries.is_empty() {
        Canaries::Run(canaries)
    } else if !is_by_file(engine) && !targets.is_empty() {
        let why = "it is on, but no source has a place beside it where a canary would be checked";
        Canaries::NotApplicable(why.into())
    } else if tool.is_used("") {
        Canaries::NotApplicable(format!(
            "there are no source files for `{}` yet",
            tool.program()
        ))
    } else {
        Canaries::Unused
    })
}

/// Ties the proofs that the selftest has just made to the tool and its configs as they are.
pub(super) fn record_selftest(engine: &Engine) -> Result<(), Broken> {
    let targets = targets(engine)?;
    for (at, target) in targets.iter().enumerate() {
        if !is_slow(engine, &targets, at) {
            record(engine, &engine.setup(target)?, None);
        }
    }
    Ok(())
}

/// Why the target's last proof failed, if nothing that it depended on has changed since. A crash is
/// left out: the next run shows that by itself.
pub(super) fn standing_failure(engine: &Engine, setup: &Setup) -> Option<Broken> {
    let standing = if engine.tool.is_bare_command() {
        custom::proof::standing(engine.context)
    } else {
        standing(engine, setup)
    };
    match standing {
        Standing::Failed(broken) if broken.kind == BrokenKind::Unproven => Some(broken),
        _ => None,
    }
}

/// For a checker whose report names no file: evidence that it takes in the place of the changes.
pub(super) fn for_changed_files(
    engine: &Engine,
    setup: &Setup,
) -> Result<Option<Evidence>, Broken> {
    let mut sources = setup.target.files.clone();
    sources.retain(|name| engine.tool.covers(name) && engine.tool.index.has_file(name));
    let Some(placed) = canaries::among(engine, setup.target, &sources)? else {
        return Ok(Some(Evidence::ExitedZero));
    };
    let proofs = Proofs::of_hook(engine.context);
    let basis = setup.basis(paths::folder(&placed.name));
    if proofs.standing(&placed.name, || basis.clone()) == Standing::Proven {
        return Ok(Some(Evidence::Proven));
    }
    if rejects_in_copy(engine, setup, &placed)? {
        proofs.record(&placed.name, &basis, None);
        return Ok(Some(Evidence::Proven));
    }
    // The folder is left out, if the tool is at work elsewhere in the package.
    let mut whole = engine.survey()?.into_iter();
    if let Some(target) = whole.find(|it| scope(it) == scope(setup.target))
        && standing(engine, setup) != Standing::Proven
    {
        let setup = engine.setup(&target)?;
        prove_checker(engine, &setup)?;
        record(engine, &setup, None);
    }
    Ok(None)
}

/// Proves each package again whose proof no longer holds, beginning with the one that was last worked
/// on. `publish` hears all the failures that are known, whenever they change.
pub(super) fn renew(engine: &Engine, publish: &dyn Fn(&[Broken])) -> Result<(), Broken> {
    if engine.tool.is_bare_command() {
        if custom::proof::standing(engine.context) != Standing::Proven {
            evidence::prove_users_command(engine, &engine.setup(&Target::default())?)?;
        }
        return Ok(());
    }
    let proofs = Proofs::of_hook(engine.context);
    // Only the selftest can show that a checker's canary has a place in which it is checked.
    if !is_by_file(engine) && proofs.is_empty() {
        return Ok(());
    }
    let mut targets = targets(engine)?;
    if is_by_file(engine) {
        targets.sort_by_cached_key(|target| Reverse(last_change(engine, target)));
    }
    let mut failures: Vec<Broken> = Vec::new();
    let mut renewed = 0;
    for (at, target) in targets.iter().enumerate() {
        if renewed == MOST_RENEWED || is_slow(engine, &targets, at) {
            break;
        }
        let failure = match engine.setup(target) {
            Ok(mut setup) => {
                // The agent's worker must not be pushed out by those of other packages.
                setup.patience.may_leave_worker = at == 0;
                match standing(engine, &setup) {
                    Standing::Proven if at == 0 => {
                        engine.analyzer.warm(&setup, &target.files[0]);
                        continue;
                    }
                    Standing::Proven => continue,
                    // The session's start may not wait for the new verdict.
                    Standing::Failed(known) => publish(&[&failures[..], &[known]].concat()),
                    Standing::Untried => {}
                }
                renewed += 1;
                prove(engine, &setup).err()
            }
            Err(broken) => Some(broken),
        };
        failures.extend(failure.filter(|it| !failures.contains(it)));
        publish(&failures);
    }
    Ok(())
}

/// Makes the proof, and records what came of it.
fn prove(engine: &Engine, setup: &Setup) -> Result<(), Broken> {
    let result = if is_by_file(engine) {
        prove_linter(engine, setup)
    } else {
        prove_checker(engine, setup)
    };
    record(engine, setup, result.as_ref().err());
    result
}

fn prove_linter(engine: &Engine, setup: &Setup) -> Result<(), Broken> {
    let Some(name) = sample::find(engine, setup)? else {
        return Ok(());
    };
    let in_a_copy = engine.analyzer.most_texts(&engine.tool) == 0;
    for spec in canaries::for_file(engine, &name) {
        let placed = canaries::in_place_of(engine, setup, spec, &name)?;
        let name = &placed.name;
        let rejects = |text: &str| -> Result<bool, Broken> {
            let texts = [FileText::new(name, text.as_bytes())];
            let mut analysis = copy::run_on_texts(engine, setup, &texts)?;
            match analysis.failed.remove(name) {
                Some(broken) => Err(broken),
                None => Ok(canaries::is_rejected(spec, &analysis, name)),
            }
        };
        match rejects(&placed.bad) {
            // It has just checked the real file, so the fault is the copy's.
            Err(_) if in_a_copy => return Ok(()),
            Err(broken) => return Err(broken),
            Ok(false) => {}
            Ok(true) if rejects(&placed.good)? => {
                return Err(unproven(
                    setup,
                    &format!("rejected good code in place of {name}"),
                ));
            }
            Ok(true) => return Ok(()),
        }
    }
    Err(unproven(
        setup,
        &format!("accepted broken code in place of {name}"),
    ))
}

fn prove_checker(engine: &Engine, setup: &Setup) -> Result<(), Broken> {
    match place_canary(engine, setup.target)? {
        Some(placed) if !rejects_in_copy(engine, setup, &placed)? => Err(unproven(
            setup,
            &format!("accepts an error in {}", placed.name),
        )),
        _ => Ok(()),
    }
}

fn rejects_in_copy(engine: &Engine, setup: &Setup, placed: &PlacedCanary) -> Result<bool, Broken> {
    let analysis = copy::run(engine, setup, &[placed.bad_file()])?;
    // A checker may have the canary's own rule off, and object to it all the same.
    Ok(analysis.findings_in(&placed.name).next().is_some())
}

fn unproven(setup: &Setup, what: &str) -> Broken {
    let program = setup.installed.name(setup.tool.program());
    let config = setup.config_name();
    Broken::new(
        BrokenKind::Unproven,
        format!("`{program}` {what}"),
        format!("See what {config} leaves out or turns off, then run `hookd selftest`."),
    )
}

fn place_canary<'a>(
    engine: &Engine<'a>,
    target: &Target,
) -> Result<Option<PlacedCanary<'a>>, Broken> {
    if !is_by_file(engine) {
        let mut sources = target.files.clone();
        sources.retain(|name| canaries::is_ordinary(name));
        return canaries::among(engine, target, &sources);
    }
    let setup = engine.setup(target)?;
    let found = sample::find(engine, &setup).inspect_err(|it| record(engine, &setup, Some(it)))?;
    let Some(name) = found else {
        return Ok(None);
    };
    likeliest_canary(engine, &setup, &name)
}

/// Of the canaries that suit a file, the first that its config has the linter reject, or else the
/// last.
fn likeliest_canary<'a>(
    engine: &Engine<'a>,
    setup: &Setup,
    name: &str,
) -> Result<Option<PlacedCanary<'a>>, Broken> {
    let mut specs = canaries::for_file(engine, name);
    let Some(last) = specs.pop() else {
        return Ok(None);
    };
    for spec in specs {
        let placed = canaries::beside(engine, spec, name)?;
        let texts = [FileText::new(name, placed.bad.as_bytes())];
        // A run that fails here fails in the selftest too, which then says why.
        let analysis = copy::run_on_texts(engine, setup, &texts);
        if analysis.is_ok_and(|it| canaries::is_rejected(spec, &it, name)) {
            return Ok(Some(placed));
        }
    }
    canaries::beside(engine, last, name).map(Some)
}

/// The packages that are worth a proof. Examples are, only where there is nothing else: they are often
/// not even installed.
fn targets(engine: &Engine) -> Result<Vec<Target>, Broken> {
    let mut targets = engine.survey()?;
    if is_by_file(engine) {
        for target in &mut targets {
            sample::keep_candidates(engine, &mut target.files);
        }
        targets.retain(|target| !target.files.is_empty());
    }
    if !targets.iter().all(Target::is_peripheral) {
        targets.retain(|target| !target.is_peripheral());
    }
    Ok(targets)
}

fn is_by_file(engine: &Engine) -> bool {
    engine.tool.definition.scope == Scope::File
}

fn is_slow(engine: &Engine, targets: &[Target], at: usize) -> bool {
    let sources: usize = targets.iter().map(|target| target.files.len()).sum();
    engine.tool.definition.slow
        || (!is_by_file(engine) && (sources > QUICK_SOURCES || at >= QUICK_TARGETS))
}

fn last_change(engine: &Engine, target: &Target) -> Option<u64> {
    let paths = target
        .files
        .iter()
        .map(|it| engine.context.project.path(it));
    paths
        .filter_map(|path| Stamp::of(&path))
        .map(Stamp::millis)
        .max()
}

/// What the target's proof is stored under.
fn scope(target: &Target) -> String {
    format!(
        "{} for {}",
        target.config.as_deref().unwrap_or_default(),
        target.name()
    )
}

fn standing(engine: &Engine, setup: &Setup) -> Standing {
    let target = setup.target;
    Proofs::of_hook(engine.context).standing(&scope(target), || setup.basis(&target.package))
}

fn record(engine: &Engine, setup: &Setup, failure: Option<&Broken>) {
    let basis = setup.basis(&setup.target.package);
    Proofs::of_hook(engine.context).record(&scope(setup.target), &basis, failure);
}
