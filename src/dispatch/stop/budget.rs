//! Three refusals a turn, and then a person decides. hookd counts them itself: some hosts set no
//! limit, and the others start counting again after every tool call.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::known_failures::KnownFailures;
use super::{TreeResult, headline};
use crate::base::files::Stamp;
use crate::base::text;
use crate::dispatch::work_tree::WorkTree;
use crate::dispatch::{Dispatch, wording};
use crate::journal::Held;
use crate::policy::Response;

const REFUSALS: usize = 3;
const NOTE: &str = "attempts";

/// One agent's stops in one turn.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct RefusalBudget {
    refusals: usize,
    pub held_for_unclaimed: bool,
    /// The agent's files at the last refusal, by work tree and name.
    files: BTreeMap<String, BTreeMap<String, Option<Stamp>>>,
    /// The files that each fix changed.
    fixes: Vec<Vec<String>>,
}

impl RefusalBudget {
    pub(crate) fn of(tree: &WorkTree) -> Self {
        tree.turn.recall(NOTE)
    }

    /// Takes in the files as they are now, and gives those that differ from the last refusal.
    fn look(&mut self, parts: &[TreeResult]) -> Vec<String> {
        let mut differing = Vec::new();
        for TreeResult {
            tree, worked_on, ..
        } in parts
        {
            let now: BTreeMap<_, _> = worked_on
                .iter()
                .map(|name| (name.clone(), Stamp::of(&tree.project.path(name))))
                .collect();
            let then = self
                .files
                .insert(tree.project.root.to_string_lossy().into(), now.clone())
                .unwrap_or_default();
            differing.extend(
                now.iter()
                    .filter(|(name, stamp)| then.get(*name) != Some(stamp))
                    .map(|(name, _)| name.clone()),
            );
            differing.extend(then.into_keys().filter(|name| !now.contains_key(name)));
        }
        differing
    }
}

impl Dispatch<'_> {
    /// Whether the stop is refused. If it is red and is not, the person is told so.
    pub(super) fn spend_or_let_go(
        &mut self,
        mut attempts: RefusalBudget,
        parts: &[TreeResult],
        first: usize,
    ) -> bool {
        if self
            .report
            .response()
            .is_none_or(|response| response == Response::Warn)
        {
            return false;
        }
        let fix = attempts.look(parts);
        let gave_up = attempts.refusals > 0 && fix.is_empty();
        if attempts.refusals > 0 && !gave_up {
            attempts.fixes.push(fix);
        }
        let tried =
            attempts.fixes.iter().zip(1..).map(|(files, number)| {
                format!("\n  fix {number} changed {}", text::list(files, 5))
            });
        let tried: String = tried.collect();
        let mut why = match attempts.refusals {
            _ if gave_up => "the agent stopped again without changing anything, and may have a \
                             question for you"
                .to_owned(),
            REFUSALS.. => format!("its {REFUSALS} fixes are used up"),
            _ => String::new(),
        };

        if why.is_empty() {
            let mut unclaimed: Vec<&String> =
                parts.iter().flat_map(|part| &part.unclaimed).collect();
            unclaimed.sort_unstable();
            unclaimed.dedup();
            attempts.refusals += 1;
            attempts.held_for_unclaimed |= !unclaimed.is_empty();
            let closing = closing(attempts.refusals, &unclaimed);
            // A refusal that cannot be counted could go on for ever.
            if self
                .report_state_error(
                    parts[first]
                        .tree
                        .turn
                        .note(NOTE, |stored| *stored = attempts),
                )
                .is_some()
            {
                self.report.closing = Some(closing);
                return true;
            }
            why = "hookd cannot count its refusals".into();
        }

        let (warnings, red) = std::mem::take(&mut self.report.objections)
            .into_iter()
            .partition::<Vec<_>, _>(|objection| objection.response == Response::Warn);
        let still = red.iter().map(|objection| {
            let findings: Vec<_> = objection.failure.findings.iter().map(headline).collect();
            format!(
                "{}:\n{}",
                objection.hook,
                wording::findings(&findings, 1800 / red.len())
            )
        });
        self.report.notes.to_user.push(format!(
            "the turn ends STILL RED, because {why}.\n{}{}\nThese failures hold no later turn \
             until they have passed once.",
            still.collect::<Vec<_>>().join("\n"),
            if tried.is_empty() {
                String::new()
            } else {
                format!("\nWhat was tried:{tried}")
            },
        ));
        self.report.objections = warnings;
        self.report.released = Some(Held::LetGo);
        for part in parts {
            self.report_state_error(KnownFailures::remember(&part.tree.project, &part.red));
        }
        false
    }
}

fn closing(refusal: usize, unclaimed: &[&String]) -> String {
    let theirs = (!unclaimed.is_empty()).then(|| {
        format!(
            "hookd did not see you change {}. If that is not your work, leave it as it is and \
             stop again.\n",
            text::list(unclaimed, 5)
        )
    });
    format!(
        "{}This is fix {refusal} of {REFUSALS}. Do not weaken a test or a check to pass. If you \
         need the user, change nothing, say what you need, and stop again.",
        theirs.unwrap_or_default()
    )
}
