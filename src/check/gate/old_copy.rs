//! A copy of the project with some files as they were, in which steps can run. The gate's baseline
//! and `test-proof` both use it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use super::classify::Rewrite;
use super::execute::{Execution, ReadyStep, Site, TestFilter};
use crate::base::{env, paths};
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::kind::FileKind;
use crate::tree::{Checkout, CheckoutPlan, Replacements, Selection};

/// Ignored files that tests often need beside code: local settings and compiled extensions.
const IGNORED_EXTENSIONS: [&str; 8] = ["json", "toml", "yaml", "yml", "ini", "so", "pyd", "node"];
/// Variables that tell a runtime where to look for code.
const SEARCH_PATHS: [&str; 5] = [
    "PYTHONPATH",
    "NODE_PATH",
    "RUBYLIB",
    "BUNDLE_GEMFILE",
    "GOWORK",
];
/// The copy links to the work tree's installed packages, which a launcher must not bring up to date
/// for it. Python's bytecode goes by size and whole seconds, and would outlast a quick change.
const SETTINGS: [(&str, &str); 4] = [
    ("UV_NO_SYNC", "1"),
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

pub(super) struct OldCopy<'a> {
    project: &'a Project,
    checkout: Checkout,
    env: Vec<(String, String)>,
    deadline: Instant,
}

impl<'a> OldCopy<'a> {
    pub(super) fn new(
        project: &'a Project,
        replaced: &Replacements,
        deadline: Instant,
    ) -> Result<Self, Broken> {
        let plan = CheckoutPlan {
            key: "gate",
            selection: Selection::Matching {
                known: &project.files()?,
                takes_known: &|_| true,
                takes_ignored: &is_needed_though_ignored,
            },
            replaced,
            deadline,
        };
        let checkout = Checkout::update(project, &plan)?;
        let env = variables(project, &checkout, replaced)?;
        Ok(Self {
            project,
            checkout,
            env,
            deadline,
        })
    }

    pub(super) fn execute(&self, ready: &ReadyStep, filter: Option<&TestFilter>) -> Execution {
        let site = Site {
            project: self.project,
            root: &self.checkout.root,
            env: &self.env,
            deadline: Some(self.deadline),
            rewrite: &Rewrite::default(),
        };
        ready.execute(site, filter)
    }
}

/// Build output is left out: it was made from the new code.
fn is_needed_though_ignored(name: &str) -> bool {
    match FileKind::from_path(name) {
        FileKind::BuildOutput | FileKind::Docs => false,
        FileKind::Other => IGNORED_EXTENSIONS.contains(&paths::extension(name).as_str()),
        _ => true,
    }
}

/// What makes a runner load the copy's code, and leave the work tree's packages and builds alone.
fn variables(
    project: &Project,
    checkout: &Checkout,
    replaced: &Replacements,
) -> Result<Vec<(String, String)>, Broken> {
    let mut variables = Vec::from(SETTINGS.map(|(name, value)| (name.into(), value.into())));
    let target = paths::slashed(&checkout.path("target"));
    variables.push(("CARGO_TARGET_DIR".to_owned(), target));
    for name in SEARCH_PATHS {
        let mut folders: Vec<PathBuf> = Vec::new();
        if name == "PYTHONPATH" {
            let roots = import_roots(project, replaced);
            folders.extend(roots.iter().map(|root| checkout.path(root)));
        }
        for folder in env::get_os(name).iter().flat_map(std::env::split_paths) {
            match project.relative(&folder) {
                Some(inside) => folders.push(checkout.path(&inside)),
                None => folders.push(folder),
            }
        }
        if !folders.is_empty() {
            let value = std::env::join_paths(folders).map_err(std::io::Error::other)?;
            variables.push((name.to_owned(), value.to_string_lossy().into_owned()));
        }
    }
    Ok(variables)
}

/// The folders from which Python would import the replaced files. An editable install leads to the
/// work tree's, and `PYTHONPATH` comes before it.
fn import_roots(project: &Project, replaced: &Replacements) -> BTreeSet<String> {
    let is_root = |folder: &&str| {
        let has = |name| project.has_file(&paths::join(folder, name));
        let has_manifest = has("pyproject.toml") || has("setup.py");
        has_manifest || (matches!(paths::name(folder), "" | "src" | "lib") && !has("__init__.py"))
    };
    let mut roots = BTreeSet::new();
    for name in replaced.keys() {
        let folder = paths::folder(name);
        let is_package = |folder: &str| project.has_file(&paths::join(folder, "__init__.py"));
        let above = || paths::upward(folder);
        let outermost_package = above().filter(|it| !it.is_empty() && is_package(it)).last();
        if outermost_package.is_some() || paths::extension(name) == "py" {
            roots.extend(above().find(is_root).map(str::to_owned));
        }
        if FileKind::from_path(name) == FileKind::Source {
            roots.extend(outermost_package.map(|it| paths::folder(it).to_owned()));
        }
    }
    roots
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::scratch;

    #[test]
    fn python_is_shown_the_folder_that_a_changed_file_is_imported_from() {
        let (_folder, project) = scratch(&[
            ("api/pyproject.toml", ""),
            ("api/src/shop/__init__.py", ""),
            ("python/till/__init__.py", ""),
        ]);
        for (changed, expected) in [
            ("api/src/shop/cart/sum.py", &["api/src"][..]),
            ("api/src/shop/prices.json", &["api/src"]),
            ("api/tool.py", &["api"]),
            ("python/till/a.py", &["", "python"]),
            ("scripts/json.py", &[""]),
            ("web/a.ts", &[]),
        ] {
            let replaced = Replacements::from([(changed.to_owned(), None)]);
            let roots = Vec::from_iter(import_roots(&project, &replaced));
            assert_eq!(roots, expected, "{changed}");
        }
    }
}
