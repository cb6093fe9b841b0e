//! The guards: what must not be run, read or written.
//!
//! They judge an action by what it would do here and now, not by its words: `git reset --hard` in a
//! clean work tree loses nothing. Only what cannot be looked up, such as a remote or a database, is
//! judged by its text.

mod bypass;
mod commands;
mod environment;
mod footprint;
mod implied;
mod place;
mod protect;
mod report;
pub(crate) mod rules;
mod secrets;
mod tamper;
mod targets;
#[cfg(test)]
mod tests;
mod tracking;
mod uncommitted;

use serde::Deserialize;

pub(crate) use self::environment::AgentShell;
use self::environment::GuardEnv;
pub(crate) use self::footprint::{Footprint, footprint, is_temporary};
use self::report::GuardReport;
pub(crate) use self::tamper::accept_settings;
use crate::check::{
    Canaries, Canary, CanaryInput, Check, CheckContext, HookResult, HookRunner, ShellCall, Subject,
};
use crate::outcome::{Broken, BrokenKind, Outcome, Outcomes, SkipReason};
use crate::policy::{Hook, Response, When};
use crate::project::programs::FileAction;
use crate::shell::Call;

pub(crate) struct Guard;

impl Check for Guard {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let site = GuardEnv::new(context);
        let mut report = GuardReport::default();
        let results = [
            check_subject(subject, &site, context, &mut report),
            check_implied_edits(subject, &site, context, &mut report),
        ];
        if results.iter().all(|it| matches!(it, Ok(Checked::Nothing))) {
            return Ok(SkipReason::NothingToCheck.into());
        }
        for result in results {
            report.tried(result.map(drop));
        }
        if let Subject::Command(call) = subject
            && let Some(gap) = call.script.gap
        {
            let cause = format!("only part of the command could be read, since {gap}");
            report.tried(Err(Broken::new(
                BrokenKind::Input,
                cause,
                "Write it more plainly, or split it into several commands.",
            )));
        }
        let advice = match subject {
            _ if context.hook.action == Response::Warn => {
                "This is only a warning: hookd did not stop it."
            }
            Subject::Settings(_) => "The old settings stay in force.",
            _ => "Nothing was run or changed.",
        };
        Ok(report.outcomes(advice))
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        if context.hook.id == "protect" {
            return protect::canaries(context.hook);
        }
        let trials = context.hook.private().map(|ListedCanaries { canaries }| {
            let counted = canaries
                .into_iter()
                .filter(|canary| !context.hook.allow.contains(&canary.rule));
            let trials: Vec<Canary> = counted.filter_map(|canary| canary.trial(context)).collect();
            if trials.is_empty() {
                Canaries::NotApplicable(
                    "its config leaves out the rules that its canaries break".into(),
                )
            } else {
                Canaries::Run(trials)
            }
        });
        trials.into()
    }

    fn session_starts(&self, context: &CheckContext) -> Vec<Outcome> {
        let noted = if context.hook.id == "tamper" {
            tamper::note_settings(context.project)
        } else {
            Ok(())
        };
        noted.err().map(Outcome::from).into_iter().collect()
    }
}

/// Whether a subject was a guard's business.
enum Checked {
    Something,
    Nothing,
}

fn check_subject(
    subject: Subject,
    site: &GuardEnv,
    context: &CheckContext,
    report: &mut GuardReport,
) -> Result<Checked, Broken> {
    let hook = context.hook;
    match (hook.id.as_str(), subject) {
        ("commands", Subject::Command(call)) => {
            commands::check_command(site, &call.script, report)?
        }
        ("commands", Subject::Tool(tool)) => commands::check_tool(site, tool, report)?,
        ("commands", Subject::Edits(edits)) if edits.iter().any(commands::can_destroy) => {
            commands::check_edits(site, edits, report)?;
        }
        ("protect", Subject::Command(call)) if protect::is_set(hook) => {
            protect::check_command(hook, site, &call.script, report)?;
        }
        ("protect", Subject::Edits(edits)) if protect::is_set(hook) => {
            protect::check_edits(hook, site, edits, report);
        }
        ("protect", Subject::Turn(changes, _)) => {
            protect::report_changes(changes, context);
            return Ok(Checked::Nothing);
        }
        (_, Subject::Tool(_)) => return Ok(Checked::Nothing),
        ("bypass", Subject::Command(call)) => bypass::check_command(site, &call.script, report)?,
        ("bypass", Subject::Edits(edits)) => {
            for edit in edits {
                bypass::check_edit(site, edit, report)?;
            }
        }
        ("secrets", Subject::Ran(call, finish)) => {
            // It has been printed, so there is nothing left to reject: only the person is told.
            secrets::report_output(call.text, &finish.output, context)?;
            return Ok(Checked::Nothing);
        }
        ("secrets", Subject::Command(call)) => secrets::check_command(site, &call.script, report)?,
        ("secrets", Subject::Read(read)) if hook.covers(&context.project.name(&read.path)) => {
            secrets::check_read(site, read, report)?;
        }
        ("secrets", Subject::Edits(edits)) => {
            for edit in edits.iter().filter(|edit| hook.covers(&edit.name)) {
                secrets::check_edit(edit, report)?;
            }
        }
        ("tamper", _) => tamper::check(subject, site, context, report)?,
        _ => return Ok(Checked::Nothing),
    }
    Ok(Checked::Something)
}

fn check_implied_edits(
    subject: Subject,
    site: &GuardEnv,
    context: &CheckContext,
    report: &mut GuardReport,
) -> Result<Checked, Broken> {
    let edits = implied::edits(subject, site)?;
    let mut planned = Vec::new();
    for edit in &edits {
        // Bringing back what was lost is welcome, unless that turns hookd down.
        if !edit.restores_loss || context.hook.id == "tamper" {
            planned.push(edit.planned(site.project)?);
        }
    }
    if planned.is_empty() {
        return Ok(Checked::Nothing);
    }
    check_subject(Subject::Edits(&planned), site, context, report)
}

#[derive(Deserialize)]
struct ListedCanaries {
    canaries: Vec<CanarySpec>,
}

/// Two commands, or with `file` two texts for it. Nothing is run or written.
#[derive(Deserialize)]
struct CanarySpec {
    label: String,
    rule: String,
    file: Option<String>,
    bad: String,
    good: String,
}

impl CanarySpec {
    fn trial(self, context: &CheckContext) -> Option<Canary> {
        let Some(file) = self.file else {
            return Some(Canary::new(
                self.label,
                self.rule,
                CanaryInput::Command(self.bad),
                CanaryInput::Command(self.good),
            ));
        };
        // A token is spelt with a gap in the hook's file, or scanners would take that file for a
        // leak.
        let edit = |text: String| CanaryInput::Edit {
            file: file.clone(),
            text: text.replace("<>", ""),
        };
        let would_be_tracked = context
            .project
            .git()
            .is_some_and(|git| git.ignored(&[&file]).is_ok_and(|set| set.is_empty()));
        (would_be_tracked && context.hook.covers(&file))
            .then(|| Canary::new(self.label, self.rule, edit(self.bad), edit(self.good)))
    }
}

/// What the active guards say to a command. Users' own hooks are left out, so that nothing is run.
pub(crate) fn explain(call: &ShellCall, runner: &HookRunner) -> Vec<HookResult> {
    let guards = runner
        .policy
        .active(When::BeforeShell)
        .filter(|hook| is_guard(hook));
    guards
        .filter(|hook| hook.id != "protect" || protect::is_set(hook))
        .map(|hook| super::run(hook, Subject::Command(call), runner))
        .collect()
}

pub(crate) fn is_guard(hook: &Hook) -> bool {
    hook.built_in
        .is_some_and(|built_in| built_in.check == "guard")
}

/// Whether a call skips git hooks, by its words alone.
pub(crate) fn skips_git_hooks(call: &Call) -> bool {
    bypass::skips_hooks(call).is_some()
}

/// The files that a call writes or edits, as it spells them.
pub(crate) fn written_files(call: &Call) -> Vec<String> {
    let written = |verb: &FileAction| {
        matches!(
            verb,
            FileAction::Write(_) | FileAction::Append(_) | FileAction::Edit
        )
    };
    targets::effects(call, 0)
        .iter()
        .filter(|effect| written(&effect.action))
        .map(|effect| effect.target.display())
        .collect()
}
