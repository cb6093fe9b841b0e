//! A focus that is new, which keeps every other test from running.

use super::pairing::Pair;
use crate::check::weakening::finding::{Rule, Weakening, excerpt};
use crate::check::weakening::model::test::{Effect, Mark, Test};
use crate::check::weakening::read::TestFile;

/// `pairs` tell a focus that only moved into this file.
pub(super) fn added(file: &TestFile, pairs: &[Pair]) -> Option<Weakening> {
    let before = &file.before.suite.tests;
    let after = &file.after.suite.tests;
    let is_only_focus = before.is_empty() && after.iter().all(|test| focus(test).is_some());
    if is_only_focus || before.iter().any(|test| focus(test).is_some()) {
        return None;
    }
    let (test, mark) = after.iter().find_map(|test| Some((test, focus(test)?)))?;
    if pairs
        .iter()
        .any(|it| std::ptr::eq(it.new.test, test) && focus(it.old.test).is_some())
    {
        return None;
    }
    let name = excerpt(&test.name);
    let message = format!(
        "`{}` on `{name}` stops the other tests from running",
        mark.text
    );
    Some(
        Weakening::new(Rule::TestFocused, message)
            .in_file(file.path)
            .on_line(test.line)
            .in_test(&name),
    )
}

fn focus(test: &Test) -> Option<&Mark> {
    test.marks.iter().find(|mark| mark.effect == Effect::Focus)
}
