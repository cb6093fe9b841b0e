//! The audit of other people's hooks: can each fire, does it start, and is it heard when it
//! objects?
//!
//! Reading the settings starts no hook. Only [`Audited::run`] does, in a copy of the project.

mod canaries;
mod checkers;
mod reading;
mod scratch;
mod trial;

use serde::Serialize;

use self::reading::Reading;
pub(crate) use self::scratch::ScratchCopy;
use self::trial::Trial;
use crate::host::foreign::{self, Flaw, ForeignHook};
use crate::outcome::Broken;
use crate::project::Project;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Liveness {
    /// It can never fire, or does not start.
    Dead,
    /// It objected in a form that its host drops.
    Unheard,
    /// It accepted everything: right for a formatter or a log, and dead for a check.
    Silent,
    Untried,
    /// It objected to a canary and not to its twin, in a form that its host obeys.
    Proven,
}

/// One hook, and what is known of it so far.
pub(crate) struct Audited {
    pub hook: ForeignHook,
    pub result: Liveness,
    pub detail: String,
    /// Set exactly when something is wrong with it.
    pub fix: Option<String>,
}

/// Every hook in the hosts' settings that is not hookd's, judged by reading alone.
pub(crate) fn read(project: &Project) -> Vec<Audited> {
    let mut audited = Vec::new();
    for hook in foreign::hooks(project) {
        let reading = match hook.fault.clone() {
            Some(flaw) => Reading::Dead(flaw),
            None => reading::read_command(&hook, &project.root),
        };
        let mut entry = Audited {
            hook,
            result: Liveness::Untried,
            detail: String::new(),
            fix: None,
        };
        match reading {
            Reading::Dead(flaw) => entry.find_wrong(Liveness::Dead, flaw),
            Reading::Doubt(doubt) => entry.detail = doubt,
            Reading::Fine => {
                "nothing in its entry keeps it from starting".clone_into(&mut entry.detail)
            }
        }
        audited.push(entry);
    }
    audited
}

impl Audited {
    /// Whether [`Audited::run`] has anything to send it.
    pub(crate) fn can_be_tried(&self) -> bool {
        self.result == Liveness::Untried && trial::why_not(&self.hook).is_none()
    }

    /// Sends it canaries, if it is on edits or commands and was not found dead by reading.
    pub(crate) fn run(&mut self, copy: &ScratchCopy) -> Result<(), Broken> {
        if !self.can_be_tried() {
            return Ok(());
        }
        match trial::run(&self.hook, copy)? {
            Trial::Proven(detail) => self.find(Liveness::Proven, detail),
            Trial::Undecided(detail) => self.find(Liveness::Untried, detail),
            Trial::Accepting(detail) => self.find(Liveness::Silent, detail),
            Trial::AcceptingCheck(flaw) => self.find_wrong(Liveness::Silent, flaw),
            Trial::Unheard(flaw) => self.find_wrong(Liveness::Unheard, flaw),
            Trial::Dead(flaw) => self.find_wrong(Liveness::Dead, flaw),
        }
        Ok(())
    }

    /// Why no canary is sent to it, if that is so.
    pub(crate) fn why_untried(&self) -> Option<&'static str> {
        if self.result == Liveness::Untried {
            trial::why_not(&self.hook)
        } else {
            None
        }
    }

    fn find(&mut self, result: Liveness, detail: String) {
        self.result = result;
        self.detail = detail;
    }

    fn find_wrong(&mut self, result: Liveness, flaw: Flaw) {
        self.find(result, flaw.cause);
        self.fix = Some(flaw.fix);
    }
}
