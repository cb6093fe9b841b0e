//! Comments and attributes that switch a linter, a type checker or coverage off for a whole file.

use std::collections::HashSet;
use std::ops::Range;

use super::change::{FileChange, LARGEST_SOURCE};
use super::finding::{Rule, Weakening, excerpt};
use super::lang;
use super::syntax::lexer::LineStarts;
use super::syntax::parsed::children;
use crate::base::paths;
use crate::project::language::Language;

/// Every directive, and everything that ends one, holds one of these.
#[rustfmt::skip]
const HINTS: [&str; 24] = [
    "ts-nocheck", "lint-disable", "lint-enable", "eslint ", "-ignore-all", "ignore-file", " ignore ",
    "noqa", "mypy:", "type:", "pyright:", "pylint:", "#![", "nolint", "file-ignore", "shellcheck ",
    "@noflow", "rubocop:", "phpcs:", "typed: ", "#pragma warning", "#nullable", "@file:Suppress",
    "CHECKSTYLE:",
];

/// Which part of what follows a directive's name lists its rules.
#[derive(Clone, Copy)]
enum Rules {
    /// It always silences everything.
    All,
    /// One rule, before the reason.
    First,
    Listed,
    /// Settings, of which the first that is switched off counts.
    Settings,
    /// Flags, which count if they allow more.
    Flags,
}

/// Where a directive reaches to the end of the file.
#[derive(Clone, Copy)]
enum Reach {
    Anywhere,
    BeforeCode,
    /// On a line of its own, unless a later comment has one of these.
    Until(&'static [&'static str]),
    /// As ESLint's, which in a line comment counts only at the top.
    LikeEslint,
    InBlockComment,
}

/// The first row that fits counts. A blank in a name stands for any white space.
#[rustfmt::skip]
const DIRECTIVES: &[(&str, Rules, Reach)] = {
    use Reach::{Anywhere, BeforeCode, InBlockComment, LikeEslint, Until};
    use Rules::{All, First, Flags, Listed, Settings};
    &[
        ("@ts-nocheck", All, Anywhere),
        ("@noflow", All, Anywhere),
        ("istanbul ignore file", All, Anywhere),
        ("c8 ignore file", All, Anywhere),
        ("v8 ignore file", All, Anywhere),
        ("c8 ignore start", All, Until(&["ignore stop", "ignore end"])),
        ("v8 ignore start", All, Until(&["ignore stop", "ignore end"])),
        ("biome-ignore-all", First, Anywhere),
        ("deno-lint-ignore-file", Listed, Anywhere),
        ("eslint-disable", Listed, LikeEslint),
        ("oxlint-disable", Listed, LikeEslint),
        ("eslint", Settings, InBlockComment),
        ("ruff: noqa", Listed, Anywhere),
        ("flake8: noqa", Listed, Anywhere),
        ("mypy: ignore-errors", All, Anywhere),
        ("mypy: ignore_errors", All, Anywhere),
        ("mypy: disable-error-code", Listed, Anywhere),
        ("mypy:", Flags, Anywhere),
        ("type: ignore", Listed, BeforeCode),
        ("pylint: skip-file", All, Anywhere),
        ("pylint: disable", Listed, Until(&["enable"])),
        ("pyright: basic", All, Anywhere),
        ("pyright:", Settings, Anywhere),
        ("[allow(", Listed, Anywhere),
        ("[expect(", Listed, Anywhere),
        ("[cfg_attr(test, allow(", Listed, Anywhere),
        ("lint:file-ignore", First, Anywhere),
        ("nolint", Listed, BeforeCode),
        ("shellcheck disable", Listed, BeforeCode),
        ("rubocop:disable", Listed, Until(&["rubocop:enable"])),
        ("rubocop:todo", Listed, Until(&["rubocop:enable"])),
        ("typed: ignore", All, BeforeCode),
        ("phpcs:ignoreFile", All, Anywhere),
        ("phpcs:disable", Listed, Until(&["phpcs:enable"])),
        ("pragma warning disable", Listed, Until(&["warning restore"])),
        ("nullable disable", All, Until(&["nullable enable", "nullable restore"])),
        ("@file:Suppress(", Listed, Anywhere),
        ("CHECKSTYLE:OFF", All, Until(&["CHECKSTYLE:ON"])),
    ]
};

struct Directive {
    name: &'static str,
    /// Empty when it silences everything.
    rules: Vec<String>,
    line: usize,
    text: String,
}

/// The comments of a file, and what is written like them.
struct Comments<'a> {
    text: &'a str,
    spans: Vec<Range<usize>>,
    code_start: usize,
}

/// Whether the lines that could be directives differ, judged without parsing.
pub(super) fn may_differ(change: &FileChange) -> bool {
    let after = candidates(&change.path, change.new_text());
    // A line may also become file-wide by moving, or by losing the comment that ended it.
    !after.is_empty() && after != candidates(&change.path, change.old_text())
}

fn candidates<'t>(path: &str, text: &'t str) -> Vec<&'t str> {
    let mut found = Vec::new();
    if Language::from_path(path).is_none() {
        return found;
    }
    let mut rest = text;
    for line in text.split_inclusive('\n') {
        let content = line.trim();
        let is_comment = content.starts_with(['#', '/', '<', '*', '@'])
            || content.starts_with("eslint")
            || content.starts_with("oxlint")
            || content.contains("/*");
        if content.starts_with("#![") {
            // An attribute may run over several lines.
            found.extend(rest.split(']').next());
        } else if is_comment && HINTS.iter().any(|hint| content.contains(hint)) {
            found.push(content);
        }
        rest = &rest[line.len()..];
    }
    found
}

/// The directives that `change` adds. `all` tell a moved file from a new one.
pub(super) fn added(change: &FileChange, all: &[&FileChange]) -> Vec<Weakening> {
    // Generators switch checks off in what they write, and a declaration file holds no code.
    if !may_differ(change) || change.path.ends_with(".d.ts") || change.is_generated() {
        return Vec::new();
    }
    let mut new = directives(&change.path, change.new_text());
    let mut known = directives(&change.path, change.old_text());
    if change.before.is_none() {
        // A new file may opt out of single rules: nothing that was checked stops being checked.
        new.retain(|directive| directive.rules.is_empty());
        for deleted in all
            .iter()
            .filter(|other| other.after.is_none() && !new.is_empty())
        {
            known.extend(directives(&deleted.path, deleted.old_text()));
        }
    }
    let mut silenced = HashSet::new();
    for old in &known {
        silenced.extend(old.rules.iter().map(|rule| (old.name, rule.as_str())));
        if old.rules.is_empty() {
            silenced.insert((old.name, ""));
        }
    }
    let mut found = Vec::new();
    for directive in new {
        let Directive {
            name,
            rules,
            line,
            text,
        } = directive;
        let repeats_rules = !rules.is_empty()
            && rules
                .iter()
                .all(|rule| silenced.contains(&(name, rule.as_str())));
        if !repeats_rules && !silenced.contains(&(name, "")) {
            let message = format!("`{text}` switches checking off for the whole file");
            found.push(
                Weakening::new(Rule::FileSuppressed, message)
                    .in_file(&change.path)
                    .on_line(line),
            );
        }
    }
    found
}

fn directives(path: &str, text: &str) -> Vec<Directive> {
    if candidates(path, text).is_empty() {
        return Vec::new();
    }
    let comments = Comments::parsed(path, text).unwrap_or_else(|| Comments::by_lines(text));
    let lines = LineStarts::new(text);
    let mut found = Vec::new();
    // For each row, where the last comment that would end it stands.
    let ends: Vec<usize> = DIRECTIVES
        .iter()
        .map(|row| comments.last_with(row.2.enders()))
        .collect();
    for span in &comments.spans {
        let comment = &text[span.clone()];
        let Some((row, rest)) = recognise(comment) else {
            continue;
        };
        let (name, rules, reach) = DIRECTIVES[row];
        if span.start >= ends[row]
            && comments.reaches_the_end(span, reach)
            && let Some(rules) = rules.read(rest)
        {
            found.push(Directive {
                name,
                rules,
                line: lines.line(span.start),
                text: excerpt(comment),
            });
        }
    }
    // Re-exports are what such a file is for.
    found.retain(|it| !(paths::name(path).starts_with("__init__.") && it.rules == ["F401"]));
    found
}

/// The row of the directive that a comment starts with, and what follows its name.
fn recognise(comment: &str) -> Option<(usize, &str)> {
    let body = comment
        .trim_start_matches(['/', '*', '#', '<', '!', '-'])
        .trim_end();
    let body = body.trim_end_matches(['/', '*', '>', '-']).trim();
    let body = body.split(" -- ").next().unwrap_or(body);
    let mut rows = DIRECTIVES.iter().enumerate();
    rows.find_map(|(index, row)| Some((index, after_name(body, row.0)?)))
}

fn after_name<'c>(mut rest: &'c str, name: &str) -> Option<&'c str> {
    for word in name.split(' ') {
        rest = rest.trim_start().strip_prefix(word)?;
    }
    let goes_on = rest.starts_with(|next: char| next == '-' || next.is_alphanumeric());
    if goes_on && !name.ends_with([':', '(']) {
        return None;
    }
    Some(rest.trim_start_matches([':', '=', ' ']))
}

impl Rules {
    /// `None` if the directive switches nothing off.
    fn read(self, rest: &str) -> Option<Vec<String>> {
        const LOOSER_FLAGS: [&str; 3] = ["allow", "no-", "ignore"];
        let list = match self {
            Self::All => "",
            Self::First => rest
                .split([':', ' '])
                .next()
                .filter(|rule| *rule != "lint")
                .unwrap_or(""),
            Self::Listed => {
                let before_reason = rest.split("reason").next().unwrap_or(rest);
                before_reason.split('#').next()?.split("//").next()?
            }
            Self::Settings => {
                let mut settings = rest.split(',').filter_map(|it| it.split_once([':', '=']));
                settings.find(|(_, value)| is_off(value))?.0
            }
            Self::Flags
                if rest.ends_with("False")
                    || LOOSER_FLAGS.iter().any(|it| rest.starts_with(it)) =>
            {
                rest
            }
            Self::Flags => return None,
        };
        let rules = list.split([',', ' ', '"', '\'', '\n', '(', ')', '[', ']']);
        let rules: Vec<_> = rules
            .filter(|rule| !rule.is_empty())
            .map(str::to_owned)
            .collect();
        let is_everything = rules
            .iter()
            .any(|it| matches!(it.as_str(), "all" | "ALL" | "warnings" | "clippy::all"));
        Some(if is_everything { Vec::new() } else { rules })
    }
}

fn is_off(value: &str) -> bool {
    matches!(
        value.trim_matches([' ', '"', '\'', '[', ']']),
        "off" | "0" | "false" | "none"
    )
}

impl Reach {
    fn enders(self) -> &'static [&'static str] {
        match self {
            Self::Until(enders) => enders,
            Self::LikeEslint => &["lint-enable"],
            _ => &[],
        }
    }
}

impl<'a> Comments<'a> {
    /// `None` without a tree that has no errors.
    fn parsed(path: &str, text: &'a str) -> Option<Self> {
        let grammar = lang::grammar(path).filter(|_| text.len() <= LARGEST_SOURCE)?;
        let file = grammar
            .parse(text)
            .filter(|it| !it.tree.root_node().has_error())?;
        let mut spans = file.comments.clone();
        for item in children(file.tree.root_node()) {
            if item.kind() == "inner_attribute_item" {
                spans.push(item.byte_range());
            }
        }
        let code_start = file.tokens.first().map_or(text.len(), |token| token.start);
        Some(Self {
            text,
            spans,
            code_start,
        })
    }

    /// The lines that start as comments.
    fn by_lines(text: &'a str) -> Self {
        const OPENERS: [&str; 5] = ["#", "//", "/*", "<!--", "@file:"];
        let mut spans = Vec::new();
        let mut code_start = text.len();
        let mut end = 0;
        for line in text.split_inclusive('\n') {
            end += line.len();
            let content = line.trim_start();
            if OPENERS.iter().any(|opener| content.starts_with(opener)) {
                spans.push(end - content.len()..end);
            } else if !content.is_empty() {
                code_start = code_start.min(end - line.len());
            }
        }
        Self {
            text,
            spans,
            code_start,
        }
    }

    /// Where the last comment with one of these texts ends, or 0.
    fn last_with(&self, texts: &[&str]) -> usize {
        let having = self
            .spans
            .iter()
            .filter(|&span| texts.iter().any(|it| self.text[span.clone()].contains(it)));
        having.map(|span| span.end).max().unwrap_or(0)
    }

    fn reaches_the_end(&self, span: &Range<usize>, reach: Reach) -> bool {
        let comment = &self.text[span.clone()];
        let is_before_code = span.start < self.code_start;
        match reach {
            Reach::Anywhere => true,
            Reach::BeforeCode => is_before_code,
            Reach::Until(_) => {
                comment.starts_with("/*")
                    || span.start == 0
                    || self.text.as_bytes()[span.start - 1] == b'\n'
            }
            Reach::LikeEslint => is_before_code || !comment.starts_with("//"),
            Reach::InBlockComment => comment.starts_with("/*"),
        }
    }
}
