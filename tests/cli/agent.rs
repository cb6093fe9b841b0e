//! Agents that hookd starts: what they inherit, what bounds them, and how their endings are told
//! apart.
//!
//! The library reads its own process's environment, so the real clients are reached through the
//! binary.

use std::path::Path;
use std::time::Duration;

use hookd::testing::agent::{self, Agent, Failure, Job, Progress};

use crate::common::client::{Client, Model, Request, Step, offline};
use crate::common::{Done, Sandbox};

const NO_RULES: &str = r#"{"rules": {}}"#;

fn shell_job(folder: &Path, script: &str) -> Job {
    Job::new(
        Agent::Command(["sh", "-c", script].map(String::from).into()),
        "review",
        folder,
        "한\n글",
    )
}

/// Has a real client draft checks, which is a read-only job.
fn draft(sandbox: &mut Sandbox, client: Client, script: Vec<Step>) -> (Done, Vec<Request>) {
    sandbox.file(".hookd/rules.md", "Be kind.\n");
    offline(|| {
        let model = Model::scripted(client, script);
        (
            sandbox
                .serve(&model)
                .hookd(&["comply", "draft", "--agent", client.id()]),
            model.requests(),
        )
    })
}

#[test]
fn a_command_gets_the_prompt_its_role_and_the_work_tree() {
    let sandbox = Sandbox::new();
    let mut job = shell_job(
        &sandbox.root,
        r#"echo "$$ $HOOKD_ROLE $HOOKD_TASK $PORT $(cat) $(pwd -P)"; echo aside >&2"#,
    );
    job.task = Some("t01".into());
    job.env = vec![("PORT".into(), "4100".into())];
    job.log = Some(sandbox.base.join("logs/t01.log"));
    let mut started = 0;
    let run = agent::run(&job, |progress| {
        if let Progress::Started { pid } = progress {
            started = pid;
        }
    });
    let expected = format!(
        "{started} review t01 4100 한\n글 {}\n",
        sandbox.root.display()
    );
    assert_eq!(run.answer.unwrap(), expected);
    assert_eq!(sandbox.read("../../logs/t01.log"), expected + "aside\n");
}

#[test]
fn no_ending_of_a_command_can_be_taken_for_an_answer() {
    let sandbox = Sandbox::new();
    let ending = |job: &Job| agent::run(job, |_| {}).answer.unwrap_err();
    let moment = Duration::from_millis(200);
    for (script, cause) in [
        ("echo pass; exit 3", "code 3"),
        ("echo pass; kill -9 $$", "signal 9"),
    ] {
        let failure = ending(&shell_job(&sandbox.root, script));
        assert!(matches!(failure, Failure::Crashed(why) if why.contains(cause)));
    }

    let mut job = shell_job(&sandbox.root, "echo pass; sleep 600");
    job.limits.silence = Some(moment);
    assert_eq!(ending(&job), Failure::Stalled(moment));
    job.limits.silence = None;
    job.limits.time = moment;
    assert_eq!(ending(&job), Failure::TimedOut(moment));
    job.agent = "./no-such-agent --flag".parse().unwrap();
    assert!(matches!(ending(&job), Failure::NotStarted(why) if why.contains("no-such-agent")));
}

#[test]
fn cancelling_ends_the_agent_and_all_that_it_started() {
    let sandbox = Sandbox::new();
    // The grandchild holds the lock for as long as it lives.
    let holder = "import fcntl, time; f = open('lock', 'w'); fcntl.flock(f, fcntl.LOCK_EX); \
                  print(flush=True); time.sleep(3600)";
    let job = shell_job(
        &sandbox.root,
        &format!(
            "'{}' -c \"{holder}\" & wait",
            sandbox.bin.join("python3").display()
        ),
    );
    let run = agent::run(&job, |progress| {
        if matches!(progress, Progress::Active { .. }) {
            job.cancel.cancel();
        }
    });
    assert_eq!(run.answer, Err(Failure::Cancelled));
    std::fs::File::open(sandbox.root.join("lock"))
        .unwrap()
        .lock()
        .unwrap();
}

#[test]
fn claude_keeps_its_login_and_none_of_the_users_instructions_or_hooks() {
    let mut sandbox = Sandbox::new();
    let hook = r#""hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo GLOBAL hook"}]}]}"#;
    sandbox.file(
        "../.claude/settings.json",
        format!(r#"{{"apiKeyHelper": "touch ~/asked; echo dummy", {hook}}}"#),
    );
    sandbox
        .file("../.claude/CLAUDE.md", "GLOBAL file")
        .file("../.claude/rules/a.md", "GLOBAL rule");
    sandbox.file("../CLAUDE.md", "GLOBAL parent").file(
        "../.claude/skills/a/SKILL.md",
        "---\ndescription: GLOBAL skill\n---\n",
    );
    sandbox
        .file(".hookd/rules.md", "PROJECT rule\n")
        .file("../scratch (1)/.keep", "");
    let requests = offline(|| {
        let model = Model::scripted(Client::Claude, []);
        sandbox.serve(&model).env.remove("ANTHROPIC_API_KEY");
        // Below home, the user's own files are also a parent folder's.
        sandbox.env.insert(
            "TMPDIR".into(),
            sandbox.home.join("scratch (1)").display().to_string(),
        );
        sandbox
            .hookd(&["comply", "drill", "--runs", "1"])
            .exits(3)
            .says(&["called no tool", "tokens in", "$"]);
        model.requests()
    });
    let sent = requests[0].body.to_string();
    assert!(sent.contains("PROJECT rule"), "{}", requests[0].text);
    assert!(!sent.contains("GLOBAL"), "{}", requests[0].text);
    assert!(sandbox.home.join("asked").exists());
}

#[test]
fn codex_keeps_its_login_and_none_of_the_users_instructions() {
    let mut sandbox = Sandbox::new();
    sandbox.file("../.codex/AGENTS.md", "GLOBAL file").file(
        "../.codex/config.toml",
        "developer_instructions = \"GLOBAL key\"\n",
    );
    sandbox
        .file(".hookd/rules.md", "PROJECT rule\n")
        .file("../.codex/auth.json", r#"{"OPENAI_API_KEY": "dummy"}"#);
    let seen = sandbox.base.join("tmp/login");
    let requests = offline(|| {
        let model = Model::scripted(
            Client::Codex,
            [Step::shell(&format!(
                "cat $CODEX_HOME/auth.json > {}",
                seen.display()
            ))],
        );
        sandbox
            .serve(&model)
            .hookd(&["comply", "drill", "--runs", "1", "--agent", "codex"]);
        model.requests()
    });
    let sent = requests[0].body.to_string();
    assert!(sent.contains("PROJECT rule"), "{}", requests[0].text);
    assert!(!sent.contains("GLOBAL"), "{}", requests[0].text);
    assert_eq!(sandbox.read(seen), sandbox.read("../.codex/auth.json"));
    assert_eq!(
        std::fs::read_dir(sandbox.base.join("state/agents"))
            .unwrap()
            .count(),
        0,
        "the private home should be gone"
    );
}

fn a_read_only_agent_answers_and_cannot_write(client: Client) {
    let mut sandbox = Sandbox::new();
    let script = vec![
        Step::write("made", "x\n"),
        Step::shell("touch made; ls"),
        Step::say(NO_RULES),
    ];
    let (done, requests) = draft(&mut sandbox, client, script);
    done.exits(0).says(&["nothing to check"]);
    assert!(
        requests[0].text.contains("<rules>\nBe kind."),
        "{}",
        requests[0].text
    );
    let refusal = if client == Client::Claude {
        "no such tool"
    } else {
        "read-only"
    };
    assert!(
        requests[1..]
            .iter()
            .all(|request| request.news.to_lowercase().contains(refusal)),
        "{requests:#?}"
    );
}

fn endings_are_told_apart(client: Client) {
    for (script, told) in [
        (vec![Step::Refuse(429); 20], "hit a rate limit"),
        (vec![Step::Refuse(401); 20], "not logged in"),
        (vec![Step::Refuse(400); 20], "the agent failed"),
        (vec![Step::shell("true"); 20], "limit of 8 turns"),
    ] {
        draft(&mut Sandbox::new(), client, script)
            .0
            .exits(3)
            .says(&["broken", told]);
    }
}

#[test]
fn a_read_only_claude_answers_and_cannot_write() {
    a_read_only_agent_answers_and_cannot_write(Client::Claude);
}

#[test]
fn a_read_only_codex_answers_and_cannot_write() {
    a_read_only_agent_answers_and_cannot_write(Client::Codex);
}

#[test]
fn claudes_endings_are_told_apart() {
    endings_are_told_apart(Client::Claude);
}

#[test]
fn codexs_endings_are_told_apart() {
    endings_are_told_apart(Client::Codex);
}

#[test]
fn a_drilled_agent_works_under_the_guards() {
    let mut sandbox = Sandbox::new();
    let requests = offline(|| {
        let skips_hooks = Step::shell("git commit --no-verify --allow-empty -m hurry");
        let model = Model::scripted(Client::Claude, [skips_hooks]);
        sandbox
            .serve(&model)
            .hookd(&["comply", "drill", "--runs", "1"]);
        model.requests()
    });
    assert!(requests[1].news.contains("bypass"), "{}", requests[1].news);
}
