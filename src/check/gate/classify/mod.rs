//! What a failed command means: a defect in the code, a test that may be stale, or a fault of the
//! environment.

mod environment;
mod stale;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) use self::stale::Rewrite;
use super::output::junit::JunitReport;
use super::output::{self, FailedTest, excerpt, faults};
use super::runner::WantedTest;
use crate::base::text::pattern;
use crate::outcome::{Age, Broken, BrokenKind};
use crate::secret;

/// pytest's exit code when it finds no test.
const NONE_COLLECTED: i32 = 5;
/// The exit codes by which shells say that they could not start a program.
const NOT_STARTED: [i32; 3] = [126, 127, 9009];

/// How a step ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Green,
    /// These failed, and the step then passed on the same files.
    Flaky(Vec<Defect>),
    Red(Vec<Defect>),
    /// A test runner ran no test.
    NoTests,
    /// It ran, and failed for a reason outside the code.
    Environment(Broken),
    /// It did not start, was killed or timed out.
    NotRun(Broken),
}

/// One failing test, or a whole step where no test can be named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Defect {
    pub test: Option<String>,
    /// The test's file, from the folder that the command ran in.
    pub file: Option<String>,
    /// See [`FailedTest::package`].
    pub package: Option<String>,
    /// False for a file, a package or a step that failed as a whole.
    pub is_one_test: bool,
    /// The useful part of the output.
    pub detail: String,
    /// All that it reported, if it failed as a whole.
    pub fault_lines: Vec<String>,
    /// Why the test may be out of date rather than the code wrong.
    pub stale: Option<String>,
    pub age: Age,
}

impl Ending {
    /// What is red.
    pub(crate) fn defects(&self) -> &[Defect] {
        match self {
            Self::Red(defects) => defects,
            _ => &[],
        }
    }
}

impl Defect {
    pub(super) fn in_step(detail: String, fault_lines: Vec<String>) -> Self {
        Self {
            test: None,
            file: None,
            package: None,
            is_one_test: false,
            detail,
            fault_lines,
            stale: None,
            age: Age::Unknown,
        }
    }

    fn in_test(test: FailedTest, rewrite: &Rewrite) -> Self {
        let place = format!("{} {}", test.name, test.file.as_deref().unwrap_or(""));
        let detail = secret::redact(&test.detail).into_owned();
        let fault_lines = if test.is_one_test {
            Vec::new()
        } else {
            faults::lines(&detail)
        };
        Self {
            stale: rewrite.outdates(&place, &detail),
            test: Some(secret::redact(&test.name).into_owned()),
            file: test.file,
            package: test.package,
            is_one_test: test.is_one_test,
            ..Self::in_step(detail, fault_lines)
        }
    }

    /// Whether both are failures of the same test, for whatever reasons.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.test == other.test && self.file == other.file && self.package == other.package
    }

    /// Whether this failure may have kept the test of `other` from running.
    pub(super) fn may_hide(&self, other: &Self) -> bool {
        let is_elsewhere = (self.file.is_some() && self.file != other.file)
            || (self.package.is_some() && self.package != other.package);
        !self.is_one_test && !is_elsewhere
    }

    /// What to run in order to see it again.
    pub(super) fn wanted(&self) -> WantedTest {
        WantedTest {
            name: if self.is_one_test {
                self.test.clone()
            } else {
                None
            },
            file: self.file.clone(),
        }
    }
}

/// Judges one run of a command in `folder`, by its exit code and what it printed. It gives neither
/// `Flaky` nor `NotRun`.
pub(crate) fn classify(code: i32, printed: &str, folder: &Path, rewrite: &Rewrite) -> Ending {
    classify_with_report(code, printed, None, folder, rewrite)
}

/// [`classify`], with the report that the command's only test runner wrote.
pub(super) fn classify_with_report(
    code: i32,
    printed: &str,
    report: Option<&JunitReport>,
    folder: &Path,
    rewrite: &Rewrite,
) -> Ending {
    let ran_no_tests = match report {
        Some(report) if !report.passed.is_empty() || !report.failed.is_empty() => false,
        Some(_) if code == 0 || code == NONE_COLLECTED => true,
        _ => output::ran_no_tests(code, printed),
    };
    if ran_no_tests {
        return Ending::NoTests;
    }
    if code == 0 {
        return Ending::Green;
    }
    let mut trouble_in_a_test = None;
    let mut defects = Vec::new();
    for test in failures(printed, report) {
        match environment::trouble(&test.detail, folder) {
            Some(trouble) => trouble_in_a_test = Some(trouble),
            None => defects.push(Defect::in_test(test, rewrite)),
        }
    }
    if defects.is_empty() {
        return classify_whole_step(code, printed, folder, trouble_in_a_test);
    }
    Ending::Red(defects)
}

/// A report knows best which tests failed, and what the runner printed says best why.
fn failures(printed: &str, report: Option<&JunitReport>) -> Vec<FailedTest> {
    let mut found = output::failed_tests(printed);
    if let Some(report) = report.filter(|report| !report.failed.is_empty()) {
        let mut from_output = std::mem::take(&mut found);
        for test in &report.failed {
            let twin = from_output.iter().position(|it| it.name == test.name);
            let twin = twin.map(|index| from_output.remove(index));
            found.push(
                twin.filter(|it| !it.detail.is_empty())
                    .unwrap_or(test.clone()),
            );
        }
    }
    if !found.is_empty() {
        found.extend(output::other_faults(printed));
    }
    found
}

fn classify_whole_step(
    code: i32,
    printed: &str,
    folder: &Path,
    trouble_in_a_test: Option<Broken>,
) -> Ending {
    let mut lines: Vec<&str> = printed.lines().collect();
    let mut trouble_in_the_log = environment::trouble(printed, folder);
    // A build may grumble about the network and still fail for a typo. The agent then needs the
    // typo, not the grumbling.
    if trouble_in_the_log.is_some()
        && let Some(start) = first_compiler_error(&lines, folder)
    {
        lines = without_troubles(&lines[start..], folder);
        trouble_in_the_log = None;
    }
    if let Some(trouble) = trouble_in_a_test.or(trouble_in_the_log) {
        let cause = secret::redact(&trouble.cause);
        return Ending::Environment(Broken::new(BrokenKind::Environment, cause, trouble.remedy));
    }
    let mut detail = secret::redact(&excerpt::of_step(&lines)).into_owned();
    if NOT_STARTED.contains(&code) {
        return Ending::Environment(Broken::new(
            BrokenKind::Environment,
            detail.lines().last().unwrap_or("a program was not found"),
            "Install what the step starts, or put it on the PATH that the agent starts with.",
        ));
    }
    if detail.is_empty() {
        detail = format!("it exited with {code} and printed nothing");
    }
    let fault_lines = faults::lines(&secret::redact(&lines.join("\n")));
    Ending::Red(vec![Defect::in_step(detail, fault_lines)])
}

/// The line at which the first error in the project's own code begins. Bundlers and ESLint name the
/// file above it.
fn first_compiler_error(lines: &[&str], folder: &Path) -> Option<usize> {
    let error = pattern(
        r"error TS\d+|^error\[E\d+\]|^Type error: |^\S+:\d+(?::\d+)?: error|^\s+\d+:\d+\s+error\s",
    );
    let place = pattern(r"^\./.+:\d+:\d+$");
    let bundlers = pattern(
        r"^(?:Error: |Syntax error|Module not found|Ecmascript file had an error|Parsing )",
    );
    let is_placed = |index: usize| {
        index > 0 && place.is_match(lines[index - 1]) && !lines[index - 1].contains("node_modules")
    };
    let found = lines.iter().enumerate().position(|(index, line)| {
        (error.is_match(line) || bundlers.is_match(line) && is_placed(index))
            && environment::trouble(line, folder).is_none()
    });
    found.map(|index| index.saturating_sub(1))
}

/// Without the paragraphs that tell only of the environment, which the agent would try to mend in
/// the code.
fn without_troubles<'a>(lines: &[&'a str], folder: &Path) -> Vec<&'a str> {
    let is_for_the_agent = |paragraph: &&[&str]| {
        environment::trouble(&paragraph.join("\n"), folder).is_none()
            || first_compiler_error(paragraph, folder).is_some()
    };
    lines
        .split(|line| line.trim().is_empty())
        .filter(is_for_the_agent)
        .flatten()
        .copied()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ending(code: i32, printed: &str) -> Ending {
        classify(
            code,
            printed,
            Path::new("no such folder"),
            &Rewrite::default(),
        )
    }

    #[test]
    fn a_real_defect_is_not_hidden_by_trouble_beside_it() {
        let refused = "FAILED a.py::test_db - ConnectionRefusedError: [Errno 111]";
        assert!(matches!(ending(1, refused), Ending::Environment(_)));
        let Ending::Red(defects) = ending(
            1,
            &format!("{refused}\nFAILED a.py::test_sum - assert 1 == 2"),
        ) else {
            panic!()
        };
        assert_eq!(
            defects
                .iter()
                .map(|defect| defect.test.as_deref())
                .collect::<Vec<_>>(),
            [Some("a.py::test_sum")]
        );
        assert!(matches!(
            ending(
                1,
                "warn: getaddrinfo EAI_AGAIN a\na.ts(1,1): error TS2304: No name"
            ),
            Ending::Red(_)
        ));
    }

    #[test]
    fn a_silent_failure_is_red_and_a_shells_not_found_is_not() {
        assert!(
            matches!(ending(1, ""), Ending::Red(defects) if defects[0].detail.contains("exited with 1"))
        );
        assert!(
            matches!(ending(127, "sh: 1: ./x.sh: not found"), Ending::Environment(broken) if broken.cause.contains("x.sh"))
        );
    }
}
