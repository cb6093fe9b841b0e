//! `hookd check`

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use super::Exit;
use super::output::{self, BAD, DIM, GOOD, WARN, paint, safe};
use crate::base::text;
use crate::check::HookRunner;
use crate::check::branch::Branch;
use crate::check::by_hand::{self, Summary};
use crate::outcome::Verdict;
use crate::policy::{Policy, Trust};
use crate::project::Project;

const SPINNER_TICK: Duration = Duration::from_millis(120);
/// As many characters of a commit's id as git shows in a large repository.
const SHORT_ID: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders to check [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Judge all that changed since the branch left REV, as a stop judges a turn
    #[arg(long, value_name = "REV", conflicts_with = "paths")]
    since: Option<String>,
    /// Exit 0 when no hook applies to the files, as a commit hook needs
    #[arg(long)]
    allow_empty: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// What was checked, and what came of it.
struct Checked {
    summaries: Vec<Summary>,
    notes: Vec<String>,
    files: usize,
    /// The commit that a branch was compared with.
    base: Option<String>,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let policy = Policy::load(&project, Trust::given());
        policy.problems.iter().for_each(output::warning);
        let has_mistakes = !policy.problems.is_empty();
        let checked = match &self.since {
            Some(revision) => check_branch(&project, policy, revision)?,
            None => self.check_paths(&project, &policy)?,
        };
        let verdict = match by_hand::verdict(&checked.summaries) {
            // A hook that the mistake cost would have had its say.
            Verdict::Pass | Verdict::Skipped if has_mistakes => Verdict::Broken,
            verdict => verdict,
        };
        if self.json {
            output::json(&checked.to_json(verdict))?;
        } else {
            checked.print(verdict);
        }
        Ok(match verdict {
            Verdict::Pass => Exit::Fine,
            Verdict::Fail => Exit::Found,
            // A branch that changes only a picture has nothing to fail for.
            Verdict::Skipped if self.allow_empty || self.since.is_some() => Exit::Fine,
            Verdict::Skipped | Verdict::Broken => Exit::CouldNotRun,
        })
    }

    fn check_paths(&self, project: &Project, policy: &Policy) -> anyhow::Result<Checked> {
        let cwd = std::env::current_dir()?;
        let wanted = if self.paths.is_empty() {
            vec![".".into()]
        } else {
            self.paths.clone()
        };
        let names = by_hand::names(project, &cwd, &wanted).map_err(anyhow::Error::msg)?;
        let runner = HookRunner::typed(project, policy);
        let summaries = by_hand::run(&runner, &names, progress_bar()?);
        let mut notes = runner.take_notes().to_user;
        let mut unlinted = Vec::new();
        for (language, count) in by_hand::unlinted(policy, &names, &summaries) {
            unlinted.push(text::count(count, &format!("{} file", language.name())));
        }
        if !unlinted.is_empty() && by_hand::verdict(&summaries) == Verdict::Pass {
            notes.push(format!(
                "no linter looked at {}. Checkers of a whole project, such as clippy and tsc, run \
                 with `hookd check --since REV`.",
                unlinted.join(", ")
            ));
        }
        Ok(Checked {
            summaries,
            notes,
            files: names.len(),
            base: None,
        })
    }
}

fn check_branch(project: &Project, policy: Policy, revision: &str) -> anyhow::Result<Checked> {
    let branch = Branch::since(project, policy, revision)?;
    let mut result = branch.check(progress_bar()?)?;
    if !branch.lowered.is_empty() {
        result.notes.push(format!(
            "The branch lowers hookd's config, so the earlier one was used: {}",
            branch.lowered.join("; ")
        ));
    }
    Ok(Checked {
        summaries: result.summaries,
        notes: result.notes,
        files: branch.changed_files()?,
        base: Some(branch.base),
    })
}

/// It draws on stderr, only if that is a terminal, and goes when it is dropped.
fn progress_bar() -> anyhow::Result<impl FnMut(&str, usize, usize)> {
    let template = "{spinner} {msg:12} [{bar:30}] {percent}% {elapsed}";
    let bar = ProgressBar::new(0)
        .with_style(ProgressStyle::with_template(template)?.progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(SPINNER_TICK);
    Ok(move |hook: &str, done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        bar.set_message(safe(hook));
    })
}

impl Checked {
    fn print(&self, verdict: Verdict) {
        for summary in &self.summaries {
            let hook = &summary.hook;
            for finding in &summary.findings {
                let label = paint(DIM, format!("[{hook}]"));
                output::line(format_args!("{} {label}", safe(finding)));
            }
            for broken in &summary.broken {
                output::error(&anyhow::anyhow!("{hook} could not run: {broken}"));
            }
        }
        for note in &self.notes {
            match self.base {
                Some(_) => output::line(safe(note)),
                None => output::warning(note),
            }
        }
        self.print_verdict(verdict);
    }

    fn print_verdict(&self, verdict: Verdict) {
        let files = text::count(self.files, "file");
        let files = match &self.base {
            Some(base) => format!("{files} changed since {}", &base[..SHORT_ID]),
            None => format!("{files} given"),
        };
        let summaries = self.summaries.iter();
        let (style, last_line) = match verdict {
            Verdict::Fail => {
                let findings = summaries.map(|summary| summary.findings.len()).sum();
                let found = text::count(findings, "finding");
                (BAD, format!("{found} in {files}"))
            }
            Verdict::Broken if summaries.clone().all(|it| it.broken.is_empty()) => {
                let line = "The config has mistakes, so checks may be missing";
                (BAD, line.to_owned())
            }
            Verdict::Broken => (BAD, "Not every check could run".to_owned()),
            Verdict::Pass => {
                let looked = summaries.filter(|summary| summary.looked);
                let hooks: Vec<&str> = looked.map(|summary| summary.hook.as_str()).collect();
                (GOOD, format!("Passed {} ({files})", hooks.join(", ")))
            }
            Verdict::Skipped => {
                for reason in summaries.flat_map(|summary| &summary.skipped) {
                    output::aside(paint(DIM, reason));
                }
                let advice = "`hookd status` shows what covers each language";
                (WARN, format!("Nothing was checked ({files}): {advice}"))
            }
        };
        output::aside(paint(style, last_line));
    }

    fn to_json(&self, verdict: Verdict) -> serde_json::Value {
        let mut findings = Vec::new();
        let mut broken = Vec::new();
        for summary in &self.summaries {
            for finding in &summary.findings {
                findings.push(json!({
                    "hook": summary.hook,
                    "path": finding.path,
                    "line": finding.line,
                    "column": finding.column,
                    "rule": finding.rule,
                    "message": finding.message,
                    "fails": !summary.warns_only,
                }));
            }
            for trouble in &summary.broken {
                broken.push(json!({
                    "hook": summary.hook,
                    "cause": trouble.cause,
                    "remedy": trouble.remedy,
                }));
            }
        }
        let looked = self.summaries.iter().filter(|summary| summary.looked);
        json!({
            "outcome": verdict,
            "base": self.base,
            "files": self.files,
            "ran": looked.map(|summary| &summary.hook).collect::<Vec<_>>(),
            "findings": findings,
            "broken": broken,
            "notes": self.notes,
        })
    }
}
