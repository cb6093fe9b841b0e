//! `hookd rules`

use anyhow::Result;

use super::Exit;
use super::output::{self, BAD, BOLD, DIM, GOOD, WARN, paint, safe};
use crate::base::text;
use crate::project::Project;
use crate::rules::lint::{Bucket, Report};
use crate::rules::{self, Copy, Scope, State, Status};

/// How many of a host's dearest items are listed.
const ITEMS_SHOWN: usize = 5;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Start `.hookd/rules.md` from a short working protocol
    Init {
        /// Start your own rules, for every project on this machine
        #[arg(long)]
        user: bool,
    },
    /// Copy the rules into the files that your agents read
    Sync {
        #[command(flatten)]
        which: Which,
        /// Overwrite a block that was edited by hand
        #[arg(long)]
        force: bool,
    },
    /// Fail if a copy is missing, out of date or edited by hand. For CI
    Check {
        #[command(flatten)]
        which: Which,
    },
    /// Show what instructions cost on each turn, and find what is stale, repeated or cut off
    Lint,
}

#[derive(clap::Args)]
struct Which {
    /// Every agent's file, not only the fewest that reach the agents in use
    #[arg(long)]
    all: bool,
    /// The machine-wide files and a skill, in place of this project's
    #[arg(long)]
    user: bool,
}

fn scope(user: bool) -> Scope {
    if user { Scope::User } else { Scope::Project }
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let project = Project::current()?;
        match self.command {
            Command::Init { user } => {
                let (path, new) = rules::init(&project, scope(user))?;
                let name = safe(rules::display(&project, &path));
                output::line(if new {
                    format!("Wrote {name}.")
                } else {
                    format!("{name} already exists, and was left as it is.")
                });
                output::line(format!(
                    "Make it your own, then run `hookd rules sync{}`.",
                    if user { " --user" } else { "" }
                ));
                Ok(Exit::Fine)
            }
            Command::Sync { which, force } => which.show(
                &project,
                &rules::sync(&project, scope(which.user), which.all, force)?,
            ),
            Command::Check { which } => which.show(
                &project,
                &rules::check(&project, scope(which.user), which.all)?,
            ),
            Command::Lint => Ok(show_lint(&rules::lint::lint(&project)?)),
        }
    }
}

impl Which {
    fn show(&self, project: &Project, copies: &[Copy]) -> Result<Exit> {
        let source = safe(rules::display(
            project,
            &rules::source(project, scope(self.user))?,
        ));
        output::line(format!("Copies of {source}:"));
        output::table(&copies.iter().map(row).collect::<Vec<_>>());
        for copy in copies {
            if let Some((reader, limit)) = copy.cut {
                let reader = reader.title();
                let name = &copy.name;
                output::warning(format!(
                    "{reader} reads only the first {limit} of {name}, and the rules end after \
                     that; move the block to the top of the file, or shorten it"
                ));
            }
        }
        let any = |states: &[State]| {
            copies
                .iter()
                .any(|copy| matches!(copy.status, Status::Found(state) if states.contains(&state)))
        };
        let sync = format!(
            "hookd rules sync{}{}",
            if self.all { " --all" } else { "" },
            if self.user { " --user" } else { "" }
        );
        if any(&[State::HandEdited]) {
            output::line(format!(
                "Move each hand edit into {source}, or drop it with `{sync} --force`."
            ));
        } else if any(&[State::Missing, State::Outdated]) {
            output::line(format!("Run `{sync}`."));
        }
        let sound =
            |copy: &Copy| matches!(copy.status, Status::Written | Status::Found(State::Current));
        Ok(if copies.iter().all(sound) {
            Exit::Fine
        } else {
            Exit::Found
        })
    }
}

fn row(copy: &Copy) -> Vec<String> {
    let readers = || {
        paint(
            DIM,
            copy.readers
                .iter()
                .map(|reader| reader.title())
                .collect::<Vec<_>>()
                .join(", "),
        )
    };
    let (status, detail) = match &copy.status {
        Status::Written => (paint(GOOD, "written"), readers()),
        Status::Found(State::Current) => (paint(GOOD, "up to date"), readers()),
        Status::Found(State::Missing) => (paint(BAD, "missing"), readers()),
        Status::Found(State::Outdated) => (paint(BAD, "out of date"), readers()),
        Status::Found(State::HandEdited) => (paint(BAD, "edited by hand"), readers()),
        Status::Refused(why) => (paint(BAD, "left alone"), safe(why)),
    };
    vec![status, safe(&copy.name), detail]
}

fn show_lint(report: &Report) -> Exit {
    for cost in &report.costs {
        output::line(format!(
            "{}: about {} tokens on each turn",
            paint(BOLD, cost.reader.title()),
            cost.tokens
        ));
        let (shown, rest) = cost.items.split_at(cost.items.len().min(ITEMS_SHOWN));
        let more = (!rest.is_empty()).then(|| {
            (
                format!("{} more", rest.len()),
                rest.iter().map(|(_, tokens)| tokens).sum(),
            )
        });
        output::table(
            &shown
                .iter()
                .chain(&more)
                .map(|(name, tokens)| vec![format!("{tokens:>6}"), safe(name)])
                .collect::<Vec<_>>(),
        );
        if cost.copies > 1 {
            output::line(paint(
                DIM,
                format!(
                    "  {} of these hold a copy of hookd's block. One is enough for this host.",
                    cost.copies
                ),
            ));
        }
    }
    if !report.sorted.is_empty() {
        output::line(format!("\n{}", paint(BOLD, "Always loaded, for one stack")));
        let rows = report.sorted.iter().map(|item| {
            let bucket = if item.bucket == Bucket::Keep {
                paint(GOOD, "keep")
            } else {
                paint(WARN, "shelve")
            };
            vec![
                bucket,
                safe(&item.name),
                text::count(item.tokens, "token"),
                safe(&item.evidence),
            ]
        });
        output::table(&rows.collect::<Vec<_>>());
    }
    if !report.costs.is_empty() {
        output::line("");
    }
    for finding in &report.findings {
        output::line(format!(
            "{}:{} {} {}",
            safe(&finding.file),
            finding.line,
            paint(BAD, finding.rule),
            safe(&finding.message)
        ));
    }
    report
        .unreadable
        .iter()
        .for_each(|why| output::warning(format!("not checked: {why}")));
    if report.files == 0 {
        output::line(
            "No instruction files were found, so nothing was checked. `hookd rules init` starts \
             one.",
        );
        return Exit::CouldNotRun;
    }
    let shelved = report
        .sorted
        .iter()
        .filter(|item| item.bucket == Bucket::Shelve)
        .count();
    let findings = text::count(report.findings.len(), "finding");
    let files = text::count(report.files, "file");
    output::line(format!("{findings} and {shelved} to shelve in {files}."));
    match (report.is_clean(), report.unreadable.is_empty()) {
        (false, _) => Exit::Found,
        (true, false) => Exit::CouldNotRun,
        (true, true) => Exit::Fine,
    }
}
