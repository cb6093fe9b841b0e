//! `hookd status`

use serde_json::{Value, json};

use super::Exit;
use super::output::{self, DIM, GOOD, WARN};
use super::selftest::{heading, lines, print_languages, print_troubles};
use crate::base::{clock, text};
use crate::check::proof;
use crate::event::Moment;
use crate::host::Survey;
use crate::outcome::{Broken, BrokenKind};
use crate::policy::{Hook, Policy, Strength, Trust};
use crate::project::Project;
use crate::selftest::activity::{self, EventActivity};
use crate::selftest::{Selftest, languages};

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
        let committed = selftest.surveys.iter().any(Survey::is_committed);
        let policy = Policy::load(
            &project,
            if committed {
                Trust::given()
            } else {
                Trust::recorded(&project)
            },
        );
        let pulse = activity::take(&project)?;
        let mut warnings = [selftest.warnings(), pulse.warnings.clone()].concat();
        if !policy.trust.holds() && !selftest.surveys.is_empty() {
            let cause = "this repository is not trusted, so only the built-in checks run";
            warnings.push(Broken::new(
                BrokenKind::Untrusted,
                cause,
                "If its code is yours to run, type `hookd trust`.",
            ));
        }

        if self.json {
            let events = pulse
                .events
                .iter()
                .map(|((host, event), &at)| json!({"host": host, "event": event, "last": clock::format(at)}));
            output::json(&json!({
                "profile": policy.profile,
                "hooks": policy.hooks.iter().map(|hook| hook_json(hook, &project)).collect::<Vec<_>>(),
                "events": events.collect::<Vec<_>>(),
                "languages": languages::of(&project, &policy)?.languages,
                "problems": lines(&selftest.faults()),
                "warnings": lines(&warnings),
            }))?;
            return Ok(Exit::Fine);
        }
        let source = policy
            .profile_source
            .as_ref()
            .map_or_else(|| "the default".into(), |source| format!("set by {source}"));
        output::line(output::safe(format_args!(
            "{}\nProfile: {} ({source})",
            project.root.display(),
            policy.profile
        )));
        for survey in &selftest.surveys {
            output::line(output::safe(format_args!(
                "{}: registered in {}",
                survey.host.title(),
                survey.registered_in.join(", ")
            )));
        }
        heading("Hooks");
        let coverage = languages::of(&project, &policy);
        let is_idle = |hook: &Hook| {
            coverage
                .as_ref()
                .is_ok_and(|coverage| coverage.idle.contains(&hook.id))
        };
        output::table(
            &policy
                .hooks
                .iter()
                .map(|hook| hook_row(hook, &project, &pulse, is_idle(hook)))
                .collect::<Vec<_>>(),
        );
        print_events(&selftest, &pulse);
        print_languages(coverage.map(|coverage| coverage.languages));
        print_troubles(&selftest.faults(), &warnings);
        Ok(Exit::Fine)
    }
}

fn hook_json(hook: &Hook, project: &Project) -> Value {
    let proven = proof::last(project, &hook.id).map(clock::format);
    json!({"id": hook.id, "strength": hook.strength.name(), "active": hook.active, "proven": proven})
}

fn hook_row(hook: &Hook, project: &Project, pulse: &EventActivity, is_idle: bool) -> Vec<String> {
    let why = match (&hook.switched_by, hook.strength) {
        (Some(source), _) => format!("by {source}"),
        (None, Strength::OptIn) => "opt-in".into(),
        (None, strength) => format!(
            "{} {}",
            if hook.active { "from" } else { "needs" },
            strength.name()
        ),
    };
    let life = match (pulse.broken.get(&hook.id), proof::last(project, &hook.id)) {
        _ if !hook.active => String::new(),
        (Some(cause), _) => output::paint(
            WARN,
            format_args!("could not run last time: {}", text::cut(cause, 80)),
        ),
        (None, Some(at)) => format!("proven {}", clock::ago(at)),
        (None, None) if is_idle => output::paint(DIM, "nothing to check here"),
        (None, None) => output::paint(WARN, "not proven: `hookd selftest --slow` tries it"),
    };
    let state = if hook.active {
        output::paint(GOOD, "on")
    } else {
        output::paint(DIM, "off")
    };
    vec![output::safe(&hook.id), state, output::safe(why), life]
}

fn print_events(selftest: &Selftest, pulse: &EventActivity) {
    let mut hosts: Vec<_> = selftest
        .surveys
        .iter()
        .map(|survey| survey.host)
        .chain(pulse.events.keys().map(|&(host, _)| host))
        .collect();
    hosts.sort_unstable();
    hosts.dedup();
    if hosts.is_empty() {
        return;
    }
    heading("Last heard");
    let titles = hosts.iter().map(|host| output::paint(DIM, host.title()));
    let mut rows = vec![
        std::iter::once(String::new())
            .chain(titles)
            .collect::<Vec<_>>(),
    ];
    for moment in Moment::USED {
        let times = hosts.iter().map(|&host| {
            pulse
                .events
                .get(&(host, moment))
                .map_or_else(|| output::paint(DIM, "never"), |&at| clock::ago(at))
        });
        rows.push(
            std::iter::once(moment.name().to_owned())
                .chain(times)
                .collect(),
        );
    }
    output::table(&rows);
}
