//! Random work by a person and two agents in one checkout, against a simple oracle.
//!
//! Every change adds one line that names its author and is like no other. So the files themselves
//! say whose work they hold, and the oracle needs no history of its own:
//!
//! - After an agent's stop, a stop hook has been shown each of its lines that is in the work tree.
//! - That hook is shown no file that only the other agent, or the person between turns, has changed.
//! - A command that deletes a file with uncommitted lines of the person's is reported, and undo
//!   brings the file back. One that deletes only the agent's own work is not.

use std::collections::BTreeSet;
use std::fs;

use proptest::prelude::*;

use crate::common::{self, Sandbox};

/// The first three are committed at the start.
const FILES: [&str; 6] = [
    "a.txt",
    "b.txt",
    "src/c.txt",
    "d.txt",
    "src/e.txt",
    "new/f.txt",
];
const AGENTS: [&str; 2] = ["first", "second"];
const PERSON: &str = "person";

type Agent = usize;
type File = &'static str;

#[derive(Clone, Copy, Debug)]
enum Move {
    PersonEdits(File),
    PersonCommits,
    Prompt(Agent),
    Edits(Agent, File),
    RunsScript(Agent, File),
    /// The other agent edits the second file while the script runs.
    RunsScriptBesideEdit(Agent, File, File),
    /// The person interrupts the script, so nothing reports its end, and sends a prompt.
    IsInterrupted(Agent, File),
    Deletes(Agent, File),
    Commits(Agent),
    Stashes(Agent),
    Pops(Agent),
    Stops(Agent),
}

fn any_move() -> impl Strategy<Value = Move> {
    let agent = || 0..AGENTS.len();
    let file = || proptest::sample::select(&FILES[..]);
    prop_oneof![
        4 => file().prop_map(Move::PersonEdits),
        1 => Just(Move::PersonCommits),
        1 => agent().prop_map(Move::Prompt),
        4 => (agent(), file()).prop_map(|(agent, file)| Move::Edits(agent, file)),
        3 => (agent(), file()).prop_map(|(agent, file)| Move::RunsScript(agent, file)),
        1 => (agent(), file(), file())
            .prop_map(|(agent, own, other)| Move::RunsScriptBesideEdit(agent, own, other)),
        1 => (agent(), file()).prop_map(|(agent, file)| Move::IsInterrupted(agent, file)),
        2 => (agent(), file()).prop_map(|(agent, file)| Move::Deletes(agent, file)),
        1 => agent().prop_map(Move::Commits),
        1 => agent().prop_map(Move::Stashes),
        2 => agent().prop_map(Move::Pops),
        3 => agent().prop_map(Move::Stops),
    ]
}

struct World {
    sandbox: Sandbox,
    lines_written: usize,
    is_in_turn: [bool; 2],
    /// The files that each agent could answer for: those that it changed, and those that changed
    /// in its turn with no agent seen to do it.
    may_answer_for: [BTreeSet<File>; 2],
    /// Changed by the person since hookd last looked at the whole tree. Before a command it looks
    /// only at the files that it knows, and those that the command names.
    unseen: BTreeSet<File>,
    /// Files whose changes nobody can put down to an agent with certainty.
    in_doubt: BTreeSet<File>,
    /// What the stash holds changes to.
    stashed: Vec<File>,
    gone_at_a_stop: String,
}

impl World {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let script = r#"for f; do echo "$f" >>../shown; cat "$f" >>../judged; done"#;
        sandbox.configure(&format!(
            "[hooks.judge]\nwhen = 'stop'\nfiles = ['*.txt']\n\
             run = ['sh', '-c', {script:?}, 'sh', '{{files}}']\n"
        ));
        for file in &FILES[..3] {
            sandbox.file(file, format!("the start of {file}\n"));
        }
        sandbox.file("../judged", "");
        sandbox.hookd(&["init", "--no-selftest"]).exits(0);
        sandbox.commit();
        Self {
            sandbox,
            lines_written: 0,
            is_in_turn: [false; 2],
            may_answer_for: Default::default(),
            unseen: BTreeSet::new(),
            in_doubt: BTreeSet::new(),
            stashed: Vec::new(),
            gone_at_a_stop: String::new(),
        }
    }

    fn play(&mut self, next: Move) {
        match next {
            Move::PersonEdits(file) => self.person_edits(file),
            Move::PersonCommits => self.person_commits(),
            Move::Prompt(agent) => self.prompt(agent),
            Move::Edits(agent, file) => self.edit(agent, file),
            Move::RunsScript(agent, file) => {
                let call = self.begin_script(agent, file);
                self.sandbox.finish(call).proceeds();
            }
            Move::RunsScriptBesideEdit(agent, own, other) => {
                let call = self.begin_script(agent, own);
                self.edit(1 - agent, other);
                self.act_as(agent);
                self.sandbox.finish(call).proceeds();
            }
            Move::IsInterrupted(agent, file) => {
                self.begin_script(agent, file);
                self.in_doubt.insert(file);
                self.note_unclaimed(file);
                self.prompt(agent);
            }
            Move::Deletes(agent, file) => self.delete(agent, file),
            Move::Commits(agent) => {
                self.git(agent, &["git add -A", "git commit --allow-empty -m x"])
            }
            Move::Stashes(agent) => self.stash(agent),
            Move::Pops(agent) => self.pop(agent),
            Move::Stops(agent) => self.stop(agent),
        }
    }

    fn person_edits(&mut self, file: File) {
        let content = self.with_new_line(file, PERSON);
        self.sandbox.file(file, content);
        self.unseen.insert(file);
        self.note_unclaimed(file);
    }

    /// A file that is changed again before hookd has seen the commit keeps its earlier authors.
    fn person_commits(&mut self) {
        if self.is_in_turn.contains(&true) {
            let changed = FILES
                .into_iter()
                .filter(|file| self.is_changed(file))
                .collect::<Vec<_>>();
            self.in_doubt.extend(changed);
        }
        self.sandbox.commit();
    }

    fn note_unclaimed(&mut self, file: File) {
        for agent in (0..AGENTS.len()).filter(|&agent| self.is_in_turn[agent]) {
            self.may_answer_for[agent].insert(file);
        }
    }

    fn prompt(&mut self, agent: Agent) {
        self.sandbox.session = AGENTS[agent].into();
        self.sandbox.prompt().proceeds();
        self.is_in_turn[agent] = true;
        self.unseen.clear();
    }

    fn act_as(&mut self, agent: Agent) {
        if !self.is_in_turn[agent] {
            self.prompt(agent);
        }
        self.sandbox.session = AGENTS[agent].into();
    }

    fn edit(&mut self, agent: Agent, file: File) {
        self.act_as(agent);
        let content = self.with_new_line(file, AGENTS[agent]);
        self.sandbox.write(file, &content).proceeds();
        self.may_answer_for[agent].insert(file);
    }

    fn begin_script(&mut self, agent: Agent, file: File) -> serde_json::Value {
        self.act_as(agent);
        let call = self.sandbox.begin(&self.script_for(file));
        let content = self.with_new_line(file, AGENTS[agent]);
        self.sandbox.file(file, content);
        self.may_answer_for[agent].insert(file);
        call
    }

    fn script_for(&self, file: File) -> String {
        if self.unseen.contains(file) {
            format!("python3 tool.py {file}")
        } else {
            "python3 tool.py".into()
        }
    }

    fn delete(&mut self, agent: Agent, file: File) {
        let Some(content) = self.content(file) else {
            return;
        };
        self.act_as(agent);
        let authors = self.uncommitted_authors(file);
        let script = self.script_for(file);
        let reply = self.sandbox.shell(&script, || self.sandbox.remove(file));
        self.may_answer_for[agent].insert(file);
        let is_reported = reply.to_user().contains(&format!("hookd undo {file}"));
        if authors.contains(PERSON) {
            assert!(is_reported, "the person's {file} went: {content}{reply:#?}");
        } else if authors.iter().all(|it| it == AGENTS[agent]) && !self.in_doubt.contains(file) {
            assert!(!is_reported, "{file} was its own: {content}{reply:#?}");
        }
        if is_reported {
            self.sandbox.hookd(&["undo", file]).exits(0);
            assert_eq!(self.content(file), Some(content));
            self.in_doubt.insert(file);
            self.note_unclaimed(file);
        }
    }

    fn git(&mut self, agent: Agent, commands: &[&str]) {
        self.act_as(agent);
        let call = self.sandbox.begin(&commands.join(" && "));
        for command in commands {
            self.sandbox
                .git(&command.split(' ').skip(1).collect::<Vec<_>>());
        }
        self.sandbox.finish(call).proceeds();
    }

    fn stash(&mut self, agent: Agent) {
        let changed = FILES.iter().filter(|file| self.is_changed(file));
        if self.stashed.is_empty() {
            self.stashed = changed.copied().collect();
            self.git(agent, &["git stash -u"]);
        }
    }

    /// Only where it applies with no conflict.
    fn pop(&mut self, agent: Agent) {
        let is_as_it_was = |file: &File| {
            let difference = ["diff", "--name-only", "stash@{0}^", "--", file];
            !self.is_changed(file) && self.sandbox.git(&difference).is_empty()
        };
        if !self.stashed.is_empty() && self.stashed.iter().all(is_as_it_was) {
            self.stashed.clear();
            self.git(agent, &["git stash pop"]);
        }
    }

    fn stop(&mut self, agent: Agent) {
        self.act_as(agent);
        self.sandbox.file("../shown", "");
        self.sandbox.stop().proceeds();
        self.is_in_turn[agent] = false;

        // A stop judges the work tree, and not what a commit holds of a file that has gone from it.
        for file in FILES {
            if self.content(file).is_none() {
                self.gone_at_a_stop += &self.committed(file);
            }
        }
        let judged = self.sandbox.read("../judged") + &self.gone_at_a_stop;
        for file in FILES {
            let content = self.content(file).unwrap_or_default();
            for line in content.lines().filter(|it| it.starts_with(AGENTS[agent])) {
                let was_judged = judged.lines().any(|it| it == line);
                assert!(was_judged, "no stop has judged `{line}` in {file}");
            }
        }
        for shown in self.sandbox.read("../shown").lines() {
            let mut own_files = self.may_answer_for[agent].iter();
            let is_its_own = own_files.any(|file| shown.ends_with(file));
            assert!(is_its_own, "the {} agent is held to {shown}", AGENTS[agent]);
        }
    }

    fn content(&self, file: File) -> Option<String> {
        fs::read_to_string(self.sandbox.root.join(file)).ok()
    }

    fn with_new_line(&mut self, file: File, author: &str) -> String {
        self.lines_written += 1;
        let old = self.content(file).unwrap_or_default();
        format!("{old}{author} {}\n", self.lines_written)
    }

    fn is_changed(&self, file: File) -> bool {
        let status = ["status", "--porcelain", "--", file];
        !self.sandbox.git(&status).is_empty()
    }

    fn committed(&self, file: File) -> String {
        let show = ["show", &format!("HEAD:{file}")];
        self.sandbox.run("git", &show, "").stdout
    }

    fn uncommitted_authors(&self, file: File) -> BTreeSet<String> {
        let committed = self.committed(file);
        let content = self.content(file).unwrap_or_default();
        content
            .lines()
            .filter(|line| committed.lines().all(|it| it != *line))
            .filter_map(|line| Some(line.split_once(' ')?.0.to_owned()))
            .collect()
    }
}

proptest! {
    #![proptest_config(common::seeded(12))]

    #[test]
    fn no_agents_change_goes_unjudged_and_nothing_of_the_persons_is_called_an_agents(
        moves in proptest::collection::vec(any_move(), 1..40),
    ) {
        let mut world = World::new();
        for next in moves {
            world.play(next);
        }
        for agent in 0..AGENTS.len() {
            world.play(Move::Stops(agent));
        }
        for file in FILES {
            world.play(Move::Deletes(0, file));
        }
    }
}
