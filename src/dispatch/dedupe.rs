//! One event, heard through two registrations, is answered once.
//!
//! Honest repeats can be byte-identical, so looks alone prove nothing. An event is an echo only if a
//! *different* registration has just answered its like, and this one has not yet been counted
//! against that answer.
//!
//! Whenever state fails here, the event is answered by both: noisy, but safe.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::request::Request;
use crate::base::{clock, files, store};
use crate::event::{Body, Event, Host, Moment};
use crate::outcome::{Decision, Stance};
use crate::state;
use crate::turn::Session;

/// Some hosts run their hooks one after another, with other people's in between.
const WINDOW: Duration = Duration::from_mins(2);

pub(super) enum Claim {
    /// Another registration has answered. A denial is repeated, since hosts differ in whose reply
    /// wins.
    Answered(Decision),
    Ours(TurnToAnswer),
}

/// While this lives, the other registration waits for the answer.
#[derive(Default)]
pub(super) struct TurnToAnswer(Option<SharedAnswer>);

struct SharedAnswer {
    path: PathBuf,
    heard_by: Vec<String>,
    is_before_tool: bool,
    _lock: File,
}

#[derive(Serialize, Deserialize)]
struct StoredAnswer {
    at: u64,
    heard_by: Vec<String>,
    stance: Stance,
}

pub(super) fn claim(request: &Request, session: &mut Session) -> Claim {
    let alone = Claim::Ours(TurnToAnswer::default());
    let origin = &request.event.origin;
    let via = match request.via {
        _ if request.selftest.is_some() => return alone,
        Some(via) => via,
        // Claude Code itself runs identical commands once, and without their arguments all of
        // hookd's are identical.
        None if origin.host == Host::Claude => return alone,
        None => "bare",
    };
    // A second registration shows itself at the first event. While there is none, this costs nothing.
    let is_opening = matches!(origin.moment, Moment::SessionStart | Moment::Prompt);
    if session.state.vias == [via] && !is_opening {
        return alone;
    }
    claim_shared(request, session, via).unwrap_or(alone)
}

fn claim_shared(request: &Request, session: &mut Session, via: &str) -> io::Result<Claim> {
    let event = request.event;
    if !session.state.vias.iter().any(|known| known == via) {
        session.update(|state| {
            state.vias.retain(|known| known != via);
            state.vias.push(via.into());
        })?;
    }
    let folder = state::ANSWERED.path()?.join(&session.key);
    if event.origin.moment == Moment::Prompt {
        files::expire(&folder, Moment::Stop.registered_timeout() + WINDOW);
    }
    let path = folder.join(format!("{:016x}.json", likeness(event)));
    let lock = files::lock_before(&path.with_extension("lock"), Some(request.deadline()))?;
    let mut shared = SharedAnswer {
        heard_by: vec![via.to_owned()],
        is_before_tool: event.origin.moment == Moment::BeforeTool,
        _lock: lock.ok_or(io::ErrorKind::TimedOut)?,
        path,
    };
    let first = store::load::<StoredAnswer>(&shared.path).cached();
    let Some(first) = first.filter(|first| first.is_echoed_by(via)) else {
        // The other registration may have changed it while this one waited.
        *session = Session::load(&event.session);
        return Ok(Claim::Ours(TurnToAnswer(Some(shared))));
    };
    shared.heard_by.extend(first.heard_by);
    let decision = Decision {
        stance: first.stance,
        ..Decision::SILENT
    };
    TurnToAnswer(Some(shared)).finish(&decision);
    Ok(Claim::Answered(decision))
}

impl TurnToAnswer {
    pub(super) fn finish(self, decision: &Decision) {
        let Some(shared) = self.0 else {
            return;
        };
        let answer = StoredAnswer {
            at: clock::now(),
            heard_by: shared.heard_by,
            stance: if shared.is_before_tool {
                decision.stance.clone()
            } else {
                Stance::Proceed
            },
        };
        // See the top of the file.
        let _ = store::save_in_place(&shared.path, &answer);
    }
}

impl StoredAnswer {
    fn is_echoed_by(&self, via: &str) -> bool {
        self.at + WINDOW.as_millis() as u64 > clock::now()
            && !self.heard_by.iter().any(|heard| heard == via)
    }
}

/// The same for one event in each of a host's dialects.
fn likeness(event: &Event) -> u64 {
    let mut hasher = DefaultHasher::new();
    event.origin.moment.hash(&mut hasher);
    event.agent.hash(&mut hasher);
    match &event.body {
        Body::Prompt(text) | Body::Notice(text) => text.hash(&mut hasher),
        Body::SettingsChange(path) => path.hash(&mut hasher),
        Body::BeforeTool(call) | Body::AfterTool(call, _) => {
            call.id.hash(&mut hasher);
            call.action.hash(&mut hasher);
        }
        _ => {}
    }
    hasher.finish()
}
