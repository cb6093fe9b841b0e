//! Folds the helpers, fixtures and tables of a file into the tests that use them, so that moving
//! a check into a helper changes nothing.

use std::collections::HashMap;
use std::ops::Range;

use super::assertion::{Assertion, Reachability, Strength};
use super::role::Table;
use super::walk::{Item, Outline};
use super::{Effect, Id, Ids, Mark, Row, Suite, Test, fingerprint, id, ids};
use crate::check::weakening::paths::Grammar;
use crate::check::weakening::source::{Kind, Source, Token};

/// Functions that run around every test of their group.
pub(crate) const SET_UP: &[&str] = &[
    "beforeEach",
    "beforeAll",
    "before",
    "setUp",
    "setUpClass",
    "setup_method",
    "TestMain",
];
pub(crate) const TEAR_DOWN: &[&str] = &["afterEach", "tearDown", "teardown_method"];

/// Bounds the work on helpers that call each other many times over.
const MAX_HELPER_DEPTH: usize = 4;
const MAX_CALLS_FOLLOWED: usize = 2_000;

struct Resolver<'s, 'a> {
    source: &'s Source<'a>,
    definitions: HashMap<Id, Vec<(&'s Item, Ids)>>,
    /// What runs around tests without being asked for.
    hooks: Vec<&'s Item>,
}

pub(crate) fn suite(source: &Source, outline: &Outline) -> Suite {
    let is_hook = |item: &&Item| {
        item.is_automatic
            || SET_UP
                .iter()
                .chain(TEAR_DOWN)
                .any(|name| *name == item.name)
    };
    let hooks = outline.definitions.iter().filter(is_hook).collect();
    let mut resolver = Resolver {
        source,
        definitions: HashMap::new(),
        hooks,
    };
    for item in &outline.definitions {
        let vocabulary = resolver.vocabulary(item);
        resolver
            .definitions
            .entry(id(&item.name))
            .or_default()
            .push((item, vocabulary));
    }
    let helpers = outline
        .definitions
        .iter()
        .filter(|item| !item.lines.is_empty())
        .map(|item| resolver.test(item));
    Suite {
        tests: outline
            .tests
            .iter()
            .map(|item| resolver.test(item))
            .collect(),
        helpers: helpers.collect(),
        imports: outline.imports.clone(),
    }
}

impl<'s, 'a> Resolver<'s, 'a> {
    fn vocabulary(&self, item: &Item) -> Ids {
        self.tokens(item, &item.extent)
            .iter()
            .filter(|token| token.kind != Kind::Sign)
            .map(|token| id(token.text))
            .collect()
    }

    /// The tokens in a part of `item`, less its failure messages.
    fn tokens(&self, item: &Item, part: &Range<usize>) -> Vec<Token<'a>> {
        let mut messages = item.messages.iter().peekable();
        let tokens = self.source.tokens_in(part).iter().filter(|token| {
            while messages
                .next_if(|message| message.end <= token.start)
                .is_some()
            {}
            !messages
                .peek()
                .is_some_and(|message| message.contains(&token.start))
        });
        tokens.copied().collect()
    }

    /// The definition that `user` most likely means: the last one above it, else the first.
    fn find(&self, name: Id, user: &Item) -> Option<&(&'s Item, Ids)> {
        let all = self.definitions.get(&name)?;
        let own = all
            .iter()
            .find(|(item, _)| !item.group.is_empty() && item.group == user.group);
        own.or_else(|| {
            all.iter()
                .rfind(|(item, _)| item.lines.start <= user.lines.start)
        })
        .or(all.first())
    }

    fn test(&self, item: &Item) -> Test {
        let tokens = self.tokens(item, &item.body);
        let words = ids(&tokens, Kind::Word);
        let values = ids(&tokens, Kind::Value);
        let mut test = Test {
            name: item.name.clone(),
            group: item.group.clone(),
            line: item.lines.start,
            extent: item.extent.clone(),
            body: fingerprint(&tokens),
            is_empty: words.is_empty() && item.assertions.is_empty(),
            marks: item.marks.clone(),
            words: &words - &item.locals,
            parameters: item.locals.clone(),
            vocabulary: self.vocabulary(item),
            has_foreign_table: item.tables.iter().any(|table| self.is_foreign(table, item)),
            values,
            discards: tokens.iter().filter(|token| token.text == "_").count(),
            ..Test::default()
        };
        self.fold(item, None, &mut test, 0, &mut 0);
        let mut around: Vec<_> = self
            .hooks
            .iter()
            .copied()
            .filter(|hook| item.group.starts_with(&hook.group))
            .collect();
        if self.source.language == Grammar::Python {
            for (fixture, _) in item.locals.iter().filter_map(|&name| self.find(name, item)) {
                around.push(fixture);
                self.inherit_skips(fixture, Reachability::Always, &mut test);
                test.rows.extend(
                    fixture
                        .tables
                        .iter()
                        .flat_map(|table| self.rows(table, fixture))
                        .cloned(),
                );
            }
        }
        for hook in around {
            test.ambient.extend(
                hook.assertions
                    .iter()
                    .filter(|step| !matches!(step.strength, Strength::Call { .. }))
                    .cloned(),
            );
        }
        for assertion in &mut test.assertions {
            assertion.words.retain(|word| !item.locals.contains(word));
        }
        test.vocabulary.extend(
            test.rows
                .iter()
                .flat_map(|row| row.values.iter().chain(&row.words)),
        );

        let mut pending: Vec<Id> = test
            .vocabulary
            .iter()
            .copied()
            .chain(SET_UP.iter().map(|name| id(name)))
            .collect();
        while let Some(name) = pending.pop() {
            if let Some((_, vocabulary)) = self.find(name, item) {
                pending.extend(
                    vocabulary
                        .iter()
                        .filter(|&&word| test.vocabulary.insert(word)),
                );
            }
        }
        test
    }

    /// Adds the assertions and rows of `item` to `test`. `call` is how the test gets there.
    fn fold(
        &self,
        item: &Item,
        call: Option<&Assertion>,
        test: &mut Test,
        depth: usize,
        calls: &mut usize,
    ) {
        test.rows.extend(
            item.tables
                .iter()
                .flat_map(|table| self.rows(table, item))
                .cloned(),
        );
        for step in &item.assertions {
            let mut step = step.clone();
            if let Some(call) = call {
                step.key = step.key.rotate_left(1) ^ call.key;
                step.reach = step.reach.max(call.reach);
                step.is_repeated |= call.is_repeated;
                step.is_borrowed = true;
                step.values.extend(&call.values);
                step.words.retain(|word| !item.locals.contains(word));
                step.words.extend(&call.words);
                step.line = call.line;
            }
            let Strength::Call { name, is_check } = &step.strength else {
                test.assertions.push(step);
                continue;
            };
            match self
                .find(id(name), item)
                .filter(|(helper, _)| !helper.lines.is_empty())
            {
                Some((helper, _))
                    if depth < MAX_HELPER_DEPTH
                        && *calls < MAX_CALLS_FOLLOWED
                        && !std::ptr::eq(*helper, item) =>
                {
                    *calls += 1;
                    self.inherit_skips(helper, step.reach, test);
                    let known = test.assertions.len();
                    self.fold(helper, Some(&step), test, depth + 1, calls);
                    if test.assertions.len() > known && call.is_none() {
                        test.assertions[known..].iter_mut().for_each(|borrowed| {
                            borrowed.text = format!("{}` in `{}", borrowed.text, step.text)
                        });
                    }
                }
                None if *is_check => test.assertions.push(Assertion {
                    strength: Strength::Opaque,
                    ..step
                }),
                _ => {}
            }
        }
    }

    /// A helper or fixture that skips does so for each test that uses it.
    fn inherit_skips(&self, helper: &Item, reach: Reachability, test: &mut Test) {
        // In Rust a helper's marks are `cfg` attributes, which choose between versions of it.
        for mark in helper
            .marks
            .iter()
            .filter(|_| self.source.language != Grammar::Rust)
        {
            if test.marks.iter().all(|known| known.text != mark.text) {
                let effect = if reach == Reachability::Always {
                    mark.effect
                } else {
                    Effect::SkipSometimes
                };
                test.marks.push(Mark {
                    effect,
                    ..mark.clone()
                });
            }
        }
    }

    fn is_foreign(&self, table: &Table, user: &Item) -> bool {
        matches!(table, Table::Named(name) if !user.locals.contains(&id(name)) && !self.definitions.contains_key(&id(name)))
    }

    fn rows<'t>(&'t self, table: &'t Table, user: &'t Item) -> &'t [Row] {
        let table = match table {
            Table::Named(name) => {
                let shared = self
                    .find(id(name), user)
                    .map_or(&[][..], |(item, _)| &item.lists);
                user.lists
                    .iter()
                    .chain(shared)
                    .find(|(bound, _)| bound == name)
                    .map(|(_, list)| list)
            }
            rows @ Table::Rows(_) => Some(rows),
        };
        if let Some(Table::Rows(rows)) = table {
            rows
        } else {
            &[]
        }
    }
}
