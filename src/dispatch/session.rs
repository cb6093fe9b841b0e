//! The events around the work: a session's start, a prompt, and a change to the host's settings.

use std::path::Path;

use super::work_tree::new_turn_id;
use super::{Dispatch, consent, wording};
use crate::check::{self, Subject};

impl Dispatch<'_> {
    /// Proves again whatever has lost its proof, and speaks only if that fails.
    pub(super) fn session_starts(&mut self) {
        let tree = self.load_tree(self.cwd_project());
        for hook in tree.policy.hooks.iter().filter(|hook| hook.active) {
            let ran = self.with_runner(&tree, |runner| check::start_session(hook, runner));
            for broken in ran.outcomes.broken() {
                self.report.broken(&hook.id, broken.clone());
            }
        }
        crate::state::expire();
    }

    pub(super) fn prompt(&mut self, text: &str) {
        // Some hosts hand a refusal back as if the person had typed it.
        if self.session.state.refused && text.contains(wording::REFUSAL) {
            self.load_tree_with_baseline(self.cwd_project());
        } else {
            let id = new_turn_id();
            let home = self.cwd_project();
            let stored = self.session.update(|state| {
                state.begin_turn(id.clone());
                state.roots = vec![home.root.clone()];
            });
            let can_store = self.report_state_error(stored).is_some();
            let tree = self.load_tree(home);
            self.take_baseline(&tree, can_store);
        }
        if let Some(code) = consent::code_in_prompt(text) {
            match consent::grant(code) {
                Ok(what) => {
                    self.report
                        .notes
                        .to_user
                        .push(format!("allowed once: {what}"));
                    self.report.notes.to_agent.push(format!(
                        "the person allows this once, if you repeat it exactly: {what}"
                    ));
                }
                Err(broken) => self
                    .report
                    .notes
                    .to_user
                    .push(format!("{}. {}", broken.cause, broken.remedy)),
            }
        }
    }

    pub(super) fn settings_changed(&mut self, path: &Path) {
        let tree = self.load_tree(self.cwd_project());
        self.report
            .touch(&tree.project, &tree.project.name(path), false);
        self.check(&tree, Subject::Settings(path));
    }
}
