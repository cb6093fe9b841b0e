//! Runs the agent's search over a credential file's lines, to learn whether it would show a secret.

use regex::{Regex, RegexBuilder};

use super::exposure::{Exposure, Line};
use crate::secret;
use crate::shell::{Arg, Call, Options};

/// The language of a pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Fixed,
    /// That of plain `grep` and `sed`, in which `\|` and `\(` are the operators.
    Basic,
    Extended,
}

#[derive(Default)]
pub(super) struct LineSearch {
    /// `None` if the pattern cannot be followed, so that any line may be shown.
    regex: Option<Regex>,
    is_inverted: bool,
    shows_only_match: bool,
    lines_before: usize,
    lines_after: usize,
    /// It spells out settings, none of which has a credential's name. That decides where the lines
    /// cannot be read.
    names_plain_settings: bool,
}

impl LineSearch {
    /// For `grep` and its like. `None` for another program.
    pub(super) fn of_call(call: &Call, options: &Options, patterns: &[&Arg]) -> Option<Self> {
        let syntax = match call.program.as_str() {
            "grep" | "egrep" | "rg" if options.has("-F --fixed-strings") => Syntax::Fixed,
            "grep" if !options.has("-E -P --extended-regexp --perl-regexp") => Syntax::Basic,
            "select-string" if options.has("-simplematch") => Syntax::Fixed,
            "grep" | "egrep" | "rg" | "ag" | "ack" | "select-string" | "findstr" => {
                Syntax::Extended
            }
            "fgrep" => Syntax::Fixed,
            _ => return None,
        };
        let has_unknown_pattern = patterns.is_empty() || patterns.iter().any(|it| !it.is_known());
        if has_unknown_pattern || options.has("-f --file -z --passthru -context /c /g") {
            return Some(Self::default());
        }
        let separator = if call.is("findstr") { ' ' } else { '\n' };
        let choices = patterns.iter().flat_map(|it| it.text.split(separator));
        let choices: Vec<String> = choices.map(|it| translated(it, syntax)).collect();
        let mut source = choices.join("|");
        let is_inverted = options.has("-v --invert-match -notmatch /v");
        let lines_before = context_lines(options, "-B -C --before-context --context");
        let lines_after = context_lines(options, "-A -C --after-context --context");
        let names_plain_settings =
            !is_inverted && lines_before == 0 && lines_after == 0 && names_plain_settings(&source);
        if options.has("-w --word-regexp") {
            source = format!(r"\b(?:{source})\b");
        }
        let ignores_case = options.has("-i --ignore-case -S --smart-case /i")
            || (call.is("select-string ag") && !options.has("-casesensitive"));
        Some(Self {
            regex: compiled(&source, ignores_case),
            is_inverted,
            shows_only_match: options.has("-o --only-matching"),
            lines_before,
            lines_after,
            names_plain_settings,
        })
    }

    /// Hosts differ on letter case, so it is ignored.
    pub(super) fn of_host_tool(pattern: &str) -> Self {
        Self::for_regex(compiled(pattern, true))
    }

    pub(super) fn for_regex(regex: Option<Regex>) -> Self {
        Self {
            regex,
            ..Self::default()
        }
    }

    /// What is left of an exposure in the lines that the search prints.
    pub(super) fn apply(&self, mut exposure: Exposure) -> Option<Exposure> {
        let has_context = self.lines_before > 0 || self.lines_after > 0;
        let Some(regex) = &self.regex else {
            return Some(exposure);
        };
        if has_context && !exposure.is_in_order() {
            return Some(exposure);
        }
        match exposure.lines.take() {
            Some(lines) => exposure.with_lines(self.printed(regex, &lines)),
            None if self.names_plain_settings => None,
            None => Some(exposure),
        }
    }

    /// Whether it can be run over an exposure's own lines.
    pub(super) fn can_follow(&self, exposure: &Exposure) -> bool {
        self.regex.is_some() && exposure.lines.is_some()
    }

    fn printed(&self, regex: &Regex, lines: &[Line]) -> Vec<Line> {
        let mut printed = Vec::new();
        let mut first_unprinted = 0;
        for (index, line) in lines.iter().enumerate() {
            if regex.is_match(&line.text) == self.is_inverted {
                continue;
            }
            if self.shows_only_match {
                let matches: Vec<&str> = regex.find_iter(&line.text).map(|m| m.as_str()).collect();
                printed.push(line.rewritten(matches.concat()));
                continue;
            }
            let start = index.saturating_sub(self.lines_before).max(first_unprinted);
            first_unprinted = (index + 1)
                .saturating_add(self.lines_after)
                .min(lines.len());
            printed.extend_from_slice(&lines[start..first_unprinted]);
        }
        printed
    }
}

fn context_lines(options: &Options, names: &str) -> usize {
    match options.value(names) {
        // A count that is only known at run time may be any.
        Some(count) => count.text.parse().unwrap_or(usize::MAX),
        // `grep -2` is short for `grep -C 2`.
        None if options.has("-1 -2 -3 -4 -5 -6 -7 -8 -9") => usize::MAX,
        None => 0,
    }
}

/// As `^(PORT|HOST)=` does.
fn names_plain_settings(source: &str) -> bool {
    let is_closed = source.ends_with(")=") || source.split('|').all(|it| it.ends_with('='));
    let names = source.replace(['^', '(', ')', '='], "");
    is_closed && names.split('|').all(is_plain_setting)
}

fn is_plain_setting(name: &str) -> bool {
    // An address may have a password in it.
    let is_address = name.ends_with("URL") || name.ends_with("URI");
    let is_name = name
        .bytes()
        .all(|it| it.is_ascii_alphanumeric() || it == b'_');
    is_name && !is_address && secret::secret_value(&format!("{name}=value")).is_none()
}

/// `None` for what the `regex` crate lacks, such as a look-behind. Callers then assume the worst.
pub(super) fn compiled(source: &str, ignores_case: bool) -> Option<Regex> {
    let mut builder = RegexBuilder::new(source);
    builder.case_insensitive(ignores_case).build().ok()
}

/// A pattern in the syntax of the `regex` crate.
pub(super) fn translated(pattern: &str, syntax: Syntax) -> String {
    const OPERATORS_IF_ESCAPED: &str = "(){}|+?";
    match syntax {
        Syntax::Fixed => return regex::escape(pattern),
        Syntax::Extended => return pattern.to_owned(),
        Syntax::Basic => {}
    }
    let mut source = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let escaped = if character == '\\' {
            characters.next()
        } else {
            None
        };
        match escaped {
            Some(operator) if OPERATORS_IF_ESCAPED.contains(operator) => source.push(operator),
            Some(other) => source.extend(['\\', other]),
            None if OPERATORS_IF_ESCAPED.contains(character) => source.extend(['\\', character]),
            None => source.push(character),
        }
    }
    source
}
