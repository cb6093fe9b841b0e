//! What runners and compilers say in a command's output. Every command that may write is read
//! here, so this compiles no pattern.

use crate::base::text;

/// Runners sum up at the end, and say at the start why they cannot begin.
const MOST_CHARACTERS: usize = 64_000;
/// A longer line is data that a program printed, and no summary.
const LONGEST_SUMMARY: usize = 200;

/// Lines that name a test, a file or a package that failed.
#[rustfmt::skip]
const FAILED_STARTS: &[&str] = &[
    "FAILED ", "FAIL ", "FAIL\t", "FAIL: ", "--- FAIL", "(fail) ", "test result: FAILED",
    "FAILURES!", "ERRORS!", "Failed!", "***Test Failed***", "ERROR collecting ", "not ok ",
    "ImportError while loading conftest", "error: test failed",
];
const PASSED_STARTS: &[&str] = &["--- PASS", "PASS ", "Passed!", "Test passed."];
#[rustfmt::skip]
const NO_TESTS: &[&str] = &[
    "no tests ran", "no tests found", "no test files found", "no tests to run", "[no test files]",
    "no tests executed", "no packages to test", "no tests were found", "no test is available",
    "no examples found", "no test specified", "0 test files matching",
];
#[rustfmt::skip]
const START_ERRORS: &[&str] = &[
    "command not found", "is not recognized as", "missing script", "no rule to make target",
    "error: no such command", "failed to spawn", "does not contain recipe", "script not found",
    "error: unrecognized arguments", "error: file or directory not found", "no task named",
    "could not determine executable to run", "can't open file", "could not find `cargo.toml`",
    "does not contain main module", "cannot find main module", "node_modules missing",
];
#[rustfmt::skip]
const BUILD_ERRORS: &[&str] = &[
    "error[e", "error: could not compile", "error ts", "[build failed]", "[setup failed]",
    "failed to compile", "build failed", "compilation error", "compilation failed",
    "error during build", ": error cs", ": undefined: ",
];
/// Words that stand among the numbers of a summary, and count nothing that matters here.
#[rustfmt::skip]
const SUMMARY_WORDS: &[&str] = &[
    "test", "tests", "result", "ok", "in", "finished", "total", "files", "suites", "warning",
    "warnings", "measured", "filtered", "out", "run", "runs", "summary", "done", "examples",
    "example", "assertions", "specs", "spec", "doctest", "doctests", "and", "of", "elapsed",
    "duration", "time", "ms", "s", "sec", "seconds", "info", "flaky", "rerun", "subtests", "steps",
    "slow", "results", "completed", "ℹ",
];
const SKIPPED_WORDS: &[&str] = &[
    "skipped",
    "skip",
    "skips",
    "deselected",
    "ignored",
    "pending",
    "todo",
    "excluded",
];

#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is found on its own")]
pub(super) struct Printed {
    /// It has a line that only a test runner prints.
    pub has_summary: bool,
    pub some_passed: bool,
    pub some_failed: bool,
    /// The last line that tells a result tells of a pass.
    pub ends_with_a_pass: bool,
    pub found_no_tests: bool,
    pub has_start_error: bool,
    pub has_build_error: bool,
}

/// The numbers in a line such as `2 failed, 3 passed in 0.1s` or `Tests run: 5, Failures: 0`.
#[derive(Debug, Default)]
struct Counts {
    passed: Option<u64>,
    failed: Option<u64>,
    errors: u64,
    skipped: u64,
    total: Option<u64>,
}

impl Printed {
    pub(super) fn read(output: &str) -> Self {
        let output = text::cut_middle(output, MOST_CHARACTERS);
        let output = text::plain(&output);
        let mut printed = Self::default();
        // unittest counts on one line, and gives its verdict on a later one.
        let mut unittest_ran = None;
        for line in output.lines().map(str::trim) {
            let line = without_task_label(line);
            if let Some(ran) = unittest_count(line) {
                unittest_ran = Some(ran);
                printed.has_summary = true;
                printed.found_no_tests |= ran == 0;
            } else if let Some(ran) = unittest_ran.take_if(|_| line.starts_with("OK")) {
                printed.take_unittest_pass(ran, line);
            } else {
                printed.take_line(line);
            }
        }
        printed
    }

    fn take_unittest_pass(&mut self, ran: u64, line: &str) {
        if line == format!("OK (skipped={ran})") {
            self.found_no_tests = true;
        } else if ran > 0 {
            self.note_pass();
        }
    }

    fn take_line(&mut self, line: &str) {
        let lower = line.to_lowercase();
        let has_any = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
        let starts_with_any = |starts: &[&str]| starts.iter().any(|it| line.starts_with(it));
        let says_no_tests = has_any(NO_TESTS);
        self.found_no_tests |= says_no_tests;
        self.has_start_error |= has_any(START_ERRORS) || is_start_error(&lower);
        self.has_build_error |= has_any(BUILD_ERRORS);

        let is_go_package = is_go_package_line(line);
        self.has_summary |= is_go_package;
        if line.starts_with("OK (") {
            // PHPUnit's `OK (3 tests, 5 assertions)` counts neither passes nor failures.
            self.note_pass();
        } else if let Some(counts) = Counts::read(&lower) {
            self.take_counts(&counts, &lower);
        } else if starts_with_any(FAILED_STARTS) || line == "FAIL" || is_heading_of_failures(line) {
            // TAP marks a failure that is expected.
            if !lower.contains("# todo") {
                self.note_failure();
            }
        } else if (is_go_package || starts_with_any(PASSED_STARTS)) && !says_no_tests {
            self.note_pass();
        }
    }

    fn take_counts(&mut self, counts: &Counts, line: &str) {
        let is_timed = line.contains(" in ");
        let is_about_tests = counts.passed.is_some() || counts.total.is_some();
        // `2 errors` alone is as likely a linter's.
        let has_errors = counts.errors > 0 && (is_about_tests || is_timed);
        let failed = counts.failed.unwrap_or(0);
        let not_skipped = counts.total.map(|all| all.saturating_sub(counts.skipped));
        // These count files, which pass even when each test in them is skipped.
        let counts_files = line.starts_with("test files") || line.starts_with("test suites");
        if failed > 0 || has_errors {
            self.note_failure();
        } else if counts_files {
            return;
        } else if counts.passed.or(not_skipped).is_some_and(|it| it > 0) {
            self.note_pass();
        } else if is_about_tests || (counts.skipped > 0 && (is_timed || line.starts_with("test"))) {
            self.found_no_tests = true;
        } else {
            return;
        }
        self.has_summary = true;
    }

    fn note_pass(&mut self) {
        self.some_passed = true;
        self.ends_with_a_pass = true;
    }

    fn note_failure(&mut self) {
        self.some_failed = true;
        self.ends_with_a_pass = false;
    }
}

impl Counts {
    /// `None` unless the line, in lower case, is made of little else than counts.
    fn read(line: &str) -> Option<Self> {
        if line.len() > LONGEST_SUMMARY || !line.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let is_gap = |c: char| !c.is_alphanumeric() && c != '.';
        let words = line.split(is_gap).map(|word| word.trim_matches('.'));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let is_known = |word: &&str| {
            word.starts_with(|c: char| c.is_ascii_digit())
                || SUMMARY_WORDS.contains(word)
                || Self::default().add(word, 0)
        };
        if !words.iter().all(is_known) {
            return None;
        }
        // `Failures: 0, Errors: 0`, and `# pass 3`
        let is_number_last = line.starts_with(['#', 'ℹ'])
            || ["failures: ", "passed: ", "failed: "]
                .iter()
                .any(|label| line.contains(label));
        let mut counts = Self::default();
        for pair in words.windows(2) {
            let (number, word) = if is_number_last {
                (pair[1], pair[0])
            } else {
                (pair[0], pair[1])
            };
            if let Ok(number) = number.parse() {
                counts.add(word, number);
            }
        }
        // A total alone, as in `# tests 3`, tells no result.
        if counts.failed.is_none() && !line.starts_with("done") {
            counts.total = None;
        }
        Some(counts)
    }

    /// Says whether the word is one that counts.
    fn add(&mut self, word: &str, number: u64) -> bool {
        let sum = |so_far: Option<u64>| Some(so_far.unwrap_or(0).saturating_add(number));
        match word {
            "passed" | "passing" | "pass" | "xfailed" | "xpassed" => self.passed = sum(self.passed),
            "failed" | "failing" | "fail" | "failure" | "failures" => {
                self.failed = sum(self.failed);
            }
            "error" | "errors" => self.errors = number,
            "run" | "runs" | "test" | "tests" | "example" | "examples" | "spec" | "specs" => {
                self.total = Some(number);
            }
            _ if SKIPPED_WORDS.contains(&word) => self.skipped = self.skipped.max(number),
            _ => return false,
        }
        true
    }
}

/// Task runners put the task's name before each line: `[test] ok`, `web:test: ok`, `web test: ok`.
fn without_task_label(line: &str) -> &str {
    if line.starts_with('[')
        && let Some((_, rest)) = line.split_once("] ")
    {
        return rest.trim_start();
    }
    match line.split_once("test: ") {
        Some((label, rest)) if label.ends_with([':', ' ']) && !label.trim().contains(' ') => {
            rest.trim_start()
        }
        _ => line,
    }
}

/// pytest's, which comes long before its summary.
fn is_heading_of_failures(line: &str) -> bool {
    line.starts_with("===") && line.trim_matches(['=', ' ']) == "FAILURES"
}

/// `Ran 3 tests in 0.001s`
fn unittest_count(line: &str) -> Option<u64> {
    let (count, rest) = line.strip_prefix("Ran ")?.split_once(' ')?;
    if rest.starts_with("test in ") || rest.starts_with("tests in ") {
        count.parse().ok()
    } else {
        None
    }
}

/// `ok  example.com/a  0.1s`
fn is_go_package_line(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let is_time = |word: &str| {
        let seconds = word.strip_suffix('s');
        word == "(cached)" || seconds.is_some_and(|it| it.parse::<f64>().is_ok())
    };
    matches!(words.next(), Some("ok" | "FAIL")) && words.nth(1).is_some_and(is_time)
}

/// A shell's or an interpreter's own complaint. A test that lacks a file or a module says it in
/// other words.
fn is_start_error(line: &str) -> bool {
    let Some((speaker, complaint)) = line.split_once(": ") else {
        return false;
    };
    let speaker = speaker.rsplit(['/', '\\']).next().unwrap_or(speaker);
    match speaker {
        "sh" | "bash" | "dash" | "zsh" | "env" => {
            let complaints = ["not found", "no such file", "permission denied"];
            complaints.iter().any(|it| complaint.contains(it))
        }
        _ => speaker.starts_with("python") && complaint.starts_with("no module named"),
    }
}
