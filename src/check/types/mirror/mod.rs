//! A copy of the project in hookd's state, in which a type checker can see the code as it was
//! before the turn, or write its output, without touching the work tree.
//!
//! Sources are copied, never linked, so that nothing can be written through to them. A mirror is
//! kept and brought up to date, which leaves unchanged files their times and the checker its
//! incremental state.

mod links;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::files::{self, Stamp};
use crate::base::{digest, paths, store};

/// Bounds the walk through ignored folders, which may hold a data set.
const MOST_ENTRIES: usize = 400_000;
const LARGEST_FILE: u64 = 32 << 20;

/// Which files a checker needs.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    /// Of those that git knows.
    pub listed: fn(&str) -> bool,
    /// Of those that it ignores: generated sources.
    pub ignored: fn(&str) -> bool,
}

/// What to mirror.
pub(crate) struct Source<'a> {
    pub root: &'a Path,
    /// The files that git knows, sorted.
    pub listed: &'a [String],
    pub needs: Needs,
    /// Files that are to differ from the work tree's: their content, or `None` to be absent.
    pub replaced: &'a HashMap<String, Option<Vec<u8>>>,
}

/// Where an entry of the mirror comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Origin {
    File(Stamp),
    /// The digest of a replacement.
    Replaced(String),
    Link(PathBuf),
}

/// Each entry's origin, and its own stamp when it was placed.
type Placed = BTreeMap<String, (Origin, Option<Stamp>)>;

impl Source<'_> {
    /// Makes `mirror` match this source.
    pub(crate) fn mirror_to(&self, mirror: &Path) -> io::Result<()> {
        // The record is missing while the mirror changes, so one that was left half done is started
        // afresh.
        let record = mirror.with_extension("json");
        let old: Placed = store::load(&record).cached().unwrap_or_default();
        files::remove(&record)?;
        if old.is_empty() {
            clear(mirror)?;
        }
        files::create_private_dir(mirror)?;

        let wanted = self.entries(mirror)?;
        for name in old.keys().filter(|name| !wanted.contains_key(*name)) {
            clear(&mirror.join(name))?;
        }
        let mut placed = Placed::new();
        for (name, origin) in wanted {
            let path = mirror.join(&name);
            let now = if matches!(origin, Origin::Link(_)) {
                None
            } else {
                Stamp::of(&path)
            };
            let untouched = old.get(&name).is_some_and(|(_, then)| *then == now);
            // The checker built this one from the mirror's sources. The work tree's copy was built
            // from others.
            if now.is_some()
                && !untouched
                && !self.is_listed(&name)
                && !self.replaced.contains_key(&name)
            {
                continue;
            }
            let stamp = if untouched && old[&name].0 == origin {
                now
            } else {
                self.place(&name, &origin, &path)?
            };
            placed.insert(name, (origin, stamp));
        }
        store::save(&record, &placed)
    }

    fn place(&self, name: &str, origin: &Origin, path: &Path) -> io::Result<Option<Stamp>> {
        clear(path)?;
        fs_err::create_dir_all(path.parent().unwrap_or(path))?;
        // Written and not copied: a copy keeps its time on some systems, and checkers go by times.
        match (origin, self.replaced.get(name)) {
            (Origin::Link(target), _) => return files::link_folder(target, path).map(|()| None),
            (_, Some(Some(content))) => fs_err::write(path, content)?,
            _ => files::read(&self.root.join(name))?
                .map_or(Ok(()), |content| fs_err::write(path, content))?,
        }
        Ok(Stamp::of(path))
    }

    fn entries(&self, mirror: &Path) -> io::Result<BTreeMap<String, Origin>> {
        let mut wanted = BTreeMap::new();
        let mut folders = vec![String::new()];
        let mut seen = 0;
        while let Some(folder) = folders.pop() {
            for entry in fs_err::read_dir(self.root.join(&folder))? {
                let entry = entry?;
                seen += 1;
                if seen > MOST_ENTRIES {
                    return Err(io::Error::other(format!(
                        "the project holds over {MOST_ENTRIES} files"
                    )));
                }
                let name = paths::join(&folder, &entry.file_name().to_string_lossy());
                let path = entry.path();
                let kind = entry.file_type()?;
                if !(kind.is_dir() || kind.is_symlink() && path.is_dir()) {
                    let stamp = self.is_needed(&name).then(|| Stamp::of(&path)).flatten();
                    let stamp = stamp.filter(|stamp| stamp.size <= LARGEST_FILE && path.is_file());
                    wanted.extend(stamp.map(|stamp| (name, Origin::File(stamp))));
                } else if paths::name(&name) == "node_modules" {
                    for package in links::packages(&path)? {
                        let target = links::target(&path.join(&package), self.root, mirror);
                        wanted.insert(paths::join(&name, &package), Origin::Link(target));
                    }
                } else if kind.is_symlink() || links::is_environment(&path) {
                    wanted.insert(name, Origin::Link(links::target(&path, self.root, mirror)));
                } else if self.is_worth_entering(&name, &path) {
                    folders.push(name);
                }
            }
        }
        for (name, content) in self.replaced {
            match content {
                Some(content) => wanted.insert(name.clone(), Origin::Replaced(digest::of(content))),
                None => wanted.remove(name),
            };
        }
        Ok(wanted)
    }

    fn is_listed(&self, name: &str) -> bool {
        self.listed
            .binary_search_by(|listed| listed.as_str().cmp(name))
            .is_ok()
    }

    fn is_needed(&self, name: &str) -> bool {
        let needs = if self.is_listed(name) {
            self.needs.listed
        } else {
            self.needs.ignored
        };
        needs(name) && !crate::secret::is_credential_path(Path::new(name))
    }

    /// Caches and other work trees are not. A submodule is listed under its own name.
    fn is_worth_entering(&self, name: &str, path: &Path) -> bool {
        let inside = format!("{name}/");
        let next = self.listed.partition_point(|listed| *listed <= inside);
        let holds_listed = self
            .listed
            .get(next)
            .is_some_and(|listed| listed.starts_with(&inside));
        let is_cache = [
            ".git",
            ".cache",
            "cache",
            ".turbo",
            "__pycache__",
            "coverage",
            "target",
        ]
        .contains(&paths::name(name));
        holds_listed
            || self.is_listed(name)
            || !(is_cache || path.join("CACHEDIR.TAG").exists() || path.join(".git").exists())
    }
}

/// Removes whatever is at a path. A link goes, and not what it leads to.
fn clear(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_file() => fs_err::remove_file(path),
        Ok(_) => fs_err::remove_dir_all(path),
        Err(error) if files::is_absent(&error) => Ok(()),
        Err(error) => Err(error),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    struct Scene {
        _folder: tempfile::TempDir,
        root: PathBuf,
        mirror: PathBuf,
    }

    impl Scene {
        fn new(names: &[&str]) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let base = paths::real(folder.path());
            let scene = Self {
                root: base.join("root"),
                mirror: base.join("mirror"),
                _folder: folder,
            };
            for name in names {
                files::write_atomic(&scene.root.join(name), "now").unwrap();
            }
            scene
        }

        fn mirror(&self, listed: &[&str], replaced: &[(&str, Option<&str>)]) {
            let listed: Vec<String> = listed.iter().map(|name| (*name).to_owned()).collect();
            let replaced = replaced
                .iter()
                .map(|(name, text)| ((*name).to_owned(), text.map(Vec::from)))
                .collect();
            let needs = Needs {
                listed: |_| true,
                ignored: |name| paths::extension(name) == "ts",
            };
            Source {
                root: &self.root,
                listed: &listed,
                needs,
                replaced: &replaced,
            }
            .mirror_to(&self.mirror)
            .unwrap();
        }

        fn read(&self, name: &str) -> Option<String> {
            files::read_text(&self.mirror.join(name)).unwrap()
        }
    }

    #[test]
    fn a_mirror_follows_its_replacements_and_leaves_the_rest_alone() {
        let listed = [".env", "added.ts", "edited.ts", "same.ts"];
        let scene = Scene::new(&[&listed[..], &["made/types.ts", "made/big.log"]].concat());
        scene.mirror(
            &listed,
            &[
                ("added.ts", None),
                ("edited.ts", Some("old")),
                ("gone.ts", Some("old")),
            ],
        );
        let names = [
            "added.ts",
            "edited.ts",
            "gone.ts",
            "made/types.ts",
            "made/big.log",
            ".env",
        ];
        let contents = || names.map(|name| scene.read(name).unwrap_or_default());
        assert_eq!(contents(), ["", "old", "old", "now", "", ""]);

        let same = Stamp::of(&scene.mirror.join("same.ts"));
        scene.mirror(&listed, &[]);
        assert_eq!(contents(), ["now", "now", "", "now", "", ""]);
        assert_eq!(Stamp::of(&scene.mirror.join("same.ts")), same);
    }

    #[test]
    fn a_workspace_link_leads_to_the_mirrors_own_package() {
        let scene = Scene::new(&["lib/index.ts", "node_modules/@org/other/index.ts"]);
        symlink("../../lib", scene.root.join("node_modules/@org/lib")).unwrap();
        scene.mirror(&["lib/index.ts"], &[("lib/index.ts", Some("old"))]);
        assert_eq!(scene.read("node_modules/@org/lib/index.ts").unwrap(), "old");
        assert_eq!(
            scene.read("node_modules/@org/other/index.ts").unwrap(),
            "now"
        );
    }

    #[test]
    fn what_the_checker_built_is_not_replaced_by_the_work_trees_build() {
        let scene = Scene::new(&["a.ts", "dist/a.d.ts"]);
        scene.mirror(&["a.ts"], &[]);
        std::fs::write(scene.mirror.join("dist/a.d.ts"), "built here").unwrap();
        for build in ["built there", "and again"] {
            std::fs::write(scene.root.join("dist/a.d.ts"), build).unwrap();
            scene.mirror(&["a.ts"], &[]);
            assert_eq!(scene.read("dist/a.d.ts").unwrap(), "built here");
        }
    }
}
