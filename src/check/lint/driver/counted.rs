//! What Biome and oxlint share: they read only from the disk, and their evidence is a count of the
//! files that they read.

use std::path::{Path, PathBuf};

use super::{Report, key};
use crate::check::lint::mirror::Mirror;
use crate::check::lint::setup::Setup;
use crate::check::lint::source::Source;
use crate::outcome::{Broken, Finding};

pub(crate) struct Counted {
    pub files: usize,
    /// Each with its file, which may be relative to where the linter ran.
    pub findings: Vec<(PathBuf, Finding)>,
}

/// One run of the linter, in a folder, on some files.
pub(crate) type Run = fn(&Setup, &Path, &[&Source]) -> Result<Counted, Broken>;

pub(crate) fn lint(
    run: Run,
    setup: &Setup,
    folder: &Path,
    sources: &[Source],
) -> Result<Vec<Report>, Broken> {
    let all: Vec<&Source> = sources.iter().collect();
    let counted = run(setup, folder, &all)?;
    let places = super::index(sources);
    let mut found = vec![Vec::new(); sources.len()];
    for (file, finding) in counted.findings {
        let stranger = || {
            setup.misconfigured(format!(
                "objects to {}: {}",
                file.display(),
                finding.message
            ))
        };
        match places.get(&key(&folder.join(&file))) {
            Some(&at) => found[at].push(finding),
            // Warnings about the config itself come along with those about the files.
            None if finding.severity == crate::outcome::Severity::Warning => {}
            None => return Err(stranger()),
        }
    }
    let silent: Vec<&Source> = all
        .iter()
        .zip(&found)
        .filter(|(_, findings)| findings.is_empty())
        .map(|(source, _)| *source)
        .collect();
    let read = counted.files.saturating_sub(sources.len() - silent.len());
    let mut were_read =
        which_were_read(&|part| Ok(run(setup, folder, part)?.files), &silent, read)?.into_iter();
    let each = sources.iter().zip(found).map(|(source, findings)| {
        if !findings.is_empty() || were_read.next() == Some(true) {
            Report::Looked(findings)
        } else {
            Report::ignored(setup, source)
        }
    });
    Ok(each.collect())
}

pub(crate) fn lint_text(
    run: Run,
    setup: &Setup,
    texts: &[(&Source, &str)],
) -> Result<Vec<Report>, Broken> {
    let mirror = Mirror::new(setup, texts)?;
    lint(run, setup, &mirror.folder, &mirror.sources)
}

/// Finds the `read` files among `items` by halving. Ignored files lie together in folders, so it
/// takes few runs.
fn which_were_read<T>(
    count: &dyn Fn(&[T]) -> Result<usize, Broken>,
    items: &[T],
    read: usize,
) -> Result<Vec<bool>, Broken> {
    if read == 0 || read >= items.len() {
        return Ok(vec![read > 0; items.len()]);
    }
    let (first, second) = items.split_at(items.len() / 2);
    let in_first = count(first)?;
    Ok([
        which_were_read(count, first, in_first)?,
        which_were_read(count, second, read.saturating_sub(in_first))?,
    ]
    .concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halving_finds_exactly_the_files_that_were_read() {
        let count = |part: &[bool]| Ok(part.iter().filter(|&&read| read).count());
        for pattern in 0..128 {
            let files: Vec<bool> = (0..7).map(|bit| pattern >> bit & 1 == 1).collect();
            assert_eq!(
                which_were_read(&count, &files, count(&files).unwrap()),
                Ok(files)
            );
        }
    }
}
