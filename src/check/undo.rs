//! Telling the person and the agent at once when a step has destroyed work that was not the
//! agent's. It blocks nothing: the history has kept what was lost.

use super::receipt::lost_files;
use super::{Canaries, Canary, CanaryInput, Check, CheckContext, Subject};
use crate::base::{dirs, paths, text};
use crate::outcome::{Broken, Evidence, Outcome, Outcomes, SkipReason};
use crate::project::Project;
use crate::turn::undo::{Loss, LossKind};

/// So many files are named. For more, the message names their folders.
const MOST_NAMED: usize = 8;
const CANARY_FILE: &str = "hookd_canary_notes.txt";
const CANARY_TEXT: &str = "The person's own notes.\nThey are in no commit.\n";

pub(crate) struct Undo;

impl Check for Undo {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let Subject::Losses(losses) = subject else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        let covered = losses.iter().filter(|it| context.hook.covers(&it.name));
        let (sure, doubtful): (Vec<&Loss>, Vec<&Loss>) = covered.partition(|it| it.is_sure);
        if sure.is_empty() && doubtful.is_empty() {
            return Ok(SkipReason::Excluded.into());
        }
        tell(&sure, context);
        tell(&doubtful, context);
        if let Some(turn) = context.turn {
            lost_files::remember(turn, &sure)?;
        }
        Ok(Outcome::Pass(Evidence::Read).into())
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        if !context.hook.covers(CANARY_FILE) {
            return Canaries::NotApplicable(
                "its `files` and `exclude` leave out its canary".into(),
            );
        }
        let written = |text: &str| CanaryInput::Written {
            file: CANARY_FILE.into(),
            text: text.into(),
        };
        let replaced = written("Something else.\n");
        let added_to = written(&format!("{CANARY_TEXT}One more line.\n"));
        Canaries::Run(vec![Canary {
            setup_files: vec![(CANARY_FILE.into(), CANARY_TEXT.into())],
            ..Canary::new(
                "the loss of a person's file",
                "hookd undo",
                replaced,
                added_to,
            )
        }])
    }
}

/// The agent hears only of what is sure. Told of the rest, it would undo the person's own change.
fn tell(losses: &[&Loss], context: &CheckContext) {
    let (saved, lost): (Vec<&Loss>, Vec<&Loss>) =
        losses.iter().partition(|it| it.not_saved.is_none());
    if let Some(first) = saved.first() {
        let what = describe(&saved);
        let line = undo_line(&saved, context);
        let deadline = if saved.iter().any(|loss| loss.is_credential) {
            " A credential file is kept for 24 hours."
        } else {
            ""
        };
        context.tell_user(format!("{what} To get it back: `{line}`{deadline}"));
        if first.is_sure {
            context.tell_agent(format!(
                "{what} That was not your work. Unless the user asked for this, bring it back with \
                 `{line}`, and tell them."
            ));
        }
    }
    if let Some(first) = lost.first()
        && let Some(reason) = first.not_saved
    {
        let what = format!(
            "{} hookd cannot bring it back, since {reason}.",
            describe(&lost)
        );
        context.tell_user(&what);
        if first.is_sure {
            context.tell_agent(format!("{what} That was not your work: tell the user."));
        }
    }
}

/// `` `make` deleted a, b and replaced c, which no commit has. ``
fn describe(losses: &[&Loss]) -> String {
    let mut parts = Vec::new();
    for (kind, verb) in [
        (LossKind::Deleted, "deleted"),
        (LossKind::Replaced, "replaced"),
        (LossKind::Reverted, "threw away the changes in"),
    ] {
        let of_kind = losses.iter().filter(|loss| loss.kind == kind);
        let names: Vec<String> = of_kind.map(|loss| shown(&loss.name)).collect();
        if !names.is_empty() {
            parts.push(format!("{verb} {}", text::list(&names, MOST_NAMED)));
        }
    }
    let step = losses.first().map_or("a step", |loss| &loss.label);
    let what = parts.join(", and ");
    if losses.iter().all(|loss| loss.is_sure) {
        format!("{step} {what}, which no commit has.")
    } else {
        format!(
            "{step} was interrupted, declined or left in the background. It, or you, {what}, \
             which no commit has."
        )
    }
}

/// The command that brings these back.
fn undo_line(losses: &[&Loss], context: &CheckContext) -> String {
    let mut names: Vec<&str> = losses.iter().map(|loss| loss.name.as_str()).collect();
    // A folder stands for all that was lost in it.
    while names.len() > MOST_NAMED && names.iter().any(|name| !name.is_empty()) {
        let deepest = names.iter().map(|name| name.matches('/').count()).max();
        for name in &mut names {
            if Some(name.matches('/').count()) == deepest {
                *name = paths::folder(name);
            }
        }
        names.sort_unstable();
        names.dedup();
    }
    let project = context.project;
    // From another work tree, the same name would mean another file.
    let is_where_the_person_is =
        project.main_root().is_none() && Project::current().is_ok_and(|here| here == *project);
    let mut line = vec!["hookd".to_owned(), "undo".to_owned()];
    for name in names {
        line.push(match name {
            "" => paths::slashed(&project.root),
            _ if !is_where_the_person_is => paths::slashed(&project.path(name)),
            // It would be taken for a flag.
            _ if name.starts_with('-') => format!("./{name}"),
            _ => name.to_owned(),
        });
    }
    shlex::try_join(line.iter().map(String::as_str)).expect("no file's name holds a NUL")
}

fn shown(name: &str) -> String {
    let home = dirs::home().map(|home| paths::real(&home));
    match home.and_then(|home| paths::relative(name.as_ref(), &home)) {
        Some(below_home) => format!("~/{below_home}"),
        None => name.to_owned(),
    }
}
