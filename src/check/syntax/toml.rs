//! TOML 1.1, and what in a text is beyond TOML 1.0.

use std::num::IntErrorKind;

use toml::de::{DeTable, DeValue};
use toml_parser::Source;
use toml_parser::decoder::Encoding;
use toml_parser::lexer::Token;
use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};

use super::fault::{Fault, FaultKind, Faults, OverLimit};

/// A token can take 300 bytes once it is parsed. The largest lock files have a third as many.
const MOST_TOKENS: usize = 3_000_000;
/// The parser's own limit, on brackets and on the dots in a key.
const DEEPEST: usize = 80;

pub(super) fn faults(text: &str) -> Faults {
    let tokens: Vec<Token> = Source::new(text).lex().take(MOST_TOKENS + 1).collect();
    if tokens.len() > MOST_TOKENS {
        let what = format!("has over {MOST_TOKENS} keys, values and signs");
        return Err(OverLimit(what));
    }
    let mut scan = Scan::new(text);
    let mut receiver = |event| scan.take(event);
    // The parser below reports the errors.
    let mut guard = RecursionGuard::new(&mut receiver, DEEPEST as u32);
    parse_document(&tokens, &mut guard, &mut ());
    drop(tokens);

    let grammar_fault = match DeTable::parse(text) {
        Ok(table) => malformed_number(table.get_ref(), text),
        Err(_) if scan.is_too_deep => return Err(OverLimit::depth(DEEPEST)),
        Err(error) => {
            let offset = error.span().map_or(0, |span| span.start);
            Some(Fault::at_offset(
                FaultKind::Grammar,
                error.message(),
                text,
                offset,
            ))
        }
    };
    Ok(grammar_fault.or(scan.newer).into_iter().collect())
}

/// The parser leaves numbers as text, and lets some through that have no value, such as `0x`.
fn malformed_number(table: &DeTable, text: &str) -> Option<Fault> {
    let mut waiting: Vec<_> = table.values().collect();
    while let Some(value) = waiting.pop() {
        let is_malformed = match value.get_ref() {
            DeValue::Table(inner) => {
                waiting.extend(inner.values());
                false
            }
            DeValue::Array(items) => {
                waiting.extend(items.iter());
                false
            }
            // Readers differ on how large a number may be.
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .is_err_and(|error| {
                    matches!(
                        error.kind(),
                        IntErrorKind::Empty | IntErrorKind::InvalidDigit
                    )
                }),
            DeValue::Float(number) => number.as_str().parse::<f64>().is_err(),
            _ => false,
        };
        if is_malformed {
            let offset = value.span().start;
            return Some(Fault::at_offset(
                FaultKind::Grammar,
                "invalid number",
                text,
                offset,
            ));
        }
    }
    None
}

/// Follows the parser's events, for what its result does not show.
struct Scan<'a> {
    text: &'a str,
    /// The arrays and inline tables that are open.
    open: Vec<EventKind>,
    /// The last event that was no white space.
    previous: EventKind,
    dots_in_key: usize,
    is_too_deep: bool,
    /// The first thing that TOML 1.0 lacks.
    newer: Option<Fault>,
}

impl<'a> Scan<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            open: Vec::new(),
            previous: EventKind::Newline,
            dots_in_key: 0,
            is_too_deep: false,
            newer: None,
        }
    }

    fn take(&mut self, event: Event) {
        if self.newer.is_none()
            && let Some(what) = self.newer_syntax(event)
        {
            let message = format!("{what} is TOML 1.1, and this file's readers know only 1.0");
            let offset = event.span().start();
            self.newer = Some(Fault::at_offset(
                FaultKind::NewerToml,
                &message,
                self.text,
                offset,
            ));
        }
        match event.kind() {
            EventKind::Whitespace => return,
            EventKind::ArrayOpen | EventKind::InlineTableOpen => self.open.push(event.kind()),
            EventKind::ArrayClose | EventKind::InlineTableClose => {
                self.open.pop();
            }
            EventKind::KeySep => self.dots_in_key += 1,
            EventKind::SimpleKey => {}
            _ => self.dots_in_key = 0,
        }
        self.is_too_deep |= self.open.len() > DEEPEST || self.dots_in_key >= DEEPEST;
        self.previous = event.kind();
    }

    fn newer_syntax(&self, event: Event) -> Option<&'static str> {
        let written = self.text.get(event.span().start()..event.span().end())?;
        let has_escapes = matches!(
            event.encoding(),
            Some(Encoding::BasicString | Encoding::MlBasicString)
        );
        match event.kind() {
            EventKind::Newline if self.open.last() == Some(&EventKind::InlineTableOpen) => {
                Some("a line break inside `{ }`")
            }
            EventKind::InlineTableClose if self.previous == EventKind::ValueSep => {
                Some("a comma before `}`")
            }
            _ if has_escapes && has_newer_escape(written) => Some("an escape with `\\e` or `\\x`"),
            EventKind::Scalar if event.encoding().is_none() && lacks_seconds(written) => {
                Some("a time without seconds")
            }
            _ => None,
        }
    }
}

fn has_newer_escape(string: &str) -> bool {
    let mut characters = string.chars();
    while characters.any(|character| character == '\\') {
        if matches!(characters.next(), Some('e' | 'x')) {
            return true;
        }
    }
    false
}

/// Of the values without quotes, only a time has a colon, and its second one follows the minutes.
fn lacks_seconds(value: &str) -> bool {
    let after_hours = value.split_once(':').map(|(_, rest)| rest);
    after_hours.is_some_and(|rest| rest.get(2..3) != Some(":"))
}
