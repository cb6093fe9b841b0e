//! The tree that all three dialects are read into, and the cursor that their parsers share.
//!
//! The tree keeps only what decides which programs start and with what. `if`, `while` and `case`
//! become plain groups: any branch may run, so all are judged. No parser backtracks, so none can
//! take exponential time.

mod cmd;
mod posix;
mod posix_word;
mod powershell;

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use super::{Gap, Link, Mode, Separator};
use crate::event::Dialect;

/// Far beyond what anyone writes, and far below what overflows a small stack.
pub(super) const MAX_DEPTH: usize = 32;

pub(super) type List = Vec<Pipeline>;
pub(super) type Word = Vec<Part>;

pub(super) struct Pipeline {
    pub link: Link,
    pub stages: Vec<Command>,
    pub followed_by: Separator,
}

impl Pipeline {
    /// A pipeline that depends on no other.
    fn alone(stages: Vec<Command>) -> Self {
        Self {
            link: Link::Always,
            stages,
            followed_by: Separator::Line,
        }
    }
}

pub(super) struct Command {
    pub construct: Construct,
    pub redirects: Vec<Redirection>,
}

pub(super) enum Construct {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Group {
        body: List,
        grouping: Grouping,
    },
    For {
        name: String,
        items: Vec<Word>,
        body: List,
    },
    Function {
        name: String,
        body: Rc<List>,
    },
}

pub(super) struct Assignment {
    pub name: String,
    /// Several for an array.
    pub values: Vec<Word>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Grouping {
    /// It runs in the same shell, as between braces.
    Plain,
    Subshell,
    /// The conditions and branches of an `if`, a `while` or a `case`, one after another.
    Branches,
}

impl Construct {
    fn words(words: Vec<Word>) -> Self {
        Self::Simple {
            assignments: Vec::new(),
            words,
        }
    }

    fn assignment(name: String, values: Vec<Word>) -> Self {
        Self::Simple {
            assignments: vec![Assignment { name, values }],
            words: Vec::new(),
        }
    }

    fn group(grouping: Grouping, body: List) -> Self {
        Self::Group { body, grouping }
    }

    fn into_command(self) -> Command {
        Command {
            construct: self,
            redirects: Vec::new(),
        }
    }

    fn into_pipeline(self) -> Pipeline {
        Pipeline::alone(vec![self.into_command()])
    }
}

pub(super) enum Redirection {
    File {
        mode: Mode,
        target: Word,
        standard: bool,
    },
    /// A heredoc's body comes after the end of the line, so it is filled in later.
    Text(Rc<OnceCell<Word>>),
}

pub(super) enum Part {
    Text {
        text: String,
        quoted: bool,
    },
    Variable {
        name: String,
        quoted: bool,
        fallback: Fallback,
    },
    Substitution {
        body: List,
        quoted: bool,
    },
    /// A substitution between backticks, in quoted text that has several words.
    InProse(List),
    /// `<(…)`: the name of a pipe.
    Stream(List),
    /// A PowerShell script block, taken to run where it stands.
    Block(List),
    /// A value that is not worked out, though what it contains still runs.
    Computed(Word),
}

pub(super) enum Fallback {
    None,
    /// `${name:-word}`
    Value(Word),
    /// `${name:?}`
    Abort,
    /// `${name:0:40}`: no fallback, but enough of the value to give it away.
    LongPart,
}

fn push_text(word: &mut Word, more: &str, is_quoted: bool) {
    match word.last_mut() {
        Some(Part::Text { text, quoted }) if *quoted == is_quoted => text.push_str(more),
        _ => word.push(Part::Text {
            text: more.to_owned(),
            quoted: is_quoted,
        }),
    }
}

fn literal(text: &str) -> Word {
    vec![Part::Text {
        text: text.to_owned(),
        quoted: true,
    }]
}

fn variable(name: impl Into<String>, quoted: bool) -> Part {
    Part::Variable {
        name: name.into(),
        quoted,
        fallback: Fallback::None,
    }
}

pub(super) fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(super) struct Parsed {
    pub list: List,
    pub gap: Option<Gap>,
    /// Where the bodies of heredocs lie in the text, in order.
    pub bodies: Vec<Range<usize>>,
}

pub(super) fn parse(text: &str, dialect: Dialect) -> Parsed {
    let mut parser = Parser::new(text, 0);
    let list = match dialect {
        Dialect::Posix => parser.list(""),
        Dialect::PowerShell => parser.statements(None),
        Dialect::Cmd => parser.batch(false),
    };
    Parsed {
        list,
        gap: parser.gap,
        bodies: parser.bodies,
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    gap: Option<Gap>,
    pending: Vec<posix::Heredoc>,
    bodies: Vec<Range<usize>>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, depth: usize) -> Self {
        Self {
            text,
            at: 0,
            depth,
            gap: None,
            pending: Vec::new(),
            bodies: Vec::new(),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    /// The next character, as text.
    fn bump(&mut self) -> &'a str {
        self.take(self.peek().map_or(0, char::len_utf8))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.at += length;
        taken
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest().find(|c| !keep(c)).unwrap_or(self.rest().len()))
    }

    fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        if found {
            self.at += text.len();
        }
        found
    }

    fn close(&mut self, text: &str, what: &'static str) {
        if !self.eat(text) {
            self.note(Gap::Unclosed(what));
        }
    }

    fn note(&mut self, gap: Gap) {
        self.gap.get_or_insert(gap);
    }

    /// Every recursion goes through here. Past the cap, the rest of the text is given up.
    fn deeper<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH {
            self.gap = Some(Gap::TooDeep);
            self.at = self.text.len();
            return T::default();
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Reads a piece that was cut out of the text, such as what lies between backticks.
    fn within<T: Default>(&mut self, text: &str, read: impl FnOnce(&mut Parser) -> T) -> T {
        let mut inner = Parser::new(text, self.depth);
        let value = inner.deeper(|inner| read(inner));
        self.gap = self.gap.or(inner.gap);
        value
    }

    /// Adds a pipeline that has just been read to a list, and returns how the next depends on it.
    fn push_pipeline(&mut self, list: &mut List, link: Link, stages: Vec<Command>) -> Link {
        let followed_by = if self.eat("&&") {
            Separator::And
        } else if self.eat("||") {
            Separator::Or
        } else if self.sees("&") {
            Separator::Ampersand
        } else if self.sees(";") {
            Separator::Semicolon
        } else {
            Separator::Line
        };
        list.push(Pipeline {
            link,
            stages,
            followed_by,
        });
        match followed_by {
            Separator::And => Link::IfOk,
            Separator::Or => Link::IfFailed,
            _ => Link::Always,
        }
    }

    fn eat_pipe(&mut self) -> bool {
        !self.sees("||") && (self.eat("|&") || self.eat("|"))
    }

    /// `>`, `>>`, `<` or `2>&1` as PowerShell and `cmd` write them. False if there is none here.
    fn windows_redirect(
        &mut self,
        into: &mut Vec<Redirection>,
        word: fn(&mut Self) -> Word,
    ) -> bool {
        let stream = match self.rest().as_bytes() {
            [b'0'..=b'9' | b'*', b'>', ..] => self.bump(),
            [b'>' | b'<', ..] => "1",
            _ => return false,
        };
        let mode = match self.bump() {
            "<" => Mode::Read,
            _ if self.eat(">") => Mode::Append,
            _ => Mode::Write,
        };
        if self.eat("&") {
            self.take_while(|c| c.is_ascii_digit());
        } else {
            self.take_while(|c| c == ' ' || c == '\t');
            into.push(Redirection::File {
                mode,
                target: word(self),
                standard: matches!(stream, "1" | "*"),
            });
        }
        true
    }
}
