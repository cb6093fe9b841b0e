//! `hookd rules`: one text in every agent's file, and what is wrong with instructions.

use std::os::unix::fs::symlink;

use crate::common::client::{Client, Model, offline};
use crate::common::{Sandbox, tools};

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
        claude.ends_with("<!-- hookd:end -->\nBelow.\n") && claude.contains("- Other rules."),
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
    insta::assert_snapshot!(sandbox.hookd(&["rules", "lint"]).exits(0).stdout, @r"
    Claude Code: about 138 tokens on each turn
         100  docs/style.md
          11  ~/.claude/skills/python-django/SKILL.md
           6  .claude/skills/fastapi/SKILL.md
           6  .claude/skills/go-live/SKILL.md
           6  ~/.claude/agents/mobile.md
           9  2 more

    Always loaded, for one stack
      shelve  ~/.claude/skills/python-django/SKILL.md  11 tokens  for Django, but no manifest depends on it
      shelve  ~/.claude/agents/mobile.md               6 tokens   for Swift, but there is no .swift file
      keep    .claude/skills/fastapi/SKILL.md          6 tokens   for FastAPI, which pyproject.toml names
      keep    .claude/rules/python/style.md            4 tokens   for Python: 1 file, such as app/main.py

    0 findings, 0 hints and 2 to shelve in 8 files.
    ");
}

/// What `lint` says after the costs, with commits masked.
fn remarks(sandbox: &Sandbox, exit_code: i32) -> String {
    let done = sandbox.hookd(&["rules", "lint"]);
    let (_, remarks) = done.exits(exit_code).stdout.split_once("\n\n").unwrap();
    let commit = regex::Regex::new("in [0-9a-f]{7,}").unwrap();
    commit.replace_all(remarks, "in [commit]").into_owned()
}

#[test]
fn lint_fails_for_what_was_removed_under_a_line_and_only_hints_at_the_rest() {
    let sandbox = Sandbox::new();
    let instructions = "Read `src/session.ts`, `auth/login.ts` and `lib/token`.\n\
                        Run `npm run e2e`, `npm test` and `make docs`.\n\
                        Create `web/plan.md`. There is no `npm run serve`.\n\
                        `dist/app.js`, `origin/main`, `res.json` and Vue/Nuxt.js are right.\n";
    for name in [
        "src/session.ts",
        "web/auth/login.ts",
        "lib/token.ts",
        "web/old.ts",
        "web/a.ts",
    ] {
        sandbox.file(name, name);
    }
    sandbox
        .file("CLAUDE.md", instructions)
        .file(".gitignore", "dist\n")
        .file("package.json", r#"{"scripts": {"test": "a", "e2e": "b"}}"#)
        .file("Makefile", "build docs: x\n\techo\n")
        .commit();
    assert!(remarks(&sandbox, 0).contains("0 findings, 2 hints"));

    sandbox.git(&["mv", "src/session.ts", "lib/session.ts"]);
    sandbox
        .remove("web/auth/login.ts")
        .remove("web/old.ts")
        .file("package.json", r#"{"scripts": {"test": "a"}}"#)
        .file(
            "CLAUDE.md",
            format!("{instructions}`web/old.ts` is gone for good.\n"),
        )
        .commit()
        .remove("lib/token.ts")
        .file("Makefile", "build: x\n\techo\n");
    insta::assert_snapshot!(remarks(&sandbox, 1), @r"
    CLAUDE.md:3 hint: dead-path `web/plan.md` does not exist
    CLAUDE.md:3 hint: dead-script no `package.json` defines `serve`
    CLAUDE.md:5 hint: dead-path `web/old.ts` was removed in [commit], before this line was last changed
    CLAUDE.md:1 dead-path `auth/login.ts` was removed in [commit]
    CLAUDE.md:1 dead-path `lib/token` was removed since the last commit
    CLAUDE.md:1 dead-path `src/session.ts` was removed in [commit]; there is a `lib/session.ts`
    CLAUDE.md:2 dead-script `docs` of `Makefile` was removed since the last commit
    CLAUDE.md:2 dead-script `e2e` of `package.json` was removed in [commit]
    5 findings, 3 hints and 0 to shelve in 1 file.
    Correct each finding, or add `<!-- hookd:ignore -->` to a line that is right.
    ");
}

#[test]
fn lint_fails_for_a_link_or_an_import_that_leads_nowhere() {
    let sandbox = Sandbox::new();
    sandbox
        .file("docs/my guide.md", "Text.\n")
        .file("web/.gitignore", "/gen\n")
        .file(
            "web/AGENTS.md",
            "See [it](gen/api.md), [this](../docs/my%20guide.md), [that](a.md).\n",
        )
        .file(
            "CLAUDE.md",
            "@docs/gone.md\n\nUse @scope/package and @app.route, and see [issues](../../issues).\n\
             [Theirs](docs/b.md) <!-- hookd:ignore -->\n\n```md\n[Example](docs/c.md)\n```\n",
        )
        .commit();
    insta::assert_snapshot!(remarks(&sandbox, 1), @r"
    CLAUDE.md:1 dead-import `docs/gone.md` leads nowhere
    web/AGENTS.md:1 dead-link `a.md` leads nowhere
    2 findings, 0 hints and 0 to shelve in 2 files.
    Correct each finding, or add `<!-- hookd:ignore -->` to a line that is right.
    ");
}

#[test]
fn lint_does_not_fail_for_a_package_a_template_or_a_folder_that_comes_and_goes() {
    let sandbox = Sandbox::new();
    let rules =
        "We use @acme/web3.js here.\nWrite `tests/notes.md`.\nDrafts are in `docs/drafts/`.\n";
    sandbox.file("CLAUDE.md", rules).file("docs/a.md", "a");
    sandbox.file("skeleton/tests/notes.md.template", "a");
    for draft in ["docs/drafts/one.md", "docs/drafts/two.md"] {
        sandbox.file(draft, "a").commit().remove(draft).commit();
    }
    sandbox.remove("skeleton").remove("docs/drafts").commit();
    assert!(remarks(&sandbox, 0).contains("`docs/drafts/` is empty or"));
}

#[test]
fn lint_is_not_silenced_by_a_gitignore_with_windows_line_ends() {
    let sandbox = Sandbox::new();
    sandbox.file(".gitignore", "dist/\r\n\r\nbuild/\r\n");
    sandbox.file(
        "CLAUDE.md",
        "See [this](docs/a.md) and [that](dist/a.md).\n",
    );
    assert!(remarks(sandbox.commit(), 1).contains("1 finding,"));
}

#[test]
fn lint_fails_for_an_instruction_file_that_links_to_nothing() {
    let sandbox = Sandbox::new();
    symlink("AGENTS.md", sandbox.root.join("CLAUDE.md")).unwrap();
    let done = sandbox.hookd(&["rules", "lint"]);
    done.exits(1)
        .says(&["CLAUDE.md:1 dead-link is a link to `AGENTS.md`"]);
}

#[test]
fn lint_says_what_a_shallow_clone_cannot_know() {
    let sandbox = Sandbox::new();
    sandbox
        .file("CLAUDE.md", "Read `src/old.ts`.\n")
        .file("src/old.ts", "")
        .commit()
        .remove("src/old.ts")
        .commit();
    assert!(!remarks(&sandbox, 1).contains("shallow"));
    sandbox.file(".git/shallow", sandbox.git(&["rev-parse", "HEAD"]).trim());
    let said = remarks(&sandbox, 0);
    assert!(said.contains("hint: dead-path `src/old.ts`"), "{said}");
    assert!(said.contains("git fetch --unshallow"), "{said}");
}

#[test]
fn lint_reads_the_memory_and_knows_where_its_index_is_cut() {
    let sandbox = Sandbox::named("app");
    let root = sandbox.root.to_str().unwrap();
    let history = root.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let index = format!("../.claude/projects/{history}/memory/MEMORY.md");
    sandbox.file(
        "../.claude/CLAUDE.md",
        "In Rust projects, start at `src/lib.rs`.\n",
    );
    for (text, exit_code, expected) in [
        (
            "See `lib/token.ts`.\n".to_owned(),
            0,
            "MEMORY.md:1 hint: dead-path `lib/token.ts`",
        ),
        ("- a\n".repeat(200), 0, "0 findings, 0 hints"),
        ("- a\n".repeat(201), 1, "MEMORY.md:201 size-limit"),
        (
            format!("{}\n", "#".repeat(299)).repeat(100),
            1,
            "MEMORY.md:84 size-limit",
        ),
    ] {
        let said = remarks(sandbox.file(&index, text), exit_code);
        assert!(said.contains(expected), "{said}");
    }
}

#[test]
fn a_folder_has_rules_of_its_own() {
    let sandbox = with_rules();
    sandbox.file("web/.hookd/rules.md", "Style with tokens.\n");
    insta::assert_snapshot!(sandbox.hookd(&["rules", "sync"]).exits(0).stdout, @r"
    Copies of .hookd/rules.md:
      written  AGENTS.md  Codex
      written  CLAUDE.md  Claude Code
    Copies of web/.hookd/rules.md:
      written  web/AGENTS.md  Codex
      written  web/CLAUDE.md  Claude Code
    ");
    assert!(sandbox.read("web/CLAUDE.md").contains("tokens"));
    assert!(!sandbox.read("CLAUDE.md").contains("tokens"));
    sandbox.hookd(&["rules", "check"]).exits(0);
    sandbox.file("web/.hookd/rules.md", "Style as you like.\n");
    let done = sandbox.hookd(&["rules", "check"]);
    done.exits(1).says(&["out of date  web/AGENTS.md"]);
    sandbox.remove("web/.hookd/rules.md");
    let done = sandbox.hookd(&["rules", "check"]);
    done.says(&["web/AGENTS.md holds a copy of rules, but there is no"]);
}

#[test]
fn a_link_that_was_checked_out_as_text_is_named_and_left() {
    let sandbox = with_rules();
    sandbox
        .file("AGENTS.md", "Mine.\n")
        .file("CLAUDE.md", "AGENTS.md");
    let done = sandbox.hookd(&["rules", "sync", "--force"]);
    done.exits(1)
        .says(&["not a link  CLAUDE.md", "`@AGENTS.md`"]);
    assert_eq!(sandbox.read("CLAUDE.md"), "AGENTS.md");
    assert!(sandbox.read("AGENTS.md").contains(RULES));
}

#[test]
fn a_new_file_that_hides_a_fallback_leads_to_it() {
    let sandbox = with_rules();
    sandbox
        .file("CLAUDE.md", "Mine.\n")
        .file("opencode.json", "{}")
        .file(".codex/config.toml", "");
    let done = sandbox.hookd(&["rules", "sync"]);
    done.exits(0)
        .says(&["OpenCode loads AGENTS.md in place of CLAUDE.md"]);
    assert!(sandbox.read("AGENTS.md").contains("Read `CLAUDE.md` first"));
}

#[test]
fn what_is_written_passes_prettier_and_markdownlint_and_formatting_is_no_drift() {
    let sandbox = Sandbox::new();
    let prettier = tools::package("node", "prettier").join("bin/prettier.cjs");
    let prettier = prettier.to_str().unwrap();
    let markdownlint = tools::package("node-linters", "markdownlint-cli").join("markdownlint.js");
    sandbox
        .file("AGENTS.md", "# Mine\n\n## Done\n\n- One\n")
        .file(".claude/settings.json", "{}\n");
    sandbox.hookd(&["rules", "init"]).exits(0);
    sandbox.hookd(&["rules", "sync", "--all"]).exits(0);
    sandbox
        .run("node", &[prettier, "--check", "."], "")
        .exits(0);
    let arguments = [markdownlint.to_str().unwrap(), "--dot", "**/*.md"];
    sandbox.run("node", &arguments, "").exits(0);

    let untidy = "Title\n===\n* a *b*\n\n|c|d|\n|-|-|\n|1|2|\n\n```js\nf( 'a', x=>1 )\n```\n";
    sandbox
        .file(SOURCE, untidy)
        .hookd(&["rules", "sync"])
        .exits(0);
    for formatted in ["AGENTS.md", "."] {
        sandbox
            .run("node", &[prettier, "--write", formatted], "")
            .exits(0);
        sandbox.hookd(&["rules", "check"]).exits(0);
    }
    assert!(sandbox.read("AGENTS.md").contains("- a _b_"));
    sandbox
        .file(SOURCE, RULES)
        .hookd(&["rules", "sync"])
        .exits(0);
}

#[test]
fn an_agents_edit_inside_the_block_is_sent_to_the_source() {
    let sandbox = with_rules();
    sandbox.file("CLAUDE.md", "Mine.\n");
    sandbox.hookd(&["rules", "sync"]).exits(0);
    sandbox
        .ready()
        .edit("CLAUDE.md", "Mine.", "Ours.")
        .passes("syntax");
    sandbox.edit("CLAUDE.md", "each change", "lunch").rejects(&[
        "tamper.synced-rules",
        "changes the block",
        SOURCE,
    ]);
    sandbox
        .write("CLAUDE.md", "New.\n")
        .rejects(&["removes the block"]);
    let edited = sandbox.read("CLAUDE.md").replace("each change", "lunch");
    sandbox
        .shell("python3 edit.py", || sandbox.file("CLAUDE.md", &edited))
        .rejects(&["synced-rules", SOURCE]);

    sandbox
        .edit(SOURCE, "each change", "lunch")
        .passes("syntax");
    sandbox
        .shell("hookd rules sync", || sandbox.hookd(&["rules", "sync"]))
        .passes("syntax");
    sandbox.hookd(&["rules", "check"]).exits(0);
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
    sandbox.hookd(&["rules", "lint"]).exits(0).says(&[
        "CLAUDE.md:3 hint: duplicate repeats AGENTS.md:2\n",
        "1 hint",
    ]);
    sandbox.remove("CLAUDE.md");
    symlink("AGENTS.md", sandbox.root.join("CLAUDE.md")).unwrap();
    sandbox
        .hookd(&["rules", "lint"])
        .exits(0)
        .says(&["0 hints"]);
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
    let opening = first_request(client, &mut sandbox);
    for rules in [RULES.trim(), "Mine, for every project."] {
        assert_eq!(opening.matches(rules).count(), 1, "{opening}");
    }
}

fn first_request(client: Client, sandbox: &mut Sandbox) -> String {
    let requests = offline(|| {
        let model = Model::scripted(client, []);
        sandbox
            .serve(&model)
            .run(client.program(), &client.arguments(), "")
            .exits(0);
        model.requests()
    });
    requests[0].text.clone()
}

#[test]
fn claude_code_still_reads_the_file_that_it_fell_back_on() {
    let mut sandbox = with_rules();
    sandbox
        .file(".claude/settings.json", "{}")
        .file("AGENTS.md", "My own words.\n");
    sandbox.hookd(&["rules", "sync"]).exits(0);
    sandbox.hookd(&["rules", "check"]).exits(0);
    let opening = first_request(Client::Claude, &mut sandbox);
    for words in [RULES.trim(), "My own words."] {
        assert_eq!(opening.matches(words).count(), 1, "{opening}");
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
