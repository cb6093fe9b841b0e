//! A report in the tool's own words, whichever format it came in.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Printed {
    pub findings: Vec<PrintedFinding>,
    /// `None` unless the report is meant to name every file that was read.
    pub files: Option<Vec<String>>,
    pub ignored_files: Vec<String>,
    pub count: Option<usize>,
    /// The report itself is missing, and the findings come from a message of failure.
    pub is_cut_short: bool,
}

/// What is not given is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PrintedFinding {
    pub path: String,
    pub line: String,
    pub column: String,
    pub offset: String,
    pub cell: String,
    pub severity: String,
    pub rule: String,
    pub message: String,
}

impl Printed {
    /// Some tools take it for a failure when all that they are given is excluded.
    pub(super) fn shows_that_nothing_was_read(&self) -> bool {
        self.count == Some(0)
    }
}

impl PrintedFinding {
    /// From a function that gives each field by its name.
    pub(super) fn from_fields(field: impl Fn(&str) -> String) -> Self {
        Self {
            path: field("path"),
            line: field("line"),
            column: field("column"),
            offset: field("offset"),
            cell: field("cell"),
            severity: field("severity"),
            rule: field("rule"),
            message: field("message"),
        }
    }
}
