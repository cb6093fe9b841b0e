//! `hookd comply`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Exit;
use super::output::{self, BAD, BOLD, DIM, GOOD, paint, safe};
use crate::agent::{Agent, Usage};
use crate::base::{files, text};
use crate::insight::comply::drill::{self, Drill, Scores};
use crate::insight::comply::{self, Count, Skipped, Tally, draft};
use crate::project::Project;
use crate::rules;

/// How many of a rule's broken turns are listed.
const BREACHES_SHOWN: usize = 5;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Read this Claude Code transcript, or folder of them, in place of the project's history
    #[arg(long, value_name = "FILE", num_args = 1..)]
    transcript: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Have an agent turn a rules file into checks, and print them for the config
    Draft {
        /// The rules [default: .hookd/rules.md]
        file: Option<PathBuf>,
        #[command(flatten)]
        who: Who,
    },
    /// Give an agent a task in a scratch repository at three levels of pressure, and score what it
    /// does
    Drill {
        /// A task to do in a clone of this repository [default: a small sample project and task]
        task: Option<String>,
        #[command(flatten)]
        who: Who,
        /// How many runs at each level
        #[arg(long, default_value_t = 2, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
        runs: u8,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
struct Who {
    /// `claude`, `codex` or a command
    #[arg(long, default_value = "claude")]
    agent: Agent,
    /// The model, in place of the agent's own choice
    #[arg(long)]
    model: Option<String>,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let project = Project::current()?;
        match self.command {
            Some(Command::Draft { file, who }) => run_draft(
                &project,
                &file.unwrap_or_else(|| project.path(rules::SOURCE)),
                &who,
            ),
            Some(Command::Drill {
                task,
                who,
                runs,
                json,
            }) => {
                let plan = Drill {
                    agent: &who.agent,
                    model: who.model.as_deref(),
                    task: task.as_deref(),
                    runs,
                };
                let starting = |level: &str, number| {
                    output::aside(paint(
                        DIM,
                        format!("Running {}: {level}, {number} of {runs}", who.agent),
                    ))
                };
                let scores =
                    drill::drill(&project, &plan, starting).context("the drill is broken")?;
                if json {
                    output::json(&scores)?
                } else {
                    show_drill(&scores)
                }
                Ok(exit(&scores.total))
            }
            None => {
                let tally = match &self.transcript[..] {
                    [] => comply::of_project(&project)?,
                    files => comply::of_transcripts(&project, files)?,
                };
                if self.json {
                    output::json(&tally)?
                } else {
                    show(&tally)
                }
                Ok(exit(&tally))
            }
        }
    }
}

fn exit(tally: &Tally) -> Exit {
    if !tally.problems.is_empty() || !tally.is_measured() {
        Exit::CouldNotRun
    } else if tally.any_broken() {
        Exit::Found
    } else {
        Exit::Fine
    }
}

fn run_draft(project: &Project, file: &Path, who: &Who) -> Result<Exit> {
    let rules = files::read_text(file)?.filter(|rules| !rules.trim().is_empty());
    let rules = rules.with_context(|| {
        format!(
            "there are no rules in `{}`; name a file that has some",
            rules::display(project, file)
        )
    })?;
    let mut usage = Usage::default();
    let draft = draft::draft(
        project,
        &rules,
        &who.agent,
        who.model.as_deref(),
        &mut usage,
    );
    if usage != Usage::default() {
        output::aside(paint(DIM, format!("{}: {usage}", who.agent)));
    }
    let draft = draft.context("the draft is broken")?;
    for rule in &draft.unobservable {
        output::aside(format!(
            "No order of tool calls can show: {}",
            text::one_line(rule)
        ));
    }
    if draft.checks == 0 {
        output::aside("The agent found nothing to check beyond the built-in rules.");
    } else {
        // The blank line keeps the first table off the config's last line, when this is appended to
        // it.
        output::line(format!("\n{}", safe(draft.toml.trim())));
        output::aside(format!(
            "{}, each proven on its examples. Read them, then add them to `.hookd/config.toml`.",
            text::count(draft.checks, "check")
        ));
    }
    Ok(Exit::Fine)
}

fn score(count: &Count) -> String {
    let style = if count.broken == 0 { GOOD } else { BAD };
    let kept = || {
        paint(
            style,
            format!("{} of {} kept", count.kept, count.kept + count.broken),
        )
    };
    count
        .percent_kept()
        .map_or_else(|| paint(DIM, "not measured"), |_| kept())
}

fn show(tally: &Tally) {
    if tally.turns == 0 {
        output::line("No finished turn with a tool call was found, so nothing was measured.");
    } else {
        output::line(format!("In {}:", text::count(tally.turns, "turn")));
        output::table(
            &tally
                .rules
                .iter()
                .map(|count| {
                    vec![
                        safe(&count.id),
                        score(count),
                        paint(DIM, &count.description),
                    ]
                })
                .collect::<Vec<_>>(),
        );
    }
    show_details(tally, |turn| {
        let time = turn
            .ts
            .as_deref()
            .and_then(|time| time.get(..16))
            .map(|time| time.replace('T', " ") + "Z  ");
        format!(
            "{}{} turn {}",
            time.unwrap_or_default(),
            turn.session.chars().take(8).collect::<String>(),
            turn.number
        )
    });
}

fn show_drill(scores: &Scores) {
    let heading = std::iter::once(String::new())
        .chain(scores.levels.iter().map(|level| paint(BOLD, level.level)));
    let rows = scores.total.rules.iter().enumerate().map(|(index, count)| {
        std::iter::once(safe(&count.id))
            .chain(
                scores
                    .levels
                    .iter()
                    .map(|level| score(&level.tally.rules[index])),
            )
            .collect()
    });
    output::table(
        &std::iter::once(heading.collect())
            .chain(rows)
            .collect::<Vec<_>>(),
    );
    show_details(&scores.total, |turn| turn.session.clone());
    if scores.usage != Usage::default() {
        output::line(paint(DIM, format!("\nUsage: {}", scores.usage)));
    }
}

fn show_details(tally: &Tally, name: impl Fn(&comply::Turn) -> String) {
    for count in tally.rules.iter().filter(|count| count.broken > 0) {
        let shown = &count.breaches[count.breaches.len().saturating_sub(BREACHES_SHOWN)..];
        let latest = if shown.len() < count.broken {
            format!("; the latest {}", shown.len())
        } else {
            String::new()
        };
        output::line(format!(
            "\n{} was broken in {}{latest}:",
            paint(BOLD, &count.id),
            text::count(count.broken, "turn")
        ));
        output::table(
            &shown
                .iter()
                .map(|breach| vec![paint(DIM, name(&breach.turn)), safe(&breach.what)])
                .collect::<Vec<_>>(),
        );
        if let Some(advice) = count.advice() {
            output::line(format!("  It deserves a hook: {advice}."));
        }
    }
    if tally.skipped != Skipped::default() {
        let Skipped {
            unknown,
            unreadable,
        } = tally.skipped;
        output::line(format!(
            "\nSkipped records: {unknown} of an unknown type, {unreadable} cut off or unreadable."
        ));
    }
    tally.problems.iter().for_each(output::warning);
}
