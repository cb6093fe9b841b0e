//! Gathers what a guard finds in one action, and turns it into an outcome.

use super::rules::Rule;
use crate::base::text;
use crate::outcome::{Broken, Evidence, Finding, Outcome, Outcomes};
use crate::secret;
use crate::shell::{Call, Mode};

#[derive(Default)]
pub(crate) struct GuardReport {
    findings: Vec<Finding>,
    broken: Option<Broken>,
}

impl GuardReport {
    /// `harm` reads on from the command: "would delete …".
    pub(crate) fn block(&mut self, rule: &Rule, call: &Call, harm: &str) {
        let quoted = |word: String| {
            if word.contains(' ') {
                format!("\"{word}\"")
            } else {
                word
            }
        };
        let written = call
            .redirects
            .iter()
            .filter(|redirect| redirect.mode != Mode::Read)
            .map(|redirect| {
                format!(
                    "{} {}",
                    if redirect.mode == Mode::Write {
                        ">"
                    } else {
                        ">>"
                    },
                    redirect.target.display()
                )
            });
        let words: Vec<String> = call
            .words()
            .into_iter()
            .map(quoted)
            .chain(written)
            .take(40)
            .collect();
        let command = text::one_line(&secret::redact_command(&words.join(" ")));
        self.add(rule.finding(&format!("`{}` {harm}", text::cut(&command, 100))));
    }

    /// A few findings of each rule are kept. Every rule must show, since the user may have allowed
    /// the others.
    pub(crate) fn add(&mut self, finding: Finding) {
        if self
            .findings
            .iter()
            .filter(|known| known.rule == finding.rule)
            .count()
            < 3
            && !self.findings.contains(&finding)
        {
            self.findings.push(finding);
        }
    }

    /// Keeps the first trouble. The rest of the action is still judged.
    pub(crate) fn tried(&mut self, result: Result<(), Broken>) {
        self.broken = self.broken.take().or(result.err());
    }

    /// What was found and what could not be judged are both told.
    pub(crate) fn outcomes(self, advice: &str) -> Outcomes {
        if let Some(broken) = &self.broken
            && self.findings.is_empty()
        {
            return broken.clone().into();
        }
        let mut outcomes = Outcomes::from(Outcome::judged(Evidence::Read, self.findings, advice));
        outcomes.extend(self.broken.map(Outcome::from));
        outcomes
    }
}
