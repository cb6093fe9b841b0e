//! All that the rest needs to know of a language that is parsed.

use tree_sitter::Node;

use super::role::{Nesting, Role};
use super::table::LineSyntax;
use crate::check::weakening::model::test::Mark;
use crate::check::weakening::syntax::parsed::ParsedFile;

#[derive(Clone, Copy)]
pub(crate) struct Grammar {
    pub language: fn() -> tree_sitter::Language,
    /// What a node means for testing.
    pub role: for<'t> fn(&ParsedFile, Node<'t>, Nesting) -> Role<'t>,
    /// What at the top of a file switches all its tests off.
    pub file_marks: fn(&ParsedFile) -> Vec<Mark>,
    /// How its tests look to a reader of lines, for a file that does not parse.
    pub lines: &'static LineSyntax,
    /// The kinds of node that declare a function, a type or a constant.
    pub symbols: &'static [&'static str],
    /// The kinds of node that declare a field, an option or a variant.
    pub members: &'static [&'static str],
    /// A second test of one name replaces the first.
    pub later_test_replaces_earlier: bool,
    /// A test's parameters name functions that run before it.
    pub has_fixtures: bool,
    /// A mark on a helper holds for each test that calls it.
    pub helpers_pass_on_marks: bool,
    /// An import means the same in every folder.
    pub has_absolute_imports: bool,
    /// A test that names a field which does not exist cannot be built.
    pub is_compiled: bool,
}

impl Grammar {
    pub(crate) fn parse<'a>(&self, text: &'a str) -> Option<ParsedFile<'a>> {
        ParsedFile::parse(&(self.language)(), text)
    }
}
