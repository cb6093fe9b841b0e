//! hookd under the real agent clients, with a scripted model.

use crate::common::Sandbox;
use crate::common::client::{Client, Step};

/// One test for each client, so that they run side by side and fail apart.
macro_rules! under {
    ($scenario:ident: $($name:ident = $client:ident),+) => {
        mod $scenario {
            $(#[test] fn $name() { super::$scenario(super::Client::$client); })+
        }
    };
}

under!(smoke: claude = Claude, codex = Codex, gemini = Gemini, copilot = Copilot, copilot_by_patch = CopilotByPatch);
fn smoke(client: Client) {
    let sandbox = Sandbox::new();
    let played = sandbox
        .drive(client, [Step::write("a.txt", "one\n"), Step::edit("a.txt", "one", "two"), Step::shell("cat a.txt")]);
    assert!(played.after.len() == 3 && played.after[2].contains("two"), "{played:#?}");
}
