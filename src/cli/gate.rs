//! `hookd gate`

use serde_json::{Value, json};

use super::Exit;
use super::output::{self, BAD, DIM, GOOD, WARN, paint};
use crate::base::clock;
use crate::check::gate::{self, Defect, Ending, GateOptions, GateReport, StepReport};
use crate::outcome::Verdict;
use crate::policy::{Policy, Trust};
use crate::project::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let policy = Policy::load(&project, Trust::given());
        let show = |step: &StepReport| show_step(&project, step);
        let report = match gate::run_and_remember(
            &project,
            &policy,
            &GateOptions {
                on_step: (!self.json).then_some(&show),
                ..GateOptions::default()
            },
        ) {
            Err(broken) if self.json => {
                output::json(&json!({"ok": false, "steps": [], "troubles": [broken.cause]}))?;
                return Err(broken.into());
            }
            report => report?,
        };
        if self.json {
            let steps: Vec<Value> = report.steps.iter().map(step_json).collect();
            let troubles: Vec<String> = report
                .troubles()
                .into_iter()
                .map(|broken| broken.cause)
                .collect();
            output::json(
                &json!({"ok": report.verdict() == Verdict::Pass, "steps": steps, "troubles": troubles}),
            )?;
        } else {
            show_end(&report);
        }
        Ok(match report.verdict() {
            Verdict::Pass => Exit::Fine,
            Verdict::Fail => Exit::Found,
            Verdict::Broken | Verdict::Skipped => Exit::CouldNotRun,
        })
    }
}

fn result(ending: &Ending) -> (&'static str, anstyle::Style) {
    match ending {
        Ending::Green => ("green", GOOD),
        Ending::Flaky(_) => ("flaky", WARN),
        Ending::Red(_) => ("red", BAD),
        Ending::NoTests => ("no-tests", WARN),
        Ending::Environment(_) => ("environment", WARN),
        Ending::NotRun(_) => ("not-run", WARN),
    }
}

fn show_step(project: &Project, report: &StepReport) {
    let (word, style) = result(&report.ending);
    let about = paint(
        DIM,
        format_args!(
            "{} ({})",
            report.step.command_line(),
            clock::duration(report.took)
        ),
    );
    output::line(format_args!(
        "{} {}  {about}",
        paint(style, format_args!("{word:5}")),
        output::safe(&report.step.name)
    ));
    for finding in report.findings(project) {
        output::line(format_args!("  {}", output::safe(finding)));
    }
}

fn show_end(report: &GateReport) {
    let troubles = report.troubles();
    let left_out = report.plan.left_out.iter().map(|(_, why)| why.clone());
    let untold = left_out.filter(|why| !troubles.iter().any(|broken| broken.cause.contains(why)));
    untold.chain(report.flakes()).for_each(output::warning);
    for broken in troubles {
        output::error(&broken.into());
    }
    output::line(match report.verdict() {
        Verdict::Pass => paint(GOOD, "The gate is green."),
        Verdict::Fail => paint(BAD, "The gate is red."),
        Verdict::Broken | Verdict::Skipped => paint(WARN, "The gate gave no verdict."),
    })
}

fn step_json(report: &StepReport) -> Value {
    let defects: &[Defect] = match &report.ending {
        Ending::Red(defects) | Ending::Flaky(defects) => defects,
        _ => &[],
    };
    let failures: Vec<Value> = defects
        .iter()
        .map(|defect| json!({"test": defect.test, "detail": defect.detail}))
        .collect();
    json!({
        "name": report.step.name, "run": report.step.words, "result": result(&report.ending).0,
        "ms": report.took.as_millis() as u64, "failures": failures,
    })
}
