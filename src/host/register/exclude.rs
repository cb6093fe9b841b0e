//! Keeps a file that is for this machine alone out of git, without touching the project's
//! `.gitignore`.

use std::io;

use crate::base::files;
use crate::project::Project;

/// Stands above each line that hookd added, so that it never removes one of the user's.
const MARK: &str = "# hookd: for this machine alone\n";

/// Adds or removes hookd's line for a file in `info/exclude`, and says whether that changed
/// anything.
pub(crate) fn set(project: &Project, name: &str, excluded: bool) -> io::Result<bool> {
    let Some(path) = project
        .common_dir()
        .map(|folder| folder.join("info").join("exclude"))
    else {
        return Ok(false);
    };
    let mut bytes = files::read(&path)?.unwrap_or_default();
    let lines = format!("{MARK}/{}\n", escaped(name));
    match memchr::memmem::find(&bytes, lines.as_bytes()) {
        Some(at) if !excluded => {
            bytes.drain(at..at + lines.len());
        }
        None if excluded => {
            if bytes.last().is_some_and(|&last| last != b'\n') {
                bytes.push(b'\n');
            }
            bytes.extend(lines.bytes());
        }
        _ => return Ok(false),
    }
    files::write_atomic(&path, bytes)?;
    Ok(true)
}

/// A file's name as a pattern that matches it alone.
fn escaped(name: &str) -> String {
    let mut pattern = String::new();
    for letter in name.chars() {
        if matches!(letter, '*' | '?' | '[' | '\\') {
            pattern.push('\\');
        }
        pattern.push(letter);
    }
    pattern
}
