//! The receipt's lines for what the comparison of tests and configs leaves to the person.

use std::collections::BTreeMap;

use super::lines::{Line, Topic};
use crate::base::text;
use crate::check::weakening::{Certainty, Differences, Rule, Weakening};

const MOST_TESTS_NAMED: usize = 3;

pub(super) fn lines(differences: &Differences) -> Vec<Line> {
    let (deleted, looser): (Vec<&Weakening>, Vec<&Weakening>) = differences
        .weakenings
        .iter()
        .partition(|it| it.rule == Rule::TestDeleted);
    let mut lines = removed_tests(&deleted);
    for weakening in looser {
        let message = format!("{}{}", weakening.message, doubt(weakening.certainty));
        lines.push(Line::at(
            Topic::LooserChecks,
            &weakening.path,
            weakening.line,
            &message,
        ));
    }
    for changed in &differences.expectations {
        let message = format!(
            "`{}` expects `{}` in place of `{}`",
            changed.test, changed.new, changed.old
        );
        lines.push(Line::at(
            Topic::ExpectedValues,
            &changed.path,
            Some(changed.line),
            &message,
        ));
    }
    lines
}

/// One line for the tests that left a file for the same reason.
fn removed_tests(deleted: &[&Weakening]) -> Vec<Line> {
    let mut groups: BTreeMap<(&str, Certainty), Vec<String>> = BTreeMap::new();
    for weakening in deleted {
        let names = groups
            .entry((&weakening.path, weakening.certainty))
            .or_default();
        names.extend(weakening.test.iter().map(|name| format!("`{name}`")));
    }
    let mut lines = Vec::new();
    for ((path, certainty), names) in groups {
        let count = text::count(names.len(), "test");
        let names = text::list(&names, MOST_TESTS_NAMED);
        let message = format!("{count} removed: {names}{}", doubt(certainty));
        lines.push(Line::at(Topic::RemovedTests, path, None, &message));
    }
    lines
}

fn doubt(certainty: Certainty) -> String {
    match certainty {
        Certainty::Unsure(doubt) => format!(" ({doubt})"),
        Certainty::Certain | Certainty::Likely => String::new(),
    }
}
