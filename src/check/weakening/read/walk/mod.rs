//! Walks a syntax tree and records each test and definition, with how surely each assertion is
//! reached. [`declarations`] handles what has a name, and [`flow`] conditions, loops and exits.

mod declarations;
mod flow;

use tree_sitter::Node;

use self::flow::Guard;
use super::outline::{Item, Outline};
use crate::check::weakening::lang::grammar::Grammar;
use crate::check::weakening::lang::role::{Nesting, Role};
use crate::check::weakening::model::assertion::{Assertion, Reachability};
use crate::check::weakening::model::ids::{self, Id, Ids};
use crate::check::weakening::model::strength::Strength;
use crate::check::weakening::model::test::{Effect, Import, Mark};
use crate::check::weakening::syntax::parsed::{ParsedFile, children};

/// Deeper files are read line by line. This many frames fit a stack of 1 MB in a debug build.
pub(super) const DEEPEST_NESTING: usize = 120;

/// `None` when the file nests too deeply.
pub(super) fn outline(file: &ParsedFile, grammar: &Grammar, is_test_code: bool) -> Option<Outline> {
    let mut walker = Walker {
        file,
        grammar,
        outline: Outline::default(),
        item: Item {
            marks: (grammar.file_marks)(file),
            ..Item::default()
        },
        defined: Ids::new(),
        flow: Reachability::Always,
        latest_binding: None,
        is_too_deep: false,
    };
    let mut top = Place::default();
    top.nesting.is_test_code = is_test_code;
    walker.walk(file.tree.root_node(), top);
    if walker.is_too_deep {
        return None;
    }
    walker.hand_down(0);
    if grammar.later_test_replaces_earlier {
        walker.drop_replaced_tests();
    }
    Some(walker.outline)
}

struct Walker<'t, 'a> {
    file: &'t ParsedFile<'a>,
    grammar: &'t Grammar,
    outline: Outline,
    /// The test or function being read, or else the enclosing group.
    item: Item,
    /// The names of the definitions so far.
    defined: Ids,
    /// How surely the next statement runs, given the exits so far.
    flow: Reachability,
    latest_binding: Option<LatestBinding>,
    is_too_deep: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct LatestBinding {
    /// As [`Assertion::sides`].
    sides: Id,
    /// The line after it.
    next_line: usize,
}

/// Where a node is, as far as that bears on what is inside it.
#[derive(Clone, Copy, Default)]
struct Place<'t> {
    depth: usize,
    nesting: Nesting,
    /// No runner would find a test here.
    is_hidden: bool,
    is_repeated: bool,
    reach: Reachability,
    guard: Option<Guard<'t>>,
}

impl Place<'_> {
    fn unguarded(self) -> Self {
        Self {
            guard: None,
            ..self
        }
    }

    fn reached_at_best(self, reach: Reachability) -> Self {
        let reach = self.reach.max(reach);
        Self { reach, ..self }
    }
}

impl<'t> Walker<'t, '_> {
    fn walk(&mut self, node: Node<'t>, mut place: Place<'t>) {
        place.depth += 1;
        self.is_too_deep |= place.depth > DEEPEST_NESTING;
        if self.is_too_deep || node.child_count() == 0 {
            return;
        }
        match (self.grammar.role)(self.file, node, place.nesting) {
            Role::Plain => self.walk_children(node, place),
            Role::Test(test) => self.test(node, test, place),
            Role::Function(function) if place.nesting.in_function => {
                self.local_function(&function, place)
            }
            Role::Function(function) => self.function(node, function, place),
            Role::Group(group) => self.group(group, place),
            Role::Closure => self.walk_apart(&children(node), place.unguarded()),
            Role::Binding {
                names,
                value,
                table,
            } => self.bind(node, names, value, table, place),
            Role::Asserts(assertion, inner) => {
                self.record(*assertion, place);
                for part in inner {
                    self.walk(part, place);
                }
            }
            Role::Failure => self.fail(node, place),
            Role::Call { name, is_check } => self.call(node, name, is_check, place),
            Role::Marks(marks) => self.mark(marks, place),
            Role::Exit => self.exit(node, place),
            Role::Branch(branch) => self.branch(node, &branch, place),
            Role::Arm => self.arm(node, place),
            Role::Loop(repeated) => self.repeat(repeated, place),
            Role::Shield(shielded) => self.shield(node, shielded, place),
            Role::ShieldRest => self.flow = self.flow.max(Reachability::Swallowed),
            Role::Import { module } => self.outline.imports.push(Import {
                module: ids::id(&module),
                names: self.words(Some(node)),
            }),
        }
    }

    fn walk_children(&mut self, node: Node<'t>, place: Place<'t>) {
        for child in children(node) {
            self.walk(child, place);
        }
    }

    /// Walks nodes whose exits do not reach what follows them.
    fn walk_apart(&mut self, nodes: &[Node<'t>], place: Place<'t>) {
        let flow = self.flow;
        for &node in nodes {
            self.walk(node, place);
        }
        self.flow = flow;
    }

    fn words(&self, node: Option<Node>) -> Ids {
        ids::words(node.map_or(&[][..], |node| self.file.tokens_of(node)))
    }

    fn record(&mut self, mut assertion: Assertion, place: Place) {
        assertion.reach = assertion.reach.max(place.reach).max(self.flow);
        assertion.is_repeated = place.is_repeated;
        // `expected = total`, and on the next line `assert total == expected`.
        if let Some(binding) = self.latest_binding
            && assertion.strength == Strength::Exact
            && assertion.sides == Some(binding.sides)
            && assertion.line == binding.next_line
        {
            assertion.strength = Strength::Trivial;
        }
        self.item.assertions.push(assertion);
    }

    fn call(&mut self, node: Node<'t>, name: String, is_check: bool, place: Place<'t>) {
        if place.nesting.in_function {
            let arguments = node.child_by_field_name("arguments").unwrap_or(node);
            let operands = [self.file.tokens_of(arguments)];
            let mut call =
                Assertion::new(Strength::Opaque, &name, &operands, self.file.snippet(node));
            call.strength = Strength::Call { name, is_check };
            self.record(call, place);
        }
        self.walk_children(node, place);
    }

    fn mark(&mut self, marks: Vec<Mark>, place: Place) {
        for mut mark in marks {
            if mark.effect == Effect::Skip && place.guard.is_some() {
                mark.effect = Effect::SkipSometimes;
            }
            self.item.marks.push(mark);
        }
    }
}
