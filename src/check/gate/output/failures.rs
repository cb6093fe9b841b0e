//! Finds the failing tests in a runner's output.
//!
//! A step may be any command, often a script that starts several runners, so no report format can
//! be asked for. Each runner's plain output is recognised by the line that opens a failure.

use std::collections::HashSet;

use regex::{Captures, Regex};

use super::{excerpt, pattern};

/// One failing test, or a test file or package that did not load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FailedTest {
    /// Holds no time or line number, so that it is the same in the next run.
    pub name: String,
    /// As the runner printed it, when it names one with the test.
    pub file: Option<String>,
    /// The lines that say why.
    pub detail: String,
}

/// How one runner prints failures.
struct Layout {
    /// Nothing before this line counts.
    after: Option<&'static str>,
    /// Opens a failure, with the groups `name` and perhaps `file`. With `file` alone it names the
    /// file of those that follow.
    opens: &'static str,
    closes: &'static str,
}

const LAYOUTS: &[Layout] = &[
    // unittest, and Django's runner
    Layout {
        after: Some(r"^={60,}$"),
        opens: r"^(?:FAIL|ERROR): (?<name>\S+ \([\w.]+\))",
        closes: r"^={60,}$|^Ran \d+ tests? in",
    },
    // Vitest
    Layout {
        after: Some(r"Failed (?:Tests|Suites) \d+"),
        opens: r"^ FAIL +(?:\|[^|]+\| +)?(?<name>(?<file>.+?\.\w+)(?: > .+)?)(?: \[ .+ \])?$",
        closes: r"^⎯|^ +Test Files ",
    },
    // Jest
    Layout {
        after: Some(r"^ ?FAIL +.+\.\w+"),
        opens: r"^ ?FAIL +(?<file>.+?\.\w+)(?: \([^)]*\))?$|^  ● (?<name>.+)$",
        closes: r"^ ?PASS |^Test Suites: |^Summary of all|^Snapshot Summary",
    },
    // Playwright
    Layout {
        after: None,
        opens: r"^  \d+\) (?:\[.+?\] › )?(?<file>\S+?):\d+:\d+ › (?<name>.+?)[ ─]*$",
        closes: r"^  \d+ (?:failed|flaky|passed)",
    },
    // cargo test
    Layout {
        after: None,
        opens: r"^---- (?<name>.+?)(?: \(line \d+\))? stdout ----$",
        closes: r"^failures:$|^successes:$|^test result: ",
    },
    // go test
    Layout {
        after: None,
        opens: r"^\s*--- FAIL: (?<name>\S+) \(",
        closes: r"^(?:FAIL|ok|\?)(?:\s|$)|^\s*--- (?:PASS|SKIP)|^=== |^# ",
    },
    // node --test
    Layout {
        after: Some(r"^✖ failing tests:"),
        opens: r"^test at (?<file>.+?):\d+:\d+$|^✖ (?<name>.+?) \([\d.]+ms\)$",
        closes: r"^npm ",
    },
    // TAP
    Layout {
        after: None,
        opens: r"^\s*not ok \d+ (?:- )?(?<name>[^#]+)$",
        closes: r"^\s*(?:\.\.\.$|ok \d|not ok \d|# Subtest|\d+\.\.\d+$)",
    },
];

/// The failing tests in `output`, each once, in the order of their runners.
pub(crate) fn failed_tests(output: &str) -> Vec<FailedTest> {
    let lines: Vec<&str> = output.lines().map(str::trim_end).collect();
    let mut found = pytest(&lines);
    found.extend(LAYOUTS.iter().flat_map(|layout| layout.read(&lines)));
    found.extend(mocha(&lines));
    found.extend(unbuilt_go_packages(&lines));
    if found.is_empty() {
        found = one_line_failures(&lines);
    }
    let parents: HashSet<String> = found
        .iter()
        .filter_map(|test| Some(test.name.rsplit_once('/')?.0.to_owned()))
        .collect();
    let mut seen = HashSet::new();
    found.retain(|test| {
        let only_a_group = test.detail.is_empty() && parents.contains(&test.name)
            || test.detail.contains("'subtestsFailed'");
        let is_jest_log = test.name == "Console";
        !only_a_group && !is_jest_log && seen.insert((test.file.clone(), test.name.clone()))
    });
    found
}

impl Layout {
    fn read(&self, lines: &[&str]) -> Vec<FailedTest> {
        let start = match self.after.map(pattern) {
            Some(after) => lines.iter().position(|line| after.is_match(line)),
            None => Some(0),
        };
        let Some(start) = start else {
            return Vec::new();
        };
        let mut file = None;
        let mut found = Vec::new();
        for (opening, body) in blocks(&lines[start..], &pattern(self.opens), &pattern(self.closes))
        {
            file = group(&opening, "file").or(file);
            found.extend(group(&opening, "name").map(|name| FailedTest {
                name,
                file: file.clone(),
                detail: excerpt::of_test(body),
            }));
        }
        found
    }
}

/// Each line that matches `opens`, with the lines below it up to the next such line or one that
/// matches `closes`.
fn blocks<'a>(
    lines: &'a [&'a str],
    opens: &Regex,
    closes: &Regex,
) -> Vec<(Captures<'a>, &'a [&'a str])> {
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some(opening) = opens.captures(line) else {
            continue;
        };
        let rest = &lines[index + 1..];
        let end = rest
            .iter()
            .position(|line| opens.is_match(line) || closes.is_match(line));
        found.push((opening, &rest[..end.unwrap_or(rest.len())]));
    }
    found
}

/// pytest names each test in its summary, and explains it further up under a shorter title.
fn pytest(lines: &[&str]) -> Vec<FailedTest> {
    let summary = pattern(
        r"^(?:FAILED|ERROR) (?<name>(?<file>[^:]+?\.py)(?:::(?<test>[^\[ ]+(?:\[.*?\])?))?)(?: - (?<why>.*))?$",
    );
    let title = pattern(r"^_+ (?:ERROR (?:collecting|at \w+ of) )?(?<title>[^_ ].*?|_\w.*?) _+$");
    let mut sections = blocks(lines, &title, &pattern(r"^(?:={3,}|-{3,} Captured) "));
    let read = |line: Captures| {
        let wanted = group(&line, "test")
            .map_or_else(|| line["file"].to_owned(), |test| test.replace("::", "."));
        let section = sections
            .iter()
            .position(|(opening, _)| opening["title"] == wanted);
        let detail = match section {
            Some(index) => excerpt::of_pytest(sections.remove(index).1),
            None => group(&line, "why").unwrap_or_default(),
        };
        FailedTest {
            name: line["name"].to_owned(),
            file: group(&line, "file"),
            detail,
        }
    };
    lines
        .iter()
        .filter_map(|line| summary.captures(line))
        .map(read)
        .collect()
}

/// Mocha spreads a test's title over several lines, the last of which ends in a colon.
fn mocha(lines: &[&str]) -> Vec<FailedTest> {
    let tally = pattern(r"^  \d+ failing$");
    let Some(start) = lines.iter().position(|line| tally.is_match(line)) else {
        return Vec::new();
    };
    let read = |(opening, body): (Captures, &[&str])| {
        let mut title = vec![opening.get(1).map_or("", |first| first.as_str())];
        let mut rest = body;
        while let (false, [next, after @ ..]) = (title[title.len() - 1].ends_with(':'), rest) {
            title.push(next.trim());
            rest = after;
        }
        FailedTest {
            name: title.join(" > ").trim_end_matches(':').to_owned(),
            file: None,
            detail: excerpt::of_test(rest),
        }
    };
    blocks(
        &lines[start..],
        &pattern(r"^  \d+\) (.+)$"),
        &pattern("^npm "),
    )
    .into_iter()
    .map(read)
    .collect()
}

/// `go test` goes on with the other packages when one does not compile.
fn unbuilt_go_packages(lines: &[&str]) -> Vec<FailedTest> {
    let unbuilt = pattern(r"^FAIL\s.*\[(?:build|setup) failed\]$");
    if !lines.iter().any(|line| unbuilt.is_match(line)) {
        return Vec::new();
    }
    let closes = pattern(r"^(?:FAIL|ok|\?)(?:\s|$)|^--- ");
    blocks(lines, &pattern(r"^# ([^\s\[]\S*)"), &closes)
        .into_iter()
        .map(|(opening, body)| FailedTest {
            name: opening[1].to_owned(),
            file: None,
            detail: excerpt::of_test(body),
        })
        .collect()
}

/// Runners that give a failure one line: libtest without capture, nextest, Bun, `rspec`, and
/// scripts that say `FAILED name`.
fn one_line_failures(lines: &[&str]) -> Vec<FailedTest> {
    let failure = pattern(
        r"^test (\S+) \.\.\. FAILED$|^\s+FAIL \[.*?\] (?:\([ \d/]+\) )?(.+)$|^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$|^rspec \S+ # (.+)$|^FAIL(?:ED)?:? ([\w./:-]*[Tt]est[\w./:-]*?):?(?: |$)",
    );
    let mut found: Vec<FailedTest> = lines
        .iter()
        .filter_map(|line| {
            let name = failure
                .captures(line)?
                .iter()
                .skip(1)
                .flatten()
                .next()?
                .as_str()
                .to_owned();
            Some(FailedTest {
                name,
                file: None,
                detail: line.trim().to_owned(),
            })
        })
        .collect();
    // Which lines explain which test is unknown, so the first test carries them all.
    if let Some(first) = found.first_mut() {
        first.detail = excerpt::of_step(lines);
    }
    found
}

fn group(captures: &Captures, name: &str) -> Option<String> {
    captures
        .name(name)
        .map(|found| found.as_str().trim().to_owned())
}
