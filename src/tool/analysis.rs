//! What one finished run of a tool has shown.

use std::collections::{BTreeMap, HashSet};

use crate::base::text;
use crate::outcome::{Broken, Finding, Severity};

/// Some rules go on with pages of advice and a picture of the code.
const LONGEST_MESSAGE: usize = 400;

#[derive(Clone, Debug, Default)]
pub(crate) struct Analysis {
    /// Each has a path. One that kept the tool from looking further is `Fatal`.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    /// The files that the tool says are not for it.
    pub ignored: HashSet<String>,
    /// The files that it could not check, through no fault of theirs.
    pub failed: BTreeMap<String, Broken>,
    /// It stopped at the first file that has a finding, so nothing is known of the others.
    pub is_cut_short: bool,
    /// Changed files that it is meant for and did not read, of which the person is to be told.
    pub unread: Vec<String>,
    /// A sentence on why.
    pub unread_because: &'static str,
}

/// What a report shows of the files that were read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Coverage {
    /// Nothing: a clean file and one that was left out look alike.
    #[default]
    Unknown,
    Counted(usize),
    Listed(HashSet<String>),
}

impl Analysis {
    /// Adds that of a run on other files.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.ignored.extend(other.ignored);
        self.failed.extend(other.failed);
        self.coverage = match (std::mem::take(&mut self.coverage), other.coverage) {
            (Coverage::Counted(0), more) => more,
            (Coverage::Counted(ours), Coverage::Counted(more)) => Coverage::Counted(ours + more),
            (Coverage::Listed(mut ours), Coverage::Listed(more)) => {
                ours.extend(more);
                Coverage::Listed(ours)
            }
            _ => Coverage::Unknown,
        };
    }

    /// That of no run at all, to [absorb](Self::absorb) others into.
    pub(crate) fn of_nothing() -> Self {
        Self {
            coverage: Coverage::Counted(0),
            ..Self::default()
        }
    }

    pub(crate) fn findings_in<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Finding> {
        let findings = self.findings.iter();
        findings.filter(move |finding| finding.path.as_deref() == Some(name))
    }
}

/// A finding with its message on one line.
pub(super) fn finding(rule: &str, message: &str, severity: Severity) -> Finding {
    let first_paragraph = message.split("\n\n").next().unwrap_or(message);
    let message = text::one_line(first_paragraph);
    Finding::new(text::one_line(rule), text::cut(&message, LONGEST_MESSAGE)).with_severity(severity)
}
