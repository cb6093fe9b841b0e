//! One assertion, and how much it can tell: whether it can fail at all, and how exact it is.

use tree_sitter::Node;

use super::{Id, Ids, fingerprint, ids};
use crate::check::weakening::finding::excerpt;
use crate::check::weakening::source::{Kind, Source, Token, inside, line_of, outermost, split};

/// Whether a failure would be seen, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reachability {
    #[default]
    Always,
    Sometimes,
    Swallowed,
    Never,
}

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

#[derive(Clone, Debug)]
pub(crate) struct Assertion {
    pub key: Id,
    pub strength: Strength,
    pub reach: Reachability,
    pub is_repeated: bool,
    /// Whether it sits in a helper that the test calls.
    pub is_borrowed: bool,
    /// The fingerprint and the words of each operand that is not a constant.
    pub operands: Vec<(Id, Ids)>,
    /// The fingerprints of the two sides of a comparison, in either order.
    pub sides: Option<Id>,
    pub values: Ids,
    /// The values that only pick an item, as in `list[0]`.
    pub positions: Ids,
    pub words: Ids,
    pub line: usize,
    pub start: usize,
    pub text: String,
}

type Tokens<'s, 'a> = &'s [Token<'a>];

impl Assertion {
    /// An assertion of `strength` on these operands. `matcher` only tells it from others.
    pub(crate) fn plain(
        strength: Strength,
        matcher: &str,
        operands: &[Tokens],
        text: &str,
        line: usize,
    ) -> Self {
        let all = || operands.iter().copied().flatten();
        Self {
            key: fingerprint(all()) ^ super::id(matcher),
            strength,
            reach: Reachability::Always,
            is_repeated: false,
            is_borrowed: false,
            operands: operands
                .iter()
                .filter(|operand| !is_constant(operand))
                .map(|&operand| (fingerprint(operand), ids(operand, Kind::Word)))
                .collect(),
            sides: if let [left, right] = operands {
                Some(fingerprint(*left) ^ fingerprint(*right))
            } else {
                None
            },
            values: ids(all(), Kind::Value),
            positions: ids(
                operands
                    .iter()
                    .flat_map(|operand| operand.windows(4))
                    .filter_map(position),
                Kind::Value,
            ),
            words: ids(all(), Kind::Word),
            line,
            start: all().next().map_or(0, |token| token.start),
            text: excerpt(text),
        }
    }

    /// `matcher(operands)`, such as `assertEqual(a, b)` or `expect(a).toBe(b)`. Messages among the
    /// operands are dropped.
    pub(crate) fn matching(
        source: &Source,
        node: Node,
        matcher: &str,
        operands: &[Tokens],
    ) -> Self {
        let name: String = matcher
            .chars()
            .filter(char::is_ascii_alphabetic)
            .collect::<String>()
            .to_ascii_lowercase();
        let name = ["debug", "prop", "assert", "to", "be"]
            .iter()
            .fold(name.as_str(), |name, prefix| {
                name.trim_start_matches(prefix)
            });
        let text = source.text_of(node);
        let line = line_of(node);
        let Some(&first) = operands.first() else {
            return Self::plain(
                Strength::Ordinary,
                name,
                &[source.tokens_of(node)],
                text,
                line,
            );
        };
        if matches!(name, "" | "ok" | "true" | "truthy" | "istrue") {
            return Self::holding(source, node, first);
        }
        let is_unary = LOOSE.contains(&name)
            || matches!(
                name,
                "false" | "isnone" | "nil" | "noerror" | "error" | "empty"
            );
        let takes_more = ["call", "await", "raises", "snapshot"]
            .iter()
            .any(|part| name.contains(part));
        let operands = &operands[..operands.len().min(if is_unary {
            1
        } else if takes_more {
            usize::MAX
        } else {
            2
        })];
        let second = operands.get(1).map(|second| spell(second));
        let second = second.as_deref();
        if second == Some("true") && tested_for_presence(first).is_some() {
            return Self::holding(source, node, first);
        }
        let is_equality = !name.starts_with("not")
            && (name.contains("eq") || matches!(name, "is" | "same" | "tobe" | "havelength"));
        let is_floor = name.starts_with("greater") && second == Some("0");
        let strength = if operands.iter().all(|operand| is_constant(operand))
            && !name.contains("assertions")
            || is_equality && operands.len() == 2 && fingerprint(first) == fingerprint(operands[1])
            || is_floor && name.contains("equal") && is_length(first)
            || name == "matches" && second == Some("_")
            || second == Some("") && matches!(name, "contain" | "contains" | "match")
        {
            Strength::Trivial
        } else if name == "noerror" {
            Strength::Incidental
        } else if name.contains("throw") || name.contains("raises") || name.contains("warns") {
            let expected = if name.contains("throw") {
                second.map(str::to_owned)
            } else {
                Some(spell(first))
            };
            match expected.as_deref() {
                None | Some("Error" | "Exception" | "BaseException") => Strength::Loose,
                Some(_) => Strength::Exact,
            }
        } else if LOOSE.contains(&name)
            || is_floor
            || name.contains("instance")
            || second
                .is_some_and(|second| second.starts_with("expect.any") || second.ends_with("ANY"))
            || second.is_some_and(|second| is_empty_pattern(name, second))
            || first.first().is_some_and(|token| token.is("typeof"))
        {
            Strength::Loose
        } else if (is_equality || is_specific(name))
            && !is_boolean(second)
            && !is_bound(name, operands)
        {
            Strength::Exact
        } else if is_bound(name, operands) {
            Strength::Bounded
        } else {
            Strength::Ordinary
        };
        Self::plain(strength, name, operands, text, line)
    }

    /// An assertion that `condition` is true.
    pub(crate) fn holding(source: &Source, node: Node, condition: Tokens) -> Self {
        let condition = unwrapped(condition);
        let alternatives = split(condition, &["or", "||"]);
        let (operands, operator) = comparison(condition);
        let right = operands.get(1).map(|right| spell(right));
        let right = right.as_deref();
        let is_true =
            |part: Tokens| is_constant(part) && !is_false(part) && comparison(part).1.is_empty();
        let strength = if is_constant(condition) && !is_false(condition)
            || alternatives.iter().any(|&part| is_true(part))
            || matches!(alternatives[..], [one, other] if are_opposite(one, other))
            || matches!(operator, "==" | "===" | "is" | ">=" | "<=")
                && fingerprint(operands[0]) == fingerprint(operands[1])
            || operator == ">=" && right == Some("0") && is_length(operands[0])
            || matches_anything(condition)
        {
            Strength::Trivial
        } else if alternatives.len() > 1 {
            Strength::Loose
        } else {
            match (operator, right) {
                ("==" | "===" | "is", _) if !is_boolean(right) => Strength::Exact,
                ("!=" | "!==" | "is not", Some("None" | "null" | "undefined" | "nil"))
                | (">" | ">=", Some("0")) => Strength::Loose,
                ("", _) if is_not_empty(condition) => Strength::Loose,
                ("", _)
                    if !condition
                        .first()
                        .is_some_and(|first| first.is("not") || first.is("!")) =>
                {
                    Strength::Loose
                }
                (">" | ">=" | "<" | "<=" | "!=" | "!==", _) => Strength::Bounded,
                ("in", _) if is_constant(operands[1]) => Strength::Bounded,
                _ => Strength::Ordinary,
            }
        };
        let mut assertion = Self::plain(
            strength,
            operator,
            &operands,
            source.text_of(node),
            line_of(node),
        );
        let either = alternatives
            .iter()
            .filter(|_| alternatives.len() > 1)
            .map(|&part| comparison(part).0[0]);
        let subjects = tested_for_presence(condition).into_iter().chain(either);
        assertion
            .operands
            .extend(subjects.map(|inner| (fingerprint(inner), ids(inner, Kind::Word))));
        assertion
    }

    /// The assertion made by `if condition { fail }`. `header` includes Go's initialiser.
    pub(crate) fn failing_on(header: Tokens, condition: Tokens, text: &str, line: usize) -> Self {
        let condition = unwrapped(condition);
        let (operands, operator) = comparison(condition);
        let strength = if split(condition, &["and", "&&"])
            .iter()
            .any(|part| is_false(part))
            || operator.starts_with("!=") && fingerprint(operands[0]) == fingerprint(operands[1])
            || operator == "<" && spell(operands[1]) == "0" && is_length(operands[0])
            || is_constant(condition) && !operator.is_empty()
        {
            Strength::Trivial
        } else if is_error_check(&operands, operator) {
            Strength::Incidental
        } else if operator.starts_with("!=") || is_failed_comparison(condition) {
            Strength::Exact
        } else if matches!(operator, "==" | "<" | "<=")
            && matches!(spell(operands[1]).as_str(), "nil" | "0" | "")
        {
            Strength::Loose
        } else if matches!(operator, ">" | ">=" | "<" | "<=" | "==") {
            Strength::Bounded
        } else {
            Strength::Ordinary
        };
        let parts = Self::plain(Strength::Ordinary, "", &operands, "", line).operands;
        Self {
            operands: parts,
            ..Self::plain(strength, "if", &[header], text, line)
        }
    }

    pub(crate) fn expects_error(&self) -> bool {
        [
            "raises(",
            "Raises",
            "warns(",
            "Warns",
            "Throw",
            "throws(",
            ".throw",
            "rejects",
            "errors.Is(",
            "ErrorIs(",
        ]
        .iter()
        .any(|word| self.text.contains(word))
    }

    /// Whether it is about a value being there or not.
    pub(crate) fn is_about_presence(&self) -> bool {
        let text = self.text.to_lowercase();
        [
            "defined",
            "none",
            "null",
            "nil",
            "bevisible",
            "beattached",
            "inthedocument",
        ]
        .iter()
        .any(|word| text.contains(word))
    }

    /// Whether it looks only at how many there are.
    pub(crate) fn is_about_size(&self) -> bool {
        ["len(", "Len(", ".length", "Length(", ".size"]
            .iter()
            .any(|word| self.text.contains(word))
    }

    pub(crate) fn is_about_call_count(&self) -> bool {
        let text = self.text.to_lowercase().replace('_', "");
        ["callcount", "awaitcount", "calledtimes"]
            .iter()
            .any(|word| text.contains(word))
    }

    /// Whether it asks if a key or an item is there.
    pub(crate) fn is_about_membership(&self) -> bool {
        let signs = [
            " in ",
            "assertIn(",
            "HaveProperty(",
            ".property(",
            "contains_key(",
            "hasattr(",
        ];
        signs.iter().any(|word| self.text.contains(word))
    }

    /// Whether it demands several things at once. An `if` that fails the test joins them with "or".
    pub(crate) fn is_compound(&self) -> bool {
        let joins = if self.text.starts_with("if ") {
            [" || ", " or "]
        } else {
            [" && ", " and "]
        };
        joins.iter().any(|join| self.text.contains(join)) && self.operands.len() == 1
    }

    /// Whether it can fail the test.
    pub(crate) fn counts(&self) -> bool {
        self.reach <= Reachability::Sometimes && self.strength != Strength::Trivial
    }
}

/// Matchers that nearly any result satisfies, in lower case without `assert`, `to` and `be`.
const LOOSE: &[&str] = &[
    "defined",
    "isdefined",
    "isnotnone",
    "isnotnull",
    "notnil",
    "notempty",
    "notzero",
    "nottobenull",
    "nottobeundefined",
    "exist",
    "exists",
    "called",
    "havebeencalled",
    "nottothrow",
    "error",
    "a",
    "an",
    "typeof",
    "visible",
    "attached",
    "inthedocument",
];

/// `toMatchObject({})` and `expect.arrayContaining([])`, which anything of the right type matches.
fn is_empty_pattern(matcher: &str, pattern: &str) -> bool {
    matcher == "matchobject" && pattern == "{}"
        || ["Containing{}", "Containing[]", "Containing"]
            .iter()
            .any(|end| pattern.ends_with(end))
}

/// A matcher that names the arguments or the number of calls, or which error is meant.
fn is_specific(matcher: &str) -> bool {
    ["with", "times", "once"]
        .iter()
        .any(|end| matcher.ends_with(end))
        || matcher.starts_with("error")
}

/// Go's `!errors.Is(…)`, `!reflect.DeepEqual(…)` and `!slices.Equal(…)`.
fn is_failed_comparison(tokens: Tokens) -> bool {
    matches!(tokens, [not, _, _, name, ..] if not.is("!") && matches!(name.text, "Is" | "As" | "Equal" | "DeepEqual"))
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

fn position<'s, 'a>(tokens: Tokens<'s, 'a>) -> Option<&'s Token<'a>> {
    let [list, open, index, close] = tokens else {
        return None;
    };
    let is_subscript =
        (list.kind == Kind::Word || list.is(")") || list.is("]")) && open.is("[") && close.is("]");
    (is_subscript && index.text.parse::<usize>().is_ok()).then_some(index)
}

fn spell(tokens: Tokens) -> String {
    tokens
        .iter()
        .filter(|token| !token.is_layout())
        .map(|token| token.text)
        .collect()
}

fn is_constant(tokens: Tokens) -> bool {
    // A macro's arguments are not parsed, so there a name can look like a keyword.
    let is_name = |token: &Token| {
        token.kind == Kind::Word
            || matches!(token.text, "default" | "<" | "$" | "import" | "super")
                && token.kind == Kind::Sign
    };
    !tokens.iter().any(is_name)
}

pub(crate) fn is_false(tokens: Tokens) -> bool {
    matches!(unwrapped(tokens), [only] if matches!(only.text, "false" | "False" | "0"))
}

pub(crate) fn is_true(tokens: Tokens) -> bool {
    matches!(unwrapped(tokens), [only] if matches!(only.text, "true" | "True" | "1"))
}

/// `x` and `not x`, `a == b` and `a != b`, or `r.is_ok()` and `r.is_err()`.
fn are_opposite(one: Tokens, other: Tokens) -> bool {
    let one = spell(one);
    let other = spell(other);
    let negates = |one: &str, other: &str| {
        let swaps = [
            ("==", "!="),
            ("is_ok", "is_err"),
            ("is_some", "is_none"),
            ("isNone", "isnotNone"),
        ];
        ["!", "not"]
            .iter()
            .any(|not| other.strip_prefix(not) == Some(one))
            || swaps
                .iter()
                .any(|(from, to)| one.contains(from) && one.replacen(from, to, 1) == other)
    };
    negates(&one, &other) || negates(&other, &one)
}

/// `matches!(x, _)` and `isinstance(x, object)`.
fn matches_anything(condition: Tokens) -> bool {
    let text = spell(condition);
    let ends_with = |last: &str| matches!(condition, [.., comma, word, _] if comma.is(",") && word.text == last);
    text.starts_with("matches!") && ends_with("_")
        || text.starts_with("isinstance") && ends_with("object")
}

/// Go's `err != nil`, and Rust's `Err(error) =>`.
fn is_error_check(operands: &[Tokens], operator: &str) -> bool {
    match (operands, operator) {
        ([error, nil], "!=") => {
            spell(nil) == "nil"
                && error
                    .last()
                    .is_some_and(|name| name.text.to_lowercase().starts_with("err"))
        }
        ([[first, ..]], "") => first.text == "Err",
        _ => false,
    }
}

fn is_boolean(text: Option<&str>) -> bool {
    matches!(text, Some("true" | "false" | "True" | "False"))
}

fn is_length(tokens: Tokens) -> bool {
    let mut words = tokens
        .iter()
        .filter(|token| token.kind == Kind::Word)
        .map(|token| token.text);
    words.clone().next() == Some("len")
        || matches!(words.next_back(), Some("len" | "length" | "size"))
}

/// Without the parentheses around the whole.
fn unwrapped<'s, 'a>(tokens: Tokens<'s, 'a>) -> Tokens<'s, 'a> {
    let is_wrapped =
        tokens.first().is_some_and(|first| first.is("(")) && outermost(tokens).next().is_none();
    if is_wrapped { inside(tokens) } else { tokens }
}

/// The two sides and the operator of a single comparison, or else the whole and no operator.
fn comparison<'s, 'a>(tokens: Tokens<'s, 'a>) -> (Vec<Tokens<'s, 'a>>, &'a str) {
    const OPERATORS: &[&str] = &["==", "===", "!=", "!==", ">=", "<=", ">", "<", "is", "in"];
    if split(tokens, &["and", "or", "&&", "||"]).len() > 1 {
        return (vec![tokens], "and");
    }
    let Some(index) = outermost(tokens)
        .find(|&index| OPERATORS.iter().any(|operator| tokens[index].is(operator)))
    else {
        return (vec![tokens], "");
    };
    match &tokens[index + 1..] {
        [not, right @ ..] if not.is("not") => (vec![&tokens[..index], right], "is not"),
        right => (vec![&tokens[..index], right], tokens[index].text),
    }
}

fn is_not_empty(tokens: Tokens) -> bool {
    matches!(tokens, [not, .., method, _, _] if not.is("!") && method.text == "is_empty")
}

/// The `x` of `x.is_ok()`, `x.is_some()`, `!x.is_empty()`, `Array.isArray(x)` and `isinstance(x,
/// T)`.
fn tested_for_presence<'s, 'a>(tokens: Tokens<'s, 'a>) -> Option<Tokens<'s, 'a>> {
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
