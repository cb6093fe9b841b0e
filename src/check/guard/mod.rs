//! The guards: what must not be run, read or written.
//!
//! They judge an action by what it would do here and now, not by its words: `git reset --hard` in a
//! clean work tree loses nothing. Only what cannot be looked up, such as a remote or a database, is
//! judged by its text.

mod bypass;
mod commands;
mod reach;
mod report;
pub mod rules;
mod secrets;
mod site;
mod tamper;
#[cfg(test)]
mod tests;

use serde::Deserialize;

use self::report::Report;
pub use self::site::AgentShell;
use self::site::Site;
pub use self::tamper::accept_settings;
use crate::check::{Check, Context, Probe, Ran, Scene, ShellCall, Subject, Trial, Trials};
use crate::outcome::{Broken, Outcome};
use crate::policy::{Hook, Response, When};
use crate::shell::Call;

pub struct Guard;

impl Check for Guard {
    fn run(&self, subject: Subject, context: &Context) -> Vec<Outcome> {
        let site = Site::new(context);
        let mut report = Report::default();
        let result = match (context.hook.id.as_str(), subject) {
            ("commands", Subject::Command(call)) => {
                commands::judge(&site, &call.script, &mut report)
            }
            ("bypass", Subject::Command(call)) => bypass::judge(&site, &call.script, &mut report),
            ("secrets", Subject::Command(call)) => {
                secrets::judge_command(&site, &call.script, &mut report)
            }
            ("secrets", Subject::Read(read))
                if context.hook.covers(&context.project.name(&read.path)) =>
            {
                secrets::judge_read(&site, read, &mut report)
            }
            ("secrets", Subject::Edits(edits)) => {
                let mut covered = edits.iter().filter(|edit| context.hook.covers(&edit.name));
                covered.try_for_each(|edit| secrets::judge_edit(edit, &mut report))
            }
            ("tamper", _) => tamper::judge(subject, &site, context, &mut report),
            _ => return Vec::new(),
        };
        report.tried(result);
        if let Subject::Command(call) = subject
            && let Some(gap) = call.script.gap
        {
            let cause = format!("only part of the command could be read, since {gap}");
            report.tried(Err(Broken::new(
                cause,
                "Write it more plainly, or split it into several commands.",
            )));
        }
        report.outcomes(match subject {
            _ if context.hook.action == Response::Warn => {
                "This is only a warning: hookd did not stop it."
            }
            Subject::Settings(_) => "The old settings stay in force.",
            _ => "Nothing was run or changed.",
        })
    }

    fn trials(&self, context: &Context) -> Trials {
        let trials = context.hook.private().map(|Canaries { canaries }| {
            let counted = canaries
                .into_iter()
                .filter(|canary| !context.hook.allow.contains(&canary.rule));
            let trials: Vec<Trial> = counted.filter_map(|canary| canary.trial(context)).collect();
            if trials.is_empty() {
                Trials::NotApplicable(
                    "its config leaves out the rules that its canaries break".into(),
                )
            } else {
                Trials::Run(trials)
            }
        });
        trials.into()
    }

    fn session_starts(&self, context: &Context) -> Vec<Outcome> {
        let noted = if context.hook.id == "tamper" {
            tamper::note_settings(context.project)
        } else {
            Ok(())
        };
        noted.err().map(Outcome::from).into_iter().collect()
    }
}

#[derive(Deserialize)]
struct Canaries {
    canaries: Vec<Canary>,
}

/// Two commands, or with `file` two texts for it. Nothing is run or written.
#[derive(Deserialize)]
struct Canary {
    label: String,
    rule: String,
    file: Option<String>,
    bad: String,
    good: String,
}

impl Canary {
    fn trial(self, context: &Context) -> Option<Trial> {
        let Some(file) = self.file else {
            return Some(Trial::new(
                self.label,
                self.rule,
                Probe::Command(self.bad),
                Probe::Command(self.good),
            ));
        };
        // A token is spelt with a gap in the hook's file, or scanners would take that file for a
        // leak.
        let edit = |text: String| Probe::Edit {
            file: file.clone(),
            text: text.replace("<>", ""),
        };
        let would_be_tracked = context
            .project
            .git()
            .is_some_and(|git| git.ignored(&[&file]).is_ok_and(|set| set.is_empty()));
        (would_be_tracked && context.hook.covers(&file))
            .then(|| Trial::new(self.label, self.rule, edit(self.bad), edit(self.good)))
    }
}

/// What the active guards say to a command. Users' own hooks are left out, so that nothing is run.
pub fn explain(call: &ShellCall, scene: &Scene) -> Vec<Ran> {
    let is_guard = |hook: &&Hook| {
        hook.built_in
            .is_some_and(|built_in| built_in.check == "guard")
    };
    let guards = scene.policy.active(When::BeforeShell).filter(is_guard);
    guards
        .map(|hook| super::run(hook, Subject::Command(call), scene))
        .collect()
}

/// Whether a call skips git hooks, by its words alone.
pub fn skips_git_hooks(call: &Call) -> bool {
    bypass::skips_hooks(call).is_some()
}

/// The files that a call writes or edits, as it spells them.
pub fn written_files(call: &Call) -> Vec<String> {
    let written = |verb: &reach::Verb| {
        matches!(
            verb,
            reach::Verb::Write(_) | reach::Verb::Append(_) | reach::Verb::Edit
        )
    };
    reach::effects(call, 0)
        .iter()
        .filter(|effect| written(&effect.verb))
        .map(|effect| effect.target.display())
        .collect()
}
