//! One event, heard through two registrations, is answered once.
//!
//! Honest repeats can be byte-identical, so looks alone prove nothing. An event is an echo only if
//! a *different* registration has just answered its like, and this one has not yet been counted
//! against that answer.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Dispatch;
use crate::base::{clock, files, store};
use crate::event::{Body, Host, Moment};
use crate::outcome::{Decision, Stance};
use crate::turn::Session;

/// Some hosts run their hooks one after another, with other people's in between.
const WINDOW: Duration = Duration::from_mins(2);

#[derive(Serialize, Deserialize)]
struct Answered {
    at: u64,
    heard_by: Vec<String>,
    stance: Stance,
}

impl Dispatch<'_> {
    /// Does the work, unless another registration has. A denial is repeated, since hosts differ in
    /// whose reply wins.
    pub(super) fn deduplicate(&mut self, work: fn(&mut Self) -> Decision) -> Decision {
        let origin = &self.event.origin;
        // Claude Code itself runs identical commands once, and without their arguments all of
        // hookd's are identical.
        let via = self.via.or((origin.host != Host::Claude).then_some("bare"));
        let Some(via) = via.filter(|_| self.trace.is_none()) else {
            return work(self);
        };
        // A second registration shows itself at the first event. While there is none, this costs
        // nothing.
        if self.session.state.vias == [via]
            && !matches!(origin.moment, Moment::SessionStart | Moment::Prompt)
        {
            return work(self);
        }
        if !self.session.state.vias.iter().any(|known| known == via) {
            let stored = self.session.update(|state| {
                state.vias.retain(|known| known != via);
                state.vias.push(via.into());
            });
            self.report_state_error(stored);
        }
        let Ok(folder) = crate::state::ANSWERED
            .path()
            .map(|folder| folder.join(&self.session.key))
        else {
            return work(self);
        };
        if origin.moment == Moment::Prompt {
            files::expire(&folder, Moment::Stop.registered_timeout() + WINDOW);
        }
        let path = folder.join(format!("{:016x}.json", self.likeness()));
        let Ok(_lock) = files::lock(&path.with_extension("lock")) else {
            return work(self);
        };

        let is_echo = |first: &Answered| {
            first.at + WINDOW.as_millis() as u64 > clock::now()
                && !first.heard_by.iter().any(|heard| heard == via)
        };
        let (mut heard_by, decision) = match store::load(&path).cached().filter(is_echo) {
            Some(first) if origin.moment == Moment::BeforeTool => (
                first.heard_by,
                Decision {
                    stance: first.stance,
                    ..Decision::SILENT
                },
            ),
            Some(first) => (first.heard_by, Decision::SILENT),
            None => {
                self.session = Session::load(&self.event.session);
                (Vec::new(), work(self))
            }
        };
        heard_by.push(via.into());
        let stance = if origin.moment == Moment::BeforeTool {
            decision.stance.clone()
        } else {
            Stance::Proceed
        };
        // If this cannot be stored, the event is answered twice: noisy, but safe.
        let _ = store::save(
            &path,
            &Answered {
                at: clock::now(),
                heard_by,
                stance,
            },
        );
        decision
    }

    /// The same for one event in each of a host's dialects.
    fn likeness(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let event = self.event;
        (
            event.origin.moment,
            &event.agent,
            event.call().map(|call| (&call.id, &call.action)),
        )
            .hash(&mut hasher);
        match &event.body {
            Body::Prompt(text) | Body::Notice(text) => text.hash(&mut hasher),
            Body::SettingsChange(path) => path.hash(&mut hasher),
            _ => {}
        }
        hasher.finish()
    }
}
