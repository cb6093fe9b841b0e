//! The placeholders of a command, and what they stand for in one run.

use crate::outcome::{Broken, BrokenKind};

pub(crate) const FILE: &str = "{file}";
pub(crate) const FILES: &str = "{files}";
pub(crate) const PATH: &str = "{path}";
pub(crate) const DIR: &str = "{dir}";
pub(crate) const COMMAND: &str = "{command}";

/// Text in braces that is not listed here is no placeholder.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values(Vec<(&'static str, Vec<String>)>);

#[derive(Clone, Copy, Debug)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Value(&'static str, &'a [String]),
}

/// Whether a command has a placeholder.
pub(crate) fn takes(words: &[String], placeholder: &'static str) -> bool {
    let probe = Values(vec![(placeholder, Vec::new())]);
    let mut pieces = words.iter().flat_map(|word| probe.split(word));
    pieces.any(|piece| matches!(piece, Piece::Value(..)))
}

impl Values {
    pub(crate) fn set(
        &mut self,
        placeholder: &'static str,
        values: impl IntoIterator<Item = String>,
    ) {
        self.0.retain(|(known, _)| *known != placeholder);
        self.0.push((placeholder, values.into_iter().collect()));
    }

    /// In one pass, so that a placeholder within a value is left alone.
    pub(super) fn split<'a>(&'a self, word: &'a str) -> Vec<Piece<'a>> {
        let mut pieces = Vec::new();
        let mut done = 0;
        for (at, _) in word.match_indices('{') {
            let Some((name, values)) = self.0.iter().find(|(it, _)| word[at..].starts_with(it))
            else {
                continue;
            };
            // That is a shell's own variable.
            if word[..at].ends_with('$') {
                continue;
            }
            if at > done {
                pieces.push(Piece::Text(&word[done..at]));
            }
            pieces.push(Piece::Value(name, values));
            done = at + name.len();
        }
        if done < word.len() {
            pieces.push(Piece::Text(&word[done..]));
        }
        pieces
    }
}

/// A value as it is given to a script or to code, where Windows' backslashes would be escapes.
pub(super) fn for_script(placeholder: &str, value: &str) -> String {
    if cfg!(windows) && placeholder != COMMAND {
        return value.replace('\\', "/");
    }
    value.to_owned()
}

/// The values as one text, if no language could read any of them as code.
pub(super) fn harmless(placeholder: &str, values: &[String]) -> Result<String, Broken> {
    let values: Vec<String> = values
        .iter()
        .map(|it| for_script(placeholder, it))
        .collect();
    let is_harmless = |c: char| c.is_alphanumeric() || "/._-:@+".contains(c);
    if values.iter().all(|value| value.chars().all(is_harmless)) {
        return Ok(values.join(" "));
    }
    Err(refusal(placeholder))
}

pub(super) fn refusal(placeholder: &str) -> Broken {
    let remedy = match placeholder {
        COMMAND => "Have it read the command from stdin, or as an argument of its own.".to_owned(),
        _ => format!("Make \"{placeholder}\" an argument of its own in `run`."),
    };
    Broken::new(
        BrokenKind::Config,
        format!(
            "its command has `{placeholder}` inside code, where this value would be read as code"
        ),
        remedy,
    )
}

/// A path from the project's root that cannot be taken for a flag.
pub(crate) fn as_operand(name: &str) -> String {
    if name.starts_with(['-', '@']) {
        return format!("./{name}");
    }
    name.to_owned()
}
