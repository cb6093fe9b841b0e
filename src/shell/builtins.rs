//! The commands that change the shell's own state, and those whose output follows from their
//! arguments.

use super::expand::not_empty;
use super::walk::Walker;
use super::{Arg, Call, Options, PRESENT, UNKNOWN, UNSET};
use crate::event::Dialect;

impl Call {
    pub(super) fn is_cd(&self) -> bool {
        self.is("cd chdir pushd popd set-location push-location pop-location")
    }
}

/// The separate items in piped text, none of which is empty.
pub(super) fn items(input: &Arg, separates: fn(char) -> bool) -> Vec<Arg> {
    let input = not_empty(input);
    input
        .text
        .split(separates)
        .filter(|item| !item.is_empty())
        .take(1000)
        .map(|item| input.with_text(item))
        .collect()
}

impl Walker<'_> {
    pub(super) fn apply_builtin(&mut self, call: &Call) {
        match call.program.as_str() {
            _ if call.is_cd() => self.change_directory(call),
            "export" | "declare" | "local" | "readonly" | "typeset" => {
                call.args.iter().for_each(|arg| {
                    self.assign(arg);
                })
            }
            "unset" => call
                .args
                .iter()
                .for_each(|arg| self.set(&arg.text, vec![Arg::new(UNSET)])),
            "set" => {
                let options = Options::posix(&call.args, "");
                self.scope.stops_on_error |= options.has("-e") || call.has("errexit");
                self.scope.stops_on_unset |= options.has("-u") || call.has("nounset");
            }
            "test" | "[" if call.has("-n -z -d -e") => {
                call.args.iter().for_each(|arg| self.mark_checked(arg))
            }
            "test-path" => call.args.iter().for_each(|arg| self.mark_checked(arg)),
            "read" | "mapfile" | "readarray" => {
                let value = call
                    .input
                    .as_ref()
                    .map_or(vec![Arg::new(PRESENT)], |input| items(input, |c| c == '\n'));
                for name in Options::posix(&call.args, "-d -n -N -p -u").operands {
                    self.set(&name.text, value.clone());
                }
            }
            _ => {}
        }
    }

    /// A command that has tested a variable is taken to have dealt with its being empty.
    fn mark_checked(&mut self, value: &Arg) {
        if !value.is_opaque() {
            return;
        }
        let holders = self
            .scope
            .variables
            .iter()
            .filter(|(_, held)| held.first() == Some(value));
        let names: Vec<String> = holders
            .map(|(name, _)| name.as_str())
            .chain(value.variables())
            .map(String::from)
            .collect();
        for name in names {
            self.set(&name, vec![value.with_text(PRESENT)]);
        }
    }

    /// Takes `NAME=value`. False if the argument is something else.
    pub(super) fn assign(&mut self, arg: &Arg) -> bool {
        let Some((name, value)) = arg.text.split_once('=') else {
            return false;
        };
        let is_name = !name.is_empty()
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_name {
            let home = value
                .strip_prefix("~/")
                .zip(self.surroundings.variable("HOME"));
            let value =
                home.map_or_else(|| value.to_owned(), |(rest, home)| format!("{home}/{rest}"));
            self.set(name, vec![arg.with_text(value)]);
        }
        is_name
    }

    fn change_directory(&mut self, call: &Call) {
        let is_flag = |text: &str| {
            (text.len() > 1 && text.starts_with('-')) || text.eq_ignore_ascii_case("/d")
        };
        let target = call
            .args
            .iter()
            .map(|arg| arg.text.as_str())
            .find(|text| !is_flag(text));
        let current = self.scope.directory.clone();
        if call.is("popd pop-location") || target == Some("-") {
            self.scope.directory = self.scope.previous.pop().unwrap_or(current);
            self.scope.before_cd = None;
            return;
        }
        // With its variable unset, `cd $X` goes home and `cd "$X"` stays. Both are places with work
        // to lose.
        self.scope.directory = match target.map(|target| target.replace(UNSET, "")) {
            Some(target) => call.path(&target).into(),
            None => self
                .surroundings
                .variable("HOME")
                .map_or(current.clone(), Into::into),
        };
        self.spend(self.scope.directory.len());
        if self.scope.previous.len() < 16 {
            self.scope.previous.push(current.clone());
        }
        self.scope.before_cd = Some(current).filter(|_| !call.remote);
    }

    pub(super) fn known_output(&self, call: &Call) -> Option<Arg> {
        let line = |text: &str| Some(Arg::new(format!("{text}\n")));
        let operand = || call.args.iter().find(|arg| !arg.text.starts_with('-'));
        match call.program.as_str() {
            "echo" | "write-output" | "write-host" => Some(echo(call)),
            "printf" => printf(&call.args),
            ":" | "true" | "test" | "[" | "set" | "export" => Some(Arg::default()),
            _ if call.is_cd() => Some(Arg::default()),
            "tee" => call.input.as_deref().cloned(),
            "cat" | "get-content" => match call.args.as_slice() {
                [] => call.input.as_deref().cloned(),
                [file] if file.text == "/dev/null" => Some(Arg::default()),
                [file] => self.written.get(&call.path(&file.text)).cloned(),
                _ => None,
            },
            "pwd" | "get-location" => line(&call.directory),
            "mktemp" => line(&match operand() {
                Some(template) if template.text.contains('/') => template.text.clone(),
                _ => format!("/tmp/tmp.{PRESENT}"),
            }),
            "realpath" | "readlink" | "resolve-path" => line(&call.path(&operand()?.text)),
            "dirname" => line(&call.path(&format!(
                "{}/..",
                operand().filter(|arg| arg.is_known())?.text
            ))),
            "join-path" => {
                let parts = call
                    .args
                    .iter()
                    .filter(|arg| !arg.text.starts_with('-'))
                    .map(|arg| arg.text.as_str());
                let text = parts.collect::<Vec<_>>().join("/");
                Some(Arg {
                    glob: text.contains('*'),
                    ..Arg::new(text + "\n")
                })
            }
            "[system.io.path]::gettemppath" | "[io.path]::gettemppath" => line("/tmp/"),
            "which" | "command" => line(&format!("{PRESENT}/{}", operand()?.text)),
            "date" | "whoami" | "uname" | "id" | "hostname" | "basename" | "get-date" => {
                line(&PRESENT.to_string())
            }
            "git" if call.has("--show-toplevel") => line(&self.surroundings.root()),
            "git" if call.has("--git-dir --git-common-dir") => {
                line(&format!("{}/.git", self.surroundings.root()))
            }
            _ => None,
        }
    }
}

fn echo(call: &Call) -> Arg {
    let flags = call
        .args
        .iter()
        .take_while(|arg| super::listed("-n -e -E -ne -en", &arg.text))
        .count();
    let mut output = Arg::default();
    if call.dialect == Dialect::PowerShell {
        for arg in &call.args {
            output.append(arg);
            output.text.push('\n');
        }
        return output;
    }
    output = Arg::joined(&call.args[flags..]);
    let has_flag = |letter| {
        call.args[..flags]
            .iter()
            .any(|flag| flag.text.contains(letter))
    };
    if has_flag('e') {
        output.text = output.text.replace("\\n", "\n");
    }
    if !has_flag('n') {
        output.text.push('\n');
    }
    output
}

fn printf(args: &[Arg]) -> Option<Arg> {
    let (format, mut values) = args.split_first()?;
    let pattern = format
        .text
        .replace("\\n", "\n")
        .replace("\\t", "\t")
        .replace("\\0", "\n");
    let mut output = format.with_text("");
    // The format is used again while values remain.
    loop {
        let mut pieces = pattern.split("%s");
        output.text.extend(pieces.next());
        let remaining = values.len();
        for piece in pieces {
            if let Some(value) = values.split_off_first() {
                output.append(value);
            }
            output.text.push_str(piece);
        }
        if values.is_empty() {
            return Some(output);
        }
        if values.len() == remaining || output.text.len() > 1 << 20 {
            output.text.push(UNKNOWN);
            return Some(output);
        }
    }
}
