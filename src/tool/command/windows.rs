//! Placeholders in a script of cmd or PowerShell. The values come in variables of the environment.

use super::values::{self, Piece};
use crate::outcome::Broken;

type Variables = Vec<(String, String)>;

/// Words with which PowerShell, or what it starts, reads a string as code.
const POWERSHELL_EVALUATORS: [&str; 6] = [
    "invoke-expression",
    "iex",
    "cmd",
    "cmd.exe",
    "scriptblock",
    "wsl",
];

/// cmd expands a variable before it parses the line, so a value is safe only inside quotes that it
/// cannot close. A pipe or `call` expands it once more.
pub(super) fn cmd(pieces: &[Piece], variables: &mut Variables) -> Result<String, Broken> {
    let mut script = String::new();
    for piece in pieces {
        match *piece {
            Piece::Text(text) => script += text,
            Piece::Value(name, values) => {
                if values
                    .iter()
                    .any(|it| it.contains(['"', '%', '!', '\n', '\r']))
                {
                    return Err(values::refusal(name));
                }
                // The quotes are the value's: those of a command line would reach cmd as `\"`.
                let quoted: Vec<String> = values.iter().map(|it| format!("\"{it}\"")).collect();
                script.extend(["%", &define(variables, quoted.join(" ")), "%"]);
            }
        }
    }
    Ok(without_quotes_around_variables(&script, variables))
}

/// A script's own quotes around a placeholder would cancel the value's.
fn without_quotes_around_variables(script: &str, variables: &mut Variables) -> String {
    let mut script = script.to_owned();
    for (name, value) in variables {
        let reference = format!("%{name}%");
        script = script.replace(&format!("\"{reference}\""), &reference);
        let is_within_quotes = script
            .split_once(&reference)
            .is_some_and(|(before, _)| before.matches('"').count() % 2 == 1);
        if is_within_quotes {
            // Those quotes may not reach cmd as such, so nothing in the value may count on them.
            let bare = value.replace('"', "");
            *value = bare.chars().flat_map(escaped_for_cmd).collect();
        }
    }
    script
}

fn escaped_for_cmd(character: char) -> impl Iterator<Item = char> {
    let mark = "&|<>()^".contains(character).then_some('^');
    mark.into_iter().chain([character])
}

/// PowerShell never parses what a variable holds.
pub(super) fn powershell(pieces: &[Piece], variables: &mut Variables) -> Result<String, Broken> {
    let is_evaluated = pieces.iter().any(|piece| match piece {
        Piece::Text(text) => names_an_evaluator(text),
        Piece::Value(..) => false,
    });
    let mut script = String::new();
    // Where in `script` the open quote stands.
    let mut quote: Option<(char, usize)> = None;
    let mut is_joined = false;
    for piece in pieces {
        match *piece {
            Piece::Text(text) => {
                for next in text.chars() {
                    let is_escaped = script.ends_with('`') && !matches!(quote, Some(('\'', _)));
                    script.push(next);
                    match quote {
                        _ if is_escaped => {}
                        None if next == '\'' || next == '"' => {
                            quote = Some((next, script.len() - 1))
                        }
                        Some((open, _)) if open == next => {
                            quote = None;
                            if std::mem::take(&mut is_joined) {
                                script.push(')');
                            }
                        }
                        _ => {}
                    }
                }
            }
            Piece::Value(name, values) if is_evaluated => {
                script += &values::harmless(name, values)?
            }
            Piece::Value(_, values) => {
                let names = values.iter().map(|it| define(variables, it.clone()));
                let references: Vec<String> = names.map(|it| format!("${{env:{it}}}")).collect();
                // Single quotes expand nothing, so the string becomes a sum of its parts.
                if let Some(('\'', start)) = quote {
                    if !std::mem::replace(&mut is_joined, true) {
                        script.insert(start, '(');
                    }
                    script.extend(["' + ", &references.join(" + ' ' + "), " + '"]);
                } else {
                    script += &references.join(" ");
                }
            }
        }
    }
    Ok(script)
}

fn names_an_evaluator(text: &str) -> bool {
    let lower = text.to_lowercase();
    let mut words = lower.split(|c: char| c.is_whitespace() || "|;&()[]".contains(c));
    words.any(|word| POWERSHELL_EVALUATORS.contains(&word))
}

/// Gives the new variable's name.
fn define(variables: &mut Variables, value: String) -> String {
    let name = format!("HOOKD_VALUE_{}", variables.len() + 1);
    variables.push((name.clone(), value));
    name
}
