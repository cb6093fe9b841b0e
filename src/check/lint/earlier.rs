//! What a file held when the turn began, and what the linter says of that. It is asked only for a
//! file with findings, and once in a turn, so a file full of old findings costs no more per edit
//! than a clean one.

use std::path::PathBuf;

use super::driver::Report;
use super::setup::Setup;
use super::source::{self, Source};
use crate::base::{digest, store};
use crate::outcome::Finding;
use crate::turn::Turn;

pub(crate) struct State {
    pub text: String,
    /// `None` if they cannot be had.
    pub findings: Option<Vec<Finding>>,
}

/// The earlier state of each file, which comes with its current findings. With `None`, all of those
/// count.
pub(crate) fn states(setup: &Setup, flagged: &[(&Source, Vec<Finding>)]) -> Vec<Option<State>> {
    let Some(turn) = setup.context.turn.filter(|_| !flagged.is_empty()) else {
        return flagged.iter().map(|_| None).collect();
    };
    let mut states = Vec::new();
    for (source, _) in flagged {
        states.push(match setup.context.origin(&source.name) {
            Ok(old) => old.map(|old| State {
                text: source::as_linters_read(&old.bytes),
                findings: None,
            }),
            Err(broken) => {
                setup
                    .context
                    .tell_user(format!("{}, so all its findings count.", broken.cause));
                None
            }
        });
    }

    let mut unknown = Vec::new();
    for ((source, current), state) in flagged.iter().zip(&mut states) {
        let Some(state) = state else { continue };
        let memo = Memo::new(setup, turn, source, &state.text);
        state.findings = memo.recall();
        if state.findings.is_none() {
            unknown.push((*source, current, state, memo));
        }
    }
    let mut found = lint(
        setup,
        unknown
            .iter()
            .map(|(source, _, state, _)| (*source, state.text.as_str())),
    );
    if setup.linter.driver().uses_mirror() {
        // A mirror lacks the files that this one imports. It is believed where it gets the current
        // text right.
        let mirrored = lint(
            setup,
            unknown
                .iter()
                .map(|(source, ..)| (*source, source.text.as_str())),
        );
        for ((found, mirrored), (_, current, ..)) in found.iter_mut().zip(mirrored).zip(&unknown) {
            found.take_if(|_| {
                !mirrored.is_some_and(|mirrored| {
                    current.iter().all(|finding| mirrored.contains(finding))
                })
            });
        }
    }
    for ((_, _, state, memo), findings) in unknown.into_iter().zip(found) {
        state.findings = findings.inspect(|findings| memo.keep(findings));
    }
    states
}

/// A failure here leaves the current findings standing, and has the person told that only changed
/// lines count.
fn lint<'a>(
    setup: &Setup,
    texts: impl Iterator<Item = (&'a Source, &'a str)>,
) -> Vec<Option<Vec<Finding>>> {
    let texts: Vec<_> = texts.collect();
    match (!texts.is_empty()).then(|| setup.linter.driver().lint_text(setup, &texts)) {
        Some(Ok(reports)) => reports.into_iter().map(Report::findings).collect(),
        _ => vec![None; texts.len()],
    }
}

/// Where one file's earlier findings are stored, and what they hold for.
struct Memo {
    file: Option<PathBuf>,
    basis: String,
}

impl Memo {
    fn new(setup: &Setup, turn: &Turn, source: &Source, text: &str) -> Self {
        let file = turn
            .agent_file(&format!(
                "{}-{}",
                setup.context.hook.id,
                digest::of(&source.name)
            ))
            .ok();
        let linter = setup.basis(source.folder());
        Self {
            file,
            basis: digest::of_all([turn.id(), &linter, text]),
        }
    }

    fn recall(&self) -> Option<Vec<Finding>> {
        let (basis, findings): (String, _) = store::load(self.file.as_ref()?).cached()?;
        (basis == self.basis).then_some(findings)
    }

    fn keep(&self, findings: &[Finding]) {
        if let Some(file) = &self.file {
            // Unstored, they are only worked out again.
            let _ = store::save(file, &(&self.basis, findings));
        }
    }
}
