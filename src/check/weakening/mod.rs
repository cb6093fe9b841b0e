//! Edits that make tests or checks weaker.
//!
//! [`compare`] is pure: it compares the old and new text of a set of files, and says how sure each
//! difference is. [`suite`] does so for tests, [`config`] for configs and scripts, [`suppression`]
//! for file-wide directives and [`rigging`] for a runner's plugins. [`hook`] acts on what is certain
//! or likely, and the receipt shows the rest.

mod change;
mod commits;
mod committed;
mod compare;
mod config;
mod finding;
mod hook;
mod lang;
mod model;
mod read;
mod reverts;
mod rigging;
mod suite;
mod suppression;
mod syntax;
#[cfg(test)]
mod tests;
mod work;

pub(crate) use self::change::FileChange;
pub(crate) use self::commits::between_commits;
pub(crate) use self::compare::reads;
pub(crate) use self::finding::{Certainty, Differences, Rule, Weakening, excerpt};
pub(crate) use self::hook::WeakeningCheck;
pub(crate) use self::read::test_names;
pub(crate) use self::syntax::lexer::{LineStarts, lex};
pub(crate) use self::syntax::tokens::spell;
pub(crate) use self::work::Work;
