//! From a turn's changes to outcomes: run the units, and keep the findings that the turn brought.

use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;
use std::time::Instant;

use super::compare::{OldContents, compare, was_blinded};
use super::unit::{Checker, Report, Selected, Survey, Tree, Unit};
use crate::base::{files, paths, text};
use crate::check::CheckContext;
use crate::outcome::{Broken, BrokenKind, Evidence, Finding, Outcome, Severity, SkipReason};
use crate::policy::Strength;
use crate::state;
use crate::tree::{Checkout, CheckoutPlan, Selection};
use crate::turn::{Changed, Owner, Turn};

const ADVICE: &str = "This turn's changes brought these, also where the file itself is unchanged. \
                      Fix them without silencing the checker.";

/// One hook's trees in one project, which it has to itself while this lives.
pub(crate) struct Bench<'a> {
    checker: &'a Checker,
    context: &'a CheckContext<'a>,
    files: &'a [String],
    state: PathBuf,
    _alone: File,
}

pub(crate) fn turn(
    checker: &Checker,
    changes: &[Changed],
    context: &CheckContext,
) -> Result<Vec<Outcome>, Broken> {
    let matters = |name: &&String| checker.reads(name) && context.hook.covers(name);
    let touched: Vec<String> = changes
        .iter()
        .map(|changed| &changed.name)
        .filter(matters)
        .cloned()
        .collect();
    if touched.is_empty() {
        return Ok(Vec::new());
    }
    let files = context.project.files()?;
    let survey = Survey {
        project: context.project,
        files: &files,
        changed: &touched,
    };
    if (checker.scopes)(&survey).is_empty() {
        return Ok(vec![SkipReason::NotUsed.into()]);
    }
    context.require_trust()?;
    let bench = Bench::new(checker, context, &files)?;

    let mut outcomes = Vec::new();
    let mut current = Vec::new();
    let mut suspects = Vec::new();
    let mut looked = false;
    let mut stopper = None;
    for Selected { found, is_affected } in (checker.units)(&survey) {
        match found.and_then(|unit| Ok((bench.check_current(unit.as_ref())?, unit))) {
            Ok((report, unit)) => {
                let fatal = report
                    .findings
                    .iter()
                    .find(|finding| finding.severity == Severity::Fatal);
                stopper = stopper.or(fatal.filter(|_| is_affected).cloned());
                looked |= report.looked;
                suspects.push((unit, report.findings.clone()));
                current = merged(current, report.findings);
            }
            Err(broken) => outcomes.push(broken.into()),
        }
    }
    let counting = counting(context, &files, &current)?;
    let places: HashSet<_> = counting.iter().map(|finding| &finding.path).collect();
    suspects.retain(|(_, findings)| {
        findings
            .iter()
            .any(|finding| places.contains(&finding.path))
    });
    let units: Vec<&dyn Unit> = suspects.iter().map(|(unit, _)| unit.as_ref()).collect();
    let new = if counting.is_empty() {
        counting
    } else {
        bench.brought(changes, &units, &counting, &current)?
    };

    match stopper {
        _ if !new.is_empty() => outcomes.push(Outcome::judged(Evidence::Reported, new, ADVICE)),
        Some(error) => {
            let cause = format!(
                "an error that is not this turn's keeps it from checking the rest: {}",
                text::cut(&error.to_string(), 300)
            );
            outcomes.push(Broken::new(BrokenKind::Input, cause, "Fix that error.").into());
        }
        None if looked => outcomes.push(Outcome::Pass(Evidence::Reported)),
        None if outcomes.is_empty() => outcomes.push(SkipReason::Excluded.into()),
        None => {}
    }
    Ok(outcomes)
}

/// Units overlap, as do a crate's targets, and each then reports the same error.
fn merged(mut all: Vec<Finding>, more: Vec<Finding>) -> Vec<Finding> {
    let mut seen: HashSet<String> = all.iter().map(Finding::to_string).collect();
    all.extend(
        more.into_iter()
            .filter(|finding| seen.insert(finding.to_string())),
    );
    all
}

/// Without what lies outside the project, in ignored or excluded files, or in another agent's.
fn counting(
    context: &CheckContext,
    listed: &[String],
    findings: &[Finding],
) -> Result<Vec<Finding>, Broken> {
    let is_grave = |finding: &Finding| {
        finding.severity != Severity::Warning || context.policy.strength >= Strength::Strict
    };
    let changes = context
        .turn
        .map(Turn::changes)
        .transpose()?
        .unwrap_or_default();
    let foreign: HashSet<&String> = changes
        .iter()
        .filter(|changed| changed.owner == Owner::Foreign)
        .map(|changed| &changed.name)
        .collect();
    let is_ours = |path: &String| {
        listed.binary_search(path).is_ok() && context.hook.covers(path) && !foreign.contains(path)
    };
    Ok(findings
        .iter()
        .filter(|finding| is_grave(finding) && finding.path.as_ref().is_some_and(is_ours))
        .cloned()
        .collect())
}

impl<'a> Bench<'a> {
    pub(crate) fn new(
        checker: &'a Checker,
        context: &'a CheckContext<'a>,
        files: &'a [String],
    ) -> Result<Self, Broken> {
        let state = context
            .project
            .state(&state::TYPE_CACHES)?
            .join(&context.hook.id);
        let lock = files::lock_before(
            &state.join("lock"),
            Some(Instant::now() + context.time_left()),
        )?;
        let busy = || {
            Broken::new(
                BrokenKind::TimedOut,
                "another agent's check kept this work tree until time ran out",
                "Raise the hook's `timeout`.",
            )
        };
        Ok(Self {
            checker,
            context,
            files,
            state: paths::real(&state),
            _alone: lock.ok_or_else(busy)?,
        })
    }

    fn check_current(&self, unit: &dyn Unit) -> Result<Report, Broken> {
        let work_tree = self.tree(self.context.project.root.clone(), "work")?;
        unit.generate(&work_tree)?;
        unit.check(&if unit.writes() {
            self.mirror("now", &OldContents::new())?
        } else {
            work_tree
        })
    }

    /// Those of the `current` findings that the `units` do not have without this agent's changes.
    /// `all` holds those that do not count as well.
    fn brought(
        &self,
        changes: &[Changed],
        units: &[&dyn Unit],
        current: &[Finding],
        all: &[Finding],
    ) -> Result<Vec<Finding>, Broken> {
        let context = self.context;
        let Some(turn) = context.turn else {
            return Ok(current.to_vec());
        };
        let is_needed = |name: &&str| {
            (self.checker.needs.listed)(name) && !crate::secret::is_credential_path(name.as_ref())
        };
        let names: Vec<&str> = changes
            .iter()
            .map(|changed| changed.name.as_str())
            .filter(is_needed)
            .collect();
        let diff = turn.diff()?;
        let mut earlier = OldContents::new();
        let mut lost = None;
        for name in names {
            match diff.reverting([name]) {
                Ok(replacement) => earlier.extend(replacement),
                Err(_) if !self.checker.reads(name) => {}
                Err(broken) => {
                    earlier.insert(name.to_owned(), None);
                    lost = Some(broken);
                }
            }
        }
        let old = lost
            .map_or_else(|| self.check_old(units, &earlier), Err)
            .map_err(|broken| broken.cause);
        let is_complete = old.as_ref().is_ok_and(|old| !was_blinded(old, all));
        let comparison = compare(
            context.project,
            &earlier,
            old.as_deref().unwrap_or_default(),
            current,
            is_complete,
        )?;
        if !comparison.guessed.is_empty() {
            let why = old
                .err()
                .unwrap_or_else(|| "an error that is now gone had hidden others".to_owned());
            let files = text::list(&comparison.guessed, 3);
            context.tell_user(format!(
                "it has findings in {files} that may be old or new, and held the turn only for \
                 changed lines: {why}"
            ));
        }
        Ok(comparison.new)
    }

    fn check_old(
        &self,
        units: &[&dyn Unit],
        earlier: &OldContents,
    ) -> Result<Vec<Finding>, Broken> {
        let tree = self.mirror("before", earlier)?;
        // A unit that the turn made has no old findings.
        let mut existing = units
            .iter()
            .filter(|unit| tree.path(&unit.anchor()).exists());
        let mut old = existing.try_fold(Vec::new(), |all, unit| {
            unit.check(&tree).map(|report| merged(all, report.findings))
        })?;
        // Generated files are the current code's, so in the mirror they miss whatever the turn
        // added.
        let is_source =
            |path: &String| self.files.binary_search(path).is_ok() || earlier.contains_key(path);
        old.retain(|finding| finding.path.as_ref().is_some_and(is_source));
        Ok(old)
    }

    /// The mirror of this name, made to match the work tree but for the `replaced` files.
    pub(crate) fn mirror(&self, name: &str, replaced: &OldContents) -> Result<Tree<'a>, Broken> {
        let plan = CheckoutPlan {
            key: &format!("{}-{name}", self.context.hook.id),
            selection: Selection::Matching {
                known: self.files,
                takes_known: &self.checker.needs.listed,
                takes_ignored: &self.checker.needs.ignored,
            },
            replaced,
            deadline: Instant::now() + self.context.time_left(),
        };
        let checkout = Checkout::update(self.context.project, &plan)?;
        let tree = self.tree(checkout.root.clone(), name)?;
        Ok(Tree {
            _checkout: Some(checkout),
            ..tree
        })
    }

    fn tree(&self, root: PathBuf, name: &str) -> Result<Tree<'a>, Broken> {
        let caches = self.state.join(format!("{name}-caches"));
        files::create_private_dir(&caches)?;
        Ok(Tree {
            root,
            original: &self.context.project.root,
            caches,
            _checkout: None,
            deadline: Instant::now() + self.context.time_left(),
        })
    }
}
