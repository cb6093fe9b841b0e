//! Installed packages are too many to copy, so a checkout links to them. A workspace's own packages
//! are installed as links into the work tree, and those must lead to the checkout's copy, or the
//! old code would be checked against the new.

use std::io;
use std::path::{Path, PathBuf};

use crate::base::paths;

/// The one dot folder in `node_modules` that is read. Tools write their caches in the others.
const PROGRAMS: &str = ".bin";

/// The packages in a `node_modules`, as `name` or `@scope/name`.
pub(super) fn packages(node_modules: &Path) -> io::Result<Vec<String>> {
    let mut found = Vec::new();
    for name in folders_in(node_modules)? {
        if !name.starts_with('@') {
            found.push(name);
            continue;
        }
        for inner in folders_in(&node_modules.join(&name))? {
            found.push(paths::join(&name, &inner));
        }
    }
    Ok(found)
}

fn folders_in(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if (name == PROGRAMS || !name.starts_with('.')) && entry.path().is_dir() {
            names.push(name);
        }
    }
    Ok(names)
}

/// Whether a folder is a Python environment.
pub(super) fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").exists()
}

/// Where the checkout's link for a folder of the work tree should lead.
pub(super) fn target(folder: &Path, root: &Path, checkout: &Path) -> PathBuf {
    let real = paths::real(folder);
    match paths::relative(&real, root) {
        Some(name)
            if !name.split('/').any(|part| part == "node_modules") && !is_environment(&real) =>
        {
            checkout.join(name)
        }
        _ => real,
    }
}
