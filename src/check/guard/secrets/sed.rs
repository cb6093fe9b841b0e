//! The everyday part of `sed`, with which agents pick lines of a credential file or mask its values.

use regex::Regex;

use super::exposure::Line;
use super::pattern::{Syntax, compiled, translated};

pub(super) struct SedScript {
    commands: Vec<SedCommand>,
    /// It was given `-n`, so it prints a line only when told to.
    is_quiet: bool,
}

struct SedCommand {
    address: Address,
    is_negated: bool,
    action: SedAction,
}

enum Address {
    /// From 1, and both ends count.
    Numbers {
        first: usize,
        last: usize,
    },
    Matching(Regex),
}

enum SedAction {
    Print,
    Delete,
    Substitute(Substitution),
}

struct Substitution {
    regex: Regex,
    replacement: String,
    is_global: bool,
    prints: bool,
}

impl SedScript {
    /// `None` if the script has more than `s`, `p` and `d`.
    pub(super) fn parse(mut script: &str, syntax: Syntax, is_quiet: bool) -> Option<Self> {
        let mut commands = Vec::new();
        loop {
            script = script.trim_start_matches([';', ' ', '\n']);
            if script.is_empty() {
                return Some(Self { commands, is_quiet });
            }
            let address = take_address(&mut script, syntax)?;
            let is_negated = script.trim_start().starts_with('!');
            script = script.trim_start_matches([' ', '!']);
            let action = match take_character(&mut script)? {
                'p' => SedAction::Print,
                'd' => SedAction::Delete,
                's' => SedAction::Substitute(take_substitution(&mut script, syntax)?),
                _ => return None,
            };
            commands.push(SedCommand {
                address,
                is_negated,
                action,
            });
        }
    }

    pub(super) fn printed(&self, lines: Vec<Line>) -> Vec<Line> {
        let mut printed = Vec::new();
        for (index, line) in lines.into_iter().enumerate() {
            self.run_on(line, index + 1, &mut printed);
        }
        printed
    }

    fn run_on(&self, mut line: Line, number: usize, printed: &mut Vec<Line>) {
        for command in &self.commands {
            let is_addressed = match &command.address {
                Address::Numbers { first, last } => (*first..=*last).contains(&number),
                Address::Matching(regex) => regex.is_match(&line.text),
            };
            if is_addressed == command.is_negated {
                continue;
            }
            match &command.action {
                SedAction::Print => printed.push(line.clone()),
                SedAction::Delete => return,
                SedAction::Substitute(it) if it.regex.is_match(&line.text) => {
                    // To `replacen`, a limit of 0 means all.
                    let limit = usize::from(!it.is_global);
                    let text = it.regex.replacen(&line.text, limit, &it.replacement);
                    line = line.rewritten(text.into_owned());
                    if it.prints {
                        printed.push(line.clone());
                    }
                }
                SedAction::Substitute(_) => {}
            }
        }
        if !self.is_quiet {
            printed.push(line);
        }
    }
}

fn take_address(script: &mut &str, syntax: Syntax) -> Option<Address> {
    if let Some(rest) = script.strip_prefix('/') {
        *script = rest;
        let pattern = take_until(script, '/')?;
        return compiled(&translated(&pattern, syntax), false).map(Address::Matching);
    }
    let Some(first) = take_number(script) else {
        return Some(Address::Numbers {
            first: 1,
            last: usize::MAX,
        });
    };
    let mut last = first;
    if let Some(rest) = script.strip_prefix(",$") {
        *script = rest;
        last = usize::MAX;
    } else if let Some(rest) = script.strip_prefix(',') {
        *script = rest;
        last = take_number(script)?;
    }
    Some(Address::Numbers { first, last })
}

fn take_substitution(script: &mut &str, syntax: Syntax) -> Option<Substitution> {
    let delimiter = take_character(script)?;
    let pattern = take_until(script, delimiter)?;
    let replacement = take_until(script, delimiter)?;
    let rest = script.trim_start_matches(['g', 'p', 'i', 'I']);
    let flags = script.strip_suffix(rest)?;
    *script = rest;
    Some(Substitution {
        regex: compiled(&translated(&pattern, syntax), flags.contains(['i', 'I']))?,
        replacement: translated_replacement(&replacement),
        is_global: flags.contains('g'),
        prints: flags.contains('p'),
    })
}

/// In the syntax of the `regex` crate.
fn translated_replacement(mut replacement: &str) -> String {
    let mut translated = String::new();
    while let Some(character) = take_character(&mut replacement) {
        match character {
            '&' => translated.push_str("${0}"),
            '$' => translated.push_str("$$"),
            '\\' => match take_character(&mut replacement) {
                Some(group @ '0'..='9') => translated.extend(['$', '{', group, '}']),
                other => translated.extend(other),
            },
            _ => translated.push(character),
        }
    }
    translated
}

fn take_character(text: &mut &str) -> Option<char> {
    let first = text.chars().next()?;
    *text = &text[first.len_utf8()..];
    Some(first)
}

fn take_number(text: &mut &str) -> Option<usize> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    // No digits are no number.
    let number = text.strip_suffix(rest)?.parse().ok()?;
    *text = rest;
    Some(number)
}

/// The text before the first `delimiter` that is not escaped.
fn take_until(text: &mut &str, delimiter: char) -> Option<String> {
    let mut taken = String::new();
    loop {
        match take_character(text)? {
            end if end == delimiter => return Some(taken),
            '\\' => match take_character(text)? {
                escaped if escaped == delimiter => taken.push(escaped),
                escaped => taken.extend(['\\', escaped]),
            },
            other => taken.push(other),
        }
    }
}
