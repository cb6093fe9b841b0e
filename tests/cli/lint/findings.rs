//! Which findings reach the agent, and when. ruff stands for every linter, being the quickest.

use super::{BAD_PY, count_ruff_runs};
use crate::common::Sandbox;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .with_ruff()
        .file("src/old.py", "a = old_name\r\nb = 1\r\nc = 2\r\n");
    sandbox
}

#[test]
fn a_new_finding_is_repeated_until_it_is_fixed_and_an_old_one_never_told() {
    let sandbox = project();
    sandbox
        .ready()
        .write("src/old.py", "b = 1\nc = 2\na = old_name\n")
        .passes("ruff");
    insta::assert_snapshot!(sandbox.edit("src/old.py", "b = 1", "b = new_name").rejects(&[]).to_agent(), @r"
    hookd: ruff found 1 problem:
    src/old.py:1:5 F821 Undefined name `new_name`
    This is new in this turn. Fix the code; do not suppress the rule.
    ");
    sandbox
        .edit("src/old.py", "c = 2", "c = 3")
        .rejects(&["new_name"]);
    sandbox.edit("src/old.py", "new_name", "4").passes("ruff");
}

#[test]
fn old_findings_follow_a_renamed_file() {
    let sandbox = project();
    sandbox
        .ready()
        .shell("git mv src/old.py src/new.py", || {
            sandbox.git(&["mv", "src/old.py", "src/new.py"])
        })
        .passes("ruff");
    let reply = sandbox.edit("src/new.py", "b = 1", "b = 1\r\nd = new_name");
    assert!(!reply.rejects(&["new_name"]).to_agent().contains("old_name"));
}

#[test]
fn an_unused_name_waits_for_the_stop_unless_the_file_was_written_whole() {
    let sandbox = project();
    sandbox
        .ready()
        .edit("src/main.py", "a = 1", "import os\na = 1")
        .passes("ruff");
    sandbox
        .write("src/whole.py", "import sys\n")
        .rejects(&["F401"]);
    sandbox.stop().rejects(&["src/main.py:1:8 F401"]);
}

#[test]
fn conflict_markers_are_all_that_is_told_of_their_file() {
    let sandbox = project();
    let reply = sandbox.ready().write(
        "src/a.py",
        "<<<<<<< ours\na = 1\n=======\na = 2\n>>>>>>> theirs\n",
    );
    assert!(
        !reply
            .rejects(&["conflict"])
            .to_agent()
            .contains("invalid-syntax")
    );
}

#[test]
fn generated_files_are_skipped_but_a_header_added_in_the_turn_excuses_nothing() {
    let sandbox = project();
    let signed = format!("# @generated\n{BAD_PY}");
    sandbox.file("src/stubs.py", "# @generated\n").ready();
    sandbox.write("src/stubs.py", &signed).skips("ruff");
    let generate = || {
        sandbox.file("app/migrations/0001_initial.py", BAD_PY);
        sandbox.file("src/client.py", &signed)
    };
    sandbox.shell("python3 generate.py", generate).skips("ruff");
    let heredoc = format!("cat > src/here.py <<'EOF'\n{signed}EOF");
    sandbox
        .shell(&heredoc, || sandbox.file("src/here.py", &signed))
        .rejects(&["F821"]);
    for typed in ["src/main.py", "src/new.py", "app/migrations/0002_fill.py"] {
        sandbox.write(typed, &signed).rejects(&["F821"]);
    }
}

#[test]
fn many_files_take_few_runs() {
    let sandbox = project();
    let runs = count_ruff_runs(&sandbox, "0");
    let generate = || {
        (0..300).fold(sandbox.file("src/z.py", BAD_PY), |sandbox, n| {
            sandbox.file(format!("src/m{n}.py"), "a = 1\n")
        })
    };
    sandbox
        .ready()
        .shell("python3 generate.py", generate)
        .rejects(&["src/z.py"]);
    assert!(runs() < 30, "{} runs", runs());
}

#[test]
fn what_a_commands_deadline_leaves_out_is_checked_at_the_stop() {
    let sandbox = project();
    // The first batch takes three runs, with its proof, and so more than the third of the timeout that a command may
    // use.
    let runs = count_ruff_runs(&sandbox, "2");
    sandbox.configure("[hooks.ruff]\ntimeout = '15s'\n").ready();
    let generate = || {
        (0..40).fold(sandbox.file("src/z.py", BAD_PY), |sandbox, n| {
            sandbox.file(format!("src/m{n}.py"), "a = 1\n")
        })
    };
    assert!(
        sandbox
            .shell("python3 generate.py", generate)
            .proceeds()
            .to_agent()
            .contains("16 of them")
    );
    assert_eq!(runs(), 3);
    sandbox.stop().rejects(&["src/z.py"]);
}

#[test]
fn check_counts_every_finding_and_tells_found_from_could_not_run() {
    let mut sandbox = project();
    sandbox
        .file("dist/built.py", BAD_PY)
        .file("empty/.keep", "")
        .hookd(&["check", "src/main.py"])
        .exits(0);
    let all = sandbox.hookd(&["check"]);
    insta::assert_snapshot!(format!("{}{}", all.exits(1).stdout, all.stderr), @r"
    src/old.py:1:5 F821 Undefined name `old_name` [ruff]
    1 finding in 5 files given
    ");
    sandbox
        .hookd(&["check", "nothing.py"])
        .exits(3)
        .says(&["nothing.py"]);
    sandbox
        .hookd(&["check", "empty"])
        .exits(3)
        .says(&["Nothing was checked"]);
    sandbox.cwd = sandbox.root.join("src");
    sandbox
        .hookd(&["check", "old.py"])
        .exits(1)
        .says(&["src/old.py:1:5"]);
    sandbox
        .remove(".venv")
        .hookd(&["check", "main.py"])
        .exits(3)
        .says(&["ruff could not run", "pip install ruff"]);
}
