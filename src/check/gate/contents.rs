//! What a step really starts, once its scripts are followed. That decides whether its runner can be
//! asked for single tests, whether an early failure keeps other checks from running, and whether it
//! is fit to run in a copy of the project.

use super::runner::TestRunner;
use super::steps::{GateStep, StepKind};
use crate::base::paths;
use crate::event::Dialect;
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::programs::{self, Purpose, ToolRun};
use crate::project::scripts::Expander;
use crate::shell::Call;

/// An argument that no script has, by which hookd sees where the arguments of a step end up.
const TRACER: &str = "--hookd-tracer";
/// They keep for themselves whatever comes before `--`.
const NEED_DASHES: [&str; 2] = ["npm", "composer"];
/// They build an environment of their own, and arguments would replace their default ones.
const TAKE_NO_ARGUMENTS: [&str; 2] = ["tox", "nox"];

#[derive(Debug, Default)]
pub(super) struct StepContents {
    /// The programs that start, in order.
    pub calls: Vec<Call>,
    /// The calls of scripts on the way to them.
    pub scripts: Vec<Call>,
    /// The words that must come before arguments for its only test runner. `None` if there is no
    /// way to reach that.
    pub before_arguments: Option<Vec<String>>,
}

impl StepContents {
    /// Scripts that cannot be followed leave a step opaque, and it is then always run whole.
    pub(super) fn read(project: &Project, step: &GateStep) -> Self {
        let mut expander = Expander::new(project);
        let Ok(mut contents) = Self::follow(&mut expander, project, &step.folder, &step.words)
        else {
            return Self::default();
        };
        let program = paths::name(&step.words[0]);
        if TAKE_NO_ARGUMENTS.contains(&program) {
            return contents;
        }
        let mut dashes = Vec::new();
        if NEED_DASHES.contains(&program) && !step.words.iter().any(|word| word == "--") {
            dashes.push("--".to_owned());
        }
        let traced = [&step.words[..], &dashes, &[TRACER.to_owned()]].concat();
        if let Ok(traced) = Self::follow(&mut expander, project, &step.folder, &traced)
            && traced.only_runner().is_some_and(|(_, it)| it.has(TRACER))
            && traced.calls.iter().filter(|it| it.has(TRACER)).count() == 1
        {
            contents.before_arguments = Some(dashes);
        }
        contents
    }

    /// What a command starts when it runs in a folder of the project.
    pub(super) fn follow(
        expander: &mut Expander,
        project: &Project,
        folder: &str,
        words: &[String],
    ) -> Result<Self, Broken> {
        // Only a word with a NUL cannot be quoted, and such a command does not start either.
        let line = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        let mut calls = programs::parse(&line, Dialect::Posix).calls;
        for call in &mut calls {
            call.directory = paths::slashed(&project.path(folder)).into();
        }
        let expansion = expander.expand(&calls)?;
        Ok(Self {
            calls: expansion.calls,
            scripts: expansion.followed,
            before_arguments: None,
        })
    }

    /// The step's test runner, if it starts just one, and hookd knows it.
    pub(super) fn only_runner(&self) -> Option<(TestRunner, &Call)> {
        let mut runs = self.calls.iter().filter(|it| programs::is_test_run(it));
        let call = runs.next()?;
        if runs.next().is_some() || call.remote {
            return None;
        }
        Some((TestRunner::from_call(call)?, call))
    }

    pub(super) fn starts(&self, runner: TestRunner) -> bool {
        let mut calls = self.calls.iter();
        calls.any(|call| TestRunner::from_call(call) == Some(runner))
    }

    /// The calls that can make the step fail for a fault in the code.
    fn checks(&self) -> impl Iterator<Item = &Call> {
        let is_check =
            |call: &&Call| programs::is_test_run(call) || ToolRun::from_call(call).is_some();
        self.calls.iter().filter(is_check)
    }

    /// Whether a failure may have kept a later check of the same step from running.
    pub(super) fn may_skip_a_check(&self, failed_in_tests: bool) -> bool {
        let is_before_tests = |call: &&Call| failed_in_tests && !programs::is_test_run(call);
        self.checks().skip_while(is_before_tests).count() > 1
    }

    /// Whether it only prints, as the `test` script of `npm init` does.
    pub(super) fn is_placeholder(&self) -> bool {
        let only_prints = |call: &Call| matches!(&*call.program, "echo" | "exit" | "true" | ":");
        !self.scripts.is_empty() && self.calls.iter().all(only_prints)
    }

    /// Whether it installs packages or works in a container. From a copy of the project, the first
    /// would change the environment that the work tree shares, and the second may see other code.
    pub(super) fn reaches_outside(&self) -> bool {
        const CONTAINERS: [&str; 3] = ["docker", "docker-compose", "podman"];
        const INSTALLERS: [&str; 12] = [
            "pip", "pip3", "uv", "poetry", "pdm", "pipenv", "npm", "pnpm", "yarn", "bun", "bundle",
            "maturin",
        ];
        const INSTALLS: [&str; 7] = ["install", "i", "ci", "sync", "add", "venv", "develop"];
        self.calls.iter().any(|call| {
            let program = call.program.as_str();
            let mut words = call.args.iter().map(|arg| arg.text.as_str());
            let installs = call.args.is_empty() || words.any(|word| INSTALLS.contains(&word));
            call.remote
                || CONTAINERS.contains(&program)
                || (INSTALLERS.contains(&program) && installs)
        })
    }

    /// What a step that a person wrote is for: by what it starts, or else by its name.
    pub(super) fn kind(&self, name: &str) -> Option<StepKind> {
        if self.calls.iter().any(programs::is_test_run) {
            return Some(StepKind::Test);
        }
        let tools = self.calls.iter().filter_map(ToolRun::from_call);
        let purposes = tools
            .map(|tool| tool.purpose)
            .chain(Purpose::from_name(name));
        purposes.filter_map(StepKind::from_purpose).max()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::scratch;

    fn contents(script: &str, run: &str) -> StepContents {
        let manifest = serde_json::json!({"scripts": {"test": script, "unit": "vitest"}});
        let makefile = format!("test:\n\t{script}\n");
        let files = [
            ("package.json", &*manifest.to_string()),
            ("Makefile", &makefile),
        ];
        let (_folder, project) = scratch(&files);
        let words = run.split(' ').map(str::to_owned).collect();
        StepContents::read(&project, &GateStep::new("test", words))
    }

    #[test]
    fn arguments_are_given_only_where_they_reach_the_one_runner() {
        for (script, run, expected) in [
            ("vitest run", "npm run test", Some("--")),
            ("eslint . && vitest", "pnpm run test", Some("")),
            ("", "python3 -m pytest -q", Some("")),
            ("vitest && eslint .", "npm test", None),
            ("jest && vitest", "npm test", None),
            ("npm run unit", "npm test", None),
            ("vitest", "make test", None),
            ("node run.js", "npm test", None),
        ] {
            let found = contents(script, run).before_arguments;
            assert_eq!(
                found.map(|it| it.join(" ")).as_deref(),
                expected,
                "{script}"
            );
        }
    }

    #[test]
    fn a_failure_may_skip_only_the_checks_that_follow_it() {
        for (script, failed_in_tests, expected) in [
            ("vitest", true, false),
            ("eslint . && vitest", true, false),
            ("eslint . && vitest", false, true),
            ("vitest && tsc", true, true),
            ("vitest && echo done", true, false),
        ] {
            let found = contents(script, "npm test").may_skip_a_check(failed_in_tests);
            assert_eq!(found, expected, "{script}");
        }
    }

    #[test]
    fn a_step_that_installs_or_uses_a_container_is_not_for_a_copy() {
        for (script, expected) in [
            ("pip install -e . && pytest", true),
            ("uv sync && uv run pytest", true),
            ("docker compose run web pytest", true),
            ("uv run pytest", false),
            ("npm run unit", false),
        ] {
            let found = contents(script, "make test").reaches_outside();
            assert_eq!(found, expected, "{script}");
        }
    }
}
