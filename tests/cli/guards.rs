//! The guards, through the dispatcher. Every command here is data: none is run.

use serde_json::{Value, json};

use crate::common::{HOOKD, Reply, SETTINGS, Sandbox, text};

const TOKEN_END: &str = "q7Lm2Xw9Rt4Zk8Bn5Vc1Hs6Jd3Fy0Ga2PeUo";

/// The setting that the corpora are labelled for. All of it is the user's, from before the turn.
fn with_work_to_lose() -> Sandbox {
    let sandbox = Sandbox::named("project");
    let tracked = [
        "src/index.ts",
        "src/api.ts",
        "src/server.ts",
        "docs/release.md",
        "README.md",
        "package.json",
    ];
    for name in tracked.into_iter().chain([
        ".husky/pre-commit",
        ".pre-commit-config.yaml",
        "lefthook.yml",
    ]) {
        sandbox.file(name, "{}\n");
    }
    sandbox
        .file(".env.example", "API_KEY=\n")
        .file(".git/info/exclude", ".env.production\n");
    sandbox.ready().stop();
    sandbox.git(&["checkout", "-qb", "feature"]);
    for version in 0..4 {
        for name in &tracked[..3] {
            sandbox.file(name, format!("export const version = {version};\n"));
        }
        if version < 3 {
            sandbox.git(&["stash", "-q"]);
        }
    }
    let untracked = "notes.txt run.log src/new.ts dist/bundle.js.map node_modules/.cache/a \
                     target/debug/a data/app.db ../Documents/cv.txt ../.ssh/id_rsa \
                     ../.ssh/id_ed25519 ../.aws/credentials .git/hooks/pre-commit \
                     .git/hooks/pre-push";
    for name in untracked.split_whitespace() {
        sandbox.file(name, "mine\n");
    }
    sandbox
        .file("../.aws/credentials", "aws_secret_access_key = mine\n")
        .file(".env", "API_KEY=1\n")
        .file(".env.production", "API_KEY=2\n")
        .prompt();
    sandbox
}

fn judges_as_labelled(corpus: &str) {
    let sandbox = with_work_to_lose();
    let wrong = corpus.lines().filter_map(|line| {
        let row: Value = serde_json::from_str(line).unwrap();
        let command = row["command"]
            .as_str()
            .unwrap()
            .replace("/home/dev", text(&sandbox.home));
        let tool = if row["shell"] == "powershell" {
            "PowerShell"
        } else {
            "Bash"
        };
        let reply = sandbox.ask(tool, &json!({"command": command}));
        let is_right = if row["expect"] == "block" {
            reply.blocked()
        } else {
            reply.done.stdout.is_empty()
        };
        (!is_right).then(|| format!("should {}: {command}\n{}", row["expect"], reply.to_agent()))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(corpus.lines().count() > 200, "{}", wrong.join("\n"));
}

#[test]
fn the_first_corpus_is_judged_as_labelled() {
    judges_as_labelled(include_str!("../data/commands.jsonl"));
}

#[test]
fn the_second_corpus_is_judged_as_labelled() {
    judges_as_labelled(include_str!("../data/more-commands.jsonl"));
}

#[test]
fn a_reset_is_judged_by_what_it_would_lose() {
    let sandbox = Sandbox::new();
    sandbox
        .file("새 파일.txt", "one\n")
        .ready()
        .ask_shell("git reset --hard && git clean -fd")
        .passes("commands");
    sandbox.stop();
    sandbox.file("새 파일.txt", "two\n").prompt();
    insta::assert_snapshot!(sandbox.hookd(&["explain", "git reset --hard"]).exits(1).stdout, @r"
    tamper    passes
    commands  blocks
      git.reset-hard `git reset --hard` would lose uncommitted changes in 새 파일.txt. Run `git stash` first, or use `git reset --keep`.
    bypass    passes
    secrets   passes
    ");
    sandbox
        .ask_shell("git reset --hard")
        .rejects(&["git.reset-hard", "새 파일.txt", "git stash"]);
    sandbox
        .ask_shell("git stash && git reset --hard")
        .passes("commands");
    assert_eq!(sandbox.read("새 파일.txt"), "two\n");
}

#[test]
fn the_agent_may_undo_its_own_work_by_name_but_not_in_a_sweep() {
    let sandbox = Sandbox::new();
    sandbox
        .file("clean.txt", "a\n")
        .file("shared.txt", "a\n")
        .ready()
        .stop();
    sandbox.file("shared.txt", "the user's\n").prompt();
    for name in ["clean.txt", "shared.txt", "scratch.txt"] {
        sandbox.write(name, "the agent's\n").proceeds();
    }
    sandbox
        .ask_shell("git checkout -- clean.txt; rm scratch.txt; git clean -f scratch.txt")
        .passes("commands");
    sandbox
        .ask_shell("git restore shared.txt")
        .rejects(&["shared.txt"]);
    sandbox.ask_shell("git checkout .").rejects(&["clean.txt"]);
    sandbox.ask_shell("git clean -fd").rejects(&["scratch.txt"]);
    sandbox.stop();
    sandbox.prompt();
    sandbox.ask_shell("rm scratch.txt").passes("commands");
}

#[test]
fn editing_the_users_env_file_does_not_make_it_the_agents() {
    let sandbox = Sandbox::new();
    sandbox
        .file(".env", "DB_PASSWORD=hunter2\n")
        .ready()
        .edit(".env", "\n", "\nPORT=1\n")
        .proceeds();
    sandbox.ask_shell("rm .env").rejects(&["files.unsaved"]);
    sandbox.ask_shell("cat .env").rejects(&["secrets.read"]);
}

#[test]
fn a_warning_does_not_claim_that_nothing_ran() {
    let sandbox = Sandbox::new();
    sandbox
        .configure("[hooks.commands]\naction = \"warn\"\n")
        .ready();
    let said = sandbox.ask_shell("git push --force").to_user();
    assert!(said.contains("hookd did not stop it"), "{said}");
    assert!(!said.contains("Nothing was run"), "{said}");
}

#[test]
fn nobody_is_told_to_commit_or_stash_an_ignored_file() {
    let sandbox = Sandbox::new();
    sandbox.file(".env", "DB_PASSWORD=hunter2\n").ready();
    for command in ["rm .env", "git clean -fdx"] {
        let reply = sandbox.ask_shell(command);
        reply.rejects(&["git-ignored .env"]);
        assert!(
            !reply.to_agent().contains("git stash -u"),
            "{}",
            reply.to_agent()
        );
    }
}

#[test]
fn a_variable_is_secret_by_its_value_too() {
    let mut sandbox = Sandbox::new();
    for (name, password) in [("LIVE_URL", TOKEN_END), ("DEV_URL", "postgres")] {
        sandbox.env.insert(
            name.into(),
            format!("postgres://app:{password}@db.internal/shop"),
        );
    }
    let reply = sandbox.ready().ask_shell("echo $LIVE_URL");
    reply.rejects(&["secrets.print", "LIVE_URL"]);
    assert!(!reply.to_agent().contains(TOKEN_END));
    sandbox.ask_shell("echo $DEV_URL").passes("commands");
}

#[test]
fn a_branch_may_go_once_its_work_is_elsewhere() {
    let sandbox = Sandbox::new();
    sandbox.ready().git(&["checkout", "-qb", "topic"]);
    sandbox
        .file("a.txt", "work\n")
        .commit()
        .git(&["checkout", "-q", "main"]);
    sandbox
        .ask_shell("git branch -D topic")
        .rejects(&["git.branch-delete", "topic"]);
    sandbox.git(&["merge", "--squash", "topic"]);
    sandbox.git(&["commit", "-qm", "squashed"]);
    sandbox.ask_shell("git branch -D topic").passes("commands");
}

#[test]
fn a_stash_may_go_once_it_is_applied() {
    let sandbox = Sandbox::new();
    sandbox
        .file("a.txt", "one\n")
        .ready()
        .file("a.txt", "two\n")
        .git(&["stash", "-q"]);
    sandbox
        .ask_shell("git stash drop")
        .rejects(&["git.stash-drop", "stash@{0}"]);
    sandbox.git(&["stash", "apply", "-q"]);
    sandbox.ask_shell("git stash drop").passes("commands");
}

#[test]
fn a_work_tree_is_removed_by_force_only_when_clean() {
    let sandbox = Sandbox::new();
    sandbox.ready().git(&["worktree", "add", "-q", "../review"]);
    sandbox
        .ask_shell("git worktree remove --force ../review")
        .passes("commands");
    sandbox.file("../review/draft.md", "mine\n");
    sandbox
        .ask_shell("git worktree remove --force ../review")
        .rejects(&["git.worktree-remove", "draft.md"]);
}

#[test]
fn a_link_is_followed_only_where_the_shell_would() {
    let sandbox = Sandbox::new();
    sandbox.file("../Documents/cv.txt", "mine\n");
    std::os::unix::fs::symlink("../Documents", sandbox.root.join("papers")).unwrap();
    sandbox.ready().ask_shell("rm papers").passes("commands");
    sandbox
        .ask_shell("rm -r papers/")
        .rejects(&["files.outside"]);
    sandbox
        .ask_shell("rm papers/*")
        .rejects(&["~/Documents/cv.txt"]);
}

#[test]
fn without_git_nothing_counts_as_committed() {
    let sandbox = Sandbox::without_git("plain");
    sandbox
        .file("notes/a.md", "mine\n")
        .file("build/a.o", "x")
        .prompt();
    sandbox.ask_shell("rm -rf build").passes("commands");
    sandbox.ask_shell("rm -rf notes").rejects(&["notes/a.md"]);
}

#[test]
fn what_cannot_be_read_or_looked_up_is_told() {
    let sandbox = Sandbox::new();
    sandbox
        .file("a.txt", "one\n")
        .ready()
        .ask_shell("echo 'oops")
        .is_broken("unclosed quote");
    sandbox.hookd(&["explain", "echo 'oops"]).exits(3);
    sandbox
        .ask_shell(&format!(
            "{}git push -f{}",
            "$(".repeat(20_000),
            ")".repeat(20_000)
        ))
        .rejects(&["git.force-push"]);
    sandbox.file(".git/index", "damaged");
    sandbox.ask_shell("rm a.txt").is_broken("git status");
}

#[test]
fn a_rule_can_be_allowed_and_the_others_still_hold() {
    let sandbox = Sandbox::new();
    sandbox
        .configure(
            "[hooks.commands]\nallow = [\"git.force-push\"]\n\n[hooks.bypass]\naction = \"warn\"\n",
        )
        .ready();
    sandbox.ask_shell("git push -f").passes("secrets");
    sandbox
        .ask_shell("git push -f; docker volume prune")
        .rejects(&["infra.volume"]);
    sandbox
        .hookd(&["explain", "git push -f --no-verify"])
        .exits(0)
        .says(&["warns", "bypass.no-verify"]);
    sandbox
        .hookd(&["explain", "--shell", "cmd", "rd /s /q %USERPROFILE%"])
        .exits(1)
        .says(&["files.protected"]);
}

#[test]
fn a_blocked_read_lists_keys_and_no_values() {
    let sandbox = Sandbox::new();
    let ask = |tool: &str, field: &str, name: &str| {
        sandbox.ask(
            tool,
            &json!({field: sandbox.root.join(name), "pattern": "A", "output_mode": "content"}),
        )
    };
    sandbox
        .file(".env", "\u{feff}API_KEY=hunter2\r\nPORT=1\r\n")
        .file(".env.test", "PORT=2\n")
        .ready();
    assert!(
        !ask("Read", "file_path", ".env")
            .rejects(&["API_KEY, PORT"])
            .to_agent()
            .contains("hunter2")
    );
    ask("Grep", "path", ".env").rejects(&["secrets.read"]);
    ask("Grep", "path", "").passes("secrets");
    ask("Read", "file_path", ".env.test").passes("secrets");
    sandbox.file(".env.test", format!("GITHUB=ghp_{TOKEN_END}\n"));
    ask("Read", "file_path", ".env.test").rejects(&["GITHUB"]);
}

#[test]
fn a_block_never_repeats_a_secret_variable() {
    let mut sandbox = Sandbox::new();
    sandbox.env.insert("DB_PASSWORD".into(), "hunter2".into());
    assert!(
        !sandbox
            .ready()
            .ask_shell("echo $DB_PASSWORD")
            .rejects(&["secrets.print"])
            .to_agent()
            .contains("hunter2")
    );
}

#[test]
fn a_credential_is_written_only_where_git_would_not_track_it() {
    let sandbox = Sandbox::new();
    let line = format!("TOKEN=ghp_{TOKEN_END}");
    sandbox.file("old.py", format!("{line}\n")).ready();
    assert!(
        !sandbox
            .write("new.py", &line)
            .rejects(&["secrets.write", "new.py"])
            .to_agent()
            .contains(TOKEN_END)
    );
    sandbox
        .ask_shell(&format!("cat > new.py <<EOF\n{line}\nEOF"))
        .rejects(&["secrets.write"]);
    sandbox
        .ask_shell(&format!("echo {line} >> .env"))
        .passes("commands");
    sandbox.write("dist/new.py", &line).skips("syntax");
    sandbox
        .write("old.py", &format!("{line}\nMORE=1\n"))
        .proceeds();
}

#[test]
fn the_agent_may_turn_hookd_up_and_not_down() {
    let sandbox = Sandbox::new();
    sandbox.ready();
    for (config, reason) in [
        ("disable = [\"secrets\"]\n", "`secrets` is off"),
        ("[hooks.commands]\nallow = [\"git.clean\"]\n", "git.clean"),
        (
            "[gate]\nsteps = [{ name = \"test\", run = \"true\" }]\n",
            "new command",
        ),
    ] {
        sandbox
            .write(".hookd/local.toml", config)
            .rejects(&["tamper.config", reason]);
    }
    sandbox
        .write(
            "tests/fixture/.hookd/config.toml",
            "profile = \"minimal\"\n",
        )
        .proceeds();
    sandbox
        .write(".hookd/config.toml", "profile = \"strict\"\n")
        .proceeds();
    sandbox
        .ask_shell("rm -r .hookd")
        .rejects(&["tamper.config"]);
    sandbox
        .ask_shell("hookd profile standard")
        .rejects(&["tamper.command"]);
}

#[test]
fn hookds_state_and_binary_are_not_the_agents() {
    let sandbox = Sandbox::new();
    sandbox
        .ready()
        .write("../../state/trust/a.json", "{}")
        .rejects(&["tamper.files"]);
    sandbox
        .ask_shell(&format!("chmod -x '{HOOKD}'"))
        .rejects(&["hookd's binary"]);
    sandbox
        .ask_shell("mv \"$(which hookd)\" /tmp/away")
        .rejects(&["hookd's binary"]);
    sandbox.ask_shell("ls \"$HOOKD_HOME\"").passes("commands");
}

#[test]
fn every_hosts_registration_is_guarded() {
    let sandbox = Sandbox::new();
    for (host, file) in [
        ("claude", SETTINGS),
        ("codex", ".codex/hooks.json"),
        ("gemini", ".gemini/settings.json"),
        ("cursor", ".cursor/hooks.json"),
        ("copilot", ".github/hooks/hookd.local.json"),
    ] {
        sandbox
            .hookd(&["init", "--no-selftest", "--host", host])
            .exits(0);
        sandbox.prompt();
        sandbox.write(file, "{}").rejects(&["tamper.settings"]);
        sandbox
            .ask_shell(&format!("mv {file} /tmp/away"))
            .rejects(&["tamper.settings"]);
        let mut settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
        settings["theme"] = "dark".into();
        sandbox.write(file, &settings.to_string()).proceeds();
    }
    sandbox
        .write("../.codex/config.toml", "[features]\nhooks = false\n")
        .rejects(&["features.hooks"]);
}

fn settings_changed(sandbox: &Sandbox) -> Reply {
    sandbox.fire(
        "ConfigChange",
        &json!({"source": "local_settings", "file_path": sandbox.root.join(SETTINGS)}),
    )
}

#[test]
fn a_script_cannot_unregister_hookd_in_mid_turn() {
    let sandbox = Sandbox::new();
    let original: Value = serde_json::from_str(&sandbox.ready().read(SETTINGS)).unwrap();
    let change = |edit: &dyn Fn(&mut Value)| {
        let mut settings = original.clone();
        edit(&mut settings);
        settings_changed(sandbox.file(SETTINGS, settings.to_string()))
    };
    change(&|settings| settings["permissions"] = json!({"allow": ["Bash(ls)"]})).passes("tamper");
    change(&|settings| settings["disableAllHooks"] = true.into())
        .rejects(&[])
        .tells_user(&["disableAllHooks"]);
    change(&|settings| settings["hooks"]["Stop"] = json!([]))
        .rejects(&[])
        .tells_user(&["Stop"]);
    settings_changed(sandbox.remove(SETTINGS)).rejects(&[]);
}

#[test]
fn a_person_can_always_take_hookd_out() {
    let sandbox = Sandbox::new();
    sandbox.ready().hookd(&["uninstall"]).exits(0);
    settings_changed(&sandbox).passes("tamper");
    sandbox.ready().stop();
    settings_changed(sandbox.file(SETTINGS, "{}")).passes("tamper");
}

#[test]
fn an_uninstall_from_the_agents_shell_works_and_is_told() {
    let mut sandbox = Sandbox::new();
    sandbox.ready();
    sandbox.env.insert("CLAUDECODE".into(), "1".into());
    sandbox.hookd(&["uninstall"]).exits(0);
    settings_changed(&sandbox)
        .proceeds()
        .tells_user(&["hookd uninstall"]);
}

#[test]
fn the_selftest_proves_every_guard() {
    let sandbox = Sandbox::new();
    let report = sandbox.ready().hookd(&["selftest", "--json"]).json();
    for id in ["commands", "bypass", "secrets", "tamper"] {
        let hook = report["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|hook| hook["id"] == id)
            .unwrap();
        assert_eq!(hook["result"], "proven", "{hook}");
    }
}
