//! Programs that are given program text: shells, `eval`, `ssh`, and one-liners in other languages.

use super::walk::{Inherited, Walker};
use super::{Arg, Call, Gap, Options, PRESENT, listed};
use crate::event::Dialect;

pub(crate) const SHELLS: &str = "sh bash zsh dash ksh ash fish";
const SHELL_VALUED: &str = "-o -O --rcfile";
/// With one of these, a shell runs nothing.
const SHELL_IDLE: &str = "-n --version";
/// These run their text in the shell that they stand in.
const IN_PLACE: &str = "eval source . invoke-expression";
const SSH_VALUED: &str = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -R -S -W -w";
const WATCH_VALUED: &str = "-n --interval";
const SU_COMMAND: &str = "-c --command";
const POWERSHELL_ENCODED: &str = "-e -ec -enc -encodedcommand";
/// Git Bash doubles the slash, so as not to take the switch for a path.
const CMD_COMMAND: &str = "/c /C //c //C /k /K";
/// The options by which Python, Node, Ruby, Perl and PHP take a program.
const INLINE_PROGRAM: &str = "-c -e -r --eval";
/// The functions by which such a program starts a shell.
const SHELL_FUNCTIONS: [&str; 3] = ["os.system(", "subprocess.run(", "execSync("];

/// The program text that a call is given.
pub(super) struct Code {
    text: Arg,
    /// `None` for a language that is no shell's.
    dialect: Option<Dialect>,
}

impl Walker<'_> {
    pub(super) fn code(&mut self, call: &Call) -> Option<Code> {
        let args = call.args.as_slice();
        let text = match call.program.as_str() {
            shell if listed(SHELLS, shell) => self.shell_code(call),
            "source" | "." => {
                let file = args.first()?;
                self.scope.has_sourced = true;
                self.text_of(&file.text, call)
            }
            "eval" | "invoke-expression" | "[scriptblock]::create" => joined_or_input(args, call),
            "trap" => args.first().cloned(),
            "watch" => joined_or_input(Options::leading(args, WATCH_VALUED).1, call),
            "su" => Options::posix(args, SU_COMMAND).value(SU_COMMAND).cloned(),
            "ssh" => {
                let (_host, command) = Options::leading(args, SSH_VALUED).1.split_first()?;
                joined_or_input(command, call)
            }
            "powershell" | "pwsh" => self.powershell_code(call),
            "cmd" => cmd_code(call),
            "python" | "node" | "ruby" | "perl" | "php" => self.one_liner(call),
            _ if call.typed.contains('/') => self.text_of(&call.typed, call),
            _ => None,
        };
        Some(Code {
            text: text?,
            dialect: dialect_read_by(call),
        })
    }

    /// What a file holds, if the command itself wrote it or pipes it in.
    fn text_of(&self, file: &str, call: &Call) -> Option<Arg> {
        match file {
            "-" | "/dev/stdin" => input(call),
            path => self.written.get(&call.path(path)).cloned(),
        }
    }

    fn shell_code(&self, call: &Call) -> Option<Arg> {
        let (options, rest) = Options::leading(&call.args, SHELL_VALUED);
        if options.has(SHELL_IDLE) {
            return None;
        }
        if options.has("-c") {
            return rest.first().cloned();
        }
        match rest.first() {
            Some(script) if !options.has("-s") => self.text_of(&script.text, call),
            _ => input(call),
        }
    }

    fn powershell_code(&mut self, call: &Call) -> Option<Arg> {
        let mut args = call.args.iter();
        if args.any(|arg| listed(POWERSHELL_ENCODED, &arg.text.to_ascii_lowercase())) {
            self.note(Gap::Encoded);
            return None;
        }
        joined_or_input(powershell_command(&call.args)?, call)
    }

    fn one_liner(&self, call: &Call) -> Option<Arg> {
        let (options, rest) = Options::leading(&call.args, INLINE_PROGRAM);
        if let Some(inline) = options.value(INLINE_PROGRAM) {
            return Some(inline.clone());
        }
        match rest.first() {
            Some(script) => self.text_of(&script.text, call),
            None => input(call),
        }
    }

    pub(super) fn run_code(&mut self, mut call: Call, code: Code, outer: &Inherited) -> Arg {
        let Code { text, dialect } = code;
        let dialect = match dialect {
            Some(dialect) if !text.is_opaque() => dialect,
            _ => return self.record_unread_code(call, text, outer),
        };
        let mut context = Inherited {
            dialect,
            remote: outer.remote || call.program == "ssh",
            ..outer.clone()
        };
        if call.input.as_deref() == Some(&text) {
            // The shell has used up its input by reading the program from it.
            context.input = None;
        }
        if !call.is(IN_PLACE) {
            return self.in_subshell(|walker| walker.run_in_new_shell(&call, &text, &context));
        }
        if !text.is_known() {
            call.code = Some(text.clone());
            self.record(call);
        }
        self.text(&text.text, &context)
    }

    /// Records a call whose code is not shell text, after the commands that this plainly starts.
    fn record_unread_code(&mut self, mut call: Call, code: Arg, outer: &Inherited) -> Arg {
        let context = Inherited {
            dialect: Dialect::Posix,
            input: None,
            ..outer.clone()
        };
        for command in super::string_arguments(&code.text, &SHELL_FUNCTIONS) {
            self.in_subshell(|walker| walker.text(command, &context));
        }
        call.code = Some(code);
        self.record(call)
    }

    fn run_in_new_shell(&mut self, call: &Call, code: &Arg, context: &Inherited) -> Arg {
        if call.is(SHELLS) {
            // `sh -c CODE NAME FIRST SECOND`
            let (_, operands) = Options::leading(&call.args, SHELL_VALUED);
            self.set_parameters(operands.get(2..).unwrap_or(&[]));
        }
        // A name that `find` or `xargs` put into the text keeps its origin by way of a variable.
        let holds_an_item = code.text.contains(PRESENT) && code.sources().next().is_some();
        if context.dialect == Dialect::Posix && holds_an_item {
            self.set("__item", vec![code.with_text(PRESENT)]);
            return self.text(&code.text.replace(PRESENT, "${__item}"), context);
        }
        self.text(&code.text, context)
    }
}

fn dialect_read_by(call: &Call) -> Option<Dialect> {
    match call.program.as_str() {
        "python" | "node" | "ruby" | "perl" | "php" => None,
        "source" | "." => Some(call.dialect),
        "powershell" | "pwsh" | "invoke-expression" | "[scriptblock]::create" => {
            Some(Dialect::PowerShell)
        }
        "cmd" => Some(Dialect::Cmd),
        _ => Some(Dialect::Posix),
    }
}

fn input(call: &Call) -> Option<Arg> {
    call.input.as_deref().cloned()
}

fn joined_or_input(words: &[Arg], call: &Call) -> Option<Arg> {
    if words.is_empty() {
        return input(call);
    }
    Some(Arg::joined(words))
}

fn cmd_code(call: &Call) -> Option<Arg> {
    let mut args = call.args.iter();
    let switch = args.position(|arg| listed(CMD_COMMAND, &arg.text))?;
    let mut words = call.args[switch + 1..].to_vec();
    // A single word is the whole command. Several get back the quotes that the outer shell took.
    if words.len() > 1 {
        for word in words.iter_mut().filter(|word| word.text.contains(' ')) {
            word.text = format!("\"{}\"", word.text);
        }
    }
    joined_or_input(&words, call)
}

/// What follows `-Command`, or the first operand. Nothing when a script file is run.
fn powershell_command(mut args: &[Arg]) -> Option<&[Arg]> {
    while let Some((first, rest)) = args.split_first() {
        args = match first.text.to_ascii_lowercase().as_str() {
            "-f" | "-file" => return None,
            "-executionpolicy" | "-ep" | "-windowstyle" | "-workingdirectory" => rest.get(1..)?,
            option if option.starts_with('-') => rest,
            script if script.ends_with(".ps1") && !script.contains(' ') => return None,
            _ => break,
        };
    }
    Some(args)
}
