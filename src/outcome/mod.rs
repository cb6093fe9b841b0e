//! How a check ends, and what hookd then asks of the host.
//!
//! The types keep the promise. [`Outcome`] has no default, and no error converts into a pass. A
//! pass names its [`Evidence`], a skip has one of a closed list of reasons, and [`Outcomes`] is
//! never empty. Whatever "could not tell" is [`Broken`].

mod broken;
mod decision;
mod finding;
mod skip;

use serde::{Deserialize, Serialize};

pub(crate) use self::broken::{Broken, BrokenKind};
pub(crate) use self::decision::{Decision, Stance};
pub(crate) use self::finding::{Age, Finding, FindingId, Severity};
pub(crate) use self::skip::SkipReason;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub(crate) enum Outcome {
    /// It ran, it looked at this input, and it found nothing new.
    Pass(Evidence),
    /// It ran and found something.
    Fail(Failure),
    /// It applies, but gave no verdict.
    Broken(Broken),
    /// It does not apply.
    Skipped(SkipReason),
}

/// How hookd knows that a check looked at its input. Silence alone is never enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Evidence {
    /// hookd's own code read the whole input.
    Read,
    /// The tool's report lists or counts the files.
    Reported,
    /// The tool, set up as it is now, has rejected a canary in this place.
    Proven,
    /// A command whose exit code is its verdict ran to its own end, and gave 0.
    ExitedZero,
    /// The very same content has passed before.
    Unchanged,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub findings: Vec<Finding>,
    /// What the agent should do about them.
    pub advice: String,
}

/// An [`Outcome`] without its details, the gravest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Skipped,
    Pass,
    Broken,
    Fail,
}

/// One hook's answer: an outcome for each part that it checked apart, such as each package of a
/// monorepo. There is always at least one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Outcome>")]
#[must_use]
pub(crate) struct Outcomes(Vec<Outcome>);

impl Outcome {
    /// A failure if there are findings, and otherwise a pass on this evidence.
    pub(crate) fn judged(
        evidence: Evidence,
        findings: Vec<Finding>,
        advice: impl Into<String>,
    ) -> Self {
        if findings.is_empty() {
            return Self::Pass(evidence);
        }
        Self::Fail(Failure {
            findings,
            advice: advice.into(),
        })
    }

    /// A failure for one finding.
    pub(crate) fn failed(finding: Finding, advice: impl Into<String>) -> Self {
        Self::Fail(Failure {
            findings: vec![finding],
            advice: advice.into(),
        })
    }

    pub(crate) fn verdict(&self) -> Verdict {
        match self {
            Self::Pass(_) => Verdict::Pass,
            Self::Fail(_) => Verdict::Fail,
            Self::Broken(_) => Verdict::Broken,
            Self::Skipped(_) => Verdict::Skipped,
        }
    }

    pub(crate) fn findings(&self) -> &[Finding] {
        match self {
            Self::Fail(failure) => &failure.findings,
            _ => &[],
        }
    }
}

impl From<Broken> for Outcome {
    fn from(broken: Broken) -> Self {
        Self::Broken(broken)
    }
}

impl From<SkipReason> for Outcome {
    fn from(reason: SkipReason) -> Self {
        Self::Skipped(reason)
    }
}

impl Outcomes {
    /// The outcomes of the parts. With no parts, the check was skipped for `reason`.
    pub(crate) fn or_skipped(parts: Vec<Outcome>, reason: SkipReason) -> Self {
        if parts.is_empty() {
            return reason.into();
        }
        Self(parts)
    }

    pub(crate) fn extend(&mut self, more: impl IntoIterator<Item = Outcome>) {
        self.0.extend(more);
    }

    /// The outcome that stands for them all.
    pub(crate) fn gravest(&self) -> &Outcome {
        self.0
            .iter()
            .max_by_key(|outcome| (outcome.verdict(), !is_nothing_to_check(outcome)))
            .expect("there is always an outcome")
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.0.iter().flat_map(Outcome::findings)
    }

    /// The parts that gave no verdict.
    pub(crate) fn broken(&self) -> impl Iterator<Item = &Broken> {
        self.0.iter().filter_map(|outcome| match outcome {
            Outcome::Broken(broken) => Some(broken),
            _ => None,
        })
    }

    /// Whether some part has not run because a cheaper one failed.
    pub(crate) fn has_waiting_part(&self) -> bool {
        self.0.contains(&Outcome::Skipped(SkipReason::Waiting))
    }

    /// Whether nothing in the subject was this hook's business.
    pub(crate) fn had_nothing_to_check(&self) -> bool {
        self.0.iter().all(is_nothing_to_check)
    }

    /// Every text in it that may quote a file or a tool's output.
    pub(crate) fn quoting_texts(&mut self) -> Vec<&mut String> {
        let mut texts = Vec::new();
        for outcome in &mut self.0 {
            match outcome {
                Outcome::Fail(failure) => {
                    for finding in &mut failure.findings {
                        texts.push(&mut finding.message);
                        texts.extend(&mut finding.subject);
                    }
                    texts.push(&mut failure.advice);
                }
                Outcome::Broken(broken) => texts.push(&mut broken.cause),
                Outcome::Pass(_) | Outcome::Skipped(_) => {}
            }
        }
        texts
    }

    /// Drops the findings that do not count. A failure with none left is skipped, not passed.
    pub(crate) fn retain_findings(&mut self, mut counts: impl FnMut(&Finding) -> bool) {
        for outcome in &mut self.0 {
            let Outcome::Fail(failure) = outcome else {
                continue;
            };
            let first_rule = failure.findings.first().map(|finding| finding.rule.clone());
            failure.findings.retain(&mut counts);
            if let Some(rule) = first_rule
                && failure.findings.is_empty()
            {
                *outcome = SkipReason::Allowed { rule }.into();
            }
        }
    }
}

fn is_nothing_to_check(outcome: &Outcome) -> bool {
    *outcome == Outcome::Skipped(SkipReason::NothingToCheck)
}

impl<T: Into<Outcome>> From<T> for Outcomes {
    fn from(outcome: T) -> Self {
        Self(vec![outcome.into()])
    }
}

impl TryFrom<Vec<Outcome>> for Outcomes {
    type Error = &'static str;

    fn try_from(parts: Vec<Outcome>) -> Result<Self, Self::Error> {
        if parts.is_empty() {
            return Err("there is no outcome");
        }
        Ok(Self(parts))
    }
}

impl std::ops::Deref for Outcomes {
    type Target = [Outcome];

    fn deref(&self) -> &[Outcome] {
        &self.0
    }
}

impl IntoIterator for Outcomes {
    type Item = Outcome;
    type IntoIter = std::vec::IntoIter<Outcome>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Outcomes {
    type Item = &'a Outcome;
    type IntoIter = std::slice::Iter<'a, Outcome>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl Verdict {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Pass => "pass",
            Self::Broken => "broken",
            Self::Fail => "fail",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_parts_are_no_pass() {
        let outcomes = Outcomes::or_skipped(Vec::new(), SkipReason::NotUsed);
        assert_eq!(outcomes.gravest().verdict(), Verdict::Skipped);
    }

    #[test]
    fn a_failure_whose_findings_are_all_allowed_is_no_pass() {
        let mut outcomes = Outcomes::from(Outcome::failed(Finding::new("rule", "text"), "Fix it."));
        outcomes.retain_findings(|_| false);
        let rule = "rule".to_owned();
        assert_eq!(outcomes, SkipReason::Allowed { rule }.into());
    }

    #[test]
    fn a_part_that_could_not_run_outweighs_one_that_passed() {
        let mut outcomes = Outcomes::from(Broken::bug("it crashed"));
        outcomes.extend([Outcome::Pass(Evidence::Read)]);
        assert_eq!(outcomes.gravest().verdict(), Verdict::Broken);
    }
}
