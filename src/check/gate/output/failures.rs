//! Finds the failing tests in a runner's output.
//!
//! A step may be any command, often a script that starts several runners, so a report cannot always
//! be asked for. Each runner's plain output is recognised by the line that opens a failure.

use std::collections::HashSet;

use regex::{Captures, Regex};

use super::beside_tests::crashed_cargo_targets;
use super::{excerpt, pattern};

/// One failing test, or something larger that failed as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FailedTest {
    /// Holds no time or line number, so that it is the same in the next run.
    pub name: String,
    /// As the runner printed it, when it names one with the test.
    pub file: Option<String>,
    /// The Go package, where the name alone may not tell two tests apart.
    pub package: Option<String>,
    /// False for a file or package that did not load, and the like.
    pub is_one_test: bool,
    /// The lines that say why.
    pub detail: String,
}

impl FailedTest {
    pub(super) fn one(name: &str, file: Option<&str>) -> Self {
        Self {
            name: name.to_owned(),
            file: file.map(str::to_owned),
            package: None,
            is_one_test: true,
            detail: String::new(),
        }
    }

    pub(super) fn whole(name: &str, file: Option<&str>) -> Self {
        Self {
            is_one_test: false,
            ..Self::one(name, file)
        }
    }

    /// One test, unless its name is how a runner speaks of a file that did not load.
    fn named(name: &str, file: Option<&str>) -> Self {
        let is_whole = file == Some(name)
            || name == "Test suite failed to run"
            || name.contains("unittest.loader._FailedTest");
        Self {
            is_one_test: !is_whole,
            ..Self::one(name, file)
        }
    }

    pub(super) fn explained_by(self, lines: &[&str]) -> Self {
        Self {
            detail: excerpt::of_test(lines),
            ..self
        }
    }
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
    // Minitest
    Layout {
        after: Some(r"^\s*(?:\d+\) )?(?:Failure|Error):$"),
        opens: r"^(?<name>[A-Z].*?#test_.+?)(?: \[(?<file>.+?):\d+\])?:$",
        closes: r"^\s*(?:\d+\) )?(?:Failure|Error|Skipped):$|^\d+ runs, |^bin/rails test ",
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

/// Jest repeats its failures below this line.
const JEST_SUMMARY: &str = "Summary of all failing tests";

/// The failing tests in `output`, in the order of their runners. Two may have the same name.
pub(crate) fn failed_tests(output: &str) -> Vec<FailedTest> {
    let lines = without_repeats(output);
    let mut found = pytest(&lines);
    found.extend(LAYOUTS.iter().flat_map(|layout| layout.read(&lines)));
    found.extend(mocha(&lines));
    found.extend(go(&lines));
    found.extend(rspec(&lines));
    if found.is_empty() {
        found = one_line_failures(&lines);
    }
    found.extend(crashed_cargo_targets(&lines));
    let parents: HashSet<String> = found
        .iter()
        .filter_map(|test| Some(test.name.rsplit_once('/')?.0.to_owned()))
        .collect();
    found.retain(|test| {
        let is_only_a_group = test.detail.is_empty() && parents.contains(&test.name)
            || test.detail.contains("'subtestsFailed'");
        let is_jest_log = test.name == "Console";
        !is_only_a_group && !is_jest_log
    });
    found
}

fn without_repeats(output: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut is_repeating = false;
    for line in output.lines().map(str::trim_end) {
        is_repeating = line == JEST_SUMMARY || (is_repeating && !line.starts_with("Test Suites: "));
        if !is_repeating {
            lines.push(line);
        }
    }
    lines
}

/// The file of a failure in the TAP of `node --test`.
fn tap_location(body: &[&str]) -> Option<String> {
    let mut lines = body.iter().map(|line| line.trim());
    let place = lines.find_map(|line| line.strip_prefix("location: '"))?;
    Some(place.rsplitn(3, ':').last()?.to_owned())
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
            if let Some(name) = group(&opening, "name") {
                let file = file.clone().or_else(|| tap_location(body));
                found.push(FailedTest::named(&name, file.as_deref()).explained_by(body));
            }
        }
        found
    }
}

/// Each line that matches `opens`, with the lines below it up to the next such line or one that
/// matches `closes`.
pub(super) fn blocks<'a>(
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
            detail,
            ..FailedTest::named(&line["name"], Some(&line["file"]))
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
        FailedTest::one(title.join(" > ").trim_end_matches(':'), None).explained_by(rest)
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

/// `go test` prints one package after another, and names each at its end. One may fail with no
/// failing test: it did not compile, or it crashed first.
fn go(lines: &[&str]) -> Vec<FailedTest> {
    let package_end =
        pattern(r"^(?:(?<failed>FAIL)|ok|\?) *\t(?<package>\S+)(?<unbuilt>.* failed\]$)?");
    let opens = pattern(r"^\s*--- FAIL: (\S+) \(");
    let closes = pattern(r"^(?:FAIL|ok|\?)(?:\s|$)|^\s*--- (?:PASS|SKIP)|^=== |^# ");
    let mut found = Vec::new();
    let mut unbuilt = Vec::new();
    for section in lines.split_inclusive(|line| package_end.is_match(line)) {
        let end = section.last().and_then(|last| package_end.captures(last));
        let package = end.as_ref().and_then(|end| group(end, "package"));
        let mut failures = Vec::new();
        for (opening, body) in blocks(section, &opens, &closes) {
            failures.push(FailedTest::one(&opening[1], None).explained_by(body));
        }
        if let Some(end) = end.filter(|end| end.name("failed").is_some()) {
            let whole = FailedTest::whole(&end["package"], None);
            if end.name("unbuilt").is_some() {
                unbuilt.push(whole);
            } else if failures.is_empty() {
                failures.push(whole.explained_by(section));
            }
        }
        for mut failure in failures {
            failure.package.clone_from(&package);
            found.push(failure);
        }
    }
    // The compiler's errors come apart from the package's own lines, and may be those of an import.
    let errors = blocks(
        lines,
        &pattern(r"^# ([^\s\[]\S*)"),
        &pattern(r"^(?:FAIL|ok|\?)(?:\s|$)|^--- "),
    );
    for package in unbuilt {
        let own = errors
            .iter()
            .find(|(opening, _)| opening[1] == package.name);
        let body = own.or(errors.first()).map_or(&[][..], |(_, body)| body);
        found.push(FailedTest {
            package: Some(package.name.clone()),
            ..package.explained_by(body)
        });
    }
    found
}

/// RSpec explains its failures first, and then lists them in the same order with their files.
fn rspec(lines: &[&str]) -> Vec<FailedTest> {
    let listed = pattern(r"^rspec '?(?:\./)?(?<file>[^:\[]+)\S* # (?<name>.*)$");
    let explained = blocks(
        lines,
        &pattern(r"^  \d+\) "),
        &pattern("^Finished in |^Failures:"),
    );
    let examples: Vec<Captures> = lines.iter().filter_map(|it| listed.captures(it)).collect();
    // Pending examples are explained before them.
    let explained = &explained[explained.len().saturating_sub(examples.len())..];
    let mut found = Vec::new();
    for (index, example) in examples.iter().enumerate() {
        let body = explained.get(index).map_or(&[][..], |(_, body)| body);
        found.push(FailedTest::one(&example["name"], Some(&example["file"])).explained_by(body));
    }
    found
}

/// Runners that give a failure one line: libtest without capture, nextest, Bun, and scripts that
/// say `FAILED name`.
fn one_line_failures(lines: &[&str]) -> Vec<FailedTest> {
    let failure = pattern(concat!(
        r"^test (\S+) \.\.\. FAILED$|^\s+FAIL \[.*?\] (?:\([ \d/]+\) )?(.+)$",
        r"|^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$",
        r"|^FAIL(?:ED)?:? ([\w./:-]*[Tt]est[\w./:-]*?):?(?: |$)",
    ));
    let mut found: Vec<FailedTest> = Vec::new();
    for line in lines {
        let captures = failure.captures(line);
        let name = captures.and_then(|captures| captures.iter().skip(1).flatten().next());
        // These runners list their failures again at the end.
        if let Some(name) = name.filter(|name| found.iter().all(|it| it.name != name.as_str())) {
            found.push(FailedTest::one(name.as_str(), None).explained_by(&[line]));
        }
    }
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
