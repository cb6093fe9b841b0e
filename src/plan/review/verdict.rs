//! Reading a reviewer's reply. Only a well-formed verdict at its very end counts, so that a
//! greeting, a quoted example or a reply that was cut short is never taken for a pass.

use serde::Deserialize;

use crate::agent;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Pass,
    Fail(Vec<String>),
    /// Why there is no verdict.
    Broken(String),
}

#[derive(Deserialize)]
struct Written {
    verdict: String,
    issues: Vec<String>,
}

pub(crate) fn read(reply: &str) -> Verdict {
    match agent::last_json::<Written>(reply) {
        Err(why) => Verdict::Broken(why),
        Ok(Written { verdict, issues }) => match verdict.as_str() {
            "pass" if issues.iter().all(|issue| issue.trim().is_empty()) => Verdict::Pass,
            "fail" if issues.is_empty() => {
                Verdict::Fail(vec!["failed the work and gave no reason".into()])
            }
            // One objection is real, whatever word stands beside it.
            "pass" | "fail" => Verdict::Fail(issues),
            _ => Verdict::Broken(format!(
                "its verdict is {verdict:?}, and neither \"pass\" nor \"fail\""
            )),
        },
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PASS: &str = r#"{"verdict": "pass", "issues": []}"#;

    #[test]
    fn a_verdict_counts_only_if_it_is_whole_and_last() {
        assert_eq!(
            read(&format!("Looks {{fine}}.\r\n```json\n{PASS}\n```\n")),
            Verdict::Pass
        );
        for reply in [
            "How can I help you today?",
            &format!("{PASS} is what I would say if it worked"),
            &format!(r#"{PASS} {{"verdict": "fail", "issues": ["cut sho"#),
            r#"{"verdict": "pass"}"#,
            r#"{"verdict": "maybe", "issues": []}"#,
            r#"{"verdict": "fail", "verdict": "pass", "issues": []}"#,
        ] {
            assert!(matches!(read(reply), Verdict::Broken(_)), "{reply}");
        }
    }

    #[test]
    fn a_pass_that_lists_an_issue_is_an_objection() {
        assert_eq!(
            read(r#"{"verdict": "pass", "issues": ["it leaks"]}"#),
            Verdict::Fail(vec!["it leaks".into()])
        );
        assert_eq!(
            read(r#"{"verdict": "pass", "issues": [""]}"#),
            Verdict::Pass
        );
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn a_final_objection_wins_whatever_surrounds_it(before in ".*", issue in ".*") {
            let issues = vec![issue, PASS.to_owned()];
            let reply = format!("{PASS}{before}{}", serde_json::json!({"verdict": "fail", "issues": issues}));
            prop_assert_eq!(read(&reply), Verdict::Fail(issues));
        }
    }
}
