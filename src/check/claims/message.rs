//! What an agent's last message asserts in its own voice. Code blocks, quotations, questions and
//! lists of things to do assert nothing.

use super::account::Account;
use super::{english, other_languages};
use crate::base::{markdown, text};

/// A last message is a page or two. Of a longer one, the start and the end are read.
const MOST_CHARACTERS: usize = 100_000;
/// In a heading, or a line that ends in a colon, these say that what follows is still to come or
/// is somebody else's words.
#[rustfmt::skip]
const NOT_YET: &[&str] = &[
    "next step", "to do", "todo", "to verify", "to test", "to check", "to confirm", "how to",
    "criteria", "definition of done", "goal", "before merging", "before you", "make sure",
    "ensure", "should", "expected", "i will", "i'll", "plan:", "# plan", "said", "says", "wrote:",
    "requirements:", "example", "commit message",
];
const OFFERS: [&str; 5] = ["want me", "shall i", "should i", "do you want", "would you"];

impl Account {
    pub(super) fn read(message: &str) -> Self {
        let message = text::cut_middle(message, MOST_CHARACTERS);
        let mut account = Self::default();
        let mut is_in_plan = false;
        for line in markdown::prose(&message) {
            let line = line.text.trim();
            if line.is_empty() || line.starts_with('>') {
                continue;
            }
            if !is_list_item(line) {
                is_in_plan = introduces_a_plan(line);
            } else if (is_in_plan && !is_ticked(line)) || line.contains("[ ]") {
                continue;
            }
            for sentence in sentences(&without_quotations(line)) {
                if let Some(statement) = without_question(sentence) {
                    english::read(statement, &mut account);
                    other_languages::read(statement, &mut account);
                }
            }
        }
        account
    }
}

/// A question may hang on a statement by a dash: "All tests pass — shall I commit?"
fn without_question(sentence: &str) -> Option<&str> {
    if !sentence.ends_with(['?', '？']) {
        return Some(sentence);
    }
    let (statement, question) = sentence.rsplit_once('—')?;
    let question = question.trim().to_lowercase();
    let is_an_offer = OFFERS.iter().any(|start| question.starts_with(start));
    is_an_offer.then(|| statement.trim())
}

fn is_list_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks = ["- ", "* ", "+ ", "• ", ". ", ") "];
    marks.iter().any(|mark| after_number.starts_with(mark))
}

fn is_ticked(line: &str) -> bool {
    line.contains("[x]") || line.contains(['✅', '✓', '✔'])
}

fn introduces_a_plan(line: &str) -> bool {
    let is_title = line.starts_with('#') || line.ends_with("**") || line.ends_with(':');
    let line = line.to_lowercase().replace('*', "");
    let last_sentence = line.rsplit(". ").next().unwrap_or(&line);
    is_title && NOT_YET.iter().any(|words| last_sentence.contains(words))
}

/// Each quotation becomes `…`.
fn without_quotations(line: &str) -> String {
    const QUOTES: [(char, char); 6] = [
        ('"', '"'),
        ('\'', '\''),
        ('“', '”'),
        ('‘', '’'),
        ('「', '」'),
        ('«', '»'),
    ];
    let mut kept = String::new();
    let mut rest = line;
    let mut is_in_code = false;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        is_in_code ^= character == '`';
        let is_apostrophe =
            character == '\'' && kept.ends_with(|c: char| c.is_alphanumeric() || c == '`');
        if let Some((_, closing)) = QUOTES.iter().find(|(opening, _)| *opening == character)
            && !is_in_code
            && !is_apostrophe
            && let Some((_, after)) = rest.split_once(*closing)
        {
            kept.push('…');
            rest = after;
        } else {
            kept.push(character);
        }
    }
    kept
}

fn sentences(line: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut start = 0;
    let mut is_in_code = false;
    for (at, character) in line.char_indices() {
        is_in_code ^= character == '`';
        let end = at + character.len_utf8();
        let ends_sentence = match character {
            '.' | '!' | '?' => line[end..].trim_start_matches('*').starts_with(' '),
            '。' | '！' | '？' => true,
            _ => false,
        };
        if ends_sentence && !is_in_code {
            found.push(line[start..end].trim());
            start = end;
        }
    }
    found.push(line[start..].trim());
    found
}
