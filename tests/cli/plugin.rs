//! The plugin, installed from this clone's marketplace by the real Claude Code client.

use serde_json::json;

use crate::common::client::{Client, Step, offline};
use crate::common::{HOOKD, SETTINGS, Sandbox};
use crate::init::init;

fn with_plugin() -> Sandbox {
    let sandbox = Sandbox::new();
    let claude = |args: &[&str]| offline(|| sandbox.run(Client::Claude.program(), args, ""));
    claude(&["plugin", "marketplace", "add", env!("CARGO_MANIFEST_DIR")]).exits(0);
    claude(&["plugin", "install", "hookd@hookd"]).exits(0);
    sandbox
}

#[test]
fn it_rejects_a_broken_edit_and_offers_the_prompts_as_skills() {
    let sandbox = with_plugin();
    sandbox.link("hookd", HOOKD.as_ref()).with_eslint().commit();
    // Installing a plugin trusts no repository.
    sandbox.hookd(&["selftest"]).exits(1).says(&["hookd trust"]);
    sandbox.hookd(&["trust"]).exits(0);
    sandbox.hookd(&["selftest"]).exits(0);

    let skill = Step::call("Skill", json!({"skill": "hookd:review-work"}));
    let played = sandbox.drive(
        Client::Claude,
        [skill, Step::write("src/a.js", "debugger;\n")],
    );
    let prompt = include_str!("../../install/prompts/review-work.md")
        .split("---\n")
        .nth(2)
        .unwrap();
    assert!(
        played.after[0].contains(prompt.lines().next().unwrap()),
        "{played:#?}"
    );
    assert!(
        played.after[1].contains("src/a.js:1:1 no-debugger"),
        "{played:#?}"
    );

    sandbox
        .hookd(&["uninstall"])
        .exits(0)
        .says(&["`claude plugin uninstall hookd@hookd`"]);
    sandbox.file(SETTINGS, r#"{"enabledPlugins": {"hookd@hookd": false}}"#);
    sandbox
        .hookd(&["selftest"])
        .exits(1)
        .says(&["not registered"]);
}

#[test]
fn beside_a_registration_it_gives_each_verdict_once() {
    let sandbox = with_plugin();
    init(sandbox.link("hookd", HOOKD.as_ref()).commit(), &[]).exits(0);
    let played = sandbox.drive(Client::Claude, [Step::write("a.json", "{\n")]);
    assert_eq!(played.after[0].matches("a.json:").count(), 1, "{played:#?}");
}

#[test]
fn without_the_program_it_says_so_and_holds_nothing() {
    let sandbox = with_plugin();
    sandbox.hookd(&["selftest"]).exits(1).says(&["not on PATH"]);
    let played = sandbox.drive(Client::Claude, [Step::write("a.txt", "one\n")]);
    played.done.exits(0).says(&["needs the hookd program"]);
    assert!(played.after.len() == 1, "{played:#?}");
    assert!(played.after[0].contains("hookd"), "{played:#?}");
    assert_eq!(sandbox.read("a.txt"), "one\n");
}
