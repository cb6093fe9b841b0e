//! The tests and definitions of a parsed file as they are written, before helpers are folded in.

use std::collections::HashMap;
use std::ops::Range;

use crate::check::weakening::lang::role::Table;
use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::ids::{Id, Ids};
use crate::check::weakening::model::test::{Import, Mark};

#[derive(Default)]
pub(super) struct Outline {
    pub tests: Vec<Item>,
    /// The functions and constants of test code, in the order of the file.
    pub definitions: Vec<Item>,
    pub imports: Vec<Import>,
}

/// A test, a function or a constant.
#[derive(Default)]
pub(super) struct Item {
    pub name: String,
    pub group: String,
    pub line: usize,
    pub is_function: bool,
    /// It stands under a condition.
    pub is_conditional: bool,
    pub body: Range<usize>,
    /// The body with its decorators, title and parameters.
    pub extent: Range<usize>,
    pub marks: Vec<Mark>,
    /// With the calls that may turn out to be helpers.
    pub assertions: Vec<Assertion>,
    /// The tables that drive it.
    pub tables: Vec<Table>,
    /// What it binds to single names, by the name.
    pub bindings: HashMap<Id, Vec<Binding>>,
    pub locals: Ids,
    pub runs_around_tests: bool,
    pub silent_exits: usize,
    /// Failure messages, which say nothing about what is tested.
    pub messages: Vec<Range<usize>>,
}

pub(super) struct Binding {
    pub name: Range<usize>,
    pub value: Range<usize>,
    /// The cases that the value lists, if it is a list.
    pub table: Option<Table>,
}
