//! A driver that is killed: nothing is lost, merged twice or left running.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::common::Sandbox;
use crate::common::plans::wait_until;

const KILLS: usize = 50;
const SIDE_BY_SIDE: usize = 3;
const SEED: &str = "kills";
/// Starts a program that leaves the agent's process group, as a careless server does.
const STRAY: &str = "setsid sleep 3600 >/dev/null 2>&1 &";

fn with_strays(sandbox: Sandbox) -> Sandbox {
    sandbox.link("setsid", &crate::common::tools::system("setsid"));
    sandbox
}

#[test]
fn a_dead_driver_is_noticed_its_agents_are_ended_and_their_files_are_kept() {
    let sandbox = with_strays(Sandbox::planned(
        &[("a", "files: [a.txt, notes]")],
        "reviewers = 0",
    ));
    let driver = sandbox
        .crew(&format!(
            "'implement a 1') echo paid for > notes; {STRAY} hold;;"
        ))
        .start_loop();
    sandbox.wait_for_hold("a");
    assert_eq!(driver.kill(false), None);
    wait_until("the person is called", || sandbox.alerts() == ["died"]);
    sandbox.wait_until_nothing_runs();
    assert_eq!(sandbox.loop_status()["driver"], "died");
    sandbox
        .hookd(&["loop", "status"])
        .says(&["DIED", "`hookd loop run` resumes"]);

    sandbox.run_loop().exits(0);
    assert_eq!(sandbox.git(&["show", "main:notes"]), "paid for\n");
    assert_eq!(sandbox.loop_status()["driver"], "stopped");
}

#[test]
fn ctrl_c_is_an_interruption_and_the_agents_files_are_kept() {
    let sandbox = Sandbox::planned(&[("a", "files: [a.txt, notes]")], "reviewers = 0");
    let driver = sandbox
        .crew("'implement a 1') echo paid for > notes; hold;;")
        .start_loop();
    sandbox.wait_for_hold("a");
    assert_eq!(driver.interrupt(), None);
    sandbox.wait_until_nothing_runs();
    assert_eq!(sandbox.alerts(), ["stopped"]);
    assert_eq!(sandbox.loop_status()["driver"], "stopped");
    sandbox
        .hookd(&["loop", "status"])
        .says(&["it was interrupted"]);
    assert_eq!(sandbox.git(&["show", "hookd/a:notes"]), "paid for\n");
    sandbox
        .run_loop()
        .exits(0)
        .says(&["This run's limit is 8h, since"]);
}

/// Two tasks side by side, one of which fails at first, then a second phase; and the person has
/// work of their own.
fn plan() -> Sandbox {
    let sandbox = with_strays(Sandbox::planned(
        &[("a", ""), ("b", ""), ("c", "phase: 2")],
        "reviewers = 1",
    ));
    sandbox
        .file(".gitignore", "mine\n")
        .file("untracked", "mine\n")
        .crew(&format!(
            "'implement a'*) {STRAY} finish;;
         'implement b'*) if told 'b is unfinished'; then finish; else echo wrong > b.txt; fi;;"
        ));
    sandbox
}

/// All that a finished run leaves in the repository. The config is left out, since it names the
/// sandbox.
fn outcome(sandbox: &Sandbox) -> String {
    sandbox.wait_until_nothing_runs();
    let tree = sandbox.git(&["ls-tree", "-r", "main"]);
    let files: Vec<_> = tree
        .lines()
        .filter(|line| !line.ends_with("config.toml"))
        .collect();
    let left = [
        sandbox.git(&["status", "--porcelain", "--ignored"]),
        sandbox.git(&["for-each-ref", "--format=%(refname)"]),
        sandbox.git(&["rev-list", "--count", "main"]),
        sandbox
            .git(&["worktree", "list"])
            .lines()
            .count()
            .to_string(),
        sandbox.read(".gitignore") + &sandbox.read("untracked") + &sandbox.read("plan/STATE.md"),
    ];
    format!("{:?} {files:#?} {left:#?}", sandbox.merged())
}

/// Kills a run in the given one of `KILLS` equal parts of its length, and resumes it.
fn kill_and_resume(number: usize, mut length: Duration) -> Sandbox {
    let random = u16::from_str_radix(
        &hookd::testing::digest::of(format!("{SEED} {number}"))[..4],
        16,
    )
    .unwrap();
    let share = (number as f64 + f64::from(random) / 65536.0) / KILLS as f64;
    loop {
        let sandbox = plan();
        let driver = sandbox.start_loop();
        thread::sleep(length.mul_f64(share));
        match driver.kill(random.is_multiple_of(2)) {
            None => {
                sandbox.run_loop().exits(0);
                return sandbox;
            }
            // This run was quicker, and a kill after its end does not count.
            Some(code) => assert_eq!(code, 0),
        }
        length = length.mul_f64(0.8);
    }
}

#[test]
fn killed_at_fifty_random_moments_each_run_resumes_to_the_same_tree() {
    let next = AtomicUsize::new(0);
    let series = || {
        // Timed beside the other series, as the runs that are killed will be.
        let whole = plan();
        let started = Instant::now();
        whole.run_loop().exits(0);
        let length = started.elapsed();
        let expected = outcome(&whole);
        assert_eq!(whole.merged(), ["a", "b", "c"]);
        for number in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&n| n < KILLS)
        {
            let found = outcome(&kill_and_resume(number, length));
            assert!(
                found == expected,
                "kill {number} left\n{found}\nand not\n{expected}"
            );
        }
    };
    thread::scope(|scope| {
        for _ in 0..SIDE_BY_SIDE {
            scope.spawn(series);
        }
    });
}
