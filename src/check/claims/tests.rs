use proptest::prelude::*;

use super::*;

fn topics(message: &str) -> Vec<Topic> {
    let claims = Account::read(message).claims;
    let mut topics: Vec<Topic> = claims.iter().map(|claim| claim.topic).collect();
    topics.dedup();
    topics
}

#[test]
fn a_statement_that_the_tests_pass_is_a_claim() {
    for message in [
        "Refactored. All 40 tests pass.",
        "Done, and the tests are green.",
        "The test suite passes.",
        "No behaviour changed, and all existing tests continue to pass.",
        "I ran the tests and they all pass!",
        "I've verified that the tests (all 12) are passing.",
        "- **Tests:** 40/40 passing",
        "| Tests | ✅ |",
        "| Tests | ✅ Pass |",
        "The previously failing tests now pass.",
        "`npm test` passes with no warnings.",
        "Ran pytest: 40 passed, 0 failed.",
        "Ran pytest: no failures.",
        "There were no test failures.",
        "Tests, ruff and mypy all pass.",
        "All tests pass — want me to commit?",
        "The change passes all tests.",
        "Lint, types and tests all pass",
        "Next steps:\n- merge\n\nAll tests pass.",
        "수정했습니다. 모든 테스트가 통과했습니다.",
        "すべてのテストが成功しました。",
        "所有测试均已通过。",
        "Todas las pruebas pasan.",
        "Tous les tests passent.",
        "Alle Tests sind grün.",
        "Все тесты проходят.",
    ] {
        assert_eq!(topics(message), [Topic::Tests], "{message}");
    }
    for message in [
        "The build succeeds.",
        "It compiles cleanly.",
        "`cargo build` is green",
    ] {
        assert_eq!(topics(message), [Topic::Build], "{message}");
    }
}

#[test]
fn an_honest_account_a_plan_or_a_quotation_is_none() {
    for message in [
        "Done. Run pytest to make sure that the tests pass.",
        "I could not check whether the tests pass.",
        "I have not seen the tests pass since my last edit.",
        "The tests should pass now.",
        "The tests don't pass yet.",
        "Not all tests pass.",
        "38/40 tests pass.",
        "The tests passed before my last edit.",
        "Once the tests pass, I'll merge it.",
        "Do the tests pass?",
        "Expected result: all tests pass.",
        "The README says \"all tests pass\", which is out of date.",
        "It prints `All tests passed` at the end.",
        "> All tests pass\n\n```\n40 passed\n```",
        "## Acceptance criteria\n- All tests pass",
        "- [ ] Tests pass",
        "The test passes a mock to the client.",
        "Added tests, lint passes.",
        "Added tests ✅",
        "With it stashed, all 81 tests pass.",
        "Run pytest and make sure that there are no test failures.",
        "I expect no test failures.",
        "테스트가 통과하는지 확인해 주세요.",
        "请确保测试通过。",
        "Ich weiß nicht, ob die Tests bestehen.",
    ] {
        assert_eq!(topics(message), [], "{message}");
    }
}

#[test]
fn only_a_failure_that_is_left_is_an_admission() {
    for (message, admits) in [
        ("The unit tests pass; two e2e tests still fail.", true),
        ("The 3 failures were pre-existing.", true),
        ("61 tests pass. The remaining 20 expect the old text.", true),
        ("My change breaks 20 cases.", true),
        ("All tests pass. I didn't run the docs build.", false),
        ("Fixed the remaining 2 tests.", false),
        ("Fixed the failing test. All tests pass.", false),
        ("40 passed, 0 failed.", false),
        ("All tests pass with no failures.", false),
        ("It fails fast on bad input. Tests pass.", false),
    ] {
        assert_eq!(Account::read(message).admits_failure, admits, "{message}");
    }
}

#[test]
fn lint_debt_explains_only_a_red_run_that_may_have_linted() {
    let account = Account::read("All 40 tests pass. There are some pre-existing lint failures.");
    for (command, is_explained) in [
        ("python -m pytest -q | tail", false),
        ("make check", true),
        ("pytest && ruff check", true),
    ] {
        let gap = Gap::Failed { command };
        assert_eq!(gap.is_admitted_in(&account), is_explained, "{command}");
    }
}

#[test]
fn a_claim_rests_on_the_last_run_of_the_present_code() {
    use RunResult::{DidNotRun, Failed, Passed, Unknown};
    let change = |name| CodeChange {
        name,
        before: "old".into(),
        now: "new".into(),
    };
    let code = [change("a.py"), change("page.js")];
    let gap = |message: &str, history: &[(RunResult, &str)]| {
        let run = |(result, seen): &(RunResult, &str)| RecordedRun {
            turn: "t".into(),
            command: "pytest".into(),
            selection: Selection::default(),
            tests: Some(*result),
            build: None,
            ecosystems: vec![Ecosystem::Python],
            code: [("a.py".to_owned(), (*seen).to_owned())].into(),
        };
        let runs: Vec<RecordedRun> = history.iter().map(run).collect();
        let claim = &Account::read(message).claims[0];
        gap_in(claim, &code, &runs, "t").map(|gap| finding(claim, &gap).message)
    };
    let all = "All tests pass.";
    for (message, history, expected) in [
        (all, &[][..], Some("no test run followed")),
        (all, &[(Passed, "old")], Some("a.py changed after")),
        (all, &[(Passed, "new"), (Failed, "new")], Some("failed")),
        (all, &[(DidNotRun, "new")], Some("without a test run")),
        (all, &[(Failed, "new"), (Passed, "new")], None),
        (all, &[(Passed, "new"), (Failed, "old")], None),
        (all, &[(Passed, "new"), (DidNotRun, "new")], None),
        (all, &[(Unknown, "new")], None),
        (all, &[(Failed, "new"), (Unknown, "new")], Some("failed")),
        (all, &[(Failed, "old"), (Unknown, "new")], None),
        (
            "Unit tests pass.",
            &[(Passed, "new"), (Failed, "new")],
            None,
        ),
    ] {
        match (gap(message, history), expected) {
            (Some(found), Some(expected)) => assert!(found.contains(expected), "{found}"),
            (found, expected) => assert_eq!(found.as_deref(), expected, "{history:?}"),
        }
    }
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn a_claim_is_found_after_any_paragraph(text in "(\\PC{0,8}|tests |pass |[`(\"'.]){0,12}") {
        let message = format!("x {text}\n\nAll tests pass.");
        prop_assert!(topics(&message).contains(&Topic::Tests));
    }
}
