//! Whether a project pays for the built-in tools that it does not use.
//!
//! Both sides use ESLint and ruff. One has every definition on, and the other only ten.

use hookd::testing::policy::HOOKS;

use crate::common::Sandbox;
use crate::events;
use crate::measure::{Bar, Case, Figure, medians};

pub(crate) const CASES: &[Case] = &[("definitions", all_beside_ten)];

#[rustfmt::skip]
const TEN: [&str; 10] = [
    "eslint", "biome", "oxlint", "ruff", "shellcheck", "tsc", "mypy", "pyright", "clippy", "go-vet",
];
/// "The same", within the noise of a run.
const SAME: Bar = Bar::AtMost(1.1);
const ROUNDS: usize = 300;

fn all_beside_ten() -> Vec<Figure> {
    let tools = HOOKS.iter().filter(|hook| hook.check == "tool");
    let others: Vec<&str> = tools
        .map(|hook| hook.id)
        .filter(|id| !TEN.contains(id))
        .collect();
    let all = project("");
    let ten = project(&others.join(","));
    let compare = |what: &str, action: fn(&Sandbox, usize)| {
        let (with_all, with_ten) = medians(
            ROUNDS,
            |round| action(&all, round),
            |round| action(&ten, round),
        );
        let count = TEN.len() + others.len();
        let what = format!(
            "{what} ({:.2} ms), with {count} tools to 10",
            with_all * 1e3
        );
        Figure::new(what, with_all / with_ten, "x", SAME)
    };
    vec![
        compare("a read-only command", |sandbox, _| {
            events::run(sandbox, "git log -5", || ());
        }),
        compare("an edit that no tool checks", |sandbox, round| {
            events::write(sandbox, "src/notes.txt", &round.to_string());
        }),
        compare("a turn with that edit", |sandbox, round| {
            events::send(sandbox, &events::prompt(sandbox));
            events::write(sandbox, "src/notes.txt", &format!("turn {round}"));
            events::send(sandbox, &events::stop(sandbox));
        }),
    ]
}

fn project(disabled: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.env.insert("HOOKD_DISABLE".into(), disabled.into());
    sandbox.with_eslint().with_ruff().ready();
    sandbox
}
