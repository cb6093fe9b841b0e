//! Who made a change.

use crate::turn::running::RunningStep;
use crate::turn::undo::Doer;

pub(super) enum Maker {
    /// An edit tool, which named the file.
    Editor(Doer),
    /// One of these commands, all of which were running then.
    Commands(Vec<RunningStep>),
    /// Perhaps one of these, which ran in the background or were never heard to end, and perhaps the
    /// person. With none, nobody was seen to make it.
    Unsure(Vec<RunningStep>),
}
