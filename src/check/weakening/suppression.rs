//! Comments and attributes that switch a linter, a type checker or coverage off for a whole file.

use tree_sitter::Node;

use super::change::{FileChange, Writer};
use super::finding::{Rule, Weakening, excerpt};
use super::paths::{self, Grammar};
use super::source::{Source, children};
use crate::project::generated::{Provenance, is_generated};
use crate::project::language::Language;

/// Every directive holds one of these, so a file without them needs no closer look.
const HINTS: &[&str] = &[
    "ts-nocheck",
    "lint-disable",
    "eslint ",
    "-ignore-all",
    "ignore-file",
    " ignore ",
    "noqa",
    "mypy:",
    "type:",
    "pyright:",
    "pylint:",
    "#![",
    "nolint",
    "file-ignore",
    "shellcheck ",
    "@noflow",
];

pub(crate) fn applies_to(path: &str) -> bool {
    matches!(
        Language::from_path(path),
        Some(Language::Vue | Language::Svelte | Language::Astro | Language::Shell)
    )
}

/// Whether the lines that could be directives differ, judged without parsing.
pub(crate) fn may_differ(path: &str, before: &str, after: &str) -> bool {
    let candidates = |text| candidates(path, text);
    let after = candidates(after);
    // A line may also become file-wide by moving, or by losing the comment that ended it.
    !after.is_empty() && after != candidates(before)
}

fn candidates<'t>(path: &str, text: &'t str) -> Vec<&'t str> {
    let mut found = Vec::new();
    for hint in HINTS.iter().chain(&["lint-enable"]) {
        for start in memchr::memmem::find_iter(text.as_bytes(), hint) {
            let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);
            let line = text[line_start..].lines().next().unwrap_or("").trim();
            let is_comment = line.starts_with(['#', '/', '<', '*'])
                || line.starts_with(hint) && *hint != "type:";
            if is_comment || !path.ends_with(".py") && line.contains("/*") {
                found.push(if line.starts_with("#![") {
                    text[start..].split(']').next().unwrap_or(line)
                } else {
                    line
                });
            }
        }
    }
    found
}

struct Directive {
    /// The directive without its list of rules, such as `eslint-disable`.
    name: String,
    /// Empty when it silences everything.
    rules: Vec<String>,
    line: usize,
    text: String,
}

/// The directives that `change` adds. `all` tells a moved file from a new one.
pub(crate) fn added(change: &FileChange, all: &[&FileChange]) -> Vec<Weakening> {
    let before = change.before.as_deref().unwrap_or("");
    let after = change.after.as_deref().unwrap_or("");
    if !may_differ(&change.path, before, after) || is_exempt(change) {
        return Vec::new();
    }
    let mut known = directives(&change.path, before);
    if change.before.is_none() {
        let deleted = all.iter().filter(|other| other.after.is_none());
        known.extend(
            deleted
                .flat_map(|other| directives(&other.path, other.before.as_deref().unwrap_or(""))),
        );
    }
    let is_known = |new: &Directive| {
        let namesakes = || known.iter().filter(|old| old.name == new.name);
        namesakes().any(|old| old.rules.is_empty())
            || !new.rules.is_empty()
                && new
                    .rules
                    .iter()
                    .all(|rule| namesakes().any(|old| old.rules.contains(rule)))
    };
    // A new file may opt out of single rules: nothing that was checked stops being checked.
    let is_allowed = |new: &Directive| change.before.is_none() && !new.rules.is_empty();
    let new = directives(&change.path, after)
        .into_iter()
        .filter(|new| !is_known(new) && !is_allowed(new));
    new.map(|new| {
        let message = format!("`{}` switches checking off for the whole file", new.text);
        Weakening::new(Rule::FileSuppressed, &change.path, Some(new.line), message)
    })
    .collect()
}

/// Generators switch checks off in what they write, and a declaration file holds no code to check.
fn is_exempt(change: &FileChange) -> bool {
    let provenance = match (&change.before, change.writer) {
        (Some(old_text), _) => Provenance::Existed { old_text },
        (None, Writer::Agent) => Provenance::Typed,
        (None, Writer::Command) => Provenance::NotTyped {
            text: change.after.as_deref().unwrap_or(""),
        },
        (None, Writer::Unknown) => Provenance::Unknown,
    };
    change.path.ends_with(".d.ts") || is_generated(&change.path, provenance)
}

fn directives(path: &str, text: &str) -> Vec<Directive> {
    if candidates(path, text).is_empty() {
        return Vec::new();
    }
    let source = Grammar::from_path(path).and_then(|language| Source::parse(language, text));
    let (spans, code_start) = match &source {
        Some(source) if !source.tree.root_node().has_error() => {
            let attributes = children(source.tree.root_node())
                .into_iter()
                .filter(|node| node.kind() == "inner_attribute_item");
            let spans = source
                .comments
                .iter()
                .cloned()
                .chain(attributes.map(|node: Node| node.byte_range()));
            (
                spans.collect(),
                source
                    .tokens
                    .first()
                    .map_or(text.len(), |token| token.start),
            )
        }
        _ => comment_lines(text),
    };
    let comments: Vec<(usize, &str)> = spans
        .into_iter()
        .filter_map(|span| Some((span.start, text.get(span)?)))
        .collect();
    let mut found = Vec::new();
    for (index, &(start, comment)) in comments.iter().enumerate() {
        let is_ended = |end: &str| {
            comments[index + 1..]
                .iter()
                .any(|(_, later)| later.contains(end))
        };
        let position = Position {
            is_before_code: start < code_start,
            starts_line: start == 0 || text.as_bytes()[start - 1] == b'\n',
        };
        if let Some((name, rules)) = directive(comment, position, &is_ended) {
            let rules = rules
                .split([',', ' ', '"', '\'', '\n', '(', ')', '[', ']'])
                .filter(|rule| !rule.is_empty());
            let mut rules: Vec<_> = rules.map(str::to_owned).collect();
            if rules
                .iter()
                .any(|rule| matches!(rule.as_str(), "all" | "warnings" | "clippy::all"))
            {
                rules.clear();
            }
            found.push(Directive {
                name: name.to_owned(),
                rules,
                line: text[..start].matches('\n').count() + 1,
                text: excerpt(comment),
            });
        }
    }
    found.retain(|directive| !(paths::stem(path) == "__init__" && directive.rules == ["F401"]));
    found
}

/// Without a sound tree: the lines that start as comments, and where the first other line starts.
fn comment_lines(text: &str) -> (Vec<std::ops::Range<usize>>, usize) {
    let mut spans = Vec::new();
    let mut code_start = text.len();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let content = line.trim_start();
        if ["#", "//", "/*", "<!--"]
            .iter()
            .any(|opener| content.starts_with(opener))
        {
            spans.push(offset + line.len() - content.len()..offset + line.len());
        } else if !content.is_empty() {
            code_start = code_start.min(offset);
        }
        offset += line.len();
    }
    (spans, code_start)
}

#[derive(Clone, Copy)]
struct Position {
    is_before_code: bool,
    starts_line: bool,
}

/// A comment's directive and its list of rules, if it reaches to the end of the file.
fn directive<'c>(
    comment: &'c str,
    position: Position,
    is_ended: &dyn Fn(&str) -> bool,
) -> Option<(&'static str, &'c str)> {
    let body = comment
        .trim_start_matches(['/', '*', '#', '<', '!', '-'])
        .trim_end()
        .trim_end_matches(['/', '*', '>', '-'])
        .trim();
    let body = body.split(" -- ").next().unwrap_or(body);
    let after = |name: &'static str| {
        let mut rest = body;
        for word in name.split(' ') {
            rest = rest.trim_start().strip_prefix(word)?;
        }
        let is_whole_word = !rest.starts_with(|next: char| next == '-' || next.is_alphanumeric())
            || name.ends_with([':', '(']);
        is_whole_word.then(|| (name, rest.trim_start_matches([':', '=', ' '])))
    };
    let first = |names: &[&'static str]| names.iter().find_map(|name| after(name));
    let blanket = [
        "@ts-nocheck",
        "@noflow",
        "istanbul ignore file",
        "c8 ignore file",
        "v8 ignore file",
        "mypy: ignore-errors",
        "mypy: ignore_errors",
        "pylint: skip-file",
        "pyright: basic",
    ];
    let with_rules = [
        "deno-lint-ignore-file",
        "ruff: noqa",
        "flake8: noqa",
        "mypy: disable-error-code",
        "[allow(",
        "[expect(",
        "[cfg_attr(test, allow(",
    ];
    if let Some((name, _)) = first(&blanket) {
        Some((name, ""))
    } else if let Some((name, rules)) = first(&["biome-ignore-all", "lint:file-ignore"]) {
        Some((
            name,
            rules
                .split([':', ' '])
                .next()
                .filter(|rule| *rule != "lint")
                .unwrap_or(""),
        ))
    } else if let Some((name, rules)) = first(&with_rules) {
        Some((
            name,
            rules
                .split("reason")
                .next()
                .and_then(|rules| rules.split(['#', '/']).next())
                .unwrap_or(rules),
        ))
    } else if let Some(found) = first(&["eslint-disable", "oxlint-disable"]) {
        (!is_ended("lint-enable") && (!comment.starts_with("//") || position.is_before_code))
            .then_some(found)
    } else if let Some((name, _)) = first(&["c8 ignore start", "v8 ignore start"]) {
        (!is_ended("ignore stop") && !is_ended("ignore end")).then_some((name, ""))
    } else if let Some(found) = after("mypy:").filter(|(_, flags)| {
        flags.starts_with("allow")
            || flags.starts_with("no-")
            || flags.starts_with("ignore")
            || flags.ends_with("False")
    }) {
        Some(found)
    } else if let Some(found) = after("pylint: disable") {
        (position.starts_line && !is_ended("enable")).then_some(found)
    } else if let Some((name, rules)) = first(&["type: ignore", "nolint", "shellcheck disable"]) {
        position
            .is_before_code
            .then(|| (name, rules.split(['#', '/']).next().unwrap_or(rules)))
    } else {
        let (name, settings) =
            after("pyright:").or(after("eslint").filter(|_| comment.starts_with("/*")))?;
        let mut values = settings
            .split(',')
            .filter_map(|setting| setting.split_once([':', '=']));
        let (rule, _) = values.find(|(_, value)| {
            matches!(
                value.trim_matches([' ', '"', '\'', '[', ']']),
                "off" | "0" | "false" | "none"
            )
        })?;
        Some((name, rule))
    }
}
