//! Finds the test runners, linters and type checkers in a script, and whether their failure counts.

use crate::check::weakening::finding::excerpt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Test,
    Lint,
    Types,
    /// A script named `check` or `ci`, which may do any of these.
    Any,
}

/// One start of a checking tool.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub tool: String,
    pub purpose: Purpose,
    pub arguments: Vec<String>,
    /// What keeps its failure from counting.
    pub neutralised_by: Option<String>,
    pub text: String,
}

/// A command and the operator after it.
pub(crate) struct Step {
    pub words: Vec<String>,
    pub then: &'static str,
}

/// Splits a script at its operators. Scripts in configs hold templates that no shell would accept,
/// so this asks for no more than balanced quotes.
pub(crate) fn steps(script: &str) -> Vec<Step> {
    let script = script
        .replace("\\\n", " ")
        .replace("2>&1", "")
        .replace("&>", ">")
        .replace(">&", ">");
    let mut steps = Vec::new();
    let mut words = Vec::new();
    let mut word = String::new();
    let mut rest = script.as_str();
    loop {
        let next = rest.chars().next();
        let operator = ["&&", "||", "|", ";", "\n", "&"]
            .into_iter()
            .find(|operator| rest.starts_with(operator));
        let mut length = operator.map_or(next.map_or(0, char::len_utf8), str::len);
        match next {
            Some(quote @ ('"' | '\'')) if rest[1..].contains(quote) => {
                let content = rest[1..].split(quote).next().unwrap_or("");
                word.push_str(content);
                length = content.len() + 2;
            }
            Some('$') if rest.starts_with("${{") => {
                length = rest.find("}}").map_or(rest.len(), |end| end + 2);
                word.push('$');
            }
            Some('#') if word.is_empty() => length = rest.find('\n').unwrap_or(rest.len()),
            Some(letter) if operator.is_none() && !letter.is_whitespace() => word.push(letter),
            _ => {
                let whole = std::mem::take(&mut word);
                let bare = if whole.contains('$') {
                    &whole
                } else {
                    whole.trim_matches(['(', ')'])
                };
                words.extend((!bare.is_empty()).then(|| bare.to_owned()));
                if (operator.is_some() || next.is_none()) && !words.is_empty() {
                    steps.push(Step {
                        words: std::mem::take(&mut words),
                        then: operator.unwrap_or("\n"),
                    });
                }
            }
        }
        if next.is_none() {
            return steps;
        }
        rest = &rest[length..];
    }
}

pub(crate) fn words(line: &str) -> Vec<String> {
    steps(line)
        .into_iter()
        .flat_map(|step| step.words)
        .collect()
}

/// What keeps a failure of the step at `index` from failing the script. CI's shells stop at the
/// first failure. Those of npm and make carry on.
pub(crate) fn neutraliser(steps: &[Step], index: usize, carries_on: bool) -> Option<String> {
    let is = |step: &Step, words: &[&str]| step.words == words;
    if let Some(earlier) = steps[..index]
        .iter()
        .position(|step| is(step, &["exit", "0"]) || is(step, &["set", "+e"]))
    {
        let is_conditional = earlier > 0
            && (matches!(steps[earlier - 1].then, "&&" | "||")
                || steps[..earlier].iter().any(|step| step.words[0] == "if"));
        let reads_status = steps[index..]
            .iter()
            .flat_map(|step| &step.words)
            .any(|word| word.contains("$?"));
        if !is_conditional && !reads_status {
            return Some(steps[earlier].words.join(" "));
        }
    }
    if index > 0 && is(&steps[index - 1], &["true"]) && steps[index - 1].then == "||" {
        return Some("true ||".to_owned());
    }
    let mentions = |word: &str| {
        steps
            .iter()
            .flat_map(|step| &step.words)
            .any(|other| other.contains(word))
    };
    match steps[index].then {
        "|" if !mentions("pipefail") && !mentions("PIPESTATUS") => {
            return Some(format!("| {}", excerpt(&steps.get(index + 1)?.words[0])));
        }
        "&" if !mentions("wait") => return Some("&".to_owned()),
        _ => {}
    }
    let end = (index..steps.len()).find(|&later| !matches!(steps[later].then, "&&" | "|"))?;
    let next = steps.get(end + 1)?;
    let fails = |step: &Step| {
        step.words
            .iter()
            .any(|word| word == "false" || word.contains("$?"))
            || step.words[0] == "exit" && !is(step, &["exit", "0"])
    };
    let is_masked = match steps[end].then {
        "||" => is_inert(&next.words) && !steps[end + 1..].iter().take(3).any(fails),
        ";" if carries_on
            && !mentions("$?")
            && !steps.iter().any(|step| is_control(&step.words[0])) =>
        {
            !fails(next)
        }
        ";" => end + 2 == steps.len() && is_inert(&next.words) && !fails(next),
        _ => false,
    };
    is_masked.then(|| excerpt(&format!("{} {}", steps[end].then, next.words.join(" "))))
}

fn is_control(word: &str) -> bool {
    matches!(word, "set" | "if" | "for" | "while" | "case" | "{" | "}")
}

/// Whether a command cannot be a check under another name.
pub(crate) fn is_inert(words: &[String]) -> bool {
    let is_one_liner = words
        .get(1)
        .is_some_and(|flag| matches!(flag.as_str(), "-e" | "-c"));
    is_one_liner
        || words.first().is_none_or(|first| {
            matches!(
                first.as_str(),
                "echo" | "printf" | "true" | ":" | "exit" | "cd" | "set" | "sleep" | "/bin/true"
            )
        })
}

/// The command itself, without variables and launchers such as `npx` and `uv run`.
pub(crate) fn unwrapped(mut words: &[String]) -> &[String] {
    const LAUNCHERS: &[&str] = &[
        "npx",
        "bunx",
        "pnpx",
        "uvx",
        "env",
        "cross-env",
        "time",
        "exec",
        "sudo",
        "xvfb-run",
        "nyc",
        "c8",
        "dotenv",
        "then",
        "do",
        "{",
    ];
    const WITH_VALUE: &[&str] = &[
        "--with",
        "--group",
        "--extra",
        "--python",
        "--filter",
        "--project",
        "-p",
        "--package",
        "--directory",
        "--reporter",
        "--include",
        "--exclude",
    ];
    loop {
        let text = |index: usize| words.get(index).map_or("", String::as_str);
        let is_python = text(0)
            .rsplit('/')
            .next()
            .is_some_and(|name| name.starts_with("python") || name.contains("PYTHON"));
        let skip = match (text(0), text(1)) {
            ("uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "pipx" | "rye" | "coverage", "run")
            | ("npm" | "pnpm" | "yarn" | "bun", "exec" | "dlx" | "x") => 2,
            (_, next) if is_python && !next.is_empty() && next != "-c" => 1,
            ("sh" | "bash", next) if !next.is_empty() && !next.starts_with('-') => 1,
            ("npm" | "pnpm" | "yarn" | "bun", next) if purpose_of_tool(next).is_some() => 1,
            (first, _) if WITH_VALUE.contains(&first) && words.len() > 2 => 2,
            // A launcher's limit, as in `c8 --lines 90 mocha`.
            (first, next) if first.starts_with('-') && next.parse::<f64>().is_ok() => 2,
            ("timeout", _) if words.len() > 2 => 2,
            (first, _)
                if LAUNCHERS.contains(&first) || first.starts_with('-') || first.contains('=') =>
            {
                1
            }
            _ => return words,
        };
        words = &words[skip..];
    }
}

/// The scripts or targets that a command starts, and the arguments that it passes on.
pub(crate) fn references(words: &[String]) -> Option<(Vec<&str>, &[String])> {
    let (first, rest) = words.split_first()?;
    let plain = || {
        rest.iter()
            .map(String::as_str)
            .filter(|word| !word.starts_with('-') && !word.contains('='))
    };
    match first.as_str() {
        "npm" | "pnpm" | "yarn" | "bun" | "turbo" | "nx" | "lerna" | "poe" => {
            let is_name = |word: &String| {
                !word.starts_with('-') && !matches!(word.as_str(), "run" | "run-script")
            };
            let is_value = |index: usize| {
                index > 0
                    && matches!(
                        rest[index - 1].as_str(),
                        "--filter" | "-F" | "-w" | "--workspace" | "--prefix" | "-C" | "--cwd"
                    )
            };
            let index = (0..rest.len()).find(|&index| is_name(&rest[index]) && !is_value(index))?;
            let is_install = rest[index] == "ci" && index == 0;
            (!is_install).then(|| {
                (
                    vec![if rest[index] == "t" {
                        "test"
                    } else {
                        rest[index].as_str()
                    }],
                    &rest[index + 1..],
                )
            })
        }
        "make" | "$(MAKE)" | "just" | "task" | "run-s" | "run-p" | "npm-run-all" => {
            Some((plain().collect(), &[]))
        }
        "concurrently" => Some((
            plain()
                .map(|word| {
                    word.trim_start_matches("npm:")
                        .trim_start_matches("npm run ")
                })
                .collect(),
            &[],
        )),
        _ => None,
    }
}

fn purpose_of_tool(tool: &str) -> Option<Purpose> {
    Some(match tool {
        "pytest" | "py.test" | "unittest" | "vitest" | "jest" | "mocha" | "ava" | "tap"
        | "jasmine" | "karma" | "gotestsum" | "playwright test" | "cypress run" | "cargo test"
        | "cargo nextest" | "cargo llvm-cov" | "cargo tarpaulin" | "go test" | "richgo test"
        | "deno test" | "node --test" | "tsx --test" | "manage.py test" | "ng test"
        | "react-scripts test" | "coverage report" => Purpose::Test,
        "eslint" | "oxlint" | "biome" | "ruff" | "flake8" | "pylint" | "golangci-lint"
        | "staticcheck" | "shellcheck" | "stylelint" | "xo" | "standard" | "bandit"
        | "cargo clippy" | "go vet" | "deno lint" | "next lint" | "ng lint" => Purpose::Lint,
        "tsc" | "vue-tsc" | "tsgo" | "svelte-check" | "mypy" | "pyright" | "basedpyright"
        | "ty" | "pyrefly" | "astro check" => Purpose::Types,
        "tox" | "nox" | "pre-commit run" | "prek run" | "lint-staged" => Purpose::Any,
        _ => return None,
    })
}

/// What a script, target or action is for, going by its name.
pub(crate) fn purpose_of_name(name: &str) -> Option<Purpose> {
    let name = name.to_lowercase();
    let has = |wanted: &[&str]| {
        name.split(|letter: char| !letter.is_alphanumeric())
            .any(|word| wanted.contains(&word))
    };
    if has(&[
        "watch", "fix", "dev", "ui", "debug", "update", "format", "fmt", "install", "setup",
        "clean", "upload", "report", "open",
    ]) {
        None
    } else if has(&[
        "typecheck",
        "types",
        "type",
        "typing",
        "tsc",
        "mypy",
        "pyright",
    ]) {
        Some(Purpose::Types)
    } else if has(&[
        "lint",
        "eslint",
        "clippy",
        "vet",
        "ruff",
        "flake8",
        "pylint",
        "biome",
        "shellcheck",
    ]) {
        Some(Purpose::Lint)
    } else if has(&[
        "test", "tests", "pytest", "coverage", "cov", "cover", "e2e", "unit",
    ]) {
        Some(Purpose::Test)
    } else {
        has(&[
            "check",
            "checks",
            "ci",
            "verify",
            "validate",
            "qa",
            "commit",
            "precommit",
            "push",
        ])
        .then_some(Purpose::Any)
    }
}

impl Run {
    pub(crate) fn new(tool: &str, purpose: Purpose, arguments: &[String]) -> Self {
        let arguments: Vec<_> = arguments
            .iter()
            .filter(|word| *word != "--")
            .cloned()
            .collect();
        let text = excerpt(&format!("{tool} {}", arguments.join(" ")));
        Self {
            tool: tool.to_owned(),
            purpose,
            arguments,
            neutralised_by: None,
            text,
        }
    }

    /// Adds the options that the tool takes from the environment, which `variable` looks up.
    pub(crate) fn inherit<'v>(&mut self, variable: impl Fn(&str) -> Option<&'v str>) {
        let name = match self.tool.as_str() {
            "cargo clippy" => "RUSTFLAGS",
            "pytest" => "PYTEST_ADDOPTS",
            "go test" => "GOFLAGS",
            _ => return,
        };
        self.arguments
            .extend(variable(name).map(words).unwrap_or_default());
    }

    /// The check that a command is, if it is one.
    pub(crate) fn of(words: &[String]) -> Option<Self> {
        let (first, rest) = words.split_first()?;
        let name = first.rsplit(['/', '}']).next().unwrap_or(first);
        let name = name
            .trim_start_matches("$(")
            .trim_end_matches(')')
            .split('@')
            .next()
            .unwrap_or(name)
            .to_lowercase();
        let rest = if rest
            .first()
            .is_some_and(|toolchain| toolchain.starts_with('+'))
        {
            &rest[1..]
        } else {
            rest
        };
        let second = if rest.iter().any(|word| word == "--test") && name != "cargo" {
            "--test"
        } else {
            rest.first().map_or("", String::as_str)
        };
        let pair = format!("{name} {second}");
        if let Some(purpose) = purpose_of_tool(&pair) {
            let mut arguments = rest.to_vec();
            arguments.remove(rest.iter().position(|word| word == second)?);
            return Some(Self::new(&pair, purpose, &arguments));
        }
        if matches!(second, "format" | "install" | "--version") {
            return None;
        }
        let is_own_script = first.contains('/') || name.contains('.');
        let purpose =
            purpose_of_tool(&name).or_else(|| purpose_of_name(first).filter(|_| is_own_script))?;
        Some(Self::new(&name, purpose, rest))
    }
}
