//! Having an agent work on the task, and keeping what it leaves.

use std::path::Path;

use crate::agent::{Failure, Job};
use crate::base::text;
use crate::plan::driver::agent_runs;
use crate::plan::driver::attempt::{Attempt, setup_mishap};
use crate::plan::driver::setback::{SUMMARY_CHARACTERS, Setback, StepError};
use crate::plan::git::Work;
use crate::plan::prompts::{self, Prompt};
use crate::plan::roles;
use crate::plan::slot::FailureKind;
use crate::plan::state::{Hurdle, NextStep, OpenWork, SetbackKind, TaskRecord};
use crate::secret;

const ROLE: &str = "implement";
const QUESTION_LABELS: [&str; 2] = ["QUESTION:", "질문:"];
/// How near the end of a reply its question must start. The options may follow, one a line.
const QUESTION_LINES: usize = 40;
/// How much of the reply is shown below the question.
const CONTEXT_CHARACTERS: usize = 3000;

/// Makes the slot hold `base` with the kept work on top, less what that changed outside its
/// boundary. Gives the files that conflict.
pub(super) fn lay_out(
    attempt: &Attempt,
    base: &str,
    kept: Option<&Work>,
) -> Result<Vec<String>, StepError> {
    let Some(work) = kept else {
        attempt.lay_out_branch(attempt.slot, base)?;
        return Ok(Vec::new());
    };
    attempt.begin_step("set up")?;
    let tree = &attempt.slot.tree;
    tree.reset(base)?;
    let mut conflicts = tree.apply(work)?;
    let strays = attempt.strays(base, tree.staged_files()?)?;
    tree.restore(base, &strays)?;
    conflicts.retain(|path| !strays.contains(path));
    // If it fails, the work may be what broke it, and the agent is there to mend that.
    if let Some(failure) = attempt.set_up(attempt.slot, base)?
        && failure.kind != FailureKind::Failed
    {
        return Err(setup_mishap(&failure).into());
    }
    Ok(conflicts)
}

/// The slot must hold `base`, with any earlier work on top.
pub(super) fn run(attempt: &Attempt, base: &str, conflicts: &[String]) -> Result<Work, StepError> {
    let settings = attempt.shared.settings;
    let slot = attempt.slot;
    let litter = litter(attempt)?;
    let record = attempt.update(|record| {
        record.attempts += 1;
        record.accepted = false;
        record.checks_only = false;
        record.origin.get_or_insert_with(|| base.to_owned());
        for path in conflicts {
            if !record.conflicts.contains(path) {
                record.conflicts.push(path.clone());
            }
        }
        record.open_work = Some(OpenWork {
            slot: slot.name.clone(),
            base: base.to_owned(),
            litter: litter.clone(),
        });
        record.clone()
    })?;
    let number = record.attempts;
    attempt.log(&format!(
        "started attempt {number} in {}: {}",
        slot.name, attempt.task.title
    ))?;
    attempt.show_on_board(|busy| busy.attempt = number);
    attempt.begin_step(ROLE)?;

    let prompt = prompt(attempt, &record);
    let job = Job {
        is_final: |reply| question(reply).is_some(),
        ..roles::job(
            settings,
            roles::author(settings),
            ROLE,
            &slot.tree.root,
            prompt,
        )
    };
    let answer = agent_runs::run(attempt, slot, job);
    slot.sweep();
    let captured = slot.tree.capture(base, &litter, &attempt.task.files)?;
    let work = attempt.keep(&captured.tree, base)?;
    let mut setback = match &answer {
        Ok(reply) => question(reply)
            .map(|asked| Setback::mishap(SetbackKind::Asked, Hurdle::Implement, asked)),
        Err(failure) => Some(agent_failed(attempt, failure)),
    };
    attempt.update(|record| {
        record.work = Some(work.clone());
        record.open_work = None;
        record.left_out = captured.left_out.iter().map(ToString::to_string).collect();
        record.next = match setback {
            Some(_) => NextStep::Implement,
            None => NextStep::Check,
        };
        // In the same write, so that neither a kill nor a limit can lose a question.
        if let Some(asked) = &mut setback
            && asked.kind == SetbackKind::Asked
        {
            asked.enter(record);
        }
    })?;
    for left_out in &captured.left_out {
        attempt.log(&format!("has a file that is not kept: {left_out}"))?;
    }
    match setback {
        Some(setback) => Err(setback.into()),
        None => Ok(work),
    }
}

/// What the set-up has left that must not be taken for the agent's work: files outside the
/// boundary, and any that it may have filled with the person's credentials.
fn litter(attempt: &Attempt) -> Result<Vec<String>, StepError> {
    let tree = &attempt.slot.tree;
    let earlier_work = tree.staged_files()?;
    let mut litter = tree.dirty()?;
    litter.retain(|path| {
        let may_be_secret =
            secret::is_credential_path(Path::new(path)) && !earlier_work.contains(path);
        may_be_secret || !attempt.task.files.allows(path)
    });
    Ok(litter)
}

fn prompt(attempt: &Attempt, record: &TaskRecord) -> Prompt {
    let mut prompt = Prompt::new("implement-task").task(attempt.task);
    if record.work.is_some() {
        let earlier = "An earlier attempt's changes are in the work tree: `git diff HEAD` shows \
                       them. Go on from there.";
        prompt = prompt.section("Work so far", earlier);
    }
    let resolve = "Other work was merged meanwhile. Resolve the conflicts in these files, keeping \
                   both sides' intent";
    let not_kept = "These files of the last attempt are never committed. Do without them, as with \
                    an example file or defaults in the code";
    prompt = prompt
        .section(resolve, prompts::bullets(&record.conflicts))
        .section(not_kept, prompts::bullets(&record.left_out))
        .section("From the person in charge", prompts::bullets(&record.hints));
    match &record.feedback {
        Some(feedback) => prompt.quoting("Why the last attempt was not accepted", feedback),
        None => prompt,
    }
}

fn agent_failed(attempt: &Attempt, failure: &Failure) -> Setback {
    let kind = match failure {
        Failure::Stalled(_) | Failure::TimedOut(_) => SetbackKind::Stall,
        _ => SetbackKind::Agent,
    };
    let log = attempt.shared.store.paths.agent_log(&attempt.task.id, ROLE);
    let detail = format!("{failure}\nIts output is in {}", log.display());
    Setback::mishap(kind, Hurdle::Implement, detail)
}

/// The question near the end of an agent's reply, on one line. Below it comes the reply, unless
/// that would only repeat it.
fn question(reply: &str) -> Option<String> {
    let reply = reply.trim();
    let lines: Vec<&str> = reply.lines().collect();
    let mut near_end = lines.iter().enumerate().rev().take(QUESTION_LINES);
    let (index, start) = near_end.find_map(|(index, line)| Some((index, after_label(line)?)))?;
    if start.trim_end_matches('.').eq_ignore_ascii_case("none") {
        return None;
    }
    let question = text::one_line(&format!("{start} {}", lines[index + 1..].join(" ")));
    if question.is_empty() {
        return None;
    }
    let mut detail = format!("{}\n", secret::redact(&question));
    if lines.len() > 1 || question.chars().count() > SUMMARY_CHARACTERS {
        detail += &text::cut_middle(&secret::redact(reply), CONTEXT_CHARACTERS);
    }
    Some(detail)
}

fn after_label(line: &str) -> Option<&str> {
    let line = line.trim_start_matches([' ', '*', '`', '#']);
    let rest = QUESTION_LABELS
        .iter()
        .find_map(|label| line.strip_prefix(label))?;
    Some(rest.trim_start_matches('*').trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_is_found_with_its_options() {
        for (reply, expected) in [
            (
                "I stopped.\n**QUESTION:** Which zone?\n- UTC\n- local\n",
                Some("Which zone? - UTC - local"),
            ),
            ("질문: 어느 것?", Some("어느 것?")),
            ("Done. No QUESTION: came up.", None),
            ("QUESTION: none.", None),
        ] {
            let found = question(reply);
            assert_eq!(
                found.as_deref().and_then(|text| text.lines().next()),
                expected,
                "{reply}"
            );
        }
    }
}
