//! Proof that each hook works: it is sent something broken through the registered command, as the
//! host would send it, and must reject it for the right reason and accept its twin.

pub(crate) mod activity;
pub(crate) mod audit;
pub(crate) mod demo;
pub(crate) mod languages;
mod plant;
mod probe;

use std::path::Path;

use serde::Serialize;

use self::languages::LanguageCoverage;
use crate::base::text;
use crate::check::proof::{self, Proofs};
use crate::check::{self, Canaries, Canary, HookRunner};
use crate::host::{self, Survey};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::{Hook, Policy, Trust, When};
use crate::project::Project;

const MOST_CANARIES_NAMED: usize = 2;

pub(crate) struct Selftest<'a> {
    project: &'a Project,
    cwd: &'a Path,
    pub policy: Policy,
    pub surveys: Vec<Survey>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Proof {
    pub id: String,
    pub result: Standing,
    pub detail: String,
    /// Some of its canaries are slow, and were not asked for.
    #[serde(skip)]
    pub left_out: bool,
    /// It is for a tool that the project has no use for.
    #[serde(skip)]
    pub is_unused: bool,
    #[serde(skip)]
    failure: Option<Broken>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Standing {
    Proven,
    Failed,
    NotApplicable,
}

impl<'a> Selftest<'a> {
    /// For an agent that is started in `cwd`.
    pub(crate) fn new(project: &'a Project, cwd: &'a Path) -> Self {
        let mut surveys = host::survey(project, cwd);
        surveys.iter_mut().for_each(Survey::check_client);
        Self {
            project,
            cwd,
            policy: Policy::load(project, Trust::given()),
            surveys,
        }
    }

    /// What keeps hooks from running here, or from running as configured. Any of these fails the
    /// selftest.
    pub(crate) fn faults(&self) -> Vec<Broken> {
        let mut faults = Vec::new();
        if self.surveys.is_empty() {
            faults.push(Broken::new(
                BrokenKind::Config,
                "hookd is not registered with any agent here",
                "Run `hookd init`.",
            ));
        }
        for survey in &self.surveys {
            faults.extend_from_slice(survey.faults());
        }
        for problem in &self.policy.problems {
            faults.push(Broken::new(
                BrokenKind::Config,
                problem.to_string(),
                "Correct that line of the config.",
            ));
        }
        faults
    }

    pub(crate) fn warnings(&self) -> Vec<Broken> {
        self.surveys
            .iter()
            .flat_map(Survey::warnings)
            .cloned()
            .collect()
    }

    pub(crate) fn languages(&self) -> Result<Vec<LanguageCoverage>, Broken> {
        Ok(languages::survey(self.project, &self.policy)?.languages)
    }

    /// Why the selftest would not try a hook, where that can be told without running anything.
    pub(crate) fn why_nothing_to_prove(&self, hook: &Hook) -> Option<String> {
        if hook.has_definition() {
            return hook
                .canaries()
                .is_empty()
                .then(|| "it has no canary".into());
        }
        // Only a guard finds its canaries without the project's tools.
        if !hook.when.contains(&When::BeforeShell) {
            return None;
        }
        let runner = HookRunner::typed(self.project, &self.policy);
        let context = runner.context(hook, When::Stop);
        // A hook of no known family is one of `faults`.
        match check::family(hook).ok()?.canaries(&context) {
            Canaries::NotApplicable(reason) => Some(reason),
            _ => None,
        }
    }

    /// Tries every active hook, and passes each result to `progress` as it comes.
    pub(crate) fn prove(
        &self,
        slow: bool,
        mut progress: impl FnMut(&Proof),
    ) -> Result<Vec<Proof>, Broken> {
        let _alone = plant::take_over(self.project)?;
        let mut proofs = Vec::new();
        for hook in self.policy.hooks.iter().filter(|hook| hook.active) {
            // An earlier failure would have the hook answer its canary with that.
            proof::forget_failures(self.project, &hook.id)?;
            let proof = self.prove_hook(hook, slow);
            self.record(hook, &proof)?;
            progress(&proof);
            proofs.push(proof);
        }
        Ok(proofs)
    }

    fn record(&self, hook: &Hook, proof: &Proof) -> Result<(), Broken> {
        let runner = HookRunner::typed(self.project, &self.policy);
        let context = runner.context(hook, When::Stop);
        let family = check::family(hook)?;
        if proof.result == Standing::Proven {
            Proofs::of_hook(&context).record(proof::SELFTEST, "", None);
            family.was_tried(&context, None)?;
        } else if let Some(failure) = &proof.failure {
            Proofs::of_hook(&context).record(proof::SELFTEST, "", Some(failure));
            if failure.kind == BrokenKind::Unproven {
                family.was_tried(&context, Some(failure))?;
            }
        }
        Ok(())
    }

    /// Whether all is well. With nothing proven, it is not.
    pub(crate) fn passes(&self, proofs: &[Proof]) -> bool {
        self.faults().is_empty()
            && count(proofs, Standing::Proven) > 0
            && count(proofs, Standing::Failed) == 0
    }

    fn prove_hook(&self, hook: &Hook, slow: bool) -> Proof {
        let runner = HookRunner::typed(self.project, &self.policy);
        let context = runner.context(hook, When::Stop);
        let mut canaries = match check::family(hook)
            .map(|family| family.canaries(&context))
            .into()
        {
            Canaries::Run(canaries) => canaries,
            Canaries::Unused => {
                return Proof {
                    is_unused: true,
                    ..Proof::new(
                        hook,
                        Standing::NotApplicable,
                        "this project does not use it",
                    )
                };
            }
            Canaries::NotApplicable(reason) => {
                return Proof::new(hook, Standing::NotApplicable, reason);
            }
            Canaries::Failed(broken) => return Proof::failed(hook, &broken),
        };
        canaries.retain(|canary| !hook.allow.contains(&canary.reason));
        let left_out = !slow && canaries.iter().any(|canary| canary.slow);
        canaries.retain(|canary| slow || !canary.slow);
        if canaries.is_empty() {
            let reason = if left_out {
                "left out, as it is slow: `hookd selftest --slow` tries it"
            } else {
                "`allow` lists the rule of each canary"
            };
            return Proof {
                left_out,
                ..Proof::new(hook, Standing::NotApplicable, reason)
            };
        }
        if let Err(broken) = self.send_canaries(hook, &canaries) {
            return Proof::failed(hook, &broken);
        }
        let labels: Vec<_> = canaries.iter().map(|canary| &canary.label).collect();
        let detail = format!("rejected {}", text::list(&labels, MOST_CANARIES_NAMED));
        Proof {
            left_out,
            ..Proof::new(hook, Standing::Proven, detail)
        }
    }

    /// Every canary goes through the first host. One is enough to show that each other host reaches
    /// the hook too.
    fn send_canaries(&self, hook: &Hook, canaries: &[Canary]) -> Result<(), Broken> {
        if self.surveys.is_empty() {
            return Err(Broken::new(
                BrokenKind::Config,
                "no agent calls hookd here",
                "Run `hookd init`.",
            ));
        }
        for (index, survey) in self.surveys.iter().enumerate() {
            let sender = probe::Sender {
                project: self.project,
                cwd: self.cwd,
                survey,
                hook,
            };
            for canary in if index == 0 { canaries } else { &canaries[..1] } {
                if let Err(mut broken) = sender.prove(canary) {
                    if self.surveys.len() > 1 {
                        broken.cause = format!("under {}, {}", survey.host.title(), broken.cause);
                    }
                    return Err(broken);
                }
            }
        }
        Ok(())
    }
}

impl Proof {
    fn new(hook: &Hook, result: Standing, detail: impl Into<String>) -> Self {
        Self {
            id: hook.id.clone(),
            result,
            detail: detail.into(),
            left_out: false,
            is_unused: false,
            failure: None,
        }
    }

    fn failed(hook: &Hook, broken: &Broken) -> Self {
        let detail = format!("{}\n{}", broken.cause, broken.remedy);
        Self {
            failure: Some(broken.clone()),
            ..Self::new(hook, Standing::Failed, detail)
        }
    }
}

pub(crate) fn count(proofs: &[Proof], standing: Standing) -> usize {
    proofs
        .iter()
        .filter(|proof| proof.result == standing)
        .count()
}

/// Removes the canaries that a selftest left in the work tree when it was killed.
pub(crate) fn clear_leftovers(project: &Project) -> Result<(), Broken> {
    if plant::has_record(project) {
        plant::take_over(project)?;
    }
    Ok(())
}
