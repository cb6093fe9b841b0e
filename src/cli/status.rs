//! `hookd status`

use serde_json::{Value, json};

use super::output::{self, DIM, GOOD, WARN};
use super::selftest::{heading, lines, print_blind_spots, print_languages, print_troubles};
use super::{Exit, audit};
use crate::base::{clock, text};
use crate::check::proof;
use crate::event::Moment;
use crate::host::Survey;
use crate::outcome::{Broken, BrokenKind};
use crate::policy::{Hook, Policy, Strength, Trust, When};
use crate::project::Project;
use crate::selftest::activity::{self, EventActivity};
use crate::selftest::{Selftest, languages};

/// Of why a hook could not run, in its row of the table.
const LONGEST_CAUSE: usize = 80;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// One JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let cwd = std::env::current_dir()?;
        let selftest = Selftest::new(&project, &cwd);
        // What an event would get: a committed registration brings trust with it.
        let is_committed = selftest.surveys.iter().any(Survey::is_committed);
        let trust = if is_committed {
            Trust::given()
        } else {
            Trust::recorded(&project)
        };
        let policy = Policy::load(&project, trust);
        let activity = activity::read(&project)?;
        let mut warnings = selftest.warnings();
        warnings.extend_from_slice(&activity.warnings);
        if !policy.trust.holds() && !selftest.surveys.is_empty() {
            warnings.push(Broken::new(
                BrokenKind::Untrusted,
                "this repository is not trusted, so only the built-in checks run",
                "If its code is yours to run, type `hookd trust`.",
            ));
        }
        let status = Status {
            project: &project,
            selftest,
            policy,
            activity,
            warnings,
        };
        if self.json {
            output::json(&status.to_json()?)?;
        } else {
            status.print();
        }
        if status.policy.problems.is_empty() {
            Ok(Exit::Fine)
        } else {
            Ok(Exit::Found)
        }
    }
}

struct Status<'a> {
    project: &'a Project,
    selftest: Selftest<'a>,
    policy: Policy,
    activity: EventActivity,
    warnings: Vec<Broken>,
}

impl Status<'_> {
    fn to_json(&self) -> Result<Value, Broken> {
        let mut events = Vec::new();
        for ((host, event), &time) in &self.activity.events {
            events.push(json!({"host": host, "event": event, "last": clock::format(time)}));
        }
        let hooks: Vec<Value> = self
            .policy
            .hooks
            .iter()
            .map(|hook| hook_json(hook, self.project))
            .collect();
        Ok(json!({
            "profile": self.policy.profile,
            "hooks": hooks,
            "events": events,
            "languages": languages::survey(self.project, &self.policy)?.languages,
            "problems": lines(&self.selftest.faults()),
            "warnings": lines(&self.warnings),
        }))
    }

    fn print(&self) {
        let Self {
            project,
            selftest,
            policy,
            activity,
            warnings,
        } = self;
        let source = match &policy.profile_source {
            Some(source) => format!("set by {source}"),
            None => "the default".to_owned(),
        };
        output::line(output::safe(format_args!(
            "{}\nProfile: {} ({source})",
            project.root.display(),
            policy.profile
        )));
        for survey in &selftest.surveys {
            let files = survey.registered_in.join(", ");
            output::line(output::safe(format_args!(
                "{}: registered in {files}",
                survey.host.title()
            )));
        }
        print_blind_spots(selftest.surveys.iter().map(|survey| survey.host));
        heading("Hooks");
        // If the languages cannot be listed, that is reported in their place below.
        let coverage = languages::survey(project, policy);
        let mut rows = Vec::new();
        let mut unused = 0;
        for hook in &policy.hooks {
            let is_idle = matches!(&coverage, Ok(coverage) if coverage.idle.contains(&hook.id));
            if is_idle && !has_news(hook, project, activity) {
                unused += 1;
            } else {
                rows.push(hook_row(hook, self.life(hook)));
            }
        }
        output::table(&rows);
        if unused > 0 {
            let tools = text::count(unused, "tool");
            let line =
                format_args!("  and {tools} that check no language here; `--json` lists all");
            output::line(output::paint(DIM, line));
        }
        print_events(selftest, activity);
        print_languages(coverage.map(|coverage| coverage.languages));
        audit::print_other_hooks(project);
        print_troubles(&selftest.faults(), warnings);
    }

    /// What is known of whether a hook works.
    fn life(&self, hook: &Hook) -> String {
        let trouble = |what: &str, cause: &str| {
            let cause = output::safe(text::cut(&text::one_line(cause), LONGEST_CAUSE));
            output::paint(WARN, format_args!("{what}: {cause}"))
        };
        if !hook.active {
            return String::new();
        }
        if let Some(cause) = self.activity.broken.get(&hook.id) {
            return trouble("could not run last time", cause);
        }
        if let Some(failure) = proof::last_failure(self.project, &hook.id) {
            return trouble("failed its last proof", &failure.cause);
        }
        if let Some(at) = proof::last(self.project, &hook.id) {
            return format!("proven {}", clock::ago(at));
        }
        if let Some(reason) = self.selftest.why_nothing_to_prove(hook) {
            return output::paint(DIM, output::safe(reason));
        }
        if hook.when == [When::Stop] {
            return output::paint(WARN, "not proven: `hookd selftest --slow` tries it");
        }
        output::paint(WARN, "not proven: `hookd selftest` tries it")
    }
}

fn hook_json(hook: &Hook, project: &Project) -> Value {
    let proven = proof::last(project, &hook.id).map(clock::format);
    json!({
        "id": hook.id,
        "strength": hook.strength.name(),
        "active": hook.active,
        "proven": proven,
    })
}

/// Whether somebody has switched the hook, or it has been tried.
fn has_news(hook: &Hook, project: &Project, activity: &EventActivity) -> bool {
    hook.switched_by.is_some()
        || activity.broken.contains_key(&hook.id)
        || proof::last(project, &hook.id).is_some()
        || proof::last_failure(project, &hook.id).is_some()
}

fn hook_row(hook: &Hook, life: String) -> Vec<String> {
    let why = match (&hook.switched_by, hook.strength) {
        (Some(source), _) => format!("by {source}"),
        (None, Strength::OptIn) => "opt-in".into(),
        (None, strength) => format!(
            "{} {}",
            if hook.active { "from" } else { "needs" },
            strength.name()
        ),
    };
    let state = if hook.active {
        output::paint(GOOD, "on")
    } else {
        output::paint(DIM, "off")
    };
    vec![output::safe(&hook.id), state, output::safe(why), life]
}

fn print_events(selftest: &Selftest, activity: &EventActivity) {
    let mut hosts: Vec<_> = selftest
        .surveys
        .iter()
        .map(|survey| survey.host)
        .chain(activity.events.keys().map(|&(host, _)| host))
        .collect();
    hosts.sort_unstable();
    hosts.dedup();
    if hosts.is_empty() {
        return;
    }
    heading("Last heard");
    let mut titles = vec![String::new()];
    titles.extend(hosts.iter().map(|host| output::paint(DIM, host.title())));
    let mut rows = vec![titles];
    for moment in Moment::USED {
        let mut row = vec![moment.name().to_owned()];
        for &host in &hosts {
            row.push(match activity.events.get(&(host, moment)) {
                Some(&time) => clock::ago(time),
                None => output::paint(DIM, "never"),
            });
        }
        rows.push(row);
    }
    output::table(&rows);
}
