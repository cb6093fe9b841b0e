//! Whether a path that a tool stops checking holds anything worth checking. Its name is only a
//! hint: `report` may be a folder of output, or of source.

use std::cell::OnceCell;

use super::lowering::{Lowering, PathChange};
use super::patterns::{self, PathPattern};
use crate::base::paths;
use crate::check::weakening::change::ProjectView;
use crate::check::weakening::finding::{Certainty, Weakening};
use crate::outcome::Broken;
use crate::project::kind::{self, FileKind};

const NAMED_LIKE_OUTPUT: Certainty =
    Certainty::Unsure("it is named like generated files, but holds code");

pub(super) struct Reach<'r> {
    project: &'r dyn ProjectView,
    files: OnceCell<Result<Vec<String>, Broken>>,
}

impl<'r> Reach<'r> {
    pub(super) fn new(project: &'r dyn ProjectView) -> Self {
        let files = OnceCell::new();
        Self { project, files }
    }

    /// `None` if nothing is lost. `folder` is that of the config.
    pub(super) fn weigh(
        &self,
        folder: &str,
        lowering: Lowering,
    ) -> Result<Option<Weakening>, Broken> {
        let certainty = match &lowering.path_change {
            Some(PathChange::Excluded { tool, pattern }) => {
                self.weigh_exclusion(folder, tool, pattern)?
            }
            Some(PathChange::Dropped { pattern, kept })
                if self.is_gone(folder, pattern, kept)? =>
            {
                None
            }
            None | Some(PathChange::Dropped { .. }) => Some(Certainty::Certain),
        };
        let weakening = lowering.weakening;
        let least_sure = certainty.map(|it| it.max(weakening.certainty));
        Ok(least_sure.map(|it| weakening.with_certainty(it)))
    }

    fn weigh_exclusion(
        &self,
        folder: &str,
        tool: &str,
        pattern: &str,
    ) -> Result<Option<Certainty>, Broken> {
        if patterns::excludes_no_product(tool, pattern) {
            return Ok(None);
        }
        let is_named_like_output = patterns::is_named_like_output(pattern);
        let matched = self.matching(folder, pattern)?;
        if matched.is_empty() {
            // It may be for files that are still to come, or in a syntax that is not understood.
            let is_harmless = is_named_like_output || self.is_ignored(folder, pattern)?;
            return Ok(if is_harmless {
                None
            } else {
                Some(Certainty::Certain)
            });
        }
        let code: Vec<&str> = matched
            .into_iter()
            .filter(|path| is_own_code(path))
            .collect();
        if code.is_empty() {
            return Ok(if is_named_like_output {
                None
            } else {
                Some(Certainty::Unsure("it holds no code"))
            });
        }
        if !is_named_like_output || code.iter().any(|path| kind::is_named_as_test(path)) {
            return Ok(Some(Certainty::Certain));
        }
        Ok(Some(NAMED_LIKE_OUTPUT))
    }

    /// That the other paths are found shows that they are looked for in the right place.
    fn is_gone(&self, folder: &str, pattern: &str, kept: &[String]) -> Result<bool, Broken> {
        if !self.matching(folder, pattern)?.is_empty() {
            return Ok(false);
        }
        for other in kept {
            if self.matching(folder, other)?.is_empty() {
                return Ok(false);
            }
        }
        Ok(!kept.is_empty())
    }

    fn is_ignored(&self, folder: &str, pattern: &str) -> Result<bool, Broken> {
        match patterns::plain_path(pattern) {
            Some(path) => self
                .project
                .is_ignored(&format!("{}/", paths::join(folder, &path))),
            None => Ok(false),
        }
    }

    fn matching(&self, folder: &str, pattern: &str) -> Result<Vec<&str>, Broken> {
        let files = self.files.get_or_init(|| self.project.files());
        let pattern = PathPattern::new(pattern);
        let mut matched = Vec::new();
        for path in files.as_ref().map_err(Clone::clone)? {
            if paths::is_within(path, folder)
                && pattern.matches(path[folder.len()..].trim_start_matches('/'))
            {
                matched.push(path.as_str());
            }
        }
        Ok(matched)
    }
}

fn is_own_code(path: &str) -> bool {
    let kind = FileKind::from_path(path);
    matches!(
        kind,
        FileKind::Source | FileKind::Test | FileKind::TestSupport
    ) && !path.ends_with(".d.ts")
}
