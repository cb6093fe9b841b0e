//! What a run of the gate comes to, for the agent and for the person.

use std::time::Duration;

use super::classify::{Defect, Ending};
use super::steps::{Kind, NAME_THE_STEPS, Plan, Step};
use crate::base::{paths, text};
use crate::outcome::{Broken, BrokenKind, Evidence, Finding, Outcome, Verdict};
use crate::project::Project;

const FIX: &str = "Fix the code until these pass; `hookd gate` runs them again. Do not skip, \
                   delete or weaken a test.";
const ASK: &str = "Where a test may be stale: if the new behaviour was asked for, ask the user \
                   before you change what it expects. Otherwise fix the code.";
const UNTESTED: &str = "no tests were found, so the work is untested";

#[derive(Clone, Debug)]
pub(crate) struct GateReport {
    pub plan: Plan,
    /// Empty if the project has no gate.
    pub steps: Vec<StepReport>,
}

#[derive(Clone, Debug)]
pub(crate) struct StepReport {
    pub step: Step,
    pub ending: Ending,
    pub took: Duration,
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
        let findings: Vec<Finding> = self
            .steps
            .iter()
            .flat_map(|report| report.findings(project))
            .collect();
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
        let may_be_stale = self
            .steps
            .iter()
            .flat_map(StepReport::defects)
            .any(|defect| defect.stale.is_some());
        if may_be_stale {
            format!("{FIX} {ASK}")
        } else {
            FIX.to_owned()
        }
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
            report.step.kind == Some(Kind::Test) && report.ending != Ending::NoTests
        };
        let is_excused = |report: &&StepReport| {
            report.ending == Ending::NoTests && self.steps.iter().any(has_tested)
        };
        let mut troubles: Vec<Broken> = self
            .steps
            .iter()
            .filter(|report| !is_excused(report))
            .filter_map(StepReport::trouble)
            .collect();
        if self.plan.lacks_tests() {
            let cause = format!("{UNTESTED}{}", self.left_out(|kind| kind == Kind::Test));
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
        let tell = |report: &StepReport| {
            let Ending::Flaky(defects) = &report.ending else {
                return None;
            };
            let tests: Vec<String> = defects
                .iter()
                .filter_map(|defect| Some(format!("`{}`", defect.test.as_ref()?)))
                .collect();
            let what = if tests.is_empty() {
                "it".to_owned()
            } else {
                text::list(&tests, 5)
            };
            Some(format!(
                "the step `{}` is flaky: {what} failed, then passed on a second run.",
                report.step.name
            ))
        };
        self.steps.iter().filter_map(tell).collect()
    }

    fn left_out(&self, matters: fn(Kind) -> bool) -> String {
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
    /// What is red.
    pub(crate) fn defects(&self) -> &[Defect] {
        match &self.ending {
            Ending::Red(defects) => defects,
            _ => &[],
        }
    }

    /// One for each failing test, with the rule `step: test`, or one for the step, with its name as
    /// the rule.
    pub(crate) fn findings(&self, project: &Project) -> Vec<Finding> {
        let step = &self.step;
        let finding = |defect: &Defect| {
            let file = defect
                .file
                .as_ref()
                .map(|file| paths::normalize(&project.path(&step.folder).join(file)));
            let path = file
                .filter(|file| file.is_file())
                .map(|file| project.name(&file));
            // Runners start a test's name with its file, which the finding has already.
            let short = |test: &String| {
                let rest = defect
                    .file
                    .as_ref()
                    .filter(|_| path.is_some())
                    .and_then(|file| test.strip_prefix(file));
                rest.unwrap_or(test)
                    .trim_start_matches([':', ' ', '>'])
                    .to_owned()
            };
            let (rule, verb) = match defect.test.as_ref().map(short) {
                None => (
                    step.name.clone(),
                    format!("failed (`{}`)", step.command_line()),
                ),
                Some(test) if test.is_empty() => (step.name.clone(), "did not load".to_owned()),
                Some(test) => (format!("{}: {test}", step.name), "failed".to_owned()),
            };
            let doubt = defect
                .stale
                .as_ref()
                .map(|why| format!(", and may be stale ({why})"))
                .unwrap_or_default();
            let lines = defect
                .detail
                .lines()
                .flat_map(|line| ["\n    ", line])
                .collect::<String>();
            Finding {
                path,
                subject: Some(verb.clone()),
                part: Some(step.name.clone()),
                age: crate::outcome::Age::Unknown,
                ..Finding::new(rule, format!("{verb}{doubt}{lines}"))
            }
        };
        self.defects().iter().map(finding).collect()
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
