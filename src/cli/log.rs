//! `hookd log`

use std::collections::VecDeque;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Exit, output};
use crate::base::text;
use crate::journal::{self, Checked, Held, Record};
use crate::outcome::Verdict;
use crate::policy::{Policy, Trust};
use crate::project::Project;

/// Between two looks at the journal under `--follow`: too short for a person to notice.
const PAUSE: Duration = Duration::from_millis(200);
/// Characters of a session's id: enough to tell sessions apart, and to give to `--session`.
const SESSION_SHOWN: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only the last N entries
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<usize>,
    /// Go on printing new entries, until Ctrl-C
    #[arg(long, short)]
    follow: bool,
    /// Only events in which this hook had a say
    #[arg(long, value_name = "ID")]
    hook: Option<String>,
    /// Only events in which a hook, or the one named, ended this way
    #[arg(long, ignore_case = true, value_parser = outcome_parser())]
    outcome: Option<Verdict>,
    /// Only the session whose id starts with this
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// One JSON object a line
    #[arg(long)]
    json: bool,
}

fn outcome_parser() -> impl TypedValueParser<Value = Verdict> {
    let verdicts = [
        Verdict::Pass,
        Verdict::Fail,
        Verdict::Broken,
        Verdict::Skipped,
    ];
    PossibleValuesParser::new(verdicts.map(Verdict::name))
        .try_map(|name| serde_json::from_value::<Verdict>(name.to_lowercase().into()))
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let mut follower = journal::follow(&project)?;
        let mut heard = 0;
        let mut matched = 0;
        let mut latest = VecDeque::new();
        let mut visit = |record: Record| {
            heard += 1;
            if !self.matches(&record) {
                return;
            }
            matched += 1;
            let Some(most) = self.last else {
                return self.print(&record);
            };
            latest.push_back(record);
            if latest.len() > most {
                latest.pop_front();
            }
        };
        let damaged = if self.follow {
            follower.read_new(&mut visit)?
        } else {
            journal::read(&project, &mut visit)?
        };
        for record in &latest {
            self.print(record);
        }
        warn_of_damage(damaged);
        if matched == 0 && !self.json {
            explain_silence(heard);
            self.suggest_hook(&project);
        }

        while self.follow && !output::is_closed() {
            std::thread::sleep(PAUSE);
            let damaged = follower.read_new(|record: Record| {
                if self.matches(&record) {
                    self.print(&record);
                }
            })?;
            warn_of_damage(damaged);
        }
        Ok(Exit::Fine)
    }

    /// A name that no hook has now is no error, since the journal outlasts the config.
    fn suggest_hook(&self, project: &Project) {
        let Some(wanted) = &self.hook else {
            return;
        };
        let policy = Policy::load(project, Trust::recorded(project));
        let ids = policy.hooks.iter().map(|hook| hook.id.as_str());
        if let Some(nearest) = text::nearest(wanted, ids)
            && !nearest.eq_ignore_ascii_case(wanted)
        {
            output::aside(format_args!(
                "No hook is called `{wanted}`. The nearest is `{nearest}`."
            ));
        }
    }

    fn matches(&self, record: &Record) -> bool {
        if let Some(session) = &self.session
            && !record.session.starts_with(session)
        {
            return false;
        }
        if self.hook.is_none() && self.outcome.is_none() {
            return true;
        }
        record.checks.iter().any(|check| self.matches_check(check))
    }

    fn matches_check(&self, check: &Checked) -> bool {
        if let Some(hook) = &self.hook
            && !hook.eq_ignore_ascii_case(&check.hook)
        {
            return false;
        }
        self.outcome.is_none_or(|outcome| outcome == check.outcome)
    }

    /// The tools that the project does not use would be most of each line.
    fn is_shown(&self, check: &Checked) -> bool {
        !check.unused || (self.hook.is_some() && self.matches_check(check))
    }

    fn print(&self, record: &Record) {
        if !self.json {
            output::line(line(record, |check| self.is_shown(check)));
        } else if let Err(error) = output::json(record) {
            output::warning(format_args!("an entry could not be printed: {error}"));
        }
    }
}

fn warn_of_damage(lines: usize) {
    if lines > 0 {
        let lines = text::count(lines, "line");
        output::warning(format_args!("{lines} could not be read"));
    }
}

fn explain_silence(heard: usize) {
    if heard == 0 {
        output::aside(
            "hookd has heard no event in this project yet. `hookd selftest` shows whether it would.",
        );
    } else {
        let events = text::count(heard, "event");
        output::aside(format_args!("Nothing matches, among {events}."));
    }
}

fn line(record: &Record, is_shown: impl Fn(&Checked) -> bool) -> String {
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
    let session: String = record.session.chars().take(SESSION_SHOWN).collect();
    let parts = [
        output::paint(output::DIM, time),
        record.host.id().into(),
        output::paint(output::DIM, session),
        text::cut(&text::one_line(&what), 100).into(),
    ];
    parts
        .into_iter()
        .chain(record.checks.iter().filter(|it| is_shown(it)).map(check))
        .chain(record.decision.and_then(decision).map(String::from))
        .collect::<Vec<_>>()
        .join("  ")
}

fn decision(held: Held) -> Option<&'static str> {
    match held {
        Held::Blocked => Some("-> blocked"),
        Held::Asked => Some("-> asked"),
        Held::Warned => Some("-> warned"),
        Held::Allowed => Some("-> let through by `hookd allow`"),
        Held::LetGo => Some("-> the turn ended anyway"),
        Held::Other => None,
    }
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
