//! Turns words into arguments: variables, substitutions, field splitting and braces.

use super::parse::{Fallback, List, Part, Word};
use super::walk::{Inherited, Walker};
use super::{Arg, Origin, PRESENT, UNKNOWN, UNSET};
use crate::event::Dialect;
use crate::secret;

/// Set by the shell itself, so absent from hookd's environment.
const AUTOMATIC: &str = "RANDOM UID EUID PPID BASHPID SECONDS LINENO HOSTNAME OSTYPE 0 $pid";
/// A few lists in braces multiply into millions of words. People write a dozen.
const MOST_BRACE_WORDS: usize = 256;
/// How many words one with braces is taken to grow into, for the walker's budget.
const USUAL_BRACE_WORDS: usize = MOST_BRACE_WORDS / 8;

/// The arguments that one word grows into.
#[derive(Default)]
struct Fields {
    done: Vec<Arg>,
    current: Option<Arg>,
}

impl Fields {
    fn push(&mut self, value: &Arg) {
        self.current.get_or_insert_default().append(value);
    }

    fn end(&mut self) {
        self.done.extend(self.current.take());
    }

    fn push_split(&mut self, value: &Arg, separates: fn(char) -> bool) {
        for (index, piece) in value.text.split(separates).enumerate() {
            if index > 0 {
                self.end();
            }
            if !piece.is_empty() {
                self.push(&Arg {
                    glob: value.glob || has_wildcard(piece),
                    ..value.with_text(piece)
                });
            }
        }
    }
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

fn has_braces(word: &Word) -> bool {
    word.iter()
        .any(|part| matches!(part, Part::Text { text, quoted: false } if text.contains('{')))
}

/// Whether a variable, followed by `next`, is `$env:HOME` or `$_.Name`. In double quotes those are
/// meant for the PowerShell that gets the text.
fn is_for_powershell(name: &str, next: Option<&Part>) -> bool {
    let Some(Part::Text { text, .. }) = next else {
        return false;
    };
    (name == "env" && text.starts_with(':')) || (name == "_" && text.starts_with('.'))
}

fn is_quoted(part: &Part) -> bool {
    match part {
        Part::Text { quoted, .. }
        | Part::Variable { quoted, .. }
        | Part::Substitution { quoted, .. } => *quoted,
        Part::InProse(_) | Part::Stream(_) | Part::Block(_) | Part::Computed(_) => true,
    }
}

impl Walker<'_> {
    pub(super) fn expand_all(&mut self, words: &[Word], context: &Inherited) -> Vec<Arg> {
        let mut args = Vec::with_capacity(words.len());
        for word in words {
            if self.is_no_word(word) {
                continue;
            }
            let mut fields = Fields::default();
            self.expand(word, context, true, &mut fields);
            fields.end();
            if context.dialect != Dialect::Posix || !has_braces(word) {
                args.append(&mut fields.done);
                continue;
            }
            for field in fields.done {
                if self.spend(field.weight() * USUAL_BRACE_WORDS) {
                    let texts = expand_braces(&field.text).into_iter();
                    args.extend(texts.map(|text| field.with_text(text)));
                }
            }
        }
        args
    }

    /// With no parameters, `"$@"` is not even an empty word.
    fn is_no_word(&self, word: &Word) -> bool {
        let [
            Part::Text { text, .. },
            Part::Variable {
                name,
                fallback: Fallback::None,
                ..
            },
        ] = word.as_slice()
        else {
            return false;
        };
        text.is_empty() && self.scope.variables.get(name).is_some_and(Vec::is_empty)
    }

    /// With no splitting, as in an assignment or a heredoc.
    pub(super) fn expand_whole(&mut self, word: &Word, context: &Inherited) -> Arg {
        let mut fields = Fields::default();
        self.expand(word, context, false, &mut fields);
        fields.end();
        Arg::joined(&fields.done)
    }

    fn expand(&mut self, word: &Word, context: &Inherited, splits: bool, fields: &mut Fields) {
        let is_posix = context.dialect == Dialect::Posix;
        for (at, part) in word.iter().enumerate() {
            if let Part::Text { text, quoted } = part {
                self.spend(text.len() + 2 * Arg::OVERHEAD);
                let current = fields.current.get_or_insert_default();
                current.text.push_str(text);
                // On Windows the program expands wildcards, whatever the quotes.
                current.glob |= (!quoted || !is_posix) && has_wildcard(text);
                continue;
            }
            if let Part::Variable { name, .. } = part
                && is_posix
                && is_for_powershell(name, word.get(at + 1))
            {
                fields.push(&Arg::new(format!("${name}")));
                continue;
            }
            let is_split = splits && !is_quoted(part);
            for (index, value) in self.values(part, context).iter().enumerate() {
                let mut cost = value.weight();
                if is_split {
                    let pieces = value.text.split_whitespace().count();
                    cost += pieces * Arg::OVERHEAD * (value.origins.len() + 2);
                }
                if !self.spend(cost) {
                    return;
                }
                if index > 0 {
                    fields.end();
                }
                if !is_split {
                    fields.push(value);
                } else if is_posix {
                    fields.push_split(value, char::is_whitespace);
                } else {
                    fields.push_split(value, |c| c == '\n');
                }
            }
        }
    }

    /// What a part of a word stands for: one value, or those of an array.
    fn values(&mut self, part: &Part, context: &Inherited) -> Vec<Arg> {
        /// The name that bash gives the pipe of `<(…)`.
        const STREAM: &str = "/dev/fd/63";
        match part {
            Part::Text { text, .. } => vec![Arg::new(text)],
            Part::Variable { name, fallback, .. } => self.variable(name, fallback, context),
            Part::Substitution { body, .. } => vec![self.substitute_word(body, context)],
            Part::InProse(body) => {
                let context = Inherited {
                    is_in_prose: true,
                    ..context.clone()
                };
                vec![self.substitute_word(body, &context)]
            }
            Part::Stream(body) => {
                let output = self.substitute(body, context);
                let name = Arg {
                    glob: false,
                    ..output.with_text(STREAM)
                };
                self.written.insert(STREAM.to_owned(), output);
                vec![name]
            }
            Part::Block(body) => {
                self.list(body, context);
                vec![Arg::new("{}")]
            }
            Part::Computed(inside) => {
                self.expand_whole(inside, context);
                vec![Arg::new(PRESENT)]
            }
        }
    }

    fn substitute_word(&mut self, body: &List, context: &Inherited) -> Arg {
        let mut output = self.substitute(body, context);
        let length = output.text.trim_end_matches('\n').len();
        output.text.truncate(length);
        output
    }

    fn substitute(&mut self, body: &List, outer: &Inherited) -> Arg {
        let context = Inherited {
            is_substituted: true,
            ..outer.captured()
        };
        self.in_subshell(|walker| walker.list(body, &context))
    }

    fn variable(&mut self, name: &str, fallback: &Fallback, context: &Inherited) -> Vec<Arg> {
        if matches!(fallback, Fallback::LongPart) {
            let whole = Arg::joined(&self.variable(name, &Fallback::None, context));
            return vec![whole.with_text(PRESENT)];
        }
        if let Some(value) = self.look_up(name, context) {
            if matches!(fallback, Fallback::None) {
                return value;
            }
            let is_empty = value.iter().all(|arg| arg.text.chars().all(|c| c == UNSET));
            if !is_empty {
                return value.iter().map(Arg::not_empty).collect();
            }
        }
        match fallback {
            // A file that is sourced is there to set such a one.
            Fallback::Value(word) if self.scope.has_sourced && secret::is_secret_name(name) => {
                self.expand_whole(word, context);
                from_outside(name, UNKNOWN)
            }
            Fallback::Value(word) => {
                let mut value = self.expand_whole(word, context);
                if self.scope.has_sourced {
                    value.origins.push(Origin::Variable(name.to_owned()));
                }
                vec![value]
            }
            Fallback::Abort => {
                self.set(name, from_outside(name, PRESENT));
                from_outside(name, PRESENT)
            }
            Fallback::None if self.scope.stops_on_unset => from_outside(name, PRESENT),
            // A sourced file may have set it.
            Fallback::None if self.scope.has_sourced => from_outside(name, UNKNOWN),
            Fallback::None | Fallback::LongPart => from_outside(name, UNSET),
        }
    }

    fn look_up(&self, name: &str, context: &Inherited) -> Option<Vec<Arg>> {
        if let Some(value) = self.scope.variables.get(name) {
            return Some(value.clone());
        }
        if name == "$_"
            && let Some(input) = &context.input
        {
            return Some(input.items(|c| c == '\n'));
        }
        if name == "PWD" {
            return Some(vec![Arg::new(&*self.scope.directory)]);
        }
        if super::listed(AUTOMATIC, name) {
            return Some(vec![Arg::new(PRESENT)]);
        }
        let text = self.surroundings.variable(name)?;
        Some(from_outside(name, text))
    }
}

/// The value of a variable that the command did not set itself.
fn from_outside(name: &str, text: impl Into<String>) -> Vec<Arg> {
    vec![Arg {
        origins: vec![Origin::Variable(name.to_owned())],
        ..Arg::new(text)
    }]
}

/// Where the first innermost pair of braces with a comma in it opens and closes.
fn first_list(word: &str) -> Option<(usize, usize)> {
    let mut last_open = None;
    for (at, c) in word.char_indices() {
        if c == '{' {
            last_open = Some(at);
        } else if c == '}'
            && let Some(open) = last_open.take()
            && word[open..at].contains(',')
        {
            return Some((open, at));
        }
    }
    None
}

/// `a{b,c}` as `ab` and `ac`. Past a cap, the remaining lists become wildcards.
pub(crate) fn expand_braces(text: &str) -> Vec<String> {
    let mut done = Vec::new();
    let mut todo = vec![text.to_owned()];
    let mut steps = 0;
    while let Some(word) = todo.pop() {
        let Some((open, close)) = first_list(&word) else {
            done.push(word);
            continue;
        };
        let choices = word[open + 1..close].rsplit(',');
        steps += choices.clone().count();
        if steps > MOST_BRACE_WORDS {
            done.push(format!("{}*", &word[..open]));
        } else {
            todo.extend(
                choices.map(|choice| format!("{}{choice}{}", &word[..open], &word[close + 1..])),
            );
        }
    }
    done
}
