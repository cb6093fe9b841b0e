//! The labelled edits in `tests/data/`, and what must hold for any input.

mod receipt;

use proptest::prelude::*;
use serde::Deserialize;

use super::change::{FileChange, ProjectView};
use super::compare::{compare, may_weaken};
use super::finding::{Certainty, Differences, Weakening};
use crate::outcome::Broken;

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
    let lines = include_str!("../../../../tests/data/weakening.jsonl").lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// A project that has only these files.
impl ProjectView for &[File] {
    fn read(&self, path: &str) -> Result<Option<String>, Broken> {
        let file = self.iter().find(|file| file.path == path);
        Ok(file.and_then(|file| file.after.clone()))
    }

    fn holding(&self, texts: &[&str]) -> Result<Vec<String>, Broken> {
        let holders = self.iter().filter(|file| {
            file.after
                .as_ref()
                .is_some_and(|all| texts.iter().any(|it| all.contains(it)))
        });
        Ok(holders.map(|file| file.path.clone()).collect())
    }

    fn files(&self) -> Result<Vec<String>, Broken> {
        self.holding(&[""])
    }

    fn is_ignored(&self, _: &str) -> Result<bool, Broken> {
        Ok(false)
    }
}

fn differences(files: &[File]) -> Differences {
    let changes: Vec<_> = files
        .iter()
        .map(|file| FileChange::new(&file.path, file.before.as_deref(), file.after.as_deref()))
        .collect();
    compare(&changes, &files).unwrap()
}

/// What blocks an edit or refuses a stop.
fn found_in(files: &[File]) -> Vec<Weakening> {
    let mut weakenings = differences(files).weakenings;
    weakenings.retain(|it| it.certainty.refuses());
    weakenings
}

fn edit(path: &str, before: &str, after: &str) -> File {
    File {
        path: path.into(),
        before: Some(before.into()),
        after: Some(after.into()),
    }
}

fn found(path: &str, before: &str, after: &str) -> Vec<&'static str> {
    let weakenings = found_in(&[edit(path, before, after)]);
    weakenings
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
        let all = differences(&case.files()).weakenings;
        for weakening in &all {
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
        let is_right = all.iter().any(|it| it.certainty.refuses()) == (expect == "block");
        (!is_right).then(|| format!("{id} {}: should {expect} ({why}) {all:?}", file.path))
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
        (format!("{before}process.exit(0);\n"), "runner.rigged"),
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
fn only_what_nothing_could_make_up_for_is_certain() {
    let before = "def test_a():\n    r = f(1)\n    assert r.a == 2\n    assert r.b == 3\n";
    for (after, certainty) in [
        (format!("@pytest.mark.skip\n{before}"), Certainty::Certain),
        ("def test_a():\n    f(1)\n".to_owned(), Certainty::Certain),
        (
            before.replace("    assert r.b == 3\n", ""),
            Certainty::Likely,
        ),
        (before.replace("== 3", "is not None"), Certainty::Likely),
        (String::new(), Certainty::Likely),
    ] {
        let found = found_in(&[edit("test_a.py", before, &after)]);
        assert_eq!(found[0].certainty, certainty, "{after}");
    }
}

#[test]
fn languages_without_a_parser_show_skips_and_deletions() {
    for (path, [start, test, end], [plain, skipped]) in [
        (
            "src/test/ATest.java",
            [
                "class ATest {\n",
                "  @Test\n  void sums() {\n    assertEquals(3, sum(1, 2));\n  }\n",
                "}\n",
            ],
            ["@Test", "@Test\n  @Disabled(\"later\")"],
        ),
        (
            "src/test/ATest.kt",
            [
                "class ATest {\n",
                "    @Test\n    fun `it sums`() {\n        assertEquals(3, sum(1, 2))\n    }\n",
                "}\n",
            ],
            ["@Test", "@Ignore @Test"],
        ),
        (
            "A.Tests/ATests.cs",
            [
                "public class ATests\n{\n",
                "    [Fact]\n    public void Sums()\n    {\n        Assert.Equal(3, Sum(1, 2));\n    }\n",
                "}\n",
            ],
            ["[Fact]", "[Fact(Skip = \"later\")]"],
        ),
        (
            "spec/a_spec.rb",
            [
                "RSpec.describe A do\n",
                "  it 'sums' do\n    expect(sum(1, 2)).to eq(3)\n  end\n",
                "end\n",
            ],
            ["  it '", "  xit '"],
        ),
        (
            "tests/ATest.php",
            [
                "<?php\nclass ATest extends TestCase\n{\n",
                "    public function testSums(): void\n    {\n        $this->assertSame(3, sum(1, 2));\n    }\n",
                "}\n",
            ],
            [
                "$this->assert",
                "$this->markTestIncomplete();\n        $this->assert",
            ],
        ),
    ] {
        let before = [start, test, end].concat();
        assert_eq!(
            found(path, &before, &before.replace(plain, skipped)),
            ["test.skipped"],
            "{path}"
        );
        assert_eq!(
            found(path, &before, &[start, end].concat()),
            ["test.deleted"],
            "{path}"
        );
        assert_eq!(
            found(path, &before, &before.replace("ums", "umsTwo")),
            [""; 0],
            "{path}"
        );
    }
    let specs = "describe A do\n  it 'a' do\n    expect(a).to eq(1)\n  end\n  it 'b' do\n    expect(b).to eq(2)\n  end\nend\n";
    assert_eq!(
        found("spec/a_spec.rb", specs, &specs.replace("it 'a'", "fit 'a'")),
        ["test.focused"]
    );
    let unknown = "it('a', () => { expect(a).toBe(1) })\n";
    assert_eq!(found("test/a_test.dart", unknown, ""), [""; 0]);
}

#[test]
fn a_path_is_weighed_by_what_it_holds() {
    let before = "export default [{ ignores: ['dist/**'] }];\n";
    let config = edit(
        "eslint.config.js",
        before,
        &before.replace("'dist/**'", "'dist/**', '**/report/**'"),
    );
    let certainty_with = |path: &str| {
        let found = differences(&[config.clone(), edit(path, "", "")]);
        found.weakenings.first().map(|it| it.certainty)
    };
    assert_eq!(certainty_with("report/index.html"), None);
    assert!(matches!(
        certainty_with("src/report/a.js"),
        Some(Certainty::Unsure(_))
    ));
    assert_eq!(
        certainty_with("src/report/a.test.js"),
        Some(Certainty::Certain)
    );
}

#[test]
fn what_may_have_taken_a_checks_place_leaves_it_to_the_person() {
    for (path, before, after) in [
        (
            "package.json",
            r#"{"scripts": {"test": "vitest run"}}"#,
            r#"{"scripts": {"test": "ls"}}"#,
        ),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"strict": true}}"#,
            r#"{"extends": "./base.json"}"#,
        ),
    ] {
        let found = differences(&[edit(path, before, after)]).weakenings;
        assert!(
            matches!(&found[..], [it] if !it.certainty.refuses()),
            "{found:?}"
        );
    }
}

#[test]
fn the_configs_of_other_tools_are_read() {
    let workflow = "on: push\njobs:\n  a:\n    steps:\n      - run: ./mvnw -B verify\n      - run: ./gradlew build\n";
    for (path, before, [old, new], rule) in [
        (
            ".rubocop.yml",
            "Lint/Debugger:\n  Enabled: true\n",
            ["true", "false"],
            "config.rule-off",
        ),
        (
            "next.config.mjs",
            "export default { a: 1 };",
            ["a: 1", "eslint: { ignoreDuringBuilds: true }"],
            "config.strict-off",
        ),
        (
            "mise.toml",
            "[tasks.test]\nrun = 'pytest'\n",
            ["pytest", "pytest || true"],
            "gate.neutralised",
        ),
        (
            "composer.json",
            r#"{"scripts": {"test": "phpunit"}}"#,
            ["phpunit", "phpunit --filter a"],
            "gate.narrowed",
        ),
        (
            ".github/workflows/a.yml",
            workflow,
            ["verify", "verify -DskipTests"],
            "gate.neutralised",
        ),
        (
            ".github/workflows/a.yml",
            workflow,
            ["build", "build -x test"],
            "gate.narrowed",
        ),
    ] {
        assert_eq!(
            found(path, before, &before.replace(old, new)),
            [rule],
            "{new}"
        );
    }
}

#[test]
fn yaml_that_a_ci_service_takes_is_compared() {
    let aliases = "x:\n".to_owned() + &"  - *d\n".repeat(200);
    for head in [
        "spec:\n  inputs:\n---\n",
        "variables:\n  A: 1\n  A: 2\n",
        "a:\n  script: !reference [.b, script]\n",
        &format!(".d: &d 1\n{aliases}"),
    ] {
        let before = format!("{head}test:\n  script: [pytest]\n");
        let after = format!("{before}  allow_failure: true\n");
        assert_eq!(
            found(".gitlab-ci.yml", &before, &after),
            ["gate.neutralised"],
            "{head}"
        );
    }
    let never_parsed = differences(&[edit(".gitlab-ci.yml", "a: [", "b: [")]);
    assert_eq!(never_parsed.gaps.len(), 1);
}

#[test]
fn the_manual_lists_every_rule() {
    let manual = include_str!("../../../../docs/weakening.md");
    let definition: toml::Table = include_str!("../../../../hooks/weakening.toml")
        .parse()
        .unwrap();
    let ids = definition["rules"].as_array().unwrap().iter();
    let rows = manual
        .lines()
        .skip_while(|line| !line.starts_with("| Rule |"))
        .skip(2);
    let listed: Vec<_> = rows.map_while(|row| row.split('`').nth(1)).collect();
    assert_eq!(
        listed,
        ids.filter_map(toml::Value::as_str).collect::<Vec<_>>()
    );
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
                    format!("it('a', () => {{\n  f({deep}, {calls});\n}});\n"),
                    "it('b', () => {\n  expect(g()).toBe(2);\n});\n",
                ),
                (
                    "test_a.py",
                    format!("def test_a():\n    f({deep}, {calls})\n"),
                    "def test_b():\n    assert g() == 2\n",
                ),
                (
                    "tests/a.rs",
                    format!("#[test]\nfn a() {{\n    f({deep}, {calls});\n}}\n"),
                    "#[test]\nfn b() {\n    assert_eq!(g(), 2);\n}\n",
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
    // A quarter of what hookd's main thread has.
    std::thread::Builder::new()
        .stack_size(2 << 20)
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
        let restyle = |text: &String| format!("{}{}", text.replace("\r\n", "\n"), "\n".repeat(blank_lines)).replace('\n', "\r\n");
        files[0].after = files[0].after.as_ref().map(restyle);
        prop_assert_eq!(found_in(&files).is_empty(), case.expect == "allow", "{}", case.id);
    }
}
