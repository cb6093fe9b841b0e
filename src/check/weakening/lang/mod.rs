//! How each language writes tests. One that is parsed has a file here, and one that is read line by
//! line has a row in [`table`]. Tests in any other language are not read.

mod chain;
mod go;
pub(super) mod grammar;
mod javascript;
mod python;
pub(super) mod role;
mod rust;
pub(super) mod table;

use self::grammar::Grammar;
pub(super) use self::rust::doc_test_marks;
use self::table::LineSyntax;
use crate::base::paths;
use crate::project::language::Language;

/// `None` for a file in a language that is not parsed.
pub(super) fn grammar(path: &str) -> Option<&'static Grammar> {
    match (Language::from_path(path)?, paths::extension(path).as_str()) {
        (Language::JavaScript, _) => Some(&javascript::JAVASCRIPT),
        (Language::TypeScript, "tsx") => Some(&javascript::TSX),
        (Language::TypeScript, _) => Some(&javascript::TYPESCRIPT),
        (Language::Python, "py" | "pyi") => Some(&python::PYTHON),
        (Language::Rust, _) => Some(&rust::RUST),
        (Language::Go, _) => Some(&go::GO),
        _ => None,
    }
}

/// `None` for a file in a language whose tests are not read at all.
pub(super) fn line_syntax(path: &str) -> Option<&'static LineSyntax> {
    match grammar(path) {
        Some(grammar) => Some(grammar.lines),
        None => table::row(Language::from_path(path)?),
    }
}

pub(super) fn is_script(path: &str) -> bool {
    matches!(
        Language::from_path(path),
        Some(Language::JavaScript | Language::TypeScript)
    )
}
