//! What the config means for a work tree's history.

use std::time::Duration;

use crate::policy::Policy;
use crate::policy::sections::undo::UndoCaps;
use crate::project::Project;
use crate::tree::{Caps, Coverage};

const MIB: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct HistorySettings {
    pub(super) caps: Caps,
    /// The most bytes of copies that are kept.
    pub(super) total: u64,
    pub(super) keep: Duration,
    /// Whether what only undo needs is kept too: ignored files, credential files and past changes.
    pub(super) undo: bool,
    pub(super) walks: bool,
}

impl HistorySettings {
    pub(crate) fn new(project: &Project, policy: &Policy) -> Self {
        // A faulty key is reported with the config's other mistakes, and has its default.
        let caps: UndoCaps = policy.section("undo").unwrap_or_default();
        let total = caps.max_total_mib * MIB;
        Self {
            caps: Caps {
                file: caps.max_file_mib * MIB,
                // The other half is for what the files held earlier.
                checkpoint: total / 2,
            },
            total,
            keep: Duration::from_hours(caps.keep_days * 24),
            undo: policy.is_built_in_active("undo"),
            walks: project.git_dir.is_none() && policy.trust.holds(),
        }
    }

    pub(super) fn coverage(&self) -> Coverage {
        Coverage {
            walks: self.walks,
            ignored_files: self.undo,
        }
    }
}
