//! An agent, or a script that it ran, must not pass the stop by lowering the bar first. So a stop
//! uses the stricter of the policy as the turn found it and the policy as it is.

use std::io;

use super::report::EventReport;
use super::work_tree::{HISTORY, OPENING_CONFIG, WorkTree};
use crate::base::store;
use crate::outcome::{Broken, BrokenKind};
use crate::policy::{Policy, Sources};

/// Whether the config is known to be as the turn found it.
pub(super) fn is_unchanged(tree: &WorkTree) -> bool {
    load(tree).is_ok_and(|opening| opening == tree.policy.sources)
}

/// Raises the tree's policy to the opening one, and tells the person if that was needed.
pub(super) fn enforce(tree: &mut WorkTree, report: &mut EventReport) {
    let sources = match load(tree) {
        Ok(sources) if sources == tree.policy.sources => return,
        Ok(sources) => sources,
        Err(error) => {
            let broken = Broken::new(
                BrokenKind::State,
                format!("it cannot tell whether the config was lowered in this turn: {error}"),
                "Look at the config in `.hookd/` yourself.",
            );
            return report.broken(&tree.project, HISTORY, broken);
        }
    };
    let opening = Policy::load_from(sources, tree.policy.trust.clone());
    let lowered = tree.policy.lowered_from(&opening);
    if lowered.is_empty() {
        return;
    }
    report.tell_user(format!(
        "the config was lowered during this turn: {}. This stop still uses the earlier one. If that \
         was not you, undo it in `.hookd/` before your next prompt.",
        lowered.join("; ")
    ));
    tree.policy = tree.policy.clone().at_least(&opening);
}

fn load(tree: &WorkTree) -> io::Result<Sources> {
    let stored = store::load(&tree.turn.session_file(OPENING_CONFIG)?).intact()?;
    stored.ok_or_else(|| io::Error::other("its copy of the earlier config is gone"))
}
