//! What the rest of hookd asks about a command: can it write, does it move the work tree, does it
//! run tests?

use super::{Arg, Call, Mode, Options, Script, after_words, listed};

/// Programs that change no file, whatever their arguments.
const READ_ONLY: &str = "ls cat head tail wc grep egrep fgrep echo printf pwd cd pushd popd which whereis type \
     command true false : test [ stat file du df cut tr nl tac rev column comm diff cmp basename \
     dirname realpath readlink date whoami id uname hostname printenv env export set unset read \
     local sleep seq jq bat less more man od hexdump strings sha256sum sha1sum shasum md5sum \
     cksum ps pgrep lsof free uptime nproc exit return wait dir findstr where get-content \
     get-childitem get-item get-location get-command get-date get-process set-location \
     push-location pop-location select-string select-object where-object foreach-object \
     sort-object measure-object format-table format-list out-string out-null test-path \
     resolve-path join-path write-output write-host if else";

/// Programs that write only when given one of these options.
const WRITES_WITH: &[(&str, &str)] = &[
    ("find", "-delete -fprint -fls"),
    ("fd fdfind", ""),
    ("rg", "--pre"),
    ("sort tree", "-o --output"),
    ("yq", "-i --inplace -s"),
];

const GIT_READ_ONLY: &str = "status log diff show blame grep ls-files ls-tree ls-remote rev-parse \
                             rev-list describe shortlog cat-file check-ignore merge-base name-rev \
                             for-each-ref show-ref reflog remote branch tag help version";

/// A runner, and the subcommand that makes it run tests.
const TEST_RUNNERS: &[(&str, &str)] = &[
    (
        "pytest py.test unittest nose2 tox nox jest vitest mocha ava tap jasmine rspec phpunit \
         pest ctest bats",
        "",
    ),
    ("invoke-pester", ""),
    ("cargo", "test|t"),
    ("cargo", "nextest run|r"),
    ("cargo", "llvm-cov|tarpaulin"),
    (
        "go deno bun dotnet swift mix dart flutter zig bazel playwright ng manage.py django-admin \
         hatch stack",
        "test",
    ),
    ("cabal sbt lein meson composer react-scripts", "test"),
    ("gotestsum", ""),
    ("cypress", "run"),
    ("rails rake", "test|test:*|spec"),
    ("php", "artisan test"),
    ("node tsx", "--test"),
    ("hookd", "gate"),
];

const RUNS_NO_TESTS: &str =
    "--help -h --version --collect-only --co --no-run --list --listTests -list --dry-run";

impl Call {
    /// For git: its global options, the subcommand, and that subcommand's arguments.
    pub(crate) fn git(&self) -> Option<(Options<'_>, &str, &[Arg])> {
        if self.program != "git" {
            return None;
        }
        let (global, rest) = Options::leading(
            &self.args,
            "-C -c --git-dir --work-tree --namespace --config-env",
        );
        let (verb, args) = rest.split_first()?;
        Some((global, &verb.text, args))
    }

    /// Known to change no file, apart from its redirects.
    pub(crate) fn is_read_only(&self) -> bool {
        let any_starts_with = |starts: &str| {
            self.args.iter().any(|arg| {
                starts
                    .split_ascii_whitespace()
                    .any(|start| arg.text.starts_with(start))
            })
        };
        // `./test` is the project's own script, not the program of that name.
        if self.typed.contains(['/', '\\'])
            && !self.typed.starts_with("/usr/")
            && !self.typed.starts_with("/bin/")
        {
            return false;
        }
        match self.program.as_str() {
            "" => true,
            "git" => self.git().is_none_or(|(_, verb, args)| {
                (listed(GIT_READ_ONLY, verb) && !any_starts_with("--output"))
                    || (listed("stash worktree", verb) && after_words(args, "list|show").is_some())
            }),
            "sed" => {
                let options = Options::posix(&self.args, "-e -f -i?");
                let mut scripts = options
                    .values("-e")
                    .map(|arg| arg.text.as_str())
                    .chain([options.operand(0)]);
                !options.has("-i --in-place -f") && !scripts.any(|script| script.contains("w "))
            }
            "awk" | "gawk" => {
                let acts = |arg: &Arg| {
                    arg.text.contains("system") || arg.text.split("print").skip(1).any(redirects)
                };
                !any_starts_with("-i -f") && !self.args.iter().any(acts)
            }
            "uniq" | "xxd" => Options::posix(&self.args, "").operands.len() < 2,
            _ if self.is(READ_ONLY) => true,
            _ => WRITES_WITH
                .iter()
                .any(|(programs, options)| self.is(programs) && !any_starts_with(options)),
        }
    }

    fn brings_in_changes(&self) -> bool {
        let Some((_, verb, args)) = self.git() else {
            return self.program == "gh" && after_words(&self.args, "pr checkout").is_some();
        };
        let options = Options::posix(args, "-b -B -c -C");
        match verb {
            "pull" | "merge" | "rebase" | "cherry-pick" | "switch" | "am" | "bisect" => true,
            "stash" => !listed("list show drop clear", options.operand(0)),
            "checkout" => {
                options.separator.is_none()
                    && options.operands.len() <= 1
                    && !listed(". ./ *", options.operand(0))
            }
            _ => false,
        }
    }

    pub(crate) fn runs_tests(&self) -> bool {
        let names_tests = |name: &str| {
            name.split([':', '-', '_', '.'])
                .any(|part| listed("test tests e2e spec coverage", part))
                && !listed(
                    "lint build format typecheck clean",
                    name.split([':', '-']).next().unwrap_or(name),
                )
        };
        let operands = || {
            Options::posix(
                &self.args,
                "-C -f -w -F --filter --prefix --workspace --dir --cwd",
            )
            .operands
        };
        let runs = match self.program.as_str() {
            "npm" | "pnpm" | "yarn" | "bun" | "turbo" | "nx" | "deno" | "composer" => {
                match operands().as_slice() {
                    [run, script, ..] if listed("run run-script task", &run.text) => {
                        names_tests(&script.text)
                    }
                    [scope, _, script, ..] if scope.text == "workspace" => {
                        names_tests(&script.text)
                    }
                    [script, ..] => script.text == "t" || names_tests(&script.text),
                    [] => false,
                }
            }
            "make" | "gmake" | "just" | "task" | "mvn" | "mvnw" | "gradle" | "gradlew" => {
                !self.has("-n -DskipTests")
                    && operands().iter().any(|target| {
                        names_tests(&target.text) || listed("check verify", &target.text)
                    })
            }
            "vitest" | "tox" | "nox" if self.has("list -l init") => false,
            _ => TEST_RUNNERS
                .iter()
                .any(|(names, words)| self.is(names) && after_words(&self.args, words).is_some()),
        };
        runs && !self.has(RUNS_NO_TESTS)
    }
}

fn redirects(after_print: &str) -> bool {
    after_print.contains(['>', '|'])
}

impl Script {
    /// False only when all of the command was read, and every part is known to change no file.
    pub(crate) fn can_write(&self) -> bool {
        let writes = |call: &Call| {
            !call.is_read_only() || call.redirects.iter().any(|file| file.mode != Mode::Read)
        };
        self.gap.is_some() || self.calls.iter().any(writes)
    }

    /// It has git change the work tree to what someone committed or stashed, which is not the
    /// agent's work.
    pub(crate) fn brings_in_changes(&self) -> bool {
        self.calls.iter().any(Call::brings_in_changes)
    }

    pub(crate) fn runs_tests(&self) -> bool {
        self.calls.iter().any(Call::runs_tests)
    }

    /// Each simple command's words, with wrappers removed.
    pub(crate) fn commands(&self) -> Vec<Vec<String>> {
        self.calls
            .iter()
            .filter(|call| !call.program.is_empty())
            .map(Call::words)
            .collect()
    }
}
