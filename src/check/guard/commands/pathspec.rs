//! Which files the paths given to a git command stand for.

use std::path::Path;

use super::CommandPart;
use crate::base::{glob, paths};
use crate::check::guard::environment::{self, State};
use crate::check::guard::targets::{self, Filter};
use crate::project::Project;
use crate::shell::{Arg, join_path};

const EXCLUDING_PREFIXES: [&str; 3] = [":!", ":^", ":(exclude)"];

pub(super) struct Pathspec<'a> {
    /// From the work tree's root, which is the empty pattern.
    pattern: String,
    filter: Filter<'a>,
    pub excludes: bool,
    /// It names a file or a folder, and is no sweep such as `.` or a listing.
    pub is_name: bool,
}

impl<'a> Pathspec<'a> {
    pub(super) fn read(
        part: &CommandPart<'a>,
        tree: &Project,
        folder: &Path,
        arg: &Arg,
    ) -> Vec<Self> {
        let name_in_tree = |path: &str| tree.relative(&environment::locate(path)?);
        let mut specs = Vec::new();
        if arg.is_opaque() {
            for listed in targets::selections(part.script, part.call, arg) {
                if let Some(pattern) = name_in_tree(&listed.path) {
                    specs.push(Self {
                        is_name: matches!(listed.filter, Filter::Whole),
                        pattern,
                        filter: listed.filter,
                        excludes: false,
                    });
                }
            }
            return specs;
        }
        let text = arg.text.replace('\\', "/");
        let excluded = EXCLUDING_PREFIXES
            .iter()
            .find_map(|it| text.strip_prefix(it));
        let path = match text.strip_prefix(":/") {
            Some(from_top) => join_path(&paths::slashed(&tree.root), from_top),
            None => join_path(&paths::slashed(folder), excluded.unwrap_or(&text)),
        };
        if let Some(pattern) = name_in_tree(&path) {
            specs.push(Self {
                is_name: !folder.starts_with(tree.path(&pattern)) && !pattern.contains('*'),
                pattern,
                filter: Filter::Whole,
                excludes: excluded.is_some(),
            });
        }
        specs
    }

    pub(super) fn matches(&self, name: &str, state: State) -> bool {
        match paths::relative(Path::new(name), Path::new(&self.pattern)) {
            Some(below) => self.filter.takes(&below, state, true),
            None => glob::wildcard_matches(&self.pattern, name),
        }
    }
}
