//! A subject goes in, and outcomes come out. Nothing here knows a host.
//!
//! Each built-in hook's file names, under `check`, the family that runs it. What is the same for
//! all is left to the dispatcher: `allow`, `action`, a person's consent, and the budget of
//! refusals.

mod analyze;
pub(crate) mod branch;
pub(crate) mod by_hand;
pub(crate) mod canary;
mod claims;
mod context;
mod custom;
pub(crate) mod gate;
pub(crate) mod guard;
mod lockfile;
pub(crate) mod proof;
pub(crate) mod prover;
mod receipt;
mod recheck;
pub(crate) mod repeat;
pub(crate) mod runs;
mod selection;
mod syntax;
mod tool_call;
mod undo;
pub(crate) mod weakening;
pub(crate) mod workflow;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub(crate) use self::canary::{Canaries, Canary, CanaryInput};
pub(crate) use self::context::{CheckContext, HookRunner, Notes};
pub(crate) use self::syntax::has_conflict_markers;
pub(crate) use self::tool_call::ToolCall;
use crate::event::{Change, Dialect, Finish, Read, Stopping};
use crate::outcome::{Broken, Outcome, Outcomes, SkipReason};
use crate::policy::hook::TOOL;
use crate::policy::{Hook, When};
use crate::project::programs;
use crate::project::runs::RunResults;
use crate::shell::Script;
use crate::turn::Changed;
use crate::turn::undo::Loss;

/// What is to be judged.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    /// A command that is about to run.
    Command(&'a ShellCall<'a>),
    /// A tool of an MCP server that is about to be called. Only the guards are asked.
    Tool(&'a ToolCall<'a>),
    /// A file or a search that the agent is about to be shown.
    Read(&'a Read),
    /// Edits that are about to be made. A file may lie outside the project.
    Edits(&'a [Planned<'a>]),
    /// Files as they are on the disk, by name. They exist, lie in the project, and the hook covers
    /// them.
    Files(&'a [String], Occasion),
    /// A command that has run.
    Ran(&'a ShellCall<'a>, &'a Finish),
    /// At a stop: what the turn changed, less what is foreign. It is never empty.
    Turn(&'a [Changed], &'a Stopping),
    /// What steps destroyed that was not their agent's.
    Losses(&'a [Loss]),
    /// One of the host's settings files, which changed in mid-session.
    Settings(&'a Path),
}

/// Why files are being checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// They were written whole.
    Written,
    /// A part of them was changed, so an unused name may yet be used.
    Edited,
    /// A command changed them, perhaps very many: what the time does not allow is left to the stop.
    Command,
    /// The turn is ending, and nothing can wait.
    Stop,
    /// A person or a CI job asked.
    Typed,
}

pub(crate) struct ShellCall<'a> {
    pub text: &'a str,
    pub script: Script,
    /// What it showed about the tests and the build. Empty until it has run.
    pub results: RunResults,
}

/// An edit that has not been made yet.
pub(crate) struct Planned<'a> {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// See [`Project::name`](crate::project::Project::name).
    pub name: String,
    /// The name of the file that moves here.
    pub from: Option<String>,
    pub change: &'a Change,
    /// What the file, or the one that moves here, holds now.
    pub current: Option<String>,
    /// What it would hold. `None` if it would be gone, or if that cannot be told: see `change`.
    pub after: Option<String>,
}

/// One hook's answer to one subject.
#[derive(Clone, Debug)]
pub(crate) struct HookResult {
    pub hook: String,
    pub outcomes: Outcomes,
    pub took: Duration,
}

/// What a stop needs to know of a hook.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    pub stage: Stage,
    /// It judges the project as a whole, and not only the changed files.
    pub is_project_wide: bool,
    /// It also judges calls beforehand, so a person's consent to a call can cover what it finds.
    pub is_guard: bool,
    /// It judges more than files, so it runs again at a stop that finds them unchanged, and its
    /// failures are never remembered.
    pub is_afresh: bool,
    /// It also reports what its baseline has, so a new failure that a turn ends with would come up
    /// again in the next.
    pub reports_old: bool,
}

/// When in a stop a hook runs. A later stage waits while an earlier one refuses the stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Stage {
    #[default]
    Cheap,
    /// Tests and builds.
    Slow,
    /// What is only worth saying once the turn ends.
    Last,
}

/// A family of hooks.
pub(crate) trait Check: Sync {
    /// An error is the whole hook's trouble. That of one part goes among the outcomes.
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken>;

    fn traits(&self, _: &Hook) -> Traits {
        Traits::default()
    }

    /// What the selftest is to send.
    fn canaries(&self, context: &CheckContext) -> Canaries;

    /// At the start of a session, which waits for it. Only a `Broken` is told.
    fn session_starts(&self, _: &CheckContext) -> Vec<Outcome> {
        Vec::new()
    }

    /// Behind the start of a session: proves again whatever has lost its proof, and warms up. It never
    /// writes in the work tree. `publish` hears all of the failures, whenever they change.
    fn renew_proofs(&self, _: &CheckContext, _publish: &dyn Fn(&[Broken])) {}

    /// The selftest has just proven the hook, or shown that its silence proves nothing.
    fn was_tried(&self, _: &CheckContext, _failure: Option<&Broken>) -> Result<(), Broken> {
        Ok(())
    }

    /// The file extensions whose code this hook checks, if the project, which has these files, uses
    /// it.
    fn coverage(&self, _: &CheckContext, _files: &[String]) -> Vec<String> {
        Vec::new()
    }
}

/// The family that runs a hook.
pub(crate) fn family(hook: &Hook) -> Result<&'static dyn Check, Broken> {
    Ok(match hook.built_in.map(|built_in| built_in.check) {
        None if hook.has_report() => &analyze::Analyze,
        None => &custom::Custom,
        Some(TOOL) => &analyze::Analyze,
        Some("claims") => &claims::Claims,
        Some("gate") => &gate::Gate,
        Some("guard") => &guard::Guard,
        Some("workflow") => &workflow::Workflow,
        Some("lockfile") => &lockfile::Lockfile,
        Some("receipt") => &receipt::Receipt,
        Some("recheck") => &recheck::Recheck,
        Some("repeat") => &repeat::Repeat,
        Some("syntax") => &syntax::Syntax,
        Some("test-proof") => &gate::TestProof,
        Some("undo") => &undo::Undo,
        Some("weakening") => &weakening::WeakeningCheck,
        Some(other) => {
            return Err(Broken::bug(format!("there is no check named `{other}`")));
        }
    })
}

pub(crate) fn traits(hook: &Hook) -> Traits {
    // A hook with no family says so when it is run.
    family(hook)
        .map(|family| family.traits(hook))
        .unwrap_or_default()
}

/// Runs one hook, less the files that it does not cover and the rules that it allows.
pub(crate) fn run(hook: &Hook, subject: Subject, runner: &HookRunner) -> HookResult {
    let when = if matches!(subject, Subject::Files(_, Occasion::Stop | Occasion::Typed)) {
        When::Stop
    } else {
        subject.when()
    };
    let context = runner.context(hook, when);
    let mut ran = guarded(&context, |family| match subject {
        Subject::Files(names, occasion) => {
            let covered: Vec<String> = names
                .iter()
                .filter(|name| hook.takes(context.project, name))
                .cloned()
                .collect();
            if covered.is_empty() {
                Ok(SkipReason::NothingToCheck.into())
            } else {
                family.run(Subject::Files(&covered, occasion), &context)
            }
        }
        _ => family.run(subject, &context),
    });
    ran.outcomes
        .retain_findings(|finding| !hook.allow.contains(&finding.rule));
    ran
}

/// Has one hook do what it does at the start of a session.
pub(crate) fn start_session(hook: &Hook, runner: &HookRunner) -> HookResult {
    let context = runner.context(hook, When::AfterEdit);
    guarded(&context, |family| {
        let proofs = family.session_starts(&context);
        Ok(Outcomes::or_skipped(proofs, SkipReason::NothingToCheck))
    })
}

/// A panic in one hook is that hook's trouble, and hides no other's verdict.
fn guarded(
    context: &CheckContext,
    work: impl FnOnce(&dyn Check) -> Result<Outcomes, Broken>,
) -> HookResult {
    let start = Instant::now();
    let mut outcomes = family(context.hook)
        .and_then(|family| {
            catch_unwind(AssertUnwindSafe(|| work(family)))
                .map_err(|panic| panicked(panic.as_ref()))?
        })
        .unwrap_or_else(Outcomes::from);
    // Outcomes are shown to the model and kept in state.
    for text in outcomes.quoting_texts() {
        *text = crate::secret::redact_real(text).into_owned();
    }
    HookResult {
        hook: context.hook.id.clone(),
        outcomes,
        took: start.elapsed(),
    }
}

/// What a caught panic means for a check.
pub(crate) fn panicked(panic: &(dyn std::any::Any + Send)) -> Broken {
    let message = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or_else(|| panic.downcast_ref::<&str>().copied());
    Broken::bug(format!(
        "hookd crashed ({})",
        message.unwrap_or("no message")
    ))
}

impl HookResult {
    /// For a hook that did not have to be run.
    pub(crate) fn instant(hook: &Hook, outcomes: Outcomes) -> Self {
        Self {
            hook: hook.id.clone(),
            outcomes,
            took: Duration::ZERO,
        }
    }
}

impl Subject<'_> {
    pub(crate) fn when(self) -> When {
        match self {
            Self::Command(_) | Self::Tool(_) => When::BeforeShell,
            Self::Read(_) => When::BeforeRead,
            Self::Edits(_) => When::BeforeEdit,
            Self::Files(..) => When::AfterEdit,
            Self::Ran(..) | Self::Losses(_) => When::AfterShell,
            Self::Turn(..) => When::Stop,
            Self::Settings(_) => When::SettingsChange,
        }
    }
}

impl<'a> ShellCall<'a> {
    pub(crate) fn new(text: &'a str, dialect: Dialect, cwd: &'a Path) -> Self {
        Self {
            text,
            script: programs::parse_in(text, dialect, &guard::AgentShell(cwd)),
            results: RunResults::default(),
        }
    }
}
