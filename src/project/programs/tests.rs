//! What each kind of command is taken to do.

use super::*;

fn posix(text: &str) -> Script {
    parse(text, Dialect::Posix)
}

fn only_call(text: &str) -> Call {
    let mut calls = parse_script(text, &Nowhere).calls;
    assert_eq!(calls.len(), 1, "{text}");
    calls.remove(0)
}

fn sorts(question: fn(&Script) -> bool, yes: &[&str], no: &[&str]) {
    for text in yes {
        assert!(question(&posix(text)), "{text}");
    }
    for text in no {
        assert!(!question(&posix(text)), "{text}");
    }
}

#[test]
fn launchers_are_seen_through() {
    for (text, words) in [
        ("npx -y tool@2 a", "tool@2 a"),
        (
            "uv run --with x python3.12 -W error -m pytest -q",
            "pytest -q",
        ),
        ("coverage run --source shop -m pytest", "pytest"),
        ("cross-env A=1 c8 --lines 90 mocha", "mocha"),
        ("bundle exec rspec", "rspec"),
        ("pnpm -F web eslint .", "eslint ."),
        ("mise exec node@22 -- npm test -- -u", "npm test -- -u"),
        ("uv run bash -c 'rm a'", "rm a"),
        ("php vendor/bin/phpunit", "vendor/bin/phpunit"),
        ("nyc report", "nyc report"),
        ("python a.py -m b", "python a.py -m b"),
    ] {
        assert_eq!(posix(text).commands().concat().join(" "), words);
    }
}

#[test]
fn a_script_may_hold_templates_and_variables_from_elsewhere() {
    for (text, words) in [
        ("pytest -k ${{ a || 'b' }}", "pytest -k $TEMPLATE"),
        ("$PYTHON -m mypy src", "mypy src"),
        ("$RUN ruff check", "ruff check"),
        ("concurrently -n a 'npm:lint'", "npm run lint"),
    ] {
        assert_eq!(only_call(text).words().join(" "), words);
    }
    assert_eq!(split_words("-k 'not slow'\n-q"), ["-k", "not slow", "-q"]);
}

#[test]
fn only_known_readers_cannot_write() {
    sorts(
        can_write,
        &[
            "ls > f",
            "> f",
            "{ ls; } >> f",
            "sed -ni p f",
            "./ls",
            "echo $(make)",
            "find . -delete",
            "ls 'a",
            "$X",
            "git stash",
            "sort -o f f",
            "awk '{print > \"f\"}'",
            "find . -exec rm {} +",
            "fd -x rm",
            "curl x | sh",
        ],
        &[
            "git status --short && git -C x diff | head",
            "sed -n 1,5p f 2>/dev/null",
            "cd a; ls | xargs wc -l",
            "rg x < f",
        ],
    );
}

#[test]
fn text_that_stands_in_a_command_is_typed() {
    let command =
        "cd s; cat > a <<E\nx\nE\necho x | tee b; protoc > c; gen | tee d; echo $(gen) > e";
    assert_eq!(typed_files(&posix(command)), ["s/a", "s/b"]);
    let command = "@'\nx\n'@ | Set-Content a; gen | Out-File -FilePath b";
    assert_eq!(typed_files(&parse(command, Dialect::PowerShell)), ["a"]);
}

#[test]
fn test_runs_are_told_from_mentions() {
    sorts(
        runs_tests,
        &[
            "npm test",
            "npm run test:unit",
            "pnpm -F web test",
            "yarn workspace web test",
            "bun test",
            "make -C a test",
            "mise run test:ci",
            "uv run python -m pytest",
            "hookd gate",
            "cd a && cargo +nightly test | tail",
            "yarn vitest run",
            "node --import tsx --test",
            "node node_modules/jest/bin/jest.js",
            "./gradlew :app:test",
            "mvn -q package",
            "bundle exec rake spec",
            "composer test",
            "tox",
            "tox -e lint,py312",
            "nox -s tests",
        ],
        &[
            "echo pytest",
            "pip install pytest",
            "pytest --version",
            "cargo test --no-run",
            "npm run build",
            "npm run test:types",
            "test -f a",
            "npm install test",
            "make -n test",
            "mvn install -DskipTests",
            "./gradlew build -x test",
            "tox -e lint",
            "tox list",
            "coverage report",
        ],
    );
}

#[test]
fn a_tool_is_known_with_its_subcommand() {
    for (text, name, purpose, arguments) in [
        (
            "cargo +nightly -q clippy -- -Dx",
            "cargo clippy",
            Purpose::Lint,
            "-q -- -Dx",
        ),
        ("ruff check .", "ruff", Purpose::Lint, "check ."),
        ("ruff format .", "ruff format", Purpose::Format, "."),
        ("${PREFIX}mypy a", "mypy", Purpose::Types, "a"),
        ("vendor/bin/phpunit", "phpunit", Purpose::Test, ""),
        ("npx vite build", "vite build", Purpose::Build, ""),
    ] {
        let run = ToolRun::from_call(&only_call(text)).unwrap();
        let given: Vec<String> = run.arguments.iter().map(Arg::display).collect();
        assert_eq!(run.name, name);
        assert_eq!(run.purpose, purpose, "{text}");
        assert_eq!(given.join(" "), arguments);
    }
    assert!(ToolRun::from_call(&only_call("cargo run")).is_none());
}

#[test]
fn a_task_runner_is_asked_for_names_and_passes_the_rest_on() {
    for (text, expected) in [
        (
            "npm run a -w web -- --fix",
            "Package a (--fix) Matching([\"web\"])",
        ),
        ("pnpm -r run /^lint:.+/", "Package lint:* () All"),
        ("yarn workspaces foreach -A run a b", "Package a (b) All"),
        ("run-s a 'b -- -c'", "Package a,b (-c) Nearest"),
        ("turbo run a b --concurrency 2", "Package a,b () All"),
        ("nx affected --targets=a,b", "Package a,b () All"),
        ("make -j 4 V=1 a b", "Make a,b () Nearest"),
        ("just a b --c", "Just a,b (b --c) Nearest"),
        ("tox run -e a,b -- -x", "Tox a,b (-x) Nearest"),
        ("nox -s a b", "Nox a,b () Nearest"),
        ("composer run-script a -- -b", "Composer a (-b) Nearest"),
    ] {
        let request = TaskRequest::from_call(&only_call(text)).unwrap();
        let passed: Vec<String> = request.arguments.iter().map(Arg::display).collect();
        let found = format!(
            "{:?} {} ({}) {:?}",
            request.runner,
            request.names.join(","),
            passed.join(" "),
            request.packages
        );
        assert_eq!(found, expected);
    }
    for text in ["npm ci", "yarn add a", "just --list", "composer install"] {
        assert!(TaskRequest::from_call(&only_call(text)).is_none(), "{text}");
    }
}

#[test]
fn what_fixes_watches_or_deploys_is_a_hazard() {
    use Hazard::{NeverEnds, ReachesOut, RewritesFiles};
    for (text, hazard) in [
        ("npx eslint . --fix", Some(RewritesFiles)),
        ("jest -u", Some(RewritesFiles)),
        ("vue-cli-service lint", Some(RewritesFiles)),
        ("cargo fmt", Some(RewritesFiles)),
        ("tsc -w", Some(NeverEnds)),
        ("jest --watchAll", Some(NeverEnds)),
        ("ng test", Some(NeverEnds)),
        ("prisma migrate deploy", Some(ReachesOut)),
        ("prisma db push", Some(ReachesOut)),
        ("eslint . --fix-dry-run", None),
        ("cargo fmt --all -- --check", None),
        ("jest --watchAll=false", None),
        ("ng test --watch=false", None),
        ("npm run test -w packages/a", None),
        ("echo deploy", None),
    ] {
        assert_eq!(Hazard::from_call(&only_call(text)), hazard, "{text}");
    }
}
