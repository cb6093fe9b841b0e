//! One thing that a check found, and what makes two such things the same.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::digest;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// Below the project's root with forward slashes, or absolute if it lies outside.
    pub path: Option<String>,
    /// From 1.
    pub line: Option<u32>,
    /// From 1.
    pub column: Option<u32>,
    /// What `allow` in the config goes by.
    pub rule: String,
    pub message: String,
    pub severity: Severity,
    /// Stands in for the message in the finding's identity, where the message would not do: a
    /// test's name, say, since what the test prints varies between runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The part of its check that found it, named as [`Broken::part`](super::Broken::part) would.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    #[serde(default)]
    pub age: Age,
}

/// Whether a finding was there before the agent's changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Age {
    #[default]
    New,
    /// Its check has no baseline. Once a turn has ended with it, it blocks no other until it has
    /// passed.
    Unknown,
    /// The baseline has it too. It refuses one stop, since mending it may have been the task.
    Old,
}

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// The file does not parse.
    Fatal,
    Error,
    Warning,
}

/// What two findings share if they are the same one. It outlasts edits that only move the finding
/// within its file. "New", a person's consent and known failures all go by it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct FindingId {
    pub path: Option<String>,
    /// A digest of the rule and of what was said. To follow a file that was renamed, compare this
    /// alone.
    pub fault: String,
}

impl Finding {
    /// An error that is in no file.
    pub(crate) fn new(rule: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            path: None,
            line: None,
            column: None,
            rule: rule.into(),
            message: message.into(),
            severity: Severity::Error,
            subject: None,
            part: None,
            age: Age::New,
        }
    }

    pub(crate) fn in_file(self, path: impl Into<String>) -> Self {
        Self {
            path: Some(path.into()),
            ..self
        }
    }

    pub(crate) fn at(self, line: u32, column: u32) -> Self {
        Self {
            line: Some(line),
            column: Some(column),
            ..self
        }
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn with_age(self, age: Age) -> Self {
        Self { age, ..self }
    }

    /// Sets its [`subject`](Self::subject).
    pub(crate) fn about(self, subject: impl Into<String>) -> Self {
        Self {
            subject: Some(subject.into()),
            ..self
        }
    }

    pub(crate) fn id(&self) -> FindingId {
        let said = match &self.subject {
            Some(subject) => subject.clone(),
            None if self.line.is_some() => without_numbers(&self.message),
            None => self.message.clone(),
        };
        FindingId {
            path: self.path.clone(),
            fault: digest::of_all([&self.rule, &said]),
        }
    }
}

/// A message about a line quotes line numbers and lengths, which drift while the fault stays.
fn without_numbers(message: &str) -> String {
    message
        .split_inclusive(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .map(|word| word.trim_start_matches(|letter: char| letter.is_ascii_digit()))
        .collect()
}

/// `path:line:column rule message`
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            f.write_str(path)?;
            if let Some(line) = self.line {
                write!(f, ":{line}")?;
                if let Some(column) = self.column {
                    write!(f, ":{column}")?;
                }
            }
            f.write_str(" ")?;
        }
        write!(f, "{} {}", self.rule, self.message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_that_only_moved_is_the_same_one() {
        let on_line = |line: u32| {
            Finding::new("F811", format!("`a` is redefined from line {line}"))
                .in_file("a.py")
                .at(line + 1, 1)
        };
        assert_eq!(on_line(3).id(), on_line(40).id());
    }

    #[test]
    fn findings_of_one_rule_in_one_file_differ_by_what_they_say() {
        let skipped = |test: &str| Finding::new("test.skipped", test).in_file("a.py");
        assert_ne!(skipped("case 1").id(), skipped("case 2").id());
    }

    #[test]
    fn a_subject_outlasts_the_message() {
        let failed = |output: &str| Finding::new("test", output).about("test_price");
        assert_eq!(failed("in 0.1s").id(), failed("in 0.2s").id());
    }
}
