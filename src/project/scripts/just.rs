//! The recipes of a justfile. Variables that are plain strings are filled in.

use std::collections::HashMap;

use anyhow::Result;

use super::shell_text::{
    ARGUMENTS, UNKNOWN_VALUE, command, fill_templates, is_shell_shebang, separate_lines,
    without_prefixes,
};
use super::{NamedScript, ScriptFile};
use crate::project::document::quoted;
use crate::project::programs::{self, TaskRunner};

const IMPORTS: [&str; 4] = ["import", "import?", "mod", "mod?"];

struct Recipe<'a> {
    name: &'a str,
    parameters: Vec<&'a str>,
    needs: &'a str,
    lines: Vec<&'a str>,
}

#[expect(clippy::unnecessary_wraps, reason = "all readers have one type")]
pub(super) fn read(text: &str) -> Result<ScriptFile> {
    let text = text.replace("\\\n", " ");
    let mut file = ScriptFile::default();
    let mut variables = HashMap::new();
    let mut recipes: Vec<Recipe> = Vec::new();
    let mut aliases = Vec::new();
    let mut is_in_recipe = false;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if line.starts_with([' ', '\t']) {
            if is_in_recipe && let Some(recipe) = recipes.last_mut() {
                recipe.lines.push(line);
            }
            continue;
        }
        is_in_recipe = false;
        let code = line.split(" #").next().unwrap_or(line);
        if code.starts_with(['#', '[']) {
            continue;
        }
        if let Some((head, value)) = code.split_once(":=") {
            let value = value.trim();
            if let Some(alias) = head.strip_prefix("alias ") {
                let text = format!("just {value}");
                aliases.push(NamedScript::new(TaskRunner::Just, alias.trim(), text));
            } else if let [string] = quoted(value)[..]
                && value.len() == string.len() + "''".len()
            {
                variables.insert(head.trim_start_matches("export ").trim(), string);
            }
        } else if let Some(recipe) = Recipe::from_head(code) {
            recipes.push(recipe);
            is_in_recipe = true;
        } else {
            file.is_open_ended |= IMPORTS.contains(&code.split(' ').next().unwrap_or(code));
        }
    }
    for (index, recipe) in recipes.iter().enumerate() {
        file.scripts.push(NamedScript {
            is_default: index == 0,
            ..NamedScript::new(TaskRunner::Just, recipe.name, recipe.text(&variables))
        });
    }
    file.scripts.extend(aliases);
    Ok(file)
}

impl<'a> Recipe<'a> {
    /// `@test filter='a:b' *flags: build (lint "src")`
    fn from_head(line: &'a str) -> Option<Self> {
        let (head, needs) = split_outside_quotes(line, ':')?;
        let mut words = head.trim_start_matches('@').split_whitespace();
        let name = words.next()?;
        let parameters = words.map(|word| {
            let name = word.split('=').next().unwrap_or(word);
            name.trim_start_matches(['*', '+', '$'])
        });
        Some(Self {
            name,
            parameters: parameters.collect(),
            needs,
            lines: Vec::new(),
        })
    }

    fn text(&self, variables: &HashMap<&str, &str>) -> String {
        let mut lines = Vec::new();
        let mut is_in_arguments = false;
        for word in self.needs.split_whitespace().filter(|word| *word != "&&") {
            if !is_in_arguments {
                lines.push(command(["just", word.trim_matches(['(', ')'])]));
            }
            is_in_arguments = (is_in_arguments || word.starts_with('(')) && !word.ends_with(')');
        }
        let body = self
            .lines
            .iter()
            .map(|line| fill_templates(line.trim(), |inside| self.value(inside, variables)));
        let body: Vec<String> = body.collect();
        match body.first().filter(|first| first.starts_with("#!")) {
            // With a shebang, the body is one script.
            Some(shebang) if is_shell_shebang(shebang) => lines.push(body.join("\n")),
            Some(_) => lines.push(UNKNOWN_VALUE.to_owned()),
            None => lines.extend(body.iter().map(|line| without_prefixes(line))),
        }
        separate_lines(&lines)
    }

    fn value(&self, expression: &str, variables: &HashMap<&str, &str>) -> String {
        if self.parameters.contains(&expression) {
            return ARGUMENTS.to_owned();
        }
        match variables.get(expression) {
            Some(value) => (*value).to_owned(),
            // A variable that is worked out is usually named after its program.
            None if programs::is_tool(expression) => expression.to_owned(),
            None => UNKNOWN_VALUE.to_owned(),
        }
    }
}

fn split_outside_quotes(line: &str, separator: char) -> Option<(&str, &str)> {
    let mut quote = None;
    for (at, c) in line.char_indices() {
        if quote.is_none() && c == separator {
            return Some((&line[..at], &line[at + 1..]));
        }
        if quote == Some(c) {
            quote = None;
        } else if quote.is_none() && (c == '"' || c == '\'') {
            quote = Some(c);
        }
    }
    None
}
