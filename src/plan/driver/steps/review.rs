//! A task's reviews. The reviewers get the task, the work, the person's decisions and the app, and
//! nothing that the implementer said in its own favour.

use crate::agent::{Access, Agent};
use crate::base::{digest, text};
use crate::plan::driver::agent_runs;
use crate::plan::driver::attempt::Attempt;
use crate::plan::driver::setback::{FEEDBACK_CHARACTERS, Setback, StepError};
use crate::plan::git::Work;
use crate::plan::prompts::{self, Prompt};
use crate::plan::review::{self, Opinion, ReviewVerdict, Round, side_by_side};
use crate::plan::roles;
use crate::plan::slot::{CommandFailure, Slot};
use crate::plan::state::{Hurdle, Objection, SetbackKind, TaskRecord};
use crate::process::Running;

/// One reviewer's own checkout and app. The app comes first, so that it is ended first.
struct Seat<'a> {
    app: App,
    slot: Slot<'a>,
    agent: Agent,
    /// The files that were taken out because they hold credentials.
    withheld: Vec<String>,
}

enum App {
    NotConfigured,
    Up { _process: Running },
    Failed(CommandFailure),
}

impl Seat<'_> {
    fn app_failure(&self) -> Option<&CommandFailure> {
        match &self.app {
            App::Failed(failure) => Some(failure),
            App::NotConfigured | App::Up { .. } => None,
        }
    }
}

pub(super) fn run(attempt: &Attempt, work: &Work) -> Result<(), StepError> {
    let reviewers = roles::reviewers(attempt.shared.settings);
    if reviewers.is_empty() {
        return Ok(());
    }
    let record = attempt.record()?;
    if record.accepted {
        return Ok(attempt.log("needs no review: a person has accepted the work")?);
    }
    // Asking again about the same thing would only be waiting for reviewers who miss the fault.
    let changes = attempt.shared.repository.digest(work)?;
    let subject = digest::of_all(
        [&changes, &attempt.task.body]
            .into_iter()
            .chain(&record.hints),
    );
    let mut objections = record.objections.iter();
    if let Some(objection) = objections.find(|known| known.subject.as_ref() == Some(&subject)) {
        let headline = "the work is as it was when a reviewer objected";
        return Err(objected(headline, &objection.issues).into());
    }
    attempt.begin_step("review")?;
    let round = hold_round(attempt, work, &record, reviewers)?;
    for note in round.opinions.iter().flat_map(|opinion| &opinion.notes) {
        attempt.log(&format!("has a reviewer's note: {note}"))?;
    }
    match round.verdict() {
        ReviewVerdict::Pass => Ok(()),
        ReviewVerdict::Fail(issues) => {
            let setback = objected("a reviewer objects", &issues);
            let subject = Some(subject);
            attempt.update(|record| record.objections.push(Objection { subject, issues }))?;
            Err(setback.into())
        }
        ReviewVerdict::Broken(why) => {
            let detail = format!("a reviewer gave no verdict: {why}");
            Err(Setback::mishap(SetbackKind::Agent, Hurdle::Review, detail).into())
        }
    }
}

fn objected(headline: &str, issues: &[String]) -> Setback {
    let first = issues
        .first()
        .map(|issue| text::one_line(issue))
        .unwrap_or_default();
    let all = prompts::bullets(issues);
    let detail = format!(
        "{headline}: {first}\n{}\n\
         Unchanged work is not reviewed again. If an objection is wrong, ask a QUESTION: the \
         person can overrule it with `accept`.",
        text::cut(&all, FEEDBACK_CHARACTERS)
    );
    Setback::defect(Hurdle::Review, detail)
}

/// The reviewers work side by side. Where the app will not run twice at once, as on a fixed port,
/// those whose copy did not start take their turn afterwards.
fn hold_round(
    attempt: &Attempt,
    work: &Work,
    record: &TaskRecord,
    mut waiting: Vec<Agent>,
) -> Result<Round, StepError> {
    let mut round = Round::default();
    while !waiting.is_empty() {
        let mut seats = side_by_side(waiting, |agent| open_seat(attempt, work, agent))?;
        attempt.unless_halted()?;
        waiting = Vec::new();
        if seats.iter().any(|seat| seat.app_failure().is_none()) {
            let without_app = seats.extract_if(.., |seat| seat.app_failure().is_some());
            waiting.extend(without_app.map(|seat| seat.agent));
        } else if let Some(failure) = seats[0].app_failure() {
            excuse_missing_app(attempt, work, failure)?;
        }
        let opinions = side_by_side(seats, |seat| ask(attempt, work, record, &seat))?;
        round.opinions.extend(opinions);
    }
    Ok(round)
}

fn open_seat<'a>(
    attempt: &Attempt<'a, '_>,
    work: &Work,
    agent: Agent,
) -> Result<Seat<'a>, StepError> {
    let slot = attempt.shared.pool.fresh(&work.base)?;
    slot.tree.apply(work)?;
    attempt.set_up_for_work(&slot, &work.commit, "in a fresh checkout, ")?;
    // Listed before the app starts and removed after: it may need them, and may make keys of its
    // own.
    let withheld = slot.tree.credential_files()?;
    let app = match &attempt.shared.settings.serve {
        None => App::NotConfigured,
        Some(serve) => match slot.serve(serve) {
            Ok(process) => App::Up { _process: process },
            Err(failure) => App::Failed(failure),
        },
    };
    slot.tree.remove_files(&withheld)?;
    Ok(Seat {
        app,
        slot,
        agent,
        withheld,
    })
}

/// An app that started before the work is the work's to mend. One that did not may be yet to come.
fn excuse_missing_app(
    attempt: &Attempt,
    work: &Work,
    failure: &CommandFailure,
) -> Result<(), StepError> {
    if app_starts_on(attempt, &work.base)? {
        let detail = format!("the app starts without this work, and not with it: {failure}");
        return Err(Setback::defect(Hurdle::Serve, detail).into());
    }
    Ok(attempt.log(&format!(
        "is reviewed without the app, since `serve` fails both before and after the work: {}",
        failure.summary()
    ))?)
}

fn app_starts_on(attempt: &Attempt, commit: &str) -> Result<bool, StepError> {
    let shared = attempt.shared;
    if let Some(&known) = shared.learnt().serves_at.get(commit) {
        return Ok(known);
    }
    let slot = shared.pool.fresh(commit)?;
    attempt.lay_out_branch(&slot, commit)?;
    let serve = shared.settings.serve.as_deref().unwrap_or_default();
    // Why it does not start there is of no interest.
    let starts = slot.serve(serve).is_ok();
    attempt.begin_step("review")?;
    shared.learnt().serves_at.insert(commit.to_owned(), starts);
    Ok(starts)
}

fn ask(
    attempt: &Attempt,
    work: &Work,
    record: &TaskRecord,
    seat: &Seat,
) -> Result<Opinion, StepError> {
    let tree = &seat.slot.tree;
    let prompt = prompt(attempt, record, seat);
    let mut job = review::job(attempt.shared.settings, seat.agent.clone(), tree, prompt);
    if let App::Up { .. } = seat.app {
        job.access = Access::Operate;
    }
    Ok(review::ask(tree, &work.commit, job, |job| {
        agent_runs::run(attempt, &seat.slot, job)
    })?)
}

fn prompt(attempt: &Attempt, record: &TaskRecord, seat: &Seat) -> Prompt {
    let place = "It is in the current folder, as changes that are not yet committed. Its `verify` \
                 commands have passed.";
    let latest_first = record
        .objections
        .iter()
        .rev()
        .flat_map(|objection| &objection.issues);
    let objections = prompts::bullets(latest_first);
    let prompt = Prompt::new("review-work")
        .task(attempt.task)
        .section(
            "Decisions of the person in charge",
            prompts::bullets(&record.hints),
        )
        .section("The work", place)
        .section(
            "Objections to earlier versions. See for yourself whether each still holds",
            text::cut(&objections, FEEDBACK_CHARACTERS),
        );
    let prompt = match &seat.app {
        App::NotConfigured => prompt,
        App::Up { .. } => prompt.section(
            "The app",
            format!(
                "It is running at http://localhost:{} (the port is also in `PORT`), for you alone. \
                 Operate it to confirm the criteria.",
                seat.slot.port()
            ),
        ),
        App::Failed(failure) => prompt.quoting(
            "The app does not start, and did not before this work. That is a defect only if this \
             task is to make it start",
            &failure.text,
        ),
    };
    review::withheld_section(prompt, &seat.withheld)
        .section("Also look through this lens", &attempt.shared.lenses)
}
