//! The walk at tests, groups, functions and variables.

use std::collections::HashSet;

use tree_sitter::Node;

use super::{LatestBinding, Place, Walker};
use crate::check::weakening::lang::role::{Declared, Nesting, Table};
use crate::check::weakening::model::assertion::{Assertion, Reachability};
use crate::check::weakening::model::ids::{fingerprint, id};
use crate::check::weakening::model::strength::Strength;
use crate::check::weakening::model::test::{Effect, Mark};
use crate::check::weakening::read::outline::{Binding, Item};
use crate::check::weakening::syntax::parsed::{ancestors, line_of};

impl<'t> Walker<'t, '_> {
    pub(super) fn test(&mut self, node: Node<'t>, declared: Declared<'t>, place: Place<'t>) {
        if place.is_hidden {
            return self.function(node, declared, place);
        }
        let test = self.read_item(node, declared, place, true);
        self.outline.tests.push(test);
    }

    pub(super) fn function(&mut self, node: Node<'t>, declared: Declared<'t>, place: Place<'t>) {
        // A check in the code under test is a part of that code, and no assertion.
        let is_test_code = place.nesting.is_test_code || declared.is_test_code;
        let function = self.read_item(node, declared, place, false);
        if function.runs_around_tests {
            self.item.marks.extend(function.marks.iter().cloned());
        }
        if is_test_code {
            self.define(function);
        }
    }

    fn define(&mut self, definition: Item) {
        self.defined.insert(id(&definition.name));
        self.outline.definitions.push(definition);
    }

    fn read_item(
        &mut self,
        node: Node<'t>,
        declared: Declared<'t>,
        place: Place<'t>,
        is_test: bool,
    ) -> Item {
        let mut item = Item {
            name: declared.name,
            group: self.item.group.clone(),
            line: line_of(node),
            is_function: true,
            is_conditional: place.guard.is_some(),
            body: declared.body.map_or(0..0, |body| body.byte_range()),
            extent: node.byte_range(),
            marks: declared.marks,
            tables: declared.tables,
            locals: self.words(declared.parameters),
            runs_around_tests: declared.runs_around_tests,
            ..Item::default()
        };
        if place.reach.max(self.flow) == Reachability::Never {
            item.marks
                .push(Mark::new(Effect::Skip, "code that never runs"));
        }
        if let Some(name) = declared.delegate {
            let call = Strength::Call {
                name,
                is_check: false,
            };
            let given = [self.file.tokens_in(&item.body)];
            item.assertions
                .push(Assertion::new(call, "", &given, self.file.snippet(node)));
        }
        let inside = Place {
            depth: place.depth,
            nesting: Nesting {
                in_function: true,
                in_test: is_test,
                ..place.nesting
            },
            ..Place::default()
        };
        let outer = std::mem::replace(&mut self.item, item);
        let outer_flow = std::mem::take(&mut self.flow);
        self.walk_apart(declared.body.as_slice(), inside);
        self.flow = outer_flow;
        std::mem::replace(&mut self.item, outer)
    }

    /// A function inside a test counts as part of it, provided that something mentions it.
    pub(super) fn local_function(&mut self, function: &Declared<'t>, place: Place<'t>) {
        let Some(body) = function.body else { return };
        let parameters = self.words(function.parameters);
        self.item.locals.extend(parameters);
        self.item.locals.insert(id(&function.name));
        let mut inside = place.unguarded();
        inside.is_repeated = true;
        if body
            .parent()
            .is_some_and(|node| self.is_never_called(node, &function.name))
        {
            inside.reach = Reachability::Never;
        }
        self.walk_apart(&[body], inside);
    }

    /// Whether a function stands directly in the current body, and its name occurs there only once.
    fn is_never_called(&self, function: Node, name: &str) -> bool {
        const BINDINGS: [&str; 3] = [
            "variable_declarator",
            "lexical_declaration",
            "let_declaration",
        ];
        let body = &self.item.body;
        let holder = ancestors(function).find(|outer| !BINDINGS.contains(&outer.kind()));
        if !holder.is_some_and(|it| it.kind() != "decorated_definition" && it.byte_range() == *body)
        {
            return false;
        }
        let mentions = self.file.occurrences(name);
        let first = mentions.partition_point(|&start| start < body.start);
        !mentions
            .get(first + 1)
            .is_some_and(|second| body.contains(second))
    }

    pub(super) fn group(&mut self, group: Declared<'t>, place: Place<'t>) {
        let item = Item {
            group: format!("{}/{}", self.item.group, group.name),
            marks: group.marks,
            tables: group.tables,
            ..Item::default()
        };
        let mut inside = place.unguarded();
        inside.is_hidden = group.is_hidden;
        inside.nesting.is_test_code |= group.is_test_code;
        inside.nesting.in_function = false;
        let first_test = self.outline.tests.len();
        let outer = std::mem::replace(&mut self.item, item);
        self.walk_apart(group.body.as_slice(), inside);
        self.hand_down(first_test);
        self.item = outer;
    }

    /// Gives the tests from `first` on the marks and tables of their group.
    pub(super) fn hand_down(&mut self, first: usize) {
        for test in &mut self.outline.tests[first..] {
            test.marks.extend(self.item.marks.iter().cloned());
            test.tables.extend(self.item.tables.iter().cloned());
        }
    }

    /// A second definition of a name replaces the first, unless a condition chooses between them.
    pub(super) fn drop_replaced_tests(&mut self) {
        let mut defined_later = HashSet::new();
        let tests = &mut self.outline.tests;
        tests.reverse();
        tests.retain(|test| {
            let name = (test.group.clone(), test.name.clone());
            let is_replaced = defined_later.contains(&name);
            if !test.is_conditional {
                defined_later.insert(name);
            }
            !is_replaced
        });
        tests.reverse();
    }

    pub(super) fn bind(
        &mut self,
        node: Node<'t>,
        names: Node<'t>,
        value: Option<Node<'t>>,
        table: Option<Table>,
        mut place: Place<'t>,
    ) {
        let name = self.file.text_of(names);
        let binding = Binding {
            name: names.byte_range(),
            value: value.map_or(0..0, |value| value.byte_range()),
            table,
        };
        if place.nesting.in_function {
            let words = self.words(Some(names));
            self.item.locals.extend(words);
            self.latest_binding = Some(LatestBinding {
                sides: fingerprint(self.file.tokens_of(names))
                    ^ fingerprint(self.file.tokens_in(&binding.value)),
                next_line: node.end_position().row + 2,
            });
            self.item
                .bindings
                .entry(id(name))
                .or_default()
                .push(binding);
        } else if value.is_some() && place.nesting.is_test_code {
            self.define(Item {
                name: name.to_owned(),
                line: line_of(node),
                body: binding.value.clone(),
                extent: binding.value.clone(),
                bindings: [(id(name), vec![binding])].into(),
                ..Item::default()
            });
        }
        if let Some(value) = value {
            // A closure with a name may be called many times.
            place.is_repeated |= is_closure(value) || value.named_child(0).is_some_and(is_closure);
            if is_closure(value) && self.is_never_called(value, name) {
                place.reach = Reachability::Never;
            }
        }
        self.walk_children(node, place);
    }
}

fn is_closure(node: Node) -> bool {
    matches!(
        node.kind(),
        "func_literal" | "closure_expression" | "lambda"
    )
}
