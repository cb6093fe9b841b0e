//! The one table of test runners, linters, type checkers, formatters and builders, and what the
//! name of a script says that it is for.

use super::tasks::{TaskRequest, TaskRunner};
use crate::shell::{Arg, Call, Script, after_words, listed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    Test,
    /// It judges how much the tests ran, and runs none.
    Coverage,
    Lint,
    Types,
    Format,
    Build,
    /// It runs whatever checks the project gives it, as pre-commit or a script named `ci` does.
    Any,
}

/// One start of a known tool.
#[derive(Clone, Debug)]
pub(crate) struct ToolRun {
    /// With the subcommand that tells what it does: `pytest`, `cargo clippy`, `ruff format`.
    pub name: String,
    pub purpose: Purpose,
    /// All but the subcommand.
    pub arguments: Vec<Arg>,
}

/// Programs, the subcommand as [`after_words`] takes it, and what they then do.
type Row = (&'static str, &'static str, Purpose);

/// The first row that fits counts. Test runners come first, and every command is held against them.
#[rustfmt::skip]
const TOOLS: &[Row] = &[
    ("pytest py.test unittest nose2 jest vitest mocha ava tap jasmine karma", "", Purpose::Test),
    ("rspec cucumber phpunit paratest pest behat gotestsum ctest bats", "", Purpose::Test),
    ("invoke-pester", "", Purpose::Test),
    ("cargo", "test|t", Purpose::Test),
    ("cargo", "nextest run|r", Purpose::Test),
    ("cargo", "llvm-cov|tarpaulin", Purpose::Test),
    ("go richgo deno bun dotnet swift mix dart flutter zig bazel", "test", Purpose::Test),
    ("ng manage.py django-admin hatch stack cabal sbt lein meson", "test", Purpose::Test),
    ("playwright react-scripts", "test", Purpose::Test),
    ("cypress", "run", Purpose::Test),
    ("rails", "test|test:*|spec", Purpose::Test),
    ("php", "artisan test", Purpose::Test),
    ("node tsx", "--test", Purpose::Test),
    ("hookd", "gate", Purpose::Test),
    ("coverage", "report", Purpose::Coverage),

    ("ruff biome dotnet dart mix", "format", Purpose::Format),
    ("cargo go deno dprint terraform zig golangci-lint", "fmt", Purpose::Format),
    ("prettier oxfmt black isort yapf gofmt gofumpt goimports rustfmt shfmt", "", Purpose::Format),
    ("clang-format php-cs-fixer phpcbf pint", "", Purpose::Format),

    ("eslint oxlint biome stylelint xo standard markdownlint markdownlint-cli2", "", Purpose::Lint),
    ("ruff flake8 pylint bandit golangci-lint staticcheck rubocop standardrb", "", Purpose::Lint),
    ("phpcs checkstyle ktlint detekt swiftlint cppcheck clang-tidy shellcheck", "", Purpose::Lint),
    ("yamllint sqlfluff codespell typos actionlint tflint hadolint", "", Purpose::Lint),
    ("cargo", "clippy", Purpose::Lint),
    ("go", "vet", Purpose::Lint),
    ("deno next ng vue-cli-service", "lint", Purpose::Lint),
    ("dart flutter", "analyze", Purpose::Lint),

    ("tsc vue-tsc tsgo svelte-check mypy pyright basedpyright ty pyrefly", "", Purpose::Types),
    ("phpstan psalm", "", Purpose::Types),
    ("astro deno", "check", Purpose::Types),

    ("cargo", "build|b|check|c", Purpose::Build),
    ("go dotnet swift zig bazel stack cabal flutter uv poetry hatch", "build", Purpose::Build),
    ("vite next nuxt astro ng bun react-scripts vue-cli-service", "build", Purpose::Build),
    ("webpack rollup esbuild tsup tsdown", "", Purpose::Build),
    ("cmake", "--build", Purpose::Build),

    ("tox nox lint-staged", "", Purpose::Any),
    ("pre-commit prek", "run", Purpose::Any),
];

/// With one of these, a runner only looks or explains.
const RUNS_NO_TESTS: &str =
    "--help -h --version --collect-only --co --no-run --list --listTests -list --dry-run";

/// Words in the name of a script that is for something else than checking.
#[rustfmt::skip]
const OTHER_WORK: &[&str] = &[
    "watch", "fix", "dev", "ui", "debug", "update", "install", "setup", "clean", "upload", "report",
    "open",
];
/// Words in the name of a script, and what it is then for. The first row that fits counts.
#[rustfmt::skip]
const SCRIPT_WORDS: [(Purpose, &[&str]); 6] = [
    (Purpose::Format, &["format", "fmt"]),
    (Purpose::Types, &[
        "typecheck", "types", "type", "typing", "tsc", "mypy", "pyright", "phpstan",
    ]),
    (Purpose::Lint, &[
        "lint", "eslint", "clippy", "vet", "ruff", "flake8", "pylint", "biome", "shellcheck",
        "rubocop",
    ]),
    (Purpose::Test, &["test", "tests", "pytest", "coverage", "cov", "cover", "e2e", "unit"]),
    (Purpose::Any, &[
        "check", "checks", "ci", "verify", "validate", "qa", "commit", "precommit", "push",
    ]),
    (Purpose::Build, &["build", "compile"]),
];

impl Purpose {
    /// What a script, a target or an action is for, going by its name.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).collect();
        if words.iter().any(|word| OTHER_WORK.contains(word)) {
            return None;
        }
        let mut rows = SCRIPT_WORDS.iter();
        let found = rows.find(|(_, known)| words.iter().any(|word| known.contains(word)));
        found.map(|(purpose, _)| *purpose)
    }
}

/// Whether a program of this name is in the table.
pub(crate) fn is_tool(program: &str) -> bool {
    TOOLS.iter().any(|(names, ..)| listed(names, program))
}

impl ToolRun {
    pub(crate) fn from_call(call: &Call) -> Option<Self> {
        Self::among(TOOLS.iter(), call)
    }

    fn among<'a>(rows: impl Iterator<Item = &'a Row>, call: &Call) -> Option<Self> {
        // A variable may stand before the name, and a package's program may be started by its file.
        let mut program = call.program.trim_start_matches(|c: char| !c.is_ascii());
        if call.typed.contains("node_modules/") {
            program = program.split('.').next().unwrap_or(program);
        }
        for (names, subcommand, purpose) in rows {
            if listed(names, program)
                && let Some(rest) = after_words(&call.args, subcommand)
            {
                let before = &call.args[..call.args.len() - rest.len()];
                return Some(Self::new(program, before, rest, *purpose));
            }
        }
        None
    }

    /// `before` ends with the subcommand, if there is one.
    fn new(program: &str, before: &[Arg], rest: &[Arg], purpose: Purpose) -> Self {
        let mut name = program.to_owned();
        let mut arguments = Vec::new();
        if let Some((subcommand, options)) = before.split_last() {
            name = format!("{program} {}", subcommand.text);
            // `+nightly` only picks a toolchain.
            let options = options.iter().filter(|arg| !arg.text.starts_with('+'));
            arguments.extend(options.cloned());
        }
        arguments.extend_from_slice(rest);
        Self {
            name,
            purpose,
            arguments,
        }
    }
}

/// Whether any part of a command [is a test run](is_test_run).
pub(crate) fn runs_tests(script: &Script) -> bool {
    script.calls.iter().any(is_test_run)
}

/// Whether a call runs tests, as far as its own words tell. A project's script is judged by its
/// name: `scripts::Expander` finds what it really runs.
pub(crate) fn is_test_run(call: &Call) -> bool {
    let is_run = match TaskRequest::from_call(call) {
        Some(request) => asks_for_tests(&request, call),
        None if call.program == "vitest" && (call.has("list") || call.has("init")) => false,
        None => {
            let runners = TOOLS.iter().take_while(|row| row.2 == Purpose::Test);
            ToolRun::among(runners, call).is_some()
        }
    };
    is_run && !call.has(RUNS_NO_TESTS)
}

fn asks_for_tests(request: &TaskRequest, call: &Call) -> bool {
    const SKIPS_TESTS: &str = "-DskipTests -DskipTests=true -Dmaven.test.skip=true";
    let mut names = request.names.iter().map(String::as_str);
    let tasks_with_tests: &[&str] = match request.runner {
        // Their environments are named after Pythons, unless they are for something else.
        TaskRunner::Tox | TaskRunner::Nox => {
            return request.names.is_empty()
                || names.any(|name| name.starts_with("py3") || name == "py" || names_tests(name));
        }
        TaskRunner::PreCommit => return false,
        TaskRunner::Maven if call.has(SKIPS_TESTS) => return false,
        TaskRunner::Gradle if call.has("-x") && call.has("test") => return false,
        TaskRunner::Maven => &["verify", "package", "install"],
        TaskRunner::Gradle => &["check", "build"],
        TaskRunner::Make | TaskRunner::Just | TaskRunner::Task => &["check", "verify"],
        _ => &[],
    };
    names.any(|name| names_tests(name) || tasks_with_tests.contains(&name))
}

/// `test:unit` does, and `lint:tests` and `test:types` do not.
fn names_tests(name: &str) -> bool {
    const TESTS: [&str; 5] = ["test", "tests", "e2e", "spec", "coverage"];
    const OTHERS: [&str; 8] = [
        "lint",
        "eslint",
        "types",
        "typecheck",
        "format",
        "build",
        "compile",
        "clean",
    ];
    let mut words = name.split([':', '-', '_', '.']);
    !words.clone().any(|word| OTHERS.contains(&word)) && words.any(|word| TESTS.contains(&word))
}
