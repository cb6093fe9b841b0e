//! What becomes of each kind of file, new and changed.

use proptest::prelude::*;

use super::*;

const CONFLICT: &str = "<<<<<<< HEAD\r\nb\r\n=======\r\nc\r\n>>>>>>> other\r\n";

/// `pass`, the reason for a skip, `limit`, or the line and rule of each finding.
fn judge_in(is_merging: bool, path: &str, old: Option<&[u8]>, bytes: &[u8]) -> String {
    let revision = Revision {
        path,
        bytes,
        is_merging,
    };
    match compare::outcome(&revision, || old.map(<[u8]>::to_vec)) {
        Err(_) => "limit".to_owned(),
        Ok(Outcome::Pass(_)) => "pass".to_owned(),
        Ok(Outcome::Skipped(reason)) => format!("{reason:?}"),
        Ok(outcome) => {
            let findings = outcome.findings().iter();
            let places = findings.map(|it| format!("{}:{}", it.line.unwrap(), it.rule));
            places.collect::<Vec<_>>().join(" ")
        }
    }
}

fn check_new(cases: &[(&str, &str, &str)]) {
    for (path, text, expected) in cases {
        let found = judge_in(false, path, None, text.as_bytes());
        assert_eq!(found, *expected, "{path}: {}", text::cut(text, 200));
    }
}

#[test]
fn what_its_readers_refuse_is_rejected_and_placed() {
    check_new(&[
        ("package.json", "{\n// why\n}", "2:json"),
        ("a.json", "{\"a\": 1,\n}", "1:json"),
        ("a.json", "{\"a\": {{\"b\": 1}}", "1:json"),
        ("a.json", "[\nNaN]", "2:json"),
        ("tsconfig.json", "// why\n{\"a\": 1\n\"b\": 2}", "2:json"),
        ("composer.json", "\u{feff}{}", "1:json"),
        ("a.toml", "a = 1\na = 2\n", "2:toml"),
        ("a.toml", "a = 1\nb = [{c = 0x}]\n", "2:toml"),
        ("Pipfile", "[packages\n", "1:toml"),
        ("a.YML", "a:\n  b: 1\n c: 2\n", "3:yaml"),
        (
            "a.yml",
            "a: [1]\nb:\n  c: 1\n  'c': 2\na: 3\n",
            "4:yaml 5:yaml",
        ),
        ("a.yml", "a: *missing\n", "1:yaml"),
    ]);
}

#[test]
fn a_tag_excuses_no_fault_elsewhere() {
    check_new(&[
        ("ci.yml", "a: ${{ b }}\nc: d: e\n", "2:yaml"),
        (
            "play.yml",
            "a: \"{% if b %}c{% endif %}\"\nc: d: e\n",
            "2:yaml",
        ),
        ("rules.yml", "a: |\n  {{ if $b }}\nc: d: e\n", "3:yaml"),
        ("a.yml", "# {{ if a }}\nc: d: e\n", "2:yaml"),
        ("compose.yml", "a: >\n  ${B} c\nd: e: f\n", "3:yaml"),
        ("compose.yml", "a: [${B}]\n", "1:yaml"),
        ("play.yml", "a: '{{ b }}'\na: c\n", "2:yaml"),
    ]);
}

#[test]
fn what_its_readers_take_passes() {
    check_new(&[
        (
            "web/tsconfig.app.json",
            "{ /* why */ \"a\": [1,], }",
            "pass",
        ),
        (".vscode/settings.json", "// only a comment", "pass"),
        ("a.json", "\u{feff}{\"a\": 1, \"a\": 1e999}", "pass"),
        ("a.ipynb", "{\"a\": NaN}", "pass"),
        (
            "a.yaml",
            "a: !Ref b\n---\na: &x {1: 1, '1': 2}\n<<: *x\n<<: *x\n",
            "pass",
        ),
        ("a.yaml", "- a: a\n  b: [a, a]\n- a: {a: 1}\n", "pass"),
        ("ruff.toml", "a = {\n  b = 1,\n}\n", "pass"),
        ("a.toml", "a = 99999999999999999999\nb = -inf\n", "pass"),
    ]);
}

#[test]
fn pyproject_is_held_to_the_toml_that_python_reads() {
    for (text, expected) in [
        ("a = {\n  b = 1 }\n", "1:toml"),
        ("a = { b = 1, }\n", "1:toml"),
        ("a = 1\nb = \"\\e\"\n", "2:toml"),
        ("a = 2026-01-02T03:04+01:00\n", "1:toml"),
        ("\u{feff}a = 1\n", "1:toml"),
        (
            "a = { b = [\n  1,\n] }\nc = ['\\e', \"\\\\x\", 03:04:05]\n",
            "pass",
        ),
    ] {
        check_new(&[("api/pyproject.toml", text, expected)]);
    }
}

#[test]
fn an_encoding_that_its_readers_refuse_is_rejected() {
    let utf16 = b"\xff\xfe{\0}\0";
    for (path, bytes, expected) in [
        ("package.json", &utf16[..], "1:json"),
        ("tsconfig.json", utf16, "pass"),
        ("a.yaml", utf16, "pass"),
        ("a.toml", b"\xff\xfea\0=\x001\0", "1:toml"),
        ("a.toml", b"a = 1\nb = 'caf\xe9'\n", "2:toml"),
        ("a.yaml", b"a: caf\xe9\n", "1:yaml"),
    ] {
        assert_eq!(judge_in(false, path, None, bytes), expected, "{path}");
    }
}

#[test]
fn a_template_is_skipped() {
    for (path, text) in [
        (
            "a.yaml",
            "{{- if .Values.on }}\na: {{ .Values.a | quote }}\n{{- end }}\n",
        ),
        (
            "a.yaml",
            "image: \"{{ .image }}\"{{ if .x }} # x{{ end }}\n",
        ),
        ("a.yaml", "image: {{ .repo }}:{{ .tag }}\n"),
        ("a.yaml", "{{/* a\nb: [\n*/}}\n"),
        ("a.yml", "{% for a in b %}\n- {{ a }}\n{% endfor %}\n"),
        ("database.yml", "a: <%= ENV.fetch('A') { b: 5 } %>\n"),
        ("application.yml", "version: @project.version@\n"),
        ("deploy.yml", "ports: [${PORT}]\n"),
        ("pyproject.toml", "{% if a %}\nb = 1\n{% endif %}\n"),
        ("templates/package.json", "{\"a\": {{ b }}}"),
    ] {
        check_new(&[(path, text, "Template")]);
    }
}

#[test]
fn a_tests_input_may_be_broken_unless_it_had_an_accident() {
    check_new(&[
        ("tests/fixtures/package.json", "{,", "Fixture"),
        ("pkg/testdata/a.yaml", "a: [", "Fixture"),
        ("tests/input.json", "{,", "Fixture"),
        ("spec/invalid_config.toml", "=", "Fixture"),
        ("node_modules/a/a.json", "{,", "Generated"),
        ("tests/tsconfig.json", "{,", "1:json"),
        ("spec/openapi.yaml", "a: b: c", "1:yaml"),
        ("src/invalid.json", "{,", "1:json"),
    ]);
    let changed = |path| judge_in(false, path, Some(b"{}"), b"{,");
    assert_eq!(changed("tests/fixtures/users.json"), "1:json");
    assert_eq!(changed("tests/fixtures/malformed.json"), "Fixture");
}

#[test]
fn an_old_fault_is_no_pass_and_excuses_only_its_own_kind() {
    for (path, old, new, expected) in [
        ("a.json", "{,", "{,,", "AlreadyInvalid"),
        ("a.json", "[NaN]", "[NaN, 1]", "AlreadyInvalid"),
        ("a.json", "[NaN]", "[NaN,,,", "1:json"),
        ("a.json", "[] // a", "[1,] // a", "AlreadyInvalid"),
        ("a.json", "[] // a", "[1 2] // a", "1:json"),
        (
            "a.yml",
            "a: 1\na: 2\n",
            "b: 1\na: 1\na: 2\n",
            "AlreadyInvalid",
        ),
        (
            "a.yml",
            "a: 1\na: 2\n",
            "a: 1\na: 2\nb: 1\nb: 2\n",
            "4:yaml",
        ),
        ("a.json", CONFLICT, "{,", "1:json"),
        ("a.json", "{}", "", "1:json"),
        ("a.json", "", "", "Empty"),
    ] {
        let found = judge_in(false, path, Some(old.as_bytes()), new.as_bytes());
        assert_eq!(found, expected, "{old} then {new}");
    }
}

#[test]
fn code_that_is_not_parsed_is_no_pass() {
    check_new(&[
        ("a.py", "def broken(:", "OtherLanguage"),
        ("a.nim", "", "OtherLanguage"),
        ("a.xml", "<", "OtherLanguage"),
        ("README.md", "{", "pass"),
    ]);
}

#[test]
fn markers_are_told_from_headings_quotes_and_examples() {
    let between = |before: &str, after: &str| format!("{before}\n{CONFLICT}{after}\n");
    check_new(&[
        ("a.c", &between("a", ""), "2:conflict-marker"),
        ("a.c", "b\n>>>>>>> other\n", "2:conflict-marker"),
        ("a.md", &between("```", "never closed"), "2:conflict-marker"),
        ("a.py", &between("a = '''", "'''"), "2:conflict-marker"),
        (
            "test_a.py",
            &between("a = '\"\"\"' # '''", ""),
            "2:conflict-marker",
        ),
        (
            "tests/a.rs",
            &between("f('\"'); fn g<'a>() {}", ""),
            "2:conflict-marker",
        ),
        ("a.md", &between("````md\n```", "```\n````"), "pass"),
        ("a.rst", "Title\n=======\n", "pass"),
        (
            "a.txt",
            ">>>>>>> quoted seven times\n<<<<<<<<<<<< a rule\n",
            "pass",
        ),
        ("testdata/a.txt", CONFLICT, "pass"),
        (
            "test_a.py",
            &between("a = \"\"\"\\", "\"\"\""),
            "OtherLanguage",
        ),
        ("a.test.ts", &between("const a = `", "`;"), "OtherLanguage"),
        ("a_test.go", &between("const a = `\\", "`"), "OtherLanguage"),
        (
            "a_spec.rb",
            &between("a = <<~TEXT", "TEXT"),
            "OtherLanguage",
        ),
        (
            "src/a.rs",
            &between("#[cfg(test)]\nconst A: &str = r#\"", "\"#;"),
            "OtherLanguage",
        ),
    ]);
}

#[test]
fn in_a_merge_old_markers_count_and_so_do_new_ones_inside_examples() {
    let conflict = CONFLICT.as_bytes();
    assert_eq!(judge_in(false, "a.txt", Some(conflict), conflict), "pass");
    assert_eq!(
        judge_in(true, "a.txt", Some(conflict), conflict),
        "1:conflict-marker"
    );

    let fenced = format!("```\n{CONFLICT}```\n").into_bytes();
    assert_eq!(
        judge_in(true, "a.md", Some(b""), &fenced),
        "2:conflict-marker"
    );
    assert_eq!(judge_in(true, "a.md", Some(&fenced), &fenced), "pass");
}

#[test]
fn past_a_limit_there_is_no_verdict() {
    let deep = "[".repeat(100_000);
    check_new(&[
        ("a.json", &deep, "limit"),
        ("a.yaml", &deep, "limit"),
        ("a.yaml", &"- ".repeat(100_000), "limit"),
        ("a.toml", &format!("a = {deep}"), "limit"),
        ("a.toml", &format!("{}b = 1", "a.".repeat(100_000)), "limit"),
        ("a.toml", &"\n".repeat(3_000_001), "limit"),
        ("a.toml", &"#".repeat(17 << 20), "limit"),
    ]);
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn only_what_parses_passes(
        text in r#"[\[\]{}:,"'#%<>$@|\\a1한 =\n-]{0,30}"#,
        old in r"[\[\]{},a]{0,3}",
    ) {
        let judge = |path| judge_in(false, path, Some(old.as_bytes()), text.as_bytes());
        let is_json = serde_json::from_str::<serde_json::Value>(&text).is_ok();
        prop_assert_eq!(judge("a.json") == "pass", is_json);
        let is_toml = text.parse::<::toml::Table>().is_ok();
        prop_assert_eq!(judge("a.toml") == "pass", is_toml);
        prop_assert_ne!(judge("a.yaml"), "limit");
    }
}
