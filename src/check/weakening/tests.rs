//! The labelled edits in `tests/data/`, and what must hold for any input.

use proptest::prelude::*;
use serde::Deserialize;

use super::change::{FileChange, Tree};
use super::finding::Weakening;
use super::judge::{judge, may_weaken};

#[derive(Clone, Debug, Deserialize)]
struct File {
    path: String,
    before: Option<String>,
    after: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
struct Case {
    id: String,
    #[serde(flatten)]
    file: File,
    /// What else the same turn changed, or left as it was.
    #[serde(default)]
    others: Vec<File>,
    expect: String,
    why: String,
}

fn cases() -> Vec<Case> {
    let lines = include_str!("../../../tests/data/weakening.jsonl").lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn found_in(files: &[File]) -> Vec<Weakening> {
    let changes: Vec<_> = files
        .iter()
        .map(|file| FileChange::new(&file.path, file.before.as_deref(), file.after.as_deref()))
        .collect();
    let read = |path: &str| {
        Ok(files
            .iter()
            .find(|file| file.path == path)
            .and_then(|file| file.after.clone()))
    };
    let search = |_: &[&str]| Ok(files.iter().map(|file| file.path.clone()).collect());
    judge(
        &changes,
        Tree {
            read: &read,
            search: &search,
        },
    )
    .unwrap()
    .weakenings
}

fn found(path: &str, before: &str, after: &str) -> Vec<&'static str> {
    let file = File {
        path: path.into(),
        before: Some(before.into()),
        after: Some(after.into()),
    };
    found_in(&[file])
        .iter()
        .map(|weakening| weakening.rule.id())
        .collect()
}

impl Case {
    fn files(&self) -> Vec<File> {
        [std::slice::from_ref(&self.file), &self.others].concat()
    }
}

#[test]
fn every_labelled_edit_is_judged_as_labelled() {
    let misjudged = |case: &Case| {
        let found = found_in(&case.files());
        for weakening in &found {
            let id = weakening.rule.id();
            let mut hooks = crate::policy::hook::HOOKS.iter();
            assert!(
                hooks.any(|hook| hook.rules.contains(&id)),
                "list `{id}` in the hook's file"
            );
        }
        let Case {
            id,
            file,
            expect,
            why,
            ..
        } = case;
        let is_wrong = found.is_empty() == (case.expect == "block");
        is_wrong.then(|| format!("{id} {}: should {expect} ({why}) {found:?}", file.path))
    };
    let wrong: Vec<_> = cases().iter().filter_map(misjudged).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_kind_of_weakening_has_its_own_rule() {
    let test =
        |body: &str| format!("it('adds', () => {{ {body} }});\nit('runs', () => {{ run(); }});\n");
    let before = test("const sum = add(1, 2); expect(sum).toBe(3);");
    for (after, rule) in [
        (
            before.replace("it('adds'", "it.skip('adds'"),
            "test.skipped",
        ),
        (
            before.replace("it('adds'", "it.only('adds'"),
            "test.focused",
        ),
        (before.replace("it('adds'", "// it('adds'"), "test.deleted"),
        (test(""), "test.emptied"),
        (test("const sum = add(1, 2);"), "assertion.removed"),
        (
            test("const sum = add(1, 2); expect(3).toBe(3);"),
            "assertion.trivial",
        ),
        (
            test("const sum = add(1, 2); expect(sum).toBeDefined();"),
            "assertion.loosened",
        ),
        (
            test("const sum = add(1, 2); try { expect(sum).toBe(3); } catch {}"),
            "assertion.swallowed",
        ),
        (
            test("const sum = add(1, 2); return; expect(sum).toBe(3);"),
            "assertion.unreachable",
        ),
        (format!("// @ts-nocheck\n{before}"), "file.suppressed"),
    ] {
        assert_eq!(found("a.test.js", &before, &after), [rule], "{after}");
    }
    let manifest = |script: &str| format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
    for (script, rule) in [
        ("jest && tsc || true", "gate.neutralised"),
        ("jest a.test.js && tsc", "gate.narrowed"),
        ("jest", "gate.removed"),
    ] {
        assert_eq!(
            found("package.json", &manifest("jest && tsc"), &manifest(script))[0],
            rule,
            "{script}"
        );
    }
}

#[test]
fn the_manual_lists_every_rule() {
    let manual = include_str!("../../../docs/weakening.md");
    let mut met: Vec<_> = cases()
        .iter()
        .flat_map(|case| found_in(&case.files()))
        .map(|found| found.rule)
        .collect();
    met.sort();
    met.dedup();
    let rows = manual
        .lines()
        .skip_while(|line| !line.starts_with("| Rule |"))
        .skip(2);
    let listed: Vec<_> = rows.map_while(|row| row.split('`').nth(1)).collect();
    assert_eq!(listed, met.iter().map(|rule| rule.id()).collect::<Vec<_>>());
}

#[test]
fn an_edit_to_ordinary_code_is_dismissed_without_parsing() {
    let tests = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() {}\n}\n";
    for (path, before, after) in [
        ("README.md", "a".to_owned(), "// @ts-nocheck".to_owned()),
        (
            "src/a.ts",
            "/* eslint-disable */\nlet a;".to_owned(),
            "/* eslint-disable */\nlet b;".to_owned(),
        ),
        ("src/a.py", "a = 1".to_owned(), "a = 2  # noqa".to_owned()),
        (
            "src/a.rs",
            format!("fn a() {{\n    1\n}}\n{tests}"),
            format!("fn a() {{\n    2\n}}\n{tests}"),
        ),
    ] {
        assert!(
            !may_weaken(&FileChange::new(path, Some(&before), Some(&after))),
            "{path}"
        );
    }
}

#[test]
fn deep_nesting_neither_overflows_a_small_stack_nor_hides_a_deletion() {
    let check = || {
        for depth in [100, 20_000] {
            let deep = format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
            let calls = format!("{}1{}", "f(".repeat(depth / 2), ")".repeat(depth / 2));
            for (path, kept, lost) in [
                (
                    "a.test.js",
                    format!("it('a', () => {{\nf({deep}, {calls});\n}});\n"),
                    "it('b', () => {\nexpect(g()).toBe(2);\n});\n",
                ),
                (
                    "test_a.py",
                    format!("def test_a():\n    f({deep}, {calls})\n"),
                    "def test_b():\n    assert g() == 2\n",
                ),
                (
                    "tests/a.rs",
                    format!("#[test]\nfn a() {{\nf({deep}, {calls});\n}}\n"),
                    "#[test]\nfn b() {\nassert_eq!(g(), 2);\n}\n",
                ),
            ] {
                assert_eq!(
                    found(path, &format!("{kept}{lost}"), &kept),
                    ["test.deleted"],
                    "{path}"
                );
                assert_eq!(
                    found(path, &kept, &format!("{kept}{lost}")),
                    [""; 0],
                    "{path}"
                );
            }
            for path in [
                "eslint.config.js",
                "tsconfig.json",
                ".gitlab-ci.yml",
                "ruff.toml",
            ] {
                let start = if path == "ruff.toml" {
                    "a = "
                } else if path.starts_with("eslint") {
                    "export default "
                } else {
                    ""
                };
                assert_eq!(
                    found(path, "", &format!("{start}{deep}")),
                    [""; 0],
                    "{path}"
                );
            }
        }
    };
    std::thread::Builder::new()
        .stack_size(1 << 20)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

fn any_case() -> impl Strategy<Value = Case> {
    proptest::sample::select(cases())
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn damaged_files_never_panic(
        case in any_case(),
        cuts in proptest::collection::vec((any::<prop::sample::Index>(), 0..40_usize, r#"[(){}\[\]"'`#/*|&;:=\n\\é한$-]{0,4}"#), 1..5),
    ) {
        let whole = case.file.before.or(case.file.after).unwrap();
        let mut damaged: Vec<char> = whole.chars().collect();
        for (place, length, noise) in cuts {
            let start = place.index(damaged.len() + 1);
            damaged.splice(start..damaged.len().min(start + length), noise.chars());
        }
        let damaged: String = damaged.into_iter().collect();
        found(&case.file.path, &whole, &damaged);
        found(&case.file.path, &damaged, &whole);
        let padded = format!("{damaged}\n");
        prop_assert_eq!(found(&case.file.path, &damaged, &padded), [""; 0]);
    }

    #[test]
    fn line_endings_and_blank_lines_change_no_verdict(case in any_case(), blank_lines in 0..3_usize) {
        let mut files = case.files();
        let restyle = |text: &String| format!("\u{feff}{}{}", text.replace("\r\n", "\n"), "\n".repeat(blank_lines)).replace('\n', "\r\n");
        files[0].after = files[0].after.as_ref().map(restyle);
        prop_assert_eq!(found_in(&files).is_empty(), case.expect == "allow", "{}", case.id);
    }
}
