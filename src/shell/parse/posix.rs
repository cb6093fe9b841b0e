//! POSIX shell and bash: lists, compound commands, redirections and heredocs.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{
    Assignment, Command, Construct, Grouping, List, Parser, Part, Pipeline, Redirection, Word,
    is_name_character, literal, variable,
};
use crate::shell::{Gap, Link, Mode};

/// One more than the length of `function`, the longest reserved word.
const KEYWORD_WINDOW: usize = 9;
/// The most digits that are taken for a descriptor's number before a redirection.
const DESCRIPTOR_DIGITS: usize = 3;

/// A heredoc whose body starts on the next line.
pub(super) struct Heredoc {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Word>>,
}

pub(super) fn ends_word(c: char) -> bool {
    matches!(
        c,
        ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>'
    )
}

/// Whether what follows `>&` copies or closes a descriptor, and so names no file.
fn is_descriptor(written: &str) -> bool {
    written
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'-')
}

impl<'a> Parser<'a> {
    /// Commands up to `closer`, which is left unread. With `esac`, up to the end of one branch.
    pub(super) fn list(&mut self, closer: &str) -> List {
        let mut list = List::new();
        let mut link = Link::Always;
        loop {
            self.skip_lines();
            let keyword = self.keyword();
            let ends_branch = closer == "esac" && (self.sees(";;") || self.sees(";&"));
            if self.rest().is_empty() || ends_branch || (!closer.is_empty() && keyword == closer) {
                return list;
            }
            match (keyword, self.peek()) {
                ("else", _) => {
                    self.at += keyword.len();
                    link = Link::IfFailed;
                }
                ("then" | "elif" | "do" | "!", _) => self.at += keyword.len(),
                ("time", _) if !self.sees("time -") => self.at += keyword.len(),
                ("fi" | "done" | "esac" | "}", _) => {
                    self.note(Gap::Unexpected("end of a block"));
                    self.at += keyword.len();
                }
                (_, Some(')')) if closer == ")" => return list,
                (_, Some(')' | '|')) => {
                    self.note(Gap::Unexpected("operator"));
                    self.bump();
                }
                (_, Some(';' | '&')) if !self.sees("&>") => self.at += 1,
                _ => {
                    let stages = self.stages();
                    link = self.push_pipeline(&mut list, link, stages);
                }
            }
        }
    }

    fn stages(&mut self) -> Vec<Command> {
        let mut stages = vec![self.command()];
        while self.eat_pipe() {
            self.skip_lines();
            stages.push(self.command());
        }
        stages
    }

    /// The next bare word, if it is short enough to be reserved.
    fn keyword(&self) -> &'a str {
        let rest = self.rest();
        match rest
            .bytes()
            .take(KEYWORD_WINDOW)
            .position(|byte| ends_word(byte.into()))
        {
            Some(end) => &rest[..end],
            None if rest.len() < KEYWORD_WINDOW => rest,
            None => "",
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|c| matches!(c, ' ' | '\t' | '\r'));
            if self.sees("#") {
                self.take_while(|c| c != '\n');
            }
            if !self.eat("\\\n") && !self.eat("\\\r\n") {
                return;
            }
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            for heredoc in std::mem::take(&mut self.pending) {
                self.heredoc_body(&heredoc);
            }
            self.skip_blanks();
        }
    }

    /// The inside of a construct, and its `closer`.
    pub(super) fn enclosed(&mut self, closer: &str, what: &'static str) -> List {
        let body = self.deeper(|parser| parser.list(closer));
        self.close(closer, what);
        body
    }

    fn command(&mut self) -> Command {
        let Some(construct) = self.compound() else {
            return self.simple();
        };
        let mut command = construct.into_command();
        self.skip_blanks();
        while self.redirect(&mut command.redirects) {
            self.skip_blanks();
        }
        command
    }

    /// What opens with a parenthesis or a reserved word, if one is next.
    fn compound(&mut self) -> Option<Construct> {
        const OPENERS: [&str; 9] = [
            "{", "if", "while", "until", "for", "select", "case", "function", "[[",
        ];
        if let Some(expression) = self.arithmetic() {
            return Some(Construct::words(vec![literal(":"), expression]));
        }
        if self.eat("(") {
            let body = self.enclosed(")", "parenthesis");
            return Some(Construct::group(Grouping::Subshell, body));
        }
        let keyword = self.keyword();
        if !OPENERS.contains(&keyword) {
            return None;
        }
        self.at += keyword.len();
        self.skip_blanks();
        Some(match keyword {
            "{" => Construct::group(Grouping::Plain, self.enclosed("}", "brace")),
            "if" => Construct::group(Grouping::Branches, self.enclosed("fi", "`if`")),
            "while" | "until" => {
                Construct::group(Grouping::Branches, self.enclosed("done", "loop"))
            }
            "case" => Construct::group(Grouping::Branches, self.deeper(Self::case)),
            "for" | "select" => self.for_loop(),
            "[[" => self.condition(),
            _ => {
                let name = self.take_while(|c| !ends_word(c));
                self.function(name)
            }
        })
    }

    fn for_loop(&mut self) -> Construct {
        let is_counted = self.arithmetic().is_some();
        let name = self.take_while(is_name_character).to_owned();
        self.skip_lines();
        let items = if self.keyword() == "in" {
            self.at += "in".len();
            self.words(Self::skip_blanks)
        } else if is_counted {
            vec![literal("0")]
        } else {
            vec![vec![variable("@", true)]]
        };
        Construct::For {
            name,
            items,
            body: self.enclosed("done", "loop"),
        }
    }

    fn words(&mut self, skip: fn(&mut Self)) -> Vec<Word> {
        let mut words = Vec::new();
        skip(self);
        while self.peek().is_some_and(|c| !ends_word(c)) {
            words.push(self.word());
            skip(self);
        }
        words
    }

    fn case(&mut self) -> List {
        let mut body = vec![Construct::words(vec![literal(":"), self.word()]).into_pipeline()];
        self.skip_lines();
        self.close("in", "`case`");
        loop {
            self.skip_lines();
            if self.rest().is_empty() || self.keyword() == "esac" {
                self.close("esac", "`case`");
                return body;
            }
            while !self.eat(")") && !self.rest().is_empty() {
                if self.word().is_empty() {
                    self.bump();
                }
            }
            body.extend(self.list("esac"));
            self.take_while(|c| c == ';' || c == '&');
        }
    }

    /// Inside `[[ … ]]`, operators are not the shell's.
    fn condition(&mut self) -> Construct {
        let mut words = vec![literal("test")];
        while !self.rest().is_empty() && self.keyword() != "]]" {
            let word = self.word();
            if word.is_empty() {
                self.bump();
            } else {
                words.push(word);
            }
        }
        self.close("]]", "`[[`");
        Construct::words(words)
    }

    fn function(&mut self, name: &str) -> Construct {
        self.skip_blanks();
        self.eat("()");
        self.skip_lines();
        let stages = self.deeper(|parser| vec![parser.command()]);
        Construct::Function {
            name: name.to_owned(),
            body: Rc::new(vec![Pipeline::alone(stages)]),
        }
    }

    fn simple(&mut self) -> Command {
        let mut assignments = Vec::new();
        let mut words = Vec::<Word>::new();
        let mut redirects = Vec::new();
        loop {
            self.skip_blanks();
            if self.redirect(&mut redirects) {
                continue;
            }
            let name = match words.as_slice() {
                [only] if let [Part::Text { text, .. }] = only.as_slice() => text.as_str(),
                _ => "",
            };
            if !name.is_empty() && self.sees("()") {
                return self.function(name).into_command();
            }
            if self.peek().is_none_or(ends_word) && !self.sees("<(") && !self.sees(">(") {
                return Command {
                    construct: Construct::Simple { assignments, words },
                    redirects,
                };
            }
            if words.is_empty()
                && let Some(assignment) = self.assignment()
            {
                assignments.push(assignment);
            } else {
                words.push(self.word());
            }
        }
    }

    fn assignment(&mut self) -> Option<Assignment> {
        let start = self.at;
        let name = self.take_while(is_name_character);
        let appends = self.sees("+=");
        if name.is_empty() || !(self.eat("=") || self.eat("+=")) {
            self.at = start;
            return None;
        }
        let mut values = if appends {
            vec![vec![variable(name, true)]]
        } else {
            Vec::new()
        };
        if self.eat("(") {
            values.extend(self.words(Self::skip_lines));
            self.close(")", "array");
        } else {
            let mut value = values.pop().unwrap_or_else(|| literal(""));
            value.extend(self.word());
            values.push(value);
        }
        Some(Assignment {
            name: name.to_owned(),
            values,
        })
    }

    /// Reads a redirection. False if there is none here.
    fn redirect(&mut self, into: &mut Vec<Redirection>) -> bool {
        const OPERATORS: [&str; 12] = [
            "&>>", "&>", "<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">",
        ];
        let digits = self
            .rest()
            .bytes()
            .take(DESCRIPTOR_DIGITS)
            .take_while(u8::is_ascii_digit)
            .count();
        let after = &self.rest()[digits..];
        if !after.starts_with(['<', '>', '&']) || after.starts_with("<(") || after.starts_with(">(")
        {
            return false;
        }
        let Some(operator) = OPERATORS
            .into_iter()
            .find(|operator| after.starts_with(operator))
        else {
            return false;
        };
        let standard = matches!(self.take(digits), "" | "0" | "1");
        self.at += operator.len();
        self.skip_blanks();
        let start = self.at;
        let target = self.word();
        let written = &self.text[start..self.at];
        let mode = match operator {
            "<<<" => {
                into.push(Redirection::Text(Rc::new(target.into())));
                return true;
            }
            "<<" | "<<-" => {
                let delimiter = written.replace(['\'', '"', '\\'], "");
                let body = Rc::default();
                into.push(Redirection::Text(Rc::clone(&body)));
                let expands = delimiter == written;
                let strips_tabs = operator == "<<-";
                self.pending.push(Heredoc {
                    delimiter,
                    expands,
                    strips_tabs,
                    body,
                });
                return true;
            }
            "<&" | ">&" if is_descriptor(written) => return true,
            "<" | "<&" => Mode::Read,
            ">>" | "&>>" | "<>" => Mode::Append,
            _ => Mode::Write,
        };
        into.push(Redirection::File {
            mode,
            target,
            standard,
        });
        true
    }

    fn heredoc_body(&mut self, heredoc: &Heredoc) {
        let start = self.at;
        let mut end = self.text.len();
        while !self.rest().is_empty() {
            let line_start = self.at;
            if heredoc.strips_tabs {
                self.take_while(|c| c == '\t');
            }
            // Bash also ends the body at `EOF)`, where the heredoc is inside a substitution.
            if self.eat(&heredoc.delimiter)
                && (self.rest().is_empty()
                    || self.eat("\n")
                    || self.eat("\r\n")
                    || (self.depth > 0 && self.sees(")")))
            {
                end = line_start;
                break;
            }
            self.take_while(|c| c != '\n');
            self.bump();
        }
        self.bodies.push(start..end);
        let text = &self.text[start..end];
        let body = if heredoc.expands {
            self.within(text, |inner| inner.interpolated(None))
        } else {
            literal(text)
        };
        heredoc.body.get_or_init(|| body);
    }
}
