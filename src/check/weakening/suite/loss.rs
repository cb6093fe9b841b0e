//! What an old test had that its new form lacks, before anything is known that could excuse it.

use std::collections::HashMap;

use crate::check::weakening::finding::{Certainty, Rule, Weakening};
use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::ids::Ids;
use crate::check::weakening::model::test::{Row, Test};

pub(super) struct Loss<'t> {
    /// Its message reads on from the test's name.
    pub weakening: Weakening,
    /// What may yet be found in another test, or have gone with its subject.
    pub part: Option<Part<'t>>,
}

#[derive(Clone, Copy)]
pub(super) enum Part<'t> {
    Assertion(&'t Assertion),
    Row(&'t Row),
}

impl<'t> Loss<'t> {
    pub(super) fn new(rule: Rule, line: usize, detail: String) -> Self {
        let weakening = Weakening::new(rule, detail).on_line(line);
        Self {
            weakening,
            part: None,
        }
    }

    pub(super) fn of_part(self, part: Part<'t>) -> Self {
        let part = Some(part);
        Self { part, ..self }
    }

    pub(super) fn with_certainty(mut self, certainty: Certainty) -> Self {
        self.weakening.certainty = certainty;
        self
    }

    pub(super) fn loosened(line: usize, exact: &str, vague: &str) -> Self {
        let detail = format!("checks only `{vague}` where it checked `{exact}`");
        Self::new(Rule::AssertionLoosened, line, detail)
    }
}

impl Part<'_> {
    pub(super) fn words_and_values(self) -> Ids {
        match self {
            Self::Assertion(assertion) => assertion.words_and_values(),
            Self::Row(row) => row.words_and_values(),
        }
    }

    pub(super) fn span(self) -> std::ops::Range<usize> {
        match self {
            Self::Assertion(assertion) => assertion.span.clone(),
            Self::Row(row) => row.span.clone(),
        }
    }
}

/// The working assertions of `test` that `other` lacks, counting repeats.
pub(super) fn extra_assertions<'t>(test: &'t Test, other: &Test) -> Vec<&'t Assertion> {
    let keys = other.working_assertions().map(|assertion| assertion.key);
    without_keys(test.working_assertions(), keys, |assertion| assertion.key)
}

/// The rows of `test` that `other` lacks.
pub(super) fn extra_rows<'t>(test: &'t Test, other: &Test) -> Vec<&'t Row> {
    let keys: Ids = other.rows.iter().map(|row| row.key).collect();
    let rows = test.rows.iter().map(AsRef::as_ref);
    rows.filter(|row: &&Row| !keys.contains(&row.key)).collect()
}

/// The items that are left when each of `keys` has cancelled one that has it.
pub(super) fn without_keys<T>(
    items: impl Iterator<Item = T>,
    keys: impl Iterator<Item = u64>,
    key_of: impl Fn(&T) -> u64,
) -> Vec<T> {
    let mut counts: HashMap<u64, usize> = HashMap::new();
    for key in keys {
        *counts.entry(key).or_default() += 1;
    }
    let mut left = Vec::new();
    for item in items {
        match counts.get_mut(&key_of(&item)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => left.push(item),
        }
    }
    left
}
