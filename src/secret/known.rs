//! The generated values in the credential files of the project in which hookd runs. Nothing need
//! mark one of these for it to be hidden.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::found::{is_placeholder, looks_random};
use super::paths::is_credential_path;
use super::settings::secret_values;
use crate::base::{files, text};

/// No file of credentials comes near this size.
const BYTES_READ: u64 = 1 << 20;

static VALUES: LazyLock<Vec<String>> = LazyLock::new(read_values);

/// The credential files directly in a folder.
pub(crate) fn credential_files_in(folder: &Path) -> Vec<PathBuf> {
    // What cannot be listed, the agent's programs cannot list either.
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path());
    paths.filter(|it| is_credential_path(it)).collect()
}

/// The start of a regular file. A pipe or a device is never opened: reading one could block, or use
/// up its content.
pub(crate) fn start_of(path: &Path) -> std::io::Result<Option<String>> {
    if !path.is_file() {
        return Ok(None);
    }
    let bytes = files::read_start(path, BYTES_READ)?;
    Ok(bytes.map(|bytes| text::decode(&bytes).into_owned()))
}

/// Those that `text` may hold. Most texts have no word that could be one, and then no file is read.
pub(super) fn values_for(text: &str) -> &'static [String] {
    let mut words = text.split(|c: char| c.is_whitespace() || "=:/@'\"".contains(c));
    if words.any(looks_random) {
        &VALUES
    } else {
        &[]
    }
}

/// Those that `text` holds.
pub(crate) fn project_values_in(text: &str) -> impl Iterator<Item = &'static str> {
    let values = values_for(text).iter().map(String::as_str);
    values.filter(|value| !is_placeholder(value) && text.contains(*value))
}

fn read_values() -> Vec<String> {
    // With no folder there is no project.
    let Ok(here) = std::env::current_dir() else {
        return Vec::new();
    };
    let root = here.ancestors().find(|it| it.join(".git").exists());
    let folders = here
        .ancestors()
        .filter(|it| it.starts_with(root.unwrap_or(&here)));
    let mut values = Vec::new();
    for file in folders.flat_map(credential_files_in) {
        // A file that hookd may not read, the agent's programs may not either.
        if let Ok(Some(content)) = start_of(&file) {
            let generated = secret_values(&content).filter(|value| looks_random(value));
            values.extend(generated.map(str::to_owned));
        }
    }
    values
}
