//! One piece of advice, and how urgent it is.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Priority {
    Critical,
    High,
    Medium,
}

impl Priority {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::High => "high",
            Self::Medium => "medium",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Recommendation {
    pub priority: Priority,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub message: String,
}

impl Recommendation {
    pub(crate) fn new(priority: Priority, kind: &'static str, message: String) -> Self {
        Self {
            priority,
            kind,
            message,
        }
    }
}
