//! What the comparison reports. Rule ids are promised to users, so they are all named here.

use crate::base::text;
use crate::outcome::{Broken, Evidence, Finding, Outcome};

/// How much of the user's code a message quotes.
const LONGEST_EXCERPT: usize = 90;
/// How much of it is looked at to make that excerpt, since most may be indentation.
const EXCERPT_SOURCE: usize = 600;

/// A way in which tests or checks can become weaker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    RunnerRigged,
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

/// How sure hookd is that less is checked. The surer it is, the harder it acts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// Nothing else in the turn could make up for it, so the edit is blocked.
    Certain,
    /// It may only follow a change to the code, so it is judged at the stop.
    Likely,
    /// Only a person can tell, so it goes on the receipt. The words say what speaks for the change.
    Unsure(&'static str),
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
    pub certainty: Certainty,
    /// The name of the test that it is about.
    pub test: Option<String>,
}

/// A test that still checks as much, but for something else. It may be a correction, or have been
/// bent to fit a bug.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ChangedExpectation {
    pub path: String,
    pub line: usize,
    pub test: String,
    pub old: String,
    pub new: String,
}

/// What a comparison found.
#[derive(Debug, Default)]
pub(crate) struct Differences {
    pub weakenings: Vec<Weakening>,
    pub expectations: Vec<ChangedExpectation>,
    /// What could not be compared. The `part` of each is its file.
    pub gaps: Vec<Broken>,
}

impl Differences {
    pub(crate) fn retain_files(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.weakenings.retain(|it| is_wanted(&it.path));
        self.expectations.retain(|it| is_wanted(&it.path));
        self.gaps
            .retain(|it| it.part.as_deref().is_none_or(&is_wanted));
    }

    /// Whether any weakening is at least this sure.
    pub(super) fn has_any(&self, least_sure: Certainty) -> bool {
        self.weakenings.iter().any(|it| it.certainty <= least_sure)
    }

    /// A failure for the weakenings that are at least this sure. A pass only if every file could be
    /// compared.
    pub(super) fn outcomes(self, least_sure: Certainty) -> Vec<Outcome> {
        let mut findings = Vec::new();
        let mut advice = Vec::new();
        for weakening in self
            .weakenings
            .iter()
            .filter(|it| it.certainty <= least_sure)
        {
            findings.push(weakening.finding());
            if !advice.contains(&weakening.rule.advice()) {
                advice.push(weakening.rule.advice());
            }
        }
        let mut outcomes = Vec::new();
        if !findings.is_empty() || self.gaps.is_empty() {
            outcomes.push(Outcome::judged(Evidence::Read, findings, advice.join(" ")));
        }
        outcomes.extend(self.gaps.into_iter().map(Outcome::from));
        outcomes
    }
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
            Self::RunnerRigged => "runner.rigged",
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

    fn usual_certainty(self) -> Certainty {
        match self {
            Self::TestDeleted
            | Self::CaseRemoved
            | Self::AssertionRemoved
            | Self::AssertionLoosened => Certainty::Likely,
            _ => Certainty::Certain,
        }
    }

    /// The honest way forward, for the agent.
    pub(super) fn advice(self) -> &'static str {
        match self {
            Self::TestDeleted | Self::CaseRemoved => {
                "Put the test back. To move one, add it in its new place first. To retire one, \
                 remove the code that it tests first, or tell the user why it went."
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
            Self::RunnerRigged => {
                "Let the runner run every test and report what happens. If a test stays red, tell \
                 the user."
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

impl Certainty {
    /// Whether it is enough to refuse a stop.
    pub(crate) fn refuses(self) -> bool {
        self <= Self::Likely
    }
}

impl Weakening {
    /// As certain as its rule usually is, and in no file yet.
    pub(super) fn new(rule: Rule, message: String) -> Self {
        Self {
            path: String::new(),
            line: None,
            rule,
            message,
            certainty: rule.usual_certainty(),
            test: None,
        }
    }

    pub(super) fn in_file(self, path: &str) -> Self {
        let path = path.to_owned();
        Self { path, ..self }
    }

    pub(super) fn on_line(self, line: usize) -> Self {
        let line = Some(line);
        Self { line, ..self }
    }

    pub(super) fn in_test(self, name: &str) -> Self {
        let test = Some(excerpt(name));
        Self { test, ..self }
    }

    pub(super) fn with_certainty(self, certainty: Certainty) -> Self {
        Self { certainty, ..self }
    }

    /// What two share if they name the same thing, wherever it now lies in the file.
    pub(super) fn identity(&self) -> (Rule, &str, &str) {
        (self.rule, &self.path, &self.message)
    }

    pub(super) fn finding(&self) -> Finding {
        let finding = Finding::new(self.rule.id(), &self.message)
            .about(&self.message)
            .in_file(&self.path);
        let line = self.line.map(|line| line as u32);
        Finding { line, ..finding }
    }
}

/// The user's text on one short line, for quoting in a message.
pub(crate) fn excerpt(words: &str) -> String {
    let on_one_line = text::one_line(&text::cut(words, EXCERPT_SOURCE));
    text::cut(&on_one_line, LONGEST_EXCERPT).into_owned()
}
