//! Windows' `cmd`: `&`, `^`, `%NAME%`, and the `if` and `for` that guard a command.

use super::{
    Command, Construct, Grouping, List, Parser, Pipeline, Word, is_name_character, literal,
    push_text, variable,
};
use crate::shell::{Gap, Link};

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n' | '&' | '|' | '<' | '>')
}

impl Parser<'_> {
    pub(super) fn batch(&mut self, in_group: bool) -> List {
        let mut list = List::new();
        let mut link = Link::Always;
        loop {
            self.take_while(|c| c.is_ascii_whitespace() || matches!(c, '&' | '@' | '|'));
            if in_group && self.eat(")") {
                return list;
            }
            if self.rest().is_empty() {
                if in_group {
                    self.note(Gap::Unclosed("parenthesis"));
                }
                return list;
            }
            let mut stages = vec![self.batch_command(in_group)];
            while self.eat_pipe() {
                stages.push(self.batch_command(in_group));
            }
            link = self.push_pipeline(&mut list, link, stages);
        }
    }

    fn skip_spaces(&mut self) {
        self.take_while(|c| matches!(c, ' ' | '\t' | '\r'));
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_spaces();
        let (head, tail) = self
            .rest()
            .split_at_checked(keyword.len())
            .unwrap_or_default();
        head.eq_ignore_ascii_case(keyword) && tail.starts_with([' ', '(']) && self.eat(head)
    }

    fn batch_command(&mut self, in_group: bool) -> Command {
        if self.eat_keyword("rem") || self.eat("::") {
            self.take_while(|c| c != '\n');
        } else if self.eat_keyword("if") {
            return self.batch_condition(in_group).into_command();
        } else if self.eat_keyword("for") {
            return self.batch_loop(in_group).into_command();
        } else if self.eat_keyword("set") {
            return self.batch_assignment().into_command();
        }
        self.eat_keyword("else");
        self.skip_spaces();
        if self.eat("(") {
            let body = self.deeper(|parser| parser.batch(true));
            return Construct::group(Grouping::Plain, body).into_command();
        }
        let mut redirects = Vec::new();
        let words = self.batch_words(in_group, &mut redirects);
        Command {
            construct: Construct::words(words),
            redirects,
        }
    }

    /// `if not exist a …`
    fn batch_condition(&mut self, in_group: bool) -> Construct {
        self.eat_keyword("/i");
        self.eat_keyword("not");
        for test in ["exist", "defined", "errorlevel"] {
            if self.eat_keyword(test) {
                break;
            }
        }
        self.skip_spaces();
        let test = Construct::words(vec![literal("test"), self.batch_word(in_group)]);
        let stages = self.deeper(|parser| vec![parser.batch_command(in_group)]);
        let body = vec![test.into_pipeline(), Pipeline::alone(stages)];
        Construct::group(Grouping::Branches, body)
    }

    /// `set NAME=value`
    fn batch_assignment(&mut self) -> Construct {
        let line = self.take_while(|c| !matches!(c, '&' | '|' | '\n'));
        let line = line.trim().trim_matches('"');
        let (name, value) = line.split_once('=').unwrap_or_default();
        let value = self.within(value, |inner| inner.percent_text(|_| false, true));
        Construct::assignment(name.to_ascii_uppercase(), vec![value])
    }

    fn batch_words(
        &mut self,
        in_group: bool,
        redirects: &mut Vec<super::Redirection>,
    ) -> Vec<Word> {
        let mut words = Vec::new();
        loop {
            self.skip_spaces();
            if self
                .peek()
                .is_none_or(|c| matches!(c, '\n' | '&' | '|') || (in_group && c == ')'))
            {
                return words;
            }
            if !self.windows_redirect(redirects, |parser| parser.batch_word(true)) {
                words.push(self.batch_word(in_group));
            }
        }
    }

    /// `for /d %i in (*) do …`
    fn batch_loop(&mut self, in_group: bool) -> Construct {
        self.take_while(|c| c != '%' && c != '\n');
        self.take_while(|c| c == '%');
        let name = self.take_while(is_name_character).to_ascii_uppercase();
        self.take_while(|c| c != '(' && c != '\n');
        self.eat("(");
        let items = self.batch_words(true, &mut Vec::new());
        self.close(")", "`for`");
        self.eat_keyword("do");
        self.take_while(|c| c == ' ' || c == '@');
        let stages = self.deeper(|parser| vec![parser.batch_command(in_group)]);
        Construct::For {
            name,
            items,
            body: vec![Pipeline::alone(stages)],
        }
    }

    fn batch_word(&mut self, in_group: bool) -> Word {
        let ends = |c| ends_word(c) || (in_group && c == ')');
        let mut word = Word::new();
        while self.peek().is_some_and(|c| !ends(c)) {
            if self.eat("^") {
                push_text(&mut word, self.bump().trim_matches(['\r', '\n']), true);
            } else if self.eat("\"") {
                // `cmd` closes an open quote at the end of the line.
                word.extend(self.percent_text(|c| c == '"' || c == '\n', true));
                self.eat("\"");
            } else {
                word.extend(self.percent_text(|c| ends(c) || c == '"' || c == '^', false));
            }
        }
        word
    }

    fn percent_text(&mut self, ends: impl Fn(char) -> bool, quoted: bool) -> Word {
        let mut word = Word::new();
        loop {
            push_text(&mut word, self.take_while(|c| c != '%' && !ends(c)), quoted);
            let percents = self.take_while(|c| c == '%');
            if percents.is_empty() {
                return word;
            }
            match self.take_while(is_name_character).to_ascii_uppercase() {
                name if name == "CD" && self.eat("%") => word.push(variable("PWD", true)),
                // A loop's variable is one letter, with no closing sign.
                name if !name.is_empty() && (self.eat("%") || name.len() == 1) => {
                    word.push(variable(name, true))
                }
                name => push_text(&mut word, &format!("{percents}{name}"), quoted),
            }
        }
    }
}
