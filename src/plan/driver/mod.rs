//! `hookd loop run`: starting, resuming and ending a run.
//!
//! A run begins by putting away whatever the last one left, and ends by doing the same for itself,
//! so that stopping in good order and being killed lead to the same state.

mod agents;
mod alerts;
mod attempt;
mod checks;
mod merge;
mod schedule;
mod setback;
mod shared;
mod watchdog;

use std::fs::File;
use std::time::{Duration, Instant};

use self::alerts::{Alerts, Kind};
use self::shared::Shared;
pub(crate) use self::watchdog::watch;
use super::git::{Repository, Work, commit_message};
use super::slot::{self, Slot};
use super::state::{Activity, Store};
use super::status::Row;
use super::{Plan, Tell, check, roles, settings};
use crate::agent::Agent;
use crate::base::{clock, files, text};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::sections::loops::Settings;
use crate::policy::sources::PROJECT_FILE;
use crate::policy::{Policy, Sources, Trust};
use crate::process::sweep;
use crate::project::Project;

const MERGE_SLOT: &str = "merge";
const LOGS_KEPT: Duration = Duration::from_hours(30 * 24);

pub(crate) enum Ending {
    /// The plan's check failed, and nothing was started.
    Unfit(Box<check::Report>),
    Merged,
    /// A question, a skipped task or a limit is left for a person.
    Waiting,
}

pub(crate) fn run(project: &Project, jobs: Option<usize>, tell: Tell) -> Result<Ending, Broken> {
    let repository = Repository::open(project)?;
    let store = Store::of(project)?;
    let mut settings = settings(project)?;
    settings.jobs = jobs.unwrap_or(settings.jobs);
    let plan = Plan::load(&project.root)?;
    let branch = repository.current_branch()?;
    repository.require_identity()?;
    require_countable(&settings)?;
    // A child of a killed driver holds its lock for the instant before it becomes another program.
    let patience = Instant::now() + Duration::from_millis(500);
    let _alone = files::lock_before(&store.folder.join("driver.lock"), Some(patience))?
        .ok_or_else(|| {
            Broken::new(
                BrokenKind::Environment,
                "a loop is already running in this work tree",
                "Watch it with `hookd loop status`.",
            )
        })?;
    if let Some(last) = store.read()?.mark {
        files::remove(&store.pulse(&last))?;
        sweep::end_marked(&last);
    }

    files::expire(&store.folder.join("logs"), LOGS_KEPT);
    warn_of_redoing(&repository, &store, &plan, &branch, tell)?;
    let activity = first_activity(&store, &branch);
    let _pulse = begin(&repository, &store, &activity)?;
    let alerts = Alerts::start(project, &settings);
    let ending = (|| {
        put_away(&repository, &store, &plan)?;
        let report = check_plan(&repository, &store, &plan, &settings, tell)?;
        if report.has_errors() || !report.broken.is_empty() {
            return Ok((
                Ending::Unfit(Box::new(report)),
                "the plan has flaws; see `hookd plan check`".to_owned(),
            ));
        }
        let shared = Shared::new(
            &repository,
            &store,
            &settings,
            &alerts,
            activity.clone(),
            tell,
        )?;
        let driven = drive(&shared, plan.clone(), report.pending);
        sweep::end_marked(&repository.mark);
        let tidied = shared
            .save_activity()
            .and_then(|()| put_away(&repository, &store, &plan));
        let (rows, limit) = driven?;
        tidied?;
        Ok::<_, Broken>(schedule::conclude(&shared, &rows, limit))
    })();

    let reason = ending
        .as_ref()
        .map_or_else(|broken| broken.cause.clone(), |(_, reason)| reason.clone());
    alerts.raise(Kind::Stopped, "", &format!("The loop stopped: {reason}"));
    alerts.finish().iter().for_each(|trouble| tell(trouble));
    let activity = store.activity().unwrap_or(activity);
    store.save_activity(&Activity {
        ended: Some(reason),
        heartbeat: clock::now(),
        slots: Vec::new(),
        ..activity
    })?;
    files::remove(&store.pulse(&repository.mark))?;
    ending.map(|(ending, _)| ending)
}

/// A limit that nothing counts towards would never stop the run.
fn require_countable(settings: &Settings) -> Result<(), Broken> {
    let (key, remedy) = match roles::author(settings) {
        Agent::Codex | Agent::Command(_) if settings.max_cost.is_some() => {
            ("max-cost", "Only Claude Code reports a cost.")
        }
        Agent::Command(_) if settings.max_tokens.is_some() => {
            ("max-tokens", "Only Claude Code and Codex report tokens.")
        }
        _ => return Ok(()),
    };
    Err(Broken::new(
        BrokenKind::Config,
        format!("`[loop] {key}` cannot be kept with this agent"),
        format!("{remedy} Use `max-time`."),
    ))
}

/// A person who switched branch during the last run may not know that its work went elsewhere.
fn warn_of_redoing(
    repository: &Repository,
    store: &Store,
    plan: &Plan,
    branch: &str,
    tell: Tell,
) -> Result<(), Broken> {
    let Some(last) = store
        .activity()
        .map(|last| last.branch)
        .filter(|last| last != branch)
    else {
        return Ok(());
    };
    let Some(tip) = repository.git().resolve(&format!("refs/heads/{last}"))? else {
        return Ok(());
    };
    let there = repository.merged_in(&tip)?;
    let here = repository.merged_in("HEAD")?;
    let again: Vec<_> = plan
        .tasks()
        .filter(|task| there.has(task) && !here.has(task))
        .map(|task| &task.id)
        .collect();
    if !again.is_empty() {
        tell(&format!(
            "warning: the last run merged {} into `{last}`, and this one does that work again for \
             `{branch}`. To reuse it, stop now and run `git merge {last}`",
            text::list(&again, 5)
        ));
    }
    Ok(())
}

fn first_activity(store: &Store, branch: &str) -> Activity {
    let last = store.activity().unwrap_or_default();
    let mut spent_before = last.spent_before;
    let now = clock::now();
    spent_before += last.spent;
    Activity {
        branch: branch.into(),
        started: now,
        heartbeat: now,
        spent_before,
        recent: last.recent,
        ..Activity::default()
    }
}

/// Makes this run known, and sees to it that nothing it starts from here on outlives it. Gives its
/// pulse.
fn begin(repository: &Repository, store: &Store, activity: &Activity) -> Result<File, Broken> {
    let pulse = files::lock(&store.pulse(&repository.mark))?;
    watchdog::start(repository)?;
    sweep::end_children_with_us()?;
    store.update(|state| state.mark = Some(repository.mark.clone()))?;
    store.save_activity(activity)?;
    Ok(pulse)
}

/// Saves the files of agents that were cut off, and removes the work trees. Nothing may be running
/// in them.
fn put_away(repository: &Repository, store: &Store, plan: &Plan) -> Result<(), Broken> {
    for (id, record) in store.read()?.tasks {
        let Some(bench) = record.bench else { continue };
        let mut work = record.work;
        if let Some(tree) = repository.existing_workspace(&bench.slot)? {
            let message = plan
                .get(&id)
                .map_or_else(|| format!("{id}: unfinished work"), commit_message);
            let commit = repository.commit(
                &tree.snapshot(&bench.base, &bench.litter)?,
                &bench.base,
                &message,
                false,
            )?;
            repository.keep(&id, &commit)?;
            work = Some(Work {
                commit,
                base: bench.base,
            });
        }
        store.update(|state| {
            state
                .tasks
                .get_mut(&id)
                .map(|record| (record.work, record.bench) = (work, None))
        })?;
    }
    for name in repository.loop_workspaces()? {
        repository.remove_workspace(&name)?;
    }
    let merged = repository.merged_in("HEAD")?;
    let is_merged = |id: &str| plan.get(id).is_some_and(|task| merged.has(task));
    store.update(|state| state.tasks.retain(|id, _| !is_merged(id)))?;
    repository.forget(is_merged)?;
    // A kill in the middle of replacing a page leaves the half-written one.
    for entry in fs_err::read_dir(repository.project.path("plan"))? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(".hookd-") {
            files::remove(&entry.path())?;
        }
    }
    Ok(())
}

fn check_plan(
    repository: &Repository,
    store: &Store,
    plan: &Plan,
    settings: &Settings,
    tell: Tell,
) -> Result<check::Report, Broken> {
    let state = store.read()?;
    let report = check::check(
        repository,
        plan,
        settings,
        &|task| state.probed.contains(&task.verify_digest()),
        tell,
    )?;
    let current: Vec<String> = plan.tasks().map(super::task::Task::verify_digest).collect();
    store.update(|state| {
        state.probed.retain(|digest| current.contains(digest));
        state.probed.extend(report.probed.iter().cloned());
        // Trying the fast-forward again costs nothing, and the person may have moved their files
        // since.
        for record in state.tasks.values_mut() {
            record
                .question
                .take_if(|question| question.class == super::state::Class::Refused);
        }
    })?;
    if !report.has_errors() && report.broken.is_empty() {
        report
            .findings
            .iter()
            .for_each(|finding| tell(&format!("warning: {finding}")));
    }
    Ok(report)
}

/// Makes the slots, and runs tasks in them until none can go on. Gives the limit that stopped it,
/// if one did.
fn drive(
    shared: &Shared,
    plan: Plan,
    pending: usize,
) -> Result<(Vec<Row>, Option<String>), Broken> {
    let repository = shared.repository;
    let tip = shared.branch.tip()?;
    let mut ports = slot::free_ports(repository);
    let mut slot = |name: &str| {
        Slot::new(
            repository,
            shared.settings,
            repository.workspace(name, &tip)?,
            &mut ports,
            shared.cancel.clone(),
        )
    };
    let count = shared.settings.jobs.min(pending.max(1));
    let slots = (1..=count)
        .map(|number| slot(&format!("slot-{number}")))
        .collect::<Result<Vec<_>, _>>()?;
    let merging = std::sync::Mutex::new(slot(MERGE_SLOT)?);
    schedule::run(shared, plan, &slots, &merging)
}

/// The hooks and the gate as the branch has them, which no task can have touched.
fn branch_policy(repository: &Repository, tip: &str, tell: Tell) -> Result<Policy, Broken> {
    let committed = repository
        .git()
        .show(tip, PROJECT_FILE)?
        .unwrap_or_default();
    let ours = Sources::read(&repository.project);
    let theirs = ours.with_text(
        &repository.project.path(PROJECT_FILE),
        &text::decode(&committed),
    );
    let theirs = theirs.unwrap_or_else(|| ours.clone());
    let lines = |sources: &Sources| {
        sources
            .files
            .iter()
            .flat_map(|file| &file.text)
            .flat_map(|text| text.lines())
            .map(String::from)
            .collect::<Vec<_>>()
    };
    if lines(&ours) != lines(&theirs) {
        tell(&format!(
            "warning: `{PROJECT_FILE}` has uncommitted changes; only its `[loop]` table is read \
             from them"
        ));
    }
    Ok(Policy::load_from(theirs, Trust::given()))
}
