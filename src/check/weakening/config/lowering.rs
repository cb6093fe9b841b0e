//! One way in which a config demands less, before the project's files have had their say.

use super::patterns;
use crate::base::paths;
use crate::check::weakening::change::FileChange;
use crate::check::weakening::finding::{Certainty, Rule, Weakening};

#[derive(Clone, Debug)]
pub(super) struct Lowering {
    pub weakening: Weakening,
    /// The path on whose content it depends whether anything is lost.
    pub path_change: Option<PathChange>,
}

#[derive(Clone, Debug)]
pub(super) enum PathChange {
    /// A tool is told to leave it out.
    Excluded { tool: String, pattern: String },
    /// It is taken from the list of what a tool checks.
    Dropped { pattern: String, kept: Vec<String> },
}

/// The files that the same work deleted, as the configs of one folder name them.
#[derive(Clone, Copy)]
pub(super) struct Deletions<'d> {
    pub folder: &'d str,
    pub changes: &'d [&'d FileChange],
}

impl Lowering {
    pub(super) fn new(rule: Rule, message: String) -> Self {
        Self {
            weakening: Weakening::new(rule, message),
            path_change: None,
        }
    }

    pub(super) fn in_file(mut self, path: &str) -> Self {
        self.weakening = self.weakening.in_file(path);
        self
    }

    /// Leaves it to the person if there is a doubt.
    pub(super) fn doubted(mut self, doubt: Option<&'static str>) -> Self {
        if let Some(doubt) = doubt {
            self.weakening.certainty = Certainty::Unsure(doubt);
        }
        self
    }

    pub(super) fn excluding(mut self, tool: &str, pattern: &str) -> Self {
        self.path_change = Some(PathChange::Excluded {
            tool: tool.to_owned(),
            pattern: pattern.to_owned(),
        });
        self
    }

    pub(super) fn dropping(mut self, pattern: &str, kept: &[String]) -> Self {
        self.path_change = Some(PathChange::Dropped {
            pattern: pattern.to_owned(),
            kept: kept.to_vec(),
        });
        self
    }
}

impl Deletions<'_> {
    /// Whether some of the changed files that a pattern names were deleted, and none is left.
    pub(super) fn include(self, pattern: &str) -> bool {
        if !pattern.contains(char::is_alphabetic) || pattern.starts_with(['*', '-']) {
            return false;
        }
        let from_root = paths::join(self.folder, pattern.trim_start_matches("./"));
        let named = self.changes.iter().filter(|it| {
            patterns::covers(&from_root, &it.path) || paths::name(&it.path) == pattern
        });
        let mut named = named.peekable();
        named.peek().is_some() && named.all(|change| change.after.is_none())
    }
}
