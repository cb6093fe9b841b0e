//! Commands that run other commands: wrappers, shells, `eval`, `ssh`, `xargs` and `find -exec`.

use std::rc::Rc;

use super::builtins::items;
use super::parse::MAX_DEPTH;
use super::walk::{Context, Walker};
use super::{Arg, Call, Gap, Options, Origin, PRESENT, listed, wrappers};
use crate::event::Dialect;

const SHELLS: &str = "sh bash zsh dash ksh ash fish";
const SHELL_FUNCTIONS: [&str; 3] = ["os.system(", "subprocess.run(", "execSync("];
const SSH: &str = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -R -S -W -w";

impl Walker<'_> {
    /// Starts a simple command, whose words are expanded, and returns what it prints.
    pub(super) fn start(&mut self, words: Vec<Arg>, outer: &Context) -> Arg {
        if outer.depth > MAX_DEPTH + 8 {
            self.note(Gap::TooDeep);
            return Arg::default();
        }
        if !self.spend(words.iter().map(Arg::weight).sum()) {
            return Arg::default();
        }
        let context = &Context {
            depth: outer.depth + 1,
            ..outer.clone()
        };
        let call = self.call(words, context);
        if let Some(body) = self.functions.remove(&call.program) {
            // While it runs, its name means the real program: `git() { command git "$@"; }` must
            // end.
            self.set_parameters(&call.args);
            let output = self.list(&Rc::clone(&body), context);
            self.functions.insert(call.program, body);
            return output;
        }
        if let Some(inner) = wrappers::inner(&call) {
            let context = &Context {
                remote: context.remote || inner.remote,
                ..context.clone()
            };
            return self.in_subshell(|walker| {
                if let Some(directory) = &inner.directory {
                    walker.scope.directory = call.path(&directory.text).into();
                }
                let assignments = inner
                    .words
                    .iter()
                    .take_while(|word| walker.assign(word))
                    .count();
                walker.start(inner.words[assignments..].to_vec(), context)
            });
        }
        match call.program.as_str() {
            "xargs" | "parallel" => self.xargs(&call, context),
            "find" | "fd" | "fdfind" => self.find(call, context),
            _ if let Some((code, dialect)) = self.code(&call) => {
                self.run_code(call, code, dialect, context)
            }
            _ => {
                self.apply_builtin(&call);
                self.record(call)
            }
        }
    }

    fn set_parameters(&mut self, args: &[Arg]) {
        self.set("@", args.to_vec());
        for (index, arg) in args.iter().take(9).enumerate() {
            self.set(&(index + 1).to_string(), vec![arg.clone()]);
        }
    }

    /// The program text that a call is given, and the shell dialect that it is in, if any.
    fn code(&mut self, call: &Call) -> Option<(Arg, Option<Dialect>)> {
        let input = || call.input.as_deref().cloned();
        let file = |arg: &Arg| match arg.text.as_str() {
            "-" | "/dev/stdin" => input(),
            path => self.written.get(&call.path(path)).cloned(),
        };
        let joined = |args: &[Arg]| {
            if args.is_empty() {
                input()
            } else {
                Some(Arg::joined(args))
            }
        };
        let (code, dialect) = match call.program.as_str() {
            shell if listed(SHELLS, shell) => {
                let (options, rest) = Options::leading(&call.args, "-o -O --rcfile");
                let code = match rest.first() {
                    _ if options.has("-n --version") => None,
                    first if options.has("-c") => first.cloned(),
                    Some(script) if !options.has("-s") => file(script),
                    _ => input(),
                };
                (code, Dialect::Posix)
            }
            "source" | "." => {
                let code = file(call.args.first()?);
                self.scope.has_sourced = true;
                (code, call.dialect)
            }
            "eval" => (joined(&call.args), Dialect::Posix),
            "trap" => (call.args.first().cloned(), Dialect::Posix),
            "watch" => (
                joined(Options::leading(&call.args, "-n --interval").1),
                Dialect::Posix,
            ),
            "su" => (
                Options::posix(&call.args, "-c --command")
                    .value("-c --command")
                    .cloned(),
                Dialect::Posix,
            ),
            "ssh" => (
                joined(Options::leading(&call.args, SSH).1.get(1..)?),
                Dialect::Posix,
            ),
            "invoke-expression" | "[scriptblock]::create" => {
                (joined(&call.args), Dialect::PowerShell)
            }
            "powershell" | "pwsh" => {
                if call.args.iter().any(|arg| {
                    listed(
                        "-e -ec -enc -encodedcommand",
                        &arg.text.to_ascii_lowercase(),
                    )
                }) {
                    self.note(Gap::Encoded);
                    return None;
                }
                (joined(powershell_command(&call.args)?), Dialect::PowerShell)
            }
            "cmd" => {
                let at = call
                    .args
                    .iter()
                    .position(|arg| listed("/c /C //c //C /k /K", &arg.text))?;
                let quoted = |arg: &Arg| match &arg.text {
                    text if call.args.len() > at + 2 && text.contains(' ') => {
                        arg.with_text(format!("\"{text}\""))
                    }
                    _ => arg.clone(),
                };
                (
                    joined(&call.args[at + 1..].iter().map(quoted).collect::<Vec<_>>()),
                    Dialect::Cmd,
                )
            }
            "python" | "node" | "ruby" | "perl" | "php" => {
                let (options, rest) = Options::leading(&call.args, "-c -e -r --eval");
                let inline = options.value("-c -e -r --eval").cloned();
                return Some((
                    inline.or_else(|| rest.first().map_or_else(input, file))?,
                    None,
                ));
            }
            _ if call.typed.contains('/') => (file(&Arg::new(call.typed.as_str())), Dialect::Posix),
            _ => return None,
        };
        Some((code?, Some(dialect)))
    }

    fn run_code(
        &mut self,
        mut call: Call,
        code: Arg,
        dialect: Option<Dialect>,
        outer: &Context,
    ) -> Arg {
        let Some(dialect) = dialect.filter(|_| !code.is_opaque()) else {
            let context = Context {
                dialect: Dialect::Posix,
                input: None,
                ..outer.clone()
            };
            for command in super::string_arguments(&code.text, &SHELL_FUNCTIONS) {
                self.in_subshell(|walker| walker.text(command, &context));
            }
            call.code = Some(code);
            return self.record(call);
        };
        let reads_input = call.input.as_deref() == Some(&code);
        let context = Context {
            dialect,
            remote: outer.remote || call.program == "ssh",
            input: outer.input.clone().filter(|_| !reads_input),
            ..outer.clone()
        };
        if call.is("eval source . invoke-expression") {
            let text = code.text.clone();
            if !code.is_known() {
                call.code = Some(code);
                self.record(call);
            }
            return self.text(&text, &context);
        }
        self.in_subshell(|walker| {
            if call.is(SHELLS) {
                walker.set_parameters(
                    Options::leading(&call.args, "-o -O")
                        .1
                        .get(2..)
                        .unwrap_or(&[]),
                );
            }
            // A name that `find` or `xargs` put into the text keeps its origin by way of a
            // variable.
            if dialect == Dialect::Posix
                && code.text.contains(PRESENT)
                && code.sources().next().is_some()
            {
                walker.set("__item", vec![code.with_text(PRESENT)]);
                return walker.text(&code.text.replace(PRESENT, "${__item}"), &context);
            }
            walker.text(&code.text, &context)
        })
    }

    fn xargs(&mut self, call: &Call, outer: &Context) -> Arg {
        let (options, words) = Options::leading(
            &call.args,
            "-I -J -n -P -L -d -s -a -E -j -i? --max-args --max-procs",
        );
        let placeholder = options
            .value("-I -J -i --replace")
            .map_or("{}", |value| value.text.as_str());
        let (words, listed_items) = match words.iter().position(|word| word.text == ":::") {
            Some(at) => (&words[..at], words[at + 1..].to_vec()),
            None => (
                words,
                call.input.as_ref().map_or(vec![Arg::new(PRESENT)], |all| {
                    items(all, char::is_whitespace)
                }),
            ),
        };
        let words = if words.is_empty() {
            &[Arg::new("echo")]
        } else {
            words
        };
        self.start_with(
            words,
            placeholder,
            &listed_items,
            &Context {
                input: None,
                ..outer.clone()
            },
        )
    }

    /// Starts `words` with the items in place of `placeholder`, or else after them.
    fn start_with(
        &mut self,
        words: &[Arg],
        placeholder: &str,
        items: &[Arg],
        context: &Context,
    ) -> Arg {
        if placeholder.is_empty() || !words.iter().any(|word| word.text.contains(placeholder)) {
            return self.in_subshell(|walker| walker.start([words, items].concat(), context));
        }
        let mut output = Arg::default();
        for item in items {
            let cost = words
                .iter()
                .map(|word| word.weight() + word.text.matches(placeholder).count() * item.weight());
            if !self.spend(cost.sum()) {
                break;
            }
            let fill = |word: &Arg| {
                if word.text.contains(placeholder) {
                    item.with_text(word.text.replace(placeholder, &item.text))
                } else {
                    word.clone()
                }
            };
            output.append(
                &self.in_subshell(|walker| walker.start(words.iter().map(fill).collect(), context)),
            );
        }
        output
    }

    fn find(&mut self, call: Call, context: &Context) -> Arg {
        let starters = if call.program == "find" {
            "-exec -execdir -ok"
        } else {
            "-x -X --exec --exec-batch"
        };
        let args = call.args.clone();
        let found = [Arg {
            origins: vec![Origin::Call(self.script.calls.len())],
            ..Arg::new(PRESENT)
        }];
        let mut output = self.record(call);
        for action in args.split(|arg| listed(starters, &arg.text)).skip(1) {
            let words = action
                .split(|arg| arg.text == ";" || arg.text == "+")
                .next()
                .unwrap_or(action);
            output.append(&self.start_with(words, "{}", &found, context));
        }
        output
    }
}

/// What follows `-Command`, or the first operand. Nothing when a script file is run.
fn powershell_command(mut args: &[Arg]) -> Option<&[Arg]> {
    while let Some((first, rest)) = args.split_first() {
        args = match first.text.to_ascii_lowercase().as_str() {
            "-f" | "-file" => return None,
            "-executionpolicy" | "-ep" | "-windowstyle" | "-workingdirectory" => rest.get(1..)?,
            option if option.starts_with('-') => rest,
            script if script.rsplit('.').next() == Some("ps1") && !script.contains(' ') => {
                return None;
            }
            _ => break,
        };
    }
    Some(args)
}
