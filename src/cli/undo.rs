//! `hookd undo`

use std::path::PathBuf;

use super::output::{self, BOLD, DIM, GOOD, WARN, paint, safe};
use super::{Exit, Usage};
use crate::base::{clock, paths, text};
use crate::policy::{Policy, Trust};
use crate::project::Project;
use crate::turn::undo::{LoggedChange, PastStep, UndoRequest};
use crate::turn::{Actor, History, HistorySettings, Restore, Restored};

/// With no path, `--list` shows so many of the latest turns, and so many files of each step.
const TURNS_LISTED: usize = 5;
const FILES_LISTED: usize = 12;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders to bring back. With none, the agent's whole last turn is taken back
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show what can be undone, and change nothing
    #[arg(long, conflicts_with_all = ["dry_run", "redo"])]
    list: bool,
    /// Show what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take back the last undo
    #[arg(long, conflicts_with = "paths")]
    redo: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let here = Project::current()?;
        if self.paths.is_empty() {
            let mut history = open(&here)?;
            if self.list {
                return Ok(list(&history, &history.past_steps()?, TURNS_LISTED));
            }
            let request = if self.redo {
                UndoRequest::Redo
            } else {
                UndoRequest::LastTurn
            };
            let results = history.undo(&request, self.dry_run)?;
            history.close().saved?;
            if results.is_empty() {
                let what = if self.redo {
                    "no undo to take back"
                } else {
                    "no step of an agent's to undo"
                };
                anyhow::bail!("there is {what} in this work tree");
            }
            return Ok(self.show(&results));
        }
        let mut exit = Exit::Fine;
        for (project, names) in self.locate(&here)? {
            if self.undo_paths(&project, names)? != Exit::Fine {
                exit = Exit::Found;
            }
        }
        Ok(exit)
    }

    /// Which history has each path, and under which name. A path is tried from the current folder
    /// and then from the project's root, since the messages that offer an undo give it from there.
    fn locate(&self, here: &Project) -> anyhow::Result<Vec<(Project, Vec<String>)>> {
        let mut found: Vec<(Project, Vec<String>)> = Vec::new();
        for given in &self.paths {
            let from_cwd = paths::real_entry(&std::path::absolute(given)?);
            let mut candidates = Vec::new();
            for path in [
                paths::real(&from_cwd),
                from_cwd,
                paths::real_entry(&here.root.join(given)),
            ] {
                candidates.extend(Project::around(&path).map(|it| (it.name(&path), it)));
                candidates.push((here.name(&path), here.clone()));
            }
            let Some((name, project)) = first_with_a_past(candidates)? else {
                return Err(Usage(format!(
                    "no step of an agent's that can still be undone changed `{}`\nhint: `hookd undo \
                     --list` shows those that can.",
                    given.display()
                ))
                .into());
            };
            match found.iter_mut().find(|(known, _)| *known == project) {
                Some((_, names)) => names.push(name),
                None => found.push((project, vec![name])),
            }
        }
        Ok(found)
    }

    fn undo_paths(&self, project: &Project, names: Vec<String>) -> anyhow::Result<Exit> {
        let mut history = open(project)?;
        if self.list {
            return Ok(list(&history, &steps_within(&history, &names)?, usize::MAX));
        }
        let results = history.undo(&UndoRequest::Paths(names), self.dry_run)?;
        history.close().saved?;
        Ok(self.show(&results))
    }

    fn show(&self, results: &[Restored]) -> Exit {
        let mut exit = Exit::Fine;
        let mut has_changed = false;
        for Restored { name, result } in results {
            let verb = match (result, self.dry_run) {
                (Ok(Restore::Written), false) => "restored",
                (Ok(Restore::Written), true) => "would restore",
                (Ok(Restore::Removed), false) => "removed",
                (Ok(Restore::Removed), true) => "would remove",
                (Ok(Restore::Unchanged), _) => {
                    output::line(format_args!("{} {}", paint(DIM, "already so"), safe(name)));
                    continue;
                }
                (Err(why), _) => {
                    let left = paint(WARN, "left alone");
                    output::line(format_args!("{left} {}: {}", safe(name), safe(why)));
                    exit = Exit::Found;
                    continue;
                }
            };
            has_changed = true;
            output::line(format_args!("{} {}", paint(GOOD, verb), safe(name)));
        }
        if has_changed && !self.dry_run && !self.redo {
            output::line(paint(DIM, "`hookd undo --redo` takes this back."));
        }
        exit
    }
}

fn open(project: &Project) -> anyhow::Result<History> {
    let policy = Policy::load(project, Trust::recorded(project));
    let settings = HistorySettings::new(project, &policy);
    let open = || History::open(project, &Actor::person(), settings);
    let mut history = open()?;
    if history.catch_up_on_steps()? {
        // A history that is only read is not stored.
        history.close().saved?;
        return Ok(open()?);
    }
    Ok(history)
}

fn first_with_a_past(
    candidates: Vec<(String, Project)>,
) -> anyhow::Result<Option<(String, Project)>> {
    for (name, project) in candidates {
        if !steps_within(&open(&project)?, std::slice::from_ref(&name))?.is_empty() {
            return Ok(Some((name, project)));
        }
    }
    Ok(None)
}

fn steps_within(history: &History, names: &[String]) -> anyhow::Result<Vec<PastStep>> {
    let mut steps = history.past_steps()?;
    for step in &mut steps {
        step.changes
            .retain(|change| names.iter().any(|name| change.lies_at(name)));
    }
    steps.retain(|step| !step.changes.is_empty());
    Ok(steps)
}

/// The latest `most` turns, the oldest first.
fn list(history: &History, steps: &[PastStep], most: usize) -> Exit {
    let turns: Vec<&[PastStep]> = steps.chunk_by(|a, b| a.doer.turn == b.doer.turn).collect();
    let left_out = turns.len().saturating_sub(most);
    if turns.is_empty() {
        output::line("No step of an agent's can be undone in this work tree.");
    }
    if left_out > 0 {
        let earlier = text::count(left_out, "earlier turn");
        output::line(paint(
            DIM,
            format!("{earlier} left out: `hookd undo --list .` shows all."),
        ));
    }
    for turn in &turns[left_out..] {
        output::line(paint(BOLD, format!("A turn, {}", clock::ago(turn[0].at))));
        for step in *turn {
            let doubt = if step.doer.is_sure {
                ""
            } else {
                ", or somebody else meanwhile"
            };
            output::line(format_args!("  {}{doubt}", safe(&step.doer.label)));
            for change in step.changes.iter().take(FILES_LISTED) {
                output::line(format_args!("    {}", describe(history, change)));
            }
            if step.changes.len() > FILES_LISTED {
                output::line(format_args!(
                    "    and {} more",
                    step.changes.len() - FILES_LISTED
                ));
            }
        }
    }
    Exit::Fine
}

fn describe(history: &History, change: &LoggedChange) -> String {
    let verb = match (change.before.exists(), change.after.exists()) {
        (false, _) => "added",
        (true, false) => "deleted",
        (true, true) if change.is_loss => "replaced",
        (true, true) => "changed",
    };
    let mut line = format!("{verb:<8} {}", safe(&change.name));
    if change.is_loss {
        line = format!("{line} {}", paint(WARN, "(not the agent's own)"));
    }
    if !history.has_saved(&change.before) {
        line = format!("{line} {}", paint(WARN, "(not saved)"));
    }
    line
}
