//! The proof of a user's own command. It is tried on a copy of its canary in the state folder, if it is
//! handed its file. Otherwise only the selftest can try it, with a real file.

use crate::base::files::Stamp;
use crate::base::{digest, paths};
use crate::check::CheckContext;
use crate::check::proof::{Proofs, Standing};
use crate::outcome::{Broken, BrokenKind, Evidence};
use crate::policy::When;
use crate::project::environments::user_command;
use crate::tool::FileText;
use crate::tool::command::{FILE, FILES, takes};
use crate::tool::definition::{CanarySpec, Scope};

const SCOPE: &str = "canary";
const COPY_SCOPE: &str = "on a copy";

/// What a command makes of a file outside the project. That outlasts a change to its script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OnCopy {
    /// It has told the canary from its twin there.
    Works,
    /// The selftest has proven it, and it cannot: it runs in a container, or goes by the file's path.
    OnlyInPlace,
}

impl OnCopy {
    pub(super) fn of(context: &CheckContext) -> Option<Self> {
        let proofs = Proofs::of_hook(context);
        let mut both = [Self::Works, Self::OnlyInPlace].into_iter();
        both.find(|it| proofs.has(COPY_SCOPE, &it.basis(context)))
    }

    fn record(self, context: &CheckContext) {
        Proofs::of_hook(context).record(COPY_SCOPE, &self.basis(context), None);
    }

    fn basis(self, context: &CheckContext) -> String {
        digest::of(format!("{self:?}{}", config(context)))
    }
}

/// Whether the command objects to a file.
pub(crate) type Rejects<'a> = &'a dyn Fn(&CanarySpec, &FileText) -> Result<bool, Broken>;

pub(crate) fn standing(context: &CheckContext) -> Standing {
    Proofs::of_hook(context).standing(SCOPE, || basis(context))
}

/// Whether these files are the canary itself.
pub(crate) fn is_selftest(context: &CheckContext, names: &[String]) -> bool {
    let mut canaries = context.hook.canaries().iter();
    canaries.any(|it| it.file.as_ref().is_some_and(|file| names.contains(file)))
}

/// Tries the canary and its twin, if that can be done with a copy, and records what came of it.
pub(crate) fn make(context: &CheckContext, rejects: Rejects) -> Result<Evidence, Broken> {
    let takes_copies = OnCopy::of(context) != Some(OnCopy::OnlyInPlace);
    let Some((canary, name)) = canary_for_a_copy(context).filter(|_| takes_copies) else {
        return Ok(Evidence::ExitedZero);
    };
    let result = try_both(canary, name, rejects);
    if result.is_ok() {
        OnCopy::Works.record(context);
    }
    // A crash may pass, and shows by itself while it lasts.
    if !matches!(&result, Err(broken) if broken.kind != BrokenKind::Unproven) {
        record(context, result.as_ref().err());
    }
    result.map(|()| Evidence::Proven)
}

/// For a command that the selftest has just proven with a real file.
pub(super) fn learn_about_copies(context: &CheckContext, rejects: Rejects) {
    if let Some((canary, name)) = canary_for_a_copy(context) {
        match try_both(canary, name, rejects) {
            Ok(()) => OnCopy::Works.record(context),
            Err(broken) if matches!(broken.kind, BrokenKind::Unproven | BrokenKind::Crashed) => {
                OnCopy::OnlyInPlace.record(context);
            }
            // A timeout or a full disk says nothing of copies, and must not end the proofs on them.
            Err(_) => {}
        }
    }
}

pub(super) fn record(context: &CheckContext, failure: Option<&Broken>) {
    Proofs::of_hook(context).record(SCOPE, &basis(context), failure);
}

/// The canary and its file, if the command can be handed a copy of that.
pub(super) fn canary_for_a_copy<'a>(
    context: &CheckContext<'a>,
) -> Option<(&'a CanarySpec, &'a str)> {
    let hook = context.hook;
    let definition = hook.definition()?;
    let is_on_files = hook
        .when
        .iter()
        .any(|it| matches!(it, When::AfterEdit | When::Stop));
    let is_handed_a_file = takes(&definition.run, FILE) || takes(&definition.run, FILES);
    if !is_on_files || !is_handed_a_file || definition.scope != Scope::File {
        return None;
    }
    let canary = hook.canaries().first()?;
    let name = canary.file.as_deref().filter(|it| is_inside(it))?;
    Some((canary, name))
}

pub(super) fn is_inside(file: &str) -> bool {
    !file.is_empty() && paths::is_plainly_relative(file)
}

fn try_both(canary: &CanarySpec, name: &str, rejects: Rejects) -> Result<(), Broken> {
    if !rejects(canary, &FileText::new(name, canary.bad.as_bytes()))? {
        return Err(unproven("it accepted its canary"));
    }
    if rejects(canary, &FileText::new(name, canary.good.as_bytes()))? {
        return Err(unproven("it rejected its canary's twin"));
    }
    Ok(())
}

fn unproven(cause: &str) -> Broken {
    let remedy = "Run `hookd selftest`, then repair the hook or its canary.";
    Broken::new(BrokenKind::Unproven, cause, remedy)
}

/// Changes with the program, the project's files that the command names, and the hook's config.
fn basis(context: &CheckContext) -> String {
    let project = context.project;
    let hook = context.hook;
    let words = hook.definition().map_or(&[][..], |it| &it.run);
    let mut files: Vec<_> = words.iter().map(|word| project.path(word)).collect();
    files.retain(|path| path.is_file());
    // A program that is missing is told when it is run.
    if let Ok(command) = user_command(words, &project.root, &project.root) {
        files.push(command.program().to_owned());
    }
    digest::of_all([Stamp::of_all(files), config(context)])
}

fn config(context: &CheckContext) -> String {
    let hook = context.hook;
    format!(
        "{:?}{:?}{:?}",
        hook.definition(),
        hook.canaries(),
        hook.files
    )
}
