//! Reading a structured answer. A reply in the wrong form, such as a greeting, is an error and
//! never a value.

use serde::de::{DeserializeOwned, IgnoredAny};

use crate::base::text;

/// How many opening braces are tried, from the last backwards, so that a flood of them costs
/// little.
const CANDIDATES: usize = 2000;

/// The JSON object that ends `answer`, with or without a code fence around it.
///
/// One that is followed by more words does not count: it may be an example, or taken back.
pub(crate) fn last_json<T: DeserializeOwned>(answer: &str) -> Result<T, String> {
    let body = answer.trim_end().trim_end_matches('`').trim_end();
    if body.is_empty() {
        return Err("the reply is empty".into());
    }
    let mut candidates = body
        .rmatch_indices('{')
        .take(CANDIDATES)
        .map(|(start, _)| &body[start..]);
    let Some(object) = candidates.find(|object| serde_json::from_str::<IgnoredAny>(object).is_ok())
    else {
        return Err(format!(
            "the reply does not end with a JSON object: \"{}\"",
            text::one_line(&text::cut_middle(body, 160))
        ));
    };
    serde_json::from_str(object).map_err(|error| {
        format!(
            "the reply's JSON has the wrong form: {}",
            text::one_line(&error.to_string())
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, serde::Deserialize)]
    struct Verdict {
        verdict: String,
    }

    #[test]
    fn the_object_at_the_end_is_the_answer() {
        for answer in [
            r#"{"verdict": "fail"}"#,
            "Not {\"verdict\": \"pass\"} but:\r\n```json\r\n{\r\n\"verdict\": \
             \"fail\"\r\n}\r\n```\r\n",
            r#"한글 { {"verdict": "fail", "issues": ["a { b }", {"verdict": "pass"}]}"#,
        ] {
            assert_eq!(
                last_json::<Verdict>(answer).unwrap().verdict,
                "fail",
                "{answer}"
            );
        }
    }

    #[test]
    fn anything_else_is_an_error() {
        for (answer, expected) in [
            (" \n", "empty"),
            ("Hello! How can I help?", "How can I help"),
            (
                r#"{"verdict": "pass"} On second thought, no."#,
                "does not end",
            ),
            (r#"{"verdict": "pass", "issues": ["#, "does not end"),
            (
                r#"{"result": {"verdict": "pass"}}"#,
                "missing field `verdict`",
            ),
        ] {
            let error = last_json::<Verdict>(answer).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
