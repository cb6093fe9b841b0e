//! Finding what a turn, or one command in it, changed. Each costs one `git status`.

use std::collections::BTreeSet;

use super::baseline::{Baseline, Content, Copies};
use super::claims::Claims;
use super::{Before, Changed, Turn};
use crate::base::files::{self, Stamp};
use crate::base::{digest, paths, text};
use crate::git::{FileState as State, Status};
use crate::outcome::{Broken, BrokenKind};

/// Files whose times say when this agent's latest command began, and when it was looked into.
const STARTED: &str = "command-started";
const ENDED: &str = "command-ended";

/// What a command does that changes files without being the agent's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Brings {
    Nothing,
    /// A checkout, pull, merge, rebase or cherry-pick.
    Commits,
    Stash,
}

impl Turn {
    /// Every file that differs from the baseline, whoever changed it and by whatever means. Scans
    /// once per event.
    pub(crate) fn changes(&self) -> Result<&[Changed], Broken> {
        self.changes
            .get_or_init(|| Ok(self.scan()?.1))
            .as_deref()
            .map_err(Clone::clone)
    }

    /// The name that a file which is new in this turn had at the baseline, if it was moved: the
    /// most similar of the files that went, given that half of the lines agree. This scans, so
    /// ask only when there are findings to explain.
    pub(crate) fn renamed_from(&self, name: &str) -> Option<String> {
        let lines = |text: &str| {
            text.lines()
                .map(|line| digest::of(line.trim()))
                .collect::<BTreeSet<_>>()
        };
        let now = lines(&files::read_text(&self.project.path(name)).ok()??);
        let gone = self
            .changes()
            .ok()?
            .iter()
            .filter(|changed| !changed.exists());
        let mut gone: Vec<&str> = gone.map(|changed| changed.name.as_str()).collect();
        gone.sort_by_key(|old| {
            (
                paths::name(old) != paths::name(name),
                paths::extension(old) != paths::extension(name),
            )
        });
        gone.truncate(30);
        let scored = gone
            .iter()
            .zip(self.before_all(&gone))
            .filter_map(|(old, before)| {
                let then = lines(&before.text()?);
                Some((
                    now.intersection(&then).count() * 100 / now.len().max(then.len()).max(1),
                    *old,
                ))
            });
        scored
            .filter(|&(score, _)| score >= 50)
            .min_by_key(|&(score, _)| 100 - score)
            .map(|(_, old)| old.to_owned())
    }

    /// [`Turn::before`], but a file that was moved in this turn has the content of its old name.
    pub(crate) fn before_following_renames(&self, name: &str) -> Before {
        match self.before(name) {
            Before::Absent => self
                .renamed_from(name)
                .map_or(Before::Absent, |old| self.before(&old)),
            before => before,
        }
    }

    /// Notes the time, by the clock that stamps files, at which a command that can write begins.
    pub(crate) fn command_starts(&self) -> std::io::Result<()> {
        self.mark(STARTED)
    }

    /// Whether a command began in this work tree after the last one was looked into.
    pub(crate) fn command_is_running(&self) -> bool {
        let time = |name| {
            self.agent_file(name)
                .ok()
                .and_then(|mark| Stamp::of(&mark))
                .map(|mark| mark.changed)
        };
        time(STARTED).is_some_and(|started| time(ENDED).is_none_or(|ended| ended <= started))
    }

    fn mark(&self, name: &str) -> std::io::Result<()> {
        let mut mark = files::open_private(
            &self.agent_file(name)?,
            std::fs::OpenOptions::new().write(true),
        )?;
        std::io::Write::write_all(&mut mark, b".")
    }

    /// Claims and gives the files that the command changed. What it merely brought joins the
    /// baseline.
    pub(crate) fn command_ended(&self, brings: Brings) -> Result<Vec<Changed>, Broken> {
        let before = self.baseline();
        let (status, changes) = self.scan()?;
        self.mark(ENDED)?;
        let mark = self
            .agent_file(STARTED)
            .ok()
            .and_then(|mark| Stamp::of(&mark));
        let since = mark.map_or(0, |mark| mark.changed);
        let known = self.claims();
        let others = self.others_claims();
        let news: Vec<Changed> = changes
            .into_iter()
            .filter(|changed| known.seen.get(&changed.name) != Some(&changed.stamp))
            .collect();
        if news.is_empty() {
            return Ok(news);
        }
        let during = news.iter().filter(|changed| {
            changed.stamp.is_none_or(|stamp| stamp.changed >= since)
                && !others
                    .of(&changed.name)
                    .iter()
                    .any(|claim| claim.stamp == changed.stamp)
        });
        let from_git = self.brought(brings, &before, &status)?;
        let (brought, made): (Vec<&Changed>, Vec<&Changed>) = during.partition(|changed| {
            known.of(&changed.name).is_empty() && from_git.contains(&changed.name)
        });
        if !brought.is_empty() {
            let mut copies = Copies::new(self.folder.as_deref().ok());
            self.change_baseline(|baseline| {
                let kept = brought.iter().map(|changed| {
                    (
                        changed.name.clone(),
                        copies.keep(&self.project.path(&changed.name), None),
                    )
                });
                baseline.files.extend(kept);
                if brings == Brings::Stash {
                    baseline
                        .stashes
                        .moved
                        .extend(brought.iter().map(|changed| changed.name.clone()));
                }
            })?;
        }
        self.change_claims(|claims| {
            for changed in &made {
                claims.add(&changed.name, self.agent.as_deref(), changed.stamp, true);
            }
            claims.seen.extend(
                news.iter()
                    .map(|changed| (changed.name.clone(), changed.stamp)),
            );
        })?;
        Ok(made
            .into_iter()
            .map(|changed| Changed {
                owner: super::Owner::Own,
                ..changed.clone()
            })
            .collect())
    }

    /// A finished merge moves `HEAD`, which the baseline follows. This is for one that stopped
    /// half-way, and a stash.
    fn brought(
        &self,
        brings: Brings,
        before: &Baseline,
        status: &Status,
    ) -> Result<BTreeSet<String>, Broken> {
        let Some(git) = self.project.git().filter(|_| brings != Brings::Nothing) else {
            return Ok(BTreeSet::new());
        };
        let mut names = BTreeSet::new();
        if self.project.is_merging() {
            let from_git = |state| {
                matches!(
                    state,
                    State::Conflicted | State::Changed { unstaged: '.', .. }
                )
            };
            names.extend(
                status
                    .entries
                    .iter()
                    .filter(|entry| from_git(entry.state))
                    .map(|entry| entry.path.clone()),
            );
        }
        if brings == Brings::Stash {
            // Earlier changes were stashed away, or came back on top of other commits.
            let dirty: BTreeSet<&String> = status.entries.iter().map(|entry| &entry.path).collect();
            let was_moved = |name: &&String| before.head != status.head || !dirty.contains(name);
            names.extend(before.files.keys().filter(was_moved).cloned());
            names.extend(before.stashes.names(&git)?);
        }
        Ok(names)
    }

    fn scan(&self) -> Result<(Status, Vec<Changed>), Broken> {
        let mut baseline = Baseline::clone(&self.baseline());
        let mut status = Status::default();
        if let Some(git) = self.project.git() {
            status = git.status()?;
            if !baseline.scanned {
                return Err(Broken::new(
                    BrokenKind::Git,
                    "git could not list the work tree when the turn began",
                    "Send a new prompt.",
                ));
            }
            if baseline.follow(&self.project, &git, &status)? {
                self.change_baseline(|stored| *stored = baseline.clone())?;
            }
        }
        let listed = status
            .entries
            .iter()
            .map(|entry| &entry.path)
            .filter(|name| !name.ends_with('/'));
        let names: BTreeSet<&String> = listed.chain(baseline.files.keys()).collect();
        let differing = self.differing(&baseline, names)?;
        if differing.is_empty() {
            return Ok((status, Vec::new()));
        }
        let claims = self.claims();
        let others = self.others_claims();
        let changes = differing.into_iter().map(|(name, stamp)| {
            let owner = claims.owner(&name, self.agent.as_deref(), &others);
            Changed { name, stamp, owner }
        });
        Ok((status, changes.collect()))
    }

    fn differing(
        &self,
        baseline: &Baseline,
        names: BTreeSet<&String>,
    ) -> Result<Vec<(String, Option<Stamp>)>, Broken> {
        let mut differing = Vec::new();
        let mut committed = Vec::new();
        for name in names {
            let path = self.project.path(name);
            let stamp = path.symlink_metadata().ok().as_ref().map(Stamp::from);
            let differs = match baseline.files.get(name) {
                None => true,
                Some(kept) if kept.stamp.is_some() && kept.stamp == stamp => false,
                Some(kept) => match &kept.content {
                    Content::Absent => stamp.is_some(),
                    Content::Copy(digest) => {
                        !std::fs::read(&path).is_ok_and(|bytes| digest::of(bytes) == *digest)
                    }
                    Content::NotKept => true,
                    Content::Commit(commit) => {
                        committed.push(((commit.as_str(), name.as_str()), stamp));
                        false
                    }
                },
            };
            differing.extend(differs.then(|| (name.clone(), stamp)));
        }
        if let Some(git) = self.project.git() {
            let wanted: Vec<_> = committed.iter().map(|(wanted, _)| *wanted).collect();
            // A checkout may have other line endings than its commit.
            let same = |bytes: Option<Vec<u8>>| {
                bytes.map(|bytes| digest::of_all(text::decode(&bytes).lines()))
            };
            for (((_, name), stamp), old) in committed.into_iter().zip(git.show_all(&wanted)?) {
                let differs = same(old) != same(std::fs::read(self.project.path(name)).ok());
                differing.extend(differs.then(|| (name.to_owned(), stamp)));
            }
        }
        differing.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(differing)
    }

    fn others_claims(&self) -> Claims {
        self.folder
            .as_deref()
            .map(|folder| Claims::of_other_sessions(folder, self.baseline().started))
            .unwrap_or_default()
    }
}
