//! Folds the helpers, fixtures and tables of a file into the tests that use them, so that moving
//! a check into a helper changes nothing.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::outline::{Binding, Item, Outline};
use crate::check::weakening::lang::grammar::Grammar;
use crate::check::weakening::lang::role::Table;
use crate::check::weakening::model::assertion::{Assertion, Reachability};
use crate::check::weakening::model::ids::{self, Id, Ids, fingerprint, id};
use crate::check::weakening::model::strength::Strength;
use crate::check::weakening::model::test::{Effect, ExpectedValue, Row, Suite, Test};
use crate::check::weakening::syntax::parsed::ParsedFile;
use crate::check::weakening::syntax::tokens::{Token, is_constant, outside};

/// People's helpers call each other two or three deep.
const DEEPEST_HELPER: usize = 4;
/// How many assertions, cases and definitions may be folded into a file's tests for each of its
/// tokens. Real files stay under 2, and without a limit the work could grow with the square.
const FOLDED_PER_TOKEN: usize = 8;
/// What even the smallest file may fold.
const FOLDED_AT_LEAST: usize = 100_000;

struct Resolver<'r, 'a> {
    file: &'r ParsedFile<'a>,
    grammar: &'r Grammar,
    /// Each name's definitions, in the order of the file.
    by_name: HashMap<Id, Vec<Rc<Definition<'r>>>>,
    by_group_and_name: HashMap<(&'r str, Id), Rc<Definition<'r>>>,
    /// What runs around the tests of each group without being asked for.
    around: HashMap<&'r str, Vec<Rc<Definition<'r>>>>,
    /// How much more may be folded.
    allowance: Cell<usize>,
}

struct Definition<'r> {
    item: &'r Item,
    vocabulary: Rc<Ids>,
    /// The names of other definitions in it.
    references: Vec<Id>,
}

/// `None` if folding would take more than its allowance.
pub(super) fn suite(file: &ParsedFile, grammar: &Grammar, outline: &Outline) -> Option<Suite> {
    let resolver = Resolver::new(file, grammar, outline);
    let mut suite = Suite {
        imports: outline.imports.clone(),
        ..Suite::default()
    };
    for test in &outline.tests {
        suite.tests.push(resolver.test(test)?);
    }
    for helper in outline.definitions.iter().filter(|it| it.is_function) {
        suite.helpers.push(resolver.test(helper)?);
    }
    Some(suite)
}

impl<'r, 'a> Resolver<'r, 'a> {
    fn new(file: &'r ParsedFile<'a>, grammar: &'r Grammar, outline: &'r Outline) -> Self {
        let mut resolver = Self {
            file,
            grammar,
            by_name: HashMap::new(),
            by_group_and_name: HashMap::new(),
            around: HashMap::new(),
            allowance: Cell::new(FOLDED_AT_LEAST + FOLDED_PER_TOKEN * file.tokens.len()),
        };
        let names: Ids = outline.definitions.iter().map(|it| id(&it.name)).collect();
        for item in &outline.definitions {
            let vocabulary = ids::words_and_values(&resolver.tokens(item, &item.extent));
            let references = vocabulary
                .iter()
                .copied()
                .filter(|it| names.contains(it))
                .collect();
            let definition = Rc::new(Definition {
                item,
                vocabulary: Rc::new(vocabulary),
                references,
            });
            let name = id(&item.name);
            if item.runs_around_tests {
                resolver
                    .around
                    .entry(&item.group)
                    .or_default()
                    .push(Rc::clone(&definition));
            }
            if !item.group.is_empty() {
                resolver
                    .by_group_and_name
                    .entry((&item.group, name))
                    .or_insert(Rc::clone(&definition));
            }
            resolver.by_name.entry(name).or_default().push(definition);
        }
        resolver
    }

    fn spend(&self, amount: usize) -> Option<()> {
        self.allowance
            .set(self.allowance.get().checked_sub(amount)?);
        Some(())
    }

    /// The tokens in a part of `item`, less its failure messages.
    fn tokens(&self, item: &Item, part: &Range<usize>) -> Vec<Token<'a>> {
        outside(self.file.tokens_in(part), item.messages.clone())
    }

    /// The definition that `user` most likely means: that of its group, else the last one above it,
    /// else the first.
    fn find(&self, name: Id, user: &'r Item) -> Option<&Rc<Definition<'r>>> {
        let all = self.by_name.get(&name)?;
        let above = all.partition_point(|it| it.item.line <= user.line);
        let in_group = self.by_group_and_name.get(&(user.group.as_str(), name));
        in_group.or(all.get(above.saturating_sub(1)))
    }

    fn test(&self, item: &'r Item) -> Option<Test> {
        let tokens = self.tokens(item, &item.body);
        let words = ids::words(&tokens);
        let mut test = Test {
            name: item.name.clone(),
            group: item.group.clone(),
            line: item.line,
            extent: item.extent.clone(),
            body: fingerprint(&tokens),
            is_empty: words.is_empty() && item.assertions.is_empty(),
            marks: item.marks.clone(),
            has_foreign_table: item.tables.iter().any(|table| self.is_foreign(table, item)),
            expected_values: self.expected_values(item),
            words: &words - &item.locals,
            exercised: exercised(item, &tokens),
            values: ids::values(&tokens),
            locals: item.locals.clone(),
            discards: tokens.iter().filter(|token| token.text == "_").count(),
            silent_exits: item.silent_exits,
            ..Test::default()
        };
        self.fold(item, None, &mut test, 0)?;
        for assertion in &mut test.assertions {
            assertion.words.retain(|word| !item.locals.contains(word));
        }

        let mut around = self.hooks_around(item);
        if self.grammar.has_fixtures {
            for fixture in item.locals.iter().filter_map(|&name| self.find(name, item)) {
                self.inherit_marks(fixture.item, Reachability::Always, &mut test);
                self.add_rows(fixture.item, &mut test)?;
                around.push(fixture);
            }
        }
        for hook in &around {
            self.spend(hook.item.assertions.len())?;
            let checks = hook
                .item
                .assertions
                .iter()
                .filter(|it| !matches!(it.strength, Strength::Call { .. }));
            test.ambient.extend(checks.cloned());
        }
        self.gather_vocabulary(item, around, &mut test)?;
        Some(test)
    }

    /// Those of the item's group, and of each group around that.
    fn hooks_around(&self, item: &'r Item) -> Vec<&Rc<Definition<'r>>> {
        let group = item.group.as_str();
        let outer = group.match_indices('/').map(|(end, _)| &group[..end]);
        outer
            .chain([group])
            .filter_map(|group| self.around.get(group))
            .flatten()
            .collect()
    }

    fn gather_vocabulary<'s>(
        &'s self,
        item: &'r Item,
        mut used: Vec<&'s Rc<Definition<'r>>>,
        test: &mut Test,
    ) -> Option<()> {
        let own = ids::words_and_values(&self.tokens(item, &item.extent));
        used.extend(own.iter().filter_map(|&name| self.find(name, item)));
        test.vocabulary.own = own;
        for row in &test.rows {
            self.spend(row.values.len() + row.words.len())?;
            test.vocabulary
                .own
                .extend(row.values.iter().chain(&row.words));
        }
        let mut seen = HashSet::new();
        while let Some(definition) = used.pop() {
            if seen.insert(Rc::as_ptr(definition)) {
                self.spend(definition.references.len())?;
                test.vocabulary
                    .borrowed
                    .push(Rc::clone(&definition.vocabulary));
                used.extend(
                    definition
                        .references
                        .iter()
                        .filter_map(|&name| self.find(name, item)),
                );
            }
        }
        Some(())
    }

    /// Adds the assertions and rows of `item` to `test`. `call` is how the test gets there.
    fn fold(
        &self,
        item: &'r Item,
        call: Option<&Assertion>,
        test: &mut Test,
        depth: usize,
    ) -> Option<()> {
        self.add_rows(item, test)?;
        self.spend(item.assertions.len())?;
        for step in &item.assertions {
            let step = match call {
                Some(call) => borrowed(step, item, call),
                None => step.clone(),
            };
            let Strength::Call { name, is_check } = &step.strength else {
                test.assertions.push(step);
                continue;
            };
            let helper = self
                .find(id(name), item)
                .map(|it| it.item)
                .filter(|it| it.is_function);
            match helper {
                Some(helper) if depth < DEEPEST_HELPER && !std::ptr::eq(helper, item) => {
                    self.inherit_marks(helper, step.reach, test);
                    let known = test.assertions.len();
                    self.fold(helper, Some(&step), test, depth + 1)?;
                    if call.is_none() {
                        for borrowed in &mut test.assertions[known..] {
                            borrowed.text = format!("{}` in `{}", borrowed.text, step.text);
                        }
                    }
                }
                None if *is_check => test.assertions.push(Assertion {
                    strength: Strength::Opaque,
                    ..step
                }),
                _ => {}
            }
        }
        Some(())
    }

    /// A helper or fixture that skips does so for each test that uses it.
    fn inherit_marks(&self, helper: &Item, reach: Reachability, test: &mut Test) {
        if !self.grammar.helpers_pass_on_marks {
            return;
        }
        for mark in &helper.marks {
            if test.marks.iter().all(|known| known.text != mark.text) {
                let mut mark = mark.clone();
                if reach != Reachability::Always {
                    mark.effect = Effect::SkipSometimes;
                }
                test.marks.push(mark);
            }
        }
    }

    fn is_foreign(&self, table: &Table, user: &Item) -> bool {
        let Table::Named(name) = table else {
            return false;
        };
        !user.locals.contains(&id(name)) && !self.by_name.contains_key(&id(name))
    }

    /// What `user` binds to a name, or else what the file does.
    fn bindings(&self, name: Id, user: &'r Item) -> &'r [Binding] {
        let shared = self
            .find(name, user)
            .and_then(|it| it.item.bindings.get(&name));
        user.bindings
            .get(&name)
            .or(shared)
            .map_or(&[], Vec::as_slice)
    }

    fn add_rows(&self, item: &'r Item, test: &mut Test) -> Option<()> {
        for table in &item.tables {
            let table = match table {
                Table::Named(name) => self
                    .bindings(id(name), item)
                    .iter()
                    .find_map(|it| it.table.as_ref()),
                Table::Rows(_) => Some(table),
            };
            if let Some(Table::Rows(rows)) = table {
                self.spend(rows.len())?;
                test.rows.extend(rows.iter().map(Rc::<Row>::clone));
            }
        }
        Some(())
    }

    /// The variables in the assertions that hold what is expected.
    fn expected_values(&self, item: &'r Item) -> Vec<ExpectedValue> {
        let mut names = Ids::new();
        let mut compared_whole = Ids::new();
        for assertion in item.assertions.iter().filter(|it| !it.is_plain_call()) {
            for operand in &assertion.operands {
                names.extend(&operand.words);
                if operand.is_variable && assertion.strength == Strength::Exact {
                    compared_whole.extend(&operand.words);
                }
            }
        }
        let mut found = Vec::new();
        for name in names {
            for binding in self.bindings(name, item) {
                let spelling = self.file.text[binding.name.clone()].to_lowercase();
                let is_named_so = spelling.starts_with("want") || spelling.contains("expected");
                let is_fixed = compared_whole.contains(&name)
                    && is_constant(self.file.tokens_in(&binding.value));
                if is_named_so || is_fixed {
                    let span = binding.value.clone();
                    found.push(ExpectedValue { name, span });
                }
            }
        }
        found
    }
}

/// A step of `helper`, as the test makes it through `call`.
fn borrowed(step: &Assertion, helper: &Item, call: &Assertion) -> Assertion {
    let mut step = step.clone();
    step.key = step.key.rotate_left(1) ^ call.key;
    step.reach = step.reach.max(call.reach);
    step.is_repeated |= call.is_repeated;
    step.is_borrowed = true;
    step.values.extend(&call.values);
    step.value_count += call.value_count;
    step.words.retain(|word| !helper.locals.contains(word));
    step.words.extend(&call.words);
    step.line = call.line;
    step.span = call.span.clone();
    step
}

/// The names that a test calls in its steps and in the operands of its assertions.
fn exercised(item: &Item, tokens: &[Token]) -> Ids {
    let mut operand_words = Ids::new();
    let mut spans = Vec::new();
    for assertion in item.assertions.iter().filter(|it| !it.is_plain_call()) {
        operand_words.extend(&assertion.words);
        spans.push(assertion.span.clone());
    }
    let mut exercised = ids::called_words(&outside(tokens, spans));
    exercised.extend(ids::called_words(tokens).intersection(&operand_words));
    ids::without_idiom(&exercised)
}
