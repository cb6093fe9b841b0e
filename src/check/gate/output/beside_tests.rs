//! What makes a run fail besides its failing tests: a package or a test program that crashed, an
//! error outside any test, too little coverage. Without a name of its own, each would hide behind a
//! test that is known to fail.

use super::failures::{FailedTest, blocks};
use super::{excerpt, pattern};

/// How many lines after a sign may explain it.
const EXPLAINING_LINES: usize = 12;

/// A name for the fault, and the line by which a tool tells of it.
const SIGNS: [(&str, &str); 4] = [
    (
        "coverage",
        r"^FAIL Required test coverage|^(?:ERROR: )?Coverage (?:failure|for .+ does not meet)|^Jest: .*coverage threshold",
    ),
    (
        "an error outside the tests",
        r"^Vitest caught \d+ unhandled|^INTERNALERROR>|^An error occurred (?:while loading|in an? `)|^PHP Fatal error",
    ),
    (
        "compilation",
        r"^\[ERROR\] COMPILATION ERROR|^> Task \S*:compile\w+ FAILED|^error: could not compile",
    ),
    ("a test process", r"^\[ERROR\] .*The forked VM terminated"),
];

/// The lines by which a runner says that it left tests out after a failure.
const STOPPED_EARLY: &str = concat!(
    r"(?m)^!+ (?:stopping after \d+ failures|Interrupted: |xdist.*Interrupted)",
    r"|^panic: .*(?:\[recovered|test timed out)|^\[INFO\] .* SKIPPED$|\(signal: \d+, SIG",
    r"|^Test Suites: .* \d+ of \d+ total|tests? (?:was|were) not run due to",
);

/// Whether a failure kept the runner from running all its tests.
pub(crate) fn stopped_early(output: &str) -> bool {
    pattern(STOPPED_EARLY).is_match(output)
}

/// Each fault that `output` tells of and that is no test's.
pub(crate) fn other_faults(output: &str) -> Vec<FailedTest> {
    let lines: Vec<&str> = output.lines().map(str::trim_end).collect();
    let mut found = Vec::new();
    for (name, sign) in SIGNS {
        let sign = pattern(sign);
        if let Some(start) = lines.iter().position(|line| sign.is_match(line)) {
            let end = lines.len().min(start + EXPLAINING_LINES);
            let explains = if name == "coverage" { start + 1 } else { end };
            found.push(FailedTest::whole(name, None).explained_by(&lines[start..explains]));
        }
    }
    found
}

/// `cargo test` names a test program that died only by how to run it again.
pub(super) fn crashed_cargo_targets(lines: &[&str]) -> Vec<FailedTest> {
    let opens = pattern(r"^error: (?:doc)?test failed, to rerun pass `(.+)`");
    let closes = pattern(r"^\s+(?:Running|Doc-tests) |^error: ");
    let mut found = Vec::new();
    for (opening, body) in blocks(lines, &opens, &closes) {
        if body.iter().any(|line| line.contains("process didn't exit")) {
            let mut target = FailedTest::whole(&opening[1], None);
            target.detail = excerpt::of_test(body);
            found.push(target);
        }
    }
    found
}
