//! The receipt: a few lines for the person about what only they can judge. It refuses nothing, and
//! says nothing when there is nothing to say.

mod dependencies;
mod lines;
pub(super) mod lost_files;
mod marks;
mod tests_and_checks;

use std::collections::HashSet;

use self::lines::{Line, Topic};
use super::weakening::{self, Differences, FileChange, Work};
use super::{Canaries, Canary, CanaryInput, Check, CheckContext, Stage, Subject, Traits, runs};
use crate::base::{digest, store};
use crate::outcome::{Broken, Evidence, Outcome, Outcomes, SkipReason};
use crate::policy::{Hook, When};
use crate::turn::{Changed, Turn};

/// How many lines one topic gets at a stop, where the receipt is read at a glance.
const MOST_LINES_FOR_A_TURN: usize = 3;
/// The same for a branch, whose receipt is read in a log.
const MOST_LINES_FOR_A_BRANCH: usize = 30;
const CANARY_FILE: &str = "test_hookd_canary_receipt.py";

pub(crate) struct Receipt;

impl Check for Receipt {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        match (subject, context.turn) {
            (Subject::Turn(changed, _), Some(turn)) => write(changed, turn, context),
            _ => Ok(SkipReason::NothingToCheck.into()),
        }
    }

    fn traits(&self, _: &Hook) -> Traits {
        Traits {
            stage: Stage::Last,
            is_project_wide: true,
            is_afresh: true,
            is_guard: false,
            reports_old: false,
        }
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        let is_left_out = weakening_hook(context).is_some_and(|hook| !hook.covers(CANARY_FILE));
        if is_left_out || !context.hook.covers(CANARY_FILE) {
            return Canaries::NotApplicable("`files` and `exclude` leave out its canary".into());
        }
        let test = "def test_sum():\n    assert sum([1, 2]) == 3\n";
        let [bad, good] = [
            test.replace("== 3", "== 4"),
            test.replace("test_sum", "test_total"),
        ]
        .map(|text| CanaryInput::Stop {
            file: CANARY_FILE.into(),
            text,
        });
        Canaries::Run(vec![Canary {
            setup_files: vec![(CANARY_FILE.into(), test.into())],
            ..Canary::new(
                "a changed expected value",
                "`test_sum` expects `4`",
                bad,
                good,
            )
        }])
    }
}

fn write(changed: &[Changed], turn: &Turn, context: &CheckContext) -> Result<Outcomes, Broken> {
    let names = changed.iter().map(|file| file.name.as_str());
    let covered: HashSet<&str> = names.filter(|name| context.hook.covers(name)).collect();
    let work = Work::in_turn(context, turn, |name| {
        weakening::reads(name) || dependencies::applies_to(name)
    })?;
    let own_changes: Vec<&FileChange> = work
        .changes
        .iter()
        .filter(|it| covered.contains(it.path.as_str()))
        .collect();
    let mut differences = work.compare()?;
    differences.retain_files(|path| covered.contains(path));

    let mut lines = lost_files::lines(turn, context)?;
    if turn.is_under_way()
        && let Some(command) = runs::last_failed_test_run(turn)?
    {
        let text = format!("the last test run failed: `{command}`");
        lines.push(Line::new(Topic::FailedRun, text));
    }
    lines.extend(marks::lines(&own_changes, &differences.weakenings));
    let mut outcomes = leave_to_weakening(&mut differences, context);
    lines.extend(tests_and_checks::lines(&differences));
    for change in own_changes {
        match dependencies::lowered(change) {
            Ok(lowered) => lines.extend(lowered),
            Err(_)
                if differences
                    .gaps
                    .iter()
                    .any(|it| it.part.as_ref() == Some(&change.path)) => {}
            Err(broken) => outcomes.push(broken.in_part(&change.path).into()),
        }
    }

    // A branch is no turn, and is judged anew each time.
    let mut most_lines = MOST_LINES_FOR_A_BRANCH;
    if turn.is_under_way() {
        most_lines = MOST_LINES_FOR_A_TURN;
        drop_repeats(&mut lines, turn)?;
    }
    for text in lines::shortened(lines, most_lines) {
        context.tell_user(text);
    }
    if outcomes.is_empty() {
        outcomes.push(Outcome::Pass(Evidence::Read));
    }
    Ok(Outcomes::or_skipped(outcomes, SkipReason::NothingToCheck))
}

fn weakening_hook<'c>(context: &CheckContext<'c>) -> Option<&'c Hook> {
    let hook = context
        .policy
        .active(When::Stop)
        .find(|hook| hook.id == "weakening")?;
    hook.built_in.is_some().then_some(hook)
}

/// Takes out what the `weakening` hook raises itself, or is told to allow. Gives the outcomes for
/// the files that could not be compared.
fn leave_to_weakening(differences: &mut Differences, context: &CheckContext) -> Vec<Outcome> {
    let Some(hook) = weakening_hook(context) else {
        return differences
            .gaps
            .iter()
            .cloned()
            .map(Outcome::from)
            .collect();
    };
    differences.retain_files(|path| hook.covers(path));
    differences.weakenings.retain(|it| {
        !it.certainty.refuses() && !hook.allow.iter().any(|rule| rule == it.rule.id())
    });
    if differences.gaps.is_empty() {
        return Vec::new();
    }
    vec![SkipReason::AlreadyTold.into()]
}

/// A change that some check could not judge is owed again at the next stop. The person has had its
/// lines already.
fn drop_repeats(lines: &mut Vec<Line>, turn: &Turn) -> Result<(), Broken> {
    let path = turn.agent_file("receipt")?;
    if lines.is_empty() && !path.exists() {
        return Ok(());
    }
    let digests: HashSet<String> = lines.iter().map(|line| digest::of(&line.text)).collect();
    let shown = store::update(&path, |shown: &mut HashSet<String>| {
        std::mem::replace(shown, digests)
    })?;
    lines.retain(|line| line.topic == Topic::FailedRun || !shown.contains(&digest::of(&line.text)));
    Ok(())
}
