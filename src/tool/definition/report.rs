//! A definition's `report`: how to read what the tool prints.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::List;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ReportSpec {
    /// See [`ReportSpec::format`].
    format: Option<ReportFormat>,
    /// Patterns with groups that are named as the fields below. They add to what a format gives.
    pub pattern: List<String>,

    /// Paths to the findings in JSON.
    pub findings: List<String>,
    /// A pattern for what stands before the JSON on each line.
    pub prefix: Option<String>,
    // Paths from a finding. Of several, the first that leads to a value counts.
    pub path: List<String>,
    pub line: List<String>,
    pub column: List<String>,
    /// In bytes from the start of the file, for a report without lines.
    pub offset: List<String>,
    /// The cell of a notebook, from which `line` counts.
    pub cell: List<String>,
    pub severity: List<String>,
    pub rule: List<String>,
    pub message: List<String>,

    /// Which of `line` and `column` start at 0.
    pub from_zero: List<Position>,
    /// Where it names each file that it read: a path into JSON, or else a pattern.
    pub files: Option<String>,
    /// Where it names each file that it left out.
    pub ignored_files: Option<String>,
    /// Where it counts the files that it read.
    pub count: Option<String>,
    /// A pattern that the output of a finished check holds.
    pub finished_if: Option<String>,
    /// Patterns for output that shows trouble, whatever the exit code.
    pub broken_if: List<String>,
    /// Changes to the spelling of rules, made in order.
    pub rename: List<Rename>,
    /// What findings mean. The first that fits a finding counts.
    pub classes: List<Class>,
    pub error_rules: Option<RuleQuery>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ReportFormat {
    Lines,
    Pattern,
    Json,
    Sarif,
    Checkstyle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Position {
    Line,
    Column,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rename {
    /// A pattern.
    pub from: String,
    /// May hold `$1`.
    pub to: String,
}

/// The findings whose fields each match one of the wildcards that are given for it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Class {
    #[serde(default)]
    pub rule: List<String>,
    #[serde(default)]
    pub severity: List<String>,
    #[serde(default)]
    pub message: List<String>,
    #[serde(default)]
    pub path: List<String>,
    #[serde(default)]
    pub line: List<String>,
    /// The run's exit code.
    pub exit: Option<i32>,
    pub is: Meaning,
    /// The rule under which they are reported.
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Meaning {
    /// The file does not parse, which hides whatever else is wrong with it.
    Syntax,
    Error,
    Warning,
    /// It says nothing against the code.
    Noise,
    /// The file is not for this tool.
    Ignored,
    /// The tool or its config is at fault.
    Broken,
}

/// A command that lists the rules whose warnings count as errors.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RuleQuery {
    pub run: Vec<String>,
    /// Its first group is a rule, without any plugin's prefix.
    pub pattern: String,
}

impl ReportSpec {
    /// The one that is given, or else what the other keys imply.
    pub(crate) fn format(&self) -> ReportFormat {
        match self.format {
            Some(format) => format,
            None if !self.findings.is_empty() => ReportFormat::Json,
            None if !self.pattern.is_empty() => ReportFormat::Pattern,
            None => ReportFormat::Lines,
        }
    }

    pub(crate) fn first_line(&self) -> u32 {
        u32::from(!self.from_zero.contains(&Position::Line))
    }

    pub(crate) fn first_column(&self) -> u32 {
        u32::from(!self.from_zero.contains(&Position::Column))
    }
}

/// `report = "sarif"` stands for `report = { format = "sarif" }`.
pub(super) fn named_or_spelt_out<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<ReportSpec>, D::Error> {
    let table = match Value::deserialize(deserializer)? {
        Value::String(format) => json!({ "format": format }),
        table => table,
    };
    serde_json::from_value(table)
        .map(Some)
        .map_err(Error::custom)
}
