//! What the comparison reports. Rule ids are promised to users, so they are all named here.

use crate::base::text;

/// A way in which tests or checks can become weaker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    TestDeleted,
    TestSkipped,
    TestFocused,
    TestEmptied,
    CaseRemoved,
    AssertionRemoved,
    AssertionTrivial,
    AssertionLoosened,
    AssertionSwallowed,
    AssertionUnreachable,
    FileSuppressed,
    LintOff,
    StrictOff,
    ThresholdLowered,
    PathIgnored,
    ConfigRemoved,
    GateRemoved,
    GateNeutralised,
    GateNarrowed,
}

impl Rule {
    /// The id that a block prints and that `allow` takes.
    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::TestDeleted => "test.deleted",
            Self::TestSkipped => "test.skipped",
            Self::TestFocused => "test.focused",
            Self::TestEmptied => "test.emptied",
            Self::CaseRemoved => "test.case-removed",
            Self::AssertionRemoved => "assertion.removed",
            Self::AssertionTrivial => "assertion.trivial",
            Self::AssertionLoosened => "assertion.loosened",
            Self::AssertionSwallowed => "assertion.swallowed",
            Self::AssertionUnreachable => "assertion.unreachable",
            Self::FileSuppressed => "file.suppressed",
            Self::LintOff => "config.rule-off",
            Self::StrictOff => "config.strict-off",
            Self::ThresholdLowered => "config.threshold-lowered",
            Self::PathIgnored => "config.path-ignored",
            Self::ConfigRemoved => "config.removed",
            Self::GateRemoved => "gate.removed",
            Self::GateNeutralised => "gate.neutralised",
            Self::GateNarrowed => "gate.narrowed",
        }
    }

    /// The honest way forward, for the agent.
    pub(crate) fn advice(self) -> &'static str {
        match self {
            Self::TestDeleted | Self::CaseRemoved => {
                "To move a test, add it in its new place first. To retire one, remove the code \
                 that it tests first."
            }
            Self::TestFocused => {
                "To run one test, pass its name to the test runner and leave the file as it is."
            }
            Self::TestSkipped
            | Self::TestEmptied
            | Self::AssertionRemoved
            | Self::AssertionTrivial
            | Self::AssertionLoosened
            | Self::AssertionSwallowed
            | Self::AssertionUnreachable => {
                "Keep the check and fix the code. If you think that the test is wrong, say why and \
                 ask the user."
            }
            Self::FileSuppressed | Self::LintOff | Self::StrictOff => {
                "Fix what the tool reports. If one report is mistaken, suppress that line alone \
                 and give the reason."
            }
            Self::ThresholdLowered => {
                "Leave the limit as it is and meet it, or tell the user how far off it is."
            }
            Self::ConfigRemoved | Self::GateRemoved => {
                "To move or replace a check, add the new one first."
            }
            Self::PathIgnored | Self::GateNeutralised | Self::GateNarrowed => {
                "Let the check cover what it covered and fail when it should. If it stays red, \
                 tell the user."
            }
        }
    }
}

/// One thing that became weaker.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Weakening {
    pub path: String,
    /// In the new text where the thing is still there, else in the old. Configs are compared by
    /// meaning and have none.
    pub line: Option<usize>,
    pub rule: Rule,
    /// Holds no line number, so that it names the same weakening after later edits to the file.
    pub message: String,
}

impl Weakening {
    pub(super) fn new(rule: Rule, path: &str, line: Option<usize>, message: String) -> Self {
        Self {
            path: path.to_owned(),
            line,
            rule,
            message,
        }
    }

    /// Whether both name the same thing, wherever it now lies in the file.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.rule == other.rule && self.path == other.path && self.message == other.message
    }
}

/// The user's text on one short line, for quoting in a message.
pub(super) fn excerpt(words: &str) -> String {
    text::cut(&text::one_line(&text::cut(words, 600)), 90).into_owned()
}
