//! The files that a shell makes of a wildcard.

use crate::base::{glob, paths};

pub(crate) const MOST_MATCHES: usize = 1000;

/// Windows and its shells ignore letter case.
fn names_file(pattern: &str, name: &str) -> bool {
    if cfg!(windows) {
        glob::wildcard_matches(&pattern.to_lowercase(), &name.to_lowercase())
    } else {
        glob::wildcard_matches(pattern, name)
    }
}

/// The existing paths that an absolute pattern names. Only a pattern that starts with a dot matches
/// a dotfile.
pub(crate) fn expand(pattern: &str) -> Vec<String> {
    let mut parts = pattern.split('/');
    let mut found: Vec<String> = parts.next().map(String::from).into_iter().collect();
    for part in parts {
        let mut next = Vec::new();
        for folder in &found {
            let literal = format!("{folder}/{part}");
            // A name such as `[id]` is more often meant as it stands.
            if !part.contains(['*', '?', '[']) || paths::native(&literal).exists() {
                next.push(literal);
                continue;
            }
            // What cannot be listed, the shell cannot expand either.
            let entries = std::fs::read_dir(paths::native(&format!("{folder}/")))
                .into_iter()
                .flatten()
                .flatten();
            let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
            let names = names.filter(|name| {
                (part.starts_with('.') || !name.starts_with('.')) && names_file(part, name)
            });
            next.extend(
                names
                    .take(MOST_MATCHES.saturating_sub(next.len()))
                    .map(|name| format!("{folder}/{name}")),
            );
        }
        found = next;
    }
    found.retain(|path| paths::native(path).symlink_metadata().is_ok());
    found.sort_unstable();
    found
}
