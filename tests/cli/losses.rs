//! What the `commands` and `protect` guards keep, and what they let go. Every command given to a
//! guard here is data: none is run.

use serde_json::json;

use crate::common::Sandbox;

const ENV: &str = "DB_PASSWORD=hunter2\n";

/// With `committed` files, and the person's `uncommitted` ones from before the turn.
fn scene(committed: &[(&str, &str)], uncommitted: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in committed {
        sandbox.file(name, text);
    }
    sandbox.ready().stop();
    for (name, text) in uncommitted {
        sandbox.file(name, text);
    }
    sandbox.prompt();
    sandbox
}

impl Sandbox {
    #[track_caller]
    fn allows(&self, commands: &[&str]) {
        for command in commands {
            let reply = self.ask_shell(command);
            assert!(!reply.blocked(), "{command}: {}", reply.to_agent());
            reply.passes("commands");
        }
    }

    #[track_caller]
    fn blocks(&self, word: &str, commands: &[&str]) {
        for command in commands {
            let reply = self.ask_shell(command);
            let said = reply.to_agent();
            assert!(reply.blocked() && said.contains(word), "{command}: {said}");
        }
    }

    /// For a git command that ends in a conflict.
    fn conflicts(&self, args: &[&str]) {
        let done = self.command("git").args(args).output().unwrap();
        assert!(String::from_utf8_lossy(&done.stdout).contains("CONFLICT"));
    }

    fn commit_on(&self, checkout: &[&str], text: &str) {
        self.git(&[&["checkout", "-q"], checkout].concat());
        self.file("a.txt", text).commit();
    }
}

#[test]
fn outside_the_project_only_the_persons_files_are_kept() {
    let sandbox = scene(
        &[],
        &[("../papers/cv.txt", "mine\n"), ("../.cache/pip/a", "x")],
    );
    sandbox.shell("git clone url ~/trial", || {
        sandbox.file("../trial/deep/a.txt", "made\n");
    });
    sandbox.write("../plans/one.md", "made\n").proceeds();
    sandbox.allows(&["rm -rf ~/trial ~/plans ~/not-there ~/.cache/pip"]);
    sandbox.blocks(
        "files.outside",
        &["rm -r ~/papers", "mv ~/papers ~/b && rm -r ~/b"],
    );
    sandbox.shell("mv ~/papers/cv.txt ~/plans/", || {
        let home = &sandbox.home;
        std::fs::rename(home.join("papers/cv.txt"), home.join("plans/cv.txt")).unwrap()
    });
    sandbox.stop();
    std::thread::sleep(std::time::Duration::from_millis(20));
    sandbox.file("../trial/notes.md", "mine\n").prompt();
    sandbox.blocks("files.outside", &["rm -rf ~/trial", "rm -rf ~/plans"]);
    sandbox.allows(&["rm -rf ~/trial/deep"]);
}

#[test]
fn earlier_parts_of_a_command_count() {
    let sandbox = scene(
        &[("lib/a.txt", "one\n"), ("src/b.txt", "one\n")],
        &[
            ("lib/a.txt", "two\n"),
            ("photos/a.jpg", "x"),
            (".env", ENV),
            ("list", "photos\n"),
        ],
    );
    sandbox.allows(&[
        "git mv lib/a.txt src/ && rm -rf lib",
        "cp lib/a.txt /tmp/a.txt && git checkout -- lib/a.txt",
        "git diff > /tmp/work.patch && git checkout .",
        "rsync -a --delete --exclude a.txt src/ lib/",
        "git clean -fd -e photos -e list",
    ]);
    sandbox.blocks(
        "lib/a.txt",
        &[
            "cp lib/a.txt lib/c && rm -r lib",
            "rsync -a --delete src/ lib",
        ],
    );
    sandbox.blocks(
        "photos/a.jpg",
        &[
            "mv photos b && rm -r b",
            "rm -r $(cat list)",
            "xargs rm -r < list",
        ],
    );
    sandbox.blocks(
        ".env",
        &[
            "git switch --orphan b && git clean -fd",
            "rm .gitignore && git clean -fd",
        ],
    );
}

#[test]
fn an_ignored_file_may_go_once_undo_has_it() {
    let large = "a".repeat((1 << 20) + 1);
    let sandbox = scene(
        &[
            (".gitignore", "data/\n.claude/\n"),
            (".hookd/config.toml", "[undo]\nmax-file-mib = 1\n"),
        ],
        &[("data/small.csv", "a\n"), ("data/large.csv", &large)],
    );
    sandbox.allows(&["rm data/small.csv", "sort a > data/small.csv"]);
    sandbox.blocks(
        "large.csv",
        &["rm -r data", "git clean -fdX", "sort a > data/large.csv"],
    );
}

#[test]
fn a_conflict_is_kept_once_the_person_has_resolved_it() {
    let sandbox = scene(&[("a.txt", "base\n")], &[]);
    sandbox.stop();
    sandbox.commit_on(&["-b", "side"], "side\n");
    sandbox.commit_on(&["main"], "main\n");
    sandbox.conflicts(&["merge", "side"]);
    let commands = [
        "git merge --abort",
        "git reset --hard",
        "git checkout --ours a.txt",
    ];
    sandbox.prompt();
    sandbox.allows(&commands);
    sandbox.stop();
    sandbox.file("a.txt", "both\n").prompt();
    sandbox.blocks("resolved by hand in a.txt", &commands);
    sandbox.git(&["add", "a.txt"]);
    sandbox.blocks("resolved by hand in a.txt", &commands[..2]);
}

#[test]
fn work_that_git_status_leaves_out_is_kept() {
    let sandbox = Sandbox::new();
    sandbox
        .file("../lib/a.txt", "one\n")
        .file("local.ini", "one\n");
    for args in [
        &["init", "-q"][..],
        &["add", "."],
        &["commit", "-qm", "first"],
    ] {
        sandbox.git(&[&["-C", "../lib"], args].concat());
    }
    let allow_files = "protocol.file.allow=always";
    let library = sandbox.home.join("lib");
    let library = library.to_str().unwrap();
    sandbox.git(&[
        "-c",
        allow_files,
        "submodule",
        "add",
        "-q",
        library,
        "deps/lib",
    ]);
    sandbox
        .ready()
        .git(&["update-index", "--skip-worktree", "local.ini"]);
    let commands = [
        "rm -rf deps",
        "git rm -f deps/lib",
        "git submodule update --force",
        "git submodule deinit -f --all",
        "git submodule foreach 'git reset --hard'",
        "git reset --hard --recurse-submodules",
    ];
    sandbox.allows(&commands);
    sandbox.allows(&["rm local.ini"]);
    sandbox.stop();
    sandbox
        .file("deps/lib/a.txt", "two\n")
        .file("local.ini", "two\n")
        .prompt();
    sandbox.blocks("deps/lib/a.txt", &commands);
    sandbox.blocks("local.ini", &["rm local.ini"]);
    sandbox.allows(&["git reset --hard", "git submodule update --init"]);
}

#[test]
fn other_work_trees_are_judged_like_this_one() {
    let sandbox = scene(&[("a.txt", "one\n"), ("b.txt", "one\n")], &[(".env", ENV)]);
    sandbox.git(&["worktree", "add", "-qb", "side", "../side"]);
    sandbox
        .file("../side/b.txt", "theirs\n")
        .file("../side/.env", ENV);
    sandbox.git(&["-C", "../side", "stash", "-q"]);
    sandbox.blocks("git.stash-pop", &["git stash pop"]);
    sandbox.allows(&["git stash apply", "git worktree remove ../side"]);
    sandbox.file("../side/.env", "DB_PASSWORD=other\n");
    sandbox.blocks(".env", &["git worktree remove ../side", "rm -rf ../side"]);
    sandbox.write("../side/a.txt", "two\n").proceeds();
    sandbox.allows(&["cd ../side && git checkout -- a.txt", "rm ../side/b.txt"]);
}

#[test]
fn a_squashed_branch_may_go_also_in_a_loop() {
    let sandbox = scene(&[("a.txt", "one\n")], &[]);
    sandbox.git(&["remote", "add", "origin", "../origin.git"]);
    sandbox.commit_on(&["-b", "topic"], "two\n");
    sandbox.git(&["config", "branch.topic.remote", "origin"]);
    sandbox.git(&["config", "branch.topic.merge", "refs/heads/topic"]);
    sandbox.git(&["checkout", "-q", "main"]);
    let commands = [
        "git branch -D topic",
        "git branch -v | grep '\\[gone\\]' | awk '{print $1}' | xargs git branch -D",
        "for name in $(git branch | grep -v main); do git branch -D \"$name\"; done",
    ];
    sandbox.blocks("only topic has", &commands);
    sandbox
        .file("a.txt", "two\n")
        .git(&["commit", "-qam", "squashed"]);
    sandbox.commit_on(&["main"], "three\n");
    sandbox.allows(&commands);
}

#[test]
fn the_agent_may_drop_its_own_branch_and_stash() {
    let sandbox = scene(&[("a.txt", "one\n")], &[]);
    sandbox.shell("./experiment.sh", || {
        sandbox.commit_on(&["-b", "trial"], "two\n");
        sandbox.git(&["checkout", "-q", "main"]);
    });
    sandbox.write("a.txt", "three\n").proceeds();
    sandbox.shell("git stash", || sandbox.git(&["stash", "-q"]));
    sandbox.allows(&["git branch -D trial", "git stash drop"]);
}

#[test]
fn a_stash_may_go_once_its_conflict_is_resolved() {
    let sandbox = scene(&[("a.txt", "one\n")], &[("a.txt", "stashed\n")]);
    sandbox.git(&["stash", "-q"]);
    sandbox.commit_on(&["main"], "upstream\n");
    sandbox.blocks("git.stash-drop", &["git stash drop"]);
    sandbox.conflicts(&["stash", "pop"]);
    sandbox.file("a.txt", "both\n").git(&["add", "a.txt"]);
    sandbox.allows(&["git stash drop"]);
}

#[test]
fn some_commands_are_judged_by_their_words() {
    let sandbox = scene(&[], &[(".git/tool-state/a.json", "{}")]);
    sandbox.allows(&[
        "rm -f .git/tool-state/*",
        "git filter-branch --msg-filter cat HEAD~2..HEAD",
        "rsync -az --delete dist/ host:/srv/shop",
        "pkill -f 'node server.js'",
        "git commit -m 'Explain `npm publish`'",
        "git tag -m \"Built on `date`\" v1",
    ]);
    sandbox.blocks("files.protected", &["rm -rf .git/refs/*", "rm .git/index"]);
    sandbox.blocks(
        "files.mirror",
        &["rsync -a --delete dist/ host:", "rsync --del a/ host:/$DIR"],
    );
    sandbox.blocks(
        "system.kill-all",
        &[
            "killall -9 node",
            "kill $(pgrep python)",
            "taskkill /F /IM node.exe",
            "kill -9 -1",
        ],
    );
    sandbox.blocks(
        "`npm publish` stands",
        &[
            "git commit -m \"Explain `npm publish`\"",
            "gh pr create --body \"$(cat <<END\nThen run `npm publish`\nEND\n)\"",
        ],
    );
}

#[test]
fn a_crontab_keeps_its_other_jobs() {
    let sandbox = scene(&[("jobs", "0 6 * * * water\n0 7 * * * feed\n")], &[]);
    let replacing = ["echo '0 7 * * * feed' | crontab -", "crontab -r"];
    let crontab = sandbox.bin.join("crontab");
    sandbox
        .script(&crontab, "#!/bin/sh\nexit 1\n")
        .allows(&replacing);
    sandbox.script(&crontab, "#!/bin/sh\necho '0 6 * * * water'\n");
    sandbox.blocks("system.crontab", &replacing);
    sandbox.allows(&[
        "(crontab -l; echo '0 7 * * * feed') | crontab -",
        "crontab jobs",
    ]);
}

#[test]
fn other_tools_may_not_destroy_what_the_shell_may_not() {
    let sandbox = scene(
        &[("old.md", "one\n")],
        &[("notes.md", "mine\n"), (".env", ENV)],
    );
    sandbox
        .write(".env", "DEBUG=1\n")
        .rejects(&["files.overwrite"]);
    sandbox.write("notes.md", "").rejects(&["files.unsaved"]);
    let delete = |path: &str| sandbox.ask("mcp__disk__delete_file", &json!({"path": path}));
    delete("notes.md").rejects(&["files.unsaved", "notes.md"]);
    delete("old.md").passes("commands");
    sandbox
        .ask(
            "mcp__db__execute_sql",
            &json!({"query": "DROP TABLE users"}),
        )
        .rejects(&["sql.drop"]);
    let config = json!({"path": ".hookd/config.toml", "content": "profile = \"minimal\"\n"});
    sandbox
        .ask("mcp__disk__write_file", &config)
        .rejects(&["tamper.config"]);
    sandbox.write(".env", &format!("{ENV}DEBUG=1\n")).proceeds();
}

#[test]
fn the_agents_own_undo_is_judged_as_the_same_write() {
    let sandbox = scene(&[], &[("notes.md", "mine\n")]);
    sandbox.shell("make clean", || sandbox.remove("notes.md"));
    sandbox
        .write(".hookd/config.toml", "profile = \"strict\"\n")
        .proceeds();
    sandbox.allows(&["hookd undo notes.md", "hookd undo --list"]);
    sandbox.blocks("tamper.config", &["hookd undo .hookd/config.toml"]);
    sandbox.blocks("files.undo", &["hookd undo"]);
}

#[test]
fn a_failing_git_does_not_mean_that_nothing_is_lost() {
    let sandbox = scene(&[("src/a.py", "1\n")], &[]);
    sandbox.file(".git/index", "damaged");
    sandbox
        .hookd(&["explain", "rm -rf src/$UNSET_NAME"])
        .exits(3);
}

const PROTECT: &str = "[hooks.protect]\nfiles = [\"db/*.sql\"]\nbranches = [\"main\"]\n\
                       commands = [\"npm publish\"]\n";

#[test]
fn protect_blocks_what_its_config_lists() {
    let sandbox = scene(
        &[("db/a.sql", "one\n"), (".hookd/config.toml", PROTECT)],
        &[],
    );
    sandbox
        .edit("db/a.sql", "one", "two")
        .rejects(&["protect.file"]);
    sandbox.blocks(
        "protect.file",
        &["sed -i s/a/b/ db/a.sql", "rm -r db", "cp a db/b.sql"],
    );
    sandbox.blocks(
        "protect.branch",
        &[
            "git commit -am a",
            "git push",
            "git switch -c b && git push origin HEAD:main",
        ],
    );
    sandbox.blocks("protect.command", &["cd a && npm publish --tag b"]);
    sandbox
        .ask_shell("cp db/a.sql a && git switch -c b && git commit -am a && git push && npm pack")
        .passes("protect");
    sandbox.file(".git/HEAD", "ref: refs/heads/..\n");
    sandbox.ask_shell("git commit -am a").is_broken("protect");
}

#[test]
fn protect_is_proven_and_only_the_person_can_shorten_it() {
    let sandbox = scene(&[(".hookd/config.toml", PROTECT)], &[]);
    let report = sandbox.hookd(&["selftest", "--json"]).json();
    let mut hooks = report["hooks"].as_array().unwrap().iter();
    assert_eq!(
        hooks.find(|it| it["id"] == "protect").unwrap()["result"],
        "proven"
    );
    sandbox
        .write(".hookd/local.toml", "[hooks.protect]\nfiles = []\n")
        .rejects(&["tamper.config", "db/*.sql"]);
}

#[test]
fn a_patch_does_not_delete_what_rm_may_not_whichever_host_seems_to_send_it() {
    let sandbox = scene(&[], &[("ideas.md", "Mine.\n")]);
    let patch = "*** Begin Patch\n*** Delete File: ideas.md\n*** End Patch\n";
    let reply = sandbox.ask("apply_patch", &json!({"command": patch}));
    reply.rejects(&["files.unsaved", "ideas.md"]);
}

#[test]
fn a_protected_file_that_a_script_changed_is_reported_when_the_turn_ends() {
    let committed = [("db/a.sql", "one\n"), (".hookd/config.toml", PROTECT)];
    let sandbox = scene(&committed, &[]);
    sandbox.shell("make format", || sandbox.file("db/a.sql", "ONE\n"));
    sandbox
        .stop()
        .proceeds()
        .tells_user(&["protected: db/a.sql"]);
}
