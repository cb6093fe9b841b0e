//! One event, and all that follows from how it reached hookd.

use std::path::Path;
use std::time::Instant;

use super::selftest_channel::SelftestChannel;
use crate::base::env;
use crate::event::{Event, Host};
use crate::policy::Trust;
use crate::project::Project;
use crate::turn::{Actor, AgentId, Session};

pub(crate) struct Request<'a> {
    pub event: &'a Event,
    /// The registration's name for itself.
    pub via: Option<&'a str>,
    pub started: Instant,
    /// Set when the event is the selftest's.
    pub selftest: Option<SelftestChannel>,
}

impl<'a> Request<'a> {
    pub(super) fn new(event: &'a Event, via: Option<&'a str>, started: Instant) -> Self {
        Self {
            event,
            via,
            started,
            selftest: SelftestChannel::claim(),
        }
    }

    /// When the whole event must be answered.
    pub(super) fn deadline(&self) -> Instant {
        self.started + self.event.origin.moment.deadline()
    }

    /// The project in which the agent stands.
    pub(super) fn cwd_project(&self) -> Project {
        Project::of_folder(&self.event.cwd)
    }

    /// The project of a path whose links are resolved.
    pub(super) fn project_of(&self, path: &Path) -> Project {
        Project::around(path).unwrap_or_else(|| self.cwd_project())
    }

    pub(super) fn agent(&self, session: &Session) -> AgentId {
        AgentId {
            session: session.key.clone(),
            subagent: self.event.agent.clone(),
        }
    }

    pub(super) fn actor(&self, session: &Session) -> Actor {
        let host = self.event.origin.host;
        // Another host that was started from Claude Code has the variable too. One that is no
        // number only leaves the process unknown.
        let client = env::get(env::CLAUDE_PID)
            .filter(|_| host == Host::Claude)
            .and_then(|id| id.parse().ok());
        Actor {
            id: self.agent(session),
            host,
            turn: session.state.turn.clone().unwrap_or_default(),
            was_opened: session.state.was_opened,
            client,
            is_selftest: self.selftest.is_some(),
        }
    }

    /// A host that loaded a project's committed settings already runs that project's code.
    pub(super) fn trust(&self, project: &Project) -> Trust {
        if self.via.is_some_and(|via| via.ends_with("shared"))
            && let Some(folder) =
                env::path(env::CLAUDE_PROJECT_DIR).or(std::env::current_dir().ok())
            && Project::of_folder(&folder).identity() == project.identity()
        {
            return Trust::given();
        }
        Trust::recorded(project)
    }
}
