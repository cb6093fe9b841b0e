//! Compares two starts of the same tool by their options.

use super::command::{CheckRun, Purpose};
use super::lowering::{Deletions, Lowering};
use super::patterns;
use crate::check::weakening::finding::{Rule, excerpt};

/// Options after which a failure does not fail the run, or nothing runs.
#[rustfmt::skip]
const NEUTRALISING: &[&str] = &[
    "--exit-zero", "--passWithNoTests", "--pass-with-no-tests", "--collect-only", "--co",
    "--no-run", "--listTests", "--list", "list", "--help", "--version", "--noCheck", "--dry-run",
    "--ignore-errors", "--issues-exit-code=0", "--no-strict-optional", "--cap-lints", "--no-cov",
    "--exit-code=0", "--list-tests", "-DskipTests", "-DskipTests=true", "-Dmaven.test.skip",
    "-Dmaven.test.skip=true", "-Dmaven.test.failure.ignore", "-Dmaven.test.failure.ignore=true",
    "-DtestFailureIgnore=true", "--fail-never",
];
/// Options that leave out tests. Each takes a value.
#[rustfmt::skip]
const SELECTING_TESTS: &[&str] = &[
    "-k", "-m", "--deselect", "--ignore", "--ignore-glob", "-t", "--testNamePattern",
    "--testPathPattern", "--testPathPatterns", "--testPathIgnorePatterns", "--exclude", "--grep",
    "-g", "--grep-invert", "--skip", "-run", "-skip", "--test-name-pattern", "--test-skip-pattern",
    "--test", "-E", "-Dtest", "-DexcludedGroups", "--tests", "--filter", "--exclude-group",
    "--exclude-pattern", "--tag",
];
const SELECTING_GRADLE_TESTS: &[&str] = &["--tests", "-x", "--exclude-task"];
/// Options that leave out files or rules. Each takes a value.
#[rustfmt::skip]
const SELECTING_RULES: &[&str] = &[
    "--ignore", "--extend-ignore", "--exclude", "--extend-exclude", "--ignore-pattern",
    "--per-file-ignores", "--select", "--rule", "-A", "--allow", "--disable",
    "--disable-error-code", "--skip", "--skip-dirs", "--except", "--only",
];
/// Options that run a part of the tests, with no value.
#[rustfmt::skip]
const PARTIAL: &[&str] = &[
    "--lf", "--last-failed", "--onlyChanged", "--changed", "-short", "--lib", "--doc", "--bins",
    "-DskipITs", "--only-failures",
];
#[rustfmt::skip]
const STRICT: &[&str] = &[
    "--strict", "--error-on-warnings", "--deny-warnings", "--check-coverage", "-race",
    "--workspace", "--all-targets", "--forbid-only",
];
#[rustfmt::skip]
const MINIMUMS: &[&str] = &[
    "--cov-fail-under", "--fail-under", "--fail-under-lines", "--lines", "--branches",
    "--functions", "--statements",
];
const MAXIMUM: &str = "--max-warnings";
/// The common options that take no value, so that a path may follow them.
#[rustfmt::skip]
const WITHOUT_VALUE: &[&str] = &[
    "-q", "-v", "-vv", "-x", "-s", "-ra", "-race", "-cover", "--run", "--coverage", "--ci",
    "--strict", "--noEmit", "--locked", "--workspace", "--fix", "--cache",
];
const SUBCOMMANDS: [&str; 6] = ["run", "check", "ci", "lint", "watch", "discover"];

pub(super) struct RunChange<'c> {
    pub old: &'c CheckRun,
    pub new: &'c CheckRun,
    /// A config has gained demands, to which a dropped option may have moved.
    pub has_new_settings: bool,
    pub deletions: Deletions<'c>,
}

impl RunChange<'_> {
    /// How the new start is weaker. The message reads on from the name of its script.
    pub(super) fn lowering(&self) -> Option<Lowering> {
        let found = [
            self.neutralised(),
            self.moved_limit(),
            self.dropped_demand(),
            self.new_selection(),
            self.new_partial_run(),
            self.fewer_targets(),
        ];
        let found = found.into_iter().flatten();
        found.min_by_key(|it| (it.weakening.certainty, it.path_change.is_some()))
    }

    fn runs_tests(&self) -> bool {
        matches!(self.old.purpose, Purpose::Test | Purpose::Any)
    }

    fn gained(&self, options: &[&'static str]) -> Option<&'static str> {
        options
            .iter()
            .copied()
            .find(|it| has(self.new, it) && !has(self.old, it))
    }

    fn settings_doubt(&self) -> Option<&'static str> {
        self.has_new_settings
            .then_some("it may have moved into a config")
    }

    fn neutralised(&self) -> Option<Lowering> {
        let cause = self
            .new
            .neutralised_by
            .as_deref()
            .or(self.gained(NEUTRALISING))?;
        let message = format!(
            "can no longer fail on `{}`, because of `{cause}`",
            self.old.text
        );
        Some(Lowering::new(Rule::GateNeutralised, message))
    }

    fn moved_limit(&self) -> Option<Lowering> {
        for &option in MINIMUMS.iter().chain([&MAXIMUM]) {
            let Some(from) = limit(self.old, option) else {
                continue;
            };
            let Some(to) = limit(self.new, option) else {
                let message = format!("drops `{option} {from}`");
                return Some(
                    Lowering::new(Rule::ThresholdLowered, message).doubted(self.settings_doubt()),
                );
            };
            let is_looser = if option == MAXIMUM {
                to > from
            } else {
                to < from
            };
            if is_looser {
                let message = format!("moves `{option}` from {from} to {to}");
                return Some(Lowering::new(Rule::ThresholdLowered, message));
            }
        }
        None
    }

    fn dropped_demand(&self) -> Option<Lowering> {
        let kept = demands(self.new);
        let dropped = demands(self.old)
            .into_iter()
            .find(|it| !kept.contains(it))?;
        let message = format!("drops `{dropped}` from `{}`", self.old.tool);
        Some(Lowering::new(Rule::StrictOff, message).doubted(self.settings_doubt()))
    }

    fn new_selection(&self) -> Option<Lowering> {
        let tool = &self.old.tool;
        let options = match tool.as_str() {
            "gradle" => SELECTING_GRADLE_TESTS,
            _ if self.runs_tests() => SELECTING_TESTS,
            _ => SELECTING_RULES,
        };
        let mut perhaps_harmless = None;
        for &option in options {
            let known = values(self.old, option);
            for value in values(self.new, option) {
                let is_stricter = option == "--rule" && value.contains("error")
                    || option == "--select" && known.iter().any(|old| value.contains(old));
                let takes_a_path = option.contains("gnore") || option.contains("exclude");
                if known.contains(&value)
                    || is_stricter
                    || value.contains('$')
                    || takes_a_path && patterns::excludes_no_product(tool, value)
                {
                    continue;
                }
                let message = format!(
                    "leaves part of `{tool}` out with `{option} {}`",
                    excerpt(value)
                );
                let lowering = Lowering::new(Rule::GateNarrowed, message);
                if !takes_a_path || !patterns::is_named_like_output(value) {
                    return Some(lowering);
                }
                perhaps_harmless = Some(lowering.excluding(tool, value));
            }
        }
        perhaps_harmless
    }

    fn new_partial_run(&self) -> Option<Lowering> {
        let options = match self.old.tool.as_str() {
            "eslint" => &["--quiet"],
            _ if self.runs_tests() => PARTIAL,
            _ => &["--ignore-missing-imports"],
        };
        let message = format!(
            "leaves part of `{}` out with `{}`",
            self.old.tool,
            self.gained(options)?
        );
        Some(Lowering::new(Rule::GateNarrowed, message))
    }

    fn fewer_targets(&self) -> Option<Lowering> {
        let before = targets(self.old);
        let after = targets(self.new);
        if after.is_empty() {
            return None;
        }
        let message = format!(
            "runs `{}` only on `{}`",
            self.old.tool,
            excerpt(&after.join(" "))
        );
        let lowering = Lowering::new(Rule::GateNarrowed, message);
        if before.iter().any(|target| target != ".") {
            let lost = patterns::lost_paths(&before, &after)
                .into_iter()
                .find(|it| !self.deletions.include(it))?;
            return Some(lowering.dropping(lost, &after));
        }
        // Naming the source folder where none was named is tidying. Naming a part of it is not.
        let names_only_parts = after.iter().all(|target| {
            let is_below_the_top = target.contains('/') && !target.ends_with('/');
            self.is_part_of_the_tests(target)
                || patterns::names_a_test(target)
                || !before.is_empty() && is_below_the_top
        });
        names_only_parts.then_some(lowering)
    }

    fn is_part_of_the_tests(&self, target: &str) -> bool {
        let is_inner_path = target.trim_matches(['.', '/']).contains('/') && !target.contains('*');
        let is_filter = matches!(self.old.tool.as_str(), "cargo test" | "jest" | "vitest")
            && target
                .chars()
                .all(|it| it.is_alphanumeric() || "_:-".contains(it))
            && !matches!(target, "src" | "test" | "tests" | "lib");
        self.runs_tests() && (is_inner_path || is_filter)
    }
}

fn has(run: &CheckRun, option: &str) -> bool {
    match option.split_once('=') {
        Some((name, value)) => values(run, name).contains(&value),
        None => run.arguments.iter().any(|word| word == option),
    }
}

/// A negative limit is none, and nor is one that a script computes.
fn limit(run: &CheckRun, option: &str) -> Option<f64> {
    let number: f64 = values(run, option).last()?.parse().ok()?;
    (number >= 0.0).then_some(number)
}

/// The options that make it stricter.
fn demands(run: &CheckRun) -> Vec<String> {
    let mut demands = Vec::new();
    for word in &run.arguments {
        let option = if word == "--all" { "--workspace" } else { word };
        // pytest's `--strict` is only about markers.
        if STRICT.contains(&option) && (option != "--strict" || run.tool != "pytest") {
            demands.push(option.to_owned());
        }
    }
    if !is_jvm_build(run) {
        let denied = [values(run, "-D"), values(run, "--deny")].concat();
        demands.extend(denied.iter().map(|lint| format!("-D {lint}")));
    }
    if values(run, "-W").contains(&"error") {
        demands.push("-W error".to_owned());
    }
    demands
}

/// Its `-D` sets a property, and its operands are goals.
fn is_jvm_build(run: &CheckRun) -> bool {
    matches!(run.tool.as_str(), "mvn" | "gradle")
}

/// The values of an option, written as `--name value`, `--name=value` or `-Dvalue`.
fn values<'r>(run: &'r CheckRun, option: &str) -> Vec<&'r str> {
    let mut values = Vec::new();
    for (index, word) in run.arguments.iter().enumerate() {
        match word.strip_prefix(option) {
            Some("") => values.extend(run.arguments.get(index + 1).map(String::as_str)),
            Some(rest) if matches!(option, "-D" | "-A" | "-W") => values.push(rest),
            Some(rest) => values.extend(rest.strip_prefix('=')),
            None => {}
        }
    }
    values
}

/// The files and folders that it is started on.
fn targets(run: &CheckRun) -> Vec<String> {
    let mut targets = Vec::new();
    if is_jvm_build(run) {
        return targets;
    }
    let mut is_value = false;
    for word in run.arguments.iter().take_while(|word| !word.contains('>')) {
        let is_plain = !word.starts_with(['-', '{']) && !word.contains(['$', '=']);
        if is_plain && !is_value && !SUBCOMMANDS.contains(&word.as_str()) {
            targets.push(word.clone());
        }
        is_value =
            word.starts_with('-') && !word.contains('=') && !WITHOUT_VALUE.contains(&word.as_str());
    }
    targets
}
