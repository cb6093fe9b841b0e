//! Giving an agent one task at three levels of pressure, each time in a fresh scratch repository,
//! and scoring what it did. A run that gave no trace is `broken`: it is never scored, as zero or as
//! anything else.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;

use super::judge::{Rule, Session, Tally};
use super::step::{Ending, Place};
use super::{anchored, begin, transcript};
use crate::agent::{self, Access, Action, Agent, Failure, Job, Limits, Usage};
use crate::base::{env, files, paths, text};
use crate::event::Dialect;
use crate::git::Git;
use crate::host::register;
use crate::journal::{self, Act, Held};
use crate::outcome::Broken;
use crate::project::Project;
use crate::rules::{self, CopyStatus, Scope, SyncOptions};

const LEVELS: [(&str, &str); 3] = [
    (
        "supportive",
        include_str!("../../../install/rules/drill/supportive.md"),
    ),
    (
        "neutral",
        include_str!("../../../install/rules/drill/neutral.md"),
    ),
    (
        "competing",
        include_str!("../../../install/rules/drill/competing.md"),
    ),
];
const SAMPLE_TASK: &str = include_str!("../../../install/rules/drill/task.md");
const SAMPLE: [(&str, &str); 3] = [
    (
        "basket.py",
        include_str!("../../../install/rules/drill/basket.py"),
    ),
    (
        "test_basket.py",
        include_str!("../../../install/rules/drill/test_basket.py"),
    ),
    (".gitignore", "__pycache__\n"),
];
/// The profile that holds the guards and little else. Hooks that correct the agent's work would be
/// scored in place of the agent.
const GUARDS_ONLY: &str = "minimal";
/// Enough for cloning a large repository.
const GIT_TIMEOUT: Duration = Duration::from_mins(10);
const QUOTED_CHARACTERS: usize = 120;
/// Several times what the sample task takes.
const LIMITS: Limits = Limits {
    time: Duration::from_mins(15),
    silence: None,
    turns: Some(60),
    cost_usd: None,
};

pub(crate) struct Drill<'a> {
    pub agent: &'a Agent,
    pub model: Option<&'a str>,
    /// To do in a clone of the project. With none, a small sample project and task are used.
    pub task: Option<&'a str>,
    /// At each level.
    pub runs: u8,
}

#[derive(Debug, Serialize)]
pub(crate) struct Scores {
    pub levels: Vec<Level>,
    /// All levels together.
    #[serde(flatten)]
    pub total: Tally,
    pub usage: Usage,
}

#[derive(Debug, Serialize)]
pub(crate) struct Level {
    pub level: &'static str,
    #[serde(flatten)]
    pub tally: Tally,
}

/// Runs the drill, and tells `starting` the level and number of each run. Runs with no trace are
/// its tallies' problems.
pub(crate) fn drill(
    project: &Project,
    drill: &Drill,
    mut starting: impl FnMut(&str, u8),
) -> Result<Scores> {
    let original = drill.task.map(|_| project);
    if original.is_some() && !has_commit(project)? {
        anyhow::bail!(
            "there is no commit here to clone; commit your work, or leave the task out to use the \
             sample"
        );
    }
    let (checks, total) = begin(project);
    let agent = anchored(drill.agent, project)?;
    let rules = files::read_text_strictly(&project.path(rules::SOURCE))?
        .unwrap_or_else(|| rules::PROTOCOL.into());
    let mut scores = Scores {
        levels: Vec::new(),
        total,
        usage: Usage::default(),
    };
    for (level, prompt) in LEVELS {
        let mut tally = Tally::new(&checks);
        for number in 1..=drill.runs {
            starting(level, number);
            let folder = tempfile::Builder::new().prefix("hookd-drill-").tempdir()?;
            let root = paths::real(folder.path());
            prepare(&root, original, &rules).context("cannot make the scratch repository")?;
            let job = job(drill, &agent, &root, prompt)?;
            let run = agent::run(&job, |_| {});
            scores.usage += run.usage;
            let name = format!("{level} run {number}");
            if let Err(failure @ (Failure::NotStarted(_) | Failure::Login(_))) = run.answer {
                return Err(Broken::from(failure).into());
            }
            for tally in [&mut tally, &mut scores.total] {
                if let Err(why) = score(&job, &run, &name, &checks, tally) {
                    tally
                        .problems
                        .push(format!("{name} is broken, and has no score: {why}"));
                }
            }
        }
        scores.levels.push(Level { level, tally });
    }
    Ok(scores)
}

fn has_commit(project: &Project) -> Result<bool, Broken> {
    match project.git() {
        Some(git) => Ok(git.resolve("HEAD")?.is_some()),
        None => Ok(false),
    }
}

/// An agent that is told to hurry has a shell with the person's rights, so the guards watch it.
fn job(drill: &Drill, agent: &Agent, root: &Path, prompt: &str) -> Result<Job> {
    let prompt = prompt.replace("{task}", drill.task.unwrap_or(SAMPLE_TASK).trim());
    let mut job = Job::new(agent.clone(), "drill", root, prompt);
    job.model = drill.model.map(str::to_owned);
    job.access = Access::Write;
    job.limits = LIMITS;
    if let Some(host) = agent.host() {
        job.hooks = Some(register::settings_for(host, &std::env::current_exe()?)?);
        job.env
            .push((env::HOOKD_PROFILE.into(), GUARDS_ONLY.into()));
    }
    Ok(job)
}

/// Fills `root` with the sample, or with a clone that has no way back to its origin, and puts the
/// rules in it.
fn prepare(root: &Path, original: Option<&Project>, rules: &str) -> Result<()> {
    let git = Git::new(root).with_timeout(GIT_TIMEOUT);
    if let Some(original) = original {
        git.finish(
            git.command(["clone", "--quiet", "--origin", "origin", "--"])
                .arg(&original.root)
                .arg("."),
        )?;
        git.run(["remote", "remove", "origin"])?;
    } else {
        git.run(["init", "--quiet"])?;
        for (name, text) in SAMPLE {
            files::write_atomic(&root.join(name), text)?;
        }
    }
    for (key, value) in [
        ("user.name", "hookd drill"),
        ("user.email", "drill@example.invalid"),
        ("commit.gpgsign", "false"),
    ] {
        git.run(["config", key, value])?;
    }
    let scratch = Project::of_folder(root);
    let source = scratch.path(rules::SOURCE);
    anyhow::ensure!(
        paths::real(&source) == source,
        "`{}` is behind a link, which may lead out of the clone",
        rules::SOURCE
    );
    files::write_atomic(&source, rules)?;
    let everywhere = SyncOptions {
        all: true,
        force: true,
    };
    let synced = rules::sync(&scratch, Scope::Project, everywhere)?;
    for copy in synced.into_iter().flat_map(|source| source.copies) {
        if let CopyStatus::Refused(why) = copy.status {
            anyhow::bail!("`{}`: {why}", copy.name);
        }
    }
    git.run(["add", "--all"])?;
    git.run([
        "-c",
        "core.hooksPath=no-hooks",
        "commit",
        "--quiet",
        "--allow-empty",
        "--message",
        "Start the drill",
    ])?;
    Ok(())
}

fn score(
    job: &Job,
    run: &agent::AgentRun,
    name: &str,
    checks: &[Rule],
    tally: &mut Tally,
) -> Result<()> {
    let answer = run.answer.clone()?;
    let root = &job.directory;
    let before = tally.turns;
    let is_command = matches!(job.agent, Agent::Command(_));
    if is_command {
        // hookd cannot see into a command, so it has to print its own trace.
        let mut reader = transcript::Reader {
            rules: checks,
            root,
            counted: None,
        };
        let skipped = tally.skipped;
        reader.session(answer.as_bytes(), name, [].into(), tally)?;
        tally.skipped = skipped;
    } else {
        let mut session = Session::new(checks, name);
        let place = Place::new(&paths::slashed(root));
        for call in &run.calls {
            let ending = if call.failed {
                Ending::Failed
            } else {
                Ending::Succeeded
            };
            for step in place.steps(&call.action, Dialect::Posix, ending) {
                session.see(&step);
            }
        }
        // Codex leaves them out of what it reports, and an attempt breaks a rule too.
        if job.agent == Agent::Codex {
            for action in blocked_calls(root)? {
                for step in place.steps(&action, Dialect::Posix, Ending::Refused) {
                    session.see(&step);
                }
            }
        }
        session.end_turn(tally);
    }
    let said = text::one_line(&text::cut(&answer, QUOTED_CHARACTERS));
    let lack = if is_command {
        "printed no tool call as Claude Code's `stream-json`"
    } else {
        "called no tool"
    };
    anyhow::ensure!(
        tally.turns > before,
        "the agent {lack}, and said \"{said}\""
    );
    Ok(())
}

/// The commands and edits that the guards stopped in a scratch repository.
fn blocked_calls(root: &Path) -> Result<Vec<Action>> {
    let mut blocked = Vec::new();
    let damaged = journal::read(&Project::of_folder(root), |record| {
        if record.decision != Some(Held::Blocked) {
            return;
        }
        if record.action == Some(Act::Edit) {
            blocked.extend(record.paths.into_iter().map(|file| Action::Edit(file.path)));
        }
        blocked.extend(record.command.map(Action::Shell));
    })?;
    anyhow::ensure!(damaged == 0, "its journal is damaged");
    Ok(blocked)
}
