//! Reading a command line without running it.

use crate::event::Dialect;

pub struct Script(Vec<String>);

pub fn parse(text: &str, _: Dialect) -> Script {
    Script(text.split_whitespace().map(str::to_owned).collect())
}

impl Script {
    pub fn can_write(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn brings_in_changes(&self) -> bool {
        self.0.first().is_some_and(|word| word == "git")
    }

    pub fn runs_tests(&self) -> bool {
        self.0.first().is_some_and(|word| word == "pytest")
    }

    pub fn commands(&self) -> Vec<Vec<String>> {
        vec![self.0.clone()]
    }
}

pub fn without_heredocs(text: &str) -> String {
    text.split("<<").next().unwrap_or_default().to_owned()
}
