//! One run of one step, whole or for some of its tests, in the work tree or in a copy of it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::classify::{Ending, Rewrite, classify_with_report};
use super::contents::StepContents;
use super::output::{self, junit};
use super::runner::{TestRunner, WantedTest};
use super::steps::GateStep;
use crate::base::{clock, env, files, paths, text};
use crate::outcome::{Broken, BrokenKind};
use crate::process::{Command, NotRun, Output, Why};
use crate::project::environments::program_folders;
use crate::project::{Project, search_path};
use crate::secret;

/// How much of each stream is read for failures.
const OUTPUT_LIMIT: usize = 4 << 20;
const LAST_LINE_WIDTH: usize = 200;

/// Where, and until when, steps run.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub project: &'a Project,
    /// The project's own, or that of a copy.
    pub root: &'a Path,
    /// Variables for every step. A step's own come after them.
    pub env: &'a [(String, String)],
    pub deadline: Option<Instant>,
    pub rewrite: &'a Rewrite,
}

/// A step, with what is known of how it runs its tests.
pub(super) struct ReadyStep<'a> {
    pub step: &'a GateStep,
    pub contents: StepContents,
}

/// The arguments with which a step's runner runs only some tests.
pub(super) struct TestFilter(pub Vec<String>);

#[derive(Clone, Debug)]
pub(super) struct Execution {
    pub ending: Ending,
    /// A failure may have kept other tests or checks of the step from running.
    pub is_cut_short: bool,
    /// The names of the tests that passed, if the runner wrote a report.
    pub passed: Option<Vec<String>>,
}

impl<'a> ReadyStep<'a> {
    pub(super) fn new(project: &Project, step: &'a GateStep) -> Self {
        let contents = StepContents::read(project, step);
        Self { step, contents }
    }

    /// `None` if the step cannot run these tests without the rest.
    pub(super) fn filter_for(&self, tests: &[WantedTest]) -> Option<TestFilter> {
        let (runner, call) = self.contents.only_runner()?;
        if runner.variable().is_none() && self.contents.before_arguments.is_none() {
            return None;
        }
        runner.selecting(call, tests).map(TestFilter)
    }

    pub(super) fn execute(&self, site: Site, filter: Option<&TestFilter>) -> Execution {
        self.try_execute(site, filter)
            .unwrap_or_else(|broken| Execution {
                ending: Ending::NotRun(broken),
                is_cut_short: false,
                passed: None,
            })
    }

    fn try_execute(&self, site: Site, filter: Option<&TestFilter>) -> Result<Execution, Broken> {
        let folder = paths::normalize(&site.root.join(paths::from_slashed(&self.step.folder)));
        if !folder.is_dir() {
            return Err(Broken::new(
                BrokenKind::Config,
                format!("there is no folder `{}`", self.step.folder),
                "Correct the step's `cwd`.",
            ));
        }
        // Where nothing can be written, what the runner prints has to do.
        let scratch = files::private_temp_folder().ok();
        let report_file = scratch.as_ref().map(|it| it.path().join("junit.xml"));
        let started = SystemTime::now();
        let command = self.command(site, &folder)?;
        let command = self.instruct_runner(command, site, report_file.as_deref(), filter);
        let output = self.run(command, site.deadline)?;

        let mut reports = Vec::from_iter(report_file);
        let runner = self.contents.only_runner().map(|(runner, _)| runner);
        if let Some(runner) = runner {
            reports.extend(junit::written_since(
                &folder,
                runner.report_folders(),
                started,
            ));
        }
        let report = junit::read_all(&reports, |text| without_folder(text, &folder));
        let printed = without_folder(&output.text(), &folder);
        let real_folder = site.project.path(&self.step.folder);
        let mut ending = classify_with_report(
            output.code,
            &printed,
            report.as_ref(),
            &real_folder,
            site.rewrite,
        );
        if ending == Ending::Green && self.contents.is_placeholder() && !self.step.is_configured {
            ending = Ending::NoTests;
        }
        let failed_in_tests = ending.defects().iter().any(|it| it.test.is_some());
        let is_cut_short = !ending.defects().is_empty()
            && (output::stopped_early(&printed)
                || self.contents.may_skip_a_check(failed_in_tests)
                || self.stops_at_a_failure());
        Ok(Execution {
            ending,
            is_cut_short,
            passed: report.map(|report| report.passed),
        })
    }

    /// Whether the project has told its runner to give up early, which not all of them then say.
    fn stops_at_a_failure(&self) -> bool {
        const OPTIONS: [&str; 5] = [
            "--bail",
            "--fail-fast",
            "--failfast",
            "-failfast",
            "--stop-on",
        ];
        let gives_up = |word: &str| OPTIONS.iter().any(|option| word.starts_with(option));
        let has_option = |call: &crate::shell::Call| call.args.iter().any(|it| gives_up(&it.text));
        let stops_after_a_target = self.contents.starts(TestRunner::Cargo)
            && self.contents.before_arguments.is_none()
            && !self
                .contents
                .calls
                .iter()
                .any(|it| it.has("--no-fail-fast"));
        stops_after_a_target || self.contents.calls.iter().any(has_option)
    }

    fn command(&self, site: Site, folder: &Path) -> Result<Command, Broken> {
        let project = site.project;
        let mut programs: Vec<PathBuf> = program_folders(folder, site.root);
        let mut words = self.step.words.clone();
        let mut variables = [site.env, &self.step.env].concat();
        if site.root != project.root {
            programs.extend(program_folders(
                &project.path(&self.step.folder),
                &project.root,
            ));
            // A path into the work tree would lead out of the copy.
            let (own, copied) = (paths::slashed(&project.root), paths::slashed(site.root));
            let values = variables
                .iter_mut()
                .skip(site.env.len())
                .map(|(_, value)| value);
            for text in words.iter_mut().chain(values) {
                *text = text.replace(&format!("{own}/"), &format!("{copied}/"));
            }
        }
        let seen_at_init = search_path::remembered(project);
        let mut command = Command::looked_up(&words, folder, &programs, &seen_at_init)?
            .with_keys()
            .limit(OUTPUT_LIMIT)
            .env("CI", "true");
        for (name, value) in variables {
            command = command.env(name, value);
        }
        if let Some(path) = self.python_path(site) {
            command = command.env("PYTHONPATH", path);
        }
        Ok(command)
    }

    /// A step's own `PYTHONPATH` must not drop the folders by which a copy comes first.
    fn python_path(&self, site: Site) -> Option<OsString> {
        let first = value_in(site.env, "PYTHONPATH")?;
        let own = value_in(&self.step.env, "PYTHONPATH")?;
        let folders = std::env::split_paths(first).chain(std::env::split_paths(own));
        // Both were lists of this form already.
        std::env::join_paths(folders).ok()
    }

    /// Asks the step's runner for a report, for every failure, and for the tests of `filter`.
    fn instruct_runner(
        &self,
        command: Command,
        site: Site,
        report_file: Option<&Path>,
        filter: Option<&TestFilter>,
    ) -> Command {
        let is_pytest = |call: &&_| TestRunner::from_call(call) == Some(TestRunner::Pytest);
        let mut arguments = Vec::new();
        let (runner, call) = match self.contents.only_runner() {
            Some((runner, call)) => {
                if let Some(file) = report_file {
                    arguments = runner.report_arguments(call, file);
                }
                (runner, call)
            }
            // Of several runs, each would overwrite the report of the one before.
            None => match self.contents.calls.iter().find(is_pytest) {
                Some(call) => (TestRunner::Pytest, call),
                None => return command,
            },
        };
        arguments.extend(
            runner
                .thorough_arguments(call)
                .iter()
                .map(|&it| it.to_owned()),
        );
        arguments.extend(filter.iter().flat_map(|filter| filter.0.clone()));
        if arguments.is_empty() {
            return command;
        }
        match (runner.variable(), &self.contents.before_arguments) {
            // Go's own arguments win over its variable, which would also hide its stored settings.
            (Some(_), Some(dashes)) if runner == TestRunner::Go => {
                command.args(dashes).args(arguments)
            }
            (Some(variable), _) => {
                let own = value_in(&self.step.env, variable).or(value_in(site.env, variable));
                let own = own.cloned().or_else(|| env::get(variable));
                let words = own.into_iter().chain(arguments.iter().map(|it| quoted(it)));
                command.env(variable, words.collect::<Vec<_>>().join(" "))
            }
            (None, Some(dashes)) => command.args(dashes).args(arguments),
            (None, None) => command,
        }
    }

    fn run(&self, command: Command, deadline: Option<Instant>) -> Result<Output, Broken> {
        let left = match deadline {
            Some(deadline) => deadline.saturating_duration_since(Instant::now()),
            None => Duration::MAX,
        };
        let timeout = self.step.timeout;
        command
            .run(timeout.min(left))
            .map_err(|not_run| no_answer(not_run, timeout))
    }
}

fn value_in<'a>(variables: &'a [(String, String)], wanted: &str) -> Option<&'a String> {
    let found = variables.iter().find(|(name, _)| name == wanted);
    found.map(|(_, value)| value)
}

/// As one word of a runner's variable. pytest and Go both read single quotes.
fn quoted(argument: &str) -> String {
    format!("'{}'", argument.replace('\'', "'\"'\"'"))
}

/// Makes the paths in a runner's words relative, so that a copy's read the same as the project's.
fn without_folder(text: &str, folder: &Path) -> String {
    let slashed = paths::slashed(folder);
    let native = format!("{}{}", folder.display(), std::path::MAIN_SEPARATOR);
    let url = format!("file:///{}/", slashed.trim_start_matches('/'));
    let text = text.replace(&url, "").replace(&native, "");
    text.replace(&format!("{slashed}/"), "")
}

fn no_answer(not_run: NotRun, timeout: Duration) -> Broken {
    let printed = text::plain(&text::decode(&not_run.stdout)).into_owned();
    let timed_out = matches!(not_run.why, Why::TimedOut(_));
    let mut broken = Broken::from(not_run);
    if let Some(last) = printed.lines().rfind(|line| !line.trim().is_empty()) {
        let last = secret::redact(last.trim());
        let last = text::cut(&last, LAST_LINE_WIDTH);
        broken.cause = format!("{}; its last line was: {last}", broken.cause);
    }
    if timed_out {
        broken.remedy = format!(
            "If it is slow and does not hang, give it a `timeout` above \"{}\" under `[gate]`.",
            clock::duration(timeout)
        );
    }
    broken
}
