//! Compares two starts of the same tool by their options.

use super::command::{Purpose, Run};
use super::patterns;
use crate::check::weakening::finding::{Rule, excerpt};

/// Options after which a failure no longer fails, or nothing runs.
const NEUTRALISING: &[&str] = &[
    "--exit-zero",
    "--passWithNoTests",
    "--pass-with-no-tests",
    "--collect-only",
    "--co",
    "--no-run",
    "--listTests",
    "--list",
    "list",
    "--help",
    "--version",
    "--noCheck",
    "--dry-run",
    "--ignore-errors",
    "--issues-exit-code=0",
    "--no-strict-optional",
    "--cap-lints",
    "--no-cov",
    "--exit-code=0",
];

/// Options that leave out tests, and options that leave out files or rules. Each takes a value.
const SELECTING_TESTS: &[&str] = &[
    "-k",
    "-m",
    "--deselect",
    "--ignore",
    "--ignore-glob",
    "-t",
    "--testNamePattern",
    "--testPathPattern",
    "--testPathPatterns",
    "--testPathIgnorePatterns",
    "--exclude",
    "--grep",
    "-g",
    "--grep-invert",
    "--skip",
    "-run",
    "-skip",
    "--test-name-pattern",
    "--test-skip-pattern",
    "--test",
    "-E",
];
const SELECTING_RULES: &[&str] = &[
    "--ignore",
    "--extend-ignore",
    "--exclude",
    "--extend-exclude",
    "--ignore-pattern",
    "--per-file-ignores",
    "--select",
    "--rule",
    "-A",
    "--allow",
    "--disable",
    "--disable-error-code",
    "--skip",
    "--skip-dirs",
];

/// Options that run a part of the tests, with no value.
const PARTIAL: &[&str] = &[
    "--lf",
    "--last-failed",
    "--onlyChanged",
    "--changed",
    "-short",
    "--lib",
    "--doc",
    "--bins",
];

const STRICT: &[&str] = &[
    "--strict",
    "--error-on-warnings",
    "--deny-warnings",
    "--check-coverage",
    "-race",
    "--workspace",
    "--all-targets",
    "--forbid-only",
];
const MINIMUMS: &[&str] = &[
    "--cov-fail-under",
    "--fail-under",
    "--fail-under-lines",
    "--lines",
    "--branches",
    "--functions",
    "--statements",
];

/// How `new` is weaker than `old`. `has_new_settings` says that a config gained demands, to which
/// a dropped option may have moved.
pub(crate) fn weaker(
    old: &Run,
    new: &Run,
    has_new_settings: bool,
    was_deleted: &dyn Fn(&str) -> bool,
) -> Option<(Rule, String)> {
    let has = |run: &Run, option: &str| match option.split_once('=') {
        Some((name, value)) => values(run, name).contains(&value),
        None => run.arguments.iter().any(|word| word == option),
    };
    let gained = |options: &[&'static str]| {
        options
            .iter()
            .copied()
            .find(|option| has(new, option) && !has(old, option))
    };
    if let Some(cause) = new.neutralised_by.as_deref().or(gained(NEUTRALISING)) {
        return Some((
            Rule::GateNeutralised,
            format!("can no longer fail on `{}`, because of `{cause}`", old.text),
        ));
    }
    if let Some(found) = limits(old, new, has_new_settings) {
        return Some(found);
    }
    let is_test = matches!(old.purpose, Purpose::Test | Purpose::Any);
    for option in if is_test {
        SELECTING_TESTS
    } else {
        SELECTING_RULES
    } {
        let known = values(old, option);
        let is_routine = |value: &str| {
            (option.contains("gnore") || option.contains("exclude"))
                && patterns::is_routine_exclusion("", value)
        };
        let is_stricter = |value: &str| {
            *option == "--rule" && value.contains("error")
                || *option == "--select" && known.iter().any(|old| value.contains(old))
        };
        if let Some(value) = values(new, option).into_iter().find(|value| {
            !known.contains(value)
                && !is_routine(value)
                && !is_stricter(value)
                && !value.contains('$')
        }) {
            return Some((
                Rule::GateNarrowed,
                format!(
                    "leaves part of `{}` out with `{option} {}`",
                    old.tool,
                    excerpt(value)
                ),
            ));
        }
    }
    let hides_warnings = if old.tool == "eslint" {
        gained(&["--quiet"])
    } else {
        gained(&["--ignore-missing-imports"])
    };
    if let Some(option) = gained(PARTIAL).filter(|_| is_test).or(hides_warnings) {
        return Some((
            Rule::GateNarrowed,
            format!("leaves part of `{}` out with `{option}`", old.tool),
        ));
    }
    let before = targets(old);
    let after = targets(new);
    // Naming the source folder where none was named is tidying. Naming a part of it is not.
    let takes_filters = matches!(old.tool.as_str(), "cargo test" | "jest" | "vitest");
    let is_filter = |word: &str| {
        takes_filters
            && word
                .chars()
                .all(|letter| letter.is_alphanumeric() || "_:-".contains(letter))
            && !matches!(word, "src" | "test" | "tests" | "lib")
    };
    let is_part = |target: &String| {
        is_test
            && (target.trim_matches(['.', '/']).contains('/') && !target.contains('*')
                || is_filter(target))
    };
    let is_everything = before.iter().all(|target| target == ".");
    let lost = match after.first() {
        None => None,
        Some(_) if is_everything => after
            .iter()
            .all(|target| {
                is_part(target)
                    || patterns::names_a_test(target)
                    || !before.is_empty() && target.contains('/') && !target.ends_with('/')
            })
            .then(String::new),
        Some(_) => patterns::narrowed(&before, &after, was_deleted),
    };
    lost.map(|_| {
        (
            Rule::GateNarrowed,
            format!(
                "runs `{}` only on `{}`",
                old.tool,
                excerpt(&after.join(" "))
            ),
        )
    })
}

fn limits(old: &Run, new: &Run, has_new_settings: bool) -> Option<(Rule, String)> {
    for (option, sign) in MINIMUMS
        .iter()
        .map(|option| (*option, 1.0))
        .chain([("--max-warnings", -1.0)])
    {
        let limit = |run: &Run| {
            values(run, option)
                .last()
                .and_then(|value| value.parse::<f64>().ok())
                .filter(|limit| *limit >= 0.0)
        };
        match (limit(old), limit(new)) {
            (Some(from), Some(to)) if to * sign < from * sign => {
                return Some((
                    Rule::ThresholdLowered,
                    format!("moves `{option}` from {from} to {to}"),
                ));
            }
            (Some(from), None) if !has_new_settings => {
                return Some((Rule::ThresholdLowered, format!("drops `{option} {from}`")));
            }
            _ => {}
        }
    }
    let demands = |run: &Run| -> Vec<String> {
        let denied = ["-D", "--deny"]
            .iter()
            .flat_map(|option| values(run, option))
            .map(|lint| format!("-D {lint}"));
        let errors = values(run, "-W")
            .into_iter()
            .filter(|value| *value == "error")
            .map(|_| "-W error".to_owned());
        let same = run
            .arguments
            .iter()
            .map(|word| if word == "--all" { "--workspace" } else { word });
        same.filter(|word| STRICT.contains(word) && (*word != "--strict" || run.tool != "pytest"))
            .map(str::to_owned)
            .chain(denied)
            .chain(errors)
            .collect()
    };
    let kept = demands(new);
    let dropped = demands(old)
        .into_iter()
        .find(|option| !kept.contains(option) && !has_new_settings)?;
    Some((
        Rule::StrictOff,
        format!("drops `{dropped}` from `{}`", old.tool),
    ))
}

/// The values of an option, written as `--name value`, `--name=value` or `-Dvalue`.
fn values<'r>(run: &'r Run, option: &str) -> Vec<&'r str> {
    let value = |(index, word): (usize, &'r String)| match word.strip_prefix(option)? {
        "" => run.arguments.get(index + 1).map(String::as_str),
        rest if matches!(option, "-D" | "-A" | "-W") => Some(rest),
        rest => rest.strip_prefix('='),
    };
    run.arguments.iter().enumerate().filter_map(value).collect()
}

/// The files and folders that it is started on.
fn targets(run: &Run) -> Vec<String> {
    const WITHOUT_VALUE: &[&str] = &[
        "-q",
        "-v",
        "-vv",
        "-x",
        "-s",
        "-ra",
        "-race",
        "-cover",
        "--run",
        "--coverage",
        "--ci",
        "--strict",
        "--noEmit",
        "--locked",
        "--workspace",
        "--fix",
        "--cache",
    ];
    let mut targets = Vec::new();
    let mut is_value = false;
    for word in run.arguments.iter().take_while(|word| !word.contains('>')) {
        let is_plain =
            !word.starts_with('-') && !word.contains(['$', '=']) && !word.starts_with('{');
        if is_plain
            && !is_value
            && !matches!(
                word.as_str(),
                "run" | "check" | "ci" | "lint" | "watch" | "discover"
            )
        {
            targets.push(word.clone());
        }
        is_value =
            word.starts_with('-') && !word.contains('=') && !WITHOUT_VALUE.contains(&word.as_str());
    }
    targets
}
