//! Edits that make tests or checks weaker.
//!
//! `judge` is pure: it compares the old and new text of a set of files. `suite` does so for tests,
//! `config` for configs and scripts, and `suppression` for file-wide directives. `hook` feeds it
//! from the turn.

mod change;
mod config;
mod finding;
mod hook;
mod judge;
mod paths;
mod source;
mod suite;
mod suppression;
#[cfg(test)]
mod tests;

use self::change::{FileChange, Tree};
pub(crate) use self::hook::Weakening;
pub(crate) use self::judge::reads;
pub(crate) use self::suite::test_names;
use crate::git::Git;
use crate::outcome::{Broken, BrokenKind, Evidence, Finding, Outcome};

/// Judges all that differs between two commits.
pub(crate) fn between_commits(git: &Git, from: &str, to: &str) -> Vec<Outcome> {
    let decode = |bytes: &Option<Vec<u8>>| {
        bytes
            .as_ref()
            .map(|bytes| crate::base::text::decode(bytes).into_owned())
    };
    let changes = git.changed(Some(from), to).and_then(|mut names| {
        names.retain(|name| reads(name));
        let wanted: Vec<_> = names
            .iter()
            .flat_map(|name| [(from, name.as_str()), (to, name.as_str())])
            .collect();
        let texts: Vec<_> = git.show_all(&wanted)?.iter().map(decode).collect();
        let sides = names.iter().zip(texts.chunks_exact(2));
        Ok(sides
            .map(|(name, sides)| FileChange::new(name, sides[0].as_deref(), sides[1].as_deref()))
            .collect::<Vec<_>>())
    });
    let tree = Tree {
        read: &|name| Ok(decode(&git.show(to, name)?)),
        search: &|texts| git.holding(Some(to), texts),
    };
    match changes.and_then(|changes| judge::judge(&changes, tree)) {
        Ok(verdict) => outcomes(verdict),
        Err(broken) => vec![broken.into()],
    }
}

/// A pass only if every file could be compared.
fn outcomes(verdict: judge::Verdict) -> Vec<Outcome> {
    let unreadable = verdict.unreadable.into_iter().map(|(path, why)| {
        Broken::new(
            BrokenKind::Input,
            format!("`{path}` cannot be compared with its old form: {why}"),
            "Correct that file's syntax.",
        )
        .into()
    });
    let mut outcomes: Vec<Outcome> = unreadable.collect();
    if outcomes.is_empty() || !verdict.weakenings.is_empty() {
        let mut advice = Vec::new();
        let findings = verdict.weakenings.into_iter().map(|weakening| {
            if !advice.contains(&weakening.rule.advice()) {
                advice.push(weakening.rule.advice());
            }
            let finding = Finding::new(weakening.rule.id(), &weakening.message)
                .about(weakening.message)
                .in_file(weakening.path);
            Finding {
                line: weakening.line.map(|line| line as u32),
                ..finding
            }
        });
        let findings = findings.collect();
        outcomes.insert(
            0,
            Outcome::judged(Evidence::Read, findings, advice.join(" ")),
        );
    }
    outcomes
}
