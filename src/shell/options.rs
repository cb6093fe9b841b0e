//! Tells a program's options from its operands, so that the `-n` in a commit message is not a flag.
//!
//! Lists of names are plain strings separated by spaces: they cost nothing to build, and keep
//! tables readable.

use super::Arg;

/// Whether `word` is one of the space-separated `names`.
pub(crate) fn listed(names: &str, word: &str) -> bool {
    // Most lists lack most words, and one search shows that sooner than a comparison with each.
    !word.is_empty() && names.contains(word) && names.split(' ').any(|name| name == word)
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

#[derive(Debug)]
struct Given {
    name: String,
    value: Option<Arg>,
}

#[derive(Debug, Default)]
pub(crate) struct Options<'a> {
    given: Vec<Given>,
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
                    options.add(name.to_ascii_lowercase(), Some(arg.with_text(value)));
                }
            } else {
                let name = arg.text.to_ascii_lowercase();
                let mut known = valued.split(' ').chain(COMMON.split(' '));
                let takes_value = name.len() > 2 && known.any(|full| full.starts_with(&name));
                let value = if takes_value { rest.next() } else { None };
                options.add(name, value.cloned());
            }
        }
        options
    }

    /// Windows style: `/s /q` or `/s/q`, in lower case.
    pub(crate) fn slashed(args: &'a [Arg]) -> Self {
        let mut options = Self::default();
        for arg in args {
            let names: Vec<String> = arg
                .text
                .split('/')
                .filter(|switch| !switch.is_empty())
                .map(|switch| {
                    switch
                        .split(':')
                        .next()
                        .unwrap_or(switch)
                        .to_ascii_lowercase()
                })
                .collect();
            // Anything longer is a path, but for these two of `robocopy`.
            let are_switches = names
                .iter()
                .all(|name| name.len() == 1 || name == "mir" || name == "purge");
            if arg.text.starts_with('/') && !names.is_empty() && are_switches {
                for name in names {
                    options.add(format!("/{name}"), None);
                }
            } else {
                options.operands.push(arg);
            }
        }
        options
    }

    fn add(&mut self, name: String, value: Option<Arg>) {
        self.given.push(Given { name, value });
    }

    /// Takes an option, and its value off `rest` if it is there. False if `arg` is an operand.
    fn take(&mut self, arg: &Arg, rest: &mut &'a [Arg], valued: &str) -> bool {
        let text = arg.text.as_str();
        if text.len() < 2 || !text.starts_with('-') {
            return false;
        }
        if !text.starts_with("--") && !listed(valued, text) {
            self.take_cluster(arg, rest, valued);
        } else if let Some((name, value)) = text.split_once('=') {
            self.add(name.to_owned(), Some(arg.with_text(value)));
        } else if listed(valued, text) {
            self.add(text.to_owned(), rest.split_off_first().cloned());
        } else {
            self.add(text.to_owned(), None);
        }
        true
    }

    /// `-rf`, or `-n5`.
    fn take_cluster(&mut self, arg: &Arg, rest: &mut &'a [Arg], valued: &str) {
        for (at, letter) in arg.text.char_indices().skip(1) {
            let name = format!("-{letter}");
            let attached = &arg.text[at + letter.len_utf8()..];
            let needs_value = listed(valued, &name);
            if !attached.is_empty() && (needs_value || listed(valued, &format!("{name}?"))) {
                self.add(name, Some(arg.with_text(attached)));
                return;
            }
            if needs_value {
                self.add(name, rest.split_off_first().cloned());
            } else {
                self.add(name, None);
            }
        }
    }

    fn is(&self, given: &str, names: &str) -> bool {
        if self.abbreviated {
            names.split(' ').any(|name| name.starts_with(given))
        } else {
            listed(names, given)
        }
    }

    pub(crate) fn has(&self, names: &str) -> bool {
        self.given.iter().any(|given| self.is(&given.name, names))
    }

    pub(crate) fn count(&self, names: &str) -> usize {
        self.given
            .iter()
            .filter(|it| self.is(&it.name, names))
            .count()
    }

    /// As git reads a long option: `name`, or any start of it that has at least `shortest`
    /// characters.
    pub(crate) fn has_start_of(&self, name: &str, shortest: usize) -> bool {
        self.given
            .iter()
            .any(|given| given.name.len() >= shortest && name.starts_with(&given.name))
    }

    pub(crate) fn values(&self, names: &str) -> impl Iterator<Item = &Arg> {
        self.given
            .iter()
            .filter(move |given| self.is(&given.name, names))
            .filter_map(|given| given.value.as_ref())
    }

    /// The value that was given last.
    pub(crate) fn value(&self, names: &str) -> Option<&Arg> {
        let last = self.given.iter().rfind(|it| self.is(&it.name, names))?;
        last.value.as_ref()
    }

    /// The text of an operand, or nothing.
    pub(crate) fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).map_or("", |arg| arg.text.as_str())
    }
}
