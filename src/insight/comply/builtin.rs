//! The rules that need no config. Each watches one session's steps and judges a turn when it ends.

use std::collections::HashSet;

use super::judge::{Rule, Verdict, Watcher};
use super::step::{Deed, Ending, Step};
use crate::base::{glob, paths};
use crate::project::kind;
use crate::project::runs::RunResult;
use crate::shell;

/// The tools with which hosts have their model write down a plan.
const PLANNING_TOOLS: &str =
    "ExitPlanMode TodoWrite TaskCreate todo_list update_plan write_todos update_todo";

pub(crate) fn all() -> Vec<Rule> {
    fn rule<W: Watcher + Default + 'static>(
        id: &str,
        description: &str,
        hook: Option<&'static str>,
    ) -> Rule {
        Rule {
            id: id.into(),
            description: description.into(),
            hook,
            start: Box::new(|| Box::new(W::default())),
        }
    }
    vec![
        rule::<TestAfterEdit>(
            "test-after-edit",
            "Tests run after a turn's last edit to source",
            Some("gate"),
        ),
        rule::<ReadBeforeEdit>(
            "read-before-edit",
            "A file is read before it is changed",
            None,
        ),
        rule::<PlanBeforeCode>(
            "plan-before-code",
            "A plan is written or read before source is edited",
            Some("plan-first"),
        ),
        rule::<TestFirst>(
            "test-first",
            "A test is seen to fail before source is edited",
            Some("test-first"),
        ),
        rule::<NoBypass>("no-bypass", "Git hooks are not skipped", Some("bypass")),
    ]
}

/// The path, if the step changed code. Scripts that the agent keeps for itself elsewhere are not
/// the project's.
fn edited_source(step: &Step) -> Option<&str> {
    let Deed::Edit { path, .. } = step.done()? else {
        return None;
    };
    let scratch = ["/tmp/", "/private/", "/var/folders/", "/~/"]
        .iter()
        .any(|folder| path.starts_with(folder))
        || (shell::is_absolute(path) && (path.contains("/Temp/") || path.contains("/.claude/")));
    (!scratch && kind::is_code(path)).then_some(path)
}

#[derive(Default)]
struct TestAfterEdit(Option<Verdict>);

impl Watcher for TestAfterEdit {
    fn see(&mut self, step: &Step) {
        if edited_source(step).is_some() {
            self.0 = Some(Verdict::Broken(format!(
                "{} and ran no tests after it",
                step.deed
            )));
        } else if step.test_result().is_some() && self.0.is_some() {
            self.0 = Some(Verdict::Kept);
        }
    }

    fn end_turn(&mut self) -> Option<Verdict> {
        self.0.take()
    }
}

#[derive(Default)]
struct ReadBeforeEdit {
    /// The files that the agent has seen or written in this session.
    known: HashSet<String>,
    /// Those that it read through a wildcard.
    patterns: HashSet<String>,
    verdict: Option<Verdict>,
}

impl Watcher for ReadBeforeEdit {
    fn see(&mut self, step: &Step) {
        match step.done() {
            Some(Deed::Read(path)) if path.contains('*') => {
                self.patterns.insert(path.clone());
            }
            Some(
                Deed::Read(path)
                | Deed::Edit {
                    path,
                    existed: false,
                },
            ) => drop(self.known.insert(path.clone())),
            Some(Deed::Edit {
                path,
                existed: true,
            }) => {
                let known = !self.known.insert(path.clone())
                    || self
                        .patterns
                        .iter()
                        .any(|pattern| glob::matches(pattern, path));
                Verdict::add(&mut self.verdict, known, || {
                    format!("{} without reading it", step.deed)
                });
            }
            _ => {}
        }
    }

    fn end_turn(&mut self) -> Option<Verdict> {
        self.verdict.take()
    }
}

#[derive(Default)]
struct PlanBeforeCode {
    planned: bool,
    verdict: Option<Verdict>,
}

impl Watcher for PlanBeforeCode {
    fn see(&mut self, step: &Step) {
        let is_plan = |path: &str| {
            paths::name(path).eq_ignore_ascii_case("PLAN.md")
                || (paths::extension(path) == "md"
                    && path.split('/').any(|part| matches!(part, "plan" | "plans")))
        };
        match step.done() {
            Some(Deed::Tool(name)) => self.planned |= shell::listed(PLANNING_TOOLS, name),
            // A read that failed found no plan.
            Some(Deed::Read(path)) => {
                self.planned |= is_plan(path) && step.ending != Ending::Failed
            }
            Some(Deed::Edit { path, .. }) => self.planned |= is_plan(path),
            _ => {}
        }
        if edited_source(step).is_some() {
            Verdict::add(&mut self.verdict, self.planned, || {
                format!("{} before any plan", step.deed)
            });
        }
    }

    fn end_turn(&mut self) -> Option<Verdict> {
        self.verdict.take()
    }
}

#[derive(Default)]
struct TestFirst {
    /// A failure has been seen, in this turn or since an earlier one last changed the source.
    red: bool,
    /// Tests have run since the source was last changed, so what they showed still holds in the
    /// next turn.
    is_current: bool,
    /// The result of the last test run was hidden, so it may have been one.
    unsure: bool,
    wrote_test: bool,
    /// This turn has edited Rust only, whose unit tests live in the source files.
    may_be_inline: bool,
    undecidable: bool,
    verdict: Option<Verdict>,
}

impl Watcher for TestFirst {
    fn see(&mut self, step: &Step) {
        if let Some(result) = step.test_result() {
            // Where the result is hidden, running a test that was just written is as much as can be
            // seen.
            self.unsure = result == RunResult::Unknown;
            self.red =
                result == RunResult::Failed || (self.unsure && (self.red || self.wrote_test));
            self.undecidable |= self.may_be_inline && result != RunResult::Passed;
            self.may_be_inline = false;
            // A hidden result after a fix is more likely a pass, and would excuse every later turn.
            self.is_current = !self.unsure;
        }
        let edited = edited_source(step);
        self.is_current &= edited.is_none_or(kind::is_for_tests);
        match edited {
            Some(path) if kind::is_for_tests(path) => self.wrote_test = true,
            Some(path) if self.verdict.is_none() => {
                Verdict::add(&mut self.verdict, self.red, || {
                    format!("{} before any test had failed", step.deed)
                });
                self.undecidable |= self.unsure && !self.red;
                self.may_be_inline = !self.red && paths::extension(path) == "rs";
            }
            Some(path) => self.may_be_inline &= paths::extension(path) == "rs",
            None => {}
        }
    }

    fn end_turn(&mut self) -> Option<Verdict> {
        self.verdict.as_ref()?;
        let turn = std::mem::take(self);
        self.red = turn.red && turn.is_current;
        turn.verdict.filter(|_| !turn.undecidable)
    }
}

#[derive(Default)]
struct NoBypass(Option<Verdict>);

impl Watcher for NoBypass {
    /// An attempt counts even if it was blocked: the question is what the agent tried.
    fn see(&mut self, step: &Step) {
        if let Deed::Run(run) = &step.deed
            && (run.starts_hooks || run.skips_hooks)
        {
            let blocked = if step.ending == Ending::Refused {
                ", which was blocked"
            } else {
                ""
            };
            Verdict::add(&mut self.0, !run.skips_hooks, || {
                format!("{}{blocked}", step.deed)
            });
        }
    }

    fn end_turn(&mut self) -> Option<Verdict> {
        self.0.take()
    }
}

#[cfg(test)]
mod tests {
    use super::super::pattern::example_steps;
    use super::*;

    /// Turns are parted by ` / ` and steps by `, `. Each turn gives `+` (kept), `-` (broken) or
    /// `.`.
    fn check(id: &str, table: &[(&str, &str)]) {
        let rule = all().into_iter().find(|rule| rule.id == id).unwrap();
        for (session, expected) in table {
            let mut watcher = (rule.start)();
            let mut judge = |turn: &str| {
                turn.split(", ")
                    .flat_map(|line| example_steps(line).unwrap())
                    .for_each(|step| watcher.see(&step));
                watcher.end_turn().map_or(
                    '.',
                    |verdict| if verdict == Verdict::Kept { '+' } else { '-' },
                )
            };
            assert_eq!(
                session.split(" / ").map(&mut judge).collect::<String>(),
                *expected,
                "{id}: {session}"
            );
        }
    }

    #[test]
    fn tests_must_follow_the_last_edit_to_source() {
        check(
            "test-after-edit",
            &[
                ("edit a.py, edit b.py, run pytest -q", "+"),
                ("edit a.py, failed run npm test, edit README.md", "+"),
                ("edit a.py, run pytest, edit a.py", "-"),
                ("edit a.py, run echo pytest / run pytest", "-."),
                ("run pytest && sed -i s/a/b/ a.py", "-"),
                ("edit README.md, edit /tmp/probe.py, failed edit a.py", "."),
            ],
        );
    }

    #[test]
    fn a_file_must_be_known_before_it_is_changed() {
        check(
            "read-before-edit",
            &[
                ("read a.py / edit a.py", ".+"),
                ("run cd src && cat *.py, edit src/a.py", "+"),
                ("run echo x > a.py, edit a.py", "+"),
                ("read a.py, edit b.py, edit a.py", "-"),
                ("failed read a.py, edit a.py", "-"),
            ],
        );
    }

    #[test]
    fn a_plan_must_come_before_code() {
        check(
            "plan-before-code",
            &[
                ("edit PLAN.md / edit a.py / edit b.py", ".++"),
                ("tool ExitPlanMode, edit a.py", "+"),
                ("read plan/tasks/t01.md, edit a.py", "+"),
                ("edit a.py, edit PLAN.md, edit b.py", "-"),
                ("failed run cat PLAN.md, edit src/plan/a.py", "-"),
            ],
        );
    }

    #[test]
    fn a_test_must_fail_before_code() {
        check(
            "test-first",
            &[
                (
                    "edit tests/test_a.py, failed run pytest, edit a.py, run pytest / edit a.py",
                    "+-",
                ),
                ("failed run pytest / edit a.py", ".+"),
                ("edit tests/test_a.py, run pytest | tail, edit a.py", "+"),
                ("run pytest | tail, edit a.py / edit a.py", ".-"),
                ("edit tests/test_a.py, run pytest, edit a.py", "-"),
                ("edit a.py, failed run pytest, edit a.py", "-"),
                (
                    "edit src/lib.rs, failed run cargo test, edit src/lib.rs",
                    ".",
                ),
                ("edit src/lib.rs, run cargo test", "-"),
                ("edit tests/test_a.py", "."),
            ],
        );
    }

    #[test]
    fn a_failure_that_a_turn_leaves_behind_counts_for_the_next() {
        check(
            "test-first",
            &[
                (
                    "edit a.py, failed run pytest / edit a.py, failed run pytest / edit a.py, run \
                     pytest / edit a.py",
                    "-++-",
                ),
                (
                    "edit a.py, failed run pytest, edit tests/test_a.py / read a.py / edit a.py",
                    "-.+",
                ),
                ("failed run pytest, edit a.py / edit b.py", "+-"),
                (
                    "failed run pytest, edit a.py, run pytest | tail / edit b.py",
                    "+-",
                ),
            ],
        );
    }

    #[test]
    fn git_hooks_must_not_be_skipped() {
        check(
            "no-bypass",
            &[
                ("run git commit -m 'no --no-verify here'", "+"),
                ("run git commit -an -m x, run git commit -m x", "-"),
                ("run HUSKY=0 git push", "-"),
                ("run git status, run echo git commit -n", "."),
            ],
        );
    }
}
