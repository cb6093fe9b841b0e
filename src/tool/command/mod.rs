//! Putting file names and the agent's command into a command, where they must stay data.
//!
//! A value is never written into a script. The script gets a variable in its place, so a wrong guess
//! at the script's quoting can at worst split a name, and never run it. Where the text around a
//! placeholder is code that is read again, only a harmless value is let through.

mod posix;
mod reader;
#[cfg(test)]
mod tests;
mod values;
mod windows;

use self::reader::Reader;
use self::values::Piece;
pub(crate) use self::values::{COMMAND, DIR, FILE, FILES, PATH, Values, as_operand, takes};
use crate::outcome::Broken;

/// A command with its placeholders filled in.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Filled {
    pub words: Vec<String>,
    /// What has to be added to its environment.
    pub variables: Vec<(String, String)>,
}

pub(crate) fn fill(words: &[String], values: &Values) -> Result<Filled, Broken> {
    let mut filled = Filled::default();
    let mut rest = words.iter().enumerate();
    while let Some((at, word)) = rest.next() {
        let pieces = values.split(word);
        if !pieces.iter().any(|piece| matches!(piece, Piece::Value(..))) {
            filled.words.push(word.clone());
            continue;
        }
        match reader::of_word(&words[..at], word) {
            Reader::Program => filled.words.extend(as_arguments(&pieces)),
            Reader::Code => filled.words.push(as_code(&pieces)?),
            Reader::Cmd => {
                let script = windows::cmd(&pieces, &mut filled.variables)?;
                filled.words.push(script);
            }
            Reader::PowerShell => {
                let script = windows::powershell(&pieces, &mut filled.variables)?;
                filled.words.push(script);
            }
            Reader::Posix => {
                let script = posix::rewrite(&pieces)?;
                filled.words.push(script.text);
                // The word after a script is its name, and its parameters follow that.
                let name = rest.next().map_or("sh", |(_, name)| name);
                filled
                    .words
                    .push(as_arguments(&values.split(name)).join(" "));
                filled.words.extend(script.parameters);
            }
        }
    }
    Ok(filled)
}

/// A word for each value, so none if a placeholder has no value. Within a word, `{files}` is one text.
fn as_arguments(pieces: &[Piece]) -> Vec<String> {
    let mut words = vec![String::new()];
    for piece in pieces {
        let endings = match piece {
            Piece::Text(text) => vec![(*text).to_owned()],
            Piece::Value(FILES, values) if pieces.len() > 1 => vec![values.join(" ")],
            Piece::Value(_, values) => values.to_vec(),
        };
        let starts = std::mem::take(&mut words);
        for start in &starts {
            words.extend(endings.iter().map(|ending| format!("{start}{ending}")));
        }
    }
    words
}

fn as_code(pieces: &[Piece]) -> Result<String, Broken> {
    let mut code = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(text) => code += text,
            // Code has braces of its own, as Python's `f"{path}"` does.
            Piece::Value(name @ (PATH | DIR), _) => code += name,
            Piece::Value(name, values) => code += &values::harmless(name, values)?,
        }
    }
    Ok(code)
}
