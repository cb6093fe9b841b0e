//! The journal's records, as turns and steps. It covers every host, and knows which files a command
//! really changed.

use std::collections::{HashMap, HashSet};
use std::io;

use super::judge::{Rule, Session, Tally};
use super::step::{Deed, Ending, Place, Run, Step};
use crate::agent::Action;
use crate::base::paths;
use crate::event::{Dialect, Moment};
use crate::journal::{self, Act, Held, Record};
use crate::outcome::Verdict;
use crate::project::{Project, programs};

/// A session, whose records may be mixed in with others'.
struct Open {
    session: Session,
    turn: Option<String>,
    /// The agent has stopped and done nothing since. A refused stop may yet be followed by the
    /// missing tests.
    stopped: bool,
    /// The files that were there when the agent asked to edit them.
    existing: HashSet<String>,
}

/// Adds every session but those that are `done` to the tally.
pub(crate) fn read(
    project: &Project,
    rules: &[Rule],
    done: &HashSet<String>,
    tally: &mut Tally,
) -> io::Result<()> {
    let place = Place::new(&paths::slashed(&project.root));
    let mut sessions: HashMap<String, Open> = HashMap::new();
    let damaged = journal::read(project, |record| {
        if record.v > journal::VERSION {
            tally.skipped.unknown += 1;
        } else if !done.contains(&record.session) {
            let session = || Session::new(rules, &record.session);
            let open = || Open {
                session: session(),
                turn: None,
                stopped: false,
                existing: HashSet::new(),
            };
            sessions
                .entry(record.session.clone())
                .or_insert_with(open)
                .take_in(&record, &place, tally);
        }
    })?;
    tally.skipped.unreadable += damaged;
    // A turn that is still running has not yet had its chance to keep the rules.
    for open in sessions.values_mut().filter(|open| open.stopped) {
        open.session.end_turn(tally);
    }
    Ok(())
}

impl Open {
    fn take_in(&mut self, record: &Record, place: &Place, tally: &mut Tally) {
        // A subagent has turns of its own, but works within its parent's.
        let begins = record.agent.is_none()
            && if record.turn.is_some() {
                record.turn != self.turn
            } else {
                record.event == Moment::Prompt
            }
            && record.event != Moment::SessionStart;
        if begins {
            self.session.end_turn(tally);
            self.session.begin_turn(Some(&record.ts));
            self.turn.clone_from(&record.turn);
        }
        self.stopped = record.event == Moment::Stop || (self.stopped && record.action.is_none());
        for step in self.steps(record, place) {
            self.session.see(&step);
        }
    }

    fn steps(&mut self, record: &Record, place: &Place) -> Vec<Step> {
        let ending = match (
            record.event,
            record.result.as_ref().and_then(|result| result.ok),
        ) {
            (Moment::BeforeTool, _) if record.decision == Some(Held::Blocked) => Ending::Refused,
            (Moment::AfterFailedTool, _) | (Moment::AfterTool, Some(false)) => Ending::Failed,
            (Moment::AfterTool, Some(true)) => Ending::Succeeded,
            (Moment::BeforeTool | Moment::AfterTool, _) => Ending::Unknown,
            _ => return Vec::new(),
        };
        // hookd hears of a read only beforehand. An edit or a command counts once it has happened.
        let pending = record.event == Moment::BeforeTool && ending != Ending::Refused;
        let files = record.paths.iter().map(|file| file.path.clone());
        let actions: Vec<Action> = match record.action {
            Some(Act::Edit) if pending => {
                self.existing.extend(
                    record
                        .paths
                        .iter()
                        .filter(|file| file.digest.is_some())
                        .map(|file| file.path.clone()),
                );
                Vec::new()
            }
            Some(Act::Shell) if pending => Vec::new(),
            Some(Act::Shell) => return shell_steps(record, place, ending),
            Some(Act::Edit) => files
                .map(|path| {
                    if self.existing.remove(&path) {
                        Action::Edit(path)
                    } else {
                        Action::Create(path)
                    }
                })
                .collect(),
            Some(Act::Read) => files.map(Action::Read).collect(),
            Some(Act::Other) | None => record.tool.iter().cloned().map(Action::Other).collect(),
        };
        actions
            .iter()
            .flat_map(|action| place.steps(action, Dialect::Posix, ending))
            .collect()
    }
}

fn shell_steps(record: &Record, place: &Place, ending: Ending) -> Vec<Step> {
    let is_powershell = record
        .tool
        .as_deref()
        .is_some_and(|tool| tool.eq_ignore_ascii_case("powershell"));
    let dialect = if is_powershell {
        Dialect::PowerShell
    } else {
        Dialect::Posix
    };
    let script = programs::parse_in(record.command.as_deref().unwrap_or(""), dialect, place);
    let result = record.test_result();
    let mut steps = place.classified_steps(&script, ending, result);

    // The stored command may be cut short, so the record also holds what was concluded from the
    // whole of it.
    let shows = |test: fn(&Run) -> bool| {
        steps
            .iter()
            .any(|step| matches!(&step.deed, Deed::Run(run) if test(run)))
    };
    let bypassed = record
        .checks
        .iter()
        .any(|check| check.hook == "bypass" && check.outcome == Verdict::Fail);
    let tests = if shows(|run| run.tests.is_some()) {
        None
    } else {
        result
    };
    let skips_hooks = bypassed && !shows(|run| run.skips_hooks);
    // What `git stash pop` brings back is not a new edit.
    let may_edit = ending != Ending::Refused && !shows(|run| run.moves_work);
    if tests.is_some() || skips_hooks {
        let words = record.command.iter().cloned().collect();
        steps.push(Step {
            deed: Deed::Run(Run {
                words,
                tests,
                skips_hooks,
                ..Run::default()
            }),
            ending,
        });
    }

    // When in the command these changed is not known. Putting them first gives `generate && test`
    // its due.
    let named = |file: &String| {
        steps
            .iter()
            .any(|step| matches!(&step.deed, Deed::Edit { path, .. } if path == file))
    };
    let changed = record
        .paths
        .iter()
        .map(|file| &file.path)
        .filter(|file| may_edit && !named(file));
    let edits: Vec<Step> = changed
        .map(|path| Step {
            deed: Deed::Edit {
                path: path.clone(),
                existed: false,
            },
            ending,
        })
        .collect();
    edits.into_iter().chain(steps).collect()
}
