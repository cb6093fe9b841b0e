//! Placeholders in the script of `sh -c`. The values come as its first parameters, which also reach a
//! shell in a container, and the script begins by moving them to variables.

use std::fmt::Write;

use super::reader::{self, Reader};
use super::values::{self, Piece};
use crate::outcome::Broken;

pub(super) struct Rewritten {
    pub text: String,
    pub parameters: Vec<String>,
}

/// How the next character of a script is read.
#[derive(Default)]
struct Scanner {
    /// The innermost last. It is never empty.
    levels: Vec<Level>,
    is_escaped: bool,
    is_in_comment: bool,
    /// The line has `<<`, so what follows it is a document, which may be code.
    opens_document: bool,
    is_in_document: bool,
    /// The last two characters.
    recent: [char; 2],
}

/// The script itself, or a command substitution within it.
#[derive(Default)]
struct Level {
    closer: Option<char>,
    is_arithmetic: bool,
    quote: Option<char>,
    /// Of the command that is being read, without their quotes.
    words: Vec<String>,
    word: String,
}

pub(super) fn rewrite(pieces: &[Piece]) -> Result<Rewritten, Broken> {
    let mut scanner = Scanner {
        levels: vec![Level::default()],
        ..Scanner::default()
    };
    let mut body = String::new();
    let mut parameters = Vec::new();
    for piece in pieces {
        match *piece {
            Piece::Text(text) => {
                text.chars().for_each(|next| scanner.read(next));
                body += text;
            }
            Piece::Value(name, _) if scanner.is_in_comment => body += name,
            Piece::Value(name, values) if scanner.is_in_code() => {
                body += &values::harmless(name, values)?;
            }
            Piece::Value(name, values) => {
                let mut references = Vec::new();
                for value in values {
                    parameters.push(values::for_script(name, value));
                    references.push(format!("\"$hookd_{}\"", parameters.len()));
                }
                // The script's own quotes are closed around it, so that each value is one word.
                let quote = scanner.level().quote.map(String::from).unwrap_or_default();
                write!(body, "{quote}{}{quote}", references.join(" ")).expect("a string takes it");
                scanner.read('_');
            }
        }
    }
    let mut text = String::new();
    for number in 1..=parameters.len() {
        write!(text, "hookd_{number}=$1; shift; ").expect("a string takes it");
    }
    Ok(Rewritten {
        text: text + &body,
        parameters,
    })
}

impl Scanner {
    fn level(&mut self) -> &mut Level {
        self.levels
            .last_mut()
            .expect("the script's own is never closed")
    }

    /// Whether a value here would be parsed again, as by `eval` or `python -c`.
    fn is_in_code(&self) -> bool {
        self.is_in_document
            || self.levels.iter().any(|level| {
                level.is_arithmetic || reader::of_word(&level.words, &level.word) != Reader::Program
            })
    }

    fn read(&mut self, next: char) {
        let [earlier, last] = self.recent;
        self.recent = [last, next];
        if self.is_in_comment && next != '\n' {
            return;
        }
        self.is_in_comment = false;
        if std::mem::take(&mut self.is_escaped) {
            return self.level().word.push(next);
        }
        let level = self.level();
        match (level.quote, next) {
            (Some(open), _) if open == next => level.quote = None,
            (Some('\''), _) => level.word.push(next),
            (_, '\\') => self.is_escaped = true,
            (None, _) if level.closer == Some(next) => drop(self.levels.pop()),
            (_, '`') => self.open('`', false),
            (_, '(') if last == '$' && earlier != '\\' => self.open(')', false),
            (Some(_), _) => level.word.push(next),
            (None, '(') => self.open(')', last == '('),
            (None, '\'' | '"') => level.quote = Some(next),
            (None, '#') if level.word.is_empty() => self.is_in_comment = true,
            (None, ';' | '|' | '&' | '\n') => {
                level.words.clear();
                level.word.clear();
                self.is_in_document |= next == '\n' && self.opens_document;
            }
            (None, ' ' | '\t') if level.word.is_empty() => {}
            (None, ' ' | '\t') => level.words.push(std::mem::take(&mut level.word)),
            (None, _) => {
                level.word.push(next);
                // `<<<` gives a word, and no document.
                if [last, next] == ['<', '<'] {
                    self.opens_document = earlier != '<';
                }
            }
        }
    }

    fn open(&mut self, closer: char, is_arithmetic: bool) {
        self.levels.push(Level {
            closer: Some(closer),
            is_arithmetic,
            ..Level::default()
        });
    }
}
