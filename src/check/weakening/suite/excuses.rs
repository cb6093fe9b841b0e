//! How sure it is that something which a test had is lost, with the whole change in view.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;

use super::elsewhere;
use super::gains::Gains;
use super::loss::{Loss, Part};
use super::pairing::{Pair, TestAt};
use super::rewrite::{FileRewrite, TestRewrite};
use super::subject::CodeChanges;
use crate::check::weakening::change::{FileChange, ProjectView};
use crate::check::weakening::finding::{Certainty, Rule};
use crate::check::weakening::model::ids::{Ids, id, title_words};
use crate::check::weakening::model::test::Test;
use crate::check::weakening::read::TestFile;
use crate::check::weakening::syntax::tokens::within;
use crate::outcome::Broken;

/// Each question about a field starts git twice.
const MOST_FIELDS_ASKED: usize = 8;

const WITH_ITS_CODE: Certainty = Certainty::Unsure("the code under test went too");
const WITH_ITS_TEXT: Certainty = Certainty::Unsure("the code has dropped what it looked for");
const REWRITTEN: Certainty = Certainty::Unsure("its values are in other tests");
const REPLACED: Certainty = Certainty::Unsure("a new test runs the same code");
const HANDED_ON: Certainty = Certainty::Unsure("a helper in another file may check it");

/// What is costly to know, and is worked out only once something is missing.
pub(super) struct Excuses<'r> {
    pub gains: Gains<'r>,
    changes: &'r [&'r FileChange],
    project: &'r dyn ProjectView,
    code: OnceCell<CodeChanges>,
    rewrites: HashMap<&'r str, OnceCell<FileRewrite>>,
    fields_asked: Cell<usize>,
}

impl<'r> Excuses<'r> {
    pub(super) fn new(
        files: &'r [TestFile],
        gains: Gains<'r>,
        changes: &'r [&'r FileChange],
        project: &'r dyn ProjectView,
    ) -> Self {
        Self {
            gains,
            changes,
            project,
            code: OnceCell::new(),
            rewrites: files
                .iter()
                .map(|file| (file.path, OnceCell::new()))
                .collect(),
            fields_asked: Cell::new(0),
        }
    }

    fn code(&self) -> &CodeChanges {
        self.code.get_or_init(|| CodeChanges::new(self.changes))
    }

    fn rewrite(&self, file: &TestFile) -> &FileRewrite {
        self.rewrites[file.path].get_or_init(|| FileRewrite::new(file))
    }

    /// Drops the losses of one test that are none, and lowers the certainty of those that may be none.
    pub(super) fn weigh<'t>(
        &self,
        pair: Pair<'r>,
        losses: Vec<Loss<'t>>,
    ) -> Result<Vec<Loss<'t>>, Broken> {
        if losses.iter().all(|loss| loss.part.is_none()) {
            return Ok(losses);
        }
        let Pair { old, new } = pair;
        let is_in_place = old.file.path == new.file.path;
        let rewrite = is_in_place.then(|| self.rewrite(old.file).within(old.test, new.test));
        // A check on the result of a removed call goes with it, though it names only a variable.
        let mut dropped_words = old.test.words.clone();
        dropped_words.retain(|&word| !new.test.vocabulary.has(word));
        let calls_less = self.removes_any(old, &dropped_words);

        let mut left = Vec::new();
        for loss in losses {
            let Some(part) = loss.part else {
                left.push(loss);
                continue;
            };
            if calls_less
                || self.removes_any(old, &part.words_and_values())
                || self.gains.holder(part, old).is_some()
            {
                continue;
            }
            let rewrite = rewrite
                .as_ref()
                .filter(|_| loss.weakening.rule == Rule::AssertionRemoved);
            if let (Part::Assertion(check), Some(rewrite)) = (part, rewrite)
                && rewrite.has_again(check)
            {
                continue;
            }
            let doubt = self.doubt_about_part(old, part, rewrite)?;
            let certainty = doubt.unwrap_or(loss.weakening.certainty);
            left.push(loss.with_certainty(certainty));
        }
        Ok(left)
    }

    fn doubt_about_part(
        &self,
        old: TestAt,
        part: Part,
        rewrite: Option<&TestRewrite>,
    ) -> Result<Option<Certainty>, Broken> {
        if self
            .code()
            .drops_any(within(old.file.before.tokens(), &part.span()))
        {
            return Ok(Some(WITH_ITS_TEXT));
        }
        let Part::Assertion(check) = part else {
            return Ok(None);
        };
        if let Some(rewrite) = rewrite
            && (rewrite.hands_on_subject_of(check)
                || !rewrite
                    .unknown_calls()
                    .is_disjoint(&self.code().added_names))
        {
            return Ok(Some(HANDED_ON));
        }
        if self.fields_asked.replace(self.fields_asked.get() + 1) < MOST_FIELDS_ASKED
            && elsewhere::reads_a_missing_field(old, check, self.project)?
        {
            return Ok(Some(WITH_ITS_CODE));
        }
        Ok(None)
    }

    /// What speaks for the deletion of a whole test, if anything does.
    pub(super) fn doubt_about_test(&self, old: TestAt<'r>) -> Option<Certainty> {
        let test = old.test;
        let mut words = &test.words | &test.values;
        words.extend(constructor_names(test));
        let is_file_gone = old.file.after.text.is_empty();
        if self.removes_any(old, &words)
            || (is_file_gone && self.code().has_removed_a_module_in(old.file.before.text))
        {
            return Some(WITH_ITS_CODE);
        }
        if self.rewrite(old.file).may_hold(test) {
            return Some(REWRITTEN);
        }
        let checks = test.assertions.len() * test.rows.len().max(1);
        if self
            .gains
            .successor(old, |new| {
                new.marks.is_empty() && new.rows.len() > checks + 1
            })
            .is_some()
        {
            return Some(REPLACED);
        }
        if self.code().is_any && self.gains.successor(old, |_| true).is_some() {
            return Some(REPLACED);
        }
        None
    }

    fn removes_any(&self, old: TestAt, words: &Ids) -> bool {
        self.code()
            .removes_any(words, old.file.path, &old.file.before.suite)
    }
}

/// A call to a constructor names only its class, so only the title shows that a test is about it.
fn constructor_names(test: &Test) -> Ids {
    let title = title_words(&test.name);
    let mut names = Ids::new();
    for [word, name] in [["constructor", "constructor"], ["init", "__init__"]] {
        if title.contains(&id(word)) {
            names.insert(id(name));
        }
    }
    names
}
