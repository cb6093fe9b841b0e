//! Which uncommitted files were only moved. A moved file is not lost, and stays whose it was.

use crate::tree::{Content, FileChange, NotKept, RenameIndex, Store};

/// Past this many new files, only those that were moved unchanged are found.
const MOST_COMPARED: usize = 2000;

#[derive(Default)]
pub(crate) struct Moves<'a>(Vec<(&'a FileChange, &'a str)>);

impl<'a> Moves<'a> {
    pub(crate) fn find(store: &Store, changes: impl Iterator<Item = &'a FileChange>) -> Self {
        let (arrived, mut gone): (Vec<&FileChange>, Vec<&FileChange>) =
            changes.partition(|change| change.after.exists());
        gone.retain(|change| change.replaces_uncommitted());
        let mut moves = Self::default();
        if gone.is_empty() {
            return moves;
        }
        let mut unmatched = Vec::new();
        for new in arrived {
            let mut same = gone.iter().filter(|old| is_unchanged_move(store, old, new));
            match same.find(|old| !moves.has_moved(&old.name)) {
                Some(old) => moves.0.push((old, &new.name)),
                None if !new.before.exists() => unmatched.push(new),
                None => {}
            }
        }
        gone.retain(|old| !moves.has_moved(&old.name));
        if !gone.is_empty() && unmatched.len() <= MOST_COMPARED {
            moves.add_similar(store, &gone, &unmatched);
        }
        moves
    }

    /// Each file that went, and the name that it has now.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&'a FileChange, &'a str)> {
        self.0.iter().copied()
    }

    pub(crate) fn has_moved(&self, name: &str) -> bool {
        self.0.iter().any(|(old, _)| old.name == name)
    }

    /// What cannot be loaded is matched with nothing. Its old name then counts as lost, which errs
    /// toward telling the person.
    fn add_similar(&mut self, store: &Store, gone: &[&'a FileChange], new: &[&'a FileChange]) {
        let _ = store.preload(new.iter().map(|it| (it.name.as_str(), &it.after)));
        let bytes = |name: &str, content| store.load(name, content).ok()?.bytes().cloned();
        let mut index = RenameIndex::default();
        for old in gone {
            if let Some(bytes) = bytes(&old.name, &old.before) {
                index.add_gone(&old.name, &bytes);
            }
        }
        for new in new {
            let former = bytes(&new.name, &new.after)
                .and_then(|bytes| index.former_name(&new.name, &bytes))
                .and_then(|former| gone.iter().find(|old| old.name == former));
            if let Some(old) = former {
                self.0.push((old, &new.name));
            }
        }
    }
}

fn is_unchanged_move(store: &Store, old: &FileChange, new: &FileChange) -> bool {
    let Content::NotKept { reason, stamp } = old.before else {
        return old.before == new.after;
    };
    if reason == NotKept::Folder {
        return new.after.why_not_kept() == Some(reason);
    }
    // With no copy, only its size is known.
    let path = store.project().path(&new.name);
    !new.before.exists() && path.metadata().is_ok_and(|it| it.len() == stamp.size)
}
