//! What the iterations of a diagnosis are.

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Unit {
    /// One that an improve folder's signals number.
    Iteration,
    /// A turn in the journal.
    Turn,
}

impl Unit {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Iteration => "iteration",
            Self::Turn => "turn",
        }
    }
}
