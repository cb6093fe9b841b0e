//! What agents and people read: the start page's examples as they are printed, and a snapshot of
//! each kind of message.

use std::fmt::Write as _;

use regex::Regex;
use serde_json::json;

use crate::common::{Reply, Sandbox};

const PRICE: &str = "def price(count):\n    return count * 3\n";
const TEST_PRICE: &str =
    "from shop import price\n\n\ndef test_price():\n    assert price(2) == 6\n";

/// A small Python project, with the person's notes in it.
fn shop() -> Sandbox {
    let sandbox = Sandbox::named("shop");
    sandbox.with_ruff().remove("src");
    sandbox.file("shop.py", PRICE);
    sandbox.file("test_shop.py", TEST_PRICE).commit();
    sandbox.file("notes.md", "Ask about the tax rate.\n");
    sandbox
}

/// Without what differs from run to run.
fn steady(sandbox: &Sandbox, output: &str) -> String {
    let code = Regex::new("hookd allow [0-9a-f]+").unwrap();
    let output = sandbox.masked(output.trim());
    code.replace_all(&output, "hookd allow 3f9a1c07").into()
}

fn stop_saying(sandbox: &Sandbox, message: &str) -> Reply {
    let fields = json!({"stop_hook_active": false, "last_assistant_message": message});
    sandbox.fire("Stop", &fields)
}

#[test]
fn the_start_page_shows_what_hookd_prints() {
    let sandbox = shop();
    let mut printed = vec![sandbox.hookd(&["init"]).exits(0).stdout.clone()];
    sandbox.prompt();
    let typo = sandbox.edit("shop.py", "count * 3", "cuont * 4");
    printed.push(typo.to_agent());
    printed.push(sandbox.ask_shell("git clean -fd").to_agent());
    sandbox.edit("shop.py", "cuont", "count");
    sandbox.edit("test_shop.py", "== 6", "== 8");
    printed.push(stop_saying(&sandbox, "All tests pass.").to_agent());
    sandbox.shell("pytest -q", || ());
    printed.push(stop_saying(&sandbox, "All tests pass.").to_user());
    sandbox.prompt();
    let loss = sandbox.shell("python3 clean.py", || sandbox.remove("notes.md"));
    printed.push(loss.to_user());
    let undone = sandbox.hookd(&["undo", "notes.md"]);
    printed.push(undone.exits(0).stdout.clone());

    let block = Regex::new("(?ms)^```text\n(.*?)\n```$").unwrap();
    let page = include_str!("../../docs/start.md");
    let shown: Vec<_> = block
        .captures_iter(page)
        .map(|it| it[1].to_owned())
        .collect();
    let printed: Vec<_> = printed.iter().map(|it| steady(&sandbox, it)).collect();
    let listing = printed.join("\n\n");
    assert!(shown == printed, "docs/start.md should show:\n\n{listing}");
}

/// One scene after another, each with what the agent and the person read.
struct Transcript<'a> {
    sandbox: &'a Sandbox,
    text: String,
}

impl<'a> Transcript<'a> {
    fn new(sandbox: &'a Sandbox) -> Self {
        sandbox.hookd(&["init", "--no-selftest"]).exits(0);
        sandbox.prompt();
        let text = String::new();
        Self { sandbox, text }
    }

    fn add(&mut self, scene: &str, reply: &Reply) {
        writeln!(self.text, "# {scene} (exit {})", reply.done.code).unwrap();
        for (reader, message) in [("agent", reply.to_agent()), ("person", reply.to_user())] {
            if !message.is_empty() {
                let message = steady(self.sandbox, &message);
                writeln!(self.text, "## the {reader} reads\n{message}").unwrap();
            }
        }
        self.text.push('\n');
    }
}

#[test]
fn blocks() {
    let sandbox = shop();
    sandbox.file(".env", "PORT=80\nDB_PASSWORD=Vq7mXe2Lr9TzKw4H\n");
    sandbox.configure("[hooks.protect]\nbranches = [\"main\"]\n");
    let mut transcript = Transcript::new(&sandbox);
    for command in [
        "rm notes.md",
        "git push --force origin topic",
        "git commit -am work",
        "HUSKY=0 git push origin topic",
        "cat .env",
        "hookd profile minimal",
    ] {
        transcript.add(command, &sandbox.ask_shell(command));
    }
    let skip = sandbox.edit("test_shop.py", "def ", "@pytest.mark.skip\ndef ");
    transcript.add("a test is skipped", &skip);
    insta::assert_snapshot!(transcript.text);
}

#[test]
fn stops() {
    let sandbox = shop();
    let mut transcript = Transcript::new(&sandbox);
    transcript.add("JSON is broken", &sandbox.write("a.json", "{\"a\": }"));
    transcript.add("the first stop", &sandbox.stop());
    transcript.add("a stop with nothing changed", &sandbox.stop());
    sandbox.prompt();
    sandbox.shell("./tidy", || sandbox.remove("test_shop.py"));
    transcript.add("a test is deleted", &sandbox.stop());
    insta::assert_snapshot!(transcript.text);
}

#[test]
fn troubles() {
    let sandbox = shop();
    let mut transcript = Transcript::new(&sandbox);
    sandbox.remove(".venv");
    transcript.add("ruff is missing", &sandbox.write("a.py", "a = 1\n"));
    transcript.add("it still is", &sandbox.write("a.py", "a = 2\n"));
    transcript.add("the stop", &sandbox.stop());
    sandbox.configure("profil = \"strict\"\n");
    transcript.add("the config has a mistake", &sandbox.prompt());
    transcript.add("a quote is left open", &sandbox.ask_shell("rm 'a"));
    insta::assert_snapshot!(transcript.text);
}
