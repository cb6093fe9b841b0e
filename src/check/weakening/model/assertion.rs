//! One assertion: what it looks at, what it expects, and whether its failure would be seen.

use std::ops::Range;

use super::ids::{self, Id, Ids, fingerprint};
use super::strength::{self, Condition, Strength, contains_any};
use crate::check::weakening::finding::excerpt;
use crate::check::weakening::syntax::parsed::Snippet;
use crate::check::weakening::syntax::tokens::{
    TokenKind, Tokens, is_constant, spell, without_parentheses,
};

/// Whether a failure would be seen, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reachability {
    #[default]
    Always,
    Sometimes,
    Swallowed,
    Never,
}

/// An operand that is not a constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Operand {
    pub key: Id,
    pub words: Ids,
    /// Whether it is one name and nothing more.
    pub is_variable: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Assertion {
    /// Equal for assertions that differ only in layout and messages.
    pub key: Id,
    pub strength: Strength,
    pub reach: Reachability,
    /// Whether it is in a loop, or in a function that may be called many times.
    pub is_repeated: bool,
    /// Whether it sits in a helper that the test calls.
    pub is_borrowed: bool,
    pub operands: Vec<Operand>,
    /// The fingerprint of the operands that are constants, if there are any.
    pub constants: Option<Id>,
    /// The fingerprints of the two sides of a comparison, in either order.
    pub sides: Option<Id>,
    pub values: Ids,
    /// How many values it has, repeats included.
    pub value_count: usize,
    /// The values that only pick an item, as in `list[0]`.
    pub positions: Ids,
    pub words: Ids,
    pub line: usize,
    /// Where its first operand starts.
    pub start: usize,
    /// All of it. For one that is borrowed, the call of the helper.
    pub span: Range<usize>,
    pub text: String,
}

impl Operand {
    fn new(tokens: Tokens) -> Self {
        let mut telling = tokens
            .iter()
            .filter(|token| !token.is_layout() && !token.is("&"));
        Self {
            key: fingerprint(tokens),
            words: ids::words(tokens),
            is_variable: telling.next().is_some() && telling.next().is_none(),
        }
    }
}

impl Assertion {
    /// An assertion of `strength` on these operands. `matcher` only tells it from others.
    pub(crate) fn new(
        strength: Strength,
        matcher: &str,
        operands: &[Tokens],
        whole: Snippet,
    ) -> Self {
        let tokens = operands.concat();
        let mut assertion = Self {
            key: fingerprint(&tokens) ^ ids::id(matcher),
            strength,
            reach: Reachability::Always,
            is_repeated: false,
            is_borrowed: false,
            operands: Vec::new(),
            constants: None,
            sides: match operands {
                [left, right] => Some(fingerprint(*left) ^ fingerprint(*right)),
                _ => None,
            },
            values: ids::values(&tokens),
            value_count: tokens
                .iter()
                .filter(|it| it.kind == TokenKind::Value)
                .count(),
            positions: positions(&tokens),
            words: ids::words(&tokens),
            line: whole.line,
            start: tokens.first().map_or(0, |token| token.start),
            span: whole.span(),
            text: excerpt(whole.text),
        };
        assertion.set_operands(operands);
        assertion
    }

    /// `matcher(operands)`, such as `assertEqual(a, b)` or `expect(a).toBe(b)`. Messages among the
    /// arguments are dropped.
    pub(crate) fn matching(matcher: &str, arguments: &[Tokens], whole: Snippet) -> Self {
        let name = strength::matcher_name(matcher);
        let Some(&subject) = arguments.first() else {
            return Self::new(Strength::Ordinary, &name, &[], whole);
        };
        let operands = &arguments[..arguments.len().min(strength::operand_count(&name))];
        let expects_true = operands
            .get(1)
            .is_some_and(|second| spell(second) == "true");
        if matches!(name.as_str(), "" | "ok" | "true" | "truthy" | "istrue")
            || expects_true && strength::tested_for_presence(subject).is_some()
        {
            return Self::holding(subject, whole);
        }
        Self::new(
            strength::of_matcher(&name, operands),
            &name,
            operands,
            whole,
        )
    }

    /// An assertion that `condition` is true.
    pub(crate) fn holding(condition: Tokens, whole: Snippet) -> Self {
        let condition = without_parentheses(condition);
        let Condition { operands, operator } = Condition::new(condition);
        let mut assertion = Self::new(strength::of_holding(condition), operator, &operands, whole);
        let subject = strength::tested_for_presence(condition);
        assertion.operands.extend(subject.map(Operand::new));
        let alternatives = strength::alternatives(condition);
        if alternatives.len() > 1 {
            for alternative in alternatives {
                let subject = Condition::new(alternative).operands[0];
                assertion.operands.push(Operand::new(subject));
            }
        }
        assertion
    }

    /// The assertion made by `if condition { fail }`. `header` includes Go's initialiser.
    pub(crate) fn failing_on(header: Tokens, condition: Tokens, whole: Snippet) -> Self {
        let condition = without_parentheses(condition);
        let mut assertion = Self::new(strength::of_failing(condition), "if", &[header], whole);
        assertion.set_operands(&Condition::new(condition).operands);
        assertion
    }

    fn set_operands(&mut self, operands: &[Tokens]) {
        self.operands.clear();
        self.constants = None;
        for &operand in operands {
            if is_constant(operand) {
                *self.constants.get_or_insert(0) ^= fingerprint(operand);
            } else {
                self.operands.push(Operand::new(operand));
            }
        }
    }

    pub(crate) fn can_fail(&self) -> bool {
        self.reach <= Reachability::Sometimes && self.strength != Strength::Trivial
    }

    /// Whether it is only a step of the test: a call that is not known to check anything.
    pub(crate) fn is_plain_call(&self) -> bool {
        matches!(
            self.strength,
            Strength::Call {
                is_check: false,
                ..
            }
        )
    }

    pub(crate) fn is_incidental(&self) -> bool {
        self.strength == Strength::Incidental
    }

    /// Whether it can stand for several.
    pub(crate) fn is_wide(&self) -> bool {
        self.is_repeated || self.strength == Strength::Opaque
    }

    pub(crate) fn words_and_values(&self) -> Ids {
        &self.words | &self.values
    }

    /// The names in its operands, the test's own variables included.
    pub(crate) fn operand_words(&self) -> Ids {
        self.operands
            .iter()
            .flat_map(|operand| &operand.words)
            .copied()
            .collect()
    }

    pub(crate) fn has_same_words_and_values(&self, other: &Self) -> bool {
        self.values == other.values && self.words == other.words
    }

    /// Whether both have an operand that is written alike.
    pub(crate) fn shares_operand(&self, other: &Self) -> bool {
        let mut operands = self.operands.iter();
        operands.any(|one| other.operands.iter().any(|it| it.key == one.key))
    }

    pub(crate) fn expects_error(&self) -> bool {
        #[rustfmt::skip]
        const SIGNS: [&str; 10] = [
            "raises(", "Raises", "warns(", "Warns", "Throw", "throws(", ".throw", "rejects",
            "errors.Is(", "ErrorIs(",
        ];
        contains_any(&self.text, &SIGNS)
    }

    /// Whether it is about a value being there or not.
    pub(crate) fn is_about_presence(&self) -> bool {
        const SIGNS: [&str; 7] = [
            "defined",
            "none",
            "null",
            "nil",
            "bevisible",
            "beattached",
            "inthedocument",
        ];
        contains_any(&self.text.to_lowercase(), &SIGNS)
    }

    /// Whether it looks only at how many there are.
    pub(crate) fn is_about_size(&self) -> bool {
        contains_any(&self.text, &["len(", "Len(", ".length", "Length(", ".size"])
    }

    pub(crate) fn is_about_call_count(&self) -> bool {
        let text = self.text.to_lowercase().replace('_', "");
        contains_any(&text, &["callcount", "awaitcount", "calledtimes"])
    }

    /// Whether it asks if a key or an item is there.
    pub(crate) fn is_about_membership(&self) -> bool {
        const SIGNS: [&str; 6] = [
            " in ",
            "assertIn(",
            "HaveProperty(",
            ".property(",
            "contains_key(",
            "hasattr(",
        ];
        contains_any(&self.text, &SIGNS)
    }

    /// Whether it demands several things at once. An `if` that fails the test joins them with "or".
    pub(crate) fn is_compound(&self) -> bool {
        let joins = if self.text.starts_with("if ") {
            [" || ", " or "]
        } else {
            [" && ", " and "]
        };
        contains_any(&self.text, &joins) && self.operands.len() == 1
    }
}

/// The `0` of `list[0]`.
fn positions(tokens: Tokens) -> Ids {
    let mut positions = Ids::new();
    for window in tokens.windows(4) {
        if let [list, open, index, close] = window
            && (list.is_word() || list.is_any(&[")", "]"]))
            && open.is("[")
            && close.is("]")
            && index.text.bytes().all(|byte| byte.is_ascii_digit())
        {
            positions.insert(ids::id(index.text));
        }
    }
    positions
}
