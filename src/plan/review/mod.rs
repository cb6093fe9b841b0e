//! Independent review: fresh, read-only agents, each in a checkout of its own, who do not see each
//! other. All must pass, and one objection is real.

mod round;
mod subject;
mod verdict;

pub(crate) use self::round::{Opinion, Round};
pub(super) use self::round::{ask, job, side_by_side, withheld_section};
pub(crate) use self::subject::{ReviewRequest, run};
pub(crate) use self::verdict::ReviewVerdict;
