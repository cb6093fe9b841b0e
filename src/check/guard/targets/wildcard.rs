//! Shell wildcards. An agent's patterns may be malformed, and are used once: so they are matched,
//! never compiled.

use crate::base::paths;

pub(crate) const MOST_MATCHES: usize = 1000;

/// `*`, `?` and `[…]`, where `*` crosses slashes as it does for `find -path` and git.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    let mut pattern = pattern;
    let mut text = text;
    let mut last_star = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            last_star = Some((rest, text));
            continue;
        }
        let Some(c) = text.chars().next() else {
            return pattern.is_empty();
        };
        if let Some(rest) = step(pattern, c) {
            pattern = rest;
            text = &text[c.len_utf8()..];
        } else if let Some((after_star, from)) = last_star {
            pattern = after_star;
            text = &from[from.chars().next().map_or(0, char::len_utf8)..];
            last_star = Some((pattern, text));
        } else {
            return false;
        }
    }
}

/// The rest of the pattern, if its first item matches `c`.
fn step(pattern: &str, c: char) -> Option<&str> {
    if let Some((class, rest)) = pattern
        .strip_prefix('[')
        .and_then(|inside| inside.split_once(']'))
    {
        let members: Vec<char> = class.trim_start_matches(['!', '^']).chars().collect();
        let in_range = members
            .windows(3)
            .any(|range| range[1] == '-' && (range[0]..=range[2]).contains(&c));
        return ((in_range || members.contains(&c)) != class.starts_with(['!', '^']))
            .then_some(rest);
    }
    pattern.strip_prefix(['?', c])
}

/// Windows and its shells ignore letter case.
fn names_file(pattern: &str, name: &str) -> bool {
    if cfg!(windows) {
        matches(&pattern.to_lowercase(), &name.to_lowercase())
    } else {
        matches(pattern, name)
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

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn wildcards_match_as_in_a_shell() {
        for (pattern, matched, missed) in [
            ("*.log", "a/b.log", "a.logs"),
            (".[!.]*", ".git", ".."),
            ("a?[0-9]", "a한7", "a7"),
            ("[", "[", "a"),
            ("*a*b", "aab", "aba"),
        ] {
            assert!(matches(pattern, matched), "{pattern}");
            assert!(!matches(pattern, missed), "{pattern}");
        }
    }
}
