//! The ways in which one instruction file leads to another: links and imports.

use std::path::{Path, PathBuf};

use super::spans::{self, SpanKind};
use crate::base::{dirs, files, paths};

/// A longer chain of links is a circle.
const MOST_LINKS: usize = 16;
/// Claude Code follows no longer a chain of imports.
const DEEPEST_IMPORT: usize = 4;
/// A larger file is no link's target, written out.
const LONGEST_LINK: u64 = 1024;

/// The file that a write to `path` lands in, even through a link whose target does not exist yet.
pub(super) fn destination(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        // What cannot be read as a link is the end of the chain.
        let Ok(target) = std::fs::read_link(&path) else {
            break;
        };
        path = path.with_file_name("").join(target);
    }
    paths::real(&path)
}

/// Where git cannot make links, as on Windows, it checks one out as a file that holds its target's
/// name. Gives that name, if this is such a file.
pub(super) fn link_as_text(path: &Path) -> Option<String> {
    // A file that cannot be read is reported by whatever goes on to read it.
    let bytes = files::read_within(path, LONGEST_LINK).ok()??;
    // A link's target is text.
    let name = std::str::from_utf8(&bytes).ok()?.trim_end();
    let is_one_name = name.ends_with(".md") && !name.contains([' ', '\n', '@']);
    let leads_to_a_file = !name.contains('\n') && path.with_file_name("").join(name).is_file();
    (is_one_name || leads_to_a_file).then(|| name.to_owned())
}

/// The file that `@name` in `file` stands for.
pub(super) fn import_path(file: &Path, name: &str) -> PathBuf {
    match (name.strip_prefix("~/"), dirs::home()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => paths::normalize(&file.with_file_name("").join(name)),
    }
}

/// The files that `file` pulls in with `@path`, at any remove. Some may not exist.
pub(super) fn imports(file: &Path) -> Vec<PathBuf> {
    let mut found = vec![file.to_owned()];
    let mut read = 0;
    for _ in 0..DEEPEST_IMPORT {
        let importers = found[read..].to_vec();
        read = found.len();
        for import in importers.iter().flat_map(|it| direct_imports(it)) {
            if !found.contains(&import) {
                found.push(import);
            }
        }
    }
    found.split_off(1)
}

fn direct_imports(file: &Path) -> Vec<PathBuf> {
    // A host gets nothing from a file that cannot be read, either.
    let text = files::read_text(file).ok().flatten().unwrap_or_default();
    let spans = spans::parse(&text);
    let imports = spans.iter().filter(|span| span.kind == SpanKind::Import);
    // Windows would drop a full stop from the end of a name, and the hosts do not.
    let imports = imports.filter(|span| !span.text.ends_with('.'));
    imports.map(|span| import_path(file, &span.text)).collect()
}
