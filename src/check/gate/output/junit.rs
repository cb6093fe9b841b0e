//! Reads JUnit XML, in which a runner lists each test with its result, however little it prints.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::excerpt;
use super::failures::FailedTest;
use crate::base::{files, paths, walk};

/// Bounds the search for the reports of a build's modules.
const MOST_ENTRIES: usize = 200_000;
/// No module of a build lies in one of these.
const NO_MODULES: [&str; 5] = [".git", "node_modules", "src", "classes", "test-classes"];

#[derive(Debug, Default)]
pub(crate) struct JunitReport {
    /// Named as in [`FailedTest::name`].
    pub passed: Vec<String>,
    pub failed: Vec<FailedTest>,
}

#[derive(Default)]
struct TestCase {
    name: String,
    class: String,
    file: Option<String>,
    is_skipped: bool,
    failure: Option<String>,
}

/// All the reports together. `None` if there is none or one cannot be read: what the runner printed
/// then has to do. `clean` is applied to each report's text.
pub(crate) fn read_all(reports: &[PathBuf], clean: impl Fn(&str) -> String) -> Option<JunitReport> {
    let mut all: Option<JunitReport> = None;
    for path in reports {
        if let Some(text) = files::read_text(path).ok()? {
            all.get_or_insert_default().add(&clean(&text)).ok()?;
        }
    }
    all
}

/// The reports that a build tool has written since `start`, in the `folders` of any module.
pub(crate) fn written_since(root: &Path, folders: &[&str], start: SystemTime) -> Vec<PathBuf> {
    if folders.is_empty() {
        return Vec::new();
    }
    let may_hold_reports =
        |entry: &walk::DirEntry| !NO_MODULES.iter().any(|it| entry.file_name() == *it);
    let mut found = Vec::new();
    for entry in walk::below(root, MOST_ENTRIES, may_hold_reports) {
        // Some of the reports would pass for all of them.
        let Ok(entry) = entry else {
            return Vec::new();
        };
        let path = paths::slashed(entry.path());
        let is_report = paths::name(&path).starts_with("TEST-")
            && paths::extension(&path) == "xml"
            && folders.iter().any(|it| path.contains(&format!("/{it}/")));
        let written = || entry.path().metadata()?.modified();
        // A report of unknown age may be that of an earlier run.
        if is_report && written().is_ok_and(|time| time >= start) {
            found.push(entry.path().to_owned());
        }
    }
    found.sort();
    found
}

impl JunitReport {
    fn add(&mut self, xml: &str) -> Result<()> {
        let mut reader = quick_xml::Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let mut case = TestCase::default();
        let mut is_in_failure = false;
        let mut depth = 0_usize;
        loop {
            let mut said = String::new();
            match reader.read_event()? {
                Event::Start(element) => {
                    depth += 1;
                    match element.local_name().as_ref() {
                        "testcase" => case = TestCase::new(&element)?,
                        "skipped" => case.is_skipped = true,
                        "failure" | "error" => {
                            is_in_failure = true;
                            let message = attribute(&element, "message")?.unwrap_or_default();
                            said = format!("{}\n", message.lines().next().unwrap_or(""));
                        }
                        _ => {}
                    }
                }
                Event::Text(text) => said.push_str(&text),
                Event::CData(text) => said.push_str(&text),
                Event::GeneralRef(name) => said.push_str(&unescape(&format!("&{};", &*name))?),
                Event::End(element) => {
                    depth = depth.saturating_sub(1);
                    is_in_failure = false;
                    if element.local_name().as_ref() == "testcase" {
                        self.add_case(std::mem::take(&mut case));
                    }
                }
                Event::Eof => break,
                _ => {}
            }
            if is_in_failure {
                case.failure.get_or_insert_default().push_str(&said);
            }
        }
        ensure!(depth == 0 && !xml.trim().is_empty(), "it was cut short");
        Ok(())
    }

    fn add_case(&mut self, case: TestCase) {
        let mut test = case.identify();
        match case.failure {
            Some(failure) => {
                let mut lines: Vec<&str> = failure.lines().collect();
                // The message is usually said again below.
                if lines.iter().skip(1).any(|line| line.contains(lines[0])) {
                    lines.remove(0);
                }
                test.detail = excerpt::of_pytest(&lines);
                self.failed.push(test);
            }
            None if case.is_skipped => {}
            None => self.passed.push(test.name),
        }
    }
}

impl TestCase {
    fn new(element: &BytesStart) -> Result<Self> {
        Ok(Self {
            name: attribute(element, "name")?.unwrap_or_default(),
            class: attribute(element, "classname")?.unwrap_or_default(),
            file: attribute(element, "file")?.map(|file| file.replace('\\', "/")),
            ..Self::default()
        })
    }

    /// Under the name that its runner prints, so that a test is the same one wherever it was read.
    fn identify(&self) -> FailedTest {
        let (name, class) = (&self.name, &self.class);
        let python_file = self.file.as_ref().filter(|file| file.ends_with(".py"));
        if let Some(file) = python_file {
            let module = file.trim_end_matches(".py").replace('/', ".");
            if class.is_empty() {
                return FailedTest::whole(file, Some(file));
            }
            // An inherited test has the file of its base class.
            if let Some(classes) = class.strip_prefix(&module) {
                let classes = classes.replace('.', "::");
                return FailedTest::one(&format!("{file}{classes}::{name}"), Some(file));
            }
        }
        // Vitest has the file for a class.
        if class.contains('/') || crate::project::kind::is_named_as_test(class) {
            if class == name {
                return FailedTest::whole(class, Some(class));
            }
            return FailedTest::one(&format!("{class} > {name}"), Some(class));
        }
        FailedTest::one(&format!("{class}::{name}"), self.file.as_deref())
    }
}

fn attribute(element: &BytesStart, name: &str) -> Result<Option<String>> {
    match element.try_get_attribute(name)? {
        Some(attribute) => Ok(Some(unescape(&attribute.value)?.into_owned())),
        None => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const REPORT: &str = r#"<?xml version="1.0"?><testsuites><testsuite>
        <testcase classname="tests.test_a.TestB" name="test_p[a&lt;b]" file="tests/test_a.py">
          <failure message="assert 1 &gt; 2">def test():&#10;E  assert 1 &gt; 2</failure></testcase>
        <testcase classname="" name="tests.test_b" file="tests/test_b.py"><error message="no"/></testcase>
        <testcase classname="tests.test_a" name="test_ok" file="tests/test_a.py"/>
        <testcase classname="tests.test_a" name="test_later" file="tests/test_a.py"><skipped/></testcase>
        <testcase classname="a.test.js" name="sum &gt; adds"><failure message="3">at a:1</failure></testcase>
        <testcase classname="shop.CartTest" name="adds"><failure><![CDATA[expected <3>]]></failure>
          <system-out>chatter</system-out></testcase>
        </testsuite></testsuites>"#;

    #[test]
    fn tests_get_the_names_that_their_runners_print() {
        let mut report = JunitReport::default();
        report.add(REPORT).unwrap();
        assert_eq!(report.passed, ["tests/test_a.py::test_ok"]);
        let failed = report.failed.iter().map(|it| [&*it.name, &*it.detail]);
        assert_eq!(
            failed.collect::<Vec<_>>(),
            [
                ["tests/test_a.py::TestB::test_p[a<b]", "E  assert 1 > 2"],
                ["tests/test_b.py", "no"],
                ["a.test.js > sum > adds", "3\nat a:1"],
                ["shop.CartTest::adds", "expected <3>"],
            ]
        );
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn a_report_that_was_cut_short_is_no_report(end in "<?xml version=\"1.0\"?><".len()..REPORT.len()) {
            prop_assert!(JunitReport::default().add(&REPORT[..end]).is_err());
        }
    }
}
