//! The config's files and variables, `hookd profile` and `hookd status`.

use crate::common::Sandbox;

#[test]
fn each_layer_overrides_the_one_before() {
    let mut sandbox = Sandbox::new();
    let profile = |sandbox: &Sandbox| {
        sandbox
            .hookd(&["profile"])
            .exits(0)
            .stdout
            .trim()
            .to_owned()
    };
    assert_eq!(profile(&sandbox), "standard");
    sandbox.file(
        "../.config/hookd/config.toml",
        "profile = 'mine'\n[profiles.mine]\nstrength = 'minimal'\n",
    );
    assert_eq!(profile(&sandbox), "mine");
    sandbox.hookd(&["profile", "STRICT"]).exits(0);
    assert_eq!(profile(&sandbox), "strict");
    sandbox.hookd(&["profile", "minimal", "--local"]).exits(0);
    assert_eq!(profile(&sandbox), "minimal");
    sandbox
        .env
        .insert("HOOKD_PROFILE".into(), "Standard".into());
    assert_eq!(profile(&sandbox), "standard");
    sandbox
        .hookd(&["profile", "mine"])
        .exits(0)
        .says(&["HOOKD_PROFILE overrides it"]);
    assert!(
        !sandbox
            .git(&["status", "--porcelain", "-uall"])
            .contains("local.toml")
    );
}

#[test]
fn a_profile_is_not_set_over_a_mistake() {
    let sandbox = Sandbox::new();
    sandbox
        .hookd(&["profile", "stirct"])
        .exits(2)
        .says(&["did you mean `strict`?"]);
    sandbox
        .configure("enable = [")
        .hookd(&["profile", "strict"])
        .exits(3)
        .says(&["config.toml", "line 1"]);
    assert_eq!(sandbox.read(".hookd/config.toml"), "enable = [");
}

#[test]
fn a_mistake_is_told_in_full_once_and_the_checks_go_on() {
    let sandbox = Sandbox::new();
    sandbox.ready().configure("\ndisable = ['eslnit']\n");
    insta::assert_snapshot!(sandbox.prompt().proceeds().to_user(), @r"
    hookd: .hookd/config.toml:2: unknown hook `eslnit` (did you mean `eslint`?)
    Only that is ignored, and the hooks go on running. `hookd status` shows what is on.
    ");
    assert_eq!(
        sandbox
            .write("a.json", "{")
            .rejects(&["a.json"])
            .tells_user(&["eslnit"])
            .to_user()
            .lines()
            .count(),
        1
    );
    sandbox.hookd(&["selftest"]).exits(1).says(&["eslnit"]);
}

#[test]
fn a_config_saved_by_windows_is_read() {
    let text = "\u{feff}profile = \"strict\"\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let done = Sandbox::new()
            .file(".hookd/config.toml", bytes)
            .hookd(&["profile"]);
        assert_eq!(done.stdout.as_str(), "strict\n");
        assert_eq!(done.stderr.as_str(), "");
    }
}

#[test]
fn status_says_what_is_on_why_and_when_it_was_heard_and_proven() {
    let sandbox = Sandbox::new();
    sandbox
        .configure("disable = ['bypass']\n")
        .file("a.rb", "1\n")
        .ready()
        .hookd(&["selftest"])
        .exits(0);
    let shown = sandbox
        .hookd(&["status"])
        .exits(0)
        .stdout
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    for line in [
        "syntax on from minimal proven",
        "bypass off by .hookd/config.toml",
        "gate off needs strict",
        "Stop never",
        "Nothing checks Ruby",
    ] {
        assert!(shown.contains(line), "no {line:?} in {shown}");
    }
    let status = sandbox.hookd(&["status", "--json"]).json();
    assert_eq!(status["profile"], "standard");
    assert_eq!(status["events"][0]["event"], "UserPromptSubmit");
}

#[test]
fn status_warns_when_commits_keep_coming_and_hookd_hears_nothing() {
    let mut sandbox = Sandbox::new();
    assert_eq!(
        sandbox.ready().hookd(&["status", "--json"]).json()["warnings"],
        serde_json::json!([])
    );
    sandbox
        .env
        .insert("GIT_COMMITTER_DATE".into(), "2090-01-01T00:00:00Z".into());
    sandbox
        .commit()
        .commit()
        .commit()
        .hookd(&["status"])
        .says(&["3 commits made here since hookd last heard"]);
}

#[test]
fn status_warns_when_one_event_is_dead_while_others_arrive() {
    let sandbox = Sandbox::new();
    sandbox.ready();
    for _ in 0..4 {
        sandbox.prompt();
    }
    sandbox
        .hookd(&["status"])
        .says(&["5 prompts since hookd last heard a turn end"]);
}
