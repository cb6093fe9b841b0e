//! The targets of a Makefile. Both branches of a conditional are read, and functions are not worked
//! out, but for `$(shell …)`.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::shell_text::{LONGEST_LINE, UNKNOWN_VALUE, command, separate_lines, without_prefixes};
use super::{NamedScript, ScriptFile};
use crate::project::programs::{self, TaskRunner};

const CONDITIONALS: [&str; 6] = ["ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"];
const INCLUDES: [&str; 3] = ["include", "-include", "sinclude"];
/// How deep variables may refer to each other. It ends one that refers to itself.
const MOST_NESTED_VARIABLES: usize = 8;
/// How many bytes the variables and targets of one file may come to. Real ones stay under 1 MiB.
const MOST_EXPANDED: usize = 16 << 20;

#[derive(Default)]
struct Rule<'a> {
    targets: &'a str,
    needs: &'a str,
    lines: Vec<&'a str>,
}

#[derive(Default)]
struct Makefile<'a> {
    variables: HashMap<&'a str, String>,
    rules: Vec<Rule<'a>>,
    has_includes: bool,
}

pub(super) fn read(text: &str) -> Result<ScriptFile> {
    let text = text.replace("\\\n", " ");
    let makefile = Makefile::parse(&text);
    let mut expansion = Expansion {
        variables: &makefile.variables,
        spent: 0,
    };
    let mut file = ScriptFile {
        scripts: Vec::new(),
        is_open_ended: makefile.has_includes,
    };
    let rules = makefile.rules.iter();
    let defined: HashSet<&str> = rules.flat_map(|it| it.targets.split_whitespace()).collect();
    let mut places: HashMap<String, usize> = HashMap::new();
    for rule in &makefile.rules {
        for target in expansion.expand(rule.targets, "", 0).split_whitespace() {
            file.is_open_ended |= target.starts_with(['%', '$']);
            if target.contains(['%', '$']) {
                continue;
            }
            let text = expansion.script(rule, target, &defined);
            // Several rules may add to one target.
            let place = *places.entry(target.to_owned()).or_insert_with(|| {
                let script = NamedScript::new(TaskRunner::Make, target, "");
                file.scripts.push(script);
                file.scripts.len() - 1
            });
            file.scripts[place].text.push_str(&text);
            if expansion.spent > MOST_EXPANDED {
                bail!("its variables expand to too much text");
            }
        }
    }
    file.scripts.retain(|script| !is_special(&script.name));
    let goal = makefile.variables.get(".DEFAULT_GOAL");
    let mut scripts = file.scripts.iter_mut();
    if let Some(default) = scripts.find(|script| goal.is_none_or(|goal| script.name == *goal)) {
        default.is_default = true;
    }
    Ok(file)
}

/// `.PHONY` and its like, and not `.venv`.
fn is_special(target: &str) -> bool {
    target.starts_with('.') && !target.contains(char::is_lowercase)
}

impl<'a> Makefile<'a> {
    fn parse(text: &'a str) -> Self {
        let mut makefile = Self::default();
        let mut is_in_rule = false;
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let code = line.split('#').next().unwrap_or(line).trim();
            let first_word = code.split([' ', '\t', '(']).next().unwrap_or(code);
            let is_directive = CONDITIONALS.contains(&first_word) || assignment(code).is_some();
            // Spaces for a tab are a mistake, but what was meant is plain.
            let is_indented = line.starts_with('\t') || (line.starts_with(' ') && !is_directive);
            if is_in_rule
                && is_indented
                && let Some(rule) = makefile.rules.last_mut()
            {
                rule.lines.push(line);
            } else if code.is_empty() || CONDITIONALS.contains(&first_word) {
                // Neither ends a rule.
            } else if first_word == "define" {
                let body = lines.by_ref().take_while(|line| line.trim() != "endef");
                let body: Vec<String> = body.map(without_prefixes).collect();
                let name = code["define".len()..].trim_matches([' ', ':', '=']);
                makefile.variables.insert(name, body.join("\n"));
            } else {
                makefile.has_includes |= INCLUDES.contains(&first_word);
                is_in_rule = makefile.take_statement(code);
            }
        }
        makefile
    }

    /// Takes an assignment or the head of a rule. True for a rule.
    fn take_statement(&mut self, code: &'a str) -> bool {
        if let Some(assignment) = assignment(code) {
            self.assign(&assignment);
            return false;
        }
        let Some((targets, rest)) = code.split_once(':') else {
            // `$(eval …)` may define any target.
            self.has_includes |= code.starts_with("$(eval") || code.starts_with("$(foreach");
            return false;
        };
        let (needs, first_line) = rest.split_once(';').unwrap_or((rest, ""));
        self.rules.push(Rule {
            targets,
            // `test: FLAGS = -v` sets a variable for one target.
            needs: if needs.contains('=') { "" } else { needs },
            lines: vec![first_line],
        });
        true
    }

    fn assign(&mut self, assignment: &Assignment<'a>) {
        let known = self.variables.entry(assignment.name).or_default();
        match assignment.operator {
            Some('?') if !known.is_empty() => {}
            Some('+') if !known.is_empty() => known.extend([" ", assignment.value]),
            Some('!') => *known = format!("$(shell {})", assignment.value),
            _ => assignment.value.clone_into(known),
        }
    }
}

struct Assignment<'a> {
    name: &'a str,
    /// What stands before the `=`.
    operator: Option<char>,
    value: &'a str,
}

fn assignment(code: &str) -> Option<Assignment<'_>> {
    let (head, value) = code.split_once('=')?;
    let name = head.trim_end_matches([':', '?', '+', '!']);
    let operator = head[name.len()..].chars().next();
    let name = name
        .trim_start_matches("export ")
        .trim_start_matches("override ")
        .trim();
    (!name.contains([':', ' ', '\t'])).then_some(Assignment {
        name,
        operator,
        value: value.trim(),
    })
}

struct Expansion<'a> {
    variables: &'a HashMap<&'a str, String>,
    spent: usize,
}

impl Expansion<'_> {
    fn script(&mut self, rule: &Rule, target: &str, defined: &HashSet<&str>) -> String {
        let needs = self.expand(rule.needs, target, 0);
        // What has no rule, and looks like a file, is only a file.
        let needs: Vec<&str> = needs
            .split_whitespace()
            .filter(|need| defined.contains(need) || !need.contains(['.', '/', '$', '|', ':', '%']))
            .collect();
        let mut lines = Vec::new();
        if !needs.is_empty() {
            lines.push(format!("make {}", command(needs)));
        }
        for line in &rule.lines {
            lines.push(without_prefixes(&self.expand(line, target, 0)));
        }
        separate_lines(&lines)
    }

    fn expand(&mut self, text: &str, target: &str, depth: usize) -> String {
        self.spent += text.len() + 1;
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let reference;
            (reference, rest) = split_reference(after);
            let is_past_limit = depth > MOST_NESTED_VARIABLES
                || expanded.len() > LONGEST_LINE
                || self.spent > MOST_EXPANDED;
            if is_past_limit {
                expanded.push_str(UNKNOWN_VALUE);
            } else {
                expanded.push_str(&self.value(reference, target, depth + 1));
            }
        }
        expanded + rest
    }

    fn value(&mut self, reference: &str, target: &str, depth: usize) -> String {
        if let Some(value) = self.variables.get(reference) {
            return self.expand(value, target, depth);
        }
        if let Some(command) = reference.strip_prefix("shell ") {
            return format!("$({})", self.expand(command, target, depth));
        }
        if let Some(call) = reference.strip_prefix("call ") {
            let name = call.split(',').next().unwrap_or(call).trim();
            let body = self
                .variables
                .get(name)
                .map_or(UNKNOWN_VALUE, String::as_str);
            return self.expand(body, target, depth);
        }
        if reference.starts_with("info ") || reference.starts_with("warning ") {
            return String::new();
        }
        let lower = reference.to_lowercase();
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        match reference {
            "$" => "$".to_owned(),
            "@" => target.to_owned(),
            "CURDIR" => "${PWD}".to_owned(),
            // A variable that is set elsewhere is usually named after its program.
            "MAKE" | "PYTHON" | "NPM" => lower,
            _ if programs::is_tool(&lower) => lower,
            _ if reference.len() > 1 && reference.chars().all(is_name) => {
                format!("${{{reference}}}")
            }
            _ => UNKNOWN_VALUE.to_owned(),
        }
    }
}

/// What follows a `$`: the inside of its brackets or its one character, and the text after that.
fn split_reference(text: &str) -> (&str, &str) {
    let (opener, closer) = match text.chars().next() {
        Some('(') => ('(', ')'),
        Some('{') => ('{', '}'),
        first => return text.split_at(first.map_or(0, char::len_utf8)),
    };
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        if c == opener {
            depth += 1;
        } else if c == closer {
            depth -= 1;
        }
        if depth == 0 {
            return (&text[1..at], &text[at + 1..]);
        }
    }
    (&text[1..], "")
}
