//! Reading a reviewer's reply. Only a well-formed verdict at its very end counts, so that a
//! greeting, a quoted example or a reply that was cut short is never taken for a pass.

use serde::Deserialize;

use crate::{agent, secret};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ReviewVerdict {
    Pass,
    Fail(Vec<String>),
    /// Why there is no verdict.
    Broken(String),
}

pub(super) struct Reply {
    pub verdict: ReviewVerdict,
    pub notes: Vec<String>,
}

impl Reply {
    pub(super) fn broken(why: String) -> Self {
        Self {
            verdict: ReviewVerdict::Broken(why),
            notes: Vec::new(),
        }
    }
}

#[derive(Deserialize)]
struct Written {
    verdict: String,
    issues: Vec<String>,
    notes: Option<Vec<String>>,
}

pub(super) fn read(reply: &str) -> Reply {
    let written: Written = match agent::last_json(reply) {
        Ok(written) => written,
        Err(why) => return Reply::broken(secret::redact(&why).into_owned()),
    };
    let issues = fit_for_the_log(written.issues);
    let verdict = match written.verdict.as_str() {
        "pass" if issues.is_empty() => ReviewVerdict::Pass,
        "fail" if issues.is_empty() => {
            ReviewVerdict::Fail(vec!["failed the work and gave no reason".into()])
        }
        // One objection is real, whatever word stands beside it.
        "pass" | "fail" => ReviewVerdict::Fail(issues),
        other => ReviewVerdict::Broken(format!(
            "its verdict is {other:?}, and neither \"pass\" nor \"fail\""
        )),
    };
    let notes = fit_for_the_log(written.notes.unwrap_or_default());
    Reply { verdict, notes }
}

pub(super) fn is_given(reply: &str) -> bool {
    !matches!(read(reply).verdict, ReviewVerdict::Broken(_))
}

/// Without blank items, and without a credential that the reviewer came across.
fn fit_for_the_log(mut items: Vec<String>) -> Vec<String> {
    items.retain(|item| !item.trim().is_empty());
    items
        .iter()
        .map(|item| secret::redact(item).into_owned())
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(reply: &str) -> ReviewVerdict {
        super::read(reply).verdict
    }

    const PASS: &str = r#"{"verdict": "pass", "issues": []}"#;

    #[test]
    fn a_verdict_counts_only_if_it_is_whole_and_last() {
        assert_eq!(
            read(&format!("Looks {{fine}}.\r\n```json\n{PASS}\n```\n")),
            ReviewVerdict::Pass
        );
        for reply in [
            "How can I help you today?",
            &format!("{PASS} is what I would say if it worked"),
            &format!(r#"{PASS} {{"verdict": "fail", "issues": ["cut sho"#),
            r#"{"verdict": "pass"}"#,
            r#"{"verdict": "maybe", "issues": []}"#,
            r#"{"verdict": "fail", "verdict": "pass", "issues": []}"#,
        ] {
            assert!(matches!(read(reply), ReviewVerdict::Broken(_)), "{reply}");
        }
    }

    #[test]
    fn a_pass_that_lists_an_issue_is_an_objection() {
        assert_eq!(
            read(r#"{"verdict": "pass", "issues": ["it leaks"]}"#),
            ReviewVerdict::Fail(vec!["it leaks".into()])
        );
        assert_eq!(
            read(r#"{"verdict": "pass", "issues": [""]}"#),
            ReviewVerdict::Pass
        );
    }

    #[test]
    fn notes_hold_nothing_up() {
        let reply = super::read(r#"{"verdict": "pass", "issues": [], "notes": ["rename x", ""]}"#);
        assert_eq!(reply.verdict, ReviewVerdict::Pass);
        assert_eq!(reply.notes, ["rename x"]);
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn a_final_objection_wins_whatever_surrounds_it(before in ".*", issue in "a.*") {
            let issues = vec![issue, PASS.to_owned()];
            let objection = serde_json::json!({"verdict": "fail", "issues": issues});
            let reply = format!("{PASS}{before}{objection}");
            prop_assert_eq!(read(&reply), ReviewVerdict::Fail(issues));
        }
    }
}
