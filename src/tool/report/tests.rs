//! Each format, from what a tool prints to findings in its own words.

use proptest::prelude::*;

use super::*;
use crate::project::index::Index;
use crate::tool::definition::Definition;

/// `None` if the output is no report.
fn findings(report: &str, code: i32, stdout: &str, stderr: &str) -> Option<Vec<String>> {
    let (_folder, project) = crate::project::scratch(&[]);
    let definition: Definition = toml::from_str(&format!("report = {report}")).unwrap();
    let tool = Tool {
        id: "lint",
        definition: &definition,
        files: &[],
        exclude: &[],
        index: &Index::new(&project),
        other: |_| None,
    };
    let output = Output {
        code,
        stdout: stdout.into(),
        stderr: stderr.into(),
        truncated: false,
    };
    let printed = read(&tool, definition.report.as_ref()?, &output, None)
        .unwrap()
        .ok()?;
    let each = printed.findings.iter().map(|it| {
        [
            &it.path,
            &it.line,
            &it.column,
            &it.severity,
            &it.rule,
            &it.message,
        ]
        .map(String::as_str)
        .join("|")
    });
    Some(each.collect())
}

const SARIF: &str = r#"{"runs": [{"results": [
    {"ruleId": "r", "level": "error", "message": {"text": "m"}, "locations": [{"physicalLocation":
        {"artifactLocation": {"uri": "a%20b.c"}, "region": {"startLine": 2}}}]},
    {"ruleId": "s", "suppressions": [{"kind": "inSource"}]}]}]}"#;
const CHECKSTYLE: &str = r#"Starting<checkstyle><file name="a.c">
    <error line="2" severity="error" message="&lt;m&gt;" source="r"/></file></checkstyle>"#;
const PATHS: &str =
    "{ findings = '/files/*/all/*', path = '../../#', line = 'at/0', rule = 'R{id}' }";

#[test]
fn each_format_gives_its_findings() {
    for (report, stdout, expected) in [
        (
            "'lines'",
            "C:\\a b.c:2:3: warning: m [r]",
            "C:\\a b.c|2|3|warning|r|m",
        ),
        (
            "'lines'",
            "12:30:01 started\r\na.py:2:1: E501 m\r\n",
            "a.py|2|1||E501|m",
        ),
        (
            "{ pattern = '^(?<path>.+)@(?<line>\\d+)$' }",
            "a.c@2",
            "a.c|2||||",
        ),
        ("'sarif'", SARIF, "a b.c|2||error|r|m"),
        ("'checkstyle'", CHECKSTYLE, "a.c|2||error|r|<m>"),
        (
            PATHS,
            "[note]\n{\"files\": {\"a.c\": {\"all\": [{\"at\": [2], \"id\": 7}]}}}",
            "a.c|2|||R7|",
        ),
    ] {
        assert_eq!(
            findings(report, 1, stdout, "").unwrap(),
            [expected],
            "{report}"
        );
    }
}

#[test]
fn a_crash_or_a_torn_report_is_no_report() {
    let traceback = "Traceback (most recent call last):\n";
    for (report, code, stdout, stderr) in [
        ("'lines'", 1, "", "no such option"),
        ("'lines'", 1, "a.c:1: m", traceback),
        ("'sarif'", 0, &SARIF[..80], ""),
        ("'sarif'", 0, r#"{"runs": [{"results": null}]}"#, ""),
        ("'checkstyle'", 0, &CHECKSTYLE[..40], ""),
        (PATHS, 0, r#"{"error": "no config"}"#, ""),
        ("{ finished-if = '^Done' }", 0, "", ""),
        (
            "{ broken-if = 'cannot read' }",
            0,
            "",
            "cannot read the config",
        ),
    ] {
        assert_eq!(
            findings(report, code, stdout, stderr),
            None,
            "{report}: {stdout}"
        );
    }
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn a_report_that_is_cut_short_is_never_clean(end in 1..CHECKSTYLE.len()) {
        let spec = ReportSpec::default();
        prop_assert!(checkstyle::read(&spec, &CHECKSTYLE[..end]).is_none());
        prop_assert!(sarif::read(&SARIF[..end]).is_none());
    }
}
