//! A copy of the project in hookd's state, in which a tool can see other content, or write its
//! output, without touching the work tree.
//!
//! Sources are copied, never linked, so that nothing can be written through to them. Installed
//! packages are linked. A checkout is kept and brought up to date, which leaves unchanged files
//! their times and a tool its incremental state. It never holds a credential file.

mod links;
mod wanted;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

pub(crate) use self::wanted::Selection;
use self::wanted::{EntryOrigin, Wanted};
use crate::base::files::{self, Stamp};
use crate::base::{digest, paths, store};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;
use crate::state;

/// Files that are to differ from the work tree's: their content, or `None` to be absent.
pub(crate) type Replacements = BTreeMap<String, Option<Arc<[u8]>>>;

pub(crate) struct CheckoutPlan<'a> {
    /// Names the checkout among the project's. Its next use starts from what this one left.
    pub key: &'a str,
    pub selection: Selection<'a>,
    pub replaced: &'a Replacements,
    /// How long to wait while another event uses it.
    pub deadline: Instant,
}

/// Its holder has it alone until it is dropped.
pub(crate) struct Checkout {
    /// What stands for the project's root, with links resolved.
    pub root: PathBuf,
    _lock: Option<File>,
    _temporary: Option<TempDir>,
}

#[derive(Serialize, Deserialize)]
struct Placed {
    origin: EntryOrigin,
    /// The checkout's own file, when it was placed.
    stamp: Option<Stamp>,
}

impl Checkout {
    pub(crate) fn update(project: &Project, plan: &CheckoutPlan) -> Result<Self, Broken> {
        let checkout = Self::reserve(project, plan)?;
        checkout.fill(project, plan)?;
        Ok(checkout)
    }

    /// The path that stands for one of the project's files.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root
            .join(paths::from_slashed(name))
            .components()
            .collect()
    }

    fn reserve(project: &Project, plan: &CheckoutPlan) -> Result<Self, Broken> {
        let in_state = project.state(&state::CHECKOUTS).and_then(|checkouts| {
            let folder = checkouts.join(digest::of(plan.key));
            let lock = files::lock_before(&folder.join("lock"), Some(plan.deadline))?;
            Ok((folder, lock))
        });
        let (folder, lock, temporary) = match in_state {
            Ok((folder, Some(lock))) => (folder, Some(lock), None),
            Ok((_, None)) => {
                return Err(Broken::new(
                    BrokenKind::TimedOut,
                    "another agent's check kept the copy of this project until time ran out",
                    "Raise the hook's `timeout`.",
                ));
            }
            // A verdict must not depend on state that can be written.
            Err(_) => {
                let temporary = files::private_temp_folder()?;
                (temporary.path().to_owned(), None, Some(temporary))
            }
        };
        Ok(Self {
            root: paths::real(&folder).join("tree"),
            _lock: lock,
            _temporary: temporary,
        })
    }

    fn fill(&self, project: &Project, plan: &CheckoutPlan) -> io::Result<()> {
        // The record is missing while the checkout changes, so one left half done starts afresh.
        let record = self.root.with_extension("json");
        let old: BTreeMap<String, Placed> = store::load(&record).cached().unwrap_or_default();
        files::remove(&record)?;
        if old.is_empty() {
            files::remove_all(&self.root)?;
        }
        // This ends a tool's search for ignore files, which would go on into the user's home.
        files::create_private_dir(&self.root.join(".git"))?;

        let wanted = self.wanted(project, plan)?;
        for name in old.keys().filter(|name| !wanted.contains_key(*name)) {
            files::remove_all(&self.path(name))?;
        }
        let mut placed = BTreeMap::new();
        for (name, origin) in wanted {
            let now = match origin {
                EntryOrigin::Link(_) => None,
                _ => Stamp::of(&self.path(&name)),
            };
            let untouched = old.get(&name).filter(|placed| placed.stamp == now);
            // A tool built this one from the checkout's sources, and the work tree's from others.
            let was_built_here = now.is_some()
                && untouched.is_none()
                && !plan.selection.is_source(&name)
                && !plan.replaced.contains_key(&name);
            if was_built_here {
                continue;
            }
            let stamp = match untouched {
                Some(placed) if placed.origin == origin => now,
                _ => self.place(project, plan, &name, &origin)?,
            };
            placed.insert(name, Placed { origin, stamp });
        }
        store::save(&record, &placed)
    }

    fn wanted(
        &self,
        project: &Project,
        plan: &CheckoutPlan,
    ) -> io::Result<BTreeMap<String, EntryOrigin>> {
        let mut wanted = Wanted {
            project,
            checkout: &self.root,
            entries: BTreeMap::new(),
        };
        wanted.add(plan.selection, plan.replaced.keys())?;
        let mut entries = wanted.entries;
        for (name, content) in plan.replaced {
            match content {
                Some(bytes) => {
                    entries.insert(name.clone(), EntryOrigin::Replaced(digest::of(bytes)))
                }
                None => entries.remove(name),
            };
        }
        // What lies below a link would be written into the work tree, and so would a name that
        // leads out of the checkout.
        let links: Vec<String> = entries
            .iter()
            .filter(|(_, origin)| matches!(origin, EntryOrigin::Link(_)))
            .map(|(name, _)| name.clone())
            .collect();
        entries.retain(|name, _| {
            paths::is_plainly_relative(name)
                && !paths::upward(paths::folder(name))
                    .any(|folder| links.binary_search_by(|it| it.as_str().cmp(folder)).is_ok())
        });
        Ok(entries)
    }

    fn place(
        &self,
        project: &Project,
        plan: &CheckoutPlan,
        name: &str,
        origin: &EntryOrigin,
    ) -> io::Result<Option<Stamp>> {
        let path = self.path(name);
        files::remove_all(&path)?;
        fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
        let source = project.path(name);
        match (origin, plan.replaced.get(name)) {
            (EntryOrigin::Link(target), _) => {
                files::link_folder(target, &path)?;
                return Ok(None);
            }
            (_, Some(Some(bytes))) => write_like(&path, bytes, &source)?,
            // It may have gone since it was listed.
            _ => match files::read(&source)? {
                Some(bytes) => write_like(&path, &bytes, &source)?,
                None => return Ok(None),
            },
        }
        Ok(Stamp::of(&path))
    }
}

/// Written and not copied: a copy keeps its time on some systems, and tools go by times.
fn write_like(path: &Path, bytes: &[u8], model: &Path) -> io::Result<()> {
    fs_err::write(path, bytes)?;
    // A script stays one. A file that the work tree no longer has is a plain file.
    if cfg!(unix)
        && let Ok(metadata) = model.metadata()
    {
        fs_err::set_permissions(path, metadata.permissions())?;
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests;
