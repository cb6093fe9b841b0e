//! Reads tests line by line, for the languages of the table and for files that do not parse. Blocks
//! are told by their indentation. It sees a test go, a mark arrive and an assertion disappear.

use super::logical_lines::{Line, find, logical_lines};
use crate::base::glob::wildcard_matches;
use crate::check::weakening::lang::table::LineSyntax;
use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::ids::{self, Ids};
use crate::check::weakening::model::strength::Strength;
use crate::check::weakening::model::test::{Effect, Mark, Row, Test};
use crate::check::weakening::syntax::lexer::Lexed;
use crate::check::weakening::syntax::parsed::Snippet;
use crate::check::weakening::syntax::tokens::{Token, Tokens, outermost, split};

/// What the name of a function or block that runs before each test starts with, in lower case.
const SET_UP: [&str; 3] = ["setup", "before", "testinitialize"];
/// How many tokens of a declaration can come before its name or its title.
const LONGEST_PREFIX: usize = 12;

struct Reader<'r, 'a> {
    text: &'a str,
    lexed: &'r Lexed<'a>,
    syntax: &'r LineSyntax,
    tests: Vec<Test>,
    /// The groups that are open, the outermost first.
    groups: Vec<Group>,
}

struct Group {
    name: String,
    indentation: Option<usize>,
    marks: Vec<Mark>,
    first_test: usize,
}

/// A line that may declare something, with the attributes before it and the block below it.
struct Block<'s, 'a> {
    attributes: Vec<Tokens<'s, 'a>>,
    /// From the end of the attributes to where the body opens.
    header: Tokens<'s, 'a>,
    /// What follows the header on its line, then the lines below.
    body: Vec<Line<'s, 'a>>,
    /// The line that closes it.
    footer: Tokens<'s, 'a>,
    line: Line<'s, 'a>,
}

pub(super) fn tests(text: &str, lexed: &Lexed, syntax: &LineSyntax) -> Vec<Test> {
    let whole_file = Group {
        name: String::new(),
        indentation: None,
        marks: Vec::new(),
        first_test: 0,
    };
    let mut reader = Reader {
        text,
        lexed,
        syntax,
        tests: Vec::new(),
        groups: vec![whole_file],
    };
    let lines = logical_lines(text, &lexed.tokens);
    let mut attributes = Vec::new();
    let mut next = 0;
    while let Some(&line) = lines.get(next) {
        next += 1;
        let rest = reader.take_attributes(line.tokens, &mut attributes);
        if rest.is_empty() || rest[0].is("{") {
            continue;
        }
        reader.close_groups(Some(line.indentation));
        let line = Line {
            tokens: rest,
            ..line
        };
        next += reader.read_declaration(std::mem::take(&mut attributes), line, &lines[next..]);
    }
    reader.close_groups(None);
    reader.tests
}

impl<'a> Reader<'_, 'a> {
    /// Moves the attributes at the start of a line into `attributes`, and gives the rest of it.
    fn take_attributes<'s>(
        &self,
        mut tokens: Tokens<'s, 'a>,
        attributes: &mut Vec<Tokens<'s, 'a>>,
    ) -> Tokens<'s, 'a> {
        let mut openers = self.syntax.attribute_openers.iter();
        let Some(opener) = openers.find(|opener| starts_with(tokens, opener)) else {
            return tokens;
        };
        while starts_with(tokens, opener) {
            let (attribute, rest) = tokens.split_at(attribute_length(tokens));
            attributes.push(attribute);
            tokens = rest;
        }
        tokens
    }

    /// Ends the groups that a line of this indentation is outside of. `None` ends them all.
    fn close_groups(&mut self, indentation: Option<usize>) {
        while let Some(group) = self.groups.pop_if(|group| group.indentation >= indentation) {
            for test in &mut self.tests[group.first_test..] {
                test.marks.extend(group.marks.iter().cloned());
            }
        }
    }

    /// Gives how many of the lines `below` it has used.
    fn read_declaration<'s>(
        &mut self,
        attributes: Vec<Tokens<'s, 'a>>,
        line: Line<'s, 'a>,
        below: &[Line<'s, 'a>],
    ) -> usize {
        let header = &line.tokens[..header_length(line.tokens)];
        if let Some((name, prefix_mark)) = self.group_name(header) {
            let mut marks = self.header_marks(&attributes, header, &[]);
            marks.extend(prefix_mark);
            self.groups.push(Group {
                name: name.to_owned(),
                indentation: Some(line.indentation),
                marks,
                first_test: self.tests.len(),
            });
            return 0;
        }
        let test_name = self.test_name(&attributes, header, line.tokens);
        if test_name.is_none() && !is_set_up(&attributes, header) {
            return 0;
        }
        let (block, used) = Block::new(attributes, header, line, below);
        match test_name {
            Some((name, prefix_mark)) => {
                let mut test = self.test(name, &block);
                test.marks.extend(prefix_mark);
                self.tests.push(test);
            }
            None => {
                let skips = skips(self.text, &block.body, self.syntax);
                self.groups
                    .last_mut()
                    .expect("the file is a group")
                    .marks
                    .extend(skips);
            }
        }
        used
    }

    fn group_name(&self, header: Tokens<'_, 'a>) -> Option<(&'a str, Option<Mark>)> {
        let start = &header[..header.len().min(LONGEST_PREFIX)];
        let class = start
            .windows(2)
            .find(|pair| pair[0].text == "class" && pair[0].is_word() && pair[1].is_word());
        let is_declaration = !start
            .iter()
            .take_while(|it| it.text != "class")
            .any(|it| !it.is_word());
        if let Some(pair) = class.filter(|_| is_declaration) {
            return Some((pair[1].text, None));
        }
        // `RSpec.describe`, `test.describe`
        let call = match header {
            [_, dot, rest @ ..]
                if dot.is(".") && rest.first().is_some_and(|it| it.text.ends_with("describe")) =>
            {
                rest
            }
            _ => header,
        };
        let mark = Self::titled_call(call, self.syntax.group_calls)?;
        let title = call[1..]
            .iter()
            .find(|it| it.is_string())
            .or(call[1..].iter().find(|it| it.is_word()))?;
        Some((title.text, mark.or(self.title_mark(title.text))))
    }

    fn test_name(
        &self,
        attributes: &[Tokens],
        header: Tokens<'_, 'a>,
        line: Tokens,
    ) -> Option<(&'a str, Option<Mark>)> {
        let is_marked = attributes
            .iter()
            .any(|it| has_attribute(it, self.syntax.test_attributes))
            || self.has_test_comment(attributes, header);
        if is_marked {
            let opening = header.iter().position(|token| token.is("("))?;
            return Some((header[..opening].last()?.text, None));
        }
        let start = &header[..header.len().min(LONGEST_PREFIX)];
        for pattern in self.syntax.test_functions {
            if let Some(found) = find(start, pattern) {
                return Some((start[found.end - 1].text, None));
            }
        }
        let title = start.iter().find(|token| token.is_string());
        let is_bare = self.syntax.has_bare_titles
            && header.first().is_some_and(Token::is_string)
            && line.last().is_some_and(|it| it.is("{"));
        let mark = if is_bare {
            None
        } else {
            Self::titled_call(header, self.syntax.test_calls)?
        };
        // RSpec's `it { is_expected.to … }` has no title.
        let has_block = line
            .get(header.len())
            .is_some_and(|it| it.is("{") || it.text == "do");
        let title = title
            .map(|it| it.text)
            .or((header.len() == 1 && has_block).then(|| header[0].text))?;
        let title_mark = self.title_mark(title);
        let name = if title_mark.is_some() {
            title.trim_start_matches("f:").trim_start_matches('!')
        } else {
            title
        };
        Some((name, mark.or(title_mark)))
    }

    /// Whether the comment just above says `@test`, as PHPUnit allows.
    fn has_test_comment(&self, attributes: &[Tokens], header: Tokens) -> bool {
        let Some(first) = attributes.first().unwrap_or(&header).first() else {
            return false;
        };
        let comments = &self.lexed.comments;
        let above = comments[..comments.partition_point(|it| it.end <= first.start)].last();
        above.is_some_and(|comment| {
            self.text[comment.end..first.start]
                .bytes()
                .all(|byte| byte.is_ascii_whitespace())
                && self.text[comment.clone()]
                    .split_whitespace()
                    .any(|word| word == "@test")
        })
    }

    /// `Some` if the header is a call of one of `names`, with the mark that its first letter is.
    #[expect(clippy::option_option, reason = "a call may be there and have no mark")]
    fn titled_call(header: Tokens, names: &[&str]) -> Option<Option<Mark>> {
        let [first, rest @ ..] = header else {
            return None;
        };
        if !first.is_word()
            || rest
                .first()
                .is_some_and(|next| next.is_any(&["=", ":", "[", "+", "-"]))
        {
            return None;
        }
        if names.contains(&first.text) {
            return Some(None);
        }
        let effect = match first.text.split_at_checked(1)? {
            ("x", name) if names.contains(&name) => Effect::Skip,
            ("f", name) if names.contains(&name) => Effect::Focus,
            _ => return None,
        };
        Some(Some(Mark::new(effect, first.text)))
    }

    fn title_mark(&self, title: &str) -> Option<Mark> {
        match title {
            _ if !self.syntax.has_bare_titles => None,
            _ if title.starts_with('!') => Some(Mark::new(Effect::Skip, "!")),
            _ if title.starts_with("f:") => Some(Mark::new(Effect::Focus, "f:")),
            _ => None,
        }
    }

    fn header_marks(&self, attributes: &[Tokens], header: Tokens, footer: Tokens) -> Vec<Mark> {
        let mut marks = Vec::new();
        // The name and the parameters of a function may be any words.
        let is_function = header
            .iter()
            .take_while(|it| !it.is_any(&["(", "."]))
            .filter(|it| it.is_word())
            .count()
            > 1
            && !self
                .syntax
                .test_calls
                .iter()
                .chain(self.syntax.group_calls)
                .any(|call| header[0].text.ends_with(call));
        let header = if is_function { &[] } else { header };
        for &part in attributes.iter().chain([&header, &footer]) {
            for (pattern, effect) in self.syntax.header_marks {
                if let Some(found) = find(part, pattern)
                    && part
                        .get(found.end)
                        .is_none_or(|value| value.text != "false")
                {
                    marks.push(Mark::new(*effect, source(self.text, part)));
                    break;
                }
            }
        }
        marks
    }

    fn test(&self, name: &str, block: &Block) -> Test {
        let mut test = rough_test(self.text, &block.body, self.syntax);
        let first = block.attributes.first().unwrap_or(&block.line.tokens)[0];
        let last_line = block.body.last().unwrap_or(&block.line);
        test.name = name.to_owned();
        test.group = self
            .groups
            .iter()
            .map(|it| it.name.as_str())
            .collect::<Vec<_>>()
            .join("/");
        test.line = block.line.number;
        test.extent = first.start..last_line.tokens.last().map_or(first.end, |it| it.end);
        test.marks
            .extend(self.header_marks(&block.attributes, block.header, block.footer));
        for attribute in &block.attributes {
            test.vocabulary.own.extend(ids::words_and_values(attribute));
            let is_skipped = !self.header_marks(&[attribute], &[], &[]).is_empty();
            if has_attribute(attribute, self.syntax.case_attributes) && !is_skipped {
                test.rows
                    .push(Row::new(attribute, source(self.text, attribute)));
            }
        }
        test.vocabulary
            .own
            .extend(ids::words_and_values(block.footer));
        test
    }
}

impl<'s, 'a> Block<'s, 'a> {
    /// With the number of the lines `below` that belong to it.
    fn new(
        attributes: Vec<Tokens<'s, 'a>>,
        header: Tokens<'s, 'a>,
        line: Line<'s, 'a>,
        below: &[Line<'s, 'a>],
    ) -> (Self, usize) {
        let mut body = Vec::new();
        if header.len() < line.tokens.len() {
            let tokens = &line.tokens[header.len()..];
            body.push(Line { tokens, ..line });
        }
        let is_inside =
            |other: &&Line| other.indentation > line.indentation || other.tokens[0].is("{");
        let inside = below.iter().take_while(is_inside).count();
        body.extend(&below[..inside]);
        let closing = below.get(inside).filter(|it| {
            it.indentation == line.indentation
                && (it.tokens[0].is("}") || it.tokens[0].text == "end")
        });
        let footer = closing.map_or(&[][..], |it| it.tokens);
        let block = Self {
            attributes,
            header,
            body,
            footer,
            line,
        };
        (block, inside + usize::from(closing.is_some()))
    }
}

/// A test with this body, and no name or place yet.
pub(super) fn rough_test(text: &str, body: &[Line], syntax: &LineSyntax) -> Test {
    let tokens: Vec<Token> = body.iter().flat_map(|line| line.tokens).copied().collect();
    let mut telling = tokens
        .iter()
        .filter(|it| !it.is_any(&["{", "}"]) && !matches!(it.text, "do" | "end" | "pass"));
    let mut test = Test {
        body: ids::fingerprint(telling.clone()),
        is_empty: !telling.any(Token::is_word),
        marks: skips(text, body, syntax),
        words: ids::words(&tokens),
        values: ids::values(&tokens),
        ..Test::default()
    };
    test.vocabulary.own = ids::words_and_values(&tokens);
    let mut matchers = Ids::new();
    for line in body {
        for statement in split(without_opening(line.tokens), &[";"]) {
            if let Some(found) = syntax.assertions.iter().find_map(|it| find(statement, it)) {
                matchers.extend(ids::words(&statement[found]));
                test.assertions
                    .push(rough_assertion(text, statement, line.number));
            }
        }
    }
    test.exercised = ids::without_idiom(&(&ids::called_words(&tokens) - &matchers));
    test
}

fn rough_assertion(text: &str, statement: Tokens, line: usize) -> Assertion {
    let whole = Snippet {
        text: source(text, statement),
        start: statement[0].start,
        line,
    };
    let is_library_word = |word: &str| {
        let word = word.to_lowercase();
        [
            "assert", "expect", "to", "eq", "be", "istrue", "true", "this", "self",
        ]
        .iter()
        .any(|start| word.starts_with(start) && (start.len() > 4 || word.len() <= start.len() + 5))
    };
    let mut names = statement.iter().filter(|it| it.is_word());
    let checks_only_true = names.all(|it| is_library_word(it.text))
        && ids::without_idiom(&ids::values(statement)).is_empty()
        && statement
            .iter()
            .any(|it| matches!(it.text, "true" | "True"));
    let strength = if checks_only_true {
        Strength::Trivial
    } else {
        Strength::Ordinary
    };
    Assertion::new(strength, "", &[statement], whole)
}

fn skips(text: &str, body: &[Line], syntax: &LineSyntax) -> Vec<Mark> {
    let mut marks = Vec::new();
    for line in body {
        let found = syntax
            .skip_statements
            .iter()
            .find_map(|it| find(line.tokens, it));
        // Ruby's `skip` may also be a variable.
        if let Some(found) = found
            && !line
                .tokens
                .get(found.end)
                .is_some_and(|next| next.is_any(&["=", ".", "[", "<", "+", ":"]))
        {
            marks.push(Mark::new(
                Effect::SkipSometimes,
                source(text, without_opening(line.tokens)),
            ));
        }
    }
    marks
}

fn without_opening<'s, 'a>(tokens: Tokens<'s, 'a>) -> Tokens<'s, 'a> {
    match tokens {
        [first, rest @ ..] if first.is("{") && !rest.is_empty() => rest,
        _ => tokens,
    }
}

fn source<'a>(text: &'a str, tokens: Tokens) -> &'a str {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => &text[first.start..last.end],
        _ => "",
    }
}

fn starts_with(tokens: Tokens, signs: &[&str]) -> bool {
    tokens.len() > signs.len() && tokens.iter().zip(signs).all(|(token, sign)| token.is(sign))
}

/// The length of `@a.b(…)`, `[…]` or `#[…]` at the start of a line.
fn attribute_length(tokens: Tokens) -> usize {
    let mut length = 1;
    if tokens[0].is("@") {
        length = 2;
        while tokens.get(length).is_some_and(|it| it.is_any(&[".", ":"])) {
            length += 2;
        }
        if !tokens.get(length).is_some_and(|next| next.is("(")) {
            return length.min(tokens.len());
        }
    } else if tokens[0].is("[") {
        length = 0;
    }
    let mut depth = 0_usize;
    for token in &tokens[length..] {
        length += 1;
        if token.is_any(&["(", "[", "{"]) {
            depth += 1;
        } else if token.is_any(&[")", "]", "}"]) {
            depth = depth.saturating_sub(1);
        }
        if depth == 0 {
            break;
        }
    }
    length
}

/// Whether one of the names in an attribute, outside its arguments, fits a wildcard.
fn has_attribute(attribute: Tokens, wildcards: &[&str]) -> bool {
    let start = attribute.iter().position(Token::is_word).unwrap_or(0);
    let content = &attribute[start..];
    let mut names = outermost(content).into_iter().map(|at| content[at].text);
    names.any(|name| {
        wildcards
            .iter()
            .any(|wildcard| wildcard_matches(wildcard, name))
    })
}

/// Up to the `{`, `do` or `=>` with which the body opens.
fn header_length(tokens: Tokens) -> usize {
    let mut depth = 0_usize;
    for (at, token) in tokens.iter().enumerate().skip(1) {
        let is_arrow = token.is("=")
            && (depth == 0 && tokens[at - 1].is(")")
                || tokens.get(at + 1).is_some_and(|it| it.is(">")) && tokens[at - 1].is(")"));
        if token.is("{") || is_arrow || token.is_word() && token.text == "do" {
            return at;
        }
        if token.is("(") {
            depth += 1;
        } else if token.is(")") {
            depth = depth.saturating_sub(1);
        }
    }
    tokens.len()
}

fn is_set_up(attributes: &[Tokens], header: Tokens) -> bool {
    let name = header
        .iter()
        .take_while(|it| !it.is("("))
        .take(LONGEST_PREFIX);
    let mut words = attributes
        .iter()
        .copied()
        .flatten()
        .chain(name)
        .filter(|it| it.is_word());
    words.any(|word| {
        SET_UP
            .iter()
            .any(|start| word.text.to_lowercase().starts_with(start))
    })
}
