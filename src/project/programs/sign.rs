//! A row in a table of commands: the words by which a call is known.

use crate::shell::{Call, after_words, listed};

/// A longer word after one dash is an option of its own, such as `-destroy`.
const LONGEST_CLUSTER: usize = 3;

/// Its lists are separated by spaces, and an empty one asks for nothing.
pub(super) struct Sign {
    programs: &'static str,
    /// As [`after_words`] takes it.
    subcommand: &'static str,
    /// One of these options or words is there, and is not switched off.
    with: &'static str,
    /// None of these words is there.
    without: &'static str,
}

pub(super) const fn sign(programs: &'static str, subcommand: &'static str) -> Sign {
    Sign {
        programs,
        subcommand,
        with: "",
        without: "",
    }
}

impl Sign {
    pub(super) const fn with(self, with: &'static str) -> Self {
        Self { with, ..self }
    }

    pub(super) const fn without(self, without: &'static str) -> Self {
        Self { without, ..self }
    }

    pub(super) fn shows_in(&self, call: &Call) -> bool {
        (self.programs.is_empty() || call.is(self.programs))
            && after_words(&call.args, self.subcommand).is_some()
            && (self.with.is_empty() || is_on(call, self.with))
            && !call.has(self.without)
    }
}

/// Whether one of the options is given, and not as `--watch=false` or `--watch false`.
fn is_on(call: &Call, options: &str) -> bool {
    for (index, arg) in call.args.iter().enumerate() {
        let next = call.args.get(index + 1).map_or("", |next| &next.text);
        let (name, value) = arg.text.split_once('=').unwrap_or((&arg.text, next));
        let is_given =
            listed(options, name) || listed(options, &arg.text) || is_in_cluster(options, name);
        if is_given && value != "false" {
            return true;
        }
    }
    false
}

/// `-v` in `-fv`
fn is_in_cluster(options: &str, word: &str) -> bool {
    let Some(letters) = word.strip_prefix('-') else {
        return false;
    };
    letters.len() <= LONGEST_CLUSTER
        && letters.bytes().all(|letter| letter.is_ascii_alphabetic())
        && letters.chars().any(|it| listed(options, &format!("-{it}")))
}
