//! The guards: what must not be run, read or written.
//!
//! They judge an action by what it would do here and now, not by its words: `git reset --hard` in a
//! clean work tree loses nothing. Only what cannot be looked up, such as a remote or a database, is
//! judged by its text.

mod bypass;
mod commands;
mod environment;
mod footprint;
mod report;
pub(crate) mod rules;
mod secrets;
mod tamper;
mod targets;
#[cfg(test)]
mod tests;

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
            _ => return Ok(SkipReason::NothingToCheck.into()),
        };
        report.tried(result);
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
    let is_guard = |hook: &&Hook| {
        hook.built_in
            .is_some_and(|built_in| built_in.check == "guard")
    };
    let guards = runner.policy.active(When::BeforeShell).filter(is_guard);
    guards
        .map(|hook| super::run(hook, Subject::Command(call), runner))
        .collect()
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
