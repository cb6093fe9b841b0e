//! A project's packages, the workspaces that they form, and which depends on which.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::ecosystem::{Ecosystem, PackageManager};
use super::manifest::{self, Dependency, Manifest, Workspace};
use super::{Project, kind};
use crate::base::paths;
use crate::outcome::Broken;
use crate::shell::join_path;

/// A folder with manifests of one ecosystem, which are taken together.
#[derive(Debug, Default)]
pub(crate) struct Package {
    /// From the project's root, which is the empty name.
    pub folder: String,
    pub name: Option<String>,
    pub dependencies: Vec<Dependency>,
    /// Set if this is the top of a workspace.
    pub workspace: Option<Workspace>,
    /// Why one of its manifests could not be read, so that the rest may be incomplete.
    pub unreadable: Option<Broken>,
}

/// All the packages of one ecosystem, each before those that lie inside it.
pub(crate) struct Packages {
    ecosystem: Ecosystem,
    by_folder: BTreeMap<String, Package>,
}

/// The file that pins a package's dependencies.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct LockFile {
    pub path: String,
    pub manager: &'static PackageManager,
}

impl Packages {
    /// Reads the manifests among a project's `files`, less other people's and those of fixtures.
    pub(crate) fn load(project: &Project, files: &[String], ecosystem: Ecosystem) -> Self {
        let mut by_folder: BTreeMap<String, Package> = BTreeMap::new();
        for path in files {
            if manifest::ecosystem(path) != Some(ecosystem) || kind::is_foreign(path) {
                continue;
            }
            // git lists a file that has been deleted, until that is staged.
            let Some(read) = Manifest::read(project, path).transpose() else {
                continue;
            };
            let folder = manifest::package_folder(path);
            let package = by_folder.entry(folder.to_owned()).or_default();
            folder.clone_into(&mut package.folder);
            match read {
                Ok(manifest) => package.take_in(manifest),
                Err(broken) => package.unreadable = Some(broken),
            }
            if ecosystem == Ecosystem::Gradle {
                package.name = Some(paths::name(folder).to_owned());
            }
        }
        Self {
            ecosystem,
            by_folder,
        }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Package> {
        self.by_folder.values()
    }

    /// The nearest package at or above a file or a folder.
    pub(crate) fn holding(&self, path: &str) -> Option<&Package> {
        paths::upward(path).find_map(|above| self.by_folder.get(above))
    }

    /// The top of the workspace that a package is a member of.
    pub(crate) fn workspace_of(&self, package: &Package) -> Option<&Package> {
        // Only Maven's workspaces nest. Elsewhere a package with members is nobody's member.
        if package.workspace.is_some() && self.ecosystem != Ecosystem::Maven {
            return None;
        }
        let mut above = paths::upward(&package.folder).skip(1);
        let parent = above.find_map(|folder| {
            let parent = self.by_folder.get(folder)?;
            let below = package.folder[folder.len()..].trim_start_matches('/');
            parent.workspace.as_ref()?.includes(below).then_some(parent)
        })?;
        Some(self.workspace_of(parent).unwrap_or(parent))
    }

    /// Where a whole build starts: the tops of workspaces, and the packages that are in none.
    pub(crate) fn tops(&self) -> impl Iterator<Item = &Package> {
        self.all().filter(|it| self.workspace_of(it).is_none())
    }

    /// The members of the workspace that has this top.
    pub(crate) fn members<'a>(&'a self, top: &'a Package) -> impl Iterator<Item = &'a Package> {
        self.all().filter(|package| {
            let own_top = self.workspace_of(package);
            own_top.is_some_and(|own_top| own_top.folder == top.folder)
        })
    }

    /// The packages that depend, at any remove, on one that holds one of these files, less those
    /// that hold one themselves.
    pub(crate) fn dependants<T: AsRef<str>>(&self, changed_files: &[T]) -> Vec<&Package> {
        let users = self.users();
        let holders = changed_files.iter();
        let holders = holders.filter_map(|file| self.holding(file.as_ref()));
        let mut waiting: Vec<&str> = holders.map(|package| package.folder.as_str()).collect();
        let mut seen: HashSet<&str> = waiting.iter().copied().collect();
        let mut dependants = Vec::new();
        while let Some(folder) = waiting.pop() {
            for user in users.get(folder).into_iter().flatten() {
                if seen.insert(&user.folder) {
                    waiting.push(&user.folder);
                    dependants.push(*user);
                }
            }
        }
        dependants.sort_by_key(|package| &package.folder);
        dependants
    }

    /// For each package's folder, the packages that depend on it directly, by its name or its path.
    fn users(&self) -> HashMap<&str, Vec<&Package>> {
        let mut by_name: HashMap<String, Vec<&str>> = HashMap::new();
        for package in self.all() {
            if let Some(name) = &package.name {
                let namesakes = by_name.entry(self.ecosystem.normalize(name)).or_default();
                namesakes.push(&package.folder);
            }
        }
        let mut users: HashMap<&str, Vec<&Package>> = HashMap::new();
        for user in self.all() {
            // The top of a workspace does not need what it only offers its members.
            let is_top = user.workspace.is_some();
            let needed = user.dependencies.iter();
            for dependency in needed.filter(|it| !(is_top && it.is_for_others)) {
                let named = by_name.get(&self.ecosystem.normalize(&dependency.name));
                let named = named.into_iter().flatten().copied();
                for used in named.chain(self.at_path_of(dependency, user)) {
                    users.entry(used).or_default().push(user);
                }
            }
        }
        users
    }

    /// The folder of the package that a dependency gives by its path.
    fn at_path_of(&self, dependency: &Dependency, user: &Package) -> Option<&str> {
        let from_root = join_path(&format!("/{}", user.folder), dependency.folder.as_ref()?);
        let used = self.by_folder.get(from_root.trim_start_matches('/'))?;
        Some(&used.folder)
    }

    /// The lock file of a package's workspace, or else its own.
    pub(crate) fn lock_file(&self, project: &Project, package: &Package) -> Option<LockFile> {
        let top = match self.ecosystem {
            // Each module has its own sums, in a workspace too.
            Ecosystem::Go => None,
            _ => self.workspace_of(package),
        };
        for holder in top.into_iter().chain([package]) {
            let folder = project.path(&holder.folder);
            let Some(manager) = PackageManager::shown_in(project, &folder, self.ecosystem) else {
                continue;
            };
            let mut names = manager.lock_files.iter();
            if let Some(name) = names.find(|name| folder.join(name).is_file()) {
                let path = paths::join(&holder.folder, name);
                return Some(LockFile { path, manager });
            }
        }
        None
    }
}

impl Package {
    fn take_in(&mut self, manifest: Manifest) {
        self.name = self.name.take().or(manifest.name);
        self.dependencies.extend(manifest.dependencies);
        if let Some(more) = manifest.workspace {
            let workspace = self.workspace.get_or_insert_default();
            workspace.members.extend(more.members);
            workspace.excluded.extend(more.excluded);
            workspace.takes_all_below |= more.takes_all_below;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::scratch;

    fn load(project: &Project, ecosystem: Ecosystem) -> Packages {
        Packages::load(project, &project.files().unwrap(), ecosystem)
    }

    fn folders<'a>(packages: impl IntoIterator<Item = &'a Package>) -> Vec<&'a str> {
        packages.into_iter().map(|it| it.folder.as_str()).collect()
    }

    #[test]
    fn each_ecosystem_has_its_own_rule_for_members() {
        let module = |name: &str| format!("<modules><module>{name}</module></modules>");
        let cargo = "[workspace]\nmembers = ['a']\nexclude = ['fuzz']";
        let uv = "[tool.uv.workspace]\nmembers = ['libs/*']\nexclude = ['libs/old']";
        let (_folder, project) = scratch(&[
            ("package.json", "{}"),
            ("pnpm-workspace.yaml", "packages: ['apps/**', '!**/old/**']"),
            ("apps/x/web/package.json", "{}"),
            ("apps/old/package.json", "{}"),
            ("tests/fixtures/package.json", "{}"),
            ("Cargo.toml", cargo),
            ("unlisted/Cargo.toml", ""),
            ("fuzz/a/Cargo.toml", ""),
            ("own/Cargo.toml", "[workspace]"),
            ("pyproject.toml", uv),
            ("libs/a/pyproject.toml", ""),
            ("libs/a/inner/pyproject.toml", ""),
            ("libs/old/pyproject.toml", ""),
            ("requirements/dev.txt", ""),
            ("go.work", "use (\n\t./a\n)"),
            ("a/go.mod", ""),
            ("b/go.mod", ""),
            ("pom.xml", &module("a")),
            ("a/pom.xml", &module("b")),
            ("a/b/pom.xml", "<project/>"),
            ("settings.gradle", ""),
            ("a/build.gradle", ""),
        ]);
        for (ecosystem, tops) in [
            (Ecosystem::Node, &["", "apps/old"][..]),
            (Ecosystem::Cargo, &["", "fuzz/a", "own"]),
            (Ecosystem::Python, &["", "libs/a/inner", "libs/old"]),
            (Ecosystem::Go, &["", "b"]),
            (Ecosystem::Maven, &[""]),
            (Ecosystem::Gradle, &[""]),
        ] {
            let packages = load(&project, ecosystem);
            assert_eq!(folders(packages.tops()), tops, "{ecosystem:?}");
        }
    }

    #[test]
    fn dependants_are_found_at_any_remove_by_name_or_path() {
        let (_folder, project) = scratch(&[
            (
                "core/package.json",
                r#"{"name": "core", "devDependencies": {"ui": "*"}}"#,
            ),
            (
                "ui/package.json",
                r#"{"name": "ui", "dependencies": {"core": "workspace:*"}}"#,
            ),
            (
                "web/package.json",
                r#"{"dependencies": {"other-name": "file:../ui"}}"#,
            ),
            (
                "apart/package.json",
                r#"{"dependencies": {"left-fold": "1"}}"#,
            ),
        ]);
        let packages = load(&project, Ecosystem::Node);
        assert_eq!(
            folders(packages.dependants(&["core/src/a.ts"])),
            ["ui", "web"]
        );
        assert!(packages.dependants(&["web/a.ts", "README.md"]).is_empty());
    }

    #[test]
    fn a_member_has_its_workspaces_lock_file_and_a_stranger_none() {
        let top = r#"{"workspaces": {"packages": ["a"]}, "packageManager": "npm@10"}"#;
        let (_folder, project) = scratch(&[
            ("package.json", top),
            ("package-lock.json", ""),
            ("yarn.lock", ""),
            ("a/package.json", "{}"),
            ("b/package.json", "{"),
        ]);
        let packages = load(&project, Ecosystem::Node);
        let member = packages.holding("a/package.json").unwrap();
        let lock_file = packages.lock_file(&project, member).unwrap();
        assert_eq!(lock_file.path, "package-lock.json");
        assert_eq!(lock_file.manager.install, "npm install");

        let stranger = packages.holding("b/package.json").unwrap();
        assert_eq!(packages.lock_file(&project, stranger), None);
        assert!(stranger.unreadable.is_some());
    }
}
