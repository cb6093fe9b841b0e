//! The one engine for every linter and type checker, and for a user's own hook that has a `report`.
//!
//! The code is checked as it is. Only if that has findings is it checked again as it was, and only
//! the new ones count. Silence counts only with evidence that the tool looked.

mod batch;
mod by_file;
mod canaries;
mod compare;
mod copy;
mod earlier;
mod engine;
mod evidence;
mod new_findings;
pub(super) mod parsers;
mod proving;
mod sample;
mod source_file;
mod upgrades;
mod whole;

use std::collections::BTreeSet;

pub(super) use self::engine::Engine;
use super::{Canaries, Check, CheckContext, Occasion, Subject, Traits, custom};
use crate::base::paths;
use crate::outcome::{Broken, Outcome, Outcomes, SkipReason};
use crate::policy::Hook;
use crate::tool::definition::Scope;

pub(crate) struct Analyze;

impl Check for Analyze {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let engine = Engine::new(context)?;
        let is_by_file = engine.tool.definition.scope == Scope::File;
        let outcomes = match subject {
            Subject::Files(names, occasion) if is_by_file => {
                by_file::check(&engine, names, occasion)
            }
            Subject::Files(names, _) => whole::check(&engine, names)?,
            Subject::Turn(changes, _) => {
                let names = changes.iter().map(|changed| &changed.name);
                let concerning = names.filter(|name| engine.tool.is_concerned_by(name));
                let names: Vec<String> = concerning.cloned().collect();
                if names.is_empty() {
                    Vec::new()
                } else if is_by_file {
                    by_file::check(&engine, &names, Occasion::Stop)
                } else {
                    whole::check(&engine, &names)?
                }
            }
            _ => Vec::new(),
        };
        Ok(Outcomes::or_skipped(outcomes, SkipReason::NothingToCheck))
    }

    fn traits(&self, hook: &Hook) -> Traits {
        Traits {
            is_project_wide: hook.definition().is_some_and(|it| it.scope != Scope::File),
            ..Traits::default()
        }
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        match Engine::new(context) {
            Ok(engine) if engine.tool.is_bare_command() => custom::Custom.canaries(context),
            Ok(engine) => proving::for_selftest(&engine).into(),
            Err(broken) => Canaries::Failed(broken),
        }
    }

    /// In a project that is not trusted nothing is proven, and the person hears why.
    fn session_starts(&self, context: &CheckContext) -> Vec<Outcome> {
        match context.require_trust() {
            Err(untrusted) if !self.coverage(context, &[]).is_empty() => vec![untrusted.into()],
            _ => Vec::new(),
        }
    }

    fn renew_proofs(&self, context: &CheckContext, publish: &dyn Fn(&[Broken])) {
        if let Err(broken) = Engine::new(context).and_then(|it| proving::renew(&it, publish)) {
            publish(&[broken]);
        }
    }

    fn was_tried(&self, context: &CheckContext, failure: Option<&Broken>) -> Result<(), Broken> {
        let engine = Engine::new(context)?;
        if engine.tool.is_bare_command() {
            return custom::Custom.was_tried(context, failure);
        }
        match failure {
            None => proving::record_selftest(&engine),
            // The selftest does not say in which package. Each is proven again by itself.
            Some(_) => Ok(()),
        }
    }

    fn coverage(&self, context: &CheckContext, files: &[String]) -> Vec<String> {
        if context
            .hook
            .definition()
            .is_some_and(|it| it.tool.is_none())
        {
            return custom::Custom.coverage(context, files);
        }
        // A tool that takes every file, as a spelling checker does, checks no language.
        if context.hook.files.is_empty() {
            return Vec::new();
        }
        // A project that cannot be surveyed is listed as unchecked, and the hook says why.
        let targets = Engine::new(context).and_then(|engine| engine.survey());
        let names = targets.iter().flatten().flat_map(|target| &target.files);
        let extensions: BTreeSet<String> = names.map(|name| paths::extension(name)).collect();
        extensions.into_iter().collect()
    }
}
