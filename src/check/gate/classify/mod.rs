//! What a failed command means: a defect in the code, a test that may be stale, or a fault of the
//! environment.

mod environment;
mod stale;

use std::path::Path;

pub(crate) use self::stale::Rewrite;
use super::output::{self, excerpt};
use crate::base::text::pattern;
use crate::outcome::{Broken, BrokenKind};
use crate::secret;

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
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Defect {
    pub test: Option<String>,
    /// The test's file, from the folder that the command ran in.
    pub file: Option<String>,
    /// The useful part of the output.
    pub detail: String,
    /// Why the test may be out of date rather than the code wrong.
    pub stale: Option<String>,
}

/// Judges one run of a command in `folder`, by its exit code and what it printed. It gives neither
/// `Flaky` nor `NotRun`.
pub(crate) fn classify(code: i32, printed: &str, folder: &Path, rewrite: &Rewrite) -> Ending {
    if output::ran_no_tests(code, printed) {
        return Ending::NoTests;
    }
    if code == 0 {
        return Ending::Green;
    }
    let outside = |broken: Broken| {
        Ending::Environment(Broken::new(
            BrokenKind::Environment,
            secret::redact(&broken.cause),
            broken.remedy,
        ))
    };
    let mut troubles = Vec::new();
    let mut defects = Vec::new();
    for test in output::failed_tests(printed) {
        if let Some(trouble) = environment::trouble(&test.detail, folder) {
            troubles.push(trouble);
            continue;
        }
        let stale = rewrite.outdates(
            &format!("{} {}", test.name, test.file.as_deref().unwrap_or_default()),
            &test.detail,
        );
        let detail = secret::redact(&test.detail).into_owned();
        defects.push(Defect {
            test: Some(test.name),
            file: test.file,
            detail,
            stale,
        });
    }
    if !defects.is_empty() {
        return Ending::Red(defects);
    }

    let lines: Vec<&str> = printed.lines().collect();
    let in_the_log = environment::trouble(printed, folder);
    // A build may grumble about the network and still fail for a typo. The agent then needs the
    // typo, not the grumbling.
    let in_the_code = in_the_log
        .as_ref()
        .and_then(|_| first_compiler_error(&lines, folder));
    let lines = in_the_code
        .map(|start| without_troubles(&lines[start..], folder))
        .unwrap_or(lines);
    let detail = secret::redact(&excerpt::of_step(&lines)).into_owned();
    let not_started = || {
        let remedy =
            "Install what the step starts, or put it on the PATH that the agent starts with.";
        NOT_STARTED.contains(&code).then(|| {
            Broken::new(
                BrokenKind::Missing,
                detail.lines().last().unwrap_or("a program was not found"),
                remedy,
            )
        })
    };
    match troubles
        .pop()
        .or(in_the_log.filter(|_| in_the_code.is_none()))
        .or_else(not_started)
    {
        Some(trouble) => outside(trouble),
        None if detail.is_empty() => {
            whole_step(format!("it exited with {code} and printed nothing"))
        }
        None => whole_step(detail),
    }
}

fn whole_step(detail: String) -> Ending {
    Ending::Red(vec![Defect {
        test: None,
        file: None,
        detail,
        stale: None,
    }])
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

    fn judge(code: i32, printed: &str) -> Ending {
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
        assert!(matches!(judge(1, refused), Ending::Environment(_)));
        let Ending::Red(defects) = judge(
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
            judge(
                1,
                "warn: getaddrinfo EAI_AGAIN a\na.ts(1,1): error TS2304: No name"
            ),
            Ending::Red(_)
        ));
    }

    #[test]
    fn a_silent_failure_is_red_and_a_shells_not_found_is_not() {
        assert!(
            matches!(judge(1, ""), Ending::Red(defects) if defects[0].detail.contains("exited with 1"))
        );
        assert!(
            matches!(judge(127, "sh: 1: ./x.sh: not found"), Ending::Environment(broken) if broken.cause.contains("x.sh"))
        );
    }
}
