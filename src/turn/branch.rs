//! A branch as if it were one turn: all that differs from the commit where it began. It comes from
//! git alone, so a fresh clone needs no history.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::actor::Actor;
use super::settings::HistorySettings;
use super::view::{Changed, Owner, Turn};
use crate::base::clock;
use crate::git::Git;
use crate::outcome::Broken;
use crate::project::Project;
use crate::tree::{Content, Copier, Standing, Store};

impl Turn {
    /// What the work tree has gained since the commit `base`, committed or not.
    pub(crate) fn since_commit(
        project: &Project,
        git: &Git,
        base: &str,
        settings: HistorySettings,
    ) -> Result<Self, Broken> {
        let store = Arc::new(Store::new(project));
        let status = git.status()?;
        let mut old = BTreeMap::new();
        let mut new = BTreeMap::new();
        for (name, change) in git.differences(Some(base), "HEAD")? {
            old.insert(name.clone(), Content::in_commit(change.old));
            new.insert(name, Content::in_commit(change.new));
        }
        let mut copier = Copier::new(&store, settings.caps);
        // A name that ends with a slash is another repository.
        for entry in status.entries.iter().filter(|it| !it.path.ends_with('/')) {
            let committed = || Content::in_commit(entry.committed.clone());
            old.entry(entry.path.clone()).or_insert_with(committed);
            let on_disk = copier.entry(&entry.path, Standing::Changed, None);
            new.insert(entry.path.clone(), on_disk.content);
        }
        new.retain(|name, content| old[name] != *content);
        // The work is finished, and not this run's own: it is judged, and no formatter rewrites it.
        let changes = new.into_iter().map(|(name, content)| Changed {
            name,
            owner: Owner::Delegated,
            content,
        });
        let actor = Actor {
            // So that no check finds the notes of an earlier run.
            turn: clock::now().to_string(),
            ..Actor::person()
        };
        Ok(Self::with_store(store, &actor, settings).with_changes(changes.collect(), old))
    }
}
