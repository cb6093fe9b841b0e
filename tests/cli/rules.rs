//! `hookd rules`: one text in every agent's file, and what is wrong with instructions.

use std::os::unix::fs::symlink;

use crate::common::Sandbox;
use crate::common::client::{Client, Model, offline};

const SOURCE: &str = ".hookd/rules.md";
const RULES: &str = "# 규칙\n\n- Run the tests after each change.\n";
const ALL: [&str; 6] = [
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
];

fn with_rules() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file(SOURCE, RULES);
    sandbox
}

fn block(text: &str) -> &str {
    &text[text.find("<!-- hookd:begin -->").unwrap()..text.find("<!-- hookd:end -->").unwrap()]
}

fn skill(description: &str) -> String {
    format!(
        "---\ndescription: {description}\n---\n{}",
        "A long body that is loaded only on demand.\n".repeat(100)
    )
}

#[test]
fn init_writes_a_protocol_that_lints_clean_and_never_replaces_the_users_own() {
    let sandbox = Sandbox::new();
    sandbox
        .hookd(&["rules", "init"])
        .exits(0)
        .says(&[SOURCE, "hookd rules sync"]);
    sandbox.hookd(&["rules", "sync", "--all"]).exits(0);
    sandbox
        .hookd(&["rules", "lint"])
        .exits(0)
        .says(&["0 findings", "4 of these hold a copy"]);
    sandbox
        .file(SOURCE, RULES)
        .hookd(&["rules", "init"])
        .exits(0)
        .says(&["already exists"]);
    assert_eq!(sandbox.read(SOURCE), RULES);
}

#[test]
fn every_file_gets_the_same_bytes_and_keeps_the_users_own() {
    let sandbox = with_rules();
    let mine = "\u{feff}My notes.\r\nNo final line break";
    sandbox
        .file("CLAUDE.md", mine)
        .hookd(&["rules", "sync", "--all"])
        .exits(0);
    for name in ALL {
        assert_eq!(
            block(&sandbox.read(name)),
            block(&sandbox.read("AGENTS.md")),
            "{name}"
        );
    }
    sandbox
        .file("CLAUDE.md", sandbox.read("CLAUDE.md") + "Below.\n")
        .file(SOURCE, "- Other rules.");
    sandbox
        .hookd(&["rules", "check"])
        .exits(1)
        .says(&["out of date", ".windsurfrules"]);
    // Once a file has a block, it stays in step without `--all`.
    sandbox.hookd(&["rules", "sync"]).exits(0);
    sandbox.hookd(&["rules", "check", "--all"]).exits(0);
    let claude = sandbox.read("CLAUDE.md");
    assert!(claude.starts_with(mine), "{claude}");
    assert!(
        claude.ends_with("- Other rules.\n<!-- hookd:end -->\nBelow.\n"),
        "{claude}"
    );
}

#[test]
fn by_default_only_the_hosts_in_use_get_a_file() {
    let sandbox = with_rules();
    sandbox
        .file(".claude/settings.json", "{}")
        .file(".cursor/rules/mine.mdc", "");
    sandbox
        .hookd(&["rules", "check"])
        .exits(1)
        .says(&["missing", "hookd rules sync"]);
    insta::assert_snapshot!(sandbox.hookd(&["rules", "sync"]).exits(0).stdout, @r"
    Copies of .hookd/rules.md:
      written  CLAUDE.md                Claude Code
      written  .cursor/rules/hookd.mdc  Cursor
    ");
    assert!(
        sandbox
            .read(".cursor/rules/hookd.mdc")
            .contains("alwaysApply: true\n---\n")
    );
    assert!(!sandbox.root.join("AGENTS.md").exists());
}

#[test]
fn a_hand_edit_is_overwritten_only_with_force_and_holds_up_no_other_file() {
    let sandbox = with_rules();
    sandbox.hookd(&["rules", "sync"]).exits(0);
    sandbox
        .file(
            "CLAUDE.md",
            sandbox.read("CLAUDE.md").replace("each change", "lunch"),
        )
        .file(SOURCE, "- New.\n");
    sandbox
        .hookd(&["rules", "sync"])
        .exits(1)
        .says(&["edited by hand  CLAUDE.md", "--force"]);
    assert!(sandbox.read("CLAUDE.md").contains("lunch"));
    assert!(sandbox.read("AGENTS.md").contains("- New."));
    sandbox.hookd(&["rules", "sync", "--force"]).exits(0);
    assert_eq!(sandbox.read("CLAUDE.md"), sandbox.read("AGENTS.md"));
}

#[test]
fn links_survive_and_lead_nowhere_outside_the_project() {
    let sandbox = with_rules();
    let outside = sandbox.home.join("notes");
    sandbox.file(&outside, "private\n");
    symlink("AGENTS.md", sandbox.root.join("CLAUDE.md")).unwrap();
    symlink(SOURCE, sandbox.root.join(".cursorrules")).unwrap();
    symlink(&outside, sandbox.root.join("GEMINI.md")).unwrap();
    sandbox
        .hookd(&["rules", "sync", "--all", "--force"])
        .exits(1)
        .says(&["outside the project"]);
    assert!(sandbox.root.join("CLAUDE.md").is_symlink());
    assert_eq!(sandbox.read("CLAUDE.md").matches("규칙").count(), 1);
    assert_eq!(sandbox.read(outside), "private\n");
    assert_eq!(sandbox.read(SOURCE), RULES);
}

#[test]
fn a_file_that_cannot_be_changed_safely_is_left_even_with_force() {
    for (content, why) in [
        (&b"<!-- hookd:begin -->\nmine\n"[..], "never ends"),
        (b"\xff\xfea\0", "not UTF-8"),
    ] {
        let sandbox = with_rules();
        sandbox
            .file("AGENTS.md", content)
            .hookd(&["rules", "sync", "--force"])
            .exits(1)
            .says(&["AGENTS.md", why]);
        assert_eq!(
            std::fs::read(sandbox.root.join("AGENTS.md")).unwrap(),
            content
        );
    }
}

#[test]
fn with_nothing_to_work_on_no_command_passes() {
    let sandbox = Sandbox::new();
    for command in ["sync", "check", "lint"] {
        sandbox
            .hookd(&["rules", command])
            .exits(3)
            .says(&["hookd rules init"]);
    }
    sandbox
        .file(SOURCE, "\n")
        .hookd(&["rules", "sync"])
        .exits(3)
        .says(&["empty"]);
}

#[test]
fn the_users_own_rules_go_to_the_machine_wide_files_and_a_skill() {
    let mut sandbox = with_rules();
    sandbox.env.insert(
        "CODEX_HOME".into(),
        sandbox.home.join("codex").display().to_string(),
    );
    sandbox
        .hookd(&["rules", "sync", "--user"])
        .exits(0)
        .says(&["Copies of .hookd/rules.md"]);
    assert!(sandbox.read("../.claude/CLAUDE.md").contains(RULES));
    sandbox.hookd(&["rules", "init", "--user"]).exits(0);
    sandbox.hookd(&["rules", "check", "--user"]).exits(1);
    sandbox
        .hookd(&["rules", "sync", "--user"])
        .exits(0)
        .says(&["Copies of ~/.config/hookd/rules.md"]);
    for name in [
        ".claude/CLAUDE.md",
        "codex/AGENTS.md",
        ".gemini/GEMINI.md",
        ".agents/skills/hookd-rules/SKILL.md",
    ] {
        assert!(
            sandbox
                .read(sandbox.home.join(name))
                .contains("How to work here"),
            "{name}"
        );
    }
    assert!(
        sandbox
            .read("../.claude/skills/hookd-rules/SKILL.md")
            .starts_with("---\nname: hookd-rules\n")
    );
    assert!(!sandbox.root.join("CLAUDE.md").exists());
}

#[test]
fn lint_shows_the_cost_and_sorts_items_by_the_stack_in_use() {
    let sandbox = Sandbox::new();
    sandbox
        .file("CLAUDE.md", "See @docs/style.md\n")
        .file("docs/style.md", "한글".repeat(50));
    sandbox.file("app/main.py", "").file(
        "pyproject.toml",
        "[project]\ndependencies = [\"FastAPI\"]\n",
    );
    sandbox.file(".claude/rules/python/style.md", "Use type hints.\n");
    sandbox.file(
        ".claude/rules/rust.md",
        "---\npaths:\n  - \"*.rs\"\n---\nLoaded only beside Rust.\n",
    );
    sandbox.file(
        ".claude/skills/fastapi/SKILL.md",
        skill("Routes and models"),
    );
    sandbox.file(".claude/skills/go-live/SKILL.md", skill("The release list"));
    sandbox.file(
        "../.claude/skills/python-django/SKILL.md",
        skill("Views, models and migrations"),
    );
    sandbox.file("../.claude/agents/mobile.md", skill("Reviews Swift code"));
    insta::assert_snapshot!(sandbox.hookd(&["rules", "lint"]).exits(1).stdout, @r"
    Claude Code: about 138 tokens on each turn
         100  docs/style.md
          11  ~/.claude/skills/python-django/SKILL.md
           6  .claude/skills/fastapi/SKILL.md
           6  .claude/skills/go-live/SKILL.md
           6  ~/.claude/agents/mobile.md
           9  2 more

    Always loaded, for one stack
      shelve  ~/.claude/skills/python-django/SKILL.md  11 tokens  for Django, but no pyproject.toml names it
      shelve  ~/.claude/agents/mobile.md               6 tokens   for Swift, but there is no .swift file
      keep    .claude/skills/fastapi/SKILL.md          6 tokens   for FastAPI, which pyproject.toml names
      keep    .claude/rules/python/style.md            4 tokens   for Python: 1 file, such as app/main.py

    0 findings and 2 to shelve in 8 files.
    ");
}

#[test]
fn lint_finds_dead_paths_and_scripts_in_instructions_and_in_memory() {
    let sandbox = Sandbox::named("app");
    sandbox
        .file("package.json", r#"{"scripts": {"test": "vitest"}}"#)
        .file("Makefile", "build docs: x\n\techo\n");
    sandbox
        .file("web/src/auth/login.ts", "")
        .file("lib/session.ts", "");
    let sound = "`auth/login.ts`, `web/src/auth/login`, `dist/app.js`, `node_modules/`, \
                 `origin/main`, `npm test`, `make docs`\n";
    sandbox.file(
        "CLAUDE.md",
        format!(
            "{sound}Read `src/session.ts` and `lib/gone`.\n```\nnpm run e2e && make deploy\n```\n"
        ),
    );
    sandbox
        .file(SOURCE, "See docs/old.md.\n")
        .hookd(&["rules", "sync"])
        .exits(0);
    let history = sandbox
        .root
        .to_str()
        .unwrap()
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    sandbox.file(
        format!("../.claude/projects/{history}/memory/auth.md"),
        "Tokens are made in `lib/token.ts`.\n",
    );
    sandbox.file(
        "../.claude/CLAUDE.md",
        "In Rust projects, start at `src/lib.rs`.\n",
    );
    let done = sandbox.hookd(&["rules", "lint"]);
    insta::assert_snapshot!(done.exits(1).stdout.split_once("\n\n").unwrap().1.replace(&history, "[project]"), @r"
    .hookd/rules.md:1 dead-path `docs/old.md` does not exist
    CLAUDE.md:2 dead-path `lib/gone` does not exist
    CLAUDE.md:2 dead-path `src/session.ts` does not exist; there is a `lib/session.ts`
    CLAUDE.md:4 dead-script no Makefile defines `deploy`
    CLAUDE.md:4 dead-script no `package.json` defines `e2e`
    ~/.claude/projects/[project]/memory/auth.md:1 dead-path `lib/token.ts` does not exist
    6 findings and 0 to shelve in 4 files.
    ");
}

#[test]
fn a_nested_file_may_name_what_its_own_folder_ignores() {
    let sandbox = Sandbox::new();
    sandbox
        .file("web/AGENTS.md", "Read `gen/api.ts` and `lib/api.ts`.\n")
        .file("web/.gitignore", "/gen\n");
    sandbox
        .hookd(&["rules", "lint"])
        .exits(1)
        .says(&["web/AGENTS.md:1 dead-path `lib/api.ts`", "1 finding"]);
}

#[test]
fn lint_finds_what_is_written_twice() {
    let sandbox = Sandbox::new();
    sandbox.file(
        "AGENTS.md",
        "# Rules\n- Never commit directly to the main branch.\n- Be brief.\n",
    );
    sandbox.file(
        "CLAUDE.md",
        "# Rules\n- Be brief.\n1. **Never** commit directly to the main branch\n",
    );
    sandbox
        .hookd(&["rules", "lint"])
        .exits(1)
        .says(&["CLAUDE.md:3 duplicate repeats AGENTS.md:2\n", "1 finding"]);
    sandbox.remove("CLAUDE.md");
    symlink("AGENTS.md", sandbox.root.join("CLAUDE.md")).unwrap();
    sandbox.hookd(&["rules", "lint"]).exits(0);
}

#[test]
fn text_that_a_host_would_cut_off_is_told() {
    let sandbox = with_rules();
    sandbox
        .file("AGENTS.md", "0123456\n".repeat(4096))
        .hookd(&["rules", "lint"])
        .exits(0);
    sandbox
        .hookd(&["rules", "sync"])
        .exits(0)
        .says(&["warning: Codex reads only the first 32768 bytes"]);
    sandbox
        .hookd(&["rules", "lint"])
        .exits(1)
        .says(&["AGENTS.md:4097 size-limit Codex"]);
    sandbox
        .file("../.codex/config.toml", "project_doc_max_bytes = 65536\n")
        .hookd(&["rules", "lint"])
        .exits(0);
}

/// With only the files that `sync` chooses for this host, and for the user.
fn the_rules_reach_the_model(client: Client, sign: &str) {
    let mut sandbox = with_rules();
    sandbox
        .file(sign, "{}")
        .file("../.config/hookd/rules.md", "Mine, for every project.\n");
    assert_eq!(
        sandbox
            .hookd(&["rules", "sync"])
            .exits(0)
            .stdout
            .matches("written")
            .count(),
        1
    );
    sandbox.hookd(&["rules", "sync", "--user"]).exits(0);
    let requests = offline(|| {
        let model = Model::scripted(client, []);
        sandbox
            .serve(&model)
            .run(client.program(), &client.arguments(), "")
            .exits(0);
        model.requests()
    });
    for rules in [RULES.trim(), "Mine, for every project."] {
        assert_eq!(
            requests[0].text.matches(rules).count(),
            1,
            "{}",
            requests[0].text
        );
    }
}

#[test]
fn the_rules_reach_claude_code() {
    the_rules_reach_the_model(Client::Claude, ".claude/settings.json");
}

#[test]
fn the_rules_reach_codex() {
    the_rules_reach_the_model(Client::Codex, ".codex/hooks.json");
}

#[test]
fn the_rules_reach_gemini() {
    the_rules_reach_the_model(Client::Gemini, ".gemini/settings.json");
}

#[test]
fn the_rules_reach_copilot() {
    the_rules_reach_the_model(Client::Copilot, ".github/hooks/mine.json");
}
