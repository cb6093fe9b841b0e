//! Every path in hookd's state, how long it is kept, and whether it is the user's data or a cache.
//!
//! Nothing else joins a name onto the state folder, so nothing there is without a lifetime.

mod expiry;
mod project_folder;

use std::io;
use std::path::PathBuf;

pub(crate) use self::expiry::{expire, expire_daily};
pub(crate) use self::project_folder::{Location, former_identity, project_folder, record_location};
use crate::base::dirs;

/// A file or folder at the top of the state folder.
pub(crate) struct Shared {
    name: &'static str,
    lifetime: Lifetime,
}

/// A file or folder that each work tree has for itself.
pub(crate) struct PerProject {
    name: &'static str,
    lifetime: Lifetime,
}

#[derive(Clone, Copy)]
enum Lifetime {
    /// It carries a format version, later releases read it, and the module that writes it bounds
    /// its size. That of a work tree goes some time after the work tree does.
    UsersData,
    /// A cache that goes when it has not been written for this many days.
    Cache { days: u64 },
    /// A folder of caches, each of which goes when it has not been written for this many days.
    Caches { days: u64 },
    /// A lock, or something small that running processes count on. Its own module removes it.
    InUse,
}

/// Long enough for a session to be resumed after a week off.
const SESSION: Lifetime = Lifetime::Caches { days: 10 };
/// What one event or command leaves behind if it is killed.
const LEFTOVERS: Lifetime = Lifetime::Caches { days: 2 };
/// Large, and only a matter of time to make again.
const BULKY: Lifetime = Lifetime::Caches { days: 14 };
/// Small, and worth having after a long break.
const SMALL_FILES: Lifetime = Lifetime::Caches { days: 90 };
const SMALL_FILE: Lifetime = Lifetime::Cache { days: 90 };

const fn shared(name: &'static str, lifetime: Lifetime) -> Shared {
    Shared { name, lifetime }
}

const fn per_project(name: &'static str, lifetime: Lifetime) -> PerProject {
    PerProject { name, lifetime }
}

/// The repositories whose code may run.
pub(crate) const TRUST: Shared = shared("trust", Lifetime::UsersData);
/// For each repository, the PATH with which a person typed `init` or `trust` there.
pub(crate) const SEARCH_PATHS: Shared = shared("paths", Lifetime::UsersData);
/// The copy of hookd that registrations name, when it was run from a package's cache.
pub(crate) const PROGRAM: Shared = shared("bin", Lifetime::UsersData);
/// The loop's work trees, as `PROJECT/SLOT`.
pub(crate) const WORK_TREES: Shared = shared("worktrees", Lifetime::InUse);
/// The resident ESLint workers.
pub(crate) const WORKERS: Shared = shared("workers", Lifetime::InUse);
pub(crate) const SESSIONS: Shared = shared("sessions", SESSION);
/// Events that one registration has answered, for a second registration to see.
pub(crate) const ANSWERED: Shared = shared("heard", LEFTOVERS);
/// The codes for `hookd allow`.
pub(crate) const CONSENT: Shared = shared("consent", LEFTOVERS);
/// The selftest's one-time tokens.
pub(crate) const SELFTEST: Shared = shared("selftest", LEFTOVERS);
/// The homes of agents that hookd runs.
pub(crate) const AGENTS: Shared = shared("agents", BULKY);
pub(crate) const SCRATCH: Shared = shared("scratch", LEFTOVERS);
/// What the hosts' settings held when hookd last accepted them.
pub(crate) const SETTINGS: Shared = shared("settings", SMALL_FILES);
/// A folder for each work tree.
const PROJECTS: Shared = shared("projects", Lifetime::UsersData);
/// Its time says when the state was last cleared of what had expired.
const LAST_EXPIRY: Shared = shared("last-expiry", Lifetime::InUse);

const ALL_SHARED: &[Shared] = &[
    TRUST,
    SEARCH_PATHS,
    PROGRAM,
    WORK_TREES,
    WORKERS,
    SESSIONS,
    ANSWERED,
    CONSENT,
    SELFTEST,
    AGENTS,
    SCRATCH,
    SETTINGS,
    PROJECTS,
    LAST_EXPIRY,
];

/// Its older files and its lock lie beside it.
pub(crate) const JOURNAL: PerProject = per_project("journal.jsonl", Lifetime::UsersData);
pub(crate) const SIGNALS: PerProject = per_project("signals.jsonl", Lifetime::UsersData);
pub(crate) const LOOP: PerProject = per_project("loop", Lifetime::UsersData);
/// Who changed what, what no stop has judged yet, and the copies that undo restores from.
pub(crate) const HISTORY: PerProject = per_project("history", Lifetime::UsersData);
/// The copies of credential files that a step destroyed.
pub(crate) const LOST_CREDENTIALS: PerProject =
    per_project("history/credentials", Lifetime::Caches { days: 1 });
/// A folder of notes for each session.
pub(crate) const TURNS: PerProject = per_project("turns", SESSION);
/// Copies of the project with other content.
pub(crate) const CHECKOUTS: PerProject = per_project("mirror", BULKY);
/// The tools' incremental state.
pub(crate) const TOOL_CACHES: PerProject = per_project("types", BULKY);
/// Where tools were found.
pub(crate) const TOOLS: PerProject = per_project("tools", SMALL_FILES);
pub(crate) const PROOFS: PerProject = per_project("proofs", SMALL_FILES);
/// Names the process that proves hooks after a session's start. Its lock lies beside it.
pub(crate) const PROVER: PerProject = per_project("prover", SMALL_FILES);
/// The failures that a turn ended with.
pub(crate) const KNOWN_FAILURES: PerProject = per_project("red.json", SMALL_FILE);
pub(crate) const GATE_MEMORY: PerProject = per_project("gate.json", SMALL_FILE);
pub(crate) const GATE_LOCK: PerProject = per_project("gate.lock", Lifetime::InUse);
/// The canaries that a selftest has put in the work tree.
pub(crate) const PLANTED: PerProject = per_project("planted.json", Lifetime::InUse);
pub(crate) const SELFTEST_LOCK: PerProject = per_project("selftest.lock", Lifetime::InUse);
pub(crate) const REPORT: PerProject = per_project("report.html", SMALL_FILE);
/// Where the work tree is, by which its state follows a move and expires after a removal.
const LOCATION: PerProject = per_project("location.json", Lifetime::UsersData);

const ALL_PER_PROJECT: &[PerProject] = &[
    JOURNAL,
    SIGNALS,
    LOOP,
    HISTORY,
    LOST_CREDENTIALS,
    TURNS,
    CHECKOUTS,
    TOOL_CACHES,
    TOOLS,
    PROOFS,
    PROVER,
    KNOWN_FAILURES,
    GATE_MEMORY,
    GATE_LOCK,
    PLANTED,
    SELFTEST_LOCK,
    REPORT,
    LOCATION,
];

impl Shared {
    /// It may not exist yet: `files::write_private` makes the folders on the way.
    pub(crate) fn path(&self) -> io::Result<PathBuf> {
        let folder = dirs::state().ok_or_else(|| {
            io::Error::other("there is no folder for state: set `HOME` or `HOOKD_HOME`")
        })?;
        Ok(folder.join(self.name))
    }
}

impl PerProject {
    /// Its path in one [`project_folder`].
    pub(crate) fn path_in(&self, project_folder: &std::path::Path) -> PathBuf {
        project_folder.join(self.name)
    }
}
