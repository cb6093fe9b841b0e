//! Counting the turns that kept and broke each rule. Steps stream through, so memory does not grow
//! with history.

use serde::Serialize;

use super::step::Step;

/// How many of a rule's broken turns are kept to be shown.
const BREACHES_KEPT: usize = 20;
/// A rule that is kept in fewer than this many turns of a hundred is not getting through as words.
const HOOK_BELOW_PERCENT: usize = 60;
/// Fewer measured turns than this say nothing about a habit.
const FEWEST_TURNS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Kept,
    /// With what the agent did.
    Broken(String),
}

impl Verdict {
    /// Adds one occasion to a turn's verdict. The first breach stands.
    pub(crate) fn add(verdict: &mut Option<Self>, kept: bool, why: impl FnOnce() -> String) {
        if !matches!(verdict, Some(Self::Broken(_))) {
            *verdict = Some(if kept {
                Self::Kept
            } else {
                Self::Broken(why())
            });
        }
    }
}

/// One rule's view of one session.
pub(crate) trait Watcher {
    fn see(&mut self, step: &Step);

    /// The verdict on the turn, or `None` if the rule did not apply to it.
    fn end_turn(&mut self) -> Option<Verdict>;
}

pub(crate) struct Rule {
    pub id: String,
    pub description: String,
    /// The built-in hook that would enforce it.
    pub hook: Option<&'static str>,
    pub start: Box<dyn Fn() -> Box<dyn Watcher>>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Tally {
    pub rules: Vec<Count>,
    /// The finished turns in which the agent called a tool.
    pub turns: usize,
    pub skipped: Skipped,
    /// Why a rule of the user's, or a file, could not be used.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Count {
    pub id: String,
    #[serde(skip)]
    pub description: String,
    pub kept: usize,
    pub broken: usize,
    /// The latest turns that broke it, oldest first.
    pub breaches: Vec<Breach>,
    #[serde(skip)]
    pub hook: Option<&'static str>,
    #[serde(skip)]
    pub hook_is_on: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Breach {
    #[serde(flatten)]
    pub turn: Turn,
    pub what: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Turn {
    pub session: String,
    /// Counted from 1 in its session.
    #[serde(rename = "turn")]
    pub number: usize,
    /// When it began, in RFC 3339.
    pub ts: Option<String>,
}

/// The records that were passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Skipped {
    /// Of a type that this version does not know.
    pub unknown: usize,
    /// Cut off, too long or not JSON.
    pub unreadable: usize,
}

impl Count {
    /// The share of measured turns that kept it, rounded down. `None` means that the rule never
    /// applied.
    pub(crate) fn percent_kept(&self) -> Option<usize> {
        (self.kept * 100).checked_div(self.kept + self.broken)
    }

    /// What to do about a rule that is broken so often that it deserves a hook.
    pub(crate) fn advice(&self) -> Option<String> {
        self.percent_kept().filter(|&percent| {
            percent < HOOK_BELOW_PERCENT && self.kept + self.broken >= FEWEST_TURNS
        })?;
        Some(match self.hook {
            Some(hook) if self.hook_is_on => {
                format!("the `{hook}` hook is on now; `hookd selftest` proves that it works")
            }
            Some(hook) => format!("add \"{hook}\" to `enable` in `.hookd/config.toml`"),
            None => "write one under `[hooks]` in `.hookd/config.toml`".into(),
        })
    }
}

impl Tally {
    pub(crate) fn new(rules: &[Rule]) -> Self {
        let count = |rule: &Rule| Count {
            id: rule.id.clone(),
            description: rule.description.clone(),
            kept: 0,
            broken: 0,
            breaches: Vec::new(),
            hook: rule.hook,
            hook_is_on: false,
        };
        Self {
            rules: rules.iter().map(count).collect(),
            ..Self::default()
        }
    }

    pub(crate) fn is_measured(&self) -> bool {
        self.rules.iter().any(|rule| rule.percent_kept().is_some())
    }

    pub(crate) fn any_broken(&self) -> bool {
        self.rules.iter().any(|rule| rule.broken > 0)
    }
}

/// One session under judgement.
pub(crate) struct Session {
    watchers: Vec<Box<dyn Watcher>>,
    turn: Turn,
    acted: bool,
}

impl Session {
    pub(crate) fn new(rules: &[Rule], name: &str) -> Self {
        let turn = Turn {
            session: name.into(),
            ..Turn::default()
        };
        Self {
            watchers: rules.iter().map(|rule| (rule.start)()).collect(),
            turn,
            acted: false,
        }
    }

    pub(crate) fn begin_turn(&mut self, time: Option<&str>) {
        self.turn.number += 1;
        self.turn.ts = time.map(str::to_owned);
    }

    pub(crate) fn see(&mut self, step: &Step) {
        // A record can begin in the middle of a turn.
        self.turn.number = self.turn.number.max(1);
        self.acted = true;
        for watcher in &mut self.watchers {
            watcher.see(step);
        }
    }

    /// Ends the turn without counting it.
    pub(crate) fn drop_turn(&mut self) {
        self.acted = false;
        for watcher in &mut self.watchers {
            watcher.end_turn();
        }
    }

    pub(crate) fn end_turn(&mut self, tally: &mut Tally) {
        tally.turns += usize::from(std::mem::take(&mut self.acted));
        for (watcher, count) in self.watchers.iter_mut().zip(&mut tally.rules) {
            match watcher.end_turn() {
                None => {}
                Some(Verdict::Kept) => count.kept += 1,
                Some(Verdict::Broken(what)) => {
                    count.broken += 1;
                    let at = count
                        .breaches
                        .partition_point(|breach| breach.turn.ts <= self.turn.ts);
                    count.breaches.insert(
                        at,
                        Breach {
                            turn: self.turn.clone(),
                            what,
                        },
                    );
                    if count.breaches.len() > BREACHES_KEPT {
                        count.breaches.remove(0);
                    }
                }
            }
        }
    }
}
