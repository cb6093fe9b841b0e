//! Which parser reads a file, and which file a test is named after. Paths are relative to the
//! project's root, with forward slashes.

pub(crate) use crate::base::paths::{folder, join, name};
use crate::project::language::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grammar {
    JavaScript,
    TypeScript,
    Tsx,
    Python,
    Rust,
    Go,
}

impl Grammar {
    pub(crate) fn from_path(path: &str) -> Option<Self> {
        match Language::from_path(path)? {
            Language::JavaScript => Some(Self::JavaScript),
            Language::TypeScript if path.ends_with(".tsx") => Some(Self::Tsx),
            Language::TypeScript => Some(Self::TypeScript),
            Language::Python if !path.ends_with(".ipynb") => Some(Self::Python),
            Language::Rust => Some(Self::Rust),
            Language::Go => Some(Self::Go),
            _ => None,
        }
    }

    pub(crate) fn is_script(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }
}

/// The name up to its first dot.
pub(crate) fn stem(path: &str) -> &str {
    let name = name(path);
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

/// The stem of the file that a test file is named after.
pub(crate) fn subject_stem(path: &str) -> &str {
    let stem = stem(path);
    stem.strip_prefix("test_")
        .or_else(|| stem.strip_suffix("_test"))
        .unwrap_or(stem)
}
