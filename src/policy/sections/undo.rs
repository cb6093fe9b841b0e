//! The `[undo]` table: how much the history keeps, and for how long.

use serde::Deserialize;

use crate::policy::key::{Key, Shape};

pub(crate) const KEYS: &[Key] = &[
    Key::new(
        "max-file-mib",
        Shape::Integer(1, 1024),
        "The largest file that is saved, in MiB. 32 unless given",
    ),
    Key::new(
        "max-total-mib",
        Shape::Integer(1, 1 << 20),
        "How much is saved for one work tree, in MiB. 1024 unless given",
    ),
    Key::new(
        "keep-days",
        Shape::Integer(1, 3650),
        "For how many days a change can be undone. 14 unless given",
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct UndoCaps {
    pub max_file_mib: u64,
    pub max_total_mib: u64,
    pub keep_days: u64,
}

impl Default for UndoCaps {
    fn default() -> Self {
        Self {
            max_file_mib: 32,
            max_total_mib: 1024,
            keep_days: 14,
        }
    }
}
