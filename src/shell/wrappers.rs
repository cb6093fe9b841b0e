//! Programs that only start another program, and the several names that one program goes by.

use super::{Arg, Call, Options, after_words, listed};
use crate::event::Dialect;

struct Wrapper {
    programs: &'static str,
    /// The subcommand that makes it a wrapper.
    words: &'static str,
    /// Its options that take a value.
    valued: &'static str,
    /// How many operands of its own come before the command.
    operands: usize,
    remote: bool,
}

const fn local(
    programs: &'static str,
    words: &'static str,
    valued: &'static str,
    operands: usize,
) -> Wrapper {
    Wrapper {
        programs,
        words,
        valued,
        operands,
        remote: false,
    }
}

const fn remote(
    programs: &'static str,
    words: &'static str,
    valued: &'static str,
    operands: usize,
) -> Wrapper {
    Wrapper {
        programs,
        words,
        valued,
        operands,
        remote: true,
    }
}

const NODE: &str = "-p --package -w --workspace --filter -F -C --dir --cwd --prefix";
const PYTHON: &str = "--with --from -p --python --project --directory --package --extra --group \
                      --env-file -n --name -e";
const DOCKER: &str = "-e --env -u --user -w --workdir --env-file -v --volume -p --publish --name \
                      --network --entrypoint --platform --mount --index";

const WRAPPERS: &[Wrapper] = &[
    local(
        "sudo doas gsudo",
        "",
        "-u -g -h -p -C -D -R -T -U --user --group --chdir",
        0,
    ),
    local("env cross-env", "", "-u --unset -C --chdir", 0),
    local(
        "command builtin exec nohup setsid chronic unbuffer busybox winpty shx call noglob",
        "",
        "-a",
        0,
    ),
    local(
        "nice ionice stdbuf caffeinate time xvfb-run",
        "",
        "-n -c -o -e -f -s",
        0,
    ),
    local(
        "timeout gtimeout flock taskset",
        "",
        "-k -s -w --signal --kill-after",
        1,
    ),
    local("wsl", "", "-d -u --distribution --user --cd", 0),
    local("dotenv", "", "-e -f -v", 0),
    local("npx bunx pnpx", "", NODE, 0),
    local("npm pnpm yarn bun", "exec|x|dlx", NODE, 0),
    local("uvx", "", PYTHON, 0),
    local("uv", "tool run", PYTHON, 0),
    local(
        "uv poetry pipenv pipx pdm hatch rye pixi conda mamba micromamba coverage",
        "run",
        PYTHON,
        0,
    ),
    local("bundle", "exec", "", 0),
    local(
        "op doppler dotenvx infisical railway",
        "run",
        "-f -c -p --env-file --config --project",
        0,
    ),
    local("mise asdf", "exec|x", "", 0),
    local("direnv aws-vault", "exec", "", 1),
    local("rustup", "run", "", 1),
    local("nix", "develop|shell -c|--command", "", 0),
    remote("docker podman nerdctl", "exec|run", DOCKER, 1),
    remote(
        "docker podman nerdctl",
        "compose|container exec|run",
        DOCKER,
        1,
    ),
    remote("docker-compose podman-compose", "exec|run", DOCKER, 1),
    remote(
        "kubectl oc",
        "exec",
        "-n --namespace -c --container --context",
        1,
    ),
    remote("heroku", "run", "-a --app", 0),
];

/// Tools that `yarn`, `pnpm` and `bun` start by name, as they do a package script.
const PACKAGE_TOOLS: &str = "prisma drizzle-kit sequelize sequelize-cli typeorm knex supabase \
                             rimraf del-cli shx husky lefthook cdk serverless sls wrangler hookd \
                             vitest jest mocha playwright cypress ava";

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
    let versioned = name.rfind('@').filter(|at| *at > 0);
    let extension = name
        .rfind('.')
        .filter(|at| listed(".exe .cmd .bat .com", &name[*at..]));
    name.truncate(versioned.or(extension).unwrap_or(name.len()));
    let is_version = |rest: &str| {
        rest.bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
    };
    if name == "py" || name.strip_prefix("python").is_some_and(is_version) {
        "python".to_owned()
    } else {
        name
    }
}

/// The command that a wrapper starts.
pub(super) struct Inner<'a> {
    pub words: &'a [Arg],
    pub remote: bool,
    pub directory: Option<Arg>,
}

pub(super) fn inner(call: &Call) -> Option<Inner<'_>> {
    let plain = |words| {
        Some(Inner {
            words,
            remote: false,
            directory: None,
        })
    };
    if call.program == "python" {
        let at = call
            .args
            .iter()
            .position(|arg| arg.text == "-m" || !arg.text.starts_with('-'))?;
        return match call.args[at].text.as_str() {
            "-m" => plain(&call.args[at + 1..]),
            script if script.ends_with("manage.py") => plain(&call.args[at..]),
            _ => None,
        };
    }
    if call.is("yarn pnpm bun") {
        let (_, rest) = Options::leading(&call.args, NODE);
        let rest = after_words(rest, "run").unwrap_or(rest);
        if rest
            .first()
            .is_some_and(|tool| listed(PACKAGE_TOOLS, &tool.text))
        {
            return plain(rest);
        }
    }
    let (wrapper, rest) = WRAPPERS
        .iter()
        .filter(|wrapper| call.is(wrapper.programs))
        .find_map(|wrapper| Some((wrapper, after_words(&call.args, wrapper.words)?)))?;
    let (options, mut words) = Options::leading(rest, wrapper.valued);
    if call.program == "command" && options.has("-v -V") {
        return None;
    }
    if wrapper.operands > 0 {
        words = Options::leading(words.get(wrapper.operands..)?, wrapper.valued).1;
    } else if call.program == "mise" {
        words = words.rsplit(|word| word.text == "--").next()?;
    }
    let directory = options.value("-C --chdir --directory --cwd --dir").cloned();
    words
        .iter()
        .any(|word| !word.text.contains('='))
        .then_some(Inner {
            words,
            remote: wrapper.remote,
            directory,
        })
}
