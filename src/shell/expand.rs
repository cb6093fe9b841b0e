//! Turns words into arguments: variables, substitutions, field splitting and braces.

use super::parse::{Fallback, Part, Word};
use super::walk::{Context, Walker};
use super::{Arg, Origin, PRESENT, UNKNOWN, UNSET};
use crate::event::Dialect;

/// Set by the shell itself, so absent from hookd's environment.
const AUTOMATIC: &str = "RANDOM UID EUID PPID BASHPID SECONDS LINENO HOSTNAME OSTYPE 0 $pid";
const MOST_BRACE_WORDS: usize = 256;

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

impl Walker<'_> {
    pub(super) fn expand_all(&mut self, words: &[Word], context: &Context) -> Vec<Arg> {
        let mut args = Vec::with_capacity(words.len());
        for word in words {
            let mut fields = Fields::default();
            self.expand(word, context, true, &mut fields);
            fields.end();
            let has_braces = |part: &Part| matches!(part, Part::Text { text, quoted: false } if text.contains('{'));
            if context.dialect == Dialect::Posix && word.iter().any(has_braces) {
                for field in fields.done {
                    if self.spend(field.weight() * MOST_BRACE_WORDS / 8) {
                        args.extend(
                            braces(&field.text)
                                .into_iter()
                                .map(|text| field.with_text(text)),
                        );
                    }
                }
            } else {
                args.append(&mut fields.done);
            }
        }
        args
    }

    /// With no splitting, as in an assignment or a heredoc.
    pub(super) fn expand_whole(&mut self, word: &Word, context: &Context) -> Arg {
        let mut fields = Fields::default();
        self.expand(word, context, false, &mut fields);
        fields.end();
        Arg::joined(&fields.done)
    }

    fn expand(&mut self, word: &Word, context: &Context, splits: bool, fields: &mut Fields) {
        let posix = context.dialect == Dialect::Posix;
        for (at, part) in word.iter().enumerate() {
            let is_followed_by = |mark: char| matches!(word.get(at + 1), Some(Part::Text { text, .. }) if text.starts_with(mark));
            let (values, quoted) = match part {
                Part::Text { text, quoted } => {
                    self.spend(text.len() + 64);
                    let current = fields.current.get_or_insert_default();
                    current.text.push_str(text);
                    // On Windows the program expands wildcards, whatever the quotes.
                    current.glob |= (!quoted || !posix) && has_wildcard(text);
                    continue;
                }
                // `$env:HOME` and `$_.Name` in double quotes are meant for the PowerShell that gets
                // the text.
                Part::Variable { name, .. }
                    if posix
                        && ((name == "env" && is_followed_by(':'))
                            || (name == "_" && is_followed_by('.'))) =>
                {
                    (vec![Arg::new(format!("${name}"))], true)
                }
                Part::Variable {
                    name,
                    quoted,
                    fallback,
                } => (self.variable(name, fallback, context), *quoted),
                Part::Substitution { body, quoted } => {
                    let mut output =
                        self.in_subshell(|walker| walker.list(body, &context.captured()));
                    output
                        .text
                        .truncate(output.text.trim_end_matches('\n').len());
                    (vec![output], *quoted)
                }
                Part::Stream(body) => {
                    let output = self.in_subshell(|walker| walker.list(body, &context.captured()));
                    self.written.insert("/dev/fd/63".to_owned(), output.clone());
                    (
                        vec![Arg {
                            glob: false,
                            ..output.with_text("/dev/fd/63")
                        }],
                        true,
                    )
                }
                Part::Block(body) => {
                    self.list(body, context);
                    (vec![Arg::new("{}")], true)
                }
                Part::Computed(inside) => {
                    self.expand_whole(inside, context);
                    (vec![Arg::new(PRESENT)], true)
                }
            };
            for (index, value) in values.iter().enumerate() {
                let pieces = if splits && !quoted {
                    value.text.split_whitespace().count()
                } else {
                    0
                };
                if !self.spend(value.weight() + pieces * 32 * (value.origins.len() + 2)) {
                    return;
                }
                if index > 0 {
                    fields.end();
                }
                match (splits && !quoted, posix) {
                    (false, _) => fields.push(value),
                    (true, true) => fields.push_split(value, char::is_whitespace),
                    (true, false) => fields.push_split(value, |c| c == '\n'),
                }
            }
        }
    }

    fn variable(&mut self, name: &str, fallback: &Fallback, context: &Context) -> Vec<Arg> {
        let outside = |text: String| {
            vec![Arg {
                text,
                glob: false,
                origins: vec![Origin::Variable(name.to_owned())],
            }]
        };
        let value = match (self.scope.variables.get(name), &context.input) {
            (Some(value), _) => Some(value.clone()),
            (None, Some(input)) if name == "$_" => {
                Some(super::builtins::items(input, |c| c == '\n'))
            }
            _ if name == "PWD" => Some(vec![Arg::new(&*self.scope.directory)]),
            _ if super::listed(AUTOMATIC, name) => Some(vec![Arg::new(PRESENT)]),
            _ => self.surroundings.variable(name).map(outside),
        };
        let is_empty =
            |value: &Vec<Arg>| value.iter().all(|arg| arg.text.chars().all(|c| c == UNSET));
        match (value, fallback) {
            (Some(value), Fallback::None) => value,
            (Some(value), _) if !is_empty(&value) => value.iter().map(not_empty).collect(),
            (_, Fallback::Value(word)) => vec![self.expand_whole(word, context)],
            (_, Fallback::Abort) => {
                self.set(name, outside(PRESENT.into()));
                outside(PRESENT.into())
            }
            (None, Fallback::None) if self.scope.stops_on_unset => outside(PRESENT.into()),
            // A sourced file may have set it.
            (None, Fallback::None) if self.scope.has_sourced => outside(UNKNOWN.into()),
            (None, Fallback::None) => outside(UNSET.into()),
        }
    }
}

/// The same value, where the syntax rules out an empty one.
pub(super) fn not_empty(value: &Arg) -> Arg {
    value.with_text(
        value
            .text
            .chars()
            .map(|c| if c == UNKNOWN { PRESENT } else { c })
            .collect::<String>(),
    )
}

/// `a{b,c}` as `ab` and `ac`. Past a cap, the remaining lists become wildcards.
fn braces(text: &str) -> Vec<String> {
    let mut done = Vec::new();
    let mut todo = vec![text.to_owned()];
    let mut steps = 0;
    while let Some(word) = todo.pop() {
        let mut open = None;
        let list = word.char_indices().find_map(|(at, c)| match c {
            '{' => open.replace(at).and(None),
            '}' => open
                .take()
                .filter(|open| word[*open..at].contains(','))
                .map(|open| (open, at)),
            _ => None,
        });
        let Some((open, close)) = list else {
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
