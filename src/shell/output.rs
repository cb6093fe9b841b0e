//! The commands whose output follows from their arguments, so that it can be followed into a
//! variable, a pipe or a file.

use super::walk::Walker;
use super::{Arg, Call, PRESENT, UNKNOWN, listed};
use crate::event::Dialect;

const ECHO_OPTIONS: &str = "-n -e -E -ne -en";
/// A format is repeated for each value, which can multiply a short text. The rest is unknown.
const LONGEST_PRINTF: usize = 1 << 20;

impl Walker<'_> {
    pub(super) fn known_output(&self, call: &Call) -> Option<Arg> {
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
            "join-path" => {
                let parts: Vec<&str> = operands(call).map(|arg| arg.text.as_str()).collect();
                let path = parts.join("/");
                Some(Arg {
                    glob: path.contains('*'),
                    ..Arg::new(path + "\n")
                })
            }
            _ => Some(Arg::new(self.known_line(call)? + "\n")),
        }
    }

    /// For the programs that print one line: a path, or something that is never empty.
    fn known_line(&self, call: &Call) -> Option<String> {
        let operand = || operands(call).next();
        Some(match call.program.as_str() {
            "pwd" | "get-location" => call.directory.to_string(),
            "mktemp" => match operand() {
                Some(template) if template.text.contains('/') => template.text.clone(),
                _ => format!("/tmp/tmp.{PRESENT}"),
            },
            "realpath" | "readlink" | "resolve-path" => call.path(&operand()?.text),
            "dirname" => {
                let path = operand().filter(|path| path.is_known())?;
                call.path(&format!("{}/..", path.text))
            }
            "[system.io.path]::gettemppath" | "[io.path]::gettemppath" => "/tmp/".to_owned(),
            "which" | "command" => format!("{PRESENT}/{}", operand()?.text),
            "date" | "whoami" | "uname" | "id" | "hostname" | "basename" | "get-date" => {
                PRESENT.to_string()
            }
            "git" if call.has("--show-toplevel") => self.surroundings.root(),
            "git" if call.has("--git-dir") || call.has("--git-common-dir") => {
                format!("{}/.git", self.surroundings.root())
            }
            _ => return None,
        })
    }
}

fn operands(call: &Call) -> impl Iterator<Item = &Arg> {
    call.args.iter().filter(|arg| !arg.text.starts_with('-'))
}

fn echo(call: &Call) -> Arg {
    if call.dialect == Dialect::PowerShell {
        let mut output = Arg::default();
        for arg in &call.args {
            output.append(arg);
            output.text.push('\n');
        }
        return output;
    }
    let args = call.args.iter();
    let option_count = args.take_while(|it| listed(ECHO_OPTIONS, &it.text)).count();
    let (options, words) = call.args.split_at(option_count);
    let mut output = Arg::joined(words);
    if options.iter().any(|option| option.text.contains('e')) {
        output.text = output.text.replace("\\n", "\n");
    }
    if !options.iter().any(|option| option.text.contains('n')) {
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
        if values.len() == remaining || output.text.len() > LONGEST_PRINTF {
            output.text.push(UNKNOWN);
            return Some(output);
        }
    }
}
