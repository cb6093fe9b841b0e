//! Dependencies that a manifest asks for in an older version than before.

use std::cmp::Ordering;

use super::lines::{Line, Topic};
use crate::check::weakening::{FileChange, excerpt};
use crate::outcome::Broken;
use crate::project::kind;
use crate::project::manifest::{self, Manifest};

/// The numbers of a version, the major one first.
type Version = Vec<u64>;

pub(super) fn applies_to(path: &str) -> bool {
    manifest::ecosystem(path).is_some() && !kind::is_foreign(path)
}

pub(super) fn lowered(change: &FileChange) -> Result<Vec<Line>, Broken> {
    let path = &change.path;
    let mut lines = Vec::new();
    let (true, Some(before), Some(after)) = (applies_to(path), &change.before, &change.after)
    else {
        return Ok(lines);
    };
    // A manifest that could not be read asked for nothing.
    let Ok(before) = Manifest::parse(path, before) else {
        return Ok(lines);
    };
    let after = Manifest::parse(path, after)?.dependencies;
    // Letting others use an older version lowers nothing here.
    for old in before.dependencies.iter().filter(|it| !it.is_for_others) {
        // A name may be listed once for each platform.
        let mut successors = after
            .iter()
            .filter(|new| new.name == old.name && !new.is_for_others);
        if let Some(new) = successors.clone().next()
            && successors.all(|new| is_lower(&old.requirement, &new.requirement))
        {
            let [name, from, to] =
                [&old.name, &old.requirement, &new.requirement].map(|it| excerpt(it));
            let message = format!("`{name}` is lowered from `{from}` to `{to}`");
            lines.push(Line::at(Topic::Dependencies, path, None, &message));
        }
    }
    Ok(lines)
}

fn is_lower(old: &str, new: &str) -> bool {
    let Some(was) = least_version(old) else {
        return false;
    };
    if let Some(least) = least_version(new) {
        return compare(&least, &was).is_lt();
    }
    let ceiling = new
        .trim()
        .strip_prefix('<')
        .map(|rest| rest.trim_start_matches(['=', ' ']));
    ceiling
        .and_then(version)
        .is_some_and(|it| compare(&it, &was).is_lt() || it == was && !new.contains('='))
}

/// Only the numbers that both give count, so `1.2` is not below `1.2.3`.
fn compare(one: &Version, other: &Version) -> Ordering {
    let length = one.len().min(other.len());
    one[..length].cmp(&other[..length])
}

/// The first version in a requirement that is no upper bound and no exception.
fn least_version(requirement: &str) -> Option<Version> {
    // Python has extras before the versions, and markers after them.
    let versions = match requirement.split_once(']') {
        Some((_, rest)) if !rest.is_empty() => rest,
        _ => requirement,
    };
    let mut clauses = versions.split(';').next()?.split([',', '|']).map(str::trim);
    let lower_bound = clauses.find(|clause| !clause.starts_with(['<', '!']))?;
    version(lower_bound.trim_start_matches(['^', '~', '>', '=', 'v', '[', ' ']))
}

/// `None` for what does not start with a number, such as a URL, a path or a tag.
fn version(text: &str) -> Option<Version> {
    let dotted = text
        .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .next()?;
    // A part that is no number, as in `1.x`, ends the version.
    let numbers: Version = dotted
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect();
    (!numbers.is_empty()).then_some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_older_version_is_lower() {
        for (old, new, expected) in [
            ("^4.2.0", "^1.0.0", true),
            ("==2.10.1", "==2.9.8", true),
            ("<3,>=2.1", ">=2.0,<3", true),
            (">=2", "<2", true),
            ("v1.8.0", "v1.7.9", true),
            ("~> 7.1", "~> 6.1", true),
            ("1.2.3", "1.2", false),
            ("^1.9.0", "^1.10.0", false),
            (">=2.1", ">=2.1,<3", false),
            ("^2.0.0", "workspace:*", false),
            ("latest", "1.0.0", false),
        ] {
            assert_eq!(is_lower(old, new), expected, "{old} to {new}");
        }
    }

    #[test]
    fn each_ecosystem_names_the_old_and_the_new_requirement() {
        for (path, text) in [
            ("package.json", r#"{"dependencies": {"fold": "^4.2.0"}}"#),
            (
                "Cargo.toml",
                "[dependencies]\nfold = { version = \"4.2.0\" }\n",
            ),
            (
                "pyproject.toml",
                "[project]\ndependencies = [\"fold[fast]>=4.2.0\"]\n",
            ),
            ("requirements.txt", "fold==4.2.0\n"),
            ("go.mod", "module a\n\nrequire example.com/fold v4.2.0\n"),
            ("Gemfile", "gem 'fold', '~> 4.2.0'\n"),
        ] {
            let older = text.replace("4.2.0", "4.1.0");
            let lines = lowered(&FileChange::new(path, Some(text), Some(&older))).unwrap();
            assert!(
                matches!(&lines[..], [it] if it.text.contains("4.2.0") && it.text.contains("4.1.0")),
                "{path}: {lines:?}"
            );
            assert!(
                lowered(&FileChange::new(path, Some(&older), Some(text)))
                    .unwrap()
                    .is_empty()
            );
        }
    }
}
