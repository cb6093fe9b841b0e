//! What a file held when the turn began, and what the linter says of that. It is asked only for a
//! file with findings, and once in a turn, so a file full of old findings costs no more per edit
//! than a clean one.

use std::path::PathBuf;

use super::driver::Report;
use super::setup::Setup;
use super::source::{self, Source};
use crate::base::{digest, store};
use crate::outcome::Finding;
use crate::turn::{Before, Turn};

pub(crate) struct State {
    /// The file's name then.
    name: String,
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
    let names: Vec<&str> = flagged
        .iter()
        .map(|(source, _)| source.name.as_str())
        .collect();
    let states = names
        .iter()
        .zip(turn.before_all(&names))
        .map(|(name, before)| match before {
            Before::Absent => turn
                .renamed_from(name)
                .and_then(|old| State::of(&old, &turn.before(&old))),
            Before::Unknown => {
                setup.context.tell_user(format!(
                    "the earlier text of {name} is not known, so all its findings count."
                ));
                None
            }
            known @ Before::Content(_) => State::of(name, &known),
        });
    let mut states: Vec<_> = states.collect();

    let mut unknown = Vec::new();
    for ((source, current), state) in flagged.iter().zip(&mut states) {
        let Some(state) = state else { continue };
        let memo = Memo::new(setup, turn, source, &state.text);
        state.findings = memo.recall();
        if state.findings.is_none() {
            if source.text.contains("\r\n")
                && !state.text.contains('\r')
                && gets_crlf(setup, turn, &state.name)
            {
                state.text = state.text.replace('\n', "\r\n");
            }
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

impl State {
    fn of(name: &str, before: &Before) -> Option<Self> {
        let Before::Content(bytes) = before else {
            return None;
        };
        Some(Self {
            name: name.into(),
            text: source::as_linters_read(bytes),
            findings: None,
        })
    }
}

/// Whether git stores a file with LF and checks it out with CRLF. A rule about line endings
/// objected to it all along.
fn gets_crlf(setup: &Setup, turn: &Turn, name: &str) -> bool {
    let Some((git, commit)) = setup.context.project.git().zip(turn.base_commit()) else {
        return false;
    };
    git.run(["cat-file", "--filters", &format!("{commit}:{name}")])
        .is_ok_and(|bytes| bytes.contains(&b'\r'))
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
