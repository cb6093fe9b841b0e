//! The stages of `hookd plan new`, and the kinds of `hookd plan add`.

use super::{ARCHITECTURE, INTAKE, REQUIREMENTS, TASKS, TECHNOLOGY};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum Stage {
    Intake,
    Requirements,
    Technology,
    Architecture,
    Tasks,
}

impl Stage {
    pub(super) const ALL: [Self; 5] = [
        Self::Intake,
        Self::Requirements,
        Self::Technology,
        Self::Architecture,
        Self::Tasks,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Intake => "intake",
            Self::Requirements => "requirements",
            Self::Technology => "technology",
            Self::Architecture => "architecture",
            Self::Tasks => "tasks",
        }
    }

    /// The file or folder that it writes.
    pub(crate) fn output(self) -> &'static str {
        match self {
            Self::Intake => INTAKE,
            Self::Requirements => REQUIREMENTS,
            Self::Technology => TECHNOLOGY,
            Self::Architecture => ARCHITECTURE,
            Self::Tasks => TASKS,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Addition {
    Feature,
    Bug,
    Refactor,
    Adopt,
}

impl Addition {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Feature => "feature",
            Self::Bug => "bug",
            Self::Refactor => "refactor",
            Self::Adopt => "adopt",
        }
    }
}
