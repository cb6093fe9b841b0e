//! POSIX words: quotes, escapes, variables and substitutions.

use super::posix::ends_word;
use super::{Fallback, Parser, Part, Word, is_name_character, literal, push_text, variable};

/// So many characters of a value are no longer just a glimpse of it.
const LONG_PART: usize = 16;

impl Parser<'_> {
    /// Empty only if nothing was read.
    pub(super) fn word(&mut self) -> Word {
        let mut word = Word::new();
        if self.eat("<(") || self.eat(">(") {
            return vec![Part::Stream(self.enclosed(")", "substitution"))];
        }
        self.tilde(&mut word);
        while let Some(c) = self.peek() {
            let opens_pattern = c == '('
                && !word.is_empty()
                && self.text[..self.at].ends_with(['!', '@', '*', '+', '?', '=']);
            if opens_pattern {
                self.pattern_group(&mut word);
            } else if ends_word(c) {
                break;
            } else {
                self.piece(&mut word, ends_word);
            }
        }
        word
    }

    fn tilde(&mut self, word: &mut Word) {
        let start = self.at;
        if self.eat("~") {
            let user = self.take_while(is_name_character);
            match self.peek() {
                Some(c) if c != '/' && c != '}' && !ends_word(c) => self.at = start,
                _ if user.is_empty() => word.push(variable("HOME", true)),
                _ => push_text(word, &format!("/home/{user}"), true),
            }
        }
    }

    /// An extended glob such as `!(a|b)`, or the list in `local a=(b c)`. As a glob it may match
    /// anything.
    fn pattern_group(&mut self, word: &mut Word) {
        let inside = self.take_while(|c| c != ')');
        self.close(")", "parenthesis");
        if let Some(Part::Text {
            text,
            quoted: false,
        }) = word.last_mut()
        {
            match text.pop() {
                Some('!') => text.push('*'),
                Some('=') => text.extend(["=", &inside[1..]]),
                _ => text.extend(["{", &inside[1..].replace('|', ","), "}"]),
            }
        }
    }

    /// One quoted string, escape, expansion or run of plain text.
    fn piece(&mut self, word: &mut Word, ends: fn(char) -> bool) {
        if self.eat("\\\n") || self.eat("\\\r\n") {
            push_text(word, "", false);
        } else if self.eat("\\") {
            push_text(word, self.bump(), true);
        } else if self.eat("'") {
            push_text(word, self.take_while(|c| c != '\''), true);
            self.close("'", "quote");
        } else if self.eat("\"") || self.eat("$\"") {
            word.extend(self.interpolated(Some('"')));
            self.close("\"", "quote");
        } else if self.eat("$'") {
            self.escaped_string(word);
        } else if !self.expansion(word, false) {
            push_text(word, self.bump(), false);
            push_text(
                word,
                self.take_while(|c| !ends(c) && !matches!(c, '\\' | '\'' | '"' | '$' | '`')),
                false,
            );
        }
    }

    /// Text in double quotes, or with no `closer` the body of a heredoc.
    pub(super) fn interpolated(&mut self, closer: Option<char>) -> Word {
        let mut word = literal("");
        let mut backticks = Vec::new();
        while self.peek().is_some() && self.peek() != closer {
            if self.peek() == Some('`') {
                backticks.push(word.len());
            }
            if self.eat("\\") {
                match self.bump() {
                    "\n" => {}
                    escaped @ ("$" | "`" | "\\") => push_text(&mut word, escaped, true),
                    "\"" if closer.is_some() => push_text(&mut word, "\"", true),
                    other => push_text(&mut word, &format!("\\{other}"), true),
                }
            } else if !self.expansion(&mut word, true) {
                push_text(&mut word, self.bump(), true);
                push_text(
                    &mut word,
                    self.take_while(|c| Some(c) != closer && !matches!(c, '\\' | '$' | '`')),
                    true,
                );
            }
        }
        if word.iter().any(is_sentence) {
            for at in backticks {
                if let Part::Substitution { body, .. } = &mut word[at] {
                    word[at] = Part::InProse(std::mem::take(body));
                }
            }
        }
        word
    }

    /// `$'…'`
    fn escaped_string(&mut self, word: &mut Word) {
        loop {
            push_text(word, self.take_while(|c| c != '\'' && c != '\\'), true);
            if !self.eat("\\") {
                return self.close("'", "quote");
            }
            let text = match self.bump() {
                "n" => "\n",
                "t" => "\t",
                other => other,
            };
            push_text(word, text, true);
        }
    }

    /// Reads what opens with `$` or a backtick. False if neither is next.
    fn expansion(&mut self, word: &mut Word, quoted: bool) -> bool {
        if self.eat("`") {
            word.push(self.backticks(quoted));
        } else if !self.eat("$") {
            return false;
        } else if let Some(expression) = self.arithmetic() {
            word.extend(expression);
        } else if self.eat("(") {
            // The line's own heredocs start after the line, not after a newline in here.
            let outer = std::mem::take(&mut self.pending);
            word.push(Part::Substitution {
                body: self.enclosed(")", "substitution"),
                quoted,
            });
            let inner = std::mem::replace(&mut self.pending, outer);
            self.pending.extend(inner);
        } else if self.eat("{") {
            word.extend(self.deeper(|parser| vec![parser.braced(quoted)]));
        } else {
            match self.peek() {
                Some('0'..='9' | '@' | '*') => {
                    word.push(variable(self.bump().replace('*', "@"), quoted))
                }
                Some('?' | '$' | '!' | '#' | '-') => {
                    word.push(Part::Computed(literal(self.bump())))
                }
                Some(c) if is_name_character(c) => {
                    word.push(variable(self.take_while(is_name_character), quoted))
                }
                _ => push_text(word, "$", true),
            }
        }
        true
    }

    fn backticks(&mut self, quoted: bool) -> Part {
        let mut inside = String::new();
        loop {
            inside.push_str(self.take_while(|c| c != '`' && c != '\\'));
            if !self.eat("\\") {
                break;
            }
            let escaped = self.bump();
            if !matches!(escaped, "`" | "$" | "\\") {
                inside.push('\\');
            }
            inside.push_str(escaped);
        }
        self.close("`", "backtick");
        Part::Substitution {
            body: self.within(&inside, |inner| inner.list("")),
            quoted,
        }
    }

    /// `((…))`, unless the parentheses turn out to be two subshells.
    pub(super) fn arithmetic(&mut self) -> Option<Word> {
        let inside = self.rest().strip_prefix("((")?;
        let mut open = 1_usize;
        let end = inside.bytes().position(|byte| {
            match byte {
                b'(' => open += 1,
                b')' => open -= 1,
                _ => {}
            }
            open == 0
        })?;
        if !inside[end..].starts_with("))") {
            return None;
        }
        self.at += "((".len() + end + "))".len();
        Some(vec![Part::Computed(
            self.within(&inside[..end], |inner| inner.interpolated(None)),
        )])
    }

    /// What follows `${`.
    fn braced(&mut self, quoted: bool) -> Part {
        let name = if self.eat("@") || self.eat("*") {
            "@"
        } else {
            self.take_while(is_name_character)
        };
        if !self.eat("[@]") {
            self.eat("[*]");
        }
        let operator = [":-", ":=", ":?", "-", "=", "?", "%/"]
            .into_iter()
            .find(|operator| self.eat(operator));
        let mut argument = Word::new();
        self.tilde(&mut argument);
        while self.peek().is_some_and(|c| c != '}') {
            if quoted && self.eat("'") {
                push_text(&mut argument, "'", true);
            } else {
                self.piece(&mut argument, |c| c == '}');
            }
        }
        self.close("}", "`${`");
        let fallback = match operator {
            Some(":?" | "?") => Fallback::Abort,
            // `${name%/}` only drops a final slash, so it is still the same path.
            None | Some("%/") if argument.is_empty() => Fallback::None,
            None if is_long_part(&argument) => Fallback::LongPart,
            None | Some("%/") => return Part::Computed(argument),
            Some(_) => Fallback::Value(argument),
        };
        Part::Variable {
            name: name.to_owned(),
            quoted,
            fallback,
        }
    }
}

/// For `:OFFSET` or `:OFFSET:LENGTH`. A negative offset leaves a few characters at the end.
fn is_long_part(argument: &Word) -> bool {
    let [Part::Text { text, .. }] = argument.as_slice() else {
        return false;
    };
    // `+1` would be read as a number.
    if text.starts_with(":+") {
        return false;
    }
    let numbers: Result<Vec<usize>, _> = text.split(':').skip(1).map(str::parse).collect();
    // The other forms have no numbers there.
    match numbers.as_deref().ok().filter(|_| text.starts_with(':')) {
        Some([offset]) => *offset < LONG_PART,
        Some([_, length]) => *length >= LONG_PART,
        _ => false,
    }
}

fn is_sentence(part: &Part) -> bool {
    matches!(part, Part::Text { text, .. } if text.contains(' ') && text.contains(char::is_alphabetic))
}
