//! `hookd log`

use super::{Exit, output};
use crate::base::text;
use crate::journal::{self, Checked, Record};
use crate::outcome::Verdict;
use crate::project::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// One JSON object a line
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let mut count = 0;
        let mut printed = Ok(());
        let damaged = journal::read(&Project::current()?, |record| {
            count += 1;
            if !self.json {
                output::line(line(&record));
            } else if printed.is_ok() {
                printed = output::json(&record);
            }
        })?;
        printed?;
        if damaged > 0 {
            output::warning(format_args!(
                "{} could not be read",
                text::count(damaged, "line")
            ));
        }
        if count == 0 && !self.json {
            output::aside(
                "hookd has heard no event in this project yet. `hookd selftest` shows whether it \
                 would.",
            );
        }
        Ok(Exit::Fine)
    }
}

fn line(record: &Record) -> String {
    let time = record.ts.get(..19).unwrap_or(&record.ts).replace('T', " ") + "Z";
    let paths: Vec<_> = record.paths.iter().map(|touched| &touched.path).collect();
    let subject = record
        .command
        .clone()
        .unwrap_or_else(|| text::list(&paths, 3));
    let what = format!(
        "{} {} {subject}",
        record.event.name(),
        record.tool.as_deref().unwrap_or_default()
    );
    let parts = [
        output::paint(output::DIM, time),
        record.host.id().into(),
        text::cut(&text::one_line(&what), 100).into(),
    ];
    parts
        .into_iter()
        .chain(record.checks.iter().map(check))
        .collect::<Vec<_>>()
        .join("  ")
}

fn check(check: &Checked) -> String {
    let style = match check.outcome {
        Verdict::Pass => output::GOOD,
        Verdict::Fail => output::BAD,
        Verdict::Broken => output::WARN,
        Verdict::Skipped => output::DIM,
    };
    let detail = check
        .detail
        .clone()
        .unwrap_or_else(|| text::list(&check.rules, 3));
    let detail = if detail.is_empty() {
        detail
    } else {
        format!(" ({})", text::one_line(&detail))
    };
    output::paint(
        style,
        format_args!("{}: {}{detail}", check.hook, check.outcome.name()),
    )
}
