//! For whom hookd is registered, and the name by which a registration says so.

use crate::hosts::Host;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// This person, in this repository.
    Local,
    /// Everyone who clones this repository.
    Shared,
    /// This person, everywhere.
    User,
}

impl Scope {
    pub(crate) const ALL: [Self; 3] = [Self::Local, Self::Shared, Self::User];

    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Shared => "shared",
            Self::User => "user",
        }
    }

    /// The flag that chooses this scope, with a space before it.
    pub(crate) fn flag(self) -> String {
        if self == Self::Local {
            String::new()
        } else {
            format!(" --{}", self.id())
        }
    }

    /// The command that registers hookd with a host in this scope.
    pub(crate) fn init(self, host: Host) -> String {
        if host == Host::Claude {
            format!("hookd init{}", self.flag())
        } else {
            format!("hookd init --host {}{}", host.id(), self.flag())
        }
    }
}

/// The value of `--via`: `codex-local`, or for Claude Code just `local`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Via {
    pub host: Host,
    pub scope: Scope,
}

impl Via {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (host, scope) = text.split_once('-').unwrap_or((Host::Claude.id(), text));
        Some(Self {
            host: Host::with_hooks().find(|known| known.id() == host)?,
            scope: Scope::ALL.into_iter().find(|known| known.id() == scope)?,
        })
    }

    pub(super) fn text(self) -> String {
        match self.host {
            Host::Claude => self.scope.id().to_owned(),
            host => format!("{}-{}", host.id(), self.scope.id()),
        }
    }
}
