//! A folder in which a tool keeps its incremental state, for one target in one place.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;

use tempfile::TempDir;

use super::place::Place;
use super::setup::Setup;
use crate::base::files::{self, Stamp};
use crate::base::{digest, paths, store};
use crate::outcome::{Broken, BrokenKind};
use crate::state;

/// Its holder has it alone until it is dropped.
pub(super) struct CacheFolder {
    pub path: PathBuf,
    _lock: Option<File>,
    _temporary: Option<TempDir>,
}

impl CacheFolder {
    pub(super) fn take(setup: &Setup, place: &Place) -> Result<Self, Broken> {
        let target = setup.target;
        let config = target.config.as_deref().unwrap_or_default();
        let key = digest::of_all([setup.tool.id, place.role(), &target.folder, config]);
        let in_state = setup.project().state(&state::TOOL_CACHES).and_then(|all| {
            let folder = all.join(key);
            let lock = files::lock_before(&folder.join("lock"), Some(setup.patience.deadline))?;
            files::create_private_dir(&folder.join("cache"))?;
            // This marks the folder as in use, which keeps it from expiring.
            files::write_private(&folder.join("used"), "")?;
            Ok((paths::real(&folder).join("cache"), lock))
        });
        match in_state {
            Ok((path, Some(lock))) => Ok(Self {
                path,
                _lock: Some(lock),
                _temporary: None,
            }),
            Ok((_, None)) => Err(Broken::new(
                BrokenKind::TimedOut,
                "another agent's check of this work tree ran until time was up",
                "Raise the hook's `timeout`.",
            )),
            // A verdict must not depend on state that can be written.
            Err(_) => {
                let temporary = files::private_temp_folder()?;
                Ok(Self {
                    path: paths::real(temporary.path()),
                    _lock: None,
                    _temporary: Some(temporary),
                })
            }
        }
    }

    /// Empties it if one of these files has changed within the second, and to the size, that it had
    /// at the last run. A cache such as mypy's would take it for unchanged.
    pub(super) fn guard_against_quick_edits(
        &self,
        place: &Place,
        names: &[String],
    ) -> Result<(), Broken> {
        let record = self.path.join("hookd-seen.json");
        let before: BTreeMap<String, Stamp> = store::load(&record).cached().unwrap_or_default();
        let is_deceptive = before.iter().any(|(name, then)| {
            Stamp::of(&place.path(name)).is_some_and(|now| {
                now != *then && now.size == then.size && now.millis() / 1000 == then.millis() / 1000
            })
        });
        if is_deceptive {
            files::remove_all(&self.path)?;
        }
        let mut now = BTreeMap::new();
        for name in names {
            now.extend(Stamp::of(&place.path(name)).map(|stamp| (name, stamp)));
        }
        Ok(store::save(&record, &now)?)
    }
}
