//! What commands come to, in projects with each kind of script.

use proptest::prelude::*;

use super::*;
use crate::event::Dialect;
use crate::outcome::BrokenKind;
use crate::project::scratch;
use crate::shell::Separator;

type Files<'a> = &'a [(&'a str, &'a str)];

/// Each program with its arguments, after its folder if that is not the root.
fn really_runs(files: Files, command: &str) -> String {
    let (_folder, project) = scratch(files);
    let script = programs::parse(command, Dialect::Posix);
    let expansion = Expander::new(&project).expand(&script.calls).unwrap();
    assert!(!expansion.has_gap, "{command}");
    let mut lines = Vec::new();
    for call in &expansion.calls {
        if call.is_substituted || call.is("cd set export") {
            continue;
        }
        let folder = project.name(&project.root.join(paths::native(&call.directory)));
        let place = if folder.is_empty() {
            folder
        } else {
            folder + ": "
        };
        lines.push(place + &call.words().join(" "));
    }
    lines.join("; ")
}

fn check(files: Files, cases: &[(&str, &str)]) {
    for (command, expected) in cases {
        assert_eq!(really_runs(files, command), *expected, "{command}");
    }
}

const PACKAGE: &str = r#"{"workspaces": ["libs/*"], "scripts": {
    "pretest": "tsc", "test": "vitest run", "//": ["a comment"], "all": "run-s 'lint:*' test",
    "lint:js": "eslint .", "lint:css": "stylelint .", "circle": "npm run circle -- a",
    "tsc": "tsc -b", "each": "turbo run test", "both": "concurrently npm:lint:js 'mocha a'"}}"#;

#[test]
fn package_scripts_are_followed_through_the_workspace() {
    let member = |name: &str| format!(r#"{{"name": "@x/{name}", "scripts": {{"test": "jest"}}}}"#);
    let files = [
        ("package.json", PACKAGE),
        ("libs/a/package.json", &member("a")),
        ("libs/b/package.json", &member("b")),
        ("src/a.js", ""),
    ];
    check(
        &files,
        &[
            ("npm test -- -t 'a b'", "tsc; vitest run -t a b"),
            (
                "cd src && pnpm all",
                "eslint .; stylelint .; tsc; vitest run",
            ),
            ("yarn tsc", "tsc -b"),
            ("yarn eslint", "eslint"),
            ("npm run circle", ""),
            ("npm run each", "libs/a: jest; libs/b: jest"),
            ("pnpm -F b test", "libs/b: jest"),
            ("pnpm --filter '!@x/b' test", "libs/a: jest"),
            ("npm --prefix libs/a test", "libs/a: jest"),
            ("npm run both", "eslint .; mocha a"),
            ("npm run missing", "npm run missing"),
            ("docker exec web npm test", "npm test"),
        ],
    );
}

const MAKEFILE: &str = "\
.PHONY: all\r
PY ?= python3
RUN = uv run $(PY)
define say
\t@echo hello
endef
all: lint test ## everything
lint test: deps.txt
\t$(call say)
test: FLAGS = -v
test:
\tcd api && $(RUN) -m pytest \\
\t  $(ARGS)
ifdef CI
\t-$(MAKE) -C web $@
endif
\tgo vet $$(go list ./...)
";

#[test]
fn make_targets_are_followed_with_their_needs_and_variables() {
    let files = [
        ("Makefile", MAKEFILE),
        ("web/Makefile", "include a.mk\ntest: ; jest\n"),
    ];
    let test = "echo hello; api: pytest $ARGS; web: jest; true; go vet $(…)";
    check(
        &files,
        &[
            ("make test", test),
            ("make", &format!("echo hello; {test}")),
            (
                "make -C web test other",
                "web: jest; make -C web test other",
            ),
            ("make -f ci.mk test", "make -f ci.mk test"),
        ],
    );
}

const JUSTFILE: &str = "\
set dotenv-load
runner := 'cargo nextest'
alias t := test
[group('a')]
ci: (lint \"a b\") && test
@lint level='a:b':
  cargo clippy {{ level }}
test:
  {{runner}} run
script:
  #!/usr/bin/env bash
  if true; then
    mypy
  fi
";

#[test]
fn just_recipes_are_followed() {
    check(
        &[("justfile", JUSTFILE)],
        &[
            ("just", "cargo clippy; cargo nextest run"),
            ("just t script", "cargo nextest run; true; mypy"),
            ("just lint test", "cargo clippy test"),
        ],
    );
}

const MISE: &str = r#"
[tasks]
fmt = "gofmt -l ."
[tasks.check]
alias = "c"
depends = ["lint:*", {task = "fmt"}]
dir = "{{config_root}}/api"
run = ["go test ./..."]
"#;

#[test]
fn mise_tasks_are_followed_into_their_files() {
    let lint = "#!/bin/sh\n#MISE depends=['fmt']\ngolangci-lint run \"$@\"\n";
    check(
        &[("mise.toml", MISE), ("mise-tasks/lint/go", lint)],
        &[
            (
                "mise run c",
                "gofmt -l .; golangci-lint run; api: go test ./...",
            ),
            ("mise lint:go -v", "gofmt -l .; golangci-lint run -v"),
            ("mise install", "mise install"),
        ],
    );
}

const TOX: &str = "\
[tox]
envlist = py3{11,12}-cov, lint
[testenv]
commands =
    !cov-!types: pytest {posargs:{toxinidir}/tests}
    py311-cov: {envpython} -m coverage run -m pytest
    types: mypy
[testenv:lint]
commands = - ruff check
    {[more]commands}
[more]
commands = flake8
";

#[test]
fn tox_environments_are_followed_in_both_forms() {
    check(
        &[("tox.ini", TOX)],
        &[
            ("tox", "ruff check; true; flake8; pytest"),
            ("tox -e py39", "pytest ./tests"),
            ("tox -e types,py39 -- -x", "mypy; pytest -x"),
        ],
    );
    let table = "[tool.tox]\nenv_list = ['a']\n[tool.tox.env_run_base]\n\
                 commands = [['pytest', {replace = 'posargs', default = ['t']}]]\n";
    check(&[("pyproject.toml", table)], &[("tox", "pytest t")]);
}

const NOXFILE: &str = r#"
import nox
nox.options.sessions = ["unit"]

@nox.session(python=["3.12"], name="unit")
def tests(session):
    session.install("pytest")  # session.run("no")
    session.run(
        "pytest", "-k", "a b", *session.posargs, env={"A": "b"},
    )
    session.notify("lint")

@nox.session
def lint(session):
    session.run("ruff", "check", *FILES)
"#;

#[test]
fn nox_sessions_are_followed() {
    check(
        &[("noxfile.py", NOXFILE)],
        &[
            ("nox", "pytest -k a b; ruff check $COMPUTED"),
            (
                "nox -s unit-3.12 -- -x",
                "pytest -k a b -x; ruff check $COMPUTED",
            ),
        ],
    );
}

const PYPROJECT: &str = r#"
[tool.poe.tasks]
unit = "pytest"
all = ["unit", {cmd = "mypy"}]
[tool.pdm.scripts]
test = {cmd = ["pytest", "-q"]}
[tool.hatch.envs.types.scripts]
check = "mypy {args:src}"
"#;
const COMPOSER: &str =
    r#"{"scripts": {"ci": ["@putenv A=1", "@test"], "test": "@php vendor/bin/phpunit"}}"#;
const TASKFILE: &str = "vars: {GO: go}\ntasks:\n  vet: '{{.GO}} vet'\n  \
                        default: {deps: [vet], dir: a, cmds: ['go test {{.CLI_ARGS}}']}\n";
const PRE_COMMIT: &str = "repos:\n- hooks:\n  - {id: ruff, args: [--line-length, 99]}\n  \
                          - {id: own, entry: ./check.sh, stages: [manual]}\n";

#[test]
fn the_scripts_of_other_runners_are_followed() {
    let files = [
        ("pyproject.toml", PYPROJECT),
        ("composer.json", COMPOSER),
        ("Taskfile.yml", TASKFILE),
        ("deno.jsonc", "{\"tasks\": {\"a\": \"deno test\",}} // b"),
        (".pre-commit-config.yaml", PRE_COMMIT),
        ("check.sh", "mypy"),
    ];
    check(
        &files,
        &[
            ("poe all", "pytest; mypy"),
            ("pdm run test -x", "pytest -q -x"),
            ("hatch run types:check", "mypy src"),
            ("composer ci", "vendor/bin/phpunit"),
            ("task -- -v", "go vet; a: go test -v"),
            ("deno task a", "deno test"),
            ("pre-commit run --all-files", "ruff check --line-length 99"),
            ("pre-commit run own", "mypy"),
        ],
    );
}

#[test]
fn a_shell_file_is_followed_and_any_other_is_not() {
    let script = "#!/usr/bin/env bash\r\ncd \"$(dirname \"${BASH_SOURCE[0]}\")/../api\"\r\n\
                  ${PREFIX}pytest \"$@\"\r\n";
    let files = [
        ("scripts/test", script),
        ("scripts/other", "#!/usr/bin/env python\npytest\n"),
        (".venv/bin/pytest", "#!/bin/sh\nexec other\n"),
    ];
    check(
        &files,
        &[
            ("./scripts/test -q", "api: $…pytest -q"),
            ("cd scripts && bash -e test", "api: $…pytest"),
            ("scripts/other", "scripts/other"),
            (".venv/bin/pytest", ".venv/bin/pytest"),
            ("/bin/outside.sh", "/bin/outside.sh"),
        ],
    );
}

#[test]
fn what_follows_a_command_follows_the_last_that_it_runs() {
    let (_folder, project) = scratch(&[("package.json", PACKAGE)]);
    let script = programs::parse("npm test | tail", Dialect::Posix);
    let expansion = Expander::new(&project).expand(&script.calls).unwrap();
    assert_eq!(expansion.calls[1].program, "vitest");
    assert_eq!(expansion.calls[1].followed_by, Separator::Pipe);
    assert_eq!(expansion.followed[0].program, "npm");
}

#[test]
fn what_cannot_be_read_or_has_no_end_is_broken() {
    let chain: Vec<String> = (0..100).map(|n| format!("t{n}: t{}\n", n + 1)).collect();
    let doubling = (0..8).map(|n| format!("V{n} = {}\n", format!("$(V{})", n + 1).repeat(30)));
    let doubling = doubling.collect::<String>() + "V8 =\na:\n\t$(V0)";
    for (name, text, command, kind) in [
        ("package.json", "{", "npm test", BrokenKind::Config),
        ("Makefile", &chain.concat(), "make", BrokenKind::OverLimit),
        ("Makefile", &doubling, "make", BrokenKind::Config),
    ] {
        let (_folder, project) = scratch(&[(name, text)]);
        let script = programs::parse(command, Dialect::Posix);
        let broken = Expander::new(&project).expand(&script.calls).unwrap_err();
        assert_eq!(broken.kind, kind, "{broken}");
    }
}

const SAMPLES: [(&str, &str); 9] = [
    ("package.json", PACKAGE),
    ("Makefile", MAKEFILE),
    ("justfile", JUSTFILE),
    ("mise.toml", MISE),
    ("tox.ini", TOX),
    ("noxfile.py", NOXFILE),
    ("pyproject.toml", PYPROJECT),
    ("Taskfile.yml", TASKFILE),
    (".pre-commit-config.yaml", PRE_COMMIT),
];

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn a_damaged_file_is_read_or_named(
        index in 0..SAMPLES.len(),
        at in 0_usize..300,
        damage in "[\\[\\]{}()$'\"=:#\n\t 한]{0,4}",
    ) {
        let (path, text) = SAMPLES[index];
        let (start, end) = text.split_at(at.min(text.len()));
        for text in [format!("{start}{damage}{end}"), format!("{start}{damage}")] {
            if let Err(broken) = ScriptFile::parse(path, &text) {
                prop_assert!(broken.cause.contains(path));
            }
        }
    }
}
