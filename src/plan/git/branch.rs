//! The branch that a loop builds on. Its commits say which tasks are merged, so no record of
//! hookd's can disagree with it, and a task cannot be merged twice.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Calls, Repository};
use crate::base::files;
use crate::git::Git;
use crate::outcome::{Broken, BrokenKind};
use crate::plan::task::Task;

const TRAILER: &str = "Hookd-Task:";

pub(crate) fn commit_message(task: &Task) -> String {
    format!(
        "{}: {}\n\n{TRAILER} {} {}\n",
        task.id,
        task.title,
        task.id,
        task.fingerprint()
    )
}

/// The ids that a run of commits names, each with its fingerprint. A line that a person wrote needs
/// none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Merged(std::collections::BTreeSet<(String, String)>);

impl Merged {
    /// Any line counts and not only a trailer, since squashing moves them into the middle of a
    /// message.
    fn add(&mut self, messages: &str) {
        for line in messages
            .lines()
            .filter_map(|line| line.trim().strip_prefix(TRAILER))
        {
            let (id, fingerprint) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
            self.0.insert((id.to_owned(), fingerprint.to_owned()));
        }
    }

    pub(crate) fn has(&self, task: &Task) -> bool {
        let mut named = self
            .0
            .range((task.id.clone(), String::new())..)
            .take_while(|(id, _)| *id == task.id);
        named.any(|(_, fingerprint)| fingerprint.is_empty() || task.has_fingerprint(fingerprint))
    }
}

pub(crate) enum Landing {
    Landed,
    /// Someone else moved the branch meanwhile, so what was checked is not what would result.
    Moved,
    Refused(String),
}

pub(crate) struct Branch {
    pub name: String,
    calls: Calls,
    /// The tip when it was last read, and what was merged then.
    known: Mutex<(String, Arc<Merged>)>,
}

impl Repository {
    pub(crate) fn branch(&self, name: &str) -> Branch {
        Branch {
            name: name.to_owned(),
            calls: self.calls.clone(),
            known: Mutex::default(),
        }
    }

    /// The name of the branch that is checked out, if it has a commit.
    pub(crate) fn current_branch(&self) -> Result<String, Broken> {
        if self.git().resolve("HEAD")?.is_none() {
            return Err(Broken::new(
                BrokenKind::Git,
                "the repository has no commit to build on",
                "Commit the plan first.",
            ));
        }
        let head = self
            .calls
            .text(&["rev-parse", "--symbolic-full-name", "HEAD"])?;
        let detached = || {
            Broken::new(
                BrokenKind::Git,
                "no branch is checked out",
                "Run `git switch` to the branch that should get the work.",
            )
        };
        head.strip_prefix("refs/heads/")
            .map(String::from)
            .ok_or_else(detached)
    }

    /// The tasks that these commits merged.
    pub(crate) fn merged_in(&self, revisions: &str) -> Result<Merged, Broken> {
        merged_in(&self.calls, revisions)
    }
}

fn merged_in(calls: &Calls, revisions: &str) -> Result<Merged, Broken> {
    let mut merged = Merged::default();
    merged.add(&calls.text(&[
        "log",
        "--no-show-signature",
        "--format=%B",
        "--grep",
        TRAILER,
        revisions,
        "--",
    ])?);
    Ok(merged)
}

impl Branch {
    pub(crate) fn tip(&self) -> Result<String, Broken> {
        Ok(self.locate()?.0)
    }

    /// Reads the history again only if someone else has moved the branch.
    pub(crate) fn merged(&self) -> Result<Arc<Merged>, Broken> {
        let mut known = self.known();
        let tip = self.tip()?;
        if known.0 != tip {
            *known = (tip.clone(), Arc::new(merged_in(&self.calls, &tip)?));
        }
        Ok(Arc::clone(&known.1))
    }

    /// Moves the branch from `from` to its child `to`, and with it the files of whoever has it
    /// checked out.
    pub(crate) fn land(&self, task: &Task, from: &str, to: &str) -> Result<Landing, Broken> {
        let mut known = self.known();
        let (tip, folder) = self.locate()?;
        if tip != from {
            return Ok(Landing::Moved);
        }
        let moved = match folder {
            Some(there) => there.text(&[
                "merge",
                "--quiet",
                "--ff-only",
                "--no-autostash",
                "--no-overwrite-ignore",
                to,
            ]),
            // Unlike `update-ref`, this refuses a branch that is in the middle of a rebase.
            None => {
                let refspec = format!("{to}:refs/heads/{}", self.name);
                self.calls.text(&[
                    "fetch",
                    "--quiet",
                    "--no-write-fetch-head",
                    "--no-recurse-submodules",
                    ".",
                    &refspec,
                ])
            }
        };
        if let Err(refusal) = moved {
            match self.tip()? {
                tip if tip == from => return Ok(Landing::Refused(refusal.cause)),
                tip if tip != to => return Ok(Landing::Moved),
                _ => {}
            }
        }
        if known.0 == from {
            to.clone_into(&mut known.0);
            Arc::make_mut(&mut known.1).add(&commit_message(task));
        }
        Ok(Landing::Landed)
    }

    /// Completes a fast-forward that was cut off, as by a power cut, after it had begun to write
    /// files. git would take those for the person's changes, so each that holds exactly the new
    /// content is staged first.
    pub(crate) fn land_again(&self, task: &Task, from: &str, to: &str) -> Result<Landing, Broken> {
        if let (tip, Some(there)) = self.locate()?
            && tip == from
        {
            let changed = self.calls.git.changed(Some(from), to)?;
            let staged = there.names(&["diff", "--cached", "--name-only", "--no-renames", "-z"])?;
            let root = std::path::PathBuf::from(there.text(&["rev-parse", "--show-toplevel"])?);
            let wanted: Vec<_> = changed.iter().map(|path| (to, path.as_str())).collect();
            let mut written = Vec::new();
            for (path, content) in changed.iter().zip(self.calls.git.show_all(&wanted)?) {
                if !staged.contains(path)
                    && files::read(&root.join(path)).is_ok_and(|found| found == content)
                {
                    written.push(path.clone());
                }
            }
            if let Err(refusal) = there.on_paths(&["add", "--all"], &written) {
                return Ok(Landing::Refused(refusal.cause));
            }
        }
        self.land(task, from, to)
    }

    /// The tip, and git in the work tree that has the branch checked out.
    fn locate(&self) -> Result<(String, Option<Calls>), Broken> {
        let reference = format!("refs/heads/{}", self.name);
        let listed = self.calls.text(&[
            "for-each-ref",
            "--format=%(refname) %(objectname) %(worktreepath)",
            &reference,
        ])?;
        let Some(rest) = listed.strip_prefix(&format!("{reference} ")) else {
            return Err(Broken::new(
                BrokenKind::Git,
                format!("the branch `{}` is gone", self.name),
                "Run `hookd loop run` on the branch that replaces it.",
            ));
        };
        let (tip, folder) = rest
            .split_once(' ')
            .map_or((rest, None), |(tip, folder)| (tip, Some(folder)));
        let there = |folder| Calls {
            git: Git::new(folder).with_timeout(super::TIMEOUT),
            ..self.calls.clone()
        };
        Ok((tip.to_owned(), folder.map(there)))
    }

    fn known(&self) -> MutexGuard<'_, (String, Arc<Merged>)> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
