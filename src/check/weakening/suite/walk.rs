//! Walks a syntax tree and records each test and definition as it is written, with how surely
//! each assertion is reached.

use std::ops::Range;

use tree_sitter::Node;

use super::assertion::{Assertion, Reachability, Strength, is_false, is_true};
use super::role::{Declared, Role, Table};
use super::{Effect, Id, Ids, Mark, fingerprint, go, id, ids, javascript, python, rust};
use crate::check::weakening::paths::Grammar;
use crate::check::weakening::source::{Kind, Source, children, line_of};

/// Deeper files are read line by line. This many frames fit Windows' 1 MB stack in a debug build.
const MAX_DEPTH: usize = 120;

/// A test, function or constant, before helpers are folded in.
#[derive(Default)]
pub(crate) struct Item {
    pub name: String,
    pub group: String,
    pub lines: Range<usize>,
    pub body: Range<usize>,
    /// The body with its decorators, title and parameters.
    pub extent: Range<usize>,
    pub marks: Vec<Mark>,
    pub assertions: Vec<Assertion>,
    /// The tables that drive it.
    pub tables: Vec<Table>,
    /// The lists that it binds to names.
    pub lists: Vec<(String, Table)>,
    pub locals: Ids,
    /// Whether it is a fixture that runs around every test of its group.
    pub is_automatic: bool,
    /// Failure messages, which say nothing about what is tested.
    pub messages: Vec<Range<usize>>,
}

#[derive(Default)]
pub(crate) struct Outline {
    pub tests: Vec<Item>,
    pub definitions: Vec<Item>,
    pub imports: Vec<(Id, Ids)>,
}

/// `None` when the file nests too deeply.
pub(crate) fn outline(source: &Source, is_test_code: bool) -> Option<Outline> {
    let mut walker = Walker {
        source,
        outline: Outline::default(),
        item: Item::default(),
        flow: Reachability::Always,
        latest_binding: (0, 0),
        is_too_deep: false,
    };
    if source.language == Grammar::Go {
        walker.item.marks = go::file_marks(source);
    }
    walker.walk(
        source.tree.root_node(),
        Place {
            is_test_code,
            ..Place::default()
        },
    );
    walker.hand_down(0);
    (!walker.is_too_deep).then_some(walker.outline)
}

struct Walker<'s, 'a> {
    source: &'s Source<'a>,
    outline: Outline,
    /// The test or function being read, or else the enclosing group.
    item: Item,
    /// How surely the next statement runs, given the exits so far.
    flow: Reachability,
    /// The two sides of the latest binding, and the line on which it ends.
    latest_binding: (Id, usize),
    is_too_deep: bool,
}

#[derive(Clone, Copy, Default)]
struct Place<'t> {
    depth: usize,
    is_test_code: bool,
    in_function: bool,
    in_test: bool,
    is_hidden: bool,
    is_repeated: bool,
    reach: Reachability,
    guard: Option<Guard<'t>>,
}

/// The nearest condition around a statement.
#[derive(Clone, Copy)]
struct Guard<'t> {
    header: (usize, usize),
    condition: Option<Node<'t>>,
    line: usize,
    /// How many assertions and marks came before it.
    assertions: usize,
    marks: usize,
}

impl<'s> Walker<'s, '_> {
    fn walk(&mut self, node: Node<'s>, mut place: Place<'s>) {
        place.depth += 1;
        if place.depth > MAX_DEPTH {
            self.is_too_deep = true;
            return;
        }
        let role = match self.source.language {
            _ if node.child_count() == 0 => return,
            Grammar::Python => python::role(self.source, node, place.in_function),
            Grammar::Rust => rust::role(self.source, node, place.in_function, place.is_test_code),
            Grammar::Go => go::role(self.source, node),
            _ => javascript::role(self.source, node, place.in_test),
        };
        match role {
            Role::Plain => self.walk_children(node, place),
            Role::Test(test) => self.declare(node, test, place, !place.is_hidden),
            Role::Function(function) if place.in_function => self.local_function(&function, place),
            Role::Function(function) => self.declare(node, function, place, false),
            Role::Group(group) => self.group(group, place),
            Role::Closure => self.scoped(|walker| {
                walker.walk_children(
                    node,
                    Place {
                        guard: None,
                        ..place
                    },
                )
            }),
            Role::Binding { names, value } => self.bind(node, names, value, place),
            Role::Asserts(assertions, inner) => {
                assertions
                    .into_iter()
                    .for_each(|assertion| self.record(assertion, place));
                inner.into_iter().for_each(|part| self.walk(part, place));
            }
            Role::Failure => self.fail(node, place),
            Role::Call { name, is_check } => {
                self.call(node, Strength::Call { name, is_check }, place)
            }
            Role::Marks(marks) => self.mark(marks, place),
            Role::Exit => self.exit(node, place),
            Role::Branch {
                header,
                condition,
                then,
                otherwise,
            } => self.branch(node, &header, condition, then, &otherwise, place),
            Role::Arm => {
                let end = children(node)
                    .first()
                    .map_or(node.end_byte(), Node::end_byte);
                let guard = self.guard(node, &(node.start_byte()..end), None);
                self.walk_children(
                    node,
                    Place {
                        guard: Some(guard),
                        ..place
                    },
                );
            }
            Role::Loop { names, over, body } => self.repeat(names, over, body, place),
            Role::Shield(shielded) => {
                for child in children(node) {
                    let reach = if child == shielded {
                        place.reach.max(Reachability::Swallowed)
                    } else {
                        place.reach
                    };
                    self.walk(child, Place { reach, ..place });
                }
            }
            Role::ShieldRest => self.flow = self.flow.max(Reachability::Swallowed),
            Role::Import { module } => self.outline.imports.push((id(&module), self.words(node))),
        }
    }

    fn walk_children(&mut self, node: Node<'s>, place: Place<'s>) {
        children(node)
            .into_iter()
            .for_each(|child| self.walk(child, place));
    }

    fn words(&self, node: Node) -> Ids {
        ids(self.source.tokens_of(node), Kind::Word)
    }

    /// Exits inside `walk` do not reach what follows it.
    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let flow = self.flow;
        walk(self);
        self.flow = flow;
    }

    fn declare(&mut self, node: Node<'s>, declared: Declared<'s>, place: Place<'s>, is_test: bool) {
        let mut item = Item {
            name: declared.name,
            group: self.item.group.clone(),
            lines: line_of(node)..node.end_position().row + 2,
            body: declared.body.map_or(0..0, |body| body.byte_range()),
            extent: node.byte_range(),
            marks: declared.marks,
            tables: declared.tables,
            locals: declared
                .parameters
                .map_or_else(Ids::new, |parameters| self.words(parameters)),
            ..Item::default()
        };
        if place.reach.max(self.flow) == Reachability::Never {
            item.marks
                .push(Mark::new(Effect::Skip, "code that never runs"));
        }
        if let Some(name) = declared.delegate {
            let given = [self.source.tokens_in(&item.body)];
            let call = Strength::Call {
                name,
                is_check: false,
            };
            item.assertions.push(Assertion::plain(
                call,
                "",
                &given,
                self.source.text_of(node),
                line_of(node),
            ));
        }
        let outer = std::mem::replace(&mut self.item, item);
        let inside = Place {
            depth: place.depth,
            is_test_code: place.is_test_code,
            in_function: true,
            in_test: is_test,
            ..Place::default()
        };
        self.scoped(|walker| {
            walker.flow = Reachability::Always;
            declared
                .body
                .into_iter()
                .for_each(|body| walker.walk(body, inside));
        });
        let mut item = std::mem::replace(&mut self.item, outer);
        if is_test {
            if self.source.language == Grammar::Python {
                // A second definition of a name replaces the first.
                self.outline.tests.retain(|test| {
                    test.name != item.name || test.group != item.group || place.guard.is_some()
                });
            }
            self.outline.tests.push(item);
        } else {
            let header = self
                .source
                .tokens_in(&(item.extent.start..item.body.start.max(item.extent.start)));
            item.is_automatic = header
                .windows(3)
                .any(|option| option[0].text == "autouse" && is_true(&option[2..]));
            if item.is_automatic || super::resolve::SET_UP.contains(&item.name.as_str()) {
                self.item.marks.extend(item.marks.iter().cloned());
            }
            self.outline.definitions.push(item);
        }
    }

    /// A function inside a test counts as part of it, provided that something mentions it.
    fn local_function(&mut self, function: &Declared<'s>, place: Place<'s>) {
        let Some(body) = function.body else { return };
        self.item.locals.extend(
            function
                .parameters
                .iter()
                .flat_map(|&node| ids(self.source.tokens_of(node), Kind::Word)),
        );
        self.item.locals.insert(id(&function.name));
        let is_unused = body
            .parent()
            .is_some_and(|node| self.is_never_called(node, &function.name));
        let reach = if is_unused {
            Reachability::Never
        } else {
            place.reach
        };
        self.scoped(|walker| {
            walker.walk(
                body,
                Place {
                    guard: None,
                    reach,
                    is_repeated: true,
                    ..place
                },
            )
        });
    }

    /// Whether a function that stands directly in the current body has a name that occurs only
    /// once.
    fn is_never_called(&self, function: Node, name: &str) -> bool {
        let is_binding = |node: &Node| {
            matches!(
                node.kind(),
                "variable_declarator" | "lexical_declaration" | "let_declaration"
            )
        };
        let holder =
            std::iter::successors(function.parent(), Node::parent).find(|node| !is_binding(node));
        holder.is_some_and(|holder| {
            holder.kind() != "decorated_definition" && holder.byte_range() == self.item.body
        }) && self
            .source
            .tokens_in(&self.item.body)
            .iter()
            .filter(|token| token.text == name)
            .nth(1)
            .is_none()
    }

    fn group(&mut self, group: Declared<'s>, place: Place<'s>) {
        let path = format!("{}/{}", self.item.group, group.name);
        let item = Item {
            group: path,
            marks: group.marks,
            tables: group.tables,
            ..Item::default()
        };
        let outer = std::mem::replace(&mut self.item, item);
        let first = self.outline.tests.len();
        let is_test_code = place.is_test_code || group.name.starts_with("test");
        let inside = Place {
            is_test_code,
            is_hidden: group.is_hidden,
            guard: None,
            in_function: false,
            ..place
        };
        self.scoped(|walker| {
            group
                .body
                .into_iter()
                .for_each(|body| walker.walk(body, inside))
        });
        self.hand_down(first);
        self.item = outer;
    }

    /// Gives the tests from `first` on the marks and tables of their group.
    fn hand_down(&mut self, first: usize) {
        for test in self.outline.tests.iter_mut().skip(first) {
            test.marks.extend(self.item.marks.iter().cloned());
            test.tables.extend(self.item.tables.iter().cloned());
        }
    }

    fn bind(&mut self, node: Node<'s>, names: Node<'s>, value: Option<Node<'s>>, place: Place<'s>) {
        let name = self.source.text_of(names).to_owned();
        let list = value
            .and_then(|value| Table::of(self.source, value))
            .filter(|table| matches!(table, Table::Rows(_)));
        if place.in_function {
            let words = self.words(names);
            self.item.locals.extend(words);
            self.item.lists.extend(list.map(|list| (name, list)));
            let side = |node| fingerprint(self.source.tokens_of(node));
            self.latest_binding = (
                side(names) ^ value.map_or(0, side),
                node.end_position().row + 1,
            );
        } else if let Some(value) = value {
            let lists = list.map(|list| (name.clone(), list)).into_iter().collect();
            let lines = line_of(node)..line_of(node);
            self.outline.definitions.push(Item {
                name,
                lines,
                body: value.byte_range(),
                extent: value.byte_range(),
                lists,
                ..Item::default()
            });
        }
        // A closure with a name may be called many times.
        let is_closure = |node: Node| {
            matches!(
                node.kind(),
                "func_literal" | "closure_expression" | "lambda"
            )
        };
        let is_helper = value
            .is_some_and(|value| is_closure(value) || value.named_child(0).is_some_and(is_closure));
        let is_unused = value.is_some_and(|value| {
            is_closure(value) && self.is_never_called(value, self.source.text_of(names))
        });
        let reach = if is_unused {
            Reachability::Never
        } else {
            place.reach
        };
        self.walk_children(
            node,
            Place {
                is_repeated: place.is_repeated || is_helper,
                reach,
                ..place
            },
        );
    }

    fn record(&mut self, mut assertion: Assertion, place: Place) {
        assertion.reach = assertion.reach.max(place.reach).max(self.flow);
        assertion.is_repeated = place.is_repeated;
        // `expected = total`, and on the next line `assert total == expected`.
        let (sides, line) = self.latest_binding;
        if assertion.strength == Strength::Exact
            && assertion.sides == Some(sides)
            && assertion.line == line + 1
        {
            assertion.strength = Strength::Trivial;
        }
        self.item.assertions.push(assertion);
    }

    fn call(&mut self, node: Node<'s>, call: Strength, place: Place<'s>) {
        if place.in_function {
            let arguments = node.child_by_field_name("arguments").unwrap_or(node);
            let operands = [self.source.tokens_of(arguments)];
            let name = if let Strength::Call { name, .. } = &call {
                name.clone()
            } else {
                String::new()
            };
            self.record(
                Assertion::plain(
                    call,
                    &name,
                    &operands,
                    self.source.text_of(node),
                    line_of(node),
                ),
                place,
            );
        }
        self.walk_children(node, place);
    }

    fn fail(&mut self, node: Node<'s>, place: Place<'s>) {
        self.item.messages.push(node.byte_range());
        let Some(guard) = place.guard else {
            // Outside a condition, `throw` is how a stub misbehaves on purpose.
            if !matches!(node.kind(), "throw_statement" | "raise_statement") {
                self.record(
                    Assertion::plain(
                        Strength::Ordinary,
                        "fail",
                        &[],
                        self.source.text_of(node),
                        line_of(node),
                    ),
                    place,
                );
            }
            return;
        };
        let range = guard.header.0..guard.header.1;
        let header = self.source.tokens_in(&range);
        let condition = guard
            .condition
            .map_or(header, |condition| self.source.tokens_of(condition));
        let assertion = Assertion::failing_on(
            header,
            condition,
            self.source.text.get(range).unwrap_or(""),
            guard.line,
        );
        if !self.item.assertions[guard.assertions..]
            .iter()
            .any(|earlier| earlier.key == assertion.key)
        {
            self.record(assertion, place);
        }
    }

    fn mark(&mut self, marks: Vec<Mark>, place: Place) {
        self.item
            .marks
            .extend(marks.into_iter().map(|mark| match mark.effect {
                Effect::Skip if place.guard.is_some() => Mark {
                    effect: Effect::SkipSometimes,
                    ..mark
                },
                _ => mark,
            }));
    }

    fn exit(&mut self, node: Node<'s>, place: Place<'s>) {
        self.walk_children(node, place);
        let Some(guard) = place.guard else {
            self.flow = Reachability::Never;
            return;
        };
        let is_check = |assertion: &&Assertion| {
            !matches!(
                assertion.strength,
                Strength::Call {
                    is_check: false,
                    ..
                }
            )
        };
        let (earlier, inside) = self.item.assertions.split_at(guard.assertions);
        let has_reported = inside.iter().any(|assertion| is_check(&assertion))
            || self.item.marks.len() > guard.marks;
        // `expect(r.ok).toBe(true); if (!r.ok) return` only narrows a type.
        let tested = guard
            .condition
            .map_or_else(Ids::new, |condition| self.words(condition));
        let was_asserted = earlier
            .iter()
            .rfind(is_check)
            .is_some_and(|last| !tested.is_empty() && tested.is_subset(&last.words));
        let returns_error = self
            .source
            .tokens_of(node)
            .get(1)
            .is_some_and(|token| token.text == "Err");
        if !has_reported && !was_asserted && !returns_error {
            self.flow = self.flow.max(Reachability::Sometimes);
        }
    }

    fn guard(&self, node: Node, header: &Range<usize>, condition: Option<Node<'s>>) -> Guard<'s> {
        let assertions = self.item.assertions.len();
        let marks = self.item.marks.len();
        Guard {
            header: (header.start, header.end),
            condition,
            line: line_of(node),
            assertions,
            marks,
        }
    }

    fn branch(
        &mut self,
        node: Node<'s>,
        header: &Range<usize>,
        condition: Option<Node<'s>>,
        then: Node<'s>,
        otherwise: &[Node<'s>],
        place: Place<'s>,
    ) {
        let tokens = condition.map_or(&[][..], |condition| self.source.tokens_of(condition));
        for part in children(node)
            .into_iter()
            .filter(|part| part.end_byte() <= header.end)
        {
            self.walk(part, place);
        }
        if is_true(tokens) {
            return self.walk(then, place);
        }
        let guard = self.guard(node, header, condition);
        let inside = Place {
            guard: Some(guard),
            ..place
        };
        self.walk(
            then,
            Place {
                reach: if is_false(tokens) {
                    Reachability::Never
                } else {
                    place.reach
                },
                ..inside
            },
        );
        let middle = self.item.assertions.len();
        otherwise.iter().for_each(|&other| self.walk(other, inside));

        // With checks on one side only, they run only sometimes, unless the condition is the check.
        let (taken, other) =
            self.item.assertions[guard.assertions..].split_at_mut(middle - guard.assertions);
        let has_checks = |side: &[Assertion]| {
            side.iter().any(|step| {
                !matches!(
                    step.strength,
                    Strength::Call {
                        is_check: false,
                        ..
                    }
                )
            })
        };
        if !(has_checks(taken) && has_checks(other)) {
            for assertion in taken
                .iter_mut()
                .chain(other)
                .filter(|assertion| assertion.start >= header.end)
            {
                assertion.reach = assertion.reach.max(Reachability::Sometimes);
            }
        }
    }

    fn repeat(
        &mut self,
        names: Option<Node<'s>>,
        over: Option<Node<'s>>,
        body: Node<'s>,
        place: Place<'s>,
    ) {
        let words = names.map_or_else(Ids::new, |names| self.words(names));
        self.item.locals.extend(words);
        over.into_iter().for_each(|over| self.walk(over, place));
        let tests = self.outline.tests.len();
        let assertions = self.item.assertions.len();
        let table = over.and_then(|over| Table::of(self.source, over));
        let reach = if matches!(&table, Some(Table::Rows(rows)) if rows.is_empty()) {
            Reachability::Never
        } else {
            place.reach
        };
        self.scoped(|walker| {
            walker.walk(
                body,
                Place {
                    is_repeated: true,
                    guard: None,
                    reach,
                    ..place
                },
            )
        });
        let Some(table) = table else { return };
        for test in self.outline.tests.iter_mut().skip(tests) {
            test.tables.push(table.clone());
        }
        // A loop that only prepares data is not a table of cases.
        let is_check = |step: &Assertion| match &step.strength {
            Strength::Call { name, is_check } => {
                *is_check
                    || self
                        .outline
                        .definitions
                        .iter()
                        .any(|known| known.name == *name)
            }
            _ => true,
        };
        if place.in_function && self.item.assertions[assertions..].iter().any(is_check) {
            self.item.tables.push(table);
        }
    }
}
