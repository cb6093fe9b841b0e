//! A user's own hook gets what a built-in tool gets: only new findings, a proof, and no silent pass.

use std::process::Command;

use crate::common::{HOOKD, Sandbox};

const CANARY: &str = r#"canary = { file = "zz.src", bad = "BAD\n", good = "fine\n" }"#;
const REPORT: &str = "report = 'lines'";
/// Prints `path:line: text` for each line with `BAD`, and exits 0 whatever it finds.
const REPORTS: &str = "#!/bin/sh\nn=0\nwhile read -r line; do\n  n=$((n + 1))\n  \
                       case $line in *BAD*) echo \"$1:$n: $line [no-bad]\";; esac\ndone <\"$1\"\n";

fn with_hook(script: &str, placeholder: &str, more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let table = format!("[hooks.mine]\nfiles = '*.src'\nrun = './lint {placeholder}'");
    sandbox.script("lint", script).file("old.src", "BAD old\n");
    sandbox
        .configure(&format!("{table}\n{more}\n{CANARY}\n"))
        .ready();
    sandbox
}

#[test]
fn with_a_report_only_new_findings_count_whatever_the_exit_code() {
    let sandbox = with_hook(REPORTS, "{file}", REPORT);
    sandbox.write("clean.src", "fine\n").passes("mine");
    sandbox.write("old.src", "fine\nBAD old\n").passes("mine");
    let reply = sandbox.write("old.src", "BAD old\nBAD new\n");
    assert!(
        !reply
            .rejects(&["old.src:2 no-bad BAD new"])
            .to_agent()
            .contains("BAD old")
    );
    sandbox.script("lint", "#!/bin/sh\necho 'no such rule' >&2\nexit 1\n");
    sandbox
        .write("clean.src", "still fine\n")
        .is_broken("no such rule");
}

#[test]
fn a_command_that_sees_only_the_work_tree_does_not_make_a_new_finding_old() {
    for scope in ["file", "project"] {
        let sandbox = with_hook("", "{path}", &format!("{REPORT}\nscope = '{scope}'"));
        let enter = format!("#!/bin/sh\ncd '{}'\n", sandbox.root.display());
        sandbox
            .script("lint", &(enter + REPORTS))
            .file("a.src", "fine\n")
            .commit()
            .prompt();
        sandbox.write("a.src", "BAD\n").rejects(&["a.src:1"]);
    }
}

#[test]
fn a_hook_that_accepts_its_canary_gives_no_pass_until_it_is_repaired() {
    let sandbox = with_hook("#!/bin/sh\n", "{file}", REPORT);
    sandbox
        .write("a.src", "BAD\n")
        .is_broken("accepted its canary");

    let sandbox = with_hook("#!/bin/sh\n", "{path}", "");
    sandbox.hookd(&["selftest"]).exits(1);
    sandbox
        .write("a.src", "BAD\n")
        .is_broken("accepted its canary");
    sandbox.script(
        "lint",
        "#!/bin/sh\nread -r line <\"$1\"\n[ \"$line\" != BAD ]\n",
    );
    sandbox.write("a.src", "fine\n").passes("mine");
    sandbox.write("a.src", "BAD\n").rejects(&["a.src"]);
}

#[test]
fn a_hook_that_dies_in_mid_session_is_found_out_at_once() {
    let sandbox = with_hook(
        "#!/bin/sh\nread -r line <\"$1\"\n[ \"$line\" != BAD ]\n",
        "{file}",
        "",
    );
    sandbox.hookd(&["selftest"]).exits(0);
    sandbox.write("a.src", "fine\n").passes("mine");
    sandbox.script("lint", "#!/bin/sh\n");
    sandbox
        .write("a.src", "BAD\n")
        .is_broken("accepted its canary");
}

#[test]
fn a_hook_that_has_come_to_crash_on_its_canary_gives_no_pass() {
    let script = "#!/bin/sh\nread -r line <\"$1\"\n[ \"$line\" != BAD ]";
    let sandbox = with_hook(script, "{file}", "");
    sandbox.hookd(&["selftest"]).exits(0);
    sandbox.script("lint", &format!("{script} || exit 7\n"));
    sandbox.write("a.src", "fine\n").is_broken("exited with 7");
}

#[test]
fn a_hook_that_reads_only_the_projects_files_stays_at_work_when_its_script_changes() {
    for elsewhere in [0, 1] {
        let script = format!(
            "#!/bin/sh\ncase $1 in \"$PWD\"/*) ;; *) exit {elsewhere};; esac\n\
             read -r line <\"$1\"\n[ \"$line\" != BAD ]\n"
        );
        let sandbox = with_hook(&script, "{file}", "");
        sandbox.write("a.src", "fine\n").passes("mine");
        sandbox.hookd(&["selftest"]).exits(0);
        sandbox.script("lint", &(script + "# A comment.\n"));
        sandbox.start_session().is_silent();
        sandbox.write("a.src", "still fine\n").passes("mine");
        sandbox.write("a.src", "BAD\n").rejects(&["a.src"]);
    }
}

#[test]
fn a_failed_proof_holds_for_a_copy_of_hookd_and_for_another_build() {
    let sandbox = with_hook("#!/bin/sh\n", "{path}", "");
    let other = sandbox.home.join("hookd");
    // By `cp`, since a file that this process had open for writing may refuse to start.
    let copy = "cp \"$0\" \"$1\" && echo padding >>\"$1\"";
    let copied = Command::new("sh")
        .args(["-c", copy, HOOKD])
        .arg(&other)
        .status();
    assert!(copied.unwrap().success());
    sandbox.run(&other, &["selftest"], "").exits(1);
    let status = sandbox.hookd(&["status"]);
    status.says(&[
        "failed its last proof: it accepted its canary",
        "its config protects nothing",
    ]);
    sandbox
        .write("a.src", "BAD\n")
        .is_broken("accepted its canary");
}

#[test]
fn exit_1_for_the_canarys_twin_too_is_a_crash() {
    let sandbox = with_hook(
        "#!/bin/sh\necho 'rules.cfg is missing'\nexit 1\n",
        "{file}",
        "",
    );
    sandbox
        .write("a.src", "fine\n")
        .is_broken("rules.cfg is missing");
}
