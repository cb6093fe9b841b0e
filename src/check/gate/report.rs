//! What a run of the gate comes to, for the agent and for the person.

use std::time::Duration;

use super::classify::{Defect, Ending};
use super::output::faults;
use super::steps::{GatePlan, GateStep, NAME_THE_STEPS, StepKind};
use crate::base::{paths, text};
use crate::outcome::{Age, Broken, BrokenKind, Evidence, Finding, Outcome, Verdict};
use crate::project::Project;

const FIX: &str = "Fix the code until these pass; `hookd gate` runs them again. Do not skip, \
                   delete or weaken a test.";
const ASK: &str = "Where a test may be stale: if the new behaviour was asked for, ask the user \
                   before you change what it expects. Otherwise fix the code.";
const OLD: &str = "What failed before this turn too is not your doing: fix it if that was your task, \
                   and otherwise leave it, say so, and stop again.";
const TESTS_NAMED: usize = 5;
const UNTESTED: &str = "no tests were found, so the work is untested";

#[derive(Clone, Debug)]
pub(crate) struct GateReport {
    pub plan: GatePlan,
    /// Empty if the project has no gate.
    pub steps: Vec<StepReport>,
}

#[derive(Clone, Debug)]
pub(crate) struct StepReport {
    pub step: GateStep,
    pub ending: Ending,
    pub took: Duration,
    /// Beside what is red: the tests that failed, and then passed.
    pub flaky: Vec<Defect>,
    /// A failure may have kept other tests or checks of the step from running.
    pub is_cut_short: bool,
}

impl GateReport {
    /// `Pass` only if every step is green and tests ran.
    pub(crate) fn verdict(&self) -> Verdict {
        if self
            .steps
            .iter()
            .any(|report| matches!(report.ending, Ending::Red(_)))
        {
            Verdict::Fail
        } else if self.troubles().is_empty() {
            Verdict::Pass
        } else {
            Verdict::Broken
        }
    }

    /// One failure for all that is red, and each trouble. A single pass if there is neither.
    pub(crate) fn outcomes(&self, project: &Project) -> Vec<Outcome> {
        let mut findings: Vec<Finding> = self
            .steps
            .iter()
            .flat_map(|report| report.findings(project))
            .collect();
        // A message has room for only so many.
        findings.sort_by_key(|finding| finding.age == Age::Old);
        let mut outcomes: Vec<Outcome> = self.troubles().into_iter().map(Outcome::from).collect();
        if !findings.is_empty() || outcomes.is_empty() {
            outcomes.insert(
                0,
                Outcome::judged(Evidence::ExitedZero, findings, self.advice()),
            );
        }
        outcomes
    }

    /// What the agent should do about the findings.
    pub(crate) fn advice(&self) -> String {
        let defects = self.steps.iter().flat_map(StepReport::defects);
        let (old, new): (Vec<&Defect>, Vec<_>) = defects.partition(|it| it.age == Age::Old);
        let mut advice = Vec::new();
        if !new.is_empty() {
            advice.push(FIX);
        }
        if new.iter().any(|defect| defect.stale.is_some()) {
            advice.push(ASK);
        }
        if !old.is_empty() {
            advice.push(OLD);
        }
        advice.join(" ")
    }

    /// What keeps the gate from a verdict. It is for the person: no fix of the code would help.
    pub(crate) fn troubles(&self) -> Vec<Broken> {
        if self.steps.is_empty() {
            let cause = if self.plan.is_configured {
                "`[gate]` lists no steps"
            } else {
                "no tests or other steps were found"
            };
            return vec![Broken::new(
                BrokenKind::Missing,
                format!("{cause}{}", self.left_out(|_| true)),
                NAME_THE_STEPS,
            )];
        }
        // One package of several may well have no tests.
        let has_tested = |report: &StepReport| {
            report.step.kind == Some(StepKind::Test) && report.ending != Ending::NoTests
        };
        let is_excused = |report: &&StepReport| {
            report.ending == Ending::NoTests
                && !report.step.is_configured
                && self.steps.iter().any(has_tested)
        };
        let mut troubles: Vec<Broken> = self
            .steps
            .iter()
            .filter(|report| !is_excused(report))
            .filter_map(StepReport::trouble)
            .collect();
        if self.plan.lacks_tests() {
            let cause = format!("{UNTESTED}{}", self.left_out(|kind| kind == StepKind::Test));
            troubles.push(
                Broken::new(
                    BrokenKind::Missing,
                    cause,
                    format!("Add a test. Or: {NAME_THE_STEPS}"),
                )
                .in_part("test"),
            );
        }
        troubles
    }

    /// A sentence for each flaky step.
    pub(crate) fn flakes(&self) -> Vec<String> {
        self.steps.iter().filter_map(StepReport::flake).collect()
    }

    fn left_out(&self, matters: fn(StepKind) -> bool) -> String {
        let reasons: Vec<&str> = self
            .plan
            .left_out
            .iter()
            .filter(|(kind, _)| matters(*kind))
            .map(|(_, why)| why.as_str())
            .collect();
        if reasons.is_empty() {
            String::new()
        } else {
            format!(" ({})", reasons.join("; "))
        }
    }
}

impl StepReport {
    pub(super) fn new(step: &GateStep, ending: Ending) -> Self {
        Self {
            step: step.clone(),
            ending,
            took: Duration::ZERO,
            flaky: Vec::new(),
            is_cut_short: false,
        }
    }

    /// What is red.
    pub(crate) fn defects(&self) -> &[Defect] {
        self.ending.defects()
    }

    /// One for each failing test, with the rule `step: test`, or one for the step, with its name as
    /// the rule.
    pub(crate) fn findings(&self, project: &Project) -> Vec<Finding> {
        let defects = self.defects().iter();
        defects
            .map(|defect| self.finding(defect, project))
            .collect()
    }

    fn finding(&self, defect: &Defect, project: &Project) -> Finding {
        let step = &self.step;
        let mut path = None;
        let mut test = defect.test.as_deref();
        if let Some(file) = &defect.file {
            let full = paths::normalize(&project.path(&step.folder).join(file));
            if full.is_file() {
                path = Some(project.name(&full));
                // Runners start a test's name with its file, which the finding has already.
                test = test.map(|test| test.strip_prefix(file).unwrap_or(test));
            }
        }
        let (rule, mut message) = match test.map(|it| it.trim_start_matches([':', ' ', '>'])) {
            None => (
                step.name.clone(),
                format!("failed (`{}`)", step.command_line()),
            ),
            Some("") => (step.name.clone(), "did not load".to_owned()),
            Some(test) => (format!("{}: {test}", step.name), "failed".to_owned()),
        };
        let mut subject = message.clone();
        subject.extend(defect.package.as_deref());
        // With no baseline, a step that is known to be red may have come to fail for more.
        if defect.age == Age::Unknown && !defect.is_one_test {
            subject.push_str(&faults::fingerprint(&defect.fault_lines));
        }
        if let Some(package) = defect.package.as_ref().filter(|_| defect.is_one_test) {
            message = format!("{message} in {package}");
        }
        if defect.age == Age::Old {
            message.push_str(", as it did before this turn");
        } else if let Some(why) = &defect.stale {
            message = format!("{message}, and may be stale ({why})");
        }
        message.extend(defect.detail.lines().flat_map(|line| ["\n    ", line]));
        Finding {
            path,
            subject: Some(subject),
            part: Some(step.name.clone()),
            age: defect.age,
            ..Finding::new(rule, message)
        }
    }

    fn flake(&self) -> Option<String> {
        let defects = match &self.ending {
            Ending::Flaky(defects) => defects,
            _ if self.flaky.is_empty() => return None,
            _ => &self.flaky,
        };
        let tests = defects.iter().filter_map(|defect| defect.test.as_ref());
        let tests: Vec<String> = tests.map(|test| format!("`{test}`")).collect();
        let what = if tests.is_empty() {
            "it".to_owned()
        } else {
            text::list(&tests, TESTS_NAMED)
        };
        Some(format!(
            "the step `{}` is flaky: {what} failed, then passed on a second run.",
            self.step.name
        ))
    }

    /// An old failure lets the turn end, so the person must hear if it kept other checks from running.
    pub(super) fn hidden_by_old(&self) -> Option<Broken> {
        let mut ages = self.defects().iter().map(|defect| defect.age);
        if !self.is_cut_short || ages.any(|age| age == Age::New) {
            return None;
        }
        let cause = format!(
            "the step `{}` (`{}`) ends at its first failure, so what comes after may not have run",
            self.step.name,
            self.step.command_line()
        );
        let remedy = "Mend that failure, or give each check a step of its own under `[gate]`.";
        Some(Broken::new(BrokenKind::Environment, cause, remedy).in_part(&self.step.name))
    }

    /// Why the step gave no verdict, if it gave none.
    pub(crate) fn trouble(&self) -> Option<Broken> {
        let step = format!(
            "the step `{}` (`{}`)",
            self.step.name,
            self.step.command_line()
        );
        let trouble = match &self.ending {
            Ending::Green | Ending::Flaky(_) | Ending::Red(_) => None,
            Ending::NoTests => Some(Broken::new(
                BrokenKind::Missing,
                format!("{step} ran no tests, which is not green"),
                "Add a test, or make the step find those that exist.",
            )),
            Ending::Environment(broken) => Some(Broken::new(
                BrokenKind::Environment,
                format!("{step} failed because of its environment: {}", broken.cause),
                &broken.remedy,
            )),
            Ending::NotRun(broken) => Some(broken.clone().context(&step)),
        };
        trouble.map(|broken| broken.in_part(&self.step.name))
    }
}
