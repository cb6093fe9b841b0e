//! The commands that change the shell's own state: its variables, its options and its directory.

use super::walk::Walker;
use super::{Arg, Call, Options, PRESENT, UNSET};

/// The tests by which a script makes sure that a variable holds something.
const PRESENCE_TESTS: &str = "-n -z -d -e";
const READ_VALUED: &str = "-d -n -N -p -u";
/// How many directories `cd -` and `popd` can go back, since each subshell copies the list.
const MOST_PREVIOUS_DIRECTORIES: usize = 16;

impl Walker<'_> {
    pub(super) fn apply_builtin(&mut self, call: &Call) {
        match call.program.as_str() {
            _ if call.is_cd() => self.change_directory(call),
            "export" | "declare" | "local" | "readonly" | "typeset" => {
                for arg in &call.args {
                    self.assign(arg);
                }
            }
            "unset" => {
                for arg in &call.args {
                    self.set(&arg.text, vec![Arg::new(UNSET)]);
                }
            }
            "set" => {
                let options = Options::posix(&call.args, "");
                self.scope.stops_on_error |= options.has("-e") || call.has("errexit");
                self.scope.stops_on_unset |= options.has("-u") || call.has("nounset");
            }
            "test" | "[" if call.has(PRESENCE_TESTS) => self.mark_checked(&call.args),
            "test-path" => self.mark_checked(&call.args),
            "read" | "mapfile" | "readarray" => {
                let lines = match &call.input {
                    Some(input) => input.items(|c| c == '\n'),
                    None => vec![Arg::new(PRESENT)],
                };
                for name in Options::posix(&call.args, READ_VALUED).operands {
                    self.set(&name.text, lines.clone());
                }
            }
            _ => {}
        }
    }

    /// A command that has tested a variable is taken to have dealt with its being empty.
    fn mark_checked(&mut self, tested: &[Arg]) {
        for value in tested.iter().filter(|value| value.is_opaque()) {
            let mut names: Vec<String> = value.variables().map(String::from).collect();
            for (name, held) in self.scope.variables.iter() {
                if held.first() == Some(value) {
                    names.push(name.clone());
                }
            }
            for name in names {
                self.set(&name, vec![value.with_text(PRESENT)]);
            }
        }
    }

    /// Takes `NAME=value`. False if the argument is something else.
    pub(super) fn assign(&mut self, arg: &Arg) -> bool {
        let Some((name, value)) = arg.text.split_once('=') else {
            return false;
        };
        if name.is_empty() || !name.chars().all(super::parse::is_name_character) {
            return false;
        }
        let mut value = value.to_owned();
        if value.starts_with("~/")
            && let Some(home) = self.surroundings.variable("HOME")
        {
            value.replace_range(.."~".len(), &home);
        }
        self.set(name, vec![arg.with_text(value)]);
        true
    }

    fn change_directory(&mut self, call: &Call) {
        let mut words = call.args.iter().map(|arg| arg.text.as_str());
        let target = words.find(|word| !is_option_of_cd(word));
        let current = self.scope.directory.clone();
        if matches!(call.program.as_str(), "popd" | "pop-location") || target == Some("-") {
            self.scope.directory = self.scope.previous.pop().unwrap_or(current);
            self.scope.before_cd = None;
            return;
        }
        if let Some(target) = target {
            // With its variable unset, `cd $X` goes home and `cd "$X"` stays. Both are places with
            // work to lose.
            self.scope.directory = call.path(&target.replace(UNSET, "")).into();
        } else if let Some(home) = self.surroundings.variable("HOME") {
            self.scope.directory = home.into();
        }
        self.spend(self.scope.directory.len());
        if self.scope.previous.len() < MOST_PREVIOUS_DIRECTORIES {
            self.scope.previous.push(current.clone());
        }
        // Whether a folder on another machine is there cannot be looked up.
        self.scope.before_cd = (!call.remote).then_some(current);
    }
}

fn is_option_of_cd(word: &str) -> bool {
    (word.len() > 1 && word.starts_with('-')) || word.eq_ignore_ascii_case("/d")
}
