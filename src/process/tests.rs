//! Real processes that end in each of the ways that matter.

use std::time::Instant;

use super::*;

const PATIENT: Duration = Duration::from_mins(1);

fn sh(script: &str) -> Command {
    Command::new("sh").args(["-c", script])
}

/// Waits for a process to be gone. One that is dead but not yet reaped counts.
fn assert_ends(id: &str) {
    let alive = || {
        let state = Command::new("ps")
            .args(["-o", "stat=", "-p", id.trim()])
            .run(PATIENT)
            .unwrap();
        state.code == 0 && !state.text().trim().starts_with('Z')
    };
    let start = Instant::now();
    while alive() {
        assert!(
            start.elapsed() < PATIENT,
            "process {id} should have been ended"
        );
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn an_exit_code_and_both_streams_come_back() {
    let output = sh("cat; echo two >&2; exit 3")
        .stdin("one\n")
        .run(PATIENT)
        .unwrap();
    assert_eq!(output.code, 3);
    assert_eq!(output.text().as_str(), "one\ntwo");
}

#[test]
fn each_way_of_not_running_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("script");
    std::fs::write(&script, "#!/no/such/interpreter\n").unwrap();
    std::fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let why = |command: Command, timeout| command.run(timeout).unwrap_err().why;
    assert!(matches!(
        why(Command::new("no-such-program"), PATIENT),
        Why::Missing
    ));
    assert!(matches!(
        why(Command::new(script), PATIENT),
        Why::DidNotStart(_)
    ));
    assert!(matches!(why(sh("kill -9 $$"), PATIENT), Why::Killed(_)));
    assert!(matches!(
        why(
            sh("trap 'exit 0' TERM; sleep 600"),
            Duration::from_millis(50)
        ),
        Why::TimedOut(_)
    ));
}

#[test]
fn ending_a_process_ends_its_children_even_those_that_left_its_group() {
    let folder = tempfile::tempdir().unwrap();
    let leave = if cfg!(target_os = "linux") {
        "setsid"
    } else {
        ""
    };
    let script = format!(
        "trap '' TERM; sleep 600 & echo $!; {leave} sh -c 'echo $$; : >ready; exec sleep 600' & \
         wait"
    );
    let mut running = sh(&script).cwd(folder.path()).spawn().unwrap();
    while !folder.path().join("ready").exists() {
        assert!(running.wait(Duration::from_millis(10)).is_none());
    }
    let printed = String::from_utf8(running.end(Why::TimedOut(PATIENT)).stdout).unwrap();
    assert_eq!(printed.lines().count(), 2);
    printed.lines().for_each(assert_ends);
}

#[test]
fn a_child_that_holds_the_pipes_does_not_hold_the_answer() {
    let output = sh("sleep 600 & echo $!").run(PATIENT).unwrap();
    assert_eq!(output.code, 0);
    assert_ends(&output.text());
}

#[test]
fn output_is_bounded_and_keeps_both_ends() {
    let output = sh("echo first; yes | head -c 1000000; echo last")
        .limit(1000)
        .run(PATIENT)
        .unwrap();
    let text = output.text();
    assert!(output.truncated);
    assert!(text.len() < 1100);
    assert!(text.starts_with("first"));
    assert!(text.ends_with("last"));
}

#[test]
fn keys_are_told_from_settings() {
    for name in [
        "ANTHROPIC_API_KEY",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "GH_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
        "mock_api_key",
    ] {
        assert!(is_key(name), "{name}");
    }
    for name in [
        "PATH",
        "CLAUDE_PROJECT_DIR",
        "NODE_OPTIONS",
        "GITHUB_ACTIONS",
    ] {
        assert!(!is_key(name), "{name}");
    }
}
