//! The branch that a loop builds on. Its commits say which tasks are merged, so no record of
//! hookd's can claim a merge that did not happen, and a task cannot be merged twice.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::calls::{Calls, lock_work_tree_list};
use super::marks::Marks;
use crate::base::files;
use crate::outcome::{Broken, BrokenKind};
use crate::plan::task::Task;

pub(crate) enum Landing {
    Landed,
    /// Someone else moved the branch meanwhile, so what was checked is not what would result.
    Moved,
    Refused(String),
}

pub(crate) struct Branch {
    pub name: String,
    calls: Calls,
    last_read: Mutex<History>,
}

#[derive(Default)]
struct History {
    tip: String,
    marks: Arc<Marks>,
}

struct Position {
    tip: String,
    /// The work tree that has the branch checked out.
    checked_out_in: Option<String>,
}

impl Branch {
    pub(super) fn new(name: &str, calls: Calls) -> Self {
        Self {
            name: name.to_owned(),
            calls,
            last_read: Mutex::default(),
        }
    }

    pub(crate) fn tip(&self) -> Result<String, Broken> {
        Ok(self.position()?.tip)
    }

    /// Reads the history again only if someone else has moved the branch.
    pub(crate) fn marks(&self) -> Result<Arc<Marks>, Broken> {
        let mut history = self.last_read();
        let tip = self.tip()?;
        if history.tip != tip {
            let marks = Arc::new(Marks::read(&self.calls, &tip)?);
            *history = History { tip, marks };
        }
        Ok(Arc::clone(&history.marks))
    }

    /// Moves the branch from `from` to its child `to`, and with it the files of whoever has it
    /// checked out.
    pub(crate) fn land(&self, task: &Task, from: &str, to: &str) -> Result<Landing, Broken> {
        let mut history = self.last_read();
        let position = self.position()?;
        if position.tip != from {
            return Ok(Landing::Moved);
        }
        if let Err(refusal) = self.fast_forward(&position, to) {
            let tip = self.tip()?;
            if tip == from {
                return Ok(Landing::Refused(refusal.cause));
            }
            if tip != to {
                return Ok(Landing::Moved);
            }
        }
        if history.tip == from {
            history.tip = to.to_owned();
            Arc::make_mut(&mut history.marks).add(&task.id, &task.fingerprint());
        }
        Ok(Landing::Landed)
    }

    fn fast_forward(&self, position: &Position, to: &str) -> Result<(), Broken> {
        if let Some(folder) = &position.checked_out_in {
            let there = self.calls.in_folder(Path::new(folder));
            let merge = there.command(&["merge", "--quiet", "--ff-only"]);
            there.finish(merge.args(["--no-autostash", "--no-overwrite-ignore", to]))?;
        } else {
            // Unlike `update-ref`, this refuses a branch that is in the middle of a rebase.
            let refspec = format!("{to}:refs/heads/{}", self.name);
            let fetch = self
                .calls
                .command(&["fetch", "--quiet", "--no-write-fetch-head"]);
            let _list = lock_work_tree_list();
            self.calls
                .finish(fetch.args(["--no-recurse-submodules", ".", &refspec]))?;
        }
        Ok(())
    }

    /// Completes a fast-forward that was cut off, as by a power cut, after it had begun to write
    /// files. git would take those for the person's changes, so each that holds exactly the new
    /// content is staged first.
    pub(crate) fn land_again(&self, task: &Task, from: &str, to: &str) -> Result<Landing, Broken> {
        let position = self.position()?;
        if position.tip == from
            && let Some(folder) = &position.checked_out_in
        {
            let root = Path::new(folder);
            let there = self.calls.in_folder(root);
            let staged = there.names(&["diff", "--cached", "--name-only", "--no-renames", "-z"])?;
            let changed = self.calls.git.changed(Some(from), to)?;
            let wanted: Vec<_> = changed.iter().map(|path| (to, path.as_str())).collect();
            let mut written = Vec::new();
            for (path, content) in changed.iter().zip(self.calls.git.show_all(&wanted)?) {
                // A file that cannot be read stays the person's, and git then refuses the merge.
                let is_written = files::read(&root.join(path)).is_ok_and(|found| found == content);
                if is_written && !staged.contains(path) {
                    written.push(path.clone());
                }
            }
            if let Err(refusal) = there.on_paths(&["add", "--all"], &written) {
                return Ok(Landing::Refused(refusal.cause));
            }
        }
        self.land(task, from, to)
    }

    fn position(&self) -> Result<Position, Broken> {
        const FORMAT: &str = "--format=%(refname) %(objectname) %(worktreepath)";
        let reference = format!("refs/heads/{}", self.name);
        let listed = {
            let _list = lock_work_tree_list();
            self.calls.text(&["for-each-ref", FORMAT, &reference])?
        };
        let Some(rest) = listed.strip_prefix(&format!("{reference} ")) else {
            return Err(Broken::new(
                BrokenKind::Git,
                format!("the branch `{}` is gone", self.name),
                "Run `hookd loop run` on the branch that replaces it.",
            ));
        };
        let mut fields = rest.splitn(2, ' ').map(str::to_owned);
        Ok(Position {
            tip: fields.next().unwrap_or_default(),
            checked_out_in: fields.next(),
        })
    }

    fn last_read(&self) -> MutexGuard<'_, History> {
        self.last_read
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
