//! `hookd plan`

use std::path::PathBuf;

use clap::ValueEnum;

use super::output::{self, BAD, GOOD, WARN};
use super::{Exit, Usage};
use crate::base::text;
use crate::outcome::Severity;
use crate::plan::check::{self, Report};
use crate::plan::stages::{Addition, Planner, Stage};
use crate::project::Project;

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
                for &stage in planner.remaining(idea, from)? {
                    wrote(&planner.stage(stage, idea)?);
                    if !yes && stage != Stage::Tasks {
                        let review = if stage == Stage::Intake {
                            "Change any answer that is wrong"
                        } else {
                            "Read and correct it"
                        };
                        output::line(format_args!(
                            "{review}, then run `hookd plan new` for the next stage, or add \
                             `--yes` for all of them."
                        ));
                        return Ok(Exit::Fine);
                    }
                }
            }
            Command::Add { words, doc } => {
                let (addition, rest) = Addition::from_str(&words[0], true)
                    .map_or((Addition::Feature, &words[..]), |kind| (kind, &words[1..]));
                let request = rest.join(" ");
                if request.trim().is_empty() && doc.is_empty() && addition != Addition::Adopt {
                    return Err(Usage(format!(
                        "say what to add: `hookd plan add {} \"…\"`",
                        addition.name()
                    ))
                    .into());
                }
                wrote(&Planner::new(&project, &doc, &progress)?.add(addition, &request)?);
            }
        }
        Ok(show(&check::run(&project, &progress)?))
    }
}

pub(crate) fn progress(line: &str) {
    output::aside(output::safe(line));
}

fn wrote(files: &[String]) {
    output::line(output::safe(format_args!("Wrote {}", text::list(files, 6))));
}

pub(crate) fn show(report: &Report) -> Exit {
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
    let (exit, verdict) = match report {
        _ if report.has_errors() => (Exit::Found, output::paint(BAD, "Not ready for a loop")),
        _ if !report.broken.is_empty() => {
            (Exit::CouldNotRun, output::paint(BAD, "Not fully checked"))
        }
        _ => (
            Exit::Fine,
            output::paint(GOOD, "Ready for `hookd loop run`"),
        ),
    };
    let tasks = text::count(report.tasks, "task");
    let phases = text::count(report.phases, "phase");
    output::line(format_args!(
        "{verdict}: {tasks} in {phases}, {} to do, up to {} at once. See {}",
        report.pending,
        report.width,
        check::DIAGRAM
    ));
    exit
}
