//! The `commands` guard: what a shell command, an edit or an MCP tool would destroy.

mod branches;
mod deletion;
mod earlier;
mod edits;
mod files;
mod git;
mod machine;
mod mcp;
mod overwrite;
mod pathspec;
mod refs;
mod sql;
mod stakes;
mod stashes;
mod swept;
mod unread;

use self::earlier::EarlierParts;
pub(super) use self::edits::{can_destroy, check_edits};
pub(super) use self::mcp::check_tool;
use self::stakes::Stakes;
use super::environment::GuardEnv;
use super::implied;
use super::place::MOST_LOOKED_BACK;
use super::report::GuardReport;
use super::rules::{self, Rule};
use crate::outcome::Broken;
use crate::shell::{Call, Script};

/// Something that is to be blocked.
struct Harm {
    rule: Rule,
    /// It reads on from the action: "would delete …".
    what: String,
}

/// One call of a command, with all that is needed to judge it.
struct CommandPart<'a> {
    site: &'a GuardEnv<'a>,
    script: &'a Script,
    call: &'a Call,
    index: usize,
    earlier: &'a EarlierParts,
}

type PartCheck = fn(&CommandPart) -> Result<Vec<Harm>, Broken>;

const PART_CHECKS: [PartCheck; 6] = [
    files::harms,
    git::harms,
    refs::harms,
    |part| Ok(sql::harms(part)),
    machine::harms,
    |part| Ok(undo_harms(part)),
];

pub(super) fn check_command(
    site: &GuardEnv,
    script: &Script,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    unread::check(script, report);
    let mut earlier = EarlierParts::default();
    for (index, call) in script.calls.iter().enumerate() {
        site.in_time()?;
        if only_asks(call) {
            continue;
        }
        let part = CommandPart {
            site,
            script,
            call,
            index,
            earlier: &earlier,
        };
        for check in PART_CHECKS {
            match check(&part) {
                Ok(harms) => {
                    for harm in harms {
                        report.block(&harm.rule, call, &harm.what);
                    }
                }
                // Trouble with one call does not spare the others.
                Err(broken) => report.tried(Err(broken)),
            }
        }
        earlier.note(call, index);
    }
    Ok(())
}

fn only_asks(call: &Call) -> bool {
    call.redirects.is_empty() && call.has("--help -help --version") && !call.has("--")
}

fn undo_harms(part: &CommandPart) -> Vec<Harm> {
    match implied::undone_paths(part.call) {
        Some(paths) if paths.is_empty() => {
            vec![Harm::new(
                rules::UNDO,
                "would take back work that it does not name",
            )]
        }
        _ => Vec::new(),
    }
}

impl Harm {
    fn new(rule: &Rule, what: impl Into<String>) -> Self {
        Self {
            rule: *rule,
            what: what.into(),
        }
    }
}

impl<'a> CommandPart<'a> {
    fn stakes(&self) -> Stakes<'a> {
        Stakes {
            site: self.site,
            put_away: self.earlier.put_away_for(self.call),
            relocations: self.earlier.relocations_for(self.call),
        }
    }

    /// The calls just before this one, the latest first.
    fn calls_before(&self) -> impl Iterator<Item = &'a Call> {
        let before = &self.script.calls[..self.index];
        before.iter().rev().take(MOST_LOOKED_BACK)
    }
}
