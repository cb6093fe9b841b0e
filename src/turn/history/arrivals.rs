//! Telling what somebody made from what git merely brought.
//!
//! A change counts as brought only where git can show the content from before: in an old commit, or
//! as the clean merge of such commits or of an old stash. All else was made.

use std::collections::{BTreeMap, BTreeSet};

use super::made_commits::MadeCommits;
use super::merge::merged;
use crate::base::files;
use crate::git::{FileState, Git, ObjectChange};
use crate::outcome::Broken;
use crate::tree::{Checkpoint, Content, FileChange, Scan, Standing, Store};

/// A part of one file's change. A checkout and then a script make two.
#[derive(Debug)]
pub(super) struct Transition {
    pub change: FileChange,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Made,
    /// Made too: uncommitted changes were thrown away, and the file is as `HEAD` has it.
    Reverted,
    /// Made too, for its markers: git put a stash's content there, in conflict with what was there.
    UnstashedInConflict,
    /// git put a commit's content there, or a merge of commits. What was there is in a commit or a
    /// stash.
    Brought,
    /// The same, over content that was in neither.
    Overwritten,
    /// git put a stash's content there, which may be in no other place.
    Unstashed,
    /// git carried uncommitted changes over to another commit.
    Carried,
}

impl Cause {
    pub(super) fn is_made(self) -> bool {
        matches!(
            self,
            Self::Made | Self::Reverted | Self::UnstashedInConflict
        )
    }
}

impl Transition {
    pub(super) fn made(change: FileChange) -> Self {
        let cause = Cause::Made;
        Self { change, cause }
    }
}

pub(super) struct Arrivals<'a> {
    pub git: &'a Git,
    pub store: &'a Store,
    pub earlier: &'a Checkpoint,
    pub scan: &'a Scan,
    /// From when on commits are new. `None` if nobody could owe them.
    pub owed_since: Option<u64>,
    /// Whether a running command may have applied a stash, which leaves no trace in git.
    pub mentions_stash: bool,
}

/// What git was doing besides moving `HEAD`.
#[derive(Default)]
struct Sources {
    /// The files of stashes that are new.
    stashed_away: BTreeSet<String>,
    /// What old stashes hold, and whether each is gone from the list.
    stashes: Vec<(BTreeMap<String, ObjectChange>, bool)>,
    /// What a merge that has stopped half-way is bringing.
    incoming: BTreeMap<String, ObjectChange>,
}

/// Follows one file from what it held through each stage to what it holds.
struct Route {
    rest: FileChange,
    transitions: Vec<Transition>,
}

impl Arrivals<'_> {
    pub(super) fn explain(&self, changes: Vec<FileChange>) -> Result<Vec<Transition>, Broken> {
        let mut made = self.made_in_commits()?;
        let in_head = self.head_versions(&made)?;
        let sources = self.sources(&changes)?;
        let mut transitions = Vec::new();
        for change in changes {
            let route = match made.remove_entry(&change.name) {
                Some((name, commits)) => self.through_commits(change, commits, &in_head[&name])?,
                None => self.without_commits(change, &sources)?,
            };
            transitions.extend(route);
        }
        // Work that was committed and then left, all between two checkpoints.
        for (name, commits) in made {
            let content = in_head[&name].clone();
            if self.earlier.files.contains_key(&name)
                || self.scan.checkpoint.files.contains_key(&name)
                || content == Content::in_commit(commits.new.clone())
            {
                continue;
            }
            let unchanged = FileChange {
                name,
                before: content.clone(),
                after: content.clone(),
                was: Standing::Committed,
                now: Standing::Committed,
            };
            transitions.extend(self.through_commits(unchanged, commits, &content)?);
        }
        Ok(transitions)
    }

    /// For a file that a new commit changed. `in_head` is what `HEAD` has for it in the end.
    fn through_commits(
        &self,
        change: FileChange,
        commits: ObjectChange,
        in_head: &Content,
    ) -> Result<Vec<Transition>, Broken> {
        let mut route = Route::new(change);
        if route.rest.was == Standing::Committed {
            let parent = Content::in_commit(commits.old);
            route.go_to(self.store, parent, Cause::Brought, Standing::Committed)?;
        }
        let committed = Content::in_commit(commits.new);
        if route.rest.now != Standing::Committed || committed == *in_head {
            return route.finish(self.store, Cause::Made);
        }
        route.go_to(self.store, committed, Cause::Made, Standing::Committed)?;
        route.finish(self.store, Cause::Brought)
    }

    fn without_commits(
        &self,
        change: FileChange,
        sources: &Sources,
    ) -> Result<Vec<Transition>, Broken> {
        let name = change.name.clone();
        let head_change = self.scan.head_changes.get(&name);
        let is_stashed = sources.stashed_away.contains(&name);
        if change.now == Standing::Committed && (head_change.is_some() || is_stashed) {
            let cause = if change.replaces_uncommitted() && !is_stashed {
                Cause::Overwritten
            } else {
                Cause::Brought
            };
            return Ok(vec![Transition { change, cause }]);
        }

        if change.now == Standing::Committed
            && change.was == Standing::Changed
            && change.after.exists()
        {
            let cause = Cause::Reverted;
            return Ok(vec![Transition { change, cause }]);
        }

        let was_committed = change.was == Standing::Committed;
        let mut route = Route::new(change);
        if let Some(head_change) = head_change {
            if was_committed {
                let new = Content::in_commit(head_change.new.clone());
                route.go_to(self.store, new, Cause::Brought, Standing::Committed)?;
            } else if let Some(carried) = route.with(self.store, head_change)? {
                route.go_to(self.store, carried, Cause::Carried, Standing::Changed)?;
            }
        }
        if let Some(incoming) = sources.incoming.get(&name)
            && was_committed
            && self.is_staged(&name)
            && let Some(content) = route.with(self.store, incoming)?
        {
            route.go_to(self.store, content, Cause::Brought, Standing::Changed)?;
        }
        for (stash, is_gone) in &sources.stashes {
            if let Some(stashed) = stash.get(&name)
                && let Some(content) = route.with(self.store, stashed)?
                && (*is_gone || self.store.are_alike(&name, &content, &route.rest.after)?)
            {
                route.go_to(self.store, content, Cause::Unstashed, Standing::Changed)?;
                break;
            }
        }
        let is_in_a_stash = sources
            .stashes
            .iter()
            .any(|(stash, _)| stash.contains_key(&name));
        if is_in_a_stash && matches!(self.state_of(&name), Some(FileState::Conflicted)) {
            return route.finish(self.store, Cause::UnstashedInConflict);
        }
        route.finish(self.store, Cause::Made)
    }

    fn made_in_commits(&self) -> Result<BTreeMap<String, ObjectChange>, Broken> {
        let from = self.earlier.head.as_deref();
        let moves = self.scan.moves.as_deref();
        let (Some(since), Some(to)) = (self.owed_since, &self.scan.checkpoint.head) else {
            return Ok(BTreeMap::new());
        };
        if self.scan.lost_its_base || (from == Some(to) && moves.is_none_or(<[_]>::is_empty)) {
            return Ok(BTreeMap::new());
        }
        let commits = MadeCommits {
            git: self.git,
            project: self.store.project(),
            since,
        };
        commits.changes(from, to, moves)
    }

    /// What `HEAD` has for each of these files.
    fn head_versions(
        &self,
        files: &BTreeMap<String, ObjectChange>,
    ) -> Result<BTreeMap<String, Content>, Broken> {
        let head_changes = &self.scan.head_changes;
        let unmoved: Vec<&str> = files
            .keys()
            .filter(|name| !head_changes.contains_key(*name))
            .map(String::as_str)
            .collect();
        let mut objects = match &self.scan.checkpoint.head {
            Some(head) => self.git.objects_in(head, &unmoved)?,
            None => BTreeMap::new(),
        };
        let versions = files.keys().map(|name| {
            let object = match head_changes.get(name) {
                Some(change) => change.new.clone(),
                None => objects.remove(name),
            };
            (name.clone(), Content::in_commit(object))
        });
        Ok(versions.collect())
    }

    fn sources(&self, changes: &[FileChange]) -> Result<Sources, Broken> {
        let mut sources = Sources::default();
        if changes.is_empty() {
            return Ok(sources);
        }
        let before = &self.earlier.git.stashes;
        let now = &self.scan.checkpoint.git.stashes;
        for stash in now.iter().filter(|stash| !before.contains(stash)) {
            sources
                .stashed_away
                .extend(self.in_stash(stash)?.into_keys());
        }
        for stash in before {
            let is_gone = !now.contains(stash);
            if is_gone || self.mentions_stash {
                sources.stashes.push((self.in_stash(stash)?, is_gone));
            }
        }
        let any_staged = changes.iter().any(|change| self.is_staged(&change.name));
        if any_staged && self.store.project().is_merging() {
            sources.incoming = self.incoming()?;
        }
        Ok(sources)
    }

    fn in_stash(&self, stash: &str) -> Result<BTreeMap<String, ObjectChange>, Broken> {
        // git may have pruned one that was dropped.
        let Some(base) = self.git.resolve(&format!("{stash}^1"))? else {
            return Ok(BTreeMap::new());
        };
        let mut changes = self.git.differences(Some(&base), stash)?;
        if let Some(untracked) = self.git.resolve(&format!("{stash}^3"))? {
            changes.extend(self.git.differences(None, &untracked)?);
        }
        Ok(changes)
    }

    fn incoming(&self) -> Result<BTreeMap<String, ObjectChange>, Broken> {
        let git_dir = self.store.project().git_dir.clone().unwrap_or_default();
        let merging = match files::read_text(&git_dir.join("SQUASH_MSG"))? {
            Some(message) => squashed_commit(&message).unwrap_or("MERGE_HEAD").to_owned(),
            None => "MERGE_HEAD".to_owned(),
        };
        if let Some(theirs) = self.git.resolve(&merging)? {
            let base = self.git.merge_base("HEAD", &theirs)?;
            return self.git.differences(base.as_deref(), &theirs);
        }
        // git leaves `REBASE_HEAD` behind when a rebase has ended.
        let is_rebasing = ["rebase-merge", "rebase-apply"]
            .iter()
            .any(|folder| git_dir.join(folder).exists());
        let picking = if is_rebasing {
            "REBASE_HEAD"
        } else {
            "CHERRY_PICK_HEAD"
        };
        let Some(picked) = self.git.resolve(picking)? else {
            return Ok(BTreeMap::new());
        };
        let parent = self.git.resolve(&format!("{picked}^"))?;
        self.git.differences(parent.as_deref(), &picked)
    }

    fn is_staged(&self, name: &str) -> bool {
        matches!(self.state_of(name), Some(FileState::Changed { staged, .. }) if staged != '.')
    }

    fn state_of(&self, name: &str) -> Option<FileState> {
        self.scan.listed.get(name)?.state
    }
}

/// The message lists the squashed commits, the newest first.
fn squashed_commit(message: &str) -> Option<&str> {
    message
        .lines()
        .find_map(|line| line.strip_prefix("commit "))
}

impl Route {
    fn new(change: FileChange) -> Self {
        Self {
            rest: change,
            transitions: Vec::new(),
        }
    }

    /// What the file would hold, from where the route has got to, with this change too.
    fn with(&self, store: &Store, change: &ObjectChange) -> Result<Option<Content>, Broken> {
        let base = Content::in_commit(change.old.clone());
        let theirs = Content::in_commit(change.new.clone());
        merged(store, &self.rest.name, [&base, &self.rest.before, &theirs])
    }

    fn go_to(
        &mut self,
        store: &Store,
        content: Content,
        cause: Cause,
        standing: Standing,
    ) -> Result<(), Broken> {
        let rest = &mut self.rest;
        if !store.are_alike(&rest.name, &rest.before, &content)? {
            // The disk's own copy outlasts a stash, and has the exact bytes and mode.
            let is_on_disk = store.are_alike(&rest.name, &content, &rest.after)?
                || is_same_text(store, &rest.name, &content, &rest.after)?;
            let content = if is_on_disk {
                rest.after.clone()
            } else {
                content
            };
            let change = FileChange {
                after: content.clone(),
                now: standing,
                ..rest.clone()
            };
            self.transitions.push(Transition { change, cause });
            rest.before = content;
        }
        rest.was = standing;
        Ok(())
    }

    fn finish(mut self, store: &Store, cause: Cause) -> Result<Vec<Transition>, Broken> {
        let change = self.rest;
        let has_arrived = change.before == change.after
            || (!self.transitions.is_empty()
                && store.are_alike(&change.name, &change.before, &change.after)?);
        if !has_arrived {
            self.transitions.push(Transition { change, cause });
        }
        Ok(self.transitions)
    }
}

/// A merge is worked out with plain line endings and a plain mode, which the disk's file may lack.
fn is_same_text(store: &Store, name: &str, one: &Content, other: &Content) -> Result<bool, Broken> {
    if !matches!((one, other), (Content::Copy { .. }, Content::Copy { .. })) {
        return Ok(false);
    }
    let one = store.load(name, one)?;
    Ok(one.has_same_lines(&store.load(name, other)?))
}
