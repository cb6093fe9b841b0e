//! `hookd loop`

use std::time::Duration;

use anstyle::Style;
use clap::builder::RangedI64ValueParser;

use super::{Exit, Usage, output, plan};
use crate::base::clock;
use crate::plan::answer::{self, Delivery};
use crate::plan::board::{self, Line, Tone};
use crate::plan::driver::{self, RunEnd};
use crate::plan::reply::{self, Answer};
use crate::plan::status::{DriverState, Observer};
use crate::policy::sections::loops::MOST_JOBS;
use crate::project::Project;

const REDRAW: Duration = Duration::from_secs(1);
/// Below this not even the first word of each line would show.
const NARROWEST: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Build, check, review and merge the plan's tasks. The same command resumes
    Run {
        /// How many tasks run at once, in place of `[loop] jobs`
        #[arg(long, short, value_name = "N", value_parser = job_count())]
        jobs: Option<u8>,
    },
    /// Show the driver, its slots, open questions and tokens. In a terminal it stays live while the
    /// loop runs
    Status {
        /// Print JSON, once
        #[arg(long)]
        json: bool,
        /// Print the board once
        #[arg(long)]
        once: bool,
    },
    /// Answer a task's question
    Answer {
        /// The task's id
        task: String,
        /// `continue`, with a hint for the agent if you like; `retry`, to run the checks again;
        /// `accept`, to overrule the reviewers; or `skip`
        #[arg(required = true, allow_hyphen_values = true)]
        text: Vec<String>,
    },
    #[command(hide = true)]
    Watchdog { mark: String },
}

fn job_count() -> RangedI64ValueParser<u8> {
    clap::value_parser!(u8).range(1..=i64::from(MOST_JOBS))
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        match self.command {
            Command::Run { jobs } => return run_loop(&project, jobs.map(usize::from)),
            Command::Status { json: true, .. } => {
                let status = Observer::new(&project)?.look()?;
                status.unreadable.iter().for_each(output::warning);
                output::json(&status)?;
            }
            Command::Status { once, .. } => show_board(&project, !once && output::is_terminal())?,
            Command::Answer { task, text } => give_answer(&project, &task, &text.join(" "))?,
            Command::Watchdog { mark } => driver::watch(&project, &mark)?,
        }
        Ok(Exit::Fine)
    }
}

fn run_loop(project: &Project, jobs: Option<usize>) -> anyhow::Result<Exit> {
    Ok(
        match driver::run(project, jobs, &|line| output::line(output::safe(line)))? {
            RunEnd::AllMerged => Exit::Fine,
            RunEnd::Unfinished(_) => Exit::Found,
            RunEnd::Unfit(report) => {
                plan::show(&report);
                Exit::CouldNotRun
            }
        },
    )
}

fn give_answer(project: &Project, task: &str, text: &str) -> anyhow::Result<()> {
    let Some(answer) = Answer::parse(text) else {
        return Err(Usage(format!("an answer is {}", reply::FORMS)).into());
    };
    match answer::give(project, task, &answer)? {
        Delivery::Taken { running: true } => {
            output::line("Answered. The running loop takes it up.")
        }
        Delivery::Taken { running: false } => output::line("Answered. `hookd loop run` resumes."),
        Delivery::Refused(why) => return Err(Usage(why).into()),
    }
    Ok(())
}

/// A live board is drawn over itself, and not on a screen of its own, so Ctrl-C leaves the terminal
/// as it found it.
fn show_board(project: &Project, live: bool) -> anyhow::Result<()> {
    let mut observer = Observer::new(project)?;
    let mut drawn = 0;
    loop {
        let status = observer.look()?;
        let mut lines = board::draw(&status, clock::now(), output::width().max(NARROWEST));
        let goes_on = live
            && matches!(
                status.driver,
                DriverState::Running | DriverState::NotResponding
            );
        if goes_on && let Some((_, height)) = terminal_size::terminal_size() {
            board::shorten(&mut lines, usize::from(height.0).saturating_sub(1).max(1));
        }
        // Line by line, from the bottom up: tmux takes one erasure from the top for a `clear`, and
        // keeps each frame.
        output::raw(&"\x1b[F\x1b[2K".repeat(drawn), "");
        output::line(lines.iter().map(paint).collect::<Vec<_>>().join("\n"));
        if !goes_on {
            return Ok(());
        }
        drawn = lines.len();
        std::thread::sleep(REDRAW);
    }
}

fn paint(line: &Line) -> String {
    let style = match line.tone {
        Tone::Plain => Style::new(),
        Tone::Heading => output::BOLD,
        Tone::Good => output::GOOD,
        Tone::Warning => output::WARN,
        Tone::Bad => output::BAD,
        Tone::Quiet => output::DIM,
    };
    output::paint(style, &line.text)
}
