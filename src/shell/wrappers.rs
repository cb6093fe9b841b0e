//! The system's programs that only start another program, and the several names that one program
//! goes by. The launchers of package managers are in `project::programs`.

use super::{Arg, Call, Options, after_words, listed};
use crate::event::Dialect;

/// Finds the command that a call starts, if it is a wrapper.
pub(crate) type Unwrap = fn(&Call) -> Option<Wrapped<'_>>;

/// The command that a wrapper starts.
pub(crate) struct Wrapped<'a> {
    pub words: &'a [Arg],
    pub remote: bool,
    pub directory: Option<Arg>,
}

/// A row in a table of wrappers. Its lists are separated by spaces.
pub(crate) struct Wrapper {
    programs: &'static str,
    /// The subcommand that makes it a wrapper, for [`after_words`].
    subcommand: &'static str,
    /// Its options that take a value.
    valued: &'static str,
    /// How many operands of its own come before the command.
    operands: usize,
    remote: bool,
}

const DIRECTORY_OPTIONS: &str = "-C --chdir --directory --cwd --dir";
const DOCKER: &str = "-e --env -u --user -w --workdir --env-file -v --volume -p --publish --name \
                      --network --entrypoint --platform --mount --index";

#[rustfmt::skip]
const WRAPPERS: &[Wrapper] = &[
    Wrapper::new("sudo doas gsudo", "", "-u -g -h -p -C -D -R -T -U --user --group --chdir"),
    Wrapper::new("env", "", "-u --unset -C --chdir"),
    Wrapper::new("command builtin exec nohup setsid chronic unbuffer busybox winpty", "", "-a"),
    Wrapper::new("call noglob", "", ""),
    Wrapper::new("nice ionice stdbuf caffeinate time xvfb-run", "", "-n -c -o -e -f -s"),
    Wrapper::new("timeout gtimeout flock taskset", "", "-k -s -w --signal --kill-after")
        .with_operand(),
    Wrapper::new("wsl", "", "-d -u --distribution --user --cd"),
    Wrapper::new("docker podman nerdctl", "exec|run", DOCKER).with_operand().remote(),
    Wrapper::new("docker podman nerdctl", "compose|container exec|run", DOCKER)
        .with_operand().remote(),
    Wrapper::new("docker-compose podman-compose", "exec|run", DOCKER).with_operand().remote(),
    Wrapper::new("kubectl oc", "exec", "-n --namespace -c --container --context")
        .with_operand().remote(),
    Wrapper::new("heroku", "run", "-a --app").remote(),
];

/// Each cmdlet, and the other names that PowerShell has for it.
const ALIASES: &[(&str, &str)] = &[
    ("remove-item", "rm ri del erase rd rmdir"),
    ("get-content", "cat gc type"),
    ("get-childitem", "ls dir gci"),
    ("get-item", "gi"),
    ("get-location", "pwd gl"),
    ("set-location", "cd sl chdir"),
    ("set-content", "sc"),
    ("add-content", "ac"),
    ("clear-content", "clc"),
    ("copy-item", "cp copy cpi"),
    ("move-item", "mv move mi"),
    ("rename-item", "ren rni"),
    ("new-item", "ni"),
    ("select-string", "sls"),
    ("write-output", "echo write"),
    ("invoke-expression", "iex"),
    ("invoke-restmethod", "irm"),
    ("invoke-webrequest", "iwr"),
    ("foreach-object", "% foreach"),
    ("where-object", "? where"),
    ("select-object", "select"),
    ("measure-object", "measure"),
];

const WINDOWS_EXTENSIONS: [&str; 4] = [".exe", ".cmd", ".bat", ".com"];

/// See [`Call::program`].
pub(super) fn program_name(typed: &str, dialect: Dialect) -> String {
    let mut name = typed
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(typed)
        .to_ascii_lowercase();
    if dialect == Dialect::PowerShell
        && let Some((cmdlet, _)) = ALIASES.iter().find(|(_, aliases)| listed(aliases, &name))
    {
        return (*cmdlet).to_owned();
    }
    // `prisma@latest` is how package runners name a program.
    if let Some(at) = name.rfind('@')
        && at > 0
    {
        name.truncate(at);
    } else if let Some(dot) = name.rfind('.')
        && WINDOWS_EXTENSIONS.contains(&&name[dot..])
    {
        name.truncate(dot);
    }
    if name == "py" || name.strip_prefix("python").is_some_and(is_version) {
        return "python".to_owned();
    }
    name
}

fn is_version(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.')
}

pub(super) fn wrapped(call: &Call) -> Option<Wrapped<'_>> {
    // `command -v` only looks a program up.
    if call.program == "command" && Options::leading(&call.args, "").0.has("-v -V") {
        return None;
    }
    WRAPPERS.iter().find_map(|wrapper| wrapper.open(call))
}

impl<'a> Wrapped<'a> {
    /// A command that runs where its wrapper does.
    pub(crate) fn in_place(words: &'a [Arg]) -> Self {
        Self {
            words,
            remote: false,
            directory: None,
        }
    }
}

impl Wrapper {
    pub(crate) const fn new(
        programs: &'static str,
        subcommand: &'static str,
        valued: &'static str,
    ) -> Self {
        Self {
            programs,
            subcommand,
            valued,
            operands: 0,
            remote: false,
        }
    }

    /// One operand of its own comes before the command: a time, a container, a toolchain.
    pub(crate) const fn with_operand(self) -> Self {
        Self {
            operands: 1,
            ..self
        }
    }

    const fn remote(self) -> Self {
        Self {
            remote: true,
            ..self
        }
    }

    /// The command that `call` starts, if it is this wrapper and has one.
    pub(crate) fn open<'a>(&self, call: &'a Call) -> Option<Wrapped<'a>> {
        if !call.is(self.programs) {
            return None;
        }
        let rest = after_words(&call.args, self.subcommand)?;
        let (options, mut words) = Options::leading(rest, self.valued);
        if self.operands > 0 {
            words = Options::leading(words.get(self.operands..)?, self.valued).1;
        }
        if words.iter().all(|word| word.text.contains('=')) {
            return None;
        }
        Some(Wrapped {
            words,
            remote: self.remote,
            directory: options.value(DIRECTORY_OPTIONS).cloned(),
        })
    }
}
