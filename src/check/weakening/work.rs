//! Feeds the comparison from a turn, or from a branch that is judged as one.

use std::collections::HashSet;

use super::change::{FileChange, ProjectView, Writer, with_unix_line_endings};
use super::compare::{compare, may_weaken};
use super::finding::{Certainty, Differences};
use super::reverts;
use crate::base::{files, text};
use crate::check::CheckContext;
use crate::git::Git;
use crate::outcome::{Broken, BrokenKind};
use crate::turn::Turn;

const AGENTS_OWN: Certainty = Certainty::Unsure("the agent wrote it, and it was never committed");

/// The project as a check sees it, and what has changed in it.
pub(crate) struct Work<'w> {
    context: &'w CheckContext<'w>,
    pub changes: Vec<FileChange>,
    /// The tests and configs that changed, and whose old text cannot be had.
    gaps: Vec<Broken>,
}

impl<'w> Work<'w> {
    pub(super) fn new(context: &'w CheckContext<'w>, changes: Vec<FileChange>) -> Self {
        let gaps = Vec::new();
        Self {
            context,
            changes,
            gaps,
        }
    }

    /// The turn's changes to the wanted files. Another agent's are among them, since a test may have
    /// moved there.
    pub(crate) fn in_turn(
        context: &'w CheckContext<'w>,
        turn: &Turn,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Self, Broken> {
        let mut work = Self::new(context, Vec::new());
        for changed in turn.changes()?.iter().filter(|it| is_wanted(&it.name)) {
            work.check_time()?;
            let name = &changed.name;
            let after = work.read(name)?;
            let Ok(before) = context.old_text(name) else {
                if may_weaken(&FileChange::new(name, Some(""), after.as_deref())) {
                    work.gaps.push(old_text_lost(name));
                }
                continue;
            };
            let writer = if turn.was_typed(name) {
                Writer::Agent
            } else {
                Writer::Command
            };
            let change = FileChange::new(name, before.as_deref(), after.as_deref());
            work.changes.push(change.written_by(writer));
        }
        Ok(work)
    }

    pub(crate) fn compare(&self) -> Result<Differences, Broken> {
        let mut found = compare(&self.changes, self)?;
        found.gaps.extend(self.gaps.iter().cloned());
        self.excuse_own_tests(&mut found)?;
        if let Some(git) = self.git() {
            reverts::excuse(&git, "HEAD", &self.changes, self, &mut found)?;
        }
        Ok(found)
    }

    /// An agent may rework what it wrote in an earlier turn, until that is committed. So a likely
    /// loss in such a file counts only if the last commit has lost something there too.
    fn excuse_own_tests(&self, found: &mut Differences) -> Result<(), Broken> {
        let (Some(turn), Some(git)) = (self.context.turn, self.git()) else {
            return Ok(());
        };
        let mut own_files = HashSet::new();
        for weakening in found
            .weakenings
            .iter()
            .filter(|it| it.certainty == Certainty::Likely)
        {
            if turn.is_only_own_work(&weakening.path)
                && !turn.diff()?.was_committed(&weakening.path)
            {
                own_files.insert(weakening.path.clone());
            }
        }
        if own_files.is_empty() {
            return Ok(());
        }
        let mut since_commit = self.changes.clone();
        for change in since_commit
            .iter_mut()
            .filter(|it| own_files.contains(&it.path))
        {
            let committed = git.show("HEAD", &change.path)?;
            change.before = committed.map(|bytes| with_unix_line_endings(&text::decode(&bytes)));
        }
        let lost_since_commit = compare(&since_commit, self)?.weakenings;
        let refusing = lost_since_commit.iter().filter(|it| it.certainty.refuses());
        let places: HashSet<_> = refusing.map(|it| (&it.path, &it.test)).collect();
        for weakening in &mut found.weakenings {
            if weakening.certainty == Certainty::Likely
                && own_files.contains(&weakening.path)
                && !places.contains(&(&weakening.path, &weakening.test))
            {
                weakening.certainty = AGENTS_OWN;
            }
        }
        Ok(())
    }

    fn git(&self) -> Option<Git> {
        Some(
            self.context
                .project
                .git()?
                .with_timeout(self.context.time_left()),
        )
    }
}

impl ProjectView for Work<'_> {
    fn read(&self, name: &str) -> Result<Option<String>, Broken> {
        let path = self.context.project.path(name);
        // A folder can have a file's name, as `three.js` does.
        if !path.is_file() {
            return Ok(None);
        }
        Ok(files::read_text(&path)?.map(|text| with_unix_line_endings(&text)))
    }

    /// Outside git nothing is found, so nothing is excused.
    fn holding(&self, texts: &[&str]) -> Result<Vec<String>, Broken> {
        self.git()
            .map_or(Ok(Vec::new()), |git| git.holding(None, texts))
    }

    fn files(&self) -> Result<Vec<String>, Broken> {
        let project = self.context.project;
        let mut names = match self.git() {
            Some(git) => git.files()?,
            None => project.files()?,
        };
        names.retain(|name| project.has_file(name));
        Ok(names)
    }

    fn is_ignored(&self, path: &str) -> Result<bool, Broken> {
        self.git()
            .map_or(Ok(false), |git| Ok(!git.ignored(&[path])?.is_empty()))
    }

    fn check_time(&self) -> Result<(), Broken> {
        if !self.context.time_left().is_zero() {
            return Ok(());
        }
        let remedy = format!("Raise `timeout` in `[hooks.{}]`.", self.context.hook.id);
        Err(Broken::new(
            BrokenKind::TimedOut,
            "comparing the changes timed out",
            remedy,
        ))
    }
}

fn old_text_lost(name: &str) -> Broken {
    let cause = format!("the text that `{name}` had when the turn began was not kept");
    let remedy = "Review the change yourself. Committed files can always be compared.";
    Broken::new(BrokenKind::State, cause, remedy).in_part(name)
}
