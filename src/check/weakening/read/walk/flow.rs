//! The walk at conditions, loops and exits, which decide whether an assertion is reached.

use tree_sitter::Node;

use super::{Place, Walker};
use crate::check::weakening::lang::role::{Branch, Loop, Table};
use crate::check::weakening::model::assertion::{Assertion, Reachability};
use crate::check::weakening::model::ids::id;
use crate::check::weakening::model::strength::Strength;
use crate::check::weakening::syntax::parsed::{Snippet, children, line_of};
use crate::check::weakening::syntax::tokens::{is_false, is_true};

/// The nearest condition around a statement.
#[derive(Clone, Copy)]
pub(super) struct Guard<'t> {
    header_start: usize,
    header_end: usize,
    condition: Option<Node<'t>>,
    line: usize,
    /// How many assertions and marks came before it.
    earlier_assertions: usize,
    earlier_marks: usize,
}

impl<'t> Walker<'t, '_> {
    fn guard(&self, node: Node, header_end: usize, condition: Option<Node<'t>>) -> Guard<'t> {
        Guard {
            header_start: node.start_byte(),
            header_end,
            condition,
            line: line_of(node),
            earlier_assertions: self.item.assertions.len(),
            earlier_marks: self.item.marks.len(),
        }
    }

    pub(super) fn fail(&mut self, node: Node<'t>, place: Place<'t>) {
        self.item.messages.push(node.byte_range());
        let Some(guard) = place.guard else {
            // Outside a condition, `throw` is how a stub misbehaves on purpose.
            if !matches!(node.kind(), "throw_statement" | "raise_statement") {
                let failure =
                    Assertion::new(Strength::Ordinary, "fail", &[], self.file.snippet(node));
                self.record(failure, place);
            }
            return;
        };
        let range = guard.header_start..guard.header_end;
        let header = self.file.tokens_in(&range);
        let condition = guard.condition.map_or(header, |it| self.file.tokens_of(it));
        let whole = Snippet {
            text: self.file.text.get(range).unwrap_or(""),
            start: guard.header_start,
            line: guard.line,
        };
        let assertion = Assertion::failing_on(header, condition, whole);
        // One condition may lead to several reports.
        let mut inside = self
            .item
            .assertions
            .iter()
            .skip(guard.earlier_assertions)
            .rev();
        if !inside.any(|earlier| earlier.key == assertion.key) {
            self.record(assertion, place);
        }
    }

    pub(super) fn exit(&mut self, node: Node<'t>, place: Place<'t>) {
        self.walk_children(node, place);
        let Some(guard) = place.guard else {
            self.flow = Reachability::Never;
            return;
        };
        let (earlier, inside) = self.item.assertions.split_at(guard.earlier_assertions);
        let has_reported = has_checks(inside) || self.item.marks.len() > guard.earlier_marks;
        // `expect(r.ok).toBe(true); if (!r.ok) return` only narrows a type.
        let tested = self.words(guard.condition);
        let last_check = earlier.iter().rfind(|step| !step.is_plain_call());
        let was_asserted =
            !tested.is_empty() && last_check.is_some_and(|it| tested.is_subset(&it.words));
        let returns_error = self
            .file
            .tokens_of(node)
            .get(1)
            .is_some_and(|it| it.text == "Err");
        if !has_reported && !was_asserted && !returns_error {
            self.item.silent_exits += 1;
            self.flow = self.flow.max(Reachability::Sometimes);
        }
    }

    pub(super) fn arm(&mut self, node: Node<'t>, mut place: Place<'t>) {
        let pattern = children(node).first().copied().unwrap_or(node);
        place.guard = Some(self.guard(node, pattern.end_byte(), None));
        self.walk_children(node, place);
    }

    pub(super) fn shield(&mut self, node: Node<'t>, shielded: Node<'t>, place: Place<'t>) {
        for child in children(node) {
            if child == shielded {
                self.walk(child, place.reached_at_best(Reachability::Swallowed));
            } else {
                self.walk(child, place);
            }
        }
    }

    pub(super) fn branch(&mut self, node: Node<'t>, branch: &Branch<'t>, place: Place<'t>) {
        for part in children(node) {
            if part.end_byte() <= branch.header.end {
                self.walk(part, place);
            }
        }
        let condition = branch
            .condition
            .map_or(&[][..], |it| self.file.tokens_of(it));
        if is_true(condition) {
            return self.walk(branch.then, place);
        }
        let guard = self.guard(node, branch.header.end, branch.condition);
        let inside = Place {
            guard: Some(guard),
            ..place
        };
        if is_false(condition) {
            self.walk(branch.then, inside.reached_at_best(Reachability::Never));
        } else {
            self.walk(branch.then, inside);
        }
        let taken_count = self.item.assertions.len() - guard.earlier_assertions;
        for &other in &branch.otherwise {
            self.walk(other, inside);
        }

        // With checks on one side only, they run only sometimes, unless the condition is the check.
        let both_sides = &mut self.item.assertions[guard.earlier_assertions..];
        let (taken, other) = both_sides.split_at(taken_count);
        if has_checks(taken) && has_checks(other) {
            return;
        }
        for assertion in both_sides {
            if assertion.start >= branch.header.end {
                assertion.reach = assertion.reach.max(Reachability::Sometimes);
            }
        }
    }

    pub(super) fn repeat(&mut self, repeated: Loop<'t>, place: Place<'t>) {
        let variables = self.words(repeated.names);
        self.item.locals.extend(variables);
        if let Some(over) = repeated.over {
            self.walk(over, place);
        }
        let first_test = self.outline.tests.len();
        let first_assertion = self.item.assertions.len();
        let mut inside = place.unguarded();
        inside.is_repeated = true;
        if matches!(&repeated.table, Some(Table::Rows(rows)) if rows.is_empty()) {
            inside.reach = Reachability::Never;
        }
        self.walk_apart(&[repeated.body], inside);

        let Some(table) = repeated.table else { return };
        for test in &mut self.outline.tests[first_test..] {
            test.tables.push(table.clone());
        }
        // A loop that only prepares data is not a table of cases.
        let mut steps = self.item.assertions[first_assertion..].iter();
        if place.nesting.in_function && steps.any(|step| self.may_check(step)) {
            self.item.tables.push(table);
        }
    }

    fn may_check(&self, step: &Assertion) -> bool {
        match &step.strength {
            Strength::Call { name, is_check } => *is_check || self.defined.contains(&id(name)),
            _ => true,
        }
    }
}

fn has_checks(steps: &[Assertion]) -> bool {
    steps.iter().any(|step| !step.is_plain_call())
}
