//! Reads what a step printed: which tests failed, whether any ran, and which lines are worth
//! passing on.

mod beside_tests;
mod count;
pub(crate) mod excerpt;
mod failures;
pub(crate) mod faults;
pub(crate) mod junit;

pub(crate) use self::beside_tests::{other_faults, stopped_early};
pub(crate) use self::count::ran_no_tests;
pub(crate) use self::failures::{FailedTest, failed_tests};
use crate::base::text::pattern;

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    macro_rules! captured {
        ($name:literal) => {
            include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/tests/data/runners/",
                $name,
                ".txt"
            ))
        };
    }

    /// Each runner's real output, and the tests that failed in it with something that their detail
    /// must say.
    const RUNS: &[(&str, &[(&str, &str)])] = &[
        (
            captured!("pytest"),
            &[
                ("tests/test_a.py::test_add", "assert 0 == 3"),
                ("tests/test_a.py::TestB::test_p[a - b]", "test_a.py:10"),
            ],
        ),
        (
            captured!("pytest-collection"),
            &[("tests/test_b.py", "No module named 'requestz'")],
        ),
        (
            captured!("unittest"),
            &[
                ("test_b (test_u.T.test_b)", "KeyError"),
                ("test_a (test_u.T.test_a)", "1 != 2"),
            ],
        ),
        (
            captured!("vitest"),
            &[
                ("b.test.js", "./nope.js"),
                ("c.test.js", "left-padz"),
                ("a.test.js > sum > adds two", "\"a\": 2"),
                ("a.test.js > sum > throws", "TypeError"),
            ],
        ),
        (captured!("jest"), &[("sum › adds two", "Received")]),
        (captured!("mocha"), &[("sum > adds two", "1 !== 2")]),
        (captured!("tap"), &[("adds", "1 == 2")]),
        (captured!("node"), &[("adds", "1 == 2")]),
        (captured!("cargo"), &[("tests::it_works", "left: 5")]),
        (
            captured!("go"),
            &[
                ("TestAdd/one_two", "got 0 want 3"),
                ("TestPanic", "a_test.go:4"),
                ("ex.com/g/b", "undefined: nope"),
            ],
        ),
        (
            "FAILED test_total: no such file",
            &[("test_total", "no such file")],
        ),
        ("src/a.ts(1,1): error TS2304: Cannot find name 'test'.", &[]),
    ];

    #[test]
    fn each_runners_failing_tests_are_named_with_their_reason() {
        for (output, expected) in RUNS {
            for output in [(*output).to_owned(), output.replace('\n', "\r\n")] {
                let found = failed_tests(&output);
                let names: Vec<&str> = found.iter().map(|test| test.name.as_str()).collect();
                assert_eq!(
                    names,
                    expected.iter().map(|(name, _)| *name).collect::<Vec<_>>()
                );
                for (test, (_, reason)) in found.iter().zip(*expected) {
                    assert!(test.detail.contains(reason), "{test:#?}");
                    for noise in ["node:internal", "/rustc/", "testing.go", "noise"] {
                        assert!(!test.detail.contains(noise), "{test:#?}");
                    }
                }
            }
        }
    }

    #[test]
    fn an_error_in_the_middle_of_a_long_log_is_picked() {
        let chatter = "building chunk\n".repeat(500);
        let log = format!("{chatter}src/a.c:3: error: no such type\n{chatter}1 problem");
        let picked = excerpt::of_step(&log.lines().collect::<Vec<_>>());
        assert!(picked.contains("no such type"), "{picked}");
        assert!(picked.ends_with("1 problem"), "{picked}");
        assert!(picked.lines().count() < 10, "{picked}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 12, ..crate::base::seeded() })]

        #[test]
        fn any_mixture_of_runners_lines_gives_short_details(picks in prop::collection::vec(any::<prop::sample::Index>(), 0..200)) {
            let lines: Vec<&str> = RUNS.iter().flat_map(|(output, _)| output.lines()).chain(["\u{3000}한글"]).collect();
            let output: Vec<&str> = picks.iter().map(|pick| *pick.get(&lines)).collect();
            for test in failed_tests(&output.join("\n")) {
                prop_assert!(test.detail.lines().count() <= 48);
            }
        }
    }
}
