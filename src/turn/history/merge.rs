//! Working out from content alone what git would make of two changes to one file.

use std::collections::HashSet;

use crate::outcome::Broken;
use crate::tree::{Content, Store};

/// Merging is quadratic at worst, so a larger file is taken for a conflict.
const LARGEST_MERGED: usize = 1 << 20;

/// `ours` with the change from `base` to `theirs`, or `None` if the two conflict.
pub(super) fn merged(
    store: &Store,
    name: &str,
    [base, ours, theirs]: [&Content; 3],
) -> Result<Option<Content>, Broken> {
    if store.are_alike(name, base, ours)? {
        return Ok(Some(theirs.clone()));
    }
    if store.are_alike(name, base, theirs)? || store.are_alike(name, ours, theirs)? {
        return Ok(Some(ours.clone()));
    }
    let texts = [base, ours, theirs].map(|content| lines_of(store, name, content));
    let [Some(base), Some(ours_text), Some(theirs)] = texts else {
        return Ok(None);
    };
    Ok(match diffy::merge_bytes(&base, &ours_text, &theirs) {
        Ok(bytes) if bytes == ours_text => Some(ours.clone()),
        Ok(bytes) => Some(store.put_given(&bytes)),
        Err(_) => None,
    })
}

/// Whether the work that made `current` of `baseline` is in `candidate` too. If so, gives what
/// `candidate` would be without it, which is the work's baseline there.
pub(super) fn baseline_under(
    store: &Store,
    name: &str,
    [baseline, current, candidate]: [&Content; 3],
) -> Result<Option<Content>, Broken> {
    if store.are_alike(name, current, candidate)? {
        return Ok(Some(baseline.clone()));
    }
    if !current.exists() || !candidate.exists() || store.are_alike(name, baseline, candidate)? {
        return Ok(None);
    }
    if let Some(without) = merged(store, name, [current, candidate, baseline])? {
        return Ok((without != *candidate).then_some(without));
    }
    // The other side changed the same lines or their neighbours, so the work's lines decide.
    let texts = [current, candidate].map(|content| lines_of(store, name, content));
    let [Some(current), Some(candidate)] = texts else {
        return Ok(Some(baseline.clone()));
    };
    let old = lines_of(store, name, baseline).unwrap_or_default();
    let [old, current, candidate] = [&old, &current, &candidate].map(|text| distinct_lines(text));
    let is_there = if current.is_subset(&old) {
        old.difference(&current)
            .any(|line| !candidate.contains(line))
    } else {
        current
            .difference(&old)
            .any(|line| candidate.contains(line))
    };
    Ok(is_there.then(|| baseline.clone()))
}

/// A file's bytes with plain line endings. `None` for anything that cannot be merged.
fn lines_of(store: &Store, name: &str, content: &Content) -> Option<Vec<u8>> {
    // A copy that cannot be had leaves the change owed, and the check that needs it says why.
    let version = store.load(name, content).ok()?;
    let bytes = version.bytes().filter(|it| it.len() <= LARGEST_MERGED)?;
    let mut plain = Vec::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => plain.extend(text.iter().chain(b"\n")),
            None => plain.extend(line),
        }
    }
    Some(plain)
}

/// Those that say something: a lone bracket is in any file.
fn distinct_lines(text: &[u8]) -> HashSet<&[u8]> {
    text.split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| line.iter().any(|byte| !byte.is_ascii_punctuation()))
        .collect()
}
