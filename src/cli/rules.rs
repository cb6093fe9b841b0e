//! `hookd rules`

use anyhow::Result;

use super::Exit;
use super::output::{self, BAD, BOLD, DIM, GOOD, WARN, paint, safe};
use crate::base::text;
use crate::project::Project;
use crate::project::rules_block::BlockState;
use crate::rules::lint::{Certainty, Cost, LintReport, Remark, StackItem};
use crate::rules::{self, CopyStatus, RulesCopy, Scope, SourceCopies, SyncOptions};

/// How many of a host's largest items are listed.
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
            Command::Init { user } => init(&project, user),
            Command::Sync { which, force } => {
                let options = SyncOptions {
                    all: which.all,
                    force,
                };
                Ok(which.show(&rules::sync(&project, scope(which.user), options)?))
            }
            Command::Check { which } => {
                Ok(which.show(&rules::check(&project, scope(which.user), which.all)?))
            }
            Command::Lint => Ok(show_lint(&rules::lint::lint(&project)?)),
        }
    }
}

fn init(project: &Project, user: bool) -> Result<Exit> {
    let source = rules::init(project, scope(user))?;
    let name = safe(rules::display(project, &source.path));
    if source.is_new {
        output::line(format!("Wrote {name}."));
    } else {
        output::line(format!("{name} already exists, and was left as it is."));
    }
    let sync = Which { all: false, user }.sync_command();
    output::line(format!("Make it your own, then run `{sync}`."));
    Ok(Exit::Fine)
}

impl Which {
    fn sync_command(&self) -> String {
        let all = if self.all { " --all" } else { "" };
        let user = if self.user { " --user" } else { "" };
        format!("hookd rules sync{all}{user}")
    }

    fn show(&self, sources: &[SourceCopies]) -> Exit {
        let mut remedies = Vec::new();
        let mut exit = Exit::Fine;
        for SourceCopies {
            source,
            copies,
            warnings,
        } in sources
        {
            output::line(format!("Copies of {}:", safe(source)));
            output::table(&copies.iter().map(copy_row).collect::<Vec<_>>());
            for warning in warnings {
                output::warning(safe(warning));
            }
            for copy in copies.iter().filter(|copy| !is_in_step(copy)) {
                exit = Exit::Found;
                if let Some(remedy) = self.remedy(source, copy)
                    && !remedies.contains(&remedy)
                {
                    remedies.push(remedy);
                }
            }
        }
        for remedy in remedies {
            output::line(safe(remedy));
        }
        exit
    }

    fn remedy(&self, source: &str, copy: &RulesCopy) -> Option<String> {
        let sync = self.sync_command();
        match &copy.status {
            CopyStatus::Found(BlockState::HandEdited) => Some(format!(
                "Move each hand edit into {source}, or drop it with `{sync} --force`."
            )),
            CopyStatus::Found(_) => Some(format!("Run `{sync}`.")),
            CopyStatus::LinkAsText(target) => Some(format!(
                "Set git's `core.symlinks` to true and check {} out again, or commit a plain file \
                 in its place: for Claude Code or Gemini CLI, one with the line `@{target}`.",
                copy.name
            )),
            CopyStatus::Written | CopyStatus::Refused(_) => None,
        }
    }
}

fn is_in_step(copy: &RulesCopy) -> bool {
    matches!(
        copy.status,
        CopyStatus::Written | CopyStatus::Found(BlockState::Current | BlockState::Equivalent)
    )
}

fn copy_row(copy: &RulesCopy) -> Vec<String> {
    let status = match copy.status {
        CopyStatus::Written => "written",
        CopyStatus::Found(BlockState::Current | BlockState::Equivalent) => "up to date",
        CopyStatus::Found(BlockState::Missing) => "missing",
        CopyStatus::Found(BlockState::Outdated) => "out of date",
        CopyStatus::Found(BlockState::HandEdited) => "edited by hand",
        CopyStatus::LinkAsText(_) => "not a link",
        CopyStatus::Refused(_) => "left alone",
    };
    let titles: Vec<&str> = copy.readers.iter().map(|host| host.title()).collect();
    let detail = match &copy.status {
        CopyStatus::Refused(why) => safe(why),
        CopyStatus::LinkAsText(target) => safe(format!(
            "git checked it out as text, so an agent gets the name `{target}` and no rules"
        )),
        _ => paint(DIM, titles.join(", ")),
    };
    let style = if is_in_step(copy) { GOOD } else { BAD };
    vec![paint(style, status), safe(&copy.name), detail]
}

fn show_lint(report: &LintReport) -> Exit {
    for cost in &report.costs {
        show_cost(cost);
    }
    if !report.stack_items.is_empty() {
        output::line(format!("\n{}", paint(BOLD, "Always loaded, for one stack")));
        output::table(&report.stack_items.iter().map(stack_row).collect::<Vec<_>>());
    }
    if !report.costs.is_empty() {
        output::line("");
    }
    for remark in &report.remarks {
        show_remark(remark);
    }
    for why in &report.unreadable {
        output::warning(format!("not checked: {why}"));
    }
    if report.files == 0 {
        output::line(
            "No instruction files were found, so nothing was checked. `hookd rules init` starts \
             one.",
        );
        return Exit::CouldNotRun;
    }
    let certain = report
        .remarks
        .iter()
        .filter(|it| it.certainty == Certainty::Certain);
    let findings = certain.count();
    let to_shelve = report.stack_items.iter().filter(|item| !item.is_used);
    output::line(format!(
        "{}, {} and {} to shelve in {}.",
        text::count(findings, "finding"),
        text::count(report.remarks.len() - findings, "hint"),
        to_shelve.count(),
        text::count(report.files, "file")
    ));
    if let Some(gap) = report.history_gap {
        output::line(format!("{} {gap}.", paint(WARN, "Not known:")));
    }
    if findings > 0 {
        output::line(
            "Correct each finding, or add `<!-- hookd:ignore -->` to a line that is right.",
        );
        return Exit::Found;
    }
    if report.unreadable.is_empty() {
        Exit::Fine
    } else {
        Exit::CouldNotRun
    }
}

fn show_cost(cost: &Cost) {
    let total: usize = cost.items.iter().map(|item| item.tokens).sum();
    let title = paint(BOLD, cost.host.title());
    output::line(format!("{title}: about {total} tokens on each turn"));
    let (shown, rest) = cost.items.split_at(cost.items.len().min(ITEMS_SHOWN));
    let mut rows = Vec::new();
    for item in shown {
        rows.push(vec![format!("{:>6}", item.tokens), safe(&item.name)]);
    }
    if !rest.is_empty() {
        let tokens: usize = rest.iter().map(|item| item.tokens).sum();
        rows.push(vec![format!("{tokens:>6}"), format!("{} more", rest.len())]);
    }
    output::table(&rows);
    if cost.copies > 1 {
        let note = format!(
            "  {} of these hold a copy of hookd's block. One is enough for this host.",
            cost.copies
        );
        output::line(paint(DIM, note));
    }
}

fn stack_row(item: &StackItem) -> Vec<String> {
    let advice = if item.is_used {
        paint(GOOD, "keep")
    } else {
        paint(WARN, "shelve")
    };
    vec![
        advice,
        safe(&item.name),
        text::count(item.tokens, "token"),
        safe(&item.evidence),
    ]
}

fn show_remark(remark: &Remark) {
    let rule = match remark.certainty {
        Certainty::Certain => paint(BAD, remark.rule),
        Certainty::Likely => paint(DIM, format!("hint: {}", remark.rule)),
    };
    let file = safe(&remark.file);
    output::line(format!(
        "{file}:{} {rule} {}",
        remark.line,
        safe(&remark.message)
    ));
}
