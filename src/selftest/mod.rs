//! Proof that each hook works: it is sent something broken through the registered command, as the
//! host would send it, and must reject it for the right reason and accept its twin.

pub(crate) mod activity;
pub(crate) mod demo;
pub(crate) mod languages;
mod plant;
mod probe;

use std::path::Path;

use serde::Serialize;

use self::languages::Language;
use crate::base::text;
use crate::check::{self, Canaries, Canary, HookRunner, proof};
use crate::host::{self, Survey};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::{self, Hook, Policy, Trust, When};
use crate::project::Project;

/// The detail of a hook for a tool that the project has no use for.
pub(crate) const UNUSED: &str = "this project does not use it";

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
    /// Some of its trials are slow, and were not asked for.
    #[serde(skip)]
    pub left_out: bool,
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
        Self {
            project,
            cwd,
            policy: Policy::load(project, Trust::given()),
            surveys: host::survey(project, cwd),
        }
    }

    /// What keeps hooks from running here, or from running as configured. Any of these fails the
    /// selftest.
    pub(crate) fn faults(&self) -> Vec<Broken> {
        let unregistered = self.surveys.is_empty().then(|| {
            Broken::new(
                BrokenKind::Config,
                "hookd is not registered with any agent here",
                "Run `hookd init`.",
            )
        });
        let mistakes = self.policy.problems.iter().map(|problem| {
            Broken::new(BrokenKind::Config, problem.to_string(), policy::FIX_CONFIG)
        });
        unregistered
            .into_iter()
            .chain(self.surveys.iter().flat_map(|survey| survey.faults.clone()))
            .chain(mistakes)
            .collect()
    }

    pub(crate) fn warnings(&self) -> Vec<Broken> {
        self.surveys
            .iter()
            .flat_map(|survey| survey.warnings.clone())
            .collect()
    }

    pub(crate) fn languages(&self) -> Result<Vec<Language>, Broken> {
        Ok(languages::of(self.project, &self.policy)?.languages)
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
            let proof = self.prove_hook(hook, slow);
            match proof.result {
                Standing::Proven => {
                    proof::record(self.project, &hook.id, proof::SELFTEST, "")?;
                    let runner = HookRunner::typed(self.project, &self.policy);
                    check::family(hook)?.was_proven(&runner.context(hook, When::Stop))?;
                }
                Standing::Failed => proof::forget(self.project, &hook.id)?,
                Standing::NotApplicable => {}
            }
            progress(&proof);
            proofs.push(proof);
        }
        Ok(proofs)
    }

    /// Whether all is well. With nothing proven, it is not.
    pub(crate) fn passes(&self, proofs: &[Proof]) -> bool {
        let any = |standing| proofs.iter().any(|proof| proof.result == standing);
        self.faults().is_empty() && any(Standing::Proven) && !any(Standing::Failed)
    }

    fn prove_hook(&self, hook: &Hook, slow: bool) -> Proof {
        let proof = |result, detail: String, left_out| Proof {
            id: hook.id.clone(),
            result,
            detail,
            left_out,
        };
        let failed = |broken: Broken| {
            proof(
                Standing::Failed,
                format!("{}\n{}", broken.cause, broken.remedy),
                false,
            )
        };
        let runner = HookRunner::typed(self.project, &self.policy);
        let mut trials = match check::family(hook)
            .map(|family| family.canaries(&runner.context(hook, When::Stop)))
            .into()
        {
            Canaries::Run(trials) => trials,
            Canaries::Unused => return proof(Standing::NotApplicable, UNUSED.into(), false),
            Canaries::NotApplicable(reason) => {
                return proof(Standing::NotApplicable, reason, false);
            }
            Canaries::Failed(broken) => return failed(broken),
        };
        trials.retain(|trial| !hook.allow.contains(&trial.reason));
        let left_out = !slow && trials.iter().any(|trial| trial.slow);
        trials.retain(|trial| slow || !trial.slow);
        if trials.is_empty() {
            let reason = if left_out {
                "left out, as it is slow: `hookd selftest --slow` tries it"
            } else {
                "`allow` lists the rule of each canary"
            };
            return proof(Standing::NotApplicable, reason.into(), left_out);
        }
        match self.run_trials(hook, &trials) {
            Ok(()) => {
                let labels: Vec<_> = trials.iter().map(|trial| &trial.label).collect();
                proof(
                    Standing::Proven,
                    format!("rejected {}", text::list(&labels, 2)),
                    left_out,
                )
            }
            Err(broken) => failed(broken),
        }
    }

    /// Every trial goes through the first host. One is enough to show that each other host reaches
    /// the hook too.
    fn run_trials(&self, hook: &Hook, trials: &[Canary]) -> Result<(), Broken> {
        if self.surveys.is_empty() {
            return Err(Broken::new(
                BrokenKind::Config,
                "no agent calls hookd here",
                "Run `hookd init`.",
            ));
        }
        for (index, survey) in self.surveys.iter().enumerate() {
            for trial in trials.iter().take(if index == 0 { usize::MAX } else { 1 }) {
                let bench = probe::Bench {
                    project: self.project,
                    cwd: self.cwd,
                    survey,
                    hook,
                };
                bench
                    .try_out(trial)
                    .map_err(|broken| match self.surveys.len() {
                        1 => broken,
                        _ => Broken::new(
                            BrokenKind::Config,
                            format!("under {}, {}", survey.host.title(), broken.cause),
                            broken.remedy,
                        ),
                    })?;
            }
        }
        Ok(())
    }
}
