//! What an agent did, one step at a time. The journal, transcripts, drills and users' examples all
//! become these.

use std::fmt;

use crate::agent::Action;
use crate::base::text;
use crate::check::guard;
use crate::event::{Dialect, Finish};
use crate::project::programs;
use crate::project::runs::{self, RunResult};
use crate::secret;
use crate::shell::{self, Arg, Call, Link, Options, Script, Surroundings};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub deed: Deed,
    pub ending: Ending,
}

/// Paths have forward slashes, and are from the project's root if they lie in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Deed {
    Read(String),
    /// `existed` is true only where that is known.
    Edit {
        path: String,
        existed: bool,
    },
    /// One simple command. `lint && git commit` is two steps, since their order matters.
    Run(Run),
    Tool(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Run {
    /// The program, with no folder, and its arguments.
    pub words: Vec<String>,
    /// How the tests went, if it was meant to run any.
    pub tests: Option<RunResult>,
    /// It is one of the git commands that start hooks.
    pub starts_hooks: bool,
    pub skips_hooks: bool,
    /// It is one of the git commands that swap files for versions that were written before.
    pub moves_work: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Succeeded,
    Failed,
    /// It ran, but the host or the shell hid how that went.
    Unknown,
    /// A hook, a permission or the tool itself kept it from happening.
    Refused,
}

impl Step {
    /// How the tests went, if the step ran any.
    pub(crate) fn test_result(&self) -> Option<RunResult> {
        match self.done()? {
            Deed::Run(run) if run.tests != Some(RunResult::DidNotRun) => run.tests,
            _ => None,
        }
    }

    /// The step, unless it was only attempted.
    pub(crate) fn done(&self) -> Option<&Deed> {
        (self.ending != Ending::Refused).then_some(&self.deed)
    }
}

impl fmt::Display for Deed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, subject) = match self {
            Self::Read(path) => ("read", path.clone()),
            Self::Edit { path, .. } => ("edited", path.clone()),
            // A transcript holds commands as they were typed, credentials and all.
            Self::Run(run) => ("ran", secret::redact(&run.words.join(" ")).into()),
            Self::Tool(name) => ("used", name.clone()),
        };
        write!(f, "{verb} `{}`", text::cut(&text::one_line(&subject), 80))
    }
}

/// Where calls were made, which may be on another machine. Nothing is looked up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    root: String,
    directory: String,
}

impl Place {
    pub(crate) fn new(root: &str) -> Self {
        let root = slashed(root).trim_end_matches('/').to_owned();
        Self {
            directory: root.clone(),
            root,
        }
    }

    pub(crate) fn change_directory(&mut self, directory: &str) {
        self.directory = slashed(directory);
    }

    fn name(&self, path: &str) -> String {
        let mut path = shell::join_path(&self.directory, &slashed(path));
        // Git Bash writes `C:/work` as `/c/work`.
        if let ([_, b':', ..], &[b'/', drive, b'/', ..]) = (self.root.as_bytes(), path.as_bytes()) {
            path = format!("{}:{}", char::from(drive), &path[2..]);
        }
        let below = path
            .split_at_checked(self.root.len())
            .filter(|(start, _)| !start.is_empty() && start.eq_ignore_ascii_case(&self.root));
        below
            .and_then(|(_, rest)| rest.strip_prefix('/'))
            .map_or_else(|| path.clone(), str::to_owned)
    }

    /// The steps that one tool call amounts to, where its output is not known.
    pub(crate) fn steps(&self, action: &Action, dialect: Dialect, ending: Ending) -> Vec<Step> {
        let deed = match action {
            Action::Shell(command) => return self.command_steps(command, dialect, ending, ""),
            Action::Other(tool) => {
                return vec![Step {
                    deed: Deed::Tool(tool.clone()),
                    ending,
                }];
            }
            Action::Read(path) => Deed::Read(self.name(path)),
            Action::Edit(path) => Deed::Edit {
                path: self.name(path),
                existed: true,
            },
            Action::Create(path) => Deed::Edit {
                path: self.name(path),
                existed: false,
            },
        };
        vec![Step {
            deed,
            ending: if ending == Ending::Failed {
                Ending::Refused
            } else {
                ending
            },
        }]
    }

    /// The steps of a command that printed `output`.
    pub(crate) fn command_steps(
        &self,
        command: &str,
        dialect: Dialect,
        ending: Ending,
        output: &str,
    ) -> Vec<Step> {
        let script = programs::parse_in(command, dialect, self);
        let succeeded = match ending {
            Ending::Succeeded => Some(true),
            Ending::Failed => Some(false),
            Ending::Unknown | Ending::Refused => None,
        };
        let finish = Finish {
            succeeded,
            code: None,
            output: output.to_owned(),
        };
        let tests = runs::classify(&script, &finish, None).tests;
        self.classified_steps(&script, ending, tests)
    }

    /// The steps of a command whose `tests` have been classified.
    pub(crate) fn classified_steps(
        &self,
        script: &Script,
        ending: Ending,
        tests: Option<RunResult>,
    ) -> Vec<Step> {
        // A script's name need not say that it runs tests. It is then the last call that can have.
        let calls = script.calls.iter();
        let runner = calls.clone().rposition(programs::is_test_run).or_else(|| {
            calls
                .clone()
                .rposition(|call| !programs::is_read_only(call))
        });
        let mut steps = Vec::new();
        for (index, call) in script.calls.iter().enumerate() {
            // `pytest | tail` succeeds whatever the tests say, and `lint && git commit` can fail in
            // either half.
            let ending = match (ending, script.calls.get(index + 1)) {
                (Ending::Succeeded, Some(next)) if next.link != Link::IfOk => Ending::Unknown,
                (Ending::Failed, Some(_)) => Ending::Unknown,
                _ => ending,
            };
            if !call.program.is_empty() {
                let mut run = run(call);
                if Some(index) == runner || programs::is_test_run(call) {
                    run.tests = tests;
                }
                steps.push(Step {
                    deed: Deed::Run(run),
                    ending,
                });
            }
            for deed in self.files(call) {
                steps.push(Step { deed, ending });
            }
        }
        steps
    }

    /// The files that a command plainly shows or changes. Codex has no other way to read one.
    fn files(&self, call: &Call) -> Vec<Deed> {
        let name = |file: &str| {
            (Arg::new(file).is_known() && !call.remote).then(|| self.name(&call.path(file)))
        };
        let written = guard::written_files(call);
        let existed = call.is("sed perl") && call.redirects.is_empty();
        let mut deeds: Vec<Deed> = written
            .iter()
            .filter_map(|file| name(file))
            .map(|path| Deed::Edit { path, existed })
            .collect();
        if written.is_empty() && call.is("cat head tail nl less more bat sed awk type get-content")
        {
            let options =
                Options::posix(&call.args, if call.is("head tail") { "-n -c" } else { "" });
            // The first operand of these two is their program.
            let files = options
                .operands
                .iter()
                .skip(usize::from(call.is("sed awk")));
            deeds.extend(files.filter_map(|file| name(&file.text)).map(Deed::Read));
        }
        deeds
    }
}

fn run(call: &Call) -> Run {
    let mut words = call.words();
    words[0].clone_from(&call.program);
    let is_git = |verbs| {
        call.git()
            .is_some_and(|(_, verb, _)| shell::listed(verbs, verb))
    };
    Run {
        words,
        tests: None,
        starts_hooks: is_git("commit push merge rebase am"),
        skips_hooks: guard::skips_git_hooks(call),
        moves_work: is_git("stash checkout switch restore reset pull merge rebase"),
    }
}

fn slashed(path: &str) -> String {
    path.replace('\\', "/")
}

impl Surroundings for Place {
    fn directory(&self) -> String {
        if self.directory.is_empty() {
            ".".into()
        } else {
            self.directory.clone()
        }
    }

    fn root(&self) -> String {
        if self.root.is_empty() {
            ".".into()
        } else {
            self.root.clone()
        }
    }

    fn variable(&self, name: &str) -> Option<String> {
        (name == "HOME").then(|| "/~".into())
    }

    fn is_directory(&self, _: &str) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(place: &Place, action: &Action) -> String {
        let steps = place.steps(action, Dialect::Posix, Ending::Succeeded);
        let each = steps.iter().map(|step| {
            format!(
                "{}{}",
                step.deed,
                if step.ending == Ending::Unknown {
                    "?"
                } else {
                    ""
                }
            )
        });
        each.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_shell_command_is_taken_apart() {
        for (command, expected) in [
            (
                "cd src && cat a.py",
                "ran `cd src`, ran `cat a.py`, read `src/a.py`",
            ),
            ("/bin/pytest | tail", "ran `pytest`?, ran `tail`"),
            (
                "sed -i s/a/b/ /p/a.py",
                "ran `sed -i s/a/b/ /p/a.py`, edited `a.py`",
            ),
            ("sed -n 1,9p a.py", "ran `sed -n 1,9p a.py`, read `a.py`"),
            ("cat > a.py <<EOF\npytest\nEOF", "ran `cat`, edited `a.py`"),
        ] {
            assert_eq!(
                told(&Place::new("/p"), &Action::Shell(command.into())),
                expected
            );
        }
    }

    #[test]
    fn paths_from_any_machine_are_named_from_the_root() {
        assert_eq!(
            told(
                &Place::new(r"C:\한 글\app"),
                &Action::Edit(r"c:\한 글\app\src\a.py".into())
            ),
            "edited `src/a.py`"
        );
        assert_eq!(
            told(&Place::new(r"C:\app"), &Action::Read("/c/app/a.py".into())),
            "read `a.py`"
        );
        assert_eq!(
            told(&Place::new("/p"), &Action::Read("/p2/a.py".into())),
            "read `/p2/a.py`"
        );
    }
}
