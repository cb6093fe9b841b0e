//! JSON, and the two ways in which some readers stretch it.

use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::de::IgnoredAny;

use super::fault::{Fault, FaultKind, Faults, OverLimit};

/// The largest text that is read a second time, leniently. That parser builds a tree, of up to
/// fifty times the text's size. Files with comments are written by hand, and are far smaller.
const LARGEST_LENIENT: usize = 8 << 20;
/// That parser's own limit.
const DEEPEST_LENIENT: usize = 512;

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_trailing_commas: false,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};
const WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    ..STRICT
};
const WITH_NON_FINITE: ParseOptions = ParseOptions {
    allow_non_finite_numbers: true,
    ..STRICT
};
const WITH_BOTH: ParseOptions = ParseOptions {
    allow_non_finite_numbers: true,
    ..WITH_COMMENTS
};

pub(super) fn faults(text: &str) -> Faults {
    let Err(error) = serde_json::from_str::<IgnoredAny>(text) else {
        return Ok(Vec::new());
    };
    if text.len() > LARGEST_LENIENT {
        return Ok(vec![strict_fault(&error)]);
    }
    if let Some(lenient) = lenient_error(text, &WITH_BOTH) {
        if matches!(lenient.kind(), ParseErrorKind::NestingDepthExceeded) {
            return Err(OverLimit::depth(DEEPEST_LENIENT));
        }
        // Where both stop on one line, the words of the strict reader are those that people know.
        if lenient.line_display() == error.line() {
            return Ok(vec![strict_fault(&error)]);
        }
        return Ok(vec![lenient_fault(FaultKind::Grammar, &lenient)]);
    }
    let mut faults = Vec::new();
    if let Some(error) = lenient_error(text, &WITH_NON_FINITE) {
        faults.push(lenient_fault(FaultKind::Comments, &error));
    }
    if let Some(error) = lenient_error(text, &WITH_COMMENTS) {
        faults.push(Fault {
            message: "JSON has no `NaN` or `Infinity`".into(),
            ..lenient_fault(FaultKind::NonFinite, &error)
        });
    }
    if faults.is_empty() {
        // Readers that take comments also take an empty text, and a tab inside a string.
        faults.push(Fault {
            kind: FaultKind::Comments,
            ..strict_fault(&error)
        });
    }
    Ok(faults)
}

fn strict_fault(error: &serde_json::Error) -> Fault {
    let message = error.to_string();
    let place = format!(" at line {} column {}", error.line(), error.column());
    let message = message.trim_end_matches(&place);
    Fault::new(FaultKind::Grammar, message, error.line(), error.column())
}

fn lenient_error(text: &str, options: &ParseOptions) -> Option<ParseError> {
    jsonc_parser::parse_to_ast(text, &CollectOptions::default(), options).err()
}

fn lenient_fault(kind: FaultKind, error: &ParseError) -> Fault {
    let message = error.kind().to_string();
    Fault::new(kind, message, error.line_display(), error.column_display())
}
