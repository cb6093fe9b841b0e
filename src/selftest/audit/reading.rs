//! Whether a hook's command would start, by reading it.
//!
//! A hook is called dead only when nothing that it is there for can start. A command that first
//! looks whether its program is there, or has another to fall back on, is only doubted.

use std::path::{Path, PathBuf};

use crate::base::{dirs, env, files, paths, text};
use crate::event::Dialect;
use crate::host::foreign::{Flaw, ForeignHook, Invocation, Start};
use crate::hosts::Host;
use crate::process;
use crate::project::{kind, programs};
use crate::shell::{self, Arg, Call, Link, Surroundings};

/// The shell's own commands, which need no file.
const BUILT_IN: &[&str] = &[
    "", ".", ":", "[", "[[", "alias", "break", "cd", "command", "continue", "declare", "echo",
    "eval", "exec", "exit", "export", "false", "hash", "kill", "let", "local", "mapfile", "popd",
    "printf", "pushd", "pwd", "read", "readonly", "return", "set", "shift", "shopt", "source",
    "test", "trap", "true", "type", "ulimit", "umask", "unset", "wait",
];
/// After one of these, what runs depends on what the command finds, or on a PATH of its own.
const LOOKS_FIRST: &[&str] = &[
    ".", "[", "[[", "command", "eval", "hash", "source", "test", "type", "which",
];
/// Programs that only carry the payload to the one that does the work.
const PLUMBING: &[&str] = &[
    "awk", "basename", "cat", "cut", "dirname", "grep", "head", "jq", "sed", "tail", "tr", "xargs",
];
/// Variables that hooks in the wild read the call from, and that no host sets.
const IMAGINED_VARIABLES: [&str; 3] = ["CLAUDE_FILE_PATH", "CLAUDE_TOOL_", "TOOL_INPUT"];
/// Options with which a launcher looks for a script elsewhere, or takes no file at all.
const LOOKS_ELSEWHERE: [&str; 7] = [
    "--cwd",
    "--dir",
    "--directory",
    "--prefix",
    "--project",
    "-C",
    "-m",
];
/// Node.js tries these after a name that is no file.
const NODE_EXTENSIONS: [&str; 3] = ["js", "json", "ts"];
/// A system reads no more of a script's first line.
const FIRST_LINE_LIMIT: u64 = 256;

pub(super) enum Reading {
    Fine,
    /// Something may be wrong, but that is not certain.
    Doubt(String),
    Dead(Flaw),
}

pub(super) fn read_command(hook: &ForeignHook, root: &Path) -> Reading {
    let Some(invocation) = hook.invocation(root) else {
        return Reading::Doubt("it is not a command that runs here".to_owned());
    };
    let shell = HookShell {
        invocation: &invocation,
        root,
        hook,
    };
    let line = shell.line();
    let script = shell::read(&line, shell.dialect(), &shell, |_| None);
    // PowerShell's own commands cannot be told from programs that are missing.
    if script.gap.is_some()
        || (hook.is_for_powershell() && matches!(invocation.start, Start::Line(_)))
    {
        return Reading::Doubt("its command could not be followed".to_owned());
    }
    let launched = programs::parse_in(&line, shell.dialect(), &shell);
    let mut first_flaw = None;
    let mut other_work = false;
    for (index, call) in script.calls.iter().enumerate() {
        let same_call = launched
            .calls
            .get(index)
            .filter(|_| launched.calls.len() == script.calls.len());
        match shell.flaw_in(call, same_call) {
            Some(flaw) => first_flaw = first_flaw.or(Some(flaw)),
            None => other_work |= does_work(call),
        }
    }
    // Such a shell reads the person's profile, which sets its PATH.
    let reads_profile = text::pattern(r"sh +(-[a-z]*[li][a-z]*|--login) ").is_match(&line);
    let looks_first = reads_profile
        || line.contains("PATH=")
        || line.contains("command -v")
        || script
            .calls
            .iter()
            .any(|call| LOOKS_FIRST.contains(&call.program.as_str()));
    match first_flaw {
        Some(flaw) if looks_first || other_work => Reading::Doubt(format!(
            "{}, but the command may get by without it",
            flaw.cause
        )),
        Some(flaw) => Reading::Dead(flaw),
        None => imagined_variable(&line).map_or(Reading::Fine, Reading::Doubt),
    }
}

/// Whether a call that does start could be what the hook is there for.
fn does_work(call: &Call) -> bool {
    let program = call.program.as_str();
    let prints = matches!(program, "echo" | "printf" | "cat");
    let writes_file = call
        .redirects
        .iter()
        .any(|redirect| redirect.mode != shell::Mode::Read);
    if prints && call.shown && call.link != Link::IfOk {
        return true;
    }
    let finds_root = program == "git" && call.has("rev-parse");
    writes_file || !(BUILT_IN.contains(&program) || PLUMBING.contains(&program) || finds_root)
}

fn imagined_variable(line: &str) -> Option<String> {
    let mut words = line.split('$').skip(1).map(|rest| {
        let name = rest.trim_start_matches('{');
        name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()
            .unwrap_or_default()
    });
    let name = words.find(|name| {
        IMAGINED_VARIABLES
            .iter()
            .any(|start| name.starts_with(start))
            && !line.contains(&format!("{name}="))
    })?;
    Some(format!(
        "it reads `${name}`, which no host sets: the call comes as JSON on stdin"
    ))
}

/// The script files that a hook's command runs, as far as they exist.
pub(super) fn scripts(hook: &ForeignHook, root: &Path) -> Vec<PathBuf> {
    let Some(invocation) = hook.invocation(root) else {
        return Vec::new();
    };
    let shell = HookShell {
        invocation: &invocation,
        root,
        hook,
    };
    let mut found = Vec::new();
    for call in programs::parse_in(&shell.line(), shell.dialect(), &shell).calls {
        let named = [call.typed.as_str()]
            .into_iter()
            .chain(call.args.iter().map(|arg| arg.text.as_str()));
        let script = named
            .map(|name| paths::native(&call.path(name)))
            .find(|path| path.is_file());
        found.extend(script);
    }
    found
}

/// The shell in which a host starts a hook.
struct HookShell<'a> {
    invocation: &'a Invocation,
    root: &'a Path,
    hook: &'a ForeignHook,
}

impl HookShell<'_> {
    /// The command as one line, also where no shell runs it.
    fn line(&self) -> String {
        match &self.invocation.start {
            Start::Line(line) => line.clone(),
            Start::Words(words) => {
                let quoted: Vec<String> = words
                    .iter()
                    .map(|word| format!("'{}'", word.replace('\'', r"'\''")))
                    .collect();
                quoted.join(" ")
            }
        }
    }

    fn dialect(&self) -> Dialect {
        match self.invocation.start {
            Start::Line(_) if self.hook.is_for_powershell() => Dialect::PowerShell,
            _ => Dialect::Posix,
        }
    }

    /// Why a call cannot start. `launched` is the same call without its package manager's launcher.
    fn flaw_in(&self, call: &Call, launched: Option<&Call>) -> Option<Flaw> {
        if call.remote || call.dialect != Dialect::Posix || !Arg::new(&*call.directory).is_known() {
            return None;
        }
        if call.typed.contains('/') {
            return self
                .missing_file(call, &call.typed)
                .or_else(|| unfit_to_start(call, self.root));
        }
        let is_on_path = !Arg::new(&call.typed).is_known()
            || BUILT_IN.contains(&call.typed.as_str())
            || self.variable_of_hook("PATH").is_some()
            || process::find(&call.typed, &[], self.root).is_some();
        if !is_on_path {
            return Some(not_on_path(&call.typed));
        }
        if call.args.iter().any(|arg| {
            LOOKS_ELSEWHERE
                .iter()
                .any(|option| arg.text.split('=').next() == Some(option))
        }) {
            return None;
        }
        let launched = launched.unwrap_or(call);
        let (script, _) = programs::script_file(launched)?;
        let looks_like_file = script.contains('/') || paths::name(script).contains('.');
        if looks_like_file && !script.contains("://") && !script.starts_with('@') {
            self.missing_file(launched, script)
        } else {
            None
        }
    }

    fn missing_file(&self, call: &Call, typed: &str) -> Option<Flaw> {
        if !Arg::new(typed).is_known() {
            return self.unset_host_variable(typed);
        }
        let path = paths::native(&call.path(typed));
        let with_extension = NODE_EXTENSIONS
            .iter()
            .any(|extension| path.with_added_extension(extension).is_file());
        if typed.contains(['*', '?']) || path.exists() || (with_extension && call.typed != typed) {
            return None;
        }
        let root = paths::slashed(self.root);
        if root.starts_with(&format!("{typed} ")) {
            let cause = format!(
                "the space in `{root}` splits its command, so the shell looks for `{typed}`"
            );
            return Some(Flaw::new(
                cause,
                "Put double quotes around the path or its variable.",
            ));
        }
        let name = paths::relative(&path, self.root).unwrap_or_else(|| paths::slashed(&path));
        let fix = if kind::is_installed(&name) {
            "Install the project's dependencies."
        } else {
            "Restore the file, correct the path, or remove the hook."
        };
        Some(Flaw::new(format!("`{name}` does not exist"), fix))
    }

    /// A path can rest on a variable that another host sets, or this one only for plugins.
    fn unset_host_variable(&self, typed: &str) -> Option<Flaw> {
        let host = self.hook.host;
        if !typed.starts_with(shell::UNSET) || host.facts().tried.is_none() {
            return None;
        }
        let line = self.line();
        let mut names = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let name =
            names.find(|name| is_host_variable(name) && self.variable_of_hook(name).is_none())?;
        Some(Flaw::new(
            format!(
                "its path starts with `${name}`, which {} does not set for this hook",
                host.title()
            ),
            "Start the path with `\"$(git rev-parse --show-toplevel)\"`.",
        ))
    }

    fn variable_of_hook(&self, name: &str) -> Option<String> {
        let set = self
            .invocation
            .variables
            .iter()
            .rfind(|(known, _)| known == name);
        set.map(|(_, value)| value.clone())
    }
}

impl Surroundings for HookShell<'_> {
    fn directory(&self) -> String {
        paths::slashed(&self.invocation.folder)
    }

    fn root(&self) -> String {
        paths::slashed(self.root)
    }

    fn variable(&self, name: &str) -> Option<String> {
        if let Some(value) = self.variable_of_hook(name) {
            return Some(value);
        }
        match name {
            "HOME" => dirs::home().map(|home| paths::slashed(&home)),
            // The audit may itself run in an agent's shell.
            _ if is_host_variable(name) => None,
            // The agent may be started with others than the audit is, and none is to be printed.
            _ => env::get(name).map(|_| shell::UNKNOWN.into()),
        }
    }

    fn is_directory(&self, path: &str) -> bool {
        paths::native(path).is_dir()
    }
}

fn is_host_variable(name: &str) -> bool {
    let is_named_after_host =
        Host::with_hooks().any(|host| name.starts_with(&format!("{}_", host.id().to_uppercase())));
    is_named_after_host && (name.ends_with("_PROJECT_DIR") || name.ends_with("_PLUGIN_ROOT"))
}

fn not_on_path(program: &str) -> Flaw {
    Flaw::new(
        format!("`{program}` is not on PATH"),
        format!(
            "Install `{program}`, or name it by its path. If the agent has another PATH, run the \
             audit with that."
        ),
    )
}

/// Why a file that is there would not start as a program.
fn unfit_to_start(call: &Call, root: &Path) -> Option<Flaw> {
    let path = paths::native(&call.path(&call.typed));
    // Windows has no mode, and Git Bash reads a script's first line by its own rules.
    if cfg!(windows) || !path.is_file() {
        return None;
    }
    let name = paths::relative(&path, root).unwrap_or_else(|| paths::slashed(&path));
    if process::find(&path, &[], root).is_none() {
        return Some(Flaw::new(
            format!("`{name}` is not executable"),
            format!("Run `chmod +x {name}`, and commit the mode."),
        ));
    }
    // A program that can be started but not read is no script.
    let start = files::read_start(&path, FIRST_LINE_LIMIT).ok()??;
    let start = String::from_utf8_lossy(&start);
    let first_line = start.strip_prefix("#!")?.split('\n').next()?;
    if first_line.ends_with('\r') && !first_line.contains(" -") {
        let cause = format!(
            "`{name}` has Windows line endings, so the interpreter in its first line is not found"
        );
        return Some(Flaw::new(
            cause,
            "Save it with LF line endings, and pin that in `.gitattributes`.",
        ));
    }
    let mut words = first_line.split_whitespace();
    let mut interpreter = words.next()?;
    if interpreter.ends_with("/env") {
        interpreter = words.find(|word| !word.starts_with('-') && !word.contains('='))?;
    }
    if process::find(interpreter, &[], root).is_some() {
        return None;
    }
    Some(Flaw::new(
        format!("`{name}` is a script for `{interpreter}`, which is not installed"),
        format!("Install `{interpreter}`, or correct the script's first line."),
    ))
}
