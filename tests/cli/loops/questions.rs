//! Tasks that wait for a person, and the ways to answer.

use crate::common::Sandbox;
use crate::common::plans::wait_until;

const ASKS: &str = "'implement a 1') echo half > a.txt; echo 'QUESTION: Which zone?';;";

/// Writes a line below the question in `STATE.md`.
fn reply(sandbox: &Sandbox, question: &str, lines: &str) {
    let page = sandbox.read("plan/STATE.md");
    assert!(page.contains(question), "{page}");
    sandbox.file("plan/STATE.md", page.replace(question, lines));
}

#[test]
fn after_three_fixes_a_person_is_asked_and_diagnose_knows() {
    let sandbox = Sandbox::planned(
        &[("a", ""), ("b", ""), ("c", "needs: [a]")],
        "reviewers = 0",
    );
    sandbox.crew("'implement a '[1-5]) echo wrong > a.txt;;");
    sandbox
        .run_loop()
        .exits(1)
        .says(&["QUESTION: a still fails after 3 fixes"]);
    assert_eq!(sandbox.standings(), "a waiting, b done, c pending");
    assert!(sandbox.read("plan/STATE.md").contains("| a is unfinished"));
    assert!(sandbox.alerts().contains(&"question a".into()));
    assert_eq!(sandbox.git(&["show", "hookd/a:a.txt"]), "wrong\n");
    sandbox
        .hookd(&["diagnose", "--json"])
        .says(&["loop:verify:a"]);
    sandbox.run_loop().exits(1);
    assert_eq!(
        sandbox.prompts("implement", "a").len(),
        4,
        "a run with no answer pays for nothing"
    );

    sandbox
        .hookd(&["loop", "answer", "a", "continue", "write", "done"])
        .exits(0);
    sandbox.run_loop().exits(0);
    assert!(sandbox.prompts("implement", "a")[5].contains("The answer: write done"));
    assert_eq!(sandbox.git(&["for-each-ref", "refs/hookd"]), "");
}

#[test]
fn a_running_loop_takes_up_an_answer() {
    let sandbox = Sandbox::planned(&[("a", ""), ("b", "")], "reviewers = 1");
    let driver = sandbox
        .crew(&format!("{ASKS} 'implement b 1') hold; finish;;"))
        .start_loop();
    wait_until("a asks", || sandbox.standings() == "a waiting, b running");
    assert_eq!(
        sandbox.loop_status()["questions"],
        serde_json::json!([{"task": "a", "text": "Which zone?"}])
    );
    sandbox
        .hookd(&["loop", "answer", "a", "continue UTC"])
        .exits(0)
        .says(&["running loop takes it up"]);
    wait_until("a is merged", || sandbox.merged() == ["a"]);
    sandbox.release("b");
    assert_eq!(driver.wait(), Some(0));
    assert!(
        sandbox.prompts("implement", "a")[1].contains("The question: Which zone? The answer: UTC")
    );
    let review = &sandbox.prompts("review", "a")[0];
    assert!(review.contains("Which zone? The answer: UTC"), "{review}");
}

#[test]
fn questions_and_answers_are_read_in_korean() {
    let sandbox = Sandbox::planned(&[("a", "")], "reviewers = 0");
    sandbox
        .crew("'implement a 1') echo '질문: 어느 시간대?';;")
        .run_loop()
        .exits(1);
    assert_eq!(
        sandbox
            .read("plan/STATE.md")
            .matches("어느 시간대?")
            .count(),
        1
    );
    reply(
        &sandbox,
        "QUESTION: a 어느 시간대?",
        "질문: a 어느 시간대?\n- 답: 계속 서울 시간으로",
    );
    sandbox.run_loop().exits(0);
    assert!(sandbox.prompts("implement", "a")[1].contains("서울 시간으로"));
    assert!(
        sandbox
            .read("plan/LOG.md")
            .contains("a answered: continue 서울 시간으로")
    );
}

#[test]
fn a_skipped_task_takes_its_dependants_with_it_until_it_is_brought_back() {
    let sandbox = Sandbox::planned(
        &[("a", ""), ("b", "needs: [a]"), ("c", "phase: 2")],
        "reviewers = 0",
    );
    sandbox.crew(ASKS).run_loop().exits(1);
    assert_eq!(sandbox.standings(), "a waiting, b pending, c pending");
    reply(&sandbox, "Which zone?", "Which zone?\nANSWER: skip");
    sandbox.run_loop().exits(1).says(&["Skipped: a"]);
    assert_eq!(sandbox.standings(), "a skipped, b skipped, c done");
    sandbox.hookd(&["loop", "answer", "a", "continue"]).exits(0);
    sandbox.run_loop().exits(0);
}

#[test]
fn what_is_not_an_answer_changes_nothing() {
    let mut sandbox = Sandbox::planned(&[("a", ""), ("b", "needs: [a]")], "reviewers = 0");
    sandbox.crew(ASKS).run_loop().exits(1);
    sandbox
        .hookd(&["loop", "answer", "a", "skip the slow test"])
        .exits(2)
        .says(&["`skip` alone"]);
    sandbox
        .hookd(&["loop", "answer", "b", "skip"])
        .exits(2)
        .says(&["no open question"]);
    sandbox
        .hookd(&["loop", "answer", "aa", "skip"])
        .exits(2)
        .says(&["the nearest is `a`"]);
    reply(&sandbox, "Which zone?", "Which zone?\nANSWER: UTC please");
    sandbox.run_loop().exits(1);
    assert!(
        sandbox
            .read("plan/STATE.md")
            .contains("Your answer was not taken. \"UTC please\"")
    );
    sandbox.env.insert("HOOKD_ROLE".into(), "implement".into());
    sandbox
        .hookd(&["loop", "answer", "a", "skip"])
        .exits(3)
        .says(&["an agent cannot answer"]);
    assert_eq!(sandbox.standings(), "a waiting, b pending");
}

#[test]
fn an_answer_in_another_encoding_is_neither_garbled_nor_lost() {
    let sandbox = Sandbox::planned(&[("a", "")], "reviewers = 0");
    sandbox.crew(ASKS).run_loop().exits(1);
    let page = [
        sandbox.read("plan/STATE.md").as_bytes(),
        b"ANSWER: continue caf\xe9\n",
    ]
    .concat();
    sandbox.file("plan/STATE.md", &page);
    sandbox
        .run_loop()
        .exits(1)
        .says(&["No answer is read", "save it as UTF-8"]);
    assert_eq!(
        std::fs::read(sandbox.root.join("plan/STATE.md")).unwrap(),
        page
    );
}
