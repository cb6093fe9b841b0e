//! PowerShell: statements, pipelines, strings and script blocks.
//!
//! Keywords need no grammar: `if (…) {…}` reads as a command whose arguments hold more
//! statements. A statement that is only a value prints it, so it reads as `Write-Output`.

use std::rc::Rc;

use super::{
    Command, Construct, List, Parser, Part, Pipeline, Word, is_name_character, literal, push_text,
    variable,
};
use crate::shell::{Gap, Link};

fn ends_statement(c: char) -> bool {
    matches!(c, '\n' | ';' | '|' | '&' | ')' | '}')
}

fn ends_word(c: char) -> bool {
    ends_statement(c) || matches!(c, ' ' | '\t' | '\r' | ',' | '>' | '{')
}

/// Environment variables are shared with other shells; PowerShell's own keep their `$`.
fn variable_name(written: &str) -> String {
    let lower = written.to_ascii_lowercase();
    match lower.strip_prefix("env:") {
        Some(name) => name.to_ascii_uppercase(),
        None if lower == "home" || lower == "pwd" => lower.to_ascii_uppercase(),
        None if lower == "psitem" => "$_".to_owned(),
        None => format!("${lower}"),
    }
}

impl<'a> Parser<'a> {
    /// Statements up to and including `closer`.
    pub(super) fn statements(&mut self, closer: Option<&str>) -> List {
        let mut list = List::new();
        let mut link = Link::Always;
        loop {
            self.skip_space(true);
            if closer.is_some_and(|closer| self.eat(closer)) {
                return list;
            }
            match self.peek() {
                None if closer.is_some() => {
                    self.note(Gap::Unclosed("bracket"));
                    return list;
                }
                None => return list,
                Some(';') => self.at += 1,
                Some(')' | '}') => {
                    self.note(Gap::Unexpected("closing bracket"));
                    self.at += 1;
                }
                Some(_) => {
                    let stages = self.statement();
                    link = self.push_pipeline(&mut list, link, stages);
                }
            }
        }
    }

    fn bracketed(&mut self, closer: &str) -> List {
        self.deeper(|parser| parser.statements(Some(closer)))
    }

    fn skip_space(&mut self, lines: bool) {
        loop {
            self.take_while(|c| matches!(c, ' ' | '\t' | '\r') || (lines && c == '\n'));
            if self.eat("<#") {
                self.take(self.rest().find("#>").unwrap_or(self.rest().len()));
                self.close("#>", "comment");
            } else if self.sees("#") {
                self.take_while(|c| c != '\n');
            } else if !self.eat("`\n") && !self.eat("`\r\n") {
                return;
            }
        }
    }

    fn name(&mut self) -> &'a str {
        let start = self.at;
        if self
            .take_while(is_name_character)
            .eq_ignore_ascii_case("env")
            && self.eat(":")
        {
            self.take_while(is_name_character);
        }
        &self.text[start..self.at]
    }

    fn statement(&mut self) -> Vec<Command> {
        let start = self.at;
        if let Some(construct) = self.declaration() {
            return vec![construct.into_command()];
        }
        self.at = start;
        let mut stages = vec![self.invocation()];
        while self.eat_pipe() {
            self.skip_space(true);
            stages.push(self.invocation());
        }
        stages
    }

    /// An assignment, a `foreach` or a function. Gives up before reading anything nested.
    fn declaration(&mut self) -> Option<Construct> {
        let assigns = self.eat("$");
        let first = self.name();
        self.skip_space(false);
        while assigns && self.eat(",") {
            self.skip_space(false);
            self.eat("$");
            self.name();
            self.skip_space(false);
        }
        if assigns {
            if !self.eat("=") && !self.eat("+=") {
                return None;
            }
            return Some(Construct::assignment(variable_name(first), self.values()));
        }
        if first.eq_ignore_ascii_case("function") {
            let name = self
                .take_while(|c| !ends_word(c) && c != '(')
                .to_ascii_lowercase();
            self.take_while(|c| c != '{' && c != '\n');
            return Some(Construct::Function {
                name,
                body: Rc::new(self.body()),
            });
        }
        if !first.eq_ignore_ascii_case("foreach") || !self.eat("($") {
            return None;
        }
        let name = variable_name(self.name());
        self.skip_space(false);
        self.take_while(|c| c.is_ascii_alphabetic());
        let items = self.values();
        self.close(")", "bracket");
        Some(Construct::For {
            name,
            items,
            body: self.body(),
        })
    }

    fn body(&mut self) -> List {
        self.skip_space(true);
        if self.eat("{") {
            self.bracketed("}")
        } else {
            List::new()
        }
    }

    /// The right side of `=` or `in`.
    fn values(&mut self) -> Vec<Word> {
        self.skip_space(true);
        let stages = self.deeper(Self::statement);
        vec![vec![Part::Substitution {
            body: vec![Pipeline::alone(stages)],
            quoted: false,
        }]]
    }

    fn invocation(&mut self) -> Command {
        let mut words = Vec::new();
        let mut redirects = Vec::new();
        let called = self.eat("&") || self.eat(". ");
        if !called
            && self
                .peek()
                .is_some_and(|c| "'\"$@(".contains(c) || c.is_ascii_digit())
        {
            words.push(literal("write-output"));
        } else if !called && self.sees("[") {
            words.push(literal(
                self.take_while(|c| !ends_word(c) && !"($'\"".contains(c)),
            ));
        }
        loop {
            self.skip_space(false);
            if self.eat(",") {
                self.skip_space(true);
            } else if self.peek().is_none_or(ends_statement) {
                return Command {
                    construct: Construct::words(words),
                    redirects,
                };
            } else if self.eat("{") {
                words.push(vec![Part::Block(self.bracketed("}"))]);
            } else if !self.windows_redirect(&mut redirects, Self::argument) {
                words.push(self.argument());
            }
        }
    }

    fn argument(&mut self) -> Word {
        let mut word = Word::new();
        while let Some(c) = self.peek().filter(|c| !ends_word(*c)) {
            if self.here_string(&mut word) {
                break;
            } else if self.eat("'") {
                push_text(&mut word, self.take_while(|c| c != '\''), true);
                self.close("'", "quote");
                if self.sees("'") {
                    push_text(&mut word, "'", true);
                }
            } else if self.eat("\"") {
                word.extend(self.expandable(Some('"')));
                self.close("\"", "quote");
            } else if self.eat("`") {
                push_text(&mut word, self.bump().trim_matches(['\r', '\n']), true);
            } else if self.eat("@{") {
                word.push(Part::Computed(vec![Part::Substitution {
                    body: self.bracketed("}"),
                    quoted: true,
                }]));
            } else if c == '(' && matches!(word.as_slice(), [Part::Text { quoted: false, .. }]) {
                break;
            } else if self.eat("@(") || self.eat("(") {
                word.push(Part::Substitution {
                    body: self.bracketed(")"),
                    quoted: false,
                });
                self.member(&mut word);
            } else if self.dollar(&mut word, false) {
                self.member(&mut word);
            } else {
                push_text(&mut word, self.bump(), false);
                push_text(
                    &mut word,
                    self.take_while(|c| !ends_word(c) && !"'\"`$(".contains(c)),
                    false,
                );
            }
        }
        if let Some(Part::Text { text, .. }) = word.first_mut()
            && (text == "~" || text.starts_with("~/") || text.starts_with("~\\"))
        {
            text.remove(0);
            word.insert(0, variable("HOME", true));
        }
        word
    }

    /// A file's path stands for the file, and a count tells nothing of what was counted.
    fn member(&mut self, word: &mut Word) {
        let start = self.at;
        if !self.eat(".") {
            return;
        }
        let name = self.name().to_ascii_lowercase();
        if matches!(name.as_str(), "count" | "length") {
            *word = vec![Part::Computed(std::mem::take(word))];
        } else if !matches!(name.as_str(), "fullname" | "path" | "name" | "content") {
            self.at = start;
        }
    }

    /// Reads what opens with `$`. False if none is next.
    fn dollar(&mut self, word: &mut Word, quoted: bool) -> bool {
        if self.eat("$(") {
            word.push(Part::Substitution {
                body: self.bracketed(")"),
                quoted,
            });
        } else if self.eat("${") {
            word.push(variable(variable_name(self.take_while(|c| c != '}')), true));
            self.close("}", "`${`");
        } else if self.eat("$") {
            match self.name().to_ascii_lowercase().as_str() {
                "" => push_text(word, "$", true),
                "null" => push_text(word, "nul", true),
                constant @ ("true" | "false") => push_text(word, constant, true),
                name => word.push(variable(variable_name(name), true)),
            }
        } else {
            return false;
        }
        true
    }

    fn expandable(&mut self, closer: Option<char>) -> Word {
        let mut word = literal("");
        loop {
            push_text(
                &mut word,
                self.take_while(|c| Some(c) != closer && c != '`' && c != '$'),
                true,
            );
            if self.eat("\"\"") {
                push_text(&mut word, "\"", true);
            } else if self.eat("`") {
                let escaped = self.bump();
                let text = match escaped {
                    "n" | "r" => "\n",
                    other => other,
                };
                push_text(&mut word, text, true);
            } else if !self.dollar(&mut word, true) {
                return word;
            }
        }
    }

    /// Reads `@'…'@` or `@"…"@`. False if neither is next.
    fn here_string(&mut self, word: &mut Word) -> bool {
        let closer = if self.eat("@'\n") || self.eat("@'\r\n") {
            "\n'@"
        } else if self.eat("@\"\n") || self.eat("@\"\r\n") {
            "\n\"@"
        } else {
            return false;
        };
        // An empty body shares its only newline with the opener.
        self.at -= 1;
        let start = self.at;
        let body = self.take(self.rest().find(closer).unwrap_or(self.rest().len()));
        self.bodies.push(start..self.at);
        self.close(closer, "here-string");
        let body = body.get(1..).unwrap_or("");
        word.extend(if closer == "\n'@" {
            literal(body)
        } else {
            self.within(body, |inner| inner.expandable(None))
        });
        true
    }
}
