//! Tells a run of zero tests from a green one. Most runners exit 0 for both.

use super::pattern;

/// Lines by which a runner says that at least one test ran to a verdict.
const SOME: &str = concat!(
    r"(?m)\b[1-9]\d* (?:passed|failed|passing|failing|xfailed|xpassed|pass|fail)\b",
    r"|^(?:#|ℹ) (?:pass|fail) +[1-9]|^\s*--- (?:PASS|FAIL)|^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?:\s+coverage.*%[^\[]*)?$",
    r"|^FAILED |^ERROR |^FAIL\s|^ *[1-9]\d* errors? in ",
    r"|^OK \([1-9]\d* tests?|^> Task \S*:test(?: UP-TO-DATE| FROM-CACHE| FAILED)?$",
);

/// Lines by which a runner says that it ended, or found nothing. Alone, they mean that no test ran.
const ENDED: &str = concat!(
    r"(?m)^[= ]*(?:no tests ran|\d+ (?:skipped|deselected|warnings?)\b.*) in [\d.]+s",
    r"|^No test files found|^No tests found|^\s*Tests:? +(?:no tests|\d+ (?:skipped|todo))",
    r"|^test result: ok\. 0 passed|^\s+0 passing|^(?:#|ℹ) pass +0|\[no test files\]|\[no tests to run\]|no packages to test",
    r"|^\s+\S+\s+coverage: 0\.0% of statements|^No tests executed!|^\[INFO\] (?:No tests to run|Tests are skipped)",
    r"|^> Task \S*:test NO-SOURCE",
);

/// Tallies that count the skipped tests among those that ran: unittest, Minitest, RSpec, Maven and
/// PHPUnit.
const WITH_SKIPPED: [&str; 5] = [
    r"(?m)^Ran (\d+) tests? in .*(?:\s+OK \(skipped=(\d+)\))?",
    r"(?m)^(\d+) runs, \d+ assertions, \d+ failures, \d+ errors, (\d+) skips",
    r"(?m)^(\d+) examples?, \d+ failures?(?:, (\d+) pending)?",
    r"Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (\d+)",
    r"(?m)^Tests: (\d+), Assertions: \d+(?:.*Skipped: (\d+))?",
];

/// Runners that exit with an error when they find no test. For unittest the sign is exit code 5.
const COMPLAINT: &str = r"(?m)^No test(?:s| files) found, exiting with code 1|^Error: [Nn]o test|^No tests executed!|^error: no tests to run|no packages to test|^[= ]*no tests ran in ";

/// Whether a known runner ran no test at all, and nothing else went wrong.
pub(crate) fn ran_no_tests(code: i32, output: &str) -> bool {
    let counted = counts_a_test(output);
    if counted == Some(true) || pattern(SOME).is_match(output) {
        return false;
    }
    match code {
        0 | 5 => counted == Some(false) || pattern(ENDED).is_match(output),
        _ => pattern(COMPLAINT).is_match(output),
    }
}

/// Whether one of the tallies [`WITH_SKIPPED`] has a test that was not skipped, if there are any.
fn counts_a_test(output: &str) -> Option<bool> {
    let mut has_run = None;
    for tally in WITH_SKIPPED.map(pattern) {
        for counts in tally.captures_iter(output) {
            let skipped = counts.get(2).map_or("0", |skipped| skipped.as_str());
            *has_run.get_or_insert(false) |= counts[1] != *skipped;
        }
    }
    has_run
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runners_way_of_running_nothing_is_known() {
        for (code, output) in [
            (5, "\nno tests ran in 0.01s"),
            (5, "3 deselected in 0.01s"),
            (0, "===== 2 skipped in 0.01s ====="),
            (0, "Ran 0 tests in 0.000s\n\nOK"),
            (0, "Ran 2 tests in 0.000s\n\nOK (skipped=2)"),
            (1, "No test files found, exiting with code 1"),
            (0, "No tests found, exiting with code 0"),
            (0, " Test Files  1 skipped (1)\n      Tests  2 skipped (2)"),
            (0, "test result: ok. 0 passed; 0 failed; 1 ignored"),
            (
                0,
                "?   \tex.com/a\t[no test files]\nok  \tex.com/b\t0.1s [no tests to run]",
            ),
            (0, "# tests 0\n# pass 0\n# fail 0"),
            (0, "  0 passing (1ms)"),
            (0, "\tex.com/m\t\tcoverage: 0.0% of statements"),
            (0, "1 runs, 0 assertions, 0 failures, 0 errors, 1 skips"),
            (0, "2 examples, 0 failures, 2 pending"),
            (0, "[INFO] No tests to run."),
            (0, "Tests: 1, Assertions: 0, Skipped: 1."),
        ] {
            assert!(ran_no_tests(code, output), "{output}");
        }
    }

    #[test]
    fn one_test_anywhere_or_another_fault_is_not_an_empty_run() {
        for (code, output) in [
            (
                0,
                "test result: ok. 10 passed; 0 failed\ntest result: ok. 0 passed; 0 failed",
            ),
            (
                0,
                "?   \tex.com/a\t[no test files]\nok  \tex.com/b\t(cached)",
            ),
            (0, "Ran 3 tests in 0.000s\n\nOK (skipped=2)"),
            (0, "a runner that is not known here"),
            (
                101,
                "test result: ok. 0 passed; 0 failed\nerror: test failed (signal: 11, SIGSEGV)",
            ),
            (
                2,
                "No test files found, exiting with code 0\na.ts(1,1): error TS2304",
            ),
        ] {
            assert!(!ran_no_tests(code, output), "{output}");
        }
    }
}
