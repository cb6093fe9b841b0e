//! Asking reviewers, and adding up what they say.

use std::{panic, thread};

use super::verdict::{self, Reply, ReviewVerdict};
use crate::agent::{Access, Agent, Failure, Job};
use crate::base::text;
use crate::outcome::Broken;
use crate::plan::git::Workspace;
use crate::plan::prompts::{self, Prompt};
use crate::plan::roles;
use crate::policy::sections::loops::LoopSettings;

const ROLE: &str = "review";
const EDITS_LISTED: usize = 3;

/// What came of one reviewer.
#[derive(Debug)]
pub(crate) struct Opinion {
    pub agent: String,
    pub verdict: ReviewVerdict,
    /// Remarks, which hold nothing up.
    pub notes: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Round {
    pub opinions: Vec<Opinion>,
}

impl Round {
    /// An objection stands even if another reviewer gave no verdict.
    pub(crate) fn verdict(&self) -> ReviewVerdict {
        let mut issues: Vec<String> = Vec::new();
        let mut no_verdict = None;
        for opinion in &self.opinions {
            match &opinion.verdict {
                ReviewVerdict::Pass => {}
                ReviewVerdict::Broken(why) => no_verdict = Some(why.clone()),
                ReviewVerdict::Fail(raised) => {
                    for issue in raised {
                        if !issues.contains(issue) {
                            issues.push(issue.clone());
                        }
                    }
                }
            }
        }
        if !issues.is_empty() {
            ReviewVerdict::Fail(issues)
        } else if let Some(why) = no_verdict {
            ReviewVerdict::Broken(why)
        } else if self.opinions.is_empty() {
            ReviewVerdict::Broken("there was no reviewer".into())
        } else {
            ReviewVerdict::Pass
        }
    }
}

pub(crate) fn job(settings: &LoopSettings, agent: Agent, tree: &Workspace, prompt: Prompt) -> Job {
    Job {
        access: Access::Read,
        is_final: verdict::is_given,
        ..roles::job(settings, agent, ROLE, &tree.root, prompt)
    }
}

/// Tells the reviewer which files are missing from its checkout, so that it does not object to
/// that.
pub(crate) fn withheld_section(prompt: Prompt, withheld: &[String]) -> Prompt {
    let heading = "These files hold credentials, and were taken out of your copy";
    prompt.section(heading, prompts::bullets(withheld))
}

/// Has one reviewer judge `tree`, which holds `commit`. `run` runs the job.
pub(crate) fn ask(
    tree: &Workspace,
    commit: &str,
    job: Job,
    run: impl FnOnce(Job) -> Result<String, Failure>,
) -> Result<Opinion, Broken> {
    let edited_before = tree.edited_since(commit)?;
    let agent = job.agent.to_string();
    let Reply { mut verdict, notes } = match run(job) {
        Ok(text) => verdict::read(&text),
        Err(failure) => Reply::broken(explain(&failure)),
    };
    // Nothing confines a command or a shell. The edit goes nowhere, but a pass may have been for
    // the edited code.
    let mut edited = tree.edited_since(commit)?;
    edited.retain(|path| !edited_before.contains(path));
    if verdict == ReviewVerdict::Pass && !edited.is_empty() {
        let edited = text::list(&edited, EDITS_LISTED);
        verdict = ReviewVerdict::Broken(format!("{edited} changed during the review"));
    }
    Ok(Opinion {
        agent,
        verdict,
        notes,
    })
}

fn explain(failure: &Failure) -> String {
    match failure.remedy() {
        Some(remedy) => format!("{failure}. {remedy}"),
        None => failure.to_string(),
    }
}

/// Does `work` for each item on a thread of its own, and stops at no error until all have ended.
pub(crate) fn side_by_side<T: Send, R: Send, E: Send>(
    items: Vec<T>,
    work: impl Fn(T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    thread::scope(|scope| {
        let threads: Vec<_> = items
            .into_iter()
            .map(|item| scope.spawn(|| work(item)))
            .collect();
        threads
            .into_iter()
            .map(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause))
            })
            .collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict_of(verdicts: &[&ReviewVerdict]) -> ReviewVerdict {
        let opinions = verdicts.iter().map(|&verdict| Opinion {
            agent: String::new(),
            verdict: verdict.clone(),
            notes: Vec::new(),
        });
        Round {
            opinions: opinions.collect(),
        }
        .verdict()
    }

    #[test]
    fn only_passes_all_round_make_a_pass() {
        let pass = ReviewVerdict::Pass;
        let fail = ReviewVerdict::Fail(vec!["x".into()]);
        let broken = ReviewVerdict::Broken("y".into());
        assert_eq!(verdict_of(&[&pass, &pass]), pass);
        assert_eq!(verdict_of(&[&pass, &broken]), broken);
        assert_eq!(verdict_of(&[&fail, &broken, &pass, &fail]), fail);
        assert!(matches!(verdict_of(&[]), ReviewVerdict::Broken(_)));
    }
}
