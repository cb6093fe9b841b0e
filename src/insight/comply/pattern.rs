//! The short phrases in which users write their own rules and examples: `edit src/**`, `run git
//! commit`, `failed test`.

use std::cell::RefCell;
use std::collections::HashMap;

use super::step::{Deed, Ending, Place, Step};
use crate::agent::Action;
use crate::base::{glob, paths};
use crate::event::Dialect;
use crate::project::programs;
use crate::project::runs::RunResult;
use crate::shell;

/// How many paths a pattern remembers its answer for. Matching a new one may compile the glob.
const REMEMBERED: usize = 10_000;

#[derive(Debug)]
pub(crate) struct Pattern {
    ending: Option<Ending>,
    shape: Shape,
    answers: RefCell<HashMap<String, bool>>,
}

#[derive(Debug)]
enum Shape {
    Read(String),
    Edit(String),
    Run(Vec<String>),
    Test,
    Tool(String),
}

/// A phrase taken apart, as in `failed` `run` `git push`.
struct Phrase<'a> {
    ending: Option<Ending>,
    verb: &'a str,
    subject: &'a str,
}

impl<'a> Phrase<'a> {
    fn split(phrase: &'a str) -> Self {
        let (ending, rest) = match first_word(phrase) {
            ("passed", rest) => (Some(Ending::Succeeded), rest),
            ("failed", rest) => (Some(Ending::Failed), rest),
            _ => (None, phrase),
        };
        let (verb, subject) = first_word(rest);
        Self {
            ending,
            verb,
            subject,
        }
    }
}

/// The first word, and the rest.
fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim())
}

/// With no pattern, every file.
fn file_pattern(phrase: &str, subject: &str) -> Result<String, String> {
    let pattern = if subject.is_empty() { "**" } else { subject };
    glob::check(pattern).map_err(|why| format!("`{phrase}`: {why}"))?;
    Ok(pattern.to_owned())
}

/// In a phrase only `*` is a wildcard: commands are full of brackets and question marks.
fn wildcard(word: &str) -> String {
    word.replace('[', "[[]").replace('?', "[?]")
}

impl Pattern {
    pub(crate) fn parse(phrase: &str) -> Result<Self, String> {
        let Phrase {
            ending,
            verb,
            subject,
        } = Phrase::split(phrase);
        let shape = match (verb, subject) {
            ("read", _) if ending.is_none() => Shape::Read(file_pattern(phrase, subject)?),
            ("edit", _) if ending.is_none() => Shape::Edit(file_pattern(phrase, subject)?),
            ("run", "") => Shape::Run(Vec::new()),
            // Parsed like the commands that it will meet, so that `npx eslint` loses its wrapper as
            // they do.
            ("run", command) => match &programs::parse(command, Dialect::Posix).commands()[..] {
                [words] => Shape::Run(words.iter().map(|word| wildcard(word)).collect()),
                _ => {
                    return Err(format!(
                        "`{phrase}` is not one command; give several as a list"
                    ));
                }
            },
            ("test", "") => Shape::Test,
            ("tool", name) if !name.is_empty() => Shape::Tool(wildcard(name)),
            _ => {
                return Err(format!(
                    "`{phrase}` is not `read GLOB`, `edit GLOB` or `[passed|failed] run WORDS`, \
                     `test` or `tool NAME`"
                ));
            }
        };
        Ok(Self {
            ending,
            shape,
            answers: RefCell::default(),
        })
    }

    pub(crate) fn matches(&self, step: &Step) -> bool {
        // A hidden result is not held against the agent.
        if let Some(wanted) = self.ending
            && step.ending != wanted
            && step.ending != Ending::Unknown
        {
            return false;
        }
        match (&self.shape, &step.deed) {
            (Shape::Read(files), Deed::Read(path))
            | (Shape::Edit(files), Deed::Edit { path, .. }) => self.covers(files, path),
            (Shape::Run(wanted), Deed::Run(run)) => runs(wanted, &run.words),
            (Shape::Test, Deed::Run(run)) => run.tests.is_some_and(|it| it != RunResult::DidNotRun),
            (Shape::Tool(wanted), Deed::Tool(name)) => glob::wildcard_matches(wanted, name),
            _ => false,
        }
    }

    /// Whether the step is of the kind that this pattern picks from.
    pub(crate) fn concerns(&self, step: &Step) -> bool {
        matches!(
            (&self.shape, &step.deed),
            (Shape::Read(_), Deed::Read(_))
                | (Shape::Edit(_), Deed::Edit { .. })
                | (Shape::Run(_) | Shape::Test, Deed::Run(_))
                | (Shape::Tool(_), _)
        )
    }

    /// Whether a hidden result leaves open that the step is what this pattern asks for.
    pub(crate) fn is_unsure_of(&self, step: &Step) -> bool {
        self.ending.is_some() && step.ending == Ending::Unknown
    }

    fn covers(&self, files: &str, path: &str) -> bool {
        let mut answers = self.answers.borrow_mut();
        if answers.len() >= REMEMBERED {
            answers.clear();
        }
        *answers
            .entry(path.to_owned())
            .or_insert_with(|| !shell::is_absolute(path) && glob::matches(files, path))
    }
}

/// The program must be the same, and the other wanted words must come in order, with any others
/// between them.
fn runs(wanted: &[String], words: &[String]) -> bool {
    let Some((wanted_program, wanted)) = wanted.split_first() else {
        return true;
    };
    let Some((program, words)) = words.split_first() else {
        return false;
    };
    let wanted_program = paths::name(wanted_program).to_lowercase();
    let mut words = words.iter();
    glob::wildcard_matches(wanted_program.trim_end_matches(".exe"), program)
        && wanted
            .iter()
            .all(|wanted| words.any(|word| glob::wildcard_matches(wanted, word)))
}

/// One line of an example trace, as the steps that a real call like it would give.
pub(crate) fn example_steps(phrase: &str) -> Result<Vec<Step>, String> {
    let Phrase {
        ending,
        verb,
        subject,
    } = Phrase::split(phrase);
    let action = match (verb, subject.to_owned()) {
        ("test", subject) if subject.is_empty() => Action::Shell("make test".into()),
        ("read", path) if !path.is_empty() => Action::Read(path),
        ("edit", path) if !path.is_empty() => Action::Edit(path),
        ("run", command) if !command.is_empty() => Action::Shell(command),
        ("tool", name) if !name.is_empty() => Action::Other(name),
        _ => {
            return Err(format!(
                "`{phrase}` is not `read PATH`, `edit PATH`, `run COMMAND`, `test` or `tool NAME`"
            ));
        }
    };
    Ok(Place::default().steps(&action, Dialect::Posix, ending.unwrap_or(Ending::Succeeded)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_matches_one_step_and_not_its_neighbour() {
        for (pattern, matched, missed) in [
            ("edit", "edit 한 글/a.py", "edit /etc/hosts"),
            (
                "edit src/**/*.py",
                "run echo x > src/a/b.py",
                "read src/a/b.py",
            ),
            ("read *.md", "run cat docs/a.md", "read a.py"),
            (
                "run git push --force",
                "run sudo git -C x push origin --force",
                "run echo git push --force",
            ),
            (
                "run git push --force",
                "run bash -c 'git push --force'",
                "run git push --force-with-lease",
            ),
            (
                "run npm run lint*",
                "run npm run lint:fix",
                "run npm run build",
            ),
            (
                "run curl '*?a=[1]'",
                "run curl 'x/?a=[1]'",
                "run curl 'x/za=1'",
            ),
            ("run npx eslint", "run npx eslint .", "run npx tsc"),
            (
                "run ./scripts/Check.sh",
                "run cd scripts && ./Check.sh",
                "run cat scripts/Check.sh",
            ),
            ("failed test", "failed run cargo test", "run cargo test"),
            ("passed run make", "run make | tail", "failed run make"),
            (
                "tool mcp__*__query",
                "tool mcp__db__query",
                "tool mcp__query",
            ),
        ] {
            let matches = |line| {
                example_steps(line)
                    .unwrap()
                    .iter()
                    .any(|step| Pattern::parse(pattern).unwrap().matches(step))
            };
            assert!(matches(matched), "{pattern}");
            assert!(!matches(missed), "{pattern}");
        }
    }

    #[test]
    fn a_phrase_that_could_match_nothing_is_refused() {
        for phrase in [
            "",
            "git commit",
            "edit [a",
            "failed edit a",
            "run a && b",
            "test all",
            "tool",
        ] {
            assert!(Pattern::parse(phrase).is_err(), "{phrase}");
        }
    }
}
