//! `hookd plan`: the stages, additions, and the check of a plan.

use crate::common::Sandbox;
use crate::common::plans::{KEY, task_text};

/// Each stage writes its file with the names of those it could see, and tries to write elsewhere
/// too.
const STAGES: &str = r#"
intake*) echo "saw:" plan/*.md > plan/INTAKE.md; echo stray > verify.sh
         echo early > plan/PRD.md; echo ACCOUNT;;
requirements*) echo "saw:" plan/*.md > plan/PRD.md; echo rewritten > plan/INTAKE.md;;
technology*) echo "saw:" plan/*.md > plan/TRD.md;;
architecture*) echo "saw:" plan/*.md > plan/ARCHITECTURE.md;;
tasks*) cat ~/task.md > plan/tasks/a.md;;"#;

fn unplanned() -> Sandbox {
    let sandbox = Sandbox::planned(&[], "");
    sandbox.crew(STAGES).file("../task.md", task_text("a", ""));
    sandbox
}

#[test]
fn each_stage_sees_only_the_earlier_files_and_stops_for_review() {
    let sandbox = unplanned();
    sandbox
        .hookd(&["plan", "new", "장보기 list"])
        .exits(0)
        .says(&["Wrote plan/INTAKE.md", "next stage"]);
    assert_eq!(
        sandbox.git(&["status", "--porcelain", "-uall"]),
        "?? plan/INTAKE.md\n"
    );
    assert!(sandbox.read("plan/INTAKE.md").contains("장보기 list"));

    sandbox
        .file("plan/INTAKE.md", "corrected\n")
        .hookd(&["plan", "new"])
        .exits(0)
        .says(&["Wrote plan/PRD.md"]);
    assert_eq!(sandbox.read("plan/PRD.md"), "saw: plan/INTAKE.md\n");
    assert_eq!(sandbox.read("plan/INTAKE.md"), "corrected\n");
    assert!(!sandbox.prompts("requirements", "")[0].contains("ACCOUNT"));

    sandbox
        .hookd(&["plan", "new", "--yes"])
        .exits(0)
        .says(&["Ready for `hookd loop run`: 1 task", "too-small"]);
    assert_eq!(
        sandbox.read("plan/ARCHITECTURE.md"),
        "saw: plan/INTAKE.md plan/PRD.md plan/TRD.md\n"
    );
    sandbox
        .hookd(&["plan", "new", "another"])
        .exits(3)
        .says(&["nothing is overwritten", "hookd plan add"]);
}

#[test]
fn a_person_starts_at_any_stage_with_their_own_document() {
    let sandbox = unplanned();
    sandbox
        .hookd(&["plan", "new"])
        .exits(3)
        .says(&["nothing to plan from"]);
    sandbox
        .hookd(&["plan", "new", "--doc", "spec.md"])
        .exits(3)
        .says(&["spec.md", "missing"]);
    sandbox
        .file("spec.md", "MY SPEC\n")
        .hookd(&["plan", "new", "--from", "tasks", "--doc", "spec.md"])
        .exits(0);
    assert!(sandbox.prompts("tasks", "")[0].contains("MY SPEC"));
    assert!(sandbox.prompts("intake", "").is_empty());
}

#[test]
fn a_stage_that_fails_or_writes_nothing_could_not_run() {
    let sandbox = unplanned();
    for (case, told) in [
        ("echo How can I help", "wrote nothing"),
        ("echo half > plan/INTAKE.md; exit 7", "code 7"),
    ] {
        sandbox
            .crew(&format!("intake*) {case};;"))
            .hookd(&["plan", "new", "an idea"])
            .exits(3)
            .says(&[told]);
        assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn a_planner_is_shown_the_flaws_in_its_tasks() {
    let sandbox = unplanned();
    sandbox.file("../flawed.md", task_text("a", "needs: [zz]"));
    sandbox.crew(&format!(
        "'tasks  1') cat ~/flawed.md > plan/tasks/a.md;;{STAGES}"
    ));
    sandbox
        .hookd(&["plan", "new", "an idea", "--from", "tasks"])
        .exits(0);
    assert!(sandbox.prompts("tasks", "")[1].contains("there is no task `zz`"));
}

#[test]
fn an_addition_brings_new_tasks_and_loses_nothing() {
    let sandbox = Sandbox::planned(&[("a", "")], "");
    sandbox.file("plan/PRD.md", "My own line\n");
    sandbox.crew(
        "*) cat ~/$HOOKD_ROLE.md > plan/tasks/$HOOKD_ROLE.md; echo x > plan/tasks/a.md; echo More \
         > plan/PRD.md;;",
    );
    for (kind, words) in [
        ("feature", &["dark", "mode"][..]),
        ("bug", &["bug", "dark mode"]),
        ("refactor", &["refactor", "dark mode"]),
        ("adopt", &["adopt", "dark mode"]),
    ] {
        sandbox.file(format!("../{kind}.md"), task_text(kind, "phase: 2"));
        sandbox
            .hookd(&[&["plan", "add"], words].concat())
            .exits(0)
            .says(&[&format!("plan/tasks/{kind}.md")]);
        assert!(sandbox.prompts(kind, "")[0].contains("dark mode"));
    }
    assert_eq!(sandbox.read("plan/tasks/a.md"), task_text("a", ""));
    let requirements = sandbox.read("plan/PRD.md");
    assert!(requirements.contains("My own line"), "{requirements}");
    assert!(requirements.contains("More"), "{requirements}");
    sandbox
        .hookd(&["plan", "add", "bug"])
        .exits(2)
        .says(&["say what to add"]);
}

#[test]
fn a_sound_plan_is_drawn_and_its_commands_leave_no_trace() {
    let littering = "verify: [[sh, -c, 'touch litter; exit 1']]";
    let sandbox = Sandbox::planned(
        &[("a", ""), ("b", littering), ("c", "phase: 2\nneeds: [a]")],
        "",
    );
    // Finished work that is not committed is not what a task starts from.
    sandbox.file("a.txt", "done\n");
    sandbox
        .hookd(&["plan", "check"])
        .exits(0)
        .says(&["3 tasks in 2 phases, 3 to do, up to 2 at once"]);
    assert!(sandbox.read("plan/DAG.md").contains("n1 --> n3"));
    assert_eq!(
        sandbox.git(&["status", "--porcelain"]),
        "?? a.txt\n?? plan/DAG.md\n"
    );
    assert_eq!(sandbox.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn each_flaw_is_named_and_keeps_a_loop_from_starting() {
    let flaws = [
        ("a", "needs: [a]", "cycle"),
        ("b", "needs: [zz]", "unknown-need"),
        ("c", "verify: [git --version]", "cannot-fail"),
        ("d", "verify: [sh absent.sh]", "undecidable"),
        ("e", "files: [e.txt, verify.sh]", "self-judging"),
        ("f", "files: []", "no-boundary"),
        ("g", "refactor: true", "red-before-refactor"),
        ("h", "", "stale"),
    ];
    let sandbox = Sandbox::planned(&flaws.map(|(id, front, _)| (id, front)), "");
    sandbox
        .file("plan/tasks/h.md", task_text("h", "") + "See FR-9.\n")
        .file("CLAUDE.md", "A rule.\n".repeat(1001));
    sandbox.file("plan/PRD.md", "FR-1 Lists.\n\nOQ-1: which database?\n");
    let done = sandbox.hookd(&["plan", "check"]);
    let by_task = flaws.map(|(id, _, rule)| (format!("tasks/{id}.md"), rule));
    for (file, rule) in by_task.into_iter().chain([
        ("PRD.md:3".into(), "open-question"),
        ("CLAUDE.md".into(), "bloat"),
    ]) {
        let is_it =
            |line: &str| line.starts_with("error:") && line.contains(&file) && line.contains(rule);
        assert!(
            done.exits(1).stdout.lines().any(is_it),
            "{file} {rule}\n{}",
            done.stdout
        );
    }
    sandbox.run_loop().exits(3).says(&["Not ready for a loop"]);
    assert!(sandbox.prompts("implement", "h").is_empty());
}

#[test]
fn a_task_under_another_ending_is_never_left_out_in_silence() {
    let sandbox = Sandbox::planned(&[("a", "")], "");
    sandbox
        .file("plan/tasks/notes.txt", "Ask about taxes.\n")
        .hookd(&["plan", "check"])
        .exits(0);
    sandbox.file("plan/tasks/b.md.txt", sandbox.read("plan/tasks/a.md"));
    sandbox
        .hookd(&["plan", "check"])
        .exits(1)
        .says(&["b.md.txt", "end its name in `.md`"]);
}

#[test]
fn a_command_that_did_not_run_was_not_seen_to_fail() {
    let sandbox = Sandbox::planned(&[("a", "verify: [no-such-runner]")], "");
    sandbox
        .hookd(&["plan", "check"])
        .exits(3)
        .says(&["no-such-runner", "Not fully checked"]);
    sandbox
        .task("a", "")
        .configure_loop("setup = ['sh', '-c', 'exit 4']");
    sandbox
        .hookd(&["plan", "check"])
        .exits(3)
        .says(&["the set-up failed"]);
    sandbox
        .configure_loop("max-tiem = '1h'")
        .hookd(&["plan", "check"])
        .exits(3)
        .says(&["max-time"]);
    sandbox
        .remove("plan")
        .hookd(&["plan", "check"])
        .exits(3)
        .says(&["there are no tasks"]);
}

#[test]
fn a_document_keeps_its_encoding_or_is_refused_by_name() {
    let sandbox = Sandbox::planned(&[("a", "")], "");
    sandbox.file("../task.md", task_text("a", ""));
    sandbox.crew("*) cat ~/task.md > plan/tasks/t$n.md; echo More >> plan/PRD.md;;");
    let add = |requirements: &[u8]| {
        let done = sandbox
            .file("plan/PRD.md", requirements)
            .hookd(&["plan", "add", "more"]);
        let now = std::fs::read(sandbox.root.join("plan/PRD.md")).unwrap();
        assert!(now.starts_with(requirements), "{now:?}");
        done
    };
    add(b"caf\xe9\n").exits(3).says(&["PRD.md` is not UTF-8"]);
    add(b"\xef\xbb\xbfMine\r\n").exits(0);
    assert!(sandbox.read("plan/PRD.md").ends_with("More\n"));
    add(b"\xff\xfeM\0\n\0").exits(0).says(&["plan/PRD.md.new"]);
}

#[test]
fn a_planner_gets_no_credential_file() {
    let sandbox = unplanned();
    sandbox.file(".env.local", format!("PAY_KEY={KEY}\n"));
    sandbox.crew("intake*) ls -a > plan/INTAKE.md;;");
    let with_document = ["plan", "new", "--doc", ".env.local"];
    sandbox
        .hookd(&with_document)
        .exits(3)
        .says(&["holds credentials"]);
    sandbox.hookd(&["plan", "new", "an idea"]).exits(0);
    assert!(!sandbox.read("plan/INTAKE.md").contains(".env.local"));
    assert!(!sandbox.git_objects().contains(KEY));
}

#[test]
fn a_task_that_is_a_pipe_or_not_text_is_named() {
    let sandbox = Sandbox::planned(&[("a", "")], "");
    sandbox.file(
        "plan/tasks/b.md",
        [task_text("b", "").as_bytes(), b"caf\xe9"].concat(),
    );
    sandbox
        .run(
            crate::common::tools::system("mkfifo"),
            &["plan/tasks/c.md"],
            "",
        )
        .exits(0);
    let done = sandbox.hookd(&["plan", "check"]);
    done.exits(1)
        .says(&["b.md` is not UTF-8", "c.md` is not a regular file"]);
}
