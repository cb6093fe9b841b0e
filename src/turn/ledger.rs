//! The one file that holds a work tree's present: its latest checkpoint, whose each uncommitted
//! file is, and what each session owes. It is replaced whole, so a kill leaves the old one or the
//! new. Its size follows the uncommitted files, and not the number of events.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::actor::AgentId;
use crate::base::files;
use crate::event::Host;
use crate::outcome::{Broken, BrokenKind};
use crate::tree::{Checkpoint, Content, TreeEntry};

/// The format of the ledger.
const VERSION: u32 = 1;
/// A ledger at the cap on files is a third of this.
const LARGEST: u64 = 256 << 20;
/// A line of a chain of heirs is one `/clear`. This only guards against a circle.
const MOST_HEIRS: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    v: u32,
    pub checkpoint: Option<Checkpoint>,
    /// The uncommitted files that an agent has had a hand in. All others are the person's.
    pub authors: BTreeMap<String, Authorship>,
    /// By session.
    pub accounts: BTreeMap<String, Account>,
    pub unconfirmed: Vec<Unconfirmed>,
    /// Edits that an agent is about to make, by file.
    pub announced: BTreeMap<String, Announced>,
    pub shelved: Vec<Shelved>,
    /// What agents last left in files outside the project, the oldest first.
    pub left_outside: Vec<(String, Content)>,
    /// The person's uncommitted content that has left its file, the oldest first. It is only known
    /// again by this, and is not kept in the store for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub departed: Vec<(String, Content)>,
    /// The files in which the person's work may have gone into a commit during a turn, each with when
    /// that was seen, the oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub swept: Vec<(String, u64)>,
    /// Counts the changes, so that a stop settles only those that it saw.
    pub sequence: u64,
    /// Changes may have gone unrecorded, since an earlier ledger was lost. The next stop says so.
    pub has_gap: bool,
    /// When the store was last pruned, and how many bytes have been added since.
    pub pruned: u64,
    pub added_bytes: u64,
}

/// Who brought about what is uncommitted in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Authorship {
    pub agents: BTreeSet<AgentId>,
    /// Some part was there without them, or may have been.
    pub with_person: bool,
    /// That part has been replaced, and the person has been told.
    pub was_replaced: bool,
}

/// One session's standing in the work tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Account {
    pub host: Host,
    pub client: Option<u32>,
    /// The latest turn that came to this work tree.
    pub turn: String,
    /// Whether that turn is still going on.
    pub is_open: bool,
    /// See [`Actor::was_opened`](super::Actor::was_opened).
    pub was_opened: bool,
    /// When that turn came, in milliseconds since the epoch.
    pub since: u64,
    /// Its latest event, to the minute.
    pub seen: u64,
    /// The session that carries this one on, as after `/clear`.
    pub heir: Option<String>,
    pub debts: BTreeMap<String, Debt>,
    pub finished_subagents: BTreeSet<String>,
}

/// A change to one file that no stop has judged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Debt {
    pub baseline: Content,
    pub current: Content,
    /// The subagents that changed it, and `None` for the main agent. Empty if nobody was seen to.
    pub agents: BTreeSet<Option<String>>,
    /// Whether it may hold work of this session's that nobody saw being made: that of a command whose
    /// end was never heard, or work that an undo brought back.
    pub is_suspected: bool,
    /// Whether `HEAD` has moved since the baseline, so that a commit may hold a part of the work.
    pub may_be_committed: bool,
    /// A stop has been through it, at which a hook could not run. It gets one more try, along with
    /// the next change that is owed.
    pub awaits_retry: bool,
    /// Whether an edit tool wrote it, and not only commands.
    pub was_typed: bool,
    /// The ledger's count at the latest change.
    pub sequence: u64,
}

/// A change that came while commands were running. It is their agents' once one of them is heard
/// to end. If none ever is, none may have run at all, and the change may be the person's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Unconfirmed {
    pub name: String,
    /// By the step's key.
    pub steps: BTreeMap<String, AgentId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Announced {
    pub agent: AgentId,
    /// A digest of the lines that the file is to hold, where that can be told.
    pub expected: Option<String>,
    /// For a file outside the project, which no checkpoint has.
    pub outside: Option<TreeEntry>,
    /// What will be the agent's [handiwork](super::handiwork) after it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub made: Option<PathBuf>,
}

/// An agent's work that git has taken out of the work tree, to a branch or a stash.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Shelved {
    pub name: String,
    pub at: u64,
    /// The work is the difference between these two.
    pub baseline: Content,
    pub current: Content,
    /// Who owes it, if it was not judged before it went.
    pub debtors: BTreeSet<AgentId>,
    /// The session whose [`Debt::is_suspected`] it was.
    pub suspect: Option<String>,
    pub authorship: Option<Authorship>,
    /// Whether a stop has said that it went unchecked.
    pub was_reported: bool,
}

pub(super) enum StoredLedger {
    Found(Box<Ledger>),
    Missing,
    Damaged,
}

impl Debt {
    /// Whether the file is back to what it was.
    pub(super) fn is_void(&self) -> bool {
        self.baseline == self.current
    }
}

impl Shelved {
    /// Work that nobody owes, and whose authors are not known.
    pub(super) fn new(name: &str, baseline: Content, current: Content) -> Self {
        Self {
            name: name.to_owned(),
            at: crate::base::clock::now(),
            baseline,
            current,
            debtors: BTreeSet::new(),
            suspect: None,
            authorship: None,
            was_reported: false,
        }
    }
}

impl Ledger {
    pub(super) fn load(path: &Path) -> Result<StoredLedger, Broken> {
        #[derive(Deserialize)]
        struct Versioned {
            v: u32,
        }
        let bytes = match files::read_within(path, LARGEST) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => return Ok(StoredLedger::Missing),
            Err(_) => return Ok(StoredLedger::Damaged),
        };
        if let Ok(ledger) = serde_json::from_slice::<Self>(&bytes)
            && ledger.v == VERSION
        {
            return Ok(StoredLedger::Found(Box::new(ledger)));
        }
        match serde_json::from_slice::<Versioned>(&bytes) {
            Ok(stored) if stored.v > VERSION => Err(Broken::new(
                BrokenKind::State,
                format!("a newer hookd wrote `{}`", path.display()),
                "Upgrade hookd.",
            )),
            _ => Ok(StoredLedger::Damaged),
        }
    }

    pub(super) fn save(&mut self, path: &Path) -> io::Result<()> {
        self.v = VERSION;
        files::write_private(path, serde_json::to_vec(self)?)
    }

    pub(super) fn entry(&self, name: &str) -> Option<&TreeEntry> {
        self.checkpoint.as_ref()?.files.get(name)
    }

    /// Whether `session` is `earlier`, or carries it on.
    pub(super) fn continues(&self, session: &str, earlier: &str) -> bool {
        std::iter::successors(Some(earlier), |&key| {
            self.accounts.get(key)?.heir.as_deref()
        })
        .take(MOST_HEIRS)
        .any(|key| key == session)
    }

    /// Whether all that is uncommitted in a file is this agent's work.
    pub(super) fn is_own(&self, name: &str, agent: &AgentId) -> bool {
        let Some(authorship) = self.authors.get(name) else {
            return false;
        };
        self.is_only_by(authorship, agent)
            && !self.unconfirmed.iter().any(|change| change.name == name)
    }

    pub(super) fn is_only_by(&self, authorship: &Authorship, agent: &AgentId) -> bool {
        let mut authors = authorship.agents.iter();
        !authorship.with_person && authors.all(|author| self.answers_for(agent, author))
    }

    /// A main agent answers for its subagents, so their work is its own too.
    pub(super) fn answers_for(&self, agent: &AgentId, author: &AgentId) -> bool {
        author == agent || (agent.is_main() && self.continues(&agent.session, &author.session))
    }

    /// Everything that the present still needs from the store.
    pub(super) fn contents(&self) -> impl Iterator<Item = &Content> {
        let entries = self.checkpoint.iter().flat_map(|it| it.files.values());
        let outside = self.announced.values().flat_map(|it| &it.outside);
        let debts = self.accounts.values().flat_map(|it| it.debts.values());
        let shelved = self.shelved.iter();
        entries
            .chain(outside)
            .map(|entry| &entry.content)
            .chain(debts.flat_map(|debt| [&debt.baseline, &debt.current]))
            .chain(shelved.flat_map(|work| [&work.baseline, &work.current]))
    }
}
