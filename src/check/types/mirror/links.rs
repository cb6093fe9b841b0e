//! Installed packages are too many to copy, so a mirror links to them. A workspace's own packages
//! are installed as links into the work tree, and those must lead to the mirror's copy, or the old
//! code would be checked against the new.

use std::io;
use std::path::{Path, PathBuf};

use crate::base::paths;

/// The packages in a `node_modules`, as `name` or `@scope/name`. Its dot folders are where tools
/// write.
pub(crate) fn packages(node_modules: &Path) -> io::Result<Vec<String>> {
    let mut found = Vec::new();
    for name in folders_in(node_modules)? {
        if name.starts_with('@') {
            found.extend(
                folders_in(&node_modules.join(&name))?
                    .iter()
                    .map(|inner| paths::join(&name, inner)),
            );
        } else {
            found.push(name);
        }
    }
    Ok(found)
}

fn folders_in(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        names.extend((!name.starts_with('.') && entry.path().is_dir()).then_some(name));
    }
    Ok(names)
}

/// Whether a folder is a Python environment.
pub(crate) fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").exists()
}

/// Where the mirror's link for a folder of the work tree should lead.
pub(crate) fn target(folder: &Path, root: &Path, mirror: &Path) -> PathBuf {
    let real = paths::real(folder);
    let is_source = |name: &String| {
        !name.split('/').any(|part| part == "node_modules") && !is_environment(&real)
    };
    paths::relative(&real, root)
        .filter(is_source)
        .map_or_else(|| real.clone(), |name| mirror.join(name))
}
