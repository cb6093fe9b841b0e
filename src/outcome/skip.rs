//! Why a check does not apply.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A closed list, so that "could not tell" cannot pose as "does not apply". A limit that was
/// reached, a git that failed and a file that cannot be read are all [`Broken`](super::Broken).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum SkipReason {
    /// Nothing in the subject is this hook's business. The journal leaves it out.
    NothingToCheck,
    /// The project does not use the tool.
    NotUsed,
    /// The project has the tool ignore the file.
    Excluded,
    /// A program wrote the file, or it is somebody else's code.
    Generated,
    /// The file is not in a language that the check reads.
    OtherLanguage,
    /// The file is binary.
    NotText,
    /// The file only becomes its language once it is filled in.
    Template,
    /// The file is a test's input, which may be broken on purpose.
    Fixture,
    /// The file is new and still empty.
    Empty,
    /// The file did not parse before the change either.
    AlreadyInvalid,
    /// The stop will judge it.
    Deferred,
    /// A cheaper check has already refused this stop.
    Waiting,
    /// The agent has been told of this very thing.
    AlreadyTold,
    /// All that was found is allowed by the config or the person, or is not this agent's.
    Allowed { rule: String },
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::NothingToCheck => "there is nothing for it to check",
            Self::NotUsed => "this project does not use it here",
            Self::Excluded => "the project's config has it ignore the file",
            Self::Generated => "the file is generated or vendored",
            Self::OtherLanguage => "the file's language is left to other hooks",
            Self::NotText => "the file is not text",
            Self::Template => "the file is a template",
            Self::Fixture => "the file is a test's input",
            Self::Empty => "the file is new and still empty",
            Self::AlreadyInvalid => "the file did not parse before the change either",
            Self::Deferred => "it is left to the stop",
            Self::Waiting => "it waits until the cheaper checks pass",
            Self::AlreadyTold => "the agent has already been told of this",
            Self::Allowed { rule } => return write!(f, "`{rule}` does not count here"),
        };
        f.write_str(text)
    }
}
