//! Tells a program's options from its operands, so that the `-n` in a commit message is not a flag.
//!
//! Lists of names are plain strings separated by spaces: they cost nothing to build, and keep
//! tables readable.

use super::Arg;

/// Whether `word` is one of the space-separated `names`.
pub(crate) fn listed(names: &str, word: &str) -> bool {
    names
        .as_bytes()
        .split(|byte| *byte == b' ')
        .any(|name| !name.is_empty() && name == word.as_bytes())
}

/// The arguments after the subcommand `words`, such as `compose down`, if that is what `args` start
/// with.
///
/// A word may list alternatives with `|`, and end in `*`. Options may come anywhere between, and
/// the word after an option is taken for its value unless it matches: so no table of each tool's
/// options is needed.
pub(crate) fn after_words<'a>(args: &'a [Arg], words: &str) -> Option<&'a [Arg]> {
    let mut rest = args;
    for wanted in words.split_ascii_whitespace() {
        let mut may_be_value = false;
        loop {
            let (first, tail) = rest.split_first()?;
            rest = tail;
            if wanted
                .split('|')
                .any(|choice| matches_word(choice, &first.text))
            {
                break;
            }
            let is_option = first.text.starts_with(['-', '+']);
            if !is_option && !may_be_value {
                return None;
            }
            may_be_value = is_option && !first.text.contains('=');
        }
    }
    Some(rest)
}

fn matches_word(choice: &str, word: &str) -> bool {
    match choice.strip_suffix('*') {
        Some(start) => word
            .get(..start.len())
            .is_some_and(|head| head.eq_ignore_ascii_case(start)),
        None => word.eq_ignore_ascii_case(choice),
    }
}

#[derive(Debug, Default)]
pub(crate) struct Options<'a> {
    given: Vec<(String, Option<Arg>)>,
    pub operands: Vec<&'a Arg>,
    /// How many operands came before `--`, if there was one.
    pub separator: Option<usize>,
    /// PowerShell accepts any start of a parameter's name.
    abbreviated: bool,
}

impl<'a> Options<'a> {
    /// GNU style: clusters, `--name=value`, and options after operands. `valued` lists those that
    /// take a value. A short option listed with a final `?` takes only a value that is attached
    /// to it.
    pub(crate) fn posix(args: &'a [Arg], valued: &str) -> Self {
        let mut options = Self::default();
        let mut rest = args;
        while let Some((first, tail)) = rest.split_first() {
            rest = tail;
            if first.text == "--" {
                options.separator = Some(options.operands.len());
                options.operands.extend(rest);
                break;
            }
            if !options.take(first, &mut rest, valued) {
                options.operands.push(first);
            }
        }
        options
    }

    /// Only the options before the first operand, and everything from there on.
    pub(crate) fn leading(args: &'a [Arg], valued: &str) -> (Self, &'a [Arg]) {
        let mut options = Self::default();
        let mut rest = args;
        while let Some((first, mut tail)) = rest.split_first() {
            if first.text == "--" {
                return (options, tail);
            }
            if !options.take(first, &mut tail, valued) {
                break;
            }
            rest = tail;
        }
        (options, rest)
    }

    /// A cmdlet's parameters, in lower case. `valued` lists its own that take a value.
    pub(crate) fn powershell(args: &'a [Arg], valued: &str) -> Self {
        const COMMON: &str =
            "-erroraction -ea -errorvariable -ev -warningaction -wa -outvariable -encoding";
        let mut options = Self {
            abbreviated: true,
            ..Self::default()
        };
        let mut rest = args.iter();
        while let Some(arg) = rest.next() {
            if !arg.text.starts_with('-') || arg.text.len() < 2 {
                options.operands.push(arg);
            } else if let Some((name, value)) = arg.text.split_once(':') {
                if !value.eq_ignore_ascii_case("false") {
                    options
                        .given
                        .push((name.to_ascii_lowercase(), Some(arg.with_text(value))));
                }
            } else {
                let name = arg.text.to_ascii_lowercase();
                let mut known = valued.split(' ').chain(COMMON.split(' '));
                let takes_value = name.len() > 2 && known.any(|full| full.starts_with(&name));
                options.given.push((
                    name,
                    if takes_value {
                        rest.next().cloned()
                    } else {
                        None
                    },
                ));
            }
        }
        options
    }

    /// Windows style: `/s /q` or `/s/q`, in lower case.
    pub(crate) fn slashed(args: &'a [Arg]) -> Self {
        let mut options = Self::default();
        for arg in args {
            let names = arg
                .text
                .split('/')
                .filter(|name| !name.is_empty())
                .map(|name| name.split(':').next());
            let names: Vec<&str> = names.flatten().collect();
            let is_switch =
                |name: &&str| name.len() == 1 || listed("mir purge", &name.to_ascii_lowercase());
            if arg.text.starts_with('/') && !names.is_empty() && names.iter().all(is_switch) {
                options.given.extend(
                    names
                        .iter()
                        .map(|name| (format!("/{}", name.to_ascii_lowercase()), None)),
                );
            } else {
                options.operands.push(arg);
            }
        }
        options
    }

    fn take(&mut self, arg: &Arg, rest: &mut &'a [Arg], valued: &str) -> bool {
        let text = arg.text.as_str();
        if text.len() < 2 || !text.starts_with('-') {
            return false;
        }
        if text.starts_with("--") || listed(valued, text) {
            self.given.push(match text.split_once('=') {
                Some((name, value)) => (name.to_owned(), Some(arg.with_text(value))),
                None if listed(valued, text) => (text.to_owned(), rest.split_off_first().cloned()),
                None => (text.to_owned(), None),
            });
            return true;
        }
        for (at, letter) in text.char_indices().skip(1) {
            let name = format!("-{letter}");
            let attached = &text[at + letter.len_utf8()..];
            let required = listed(valued, &name);
            if !attached.is_empty() && (required || listed(valued, &format!("{name}?"))) {
                self.given.push((name, Some(arg.with_text(attached))));
                break;
            }
            self.given.push((
                name,
                if required {
                    rest.split_off_first().cloned()
                } else {
                    None
                },
            ));
        }
        true
    }

    fn is(&self, given: &str, names: &str) -> bool {
        if self.abbreviated {
            names.split(' ').any(|name| name.starts_with(given))
        } else {
            listed(names, given)
        }
    }

    pub(crate) fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(given, _)| self.is(given, names))
    }

    /// As git reads a long option: `name`, or any start of it that has at least `shortest`
    /// characters.
    pub(crate) fn has_start_of(&self, name: &str, shortest: usize) -> bool {
        self.given
            .iter()
            .any(|(given, _)| given.len() >= shortest && name.starts_with(given.as_str()))
    }

    pub(crate) fn values(&self, names: &str) -> impl Iterator<Item = &Arg> {
        self.given
            .iter()
            .filter(move |(given, _)| self.is(given, names))
            .filter_map(|(_, value)| value.as_ref())
    }

    pub(crate) fn value(&self, names: &str) -> Option<&Arg> {
        self.given
            .iter()
            .rev()
            .find(|(given, _)| self.is(given, names))?
            .1
            .as_ref()
    }

    /// The text of an operand, or nothing.
    pub(crate) fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).map_or("", |arg| arg.text.as_str())
    }
}
