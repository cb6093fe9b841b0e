//! Whether a change destroyed what a file held, or was an ordinary edit of it.

use std::collections::{HashMap, HashSet};

use super::sqlite;
use crate::base::{files, paths, text};
use crate::project::kind::{self, FileKind};
use crate::secret;
use crate::tree::{Content, FileChange, NotKept, Standing, Store};

/// A formatter moves nearly every line, and keeps at least this share of the words.
const REFORMATTED_PERCENT: usize = 85;
/// Fewer lines of the person's than this may well be a stub that the agent was to fill in.
const FEWEST_LINES_DROPPED: usize = 8;
/// Lines that were reworked, and not dropped, leave at least this share of their new words.
const REWORKED_PERCENT: usize = 20;

/// Uncommitted content that a step destroyed, and that was not its agent's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loss {
    /// Absolute for a file outside the project.
    pub name: String,
    pub kind: LossKind,
    /// Why it cannot be brought back, if it cannot.
    pub not_saved: Option<NotKept>,
    pub is_credential: bool,
    /// The step that did it.
    pub label: String,
    /// Not if the step was never heard to end. It may have been declined, and the change may be
    /// the person's own.
    pub is_sure: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LossKind {
    Deleted,
    /// Under half of its lines are left, or a credential is gone from it.
    Replaced,
    /// Its uncommitted changes were thrown away.
    Reverted,
}

/// `is_revert` says that the file is now as a commit has it, though its changes went into none.
pub(crate) fn loss_kind(store: &Store, change: &FileChange, is_revert: bool) -> Option<LossKind> {
    let name = &change.name;
    let is_tracked = matches!(change.was, Standing::Changed | Standing::Unwatched);
    // The folders above a file outside the project say nothing of it.
    let own_part = if paths::is_plainly_relative(name) {
        name
    } else {
        paths::name(name)
    };
    let is_remade_by_tools = kind::is_disposable(own_part)
        || (change.was == Standing::Ignored && FileKind::from_path(name) == FileKind::Generated);
    if (is_remade_by_tools && !is_tracked) || sqlite::is_side_file(name) {
        return None;
    }
    // Without its copy, all that is known of the old content is its size.
    let before = store.load(name, &change.before).ok();
    let before = before.as_ref().and_then(|version| version.bytes());
    if before.is_some_and(|bytes| bytes.trim_ascii().is_empty()) {
        return None;
    }
    if !change.after.exists() {
        return Some(LossKind::Deleted);
    }
    let path = store.project().path(name);
    let Some(before) = before else {
        let size_now = path.metadata().map_or(0, |metadata| metadata.len());
        let has_shrunk =
            matches!(change.before, Content::NotKept { stamp, .. } if size_now < stamp.size / 2);
        return has_shrunk.then_some(LossKind::Replaced);
    };
    // What cannot be read now is not known to have replaced anything.
    let after = files::read(&path).ok()??;
    if is_revert && !has_same_words(before, &after) {
        return Some(LossKind::Reverted);
    }
    if matches!(change.before, Content::Credential { .. }) && lacks_a_secret(before, &after) {
        return Some(LossKind::Replaced);
    }
    is_replaced(before, &after).then_some(LossKind::Replaced)
}

/// Whether nearly all is gone that a text had and its version in `commit` lacks, as when it is
/// written over from an older copy.
pub(crate) fn drops_uncommitted_lines(store: &Store, change: &FileChange, commit: &str) -> bool {
    // What cannot be read is not known to have lost anything.
    let before = store.load(&change.name, &change.before).ok();
    let before = before.as_ref().and_then(|version| version.bytes());
    let after = files::read(&store.project().path(&change.name))
        .ok()
        .flatten();
    let (Some(before), Some(after)) = (before.filter(|it| !text::is_binary(it)), after) else {
        return false;
    };
    let before = text::decode(before);
    let after = text::decode(&after);
    let kept: HashSet<&str> = lines(&after).collect();
    let mut dropped: HashSet<&str> = lines(&before).filter(|it| !kept.contains(it)).collect();
    if dropped.len() < FEWEST_LINES_DROPPED {
        return false;
    }
    let Some(git) = store.project().git() else {
        return false;
    };
    // If git cannot say, the change is judged by the whole file alone.
    let Ok(Some(committed)) = git.show(commit, &change.name) else {
        return false;
    };
    let committed = text::decode(&committed);
    for line in lines(&committed) {
        dropped.remove(line);
    }
    let old_words: HashSet<&str> = words(&committed).collect();
    let new_words = words(&before).filter(|word| !old_words.contains(word));
    if dropped.len() < FEWEST_LINES_DROPPED
        || percent_kept(new_words, words(&after)) >= REWORKED_PERCENT
    {
        return false;
    }
    // The longest line is the least likely to be in another file, unless it has moved there.
    let longest = dropped.into_iter().max_by_key(|line| (line.len(), *line));
    let holders = git.holding(None, &Vec::from_iter(longest));
    !holders.is_ok_and(|files| !files.is_empty())
}

/// One lost key may be all that mattered in a file of settings, and no other copy is kept of it.
fn lacks_a_secret(before: &[u8], after: &[u8]) -> bool {
    let before = text::decode(before);
    let after = text::decode(after);
    let mut values = secret::secret_values(&before);
    values.any(|value| !secret::is_placeholder(value) && !after.contains(value))
}

fn is_replaced(before: &[u8], after: &[u8]) -> bool {
    if let (Some(before), Some(after)) = (sqlite::pages_in_use(before), sqlite::pages_in_use(after))
    {
        return after * 2 < before;
    }
    // A database or an image has no lines, and changes all over in ordinary use.
    if text::is_binary(before) {
        return after.len() < before.len() / 2;
    }
    let before = text::decode(before);
    let after = text::decode(after);
    percent_kept(lines(&before), lines(&after)) < 50
        && percent_kept(words(&before), words(&after)) < REFORMATTED_PERCENT
}

fn has_same_words(before: &[u8], after: &[u8]) -> bool {
    words(&text::decode(before)).eq(words(&text::decode(after)))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// How many of the `old` parts are among the `new`, each of which counts once.
fn percent_kept<'a>(
    old: impl Iterator<Item = &'a str>,
    new: impl Iterator<Item = &'a str>,
) -> usize {
    let mut available: HashMap<&str, usize> = HashMap::new();
    for part in new {
        *available.entry(part).or_default() += 1;
    }
    let mut total = 0;
    let mut kept = 0;
    for part in old {
        total += 1;
        if let Some(count @ 1..) = available.get_mut(part) {
            *count -= 1;
            kept += 1;
        }
    }
    (kept * 100_usize).checked_div(total).unwrap_or(100)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_and_reformatting_replace_nothing() {
        let before = "call(one,\n  two)\nfirst = 'a'\nsecond = 'b'\n";
        for (after, is_loss) in [
            ("call(one,\r\n  two)\r\nfirst = 'a'\r\nthird\r\n", false),
            ("call(one, two);\nfirst = \"a\";\nsecond = \"b\";\n", false),
            ("# Something else\n", true),
            ("first = 'a'\n", true),
            ("", true),
        ] {
            assert_eq!(
                is_replaced(before.as_bytes(), after.as_bytes()),
                is_loss,
                "{after}"
            );
        }
    }

    #[test]
    fn a_binary_file_is_replaced_only_when_most_of_it_goes() {
        assert!(!is_replaced(b"\0one row", b"\0others"));
        assert!(is_replaced(b"\0one row", b"\0"));
    }
}
