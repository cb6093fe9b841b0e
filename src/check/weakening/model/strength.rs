//! How much an assertion can tell: whether it can fail at all, and how exact it is.

use super::ids::fingerprint;
use crate::check::weakening::syntax::tokens::{
    Tokens, inside, is_constant, is_false, outermost, spell, split,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Strength {
    /// Cannot fail.
    Trivial,
    /// Checks in passing that a step worked, as `unwrap` and `if err != nil` do.
    Incidental,
    /// Nearly any result passes: not null, truthy, more than zero, some exception.
    Loose,
    /// A range of results passes: more than three, one of these, anything but that.
    Bounded,
    Ordinary,
    Exact,
    /// A call, until it is known to be a helper or not.
    Call {
        name: String,
        is_check: bool,
    },
    /// A helper whose body is out of sight, and which may check several things.
    Opaque,
}

/// A condition as its operands and its operator. One that is no single comparison is one operand,
/// with `and` or with no operator.
pub(super) struct Condition<'s, 'a> {
    pub operands: Vec<Tokens<'s, 'a>>,
    pub operator: &'a str,
}

/// Matchers that nearly any result satisfies, as [`matcher_name`] gives them.
#[rustfmt::skip]
const LOOSE_MATCHERS: [&str; 21] = [
    "defined", "isdefined", "isnotnone", "isnotnull", "notnil", "notempty", "notzero",
    "nottobenull", "nottobeundefined", "exist", "exists", "called", "havebeencalled", "nottothrow",
    "error", "a", "an", "typeof", "visible", "attached", "inthedocument",
];
const OTHER_UNARY_MATCHERS: [&str; 6] = ["false", "isnone", "nil", "noerror", "error", "empty"];
/// Matchers whose third argument says how far apart the first two may be.
const WITH_TOLERANCE: [&str; 4] = ["closeto", "almostequal", "indelta", "inepsilon"];

/// A matcher's name in lower case, without `assert`, `to`, `be` and the like.
pub(super) fn matcher_name(matcher: &str) -> String {
    let letters: String = matcher.chars().filter(char::is_ascii_alphabetic).collect();
    let letters = letters.to_ascii_lowercase();
    let mut name = letters.as_str();
    for prefix in ["debug", "prop", "assert", "to", "be"] {
        name = name.trim_start_matches(prefix);
    }
    name.to_owned()
}

/// How many arguments of a matcher are operands. The others are messages.
pub(super) fn operand_count(matcher: &str) -> usize {
    if LOOSE_MATCHERS.contains(&matcher) || OTHER_UNARY_MATCHERS.contains(&matcher) {
        1
    } else if contains_any(matcher, &["call", "await", "raises", "snapshot"]) {
        usize::MAX
    } else if contains_any(matcher, &WITH_TOLERANCE) {
        3
    } else {
        2
    }
}

/// The strength of `matcher(subject, expected…)`. There is at least one operand.
pub(super) fn of_matcher(matcher: &str, operands: &[Tokens]) -> Strength {
    let expected = operands.get(1).map(|second| spell(second));
    let expected = expected.as_deref();
    if matcher_cannot_fail(matcher, operands, expected) {
        Strength::Trivial
    } else if matcher == "noerror" {
        Strength::Incidental
    } else if matcher.contains("throw") {
        of_expected_error(expected)
    } else if contains_any(matcher, &["raises", "warns"]) {
        of_expected_error(Some(&spell(operands[0])))
    } else if matches_nearly_anything(matcher, operands[0], expected) {
        Strength::Loose
    } else if is_bound(matcher, operands) {
        Strength::Bounded
    } else if (is_equality(matcher) || is_specific(matcher)) && !is_boolean(expected) {
        Strength::Exact
    } else {
        Strength::Ordinary
    }
}

fn matcher_cannot_fail(matcher: &str, operands: &[Tokens], expected: Option<&str>) -> bool {
    // `expect.assertions(2)` counts what else the test asserts.
    if operands.iter().all(|operand| is_constant(operand)) && !matcher.contains("assertions") {
        return true;
    }
    match expected {
        _ if is_equality(matcher) && are_the_same(operands) => true,
        Some("0") => {
            matcher.starts_with("greater") && matcher.contains("equal") && is_length(operands[0])
        }
        Some("_") => matcher == "matches",
        Some("") => matches!(matcher, "contain" | "contains" | "match"),
        _ => false,
    }
}

fn of_expected_error(error: Option<&str>) -> Strength {
    match error {
        None | Some("Error" | "Exception" | "BaseException") => Strength::Loose,
        Some(_) => Strength::Exact,
    }
}

fn matches_nearly_anything(matcher: &str, subject: Tokens, expected: Option<&str>) -> bool {
    const ANY_VALUE: [&str; 4] = ["ANY", "Containing{}", "Containing[]", "Containing"];
    let is_about_type =
        matcher.contains("instance") || subject.first().is_some_and(|it| it.is("typeof"));
    if LOOSE_MATCHERS.contains(&matcher) || is_about_type {
        return true;
    }
    match expected {
        None => false,
        Some("0") => matcher.starts_with("greater"),
        Some("{}") => matcher == "matchobject",
        Some(pattern) => {
            pattern.starts_with("expect.any") || ANY_VALUE.iter().any(|end| pattern.ends_with(end))
        }
    }
}

fn is_equality(matcher: &str) -> bool {
    !matcher.starts_with("not")
        && (matcher.contains("eq") || matches!(matcher, "is" | "same" | "tobe" | "havelength"))
}

/// Whether a matcher names the arguments or the number of calls, or which error is meant.
fn is_specific(matcher: &str) -> bool {
    matcher.starts_with("error")
        || ["with", "times", "once"]
            .iter()
            .any(|end| matcher.ends_with(end))
}

/// An upper or lower limit, a list of values of which any will do, or one value that will not.
fn is_bound(matcher: &str, operands: &[Tokens]) -> bool {
    match (matcher, operands) {
        ("in" | "oneof", [_, choices]) | ("contain" | "contains", [choices, _]) => {
            is_constant(choices)
        }
        ("ne" | "notequal" | "notstrictequal" | "nottobe" | "nottoequal", _) => true,
        _ => matcher.starts_with("greater") || matcher.starts_with("less"),
    }
}

/// The strength of an assertion that a condition is true.
pub(super) fn of_holding(tokens: Tokens) -> Strength {
    let alternatives = alternatives(tokens);
    let Condition { operands, operator } = Condition::new(tokens);
    let right = operands.get(1).map(|right| spell(right));
    let right = right.as_deref();
    let is_always_true = is_constant(tokens) && !is_false(tokens)
        || alternatives.iter().any(|part| is_true_constant(part))
        || matches!(alternatives[..], [one, other] if are_opposite(one, other))
        || matches!(operator, "==" | "===" | "is" | ">=" | "<=") && are_the_same(&operands)
        || operator == ">=" && right == Some("0") && is_length(operands[0])
        || matches_anything(tokens);
    if is_always_true {
        return Strength::Trivial;
    }
    if alternatives.len() > 1 {
        return Strength::Loose;
    }
    let is_negation = tokens
        .first()
        .is_some_and(|first| first.is_any(&["not", "!"]));
    match (operator, right) {
        ("==" | "===" | "is", _) if !is_boolean(right) => Strength::Exact,
        ("!=" | "!==" | "is not", Some("None" | "null" | "undefined" | "nil"))
        | (">" | ">=", Some("0")) => Strength::Loose,
        ("", _) if !is_negation || is_not_empty(tokens) => Strength::Loose,
        (">" | ">=" | "<" | "<=" | "!=" | "!==", _) => Strength::Bounded,
        ("in", _) if is_constant(operands[1]) => Strength::Bounded,
        _ => Strength::Ordinary,
    }
}

/// The strength of `if condition { fail }`.
pub(super) fn of_failing(tokens: Tokens) -> Strength {
    let Condition { operands, operator } = Condition::new(tokens);
    let right = operands.get(1).map(|right| spell(right));
    let right = right.as_deref();
    let is_never_true = split(tokens, &["and", "&&"])
        .iter()
        .any(|part| is_false(part))
        || operator.starts_with("!=") && are_the_same(&operands)
        || operator == "<" && right == Some("0") && is_length(operands[0])
        || is_constant(tokens) && !operator.is_empty();
    match (operator, right) {
        _ if is_never_true => Strength::Trivial,
        _ if is_error_check(&operands, operator) => Strength::Incidental,
        _ if operator.starts_with("!=") || is_failed_comparison(tokens) => Strength::Exact,
        ("==" | "<" | "<=", Some("nil" | "0" | "")) => Strength::Loose,
        (">" | ">=" | "<" | "<=" | "==", _) => Strength::Bounded,
        _ => Strength::Ordinary,
    }
}

impl<'s, 'a> Condition<'s, 'a> {
    pub(super) fn new(tokens: Tokens<'s, 'a>) -> Self {
        const OPERATORS: [&str; 10] = ["==", "===", "!=", "!==", ">=", "<=", ">", "<", "is", "in"];
        let is_compound = split(tokens, &["and", "or", "&&", "||"]).len() > 1;
        let position = outermost(tokens)
            .into_iter()
            .find(|&at| tokens[at].is_any(&OPERATORS));
        let (operands, operator) = match position {
            _ if is_compound => (vec![tokens], "and"),
            None => (vec![tokens], ""),
            Some(at) => match &tokens[at + 1..] {
                [not, right @ ..] if not.is("not") => (vec![&tokens[..at], right], "is not"),
                right => (vec![&tokens[..at], right], tokens[at].text),
            },
        };
        Self { operands, operator }
    }
}

/// The parts of `a or b`.
pub(super) fn alternatives<'s, 'a>(tokens: Tokens<'s, 'a>) -> Vec<Tokens<'s, 'a>> {
    split(tokens, &["or", "||"])
}

/// The `x` of `x.is_ok()`, `!x.is_empty()`, `Array.isArray(x)`, `isinstance(x, T)` and the like.
pub(super) fn tested_for_presence<'s, 'a>(tokens: Tokens<'s, 'a>) -> Option<Tokens<'s, 'a>> {
    match tokens {
        [_, subject @ .., _, _, _, _] if is_not_empty(tokens) => Some(subject),
        [subject @ .., _, method, _, _]
            if matches!(method.text, "is_ok" | "is_some" | "is_err") =>
        {
            Some(subject)
        }
        [function, rest @ ..] if function.text == "isinstance" => {
            split(inside(rest), &[","]).first().copied()
        }
        [_, _, method, rest @ ..] if method.text == "isArray" && !rest.is_empty() => {
            Some(inside(rest))
        }
        _ => None,
    }
}

pub(crate) fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

fn are_the_same(operands: &[Tokens]) -> bool {
    matches!(operands, [one, other] if fingerprint(*one) == fingerprint(*other))
}

fn is_true_constant(tokens: Tokens) -> bool {
    is_constant(tokens) && !is_false(tokens) && Condition::new(tokens).operator.is_empty()
}

/// `x` and `not x`, `a == b` and `a != b`, or `r.is_ok()` and `r.is_err()`.
fn are_opposite(one: Tokens, other: Tokens) -> bool {
    let one = spell(one);
    let other = spell(other);
    is_negation_of(&one, &other) || is_negation_of(&other, &one)
}

fn is_negation_of(negated: &str, plain: &str) -> bool {
    const OPPOSITES: [[&str; 2]; 4] = [
        ["==", "!="],
        ["is_ok", "is_err"],
        ["is_some", "is_none"],
        ["isNone", "isnotNone"],
    ];
    let bare = negated.strip_prefix('!').or(negated.strip_prefix("not"));
    let mut swapped = OPPOSITES.iter().filter(|[from, _]| plain.contains(from));
    bare == Some(plain) || swapped.any(|[from, to]| plain.replacen(from, to, 1) == negated)
}

/// `matches!(x, _)` and `isinstance(x, object)`.
fn matches_anything(tokens: Tokens) -> bool {
    let [function, .., comma, pattern, _] = tokens else {
        return false;
    };
    comma.is(",")
        && matches!(
            (function.text, pattern.text),
            ("matches", "_") | ("isinstance", "object")
        )
}

/// Go's `err != nil`, and Rust's `Err(error) =>`.
fn is_error_check(operands: &[Tokens], operator: &str) -> bool {
    match (operands, operator) {
        ([[.., name], nil], "!=") => {
            spell(nil) == "nil" && name.text.to_lowercase().starts_with("err")
        }
        ([[first, ..]], "") => first.text == "Err",
        _ => false,
    }
}

/// Go's `!errors.Is(…)`, `!reflect.DeepEqual(…)` and `!slices.Equal(…)`.
fn is_failed_comparison(tokens: Tokens) -> bool {
    let [not, _, _, function, ..] = tokens else {
        return false;
    };
    not.is("!") && matches!(function.text, "Is" | "As" | "Equal" | "DeepEqual")
}

fn is_boolean(text: Option<&str>) -> bool {
    matches!(text, Some("true" | "false" | "True" | "False"))
}

fn is_length(tokens: Tokens) -> bool {
    let first = tokens.iter().find(|token| token.is_word());
    let last = tokens.iter().rfind(|token| token.is_word());
    first.is_some_and(|word| word.text == "len")
        || last.is_some_and(|word| matches!(word.text, "len" | "length" | "size"))
}

fn is_not_empty(tokens: Tokens) -> bool {
    matches!(tokens, [not, .., method, _, _] if not.is("!") && method.text == "is_empty")
}
