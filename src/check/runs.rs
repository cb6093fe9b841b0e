//! The test runs and builds of a session, each with the code that it saw. `claims` and the receipt
//! ask here, since an event never reads the journal.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::selection::Selection;
use super::weakening;
use crate::base::{digest, files, store, text};
use crate::journal;
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::ecosystem::Ecosystem;
use crate::project::kind::{self, FileKind};
use crate::project::language::Language;
use crate::project::runs::{RunResult, RunResults};
use crate::secret;
use crate::turn::{Changed, Turn};

/// All agents of a session share it: a subagent often runs the tests for its parent.
const NOTE: &str = "runs";
/// Only the runs since the last change matter, and a round of checks is a handful.
const MOST_RUNS: usize = 24;
/// How many characters of a command a message shows.
const COMMAND_LENGTH: usize = 80;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct RecordedRun {
    pub turn: String,
    /// On one line, without credentials, and cut short.
    pub command: String,
    #[serde(default)]
    pub selection: Selection,
    pub tests: Option<RunResult>,
    pub build: Option<RunResult>,
    /// Empty if not known.
    pub ecosystems: Vec<Ecosystem>,
    /// The [`code_digest`] of each code file that had been changed by then.
    pub code: BTreeMap<String, String>,
}

/// Notes a command that has ended, if it tested or built the present code.
pub(crate) fn record(
    project: &Project,
    turn: &Turn,
    command: &str,
    results: &RunResults,
) -> Result<(), Broken> {
    if (results.tests.is_none() && results.build.is_none()) || results.was_on_other_code {
        return Ok(());
    }
    let mut code = BTreeMap::new();
    // If the history has no answer, that has been reported, and no stop will ask about this run.
    for changed in turn.changes().unwrap_or_default() {
        if is_tested_code(&changed.name) {
            code.insert(changed.name.clone(), present_digest(project, changed)?);
        }
    }
    let run = RecordedRun {
        turn: turn.id().to_owned(),
        command: shown(command),
        selection: Selection::of(&secret::redact_command(command)),
        tests: results.tests,
        build: results.build,
        ecosystems: results.ecosystems.clone(),
        code,
    };
    store::update(&turn.session_file(NOTE)?, |runs: &mut Vec<RecordedRun>| {
        runs.drain(..runs.len().saturating_sub(MOST_RUNS - 1));
        runs.push(run);
    })?;
    Ok(())
}

/// Oldest first.
pub(super) fn recorded(turn: &Turn) -> Result<Vec<RecordedRun>, Broken> {
    let stored = store::load(&turn.session_file(NOTE)?).intact()?;
    Ok(stored.unwrap_or_default())
}

/// The command of the turn's last test run, if that failed. A runner that ran nothing is no run,
/// and one whose result is hidden takes nothing back from a run of the same code.
pub(super) fn last_failed_test_run(turn: &Turn) -> Result<Option<String>, Broken> {
    let mut code_of_hidden_run = None;
    for run in recorded(turn)?.into_iter().rev() {
        let is_outdated = code_of_hidden_run
            .as_ref()
            .is_some_and(|it| *it != run.code);
        match run.tests {
            _ if run.turn != turn.id() || is_outdated => break,
            Some(RunResult::Failed) => return Ok(Some(run.command)),
            Some(RunResult::Passed) => break,
            Some(RunResult::Unknown) => code_of_hidden_run = Some(run.code),
            Some(RunResult::DidNotRun) | None => {}
        }
    }
    Ok(None)
}

/// A command as a message shows it.
pub(super) fn shown(command: &str) -> String {
    let line = text::one_line(&journal::storable_command(command));
    text::cut(&line, COMMAND_LENGTH).into_owned()
}

/// Whether a change to this file could change what the tests or the build say.
pub(super) fn is_tested_code(name: &str) -> bool {
    let is_own = matches!(
        FileKind::from_path(name),
        FileKind::Source | FileKind::Test | FileKind::TestSupport
    );
    kind::is_code(name) && is_own && !kind::is_peripheral(name)
}

pub(super) fn present_digest(project: &Project, changed: &Changed) -> Result<String, Broken> {
    let source = if project.has_file(&changed.name) {
        files::read_text(&project.path(&changed.name))?
    } else {
        None
    };
    Ok(code_digest(&changed.name, &source.unwrap_or_default()))
}

/// The same for two texts that differ only as a formatter or a comment would make them. Nobody
/// runs the tests again for that.
pub(super) fn code_digest(name: &str, source: &str) -> String {
    let language = Language::from_path(name);
    let mut uncommented = String::new();
    let mut from = 0;
    let comments = language.map(|it| weakening::lex(source, it).comments);
    for comment in comments.unwrap_or_default() {
        uncommented.push_str(&source[from..comment.start]);
        from = comment.end;
    }
    uncommented.push_str(&source[from..]);

    let mut code = String::new();
    let mut open_brackets = 0_usize;
    for line in uncommented.lines() {
        let content = line.trim_start();
        if content.is_empty() {
            continue;
        }
        if language == Some(Language::Python) && open_brackets == 0 {
            code.push('\n');
            code.push_str(&line[..line.len() - content.len()]);
        }
        for character in content.chars().filter(|c| !c.is_whitespace()) {
            match character {
                '(' | '[' | '{' => open_brackets += 1,
                ')' | ']' | '}' => {
                    open_brackets = open_brackets.saturating_sub(1);
                    if code.ends_with(',') {
                        code.pop();
                    }
                }
                _ => {}
            }
            code.push(if character == '\'' { '"' } else { character });
        }
    }
    digest::of(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_and_comments_are_no_change_to_the_code() {
        for (name, old, new, is_same) in [
            (
                "a.py",
                "f(1, 'a')\n",
                "# why\r\nf(\r\n    1,\r\n    \"a\",\r\n)\r\n",
                true,
            ),
            (
                "a.go",
                "a:=1\n",
                "/* one\n * two */\n// three\na := 1\n",
                true,
            ),
            ("a.py", "if a:\n    b\nc\n", "if a:\n    b\n    c\n", false),
            ("a.go", "f() //nolint\n", "f()\n", true),
            ("a.ts", "f('//a')\n", "f('//b')\n", false),
            ("a.rs", "*a = 1;\n", "*a = 2;\n", false),
            ("a.ts", "check()\n", "// check()\n", false),
        ] {
            assert_eq!(
                code_digest(name, old) == code_digest(name, new),
                is_same,
                "{new}"
            );
        }
    }
}
