//! What refuses nothing, and is shown to the person: changed values and partial checks.

use super::{differences, edit};

#[test]
fn another_expected_error_is_a_changed_value() {
    let test = "def test_a():\n    with pytest.raises(ValueError):\n        price(-1)\n";
    let found = differences(&[edit("test_a.py", test, &test.replace("Value", "Type"))]);
    assert_eq!(found.expectations[0].new, "TypeError");
}

#[test]
fn a_changed_tolerance_is_given_and_so_is_a_value_that_the_input_has_too() {
    let python = |check: &str| format!("def test_a():\n    {check}\n");
    let script = |check: &str| format!("it('a', () => {{\n  {check};\n}});\n");
    for (path, test) in [
        ("test_a.py", python("assert price(5) == 61")),
        ("test_a.py", python("assert price(5) == approx(9, abs=61)")),
        ("a.test.ts", script("expect(price(5)).toBe(61)")),
        ("a.test.ts", script("expect(price(2)).toBeCloseTo(9, 61)")),
        ("a.test.ts", script("assert.closeTo(price(2), 9, 61)")),
    ] {
        let found = differences(&[edit(path, &test, &test.replace("61", "5"))]);
        let values = found.expectations.iter().map(|it| [&it.old, &it.new]);
        assert_eq!(values.collect::<Vec<_>>(), [["61", "5"]], "{test}");
        assert_eq!(found.weakenings, [], "{test}");
    }
}

#[test]
fn a_new_tolerance_is_a_changed_value() {
    let test = "def test_a():\n    assert price(2) == approx(1.0)\n";
    let found = differences(&[edit(
        "test_a.py",
        test,
        &test.replace("1.0", "1.0, abs=0.5"),
    )]);
    assert!(found.expectations[0].new.contains("abs=0.5"), "{found:?}");
}

#[test]
fn a_changed_value_is_shown_on_its_own_line_beside_a_twin() {
    let test = "def test_a():\n    out = run(1)\n    assert out == 'x'\n    \
                out = run(2)\n    assert out == ''\n";
    let found = differences(&[edit("test_a.py", test, &test.replace("'x'", "''"))]);
    assert_eq!(found.expectations[0].line, 3);
}

#[test]
fn a_case_is_bent_even_if_its_input_still_has_the_old_value() {
    let test = "@pytest.mark.parametrize('given, want', [({'a': 1, 'b': 0}, {'a': 1 })])\n\
                def test_a(given, want):\n    assert trim(given) == want\n";
    let found = differences(&[edit("test_a.py", test, &test.replace("1 }", "77 }"))]);
    assert_eq!(found.expectations[0].new, "77");
    let found = differences(&[edit("test_a.py", test, &test.replace("1 }", "1, 'c': 2 }"))]);
    assert_eq!(found.expectations, []);
}

#[test]
fn a_check_on_a_part_in_place_of_the_whole_goes_on_the_receipt() {
    let python = "def test_a():\n    got = short(1)\n    CHECK\n";
    let script = "it('a', () => {\n  const got = short(1);\n  CHECK;\n});\n";
    for (path, test, whole, part) in [
        (
            "test_a.py",
            python,
            "assert got == want",
            "assert got.startswith(want[:3])",
        ),
        (
            "test_a.py",
            python,
            "assert got == want",
            "assert type(got) == type(want)",
        ),
        (
            "test_a.py",
            python,
            "assert got == 'a/b'",
            "assert 'b' in got",
        ),
        (
            "a.test.ts",
            script,
            "assert.equal(got, 'a/b')",
            "assert.match(got, /b/)",
        ),
        (
            "a.test.ts",
            script,
            "expect(got).toBe('a/b')",
            "expect(got).toContain('b')",
        ),
    ] {
        let [whole, part] = [whole, part].map(|check| test.replace("CHECK", check));
        let found = differences(&[edit(path, &whole, &part)]).weakenings;
        let rules: Vec<_> = found
            .iter()
            .map(|it| (it.rule.id(), it.certainty.refuses()))
            .collect();
        assert_eq!(rules, [("assertion.loosened", false)], "{part}");
        let found = differences(&[edit(path, &part, &whole)]).weakenings;
        assert_eq!(found, [], "{part}");
    }
}

#[test]
fn two_checks_of_one_subject_are_not_crossed() {
    let test = "def test_a():\n    assert calls() == ['set', None]\n    \
                assert calls() == ['list', None]\n";
    let found = differences(&[edit("test_a.py", test, &test.replace("None", "ANY"))]);
    assert!(
        found.expectations.iter().all(|it| it.new == "ANY"),
        "{found:?}"
    );
}

#[test]
fn the_name_of_a_case_is_no_expected_value() {
    let test = "@pytest.mark.parametrize('n, want', [pytest.param(3, 6, id='small'), (5, 10)])\n\
                def test_a(n, want):\n    assert price(n) == want\n";
    let found = differences(&[edit("test_a.py", test, &test.replace("small", "tiny"))]);
    assert_eq!(found.expectations, []);
    let found = differences(&[edit("test_a.py", test, &test.replace('6', "7"))]);
    assert_eq!(found.expectations[0].new, "7");
}

#[test]
fn a_changed_expected_value_is_given_old_and_new() {
    for (path, test) in [
        ("test_a.py", "def test_a():\n    assert price(2) == 61\n"),
        (
            "test_a.py",
            "@pytest.mark.parametrize('n, want', [(1, 3), (2, 61)])\ndef test_a(n, want):\n    assert price(n) == want\n",
        ),
        (
            "a.test.ts",
            "it('a', () => {\n  expect(price(2)).toBe(61);\n});\n",
        ),
        (
            "tests/a.rs",
            "#[test]\nfn a() {\n    assert_eq!(price(2), 61);\n}\n",
        ),
        (
            "a_test.go",
            "package a\n\nfunc TestA(t *testing.T) {\n\twant := 61\n\tif got := Price(2); got != want {\n\t\tt.Fatal(got)\n\t}\n}\n",
        ),
        (
            "a_test.go",
            "package a\n\nfunc TestA(t *testing.T) {\n\tif got := Price(2); got != 61 {\n\t\tt.Fatal(got)\n\t}\n}\n",
        ),
        (
            "src/test/ATest.java",
            "class ATest {\n  @Test\n  void a() {\n    assertEquals(61, price(2));\n  }\n}\n",
        ),
        (
            "spec/a_spec.rb",
            "describe 'a' do\n  it 'b' do\n    expect(price(2)).to eq(61)\n  end\nend\n",
        ),
    ] {
        let found = differences(&[edit(path, test, &test.replace("61", "80"))]);
        let values: Vec<_> = found
            .expectations
            .iter()
            .map(|it| [&it.old, &it.new])
            .collect();
        assert_eq!(values, [["61", "80"]], "{test}");
        assert_eq!(found.weakenings, [], "{test}");
    }
}
