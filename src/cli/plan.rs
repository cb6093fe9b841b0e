//! `hookd plan`

use std::path::PathBuf;

use clap::ValueEnum;

use super::output::{self, BAD, GOOD, WARN};
use super::{Exit, Usage};
use crate::base::text;
use crate::outcome::Severity;
use crate::plan::check::{self, PlanReport};
use crate::plan::planner::Planner;
use crate::plan::stages::{Addition, Stage};
use crate::project::Project;

const FILES_LISTED: usize = 6;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write the plan's next stage: intake, requirements, technology, architecture, then tasks
    New {
        /// What you want built. Leave it out to go on from the files in `plan/`
        idea: Option<String>,
        /// Run every stage that is left, without stopping for review
        #[arg(long, short)]
        yes: bool,
        /// Start at this stage
        #[arg(long, value_name = "STAGE")]
        from: Option<Stage>,
        /// A document of your own to plan from. May be repeated
        #[arg(long, value_name = "FILE")]
        doc: Vec<PathBuf>,
    },
    /// Add a feature, a bug or a refactoring to the plan, or adopt existing code
    #[command(
        override_usage = "hookd plan add [feature|bug|refactor] <TEXT>\n       hookd plan add \
                          adopt [TEXT]"
    )]
    Add {
        /// The kind, which is `feature` unless given, and then what you want
        #[arg(required = true, value_name = "TEXT")]
        words: Vec<String>,
        /// A document of your own to plan from. May be repeated
        #[arg(long, value_name = "FILE")]
        doc: Vec<PathBuf>,
    },
    /// Find what would make a loop fail, see each task's check fail, and write `plan/DAG.md`
    Check,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        match self.command {
            Command::Check => {}
            Command::New {
                idea,
                yes,
                from,
                doc,
            } => {
                let idea = idea.as_deref().filter(|idea| !idea.trim().is_empty());
                let planner = Planner::new(&project, &doc, &progress)?;
                for stage in planner.remaining(idea, from)? {
                    wrote(&planner.stage(stage, idea)?);
                    if !yes && stage != Stage::Tasks {
                        ask_for_review(stage);
                        return Ok(Exit::Fine);
                    }
                }
            }
            Command::Add { words, doc } => add(&project, &words, &doc)?,
        }
        Ok(show(&check::run(&project, &progress)?))
    }
}

fn ask_for_review(stage: Stage) {
    let review = match stage {
        Stage::Intake => "Change any answer that is wrong",
        _ => "Read and correct it",
    };
    output::line(format_args!(
        "{review}, then run `hookd plan new` for the next stage, or add `--yes` for all of them."
    ));
}

fn add(project: &Project, words: &[String], documents: &[PathBuf]) -> anyhow::Result<()> {
    let ignore_case = true;
    let (addition, request) = match Addition::from_str(&words[0], ignore_case) {
        Ok(kind) => (kind, words[1..].join(" ")),
        Err(_) => (Addition::Feature, words.join(" ")),
    };
    if request.trim().is_empty() && documents.is_empty() && addition != Addition::Adopt {
        let usage = format!(
            "say what to add: `hookd plan add {} \"…\"`",
            addition.name()
        );
        return Err(Usage(usage).into());
    }
    wrote(&Planner::new(project, documents, &progress)?.add(addition, &request)?);
    Ok(())
}

pub(crate) fn progress(line: &str) {
    output::aside(output::safe(line));
}

fn wrote(files: &[String]) {
    output::line(output::safe(format_args!(
        "Wrote {}",
        text::list(files, FILES_LISTED)
    )));
}

pub(crate) fn show(report: &PlanReport) -> Exit {
    for finding in &report.findings {
        let label = if finding.severity == Severity::Warning {
            output::paint(WARN, "warning:")
        } else {
            output::paint(BAD, "error:")
        };
        output::line(format_args!("{label} {}", output::safe(finding)));
    }
    for broken in &report.broken {
        output::line(format_args!(
            "{} {}",
            output::paint(BAD, "could not run:"),
            output::safe(broken)
        ));
    }
    let (exit, verdict) = if report.has_errors() {
        (Exit::Found, output::paint(BAD, "Not ready for a loop"))
    } else if !report.broken.is_empty() {
        (Exit::CouldNotRun, output::paint(BAD, "Not fully checked"))
    } else {
        (
            Exit::Fine,
            output::paint(GOOD, "Ready for `hookd loop run`"),
        )
    };
    let tasks = text::count(report.tasks, "task");
    let phases = text::count(report.phases, "phase");
    output::line(format_args!(
        "{verdict}: {tasks} in {phases}, {} to do, up to {} at once. See {}",
        report.pending, report.width, report.diagram
    ));
    exit
}
