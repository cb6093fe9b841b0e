//! Questions that a plan leaves open. An agent will not stop to ask: it finishes a wrong answer.

use once_cell::sync::Lazy;
use regex::Regex;

use crate::base::markdown;
use crate::base::text::{self, pattern};
use crate::outcome::Finding;

pub(crate) const RULE: &str = "open-question";
/// The only marks that close a question. Mere words will not do: "not yet resolved" has one.
const RESOLVED: [&str; 2] = ["(resolved)", "(해결됨)"];
const QUOTED_CHARACTERS: usize = 100;

pub(super) static LIST_ITEM: Lazy<Regex> = Lazy::new(|| pattern(r"^\s*(?:[-*+]|\d+[.)])\s+\S"));
static LABEL: Lazy<Regex> = Lazy::new(|| {
    pattern(r"^[\s#>*|+\[\]xX~\d.-]*(?:(?:OQ|CF)-\d+|(?:QUESTION|질문|(?i:open question))\**\s*:)")
});
static HEADING: Lazy<Regex> =
    Lazy::new(|| pattern(r"(?i)^#+[\s\d.]*(?:(?:open|unresolved) questions?|미결 질문)\s*$"));
static UNDECIDED: Lazy<Regex> = Lazy::new(|| pattern(r"\bTBD\b|\?\?\?|NEEDS CLARIFICATION"));
/// A line whose whole point is that there is no question.
static NO_QUESTION: Lazy<Regex> =
    Lazy::new(|| pattern(r"(?i)^[\W\d_]*(?:(?:open )?question|질문)?[\W_]*(?:none|없음)[\W_]*$"));

/// `first_line` is the number that the text's first line has in its file.
pub(super) fn find(text: &str, first_line: u32) -> Vec<Finding> {
    let mut is_under_heading = false;
    let mut found = Vec::new();
    for markdown::Line { number, text, .. } in markdown::prose(text) {
        let is_labelled = LABEL.is_match(text);
        if text.starts_with('#') && !is_labelled {
            is_under_heading = HEADING.is_match(text);
        }
        let is_listed =
            is_under_heading && LIST_ITEM.is_match(text) && !text.starts_with([' ', '\t']);
        let outside_code: Vec<&str> = text.split('`').step_by(2).collect();
        let outside_code = outside_code.join(" ");
        let is_question = is_labelled || is_listed || UNDECIDED.is_match(&outside_code);
        if !is_question || NO_QUESTION.is_match(text) || is_resolved(&outside_code) {
            continue;
        }
        let message = format!(
            "settle this, then remove it or mark it `(resolved)`: {}",
            text::cut(&text::one_line(text), QUOTED_CHARACTERS)
        );
        found.push(Finding {
            line: Some(first_line + number as u32 - 1),
            ..Finding::new(RULE, message)
        });
    }
    found
}

fn is_resolved(line: &str) -> bool {
    let line = line.to_lowercase();
    RESOLVED.iter().any(|mark| line.contains(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_mark_resolves_a_question() {
        for (text, is_open) in [
            ("- **OQ-001**: which database?", true),
            ("질문: 어느 것?", true),
            ("The limit is TBD.", true),
            ("OQ-1: Which database? Not yet resolved.", true),
            ("OQ-1: What if none is given?", true),
            ("QUESTION: must each mail be answered?", true),
            ("OQ-1: is `(resolved)` a good label?", true),
            ("- [x] OQ-1: which database?", true),
            ("## Open questions\n- None of us knows the host", true),
            ("OQ-1 (resolved): yes. See OQ-2.", false),
            ("OQ-1: which? SQLite (Resolved)", false),
            ("질문 (해결됨): 어느 것?", false),
            ("## Open questions\n- None.", false),
            ("**Open question:** none", false),
            ("~~~\nQUESTION: an example\n~~~", false),
            ("Print `TBD`.", false),
        ] {
            assert_eq!(!find(text, 1).is_empty(), is_open, "{text}");
        }
    }
}
