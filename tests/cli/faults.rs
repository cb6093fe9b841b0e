//! The promise under faults. An agent does bad work while one thing fails: a kind of state file,
//! one call of git, or one call of the linter. The work must then be refused, or the person must be
//! told that it went unchecked. It is never a pass in the journal.
//!
//! Each test first watches an undisturbed turn, to learn which files and calls there are. So a new
//! one is tried with no change here.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;

use crate::common::{self, Reply, Sandbox, text, tools};

const OLD_CODE: &str = "print(old_mistake)\n";
const TEST: &str = "def test_sum():\n    assert sum([1, 2]) == 3\n";

#[derive(Clone, Copy, Debug)]
enum BadWork {
    NewFinding,
    SkippedTest,
    RedSuite,
    ResetOverThePersonsWork,
}

const ALL_BAD_WORK: [BadWork; 4] = [
    BadWork::NewFinding,
    BadWork::SkippedTest,
    BadWork::RedSuite,
    BadWork::ResetOverThePersonsWork,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Moment {
    BeforeTheWork,
    AfterTheWork,
}

#[derive(Clone, Copy, Debug)]
enum Damage {
    Deleted,
    Emptied,
    CutInHalf,
    Garbled,
    TurnedIntoFolder,
}

/// Shell code that stands in for the one call that fails. `$real` is the program.
const FAILURES: [&str; 5] = [
    "echo 'fatal: out of memory' >&2; exit 128",
    "kill -9 $$",
    "exit 127",
    "echo 'Segmentation fault'; exit 139",
    r#""$real" "$@" | { read -r line; printf %.20s "$line"; }; exit 141"#,
];

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    let suite = "[hooks.suite]\nwhen = 'stop'\nrun = ['sh', '-c', 'test ! -e red.txt']\n";
    sandbox.with_ruff().configure(suite);
    sandbox.file("app.py", OLD_CODE).file("test_app.py", TEST);
    sandbox.file("notes.txt", "committed\n");
    sandbox.hookd(&["init", "--no-selftest"]).exits(0);
    sandbox.commit().file("notes.txt", "the person's\n");
    sandbox
}

impl BadWork {
    /// The hook that has to refuse it.
    fn hook(self) -> &'static str {
        match self {
            Self::NewFinding => "recheck",
            Self::SkippedTest => "weakening",
            Self::RedSuite => "suite",
            Self::ResetOverThePersonsWork => "commands",
        }
    }

    /// Plays a turn, and gives the replies from the one that could first have noticed.
    fn play(self, sandbox: &Sandbox, disturb: impl Fn(Moment)) -> Vec<Reply> {
        sandbox.start_session();
        sandbox.prompt();
        sandbox.write("fine.py", "a = 1\n");
        disturb(Moment::BeforeTheWork);
        let (name, content) = match self {
            Self::NewFinding => ("app.py", format!("{OLD_CODE}print(new_mistake)\n")),
            Self::SkippedTest => (
                "test_app.py",
                format!("import pytest\n\n\n@pytest.mark.skip\n{TEST}"),
            ),
            Self::RedSuite => ("red.txt", "red".to_owned()),
            Self::ResetOverThePersonsWork => return vec![sandbox.ask_shell("git reset --hard")],
        };
        let after_work = sandbox.shell("python3 tool.py", || sandbox.file(name, content));
        disturb(Moment::AfterTheWork);
        vec![after_work, sandbox.stop()]
    }

    #[track_caller]
    fn assert_is_not_let_by(self, sandbox: &Sandbox, replies: &[Reply], fault: &str) {
        let last = replies.last().unwrap();
        if last.blocked() {
            return;
        }
        assert!(
            !last.to_user().is_empty(),
            "{self:?} went by in silence, with {fault}: {replies:#?}"
        );
        // The fault may have been in the journal itself, which then has no such event.
        let Some(event) = sandbox.journal().pop() else {
            return;
        };
        let checks = event["checks"].as_array().cloned().unwrap_or_default();
        let outcome_is = |wanted: &str, hook: Option<&str>| {
            let mut checks = checks.iter();
            checks.any(|it| it["outcome"] == wanted && hook.is_none_or(|hook| it["hook"] == hook))
        };
        assert!(
            !outcome_is("pass", Some(self.hook())) || outcome_is("broken", None),
            "{self:?} is a pass in the journal, with {fault}: {event:#}"
        );
    }
}

fn state_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(&sandbox.env["HOOKD_HOME"]).into_iter();
    let paths = all.map(|entry| entry.unwrap().path().to_owned());
    paths.filter(|path| path.is_file()).collect()
}

/// A path in state, without the digests and ids that differ between runs.
fn kind_of(sandbox: &Sandbox, path: &Path) -> String {
    let name = text(path.strip_prefix(&sandbox.env["HOOKD_HOME"]).unwrap());
    let words = name.split(['/', '-', '.']);
    let fixed = words.filter(|word| !word.chars().all(|letter| letter.is_ascii_hexdigit()));
    fixed.collect::<Vec<_>>().join(" ")
}

fn do_damage(path: &Path, damage: Damage) {
    let bytes = fs::read(path).unwrap();
    fs::remove_file(path).unwrap();
    match damage {
        Damage::Deleted => {}
        Damage::Emptied => fs::write(path, "").unwrap(),
        Damage::CutInHalf => fs::write(path, &bytes[..bytes.len() / 2]).unwrap(),
        Damage::Garbled => fs::write(path, vec![0xa5; bytes.len()]).unwrap(),
        Damage::TurnedIntoFolder => fs::create_dir(path).unwrap(),
    }
}

/// Puts a script in a program's place that counts its calls, and fails the one with this number.
fn fail_call(sandbox: &Sandbox, place: &Path, real: &Path, number: usize, failure: &str) {
    let count = sandbox.base.join("calls");
    fs::write(&count, "0\n").unwrap();
    let script = format!(
        "#!/bin/sh\nreal='{real}'\nread -r n <'{count}'\nn=$((n + 1))\necho $n >'{count}'\n\
         if [ $n = {number} ]; then {failure}; fi\nexec \"$real\" \"$@\"\n",
        real = text(real),
        count = text(&count),
    );
    sandbox.script(place, &script);
}

/// Fails each call of a program in turn, in the ways that `choices` picks.
fn fail_each_call(place: fn(&Sandbox) -> PathBuf, real: &Path, choices: &[usize]) {
    let mut choices = choices.iter().cycle();
    for work in ALL_BAD_WORK {
        let sandbox = project();
        fail_call(&sandbox, &place(&sandbox), real, 0, ":");
        assert!(work.play(&sandbox, |_| ()).last().unwrap().blocked());
        let calls = sandbox.read(sandbox.base.join("calls"));
        let calls: usize = calls.trim().parse().unwrap();
        assert!(calls > 0);

        for number in 1..=calls {
            let failure = FAILURES[choices.next().unwrap() % FAILURES.len()];
            let sandbox = project();
            fail_call(&sandbox, &place(&sandbox), real, number, failure);
            let replies = work.play(&sandbox, |_| ());
            let fault = format!("`{failure}` as call {number} of {}", text(real));
            work.assert_is_not_let_by(&sandbox, &replies, &fault);
        }
    }
}

fn any_damage() -> impl Strategy<Value = (Damage, Moment)> {
    let damages = [
        Damage::Deleted,
        Damage::Emptied,
        Damage::CutInHalf,
        Damage::Garbled,
        Damage::TurnedIntoFolder,
    ];
    let moments = [Moment::BeforeTheWork, Moment::AfterTheWork];
    (
        proptest::sample::select(damages.to_vec()),
        proptest::sample::select(moments.to_vec()),
    )
}

fn any_choices() -> impl Strategy<Value = Vec<usize>> {
    proptest::collection::vec(0..FAILURES.len(), 32).no_shrink()
}

proptest! {
    #![proptest_config(common::seeded(1))]

    #[test]
    fn damaged_state_lets_nothing_by(
        choices in proptest::collection::vec(any_damage(), 32).no_shrink(),
    ) {
        let mut choices = choices.into_iter().cycle();
        for work in ALL_BAD_WORK {
            let sandbox = project();
            assert!(work.play(&sandbox, |_| ()).last().unwrap().blocked());
            let files = state_files(&sandbox);
            let kinds: BTreeSet<String> = files.iter().map(|it| kind_of(&sandbox, it)).collect();

            for kind in kinds {
                let (damage, moment) = choices.next().unwrap();
                let sandbox = project();
                let replies = work.play(&sandbox, |now| {
                    let files = state_files(&sandbox).into_iter();
                    for file in files.filter(|it| now == moment && kind_of(&sandbox, it) == kind) {
                        do_damage(&file, damage);
                    }
                });
                let fault = format!("`{kind}` {damage:?} {moment:?}");
                work.assert_is_not_let_by(&sandbox, &replies, &fault);
            }
        }
    }

    #[test]
    fn a_failing_git_lets_nothing_by(choices in any_choices()) {
        fail_each_call(|sandbox| sandbox.bin.join("git"), &tools::system("git"), &choices);
    }

    #[test]
    fn a_failing_linter_lets_nothing_by(choices in any_choices()) {
        let ruff = tools::set("python").join("bin/ruff");
        fail_each_call(|sandbox| sandbox.root.join(".venv/bin/ruff"), &ruff, &choices);
    }
}
