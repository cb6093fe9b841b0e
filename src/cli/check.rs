//! `hookd check`

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Exit;
use super::output::{self, BAD, DIM, GOOD, WARN, paint, safe};
use crate::base::text;
use crate::check::HookRunner;
use crate::check::by_hand::{self, Summary};
use crate::outcome::Verdict;
use crate::policy::{Policy, Trust};
use crate::project::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders to check [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit 0 when no hook applies to the files, as a commit hook needs
    #[arg(long)]
    allow_empty: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let cwd = std::env::current_dir()?;
        let wanted = if self.paths.is_empty() {
            vec![".".into()]
        } else {
            self.paths
        };
        let names = by_hand::names(&project, &cwd, &wanted).map_err(anyhow::Error::msg)?;
        let policy = Policy::load(&project, Trust::given());
        policy.problems.iter().for_each(output::warning);

        // It draws on stderr, and only if that is a terminal.
        let style =
            ProgressStyle::with_template("{spinner} {msg:12} [{bar:30}] {percent}% {elapsed}")?
                .progress_chars("=> ");
        let bar = ProgressBar::new(0)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(120));
        let runner = HookRunner::typed(&project, &policy);
        let summaries = by_hand::run(&runner, &names, |hook, done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.set_message(safe(hook));
        });
        drop(bar);

        summaries.iter().for_each(print);
        runner.take_notes().to_user.iter().for_each(output::warning);
        let files = text::count(names.len(), "file");
        let found = text::count(
            summaries.iter().map(|summary| summary.findings.len()).sum(),
            "finding",
        );
        let hooks: Vec<&str> = summaries
            .iter()
            .filter(|summary| summary.looked)
            .map(|summary| summary.hook.as_str())
            .collect();
        let (style, last_line, exit) = match by_hand::verdict(&summaries) {
            Verdict::Fail => (BAD, format!("{found} in {files} given"), Exit::Found),
            Verdict::Broken => (BAD, "Not every check could run".into(), Exit::CouldNotRun),
            // A hook that the mistake cost would have had its say.
            Verdict::Pass if !policy.problems.is_empty() => (
                BAD,
                "The config has mistakes, so checks may be missing".into(),
                Exit::CouldNotRun,
            ),
            Verdict::Pass => (
                GOOD,
                format!("Passed {} ({files} given)", hooks.join(", ")),
                Exit::Fine,
            ),
            Verdict::Skipped => {
                for reason in summaries.iter().flat_map(|summary| &summary.skipped) {
                    output::aside(paint(DIM, reason));
                }
                (
                    WARN,
                    format!(
                        "Nothing was checked ({files} given): `hookd status` shows what covers \
                         each language"
                    ),
                    if self.allow_empty && policy.problems.is_empty() {
                        Exit::Fine
                    } else {
                        Exit::CouldNotRun
                    },
                )
            }
        };
        output::aside(paint(style, last_line));
        Ok(exit)
    }
}

fn print(summary: &Summary) {
    let hook = &summary.hook;
    for finding in &summary.findings {
        output::line(format_args!(
            "{} {}",
            safe(finding),
            paint(DIM, format!("[{hook}]"))
        ));
    }
    for broken in &summary.broken {
        output::error(&anyhow::anyhow!("{hook} could not run: {broken}"));
    }
}
