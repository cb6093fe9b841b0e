//! Independent review: fresh, read-only agents who see neither each other nor an earlier round. All
//! must pass, and one objection is real.

mod subject;
mod verdict;

use std::thread;

pub(crate) use self::subject::{Request, run};
pub(crate) use self::verdict::Verdict;
use super::git::Workspace;
use crate::agent::{Failure, Job};
use crate::base::text;
use crate::outcome::Broken;

pub(super) const ROLE: &str = "review";

#[derive(Debug)]
pub(crate) struct Round {
    /// Each reviewer's agent, and what came of it.
    pub opinions: Vec<(String, Verdict)>,
}

impl Round {
    /// Runs the reviewers side by side in `tree`, which holds `commit`. `start` runs one of them.
    pub(super) fn hold(
        tree: &Workspace,
        commit: &str,
        jobs: Vec<Job>,
        start: &(dyn Fn(Job) -> Result<String, Failure> + Sync),
    ) -> Result<Self, Broken> {
        let edited_before = tree.edited_since(commit)?;
        let review = |job: Job| {
            let who = job.agent.to_string();
            (
                who,
                start(job).map_or_else(
                    |failure| Verdict::Broken(explain(&failure)),
                    |reply| verdict::read(&reply),
                ),
            )
        };
        let mut opinions: Vec<_> = thread::scope(|scope| {
            let reviewers: Vec<_> = jobs
                .into_iter()
                .map(|job| scope.spawn(|| review(job)))
                .collect();
            reviewers
                .into_iter()
                .map(|reviewer| {
                    reviewer
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        });
        // Nothing confines a command or a shell. The edit goes nowhere, but a pass may have been
        // for the edited code.
        let mut edited = tree.edited_since(commit)?;
        edited.retain(|path| !edited_before.contains(path));
        for (_, verdict) in opinions
            .iter_mut()
            .filter(|(_, verdict)| *verdict == Verdict::Pass && !edited.is_empty())
        {
            *verdict = Verdict::Broken(format!(
                "{} changed during the review",
                text::list(&edited, 3)
            ));
        }
        Ok(Self { opinions })
    }

    /// An objection stands even if another reviewer gave no verdict.
    pub(crate) fn verdict(&self) -> Verdict {
        let mut issues: Vec<String> = Vec::new();
        let mut trouble = self
            .opinions
            .is_empty()
            .then(|| "there was no reviewer".to_owned());
        for (_, verdict) in &self.opinions {
            match verdict {
                Verdict::Pass => {}
                Verdict::Fail(raised) => {
                    let new: Vec<_> = raised
                        .iter()
                        .filter(|issue| !issues.contains(issue))
                        .cloned()
                        .collect();
                    issues.extend(new);
                }
                Verdict::Broken(why) => trouble = Some(why.clone()),
            }
        }
        if issues.is_empty() {
            trouble.map_or(Verdict::Pass, Verdict::Broken)
        } else {
            Verdict::Fail(issues)
        }
    }
}

fn explain(failure: &Failure) -> String {
    failure.remedy().map_or_else(
        || failure.to_string(),
        |remedy| format!("{failure}. {remedy}"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_passes_all_round_make_a_pass() {
        let fail = Verdict::Fail(vec!["x".into()]);
        let broken = Verdict::Broken("y".into());
        let of = |verdicts: &[&Verdict]| {
            Round {
                opinions: verdicts
                    .iter()
                    .map(|&v| (String::new(), v.clone()))
                    .collect(),
            }
            .verdict()
        };
        assert_eq!(of(&[&Verdict::Pass, &Verdict::Pass]), Verdict::Pass);
        assert_eq!(of(&[&Verdict::Pass, &broken]), broken);
        assert_eq!(of(&[&fail, &broken, &Verdict::Pass, &fail]), fail);
        assert!(matches!(of(&[]), Verdict::Broken(_)));
    }
}
