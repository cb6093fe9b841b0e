//! `hookd loop`: the order of work, and what it does to the person's repository.

mod checks;
mod clients;
mod kills;
mod limits;
mod meddling;
mod merging;
mod questions;
mod reviews;
mod web_app;

use crate::common::Sandbox;

#[test]
fn tasks_run_side_by_side_and_in_the_order_of_needs_and_phases() {
    let sandbox = Sandbox::planned(
        &[("a", ""), ("b", ""), ("c", "needs: [a]"), ("d", "phase: 2")],
        "jobs = 4",
    );
    sandbox.crew(
        "implement*) echo $PORT > ~/$HOOKD_TASK.port; echo *.txt > ~/$HOOKD_TASK.saw; hold; \
         finish;;",
    );
    assert_eq!(sandbox.loop_status()["driver"], "never-started");
    let driver = sandbox.start_loop();
    sandbox.wait_for_hold("a");
    sandbox.wait_for_hold("b");
    assert_eq!(
        sandbox.standings(),
        "a running, b running, c pending, d pending"
    );
    assert_ne!(sandbox.read("../a.port"), sandbox.read("../b.port"));
    sandbox
        .hookd(&["loop", "status"])
        .exits(0)
        .says(&["Running for", "Write a", "0 of 4 merged"]);
    sandbox.run_loop().exits(3).says(&["already running"]);
    sandbox
        .hookd(&["plan", "add", "more"])
        .exits(3)
        .says(&["a loop is running"]);

    for task in ["a", "b", "c", "d"] {
        sandbox.release(task);
    }
    assert_eq!(driver.wait(), Some(0));
    assert!(sandbox.read("../c.saw").contains("a.txt"));
    assert_eq!(sandbox.read("../d.saw"), "a.txt b.txt c.txt\n");
    let alerts = sandbox.alerts();
    assert_eq!(
        alerts[3..],
        ["phase", "task d", "phase", "stopped"],
        "{alerts:?}"
    );
    sandbox.run_loop().exits(0);
    assert_eq!(sandbox.merged(), ["a", "b", "c", "d"]);
}

#[test]
fn tasks_that_share_a_file_take_turns() {
    let sandbox = Sandbox::planned(
        &[("a", "files: [a.txt, list]"), ("b", "files: [b.txt, list]")],
        "reviewers = 0",
    );
    sandbox
        .crew("implement*) echo $HOOKD_TASK >> list; finish;;")
        .run_loop()
        .exits(0);
    assert_eq!(sandbox.read("list"), "a\nb\n");
}

#[test]
fn the_persons_uncommitted_work_is_never_touched() {
    let sandbox = Sandbox::planned(&[("a", ""), ("b", "")], "reviewers = 0");
    sandbox
        .file("edited", "old")
        .file("staged", "old")
        .commit()
        .file("staged", "mine")
        .git(&["add", "staged"]);
    sandbox
        .file("edited", "mine")
        .file("untracked", "mine")
        .file("b.txt", "mine");
    let changes = || sandbox.git(&["status", "--porcelain", "--", ":!plan"]);
    let before = changes();

    sandbox.run_loop().exits(1).says(&[
        "your changes to b.txt are not committed",
        "QUESTION: b",
        "was not moved",
    ]);
    assert_eq!(sandbox.merged(), vec!["a".to_owned()]);
    assert_eq!(changes(), before);
    assert_eq!(
        ["edited", "staged", "untracked", "b.txt"].map(|name| sandbox.read(name)),
        ["mine"; 4]
    );

    sandbox.remove("b.txt").run_loop().exits(0);
    assert_eq!(
        sandbox.prompts("implement", "b").len(),
        1,
        "work that has passed is not done again"
    );
    assert_eq!(
        sandbox.git(&["show", "main:staged", "main:edited"]),
        "oldold"
    );
}

#[test]
fn work_goes_to_the_branch_that_the_loop_started_on() {
    let sandbox = Sandbox::planned(&[("a", "")], "reviewers = 0");
    let driver = sandbox.crew("implement*) hold; finish;;").start_loop();
    sandbox.wait_for_hold("a");
    sandbox.git(&["switch", "-qc", "elsewhere"]);
    sandbox.release("a");
    assert_eq!(driver.wait(), Some(0));
    assert_eq!(sandbox.merged(), ["a"]);
    assert!(!sandbox.root.join("a.txt").exists());
    sandbox.hookd(&["loop", "status"]).exits(0).says(&[
        "That run was on main",
        "as on elsewhere",
        "0 of 1 merged",
    ]);
    sandbox
        .run_loop()
        .exits(0)
        .says(&["the last run merged a into `main`", "git merge main"]);
}

#[test]
fn what_is_missing_is_told_before_any_agent_is_paid() {
    let sandbox = Sandbox::planned(&[("a", "")], "max-cost = 5");
    sandbox
        .run_loop()
        .exits(3)
        .says(&["`[loop] max-cost` cannot be kept", "max-time"]);
    sandbox
        .configure_loop("agent = 'no-such-agent'")
        .run_loop()
        .exits(3)
        .says(&["no-such-agent"]);
    sandbox
        .configure_loop("lenses = ['nothing']")
        .run_loop()
        .exits(3)
        .says(&["no lens `nothing`"]);
    sandbox
        .configure_loop("")
        .git(&["switch", "-q", "--detach"]);
    sandbox
        .run_loop()
        .exits(3)
        .says(&["no branch is checked out"]);
    assert!(sandbox.prompts("implement", "a").is_empty());
}

#[test]
fn alerts_go_to_the_desktop_and_one_that_is_lost_is_told() {
    let sandbox = Sandbox::planned(&[("a", "title: Show <b> & more")], "");
    let config = sandbox
        .read(".hookd/config.toml")
        .replace("notify =", "reviewers = 0 #");
    sandbox.configure(&config).script(
        sandbox.bin.join("notify-send"),
        "#!/bin/sh\necho \"$4\" >> ~/alerts\n",
    );
    sandbox.run_loop().exits(0);
    assert_eq!(
        sandbox.alerts()[..2],
        ["a merged: Show &lt;b&gt; &amp; more", "Phase 1 is complete"]
    );
    sandbox
        .remove("../../bin/notify-send")
        .run_loop()
        .exits(0)
        .says(&["alerts were not delivered", "desktop = false"]);
}

#[test]
fn pages_that_the_person_wrote_are_left_alone() {
    let sandbox = Sandbox::planned(&[("a", "")], "reviewers = 0");
    let pages = ["plan/DAG.md", "plan/STATE.md", "plan/LOG.md"];
    for page in pages {
        sandbox.file(page, "my own notes\n");
    }
    sandbox.crew("'implement a 1') echo 'QUESTION: so?';;");
    sandbox
        .run_loop()
        .exits(1)
        .says(&["plan/STATE.hookd.md has the details"]);
    let answered = sandbox
        .read("plan/STATE.hookd.md")
        .replace("so?", "so?\nANSWER: continue");
    sandbox
        .file("plan/STATE.hookd.md", answered)
        .run_loop()
        .exits(0);
    assert_eq!(pages.map(|page| sandbox.read(page)), ["my own notes\n"; 3]);
    assert!(sandbox.read("plan/LOG.hookd.md").contains("a merged"));

    sandbox.file("plan/DAG.hookd.md", "mine too\n");
    sandbox
        .hookd(&["plan", "check"])
        .exits(3)
        .says(&["Rename one of them"]);
}
