//! `hookd review`: what the reviewers are given, and what their replies come to.

use crate::common::client::{Client, Model, Step, offline};
use crate::common::plans::{KEY, PASS};
use crate::common::{Sandbox, text};

fn changed(config: &str) -> Sandbox {
    let sandbox = Sandbox::planned(&[], config);
    sandbox.file("cart.js", "const NEW_TOTAL = 1;\n");
    sandbox
}

fn last_prompt(sandbox: &Sandbox) -> String {
    sandbox.prompts("review", "").pop().unwrap()
}

#[test]
fn one_objection_fails_it_and_the_next_round_starts_afresh() {
    let sandbox = changed("");
    sandbox.crew("'review  2') object 'the total is NaN';;");
    sandbox
        .hookd(&["review"])
        .exits(1)
        .says(&[": pass", ": fail", "the total is NaN"]);
    sandbox
        .hookd(&["review"])
        .exits(0)
        .says(&["Reviewer 2", "Passed."]);
    let prompts = sandbox.prompts("review", "");
    assert!(prompts.len() == 4, "{prompts:#?}");
    assert!(
        prompts.iter().all(|prompt| *prompt == prompts[0]),
        "{prompts:#?}"
    );
    assert!(prompts[0].contains("+const NEW_TOTAL"));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "?? cart.js\n");
}

#[test]
fn a_reviewer_with_no_sound_verdict_is_never_a_pass() {
    for (reply, told) in [
        ("echo How can I help you today", "could not run"),
        ("pass; exit 1", "code 1"),
        (
            "echo mended > cart.js; pass",
            "cart.js changed during the review",
        ),
    ] {
        let sandbox = changed("");
        sandbox
            .crew(&format!("'review  1') {reply};;"))
            .hookd(&["review"])
            .exits(3)
            .says(&[told, "not reviewed"]);
        assert_eq!(sandbox.read("cart.js"), "const NEW_TOTAL = 1;\n");
    }
    changed("agent = 'no-such-agent'")
        .hookd(&["review"])
        .exits(3)
        .says(&["no-such-agent"]);
    changed("reviewers = 0")
        .hookd(&["review"])
        .exits(3)
        .says(&["nobody would review"]);
}

#[test]
fn a_repository_inside_the_project_is_named_as_left_out() {
    let sandbox = changed("reviewers = 1");
    sandbox
        .file("내 app/a.js", "1;\n")
        .git(&["init", "-q", "내 app"]);
    sandbox
        .hookd(&["review"])
        .exits(0)
        .says(&["(1 file)", "`내 app` is a repository of its own"]);
}

#[test]
fn commits_are_reviewed_without_their_messages() {
    let sandbox = changed("reviewers = 1");
    sandbox
        .commit()
        .file("tax.js", "const TAX = 2;\n")
        .git(&["add", "-A"]);
    sandbox.git(&["commit", "-qm", "ACCOUNT: it all works"]);
    sandbox
        .hookd(&["review"])
        .exits(0)
        .says(&["the last commit (1 file)"]);
    sandbox
        .hookd(&["review", "--base", "HEAD~2"])
        .exits(0)
        .says(&["(2 files)"]);
    assert!(last_prompt(&sandbox).contains("NEW_TOTAL"));
    assert!(!last_prompt(&sandbox).contains("ACCOUNT"));
    sandbox
        .hookd(&["review", "--base", "HEAD"])
        .exits(3)
        .says(&["no change to review"]);
    sandbox
        .hookd(&["review", "--base", "nowhere"])
        .exits(3)
        .says(&["`nowhere` is not a commit"]);
}

#[test]
fn a_loops_own_pages_are_not_a_change_to_review() {
    let sandbox = Sandbox::planned(&[("a", "")], "reviewers = 1");
    sandbox.run_loop().exits(0);
    sandbox
        .hookd(&["review"])
        .exits(0)
        .says(&["the last commit (1 file)"]);
}

#[test]
fn claims_and_lenses_reach_the_reviewers() {
    let sandbox = changed("reviewers = 1\nlenses = ['money']");
    sandbox
        .file(".hookd/lenses/money.md", "COUNT THE CENTS\n")
        .file("../claims.md", "The total is never negative.\n");
    sandbox
        .hookd(&["review", "--claims", "../claims.md", "--lens", "controls"])
        .exits(0);
    let controls = include_str!("../../install/prompts/lens-controls.md")
        .trim_end()
        .lines()
        .last()
        .unwrap();
    for words in ["The total is never negative.", "COUNT THE CENTS", controls] {
        assert!(last_prompt(&sandbox).contains(words), "{words}");
    }
    sandbox
        .hookd(&["review", "--claims", "absent.md"])
        .exits(3)
        .says(&["missing or empty"]);
    sandbox
        .hookd(&["review", "--lens", "contrls"])
        .exits(3)
        .says(&["no lens `contrls`", "controls"]);
}

#[test]
fn two_vendors_each_take_a_seat() {
    let mut sandbox = changed("review-with = ['claude', 'codex']");
    let mine = sandbox.root.join("cart.js");
    offline(|| {
        let claude = Model::scripted(
            Client::Claude,
            [Step::write(text(&mine), "mended\n"), Step::say(PASS)],
        );
        let codex = Model::scripted(
            Client::Codex,
            [Step::say(r#"{"verdict": "fail", "issues": ["it is NaN"]}"#)],
        );
        let done = sandbox.serve(&claude).serve(&codex).hookd(&["review"]);
        done.exits(1).says(&[
            "Reviewer 1 (claude): pass",
            "Reviewer 2 (codex): fail",
            "it is NaN",
        ]);
    });
    assert_eq!(sandbox.read("cart.js"), "const NEW_TOTAL = 1;\n");
}

#[test]
fn no_credential_file_reaches_a_prompt_a_copy_or_gits_objects() {
    let sandbox = changed("reviewers = 1");
    sandbox.crew("review*) cat .env* .npmrc keys/* > ~/seen; pass;;");
    sandbox
        .file(".env.production", "DB_PASSWORD=COMMITTED-one\n")
        .file("keys/id_rsa", "COMMITTED-two\n")
        .file(".env.development", "TITLE=Shop\n")
        .commit();
    sandbox
        .hookd(&["review"])
        .exits(0)
        .says(&["`keys/id_rsa` holds credentials"]);

    sandbox
        .remove(".env.production")
        .file("cart.js", "const NEW_TOTAL = 2;\n");
    for name in [".env.local", ".env.development", ".npmrc"] {
        sandbox.file(name, format!("PAY_KEY={KEY}\n"));
    }
    sandbox
        .hookd(&["review"])
        .exits(0)
        .says(&["`.env.local` holds credentials", "(1 file)"]);
    assert_eq!(sandbox.read("../seen"), "TITLE=Shop\n");
    for flag in ["--claims", "--lens"] {
        sandbox
            .hookd(&["review", flag, ".env.local"])
            .exits(3)
            .says(&["no model is sent"]);
    }
    let prompts = sandbox.prompts("review", "").concat();
    assert!(!prompts.contains(KEY), "{prompts}");
    assert!(!prompts.contains("COMMITTED"), "{prompts}");
    assert!(!sandbox.git_objects().contains(KEY));
}

#[test]
fn a_huge_file_or_a_pipe_is_named_as_left_out() {
    let sandbox = changed("reviewers = 1");
    sandbox
        .file("log", "")
        .commit()
        .remove("log")
        .file("cart.js", "2;\n");
    sandbox
        .run(crate::common::tools::system("mkfifo"), &["log"], "")
        .exits(0);
    let huge = std::fs::File::create(sandbox.root.join("dump")).unwrap();
    huge.set_len(1 << 30).unwrap();
    sandbox
        .hookd(&["review"])
        .exits(0)
        .says(&["`log` is a pipe", "`dump` is larger", "(1 file)"]);
    sandbox
        .hookd(&["review", "--claims", "log"])
        .exits(3)
        .says(&["not a regular file"]);
}
