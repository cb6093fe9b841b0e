//! One task file: YAML front matter, then the goal and its acceptance criteria.

mod front_matter;

use self::front_matter::{FrontMatter, Header, Written};
use super::boundary::Boundary;
use crate::base::{digest, markdown, paths, text};
use crate::policy::words;
use crate::project::manifest;

/// The manifests whose packages bring programs to where a command is looked up.
const PROGRAM_MANIFESTS: [&str; 4] = [
    "package.json",
    "pyproject.toml",
    "requirements.txt",
    "requirements-dev.txt",
];
/// The format of a task file. One that does not name its `format` has the first.
const FORMAT: &str = "1";
/// An id is part of file names, which have a limit.
const LONGEST_ID: usize = 64;
/// The length of each half of a fingerprint. It only tells apart tasks of one id.
const FINGERPRINT_DIGITS: usize = 6;
/// Programs whose first argument is a script.
const INTERPRETERS: [&str; 10] = [
    "python", "py", "node", "sh", "bash", "ruby", "perl", "php", "pwsh", "tsx",
];
/// How the name of a script begins that exists to decide whether work is done.
const DECIDING_NAMES: [&str; 7] = [
    "verify",
    "check",
    "judge",
    "accept",
    "acceptance",
    "grade",
    "gate",
];

#[derive(Clone, Debug)]
pub(crate) struct Task {
    pub id: String,
    pub title: String,
    pub phase: u32,
    pub needs: Vec<String>,
    pub files: Boundary,
    /// No command is empty.
    pub verify: Vec<Vec<String>>,
    pub refactor: bool,
    pub body: String,
    /// Its file, from the project's root.
    pub file: String,
    /// The number of the body's first line in that file.
    pub body_line: u32,
}

impl Task {
    pub(crate) fn parse(file: &str, text: &str) -> Result<Self, String> {
        let text = text.replace("\r\n", "\n");
        let document = text.trim_start();
        let blank_lines = text[..text.len() - document.len()].matches('\n').count();
        let parts = markdown::split_front_matter(document)
            .ok_or("it does not open with front matter between two `---` lines")?;
        let header = Header::new(parts.header, blank_lines + 1);
        let mut front = header.parse()?;
        if front.format.as_ref().is_some_and(|format| format != FORMAT) {
            return Err(format!(
                "this hookd reads only `format: {FORMAT}`; upgrade it"
            ));
        }
        let verify = commands(&header, &mut front)?;
        let id = front.id.unwrap_or_else(|| file_stem(file).to_owned());
        if !is_id(&id) {
            return Err(format!(
                "`{id}` cannot be an id: use up to {LONGEST_ID} letters, digits, `-`, `_` and \
                 inner dots, starting with a letter or digit, and no `.lock`"
            ));
        }
        let phase = front.phase.as_deref().unwrap_or("1");
        Ok(Self {
            title: text::one_line(front.title.as_ref().unwrap_or(&id)),
            id,
            phase: phase
                .parse()
                .map_err(|_| "`phase` must be a whole number")?,
            needs: header.words(front.needs),
            files: Boundary::new(&header.words(front.files))?,
            verify,
            refactor: front.refactor.unwrap_or(false),
            body: parts.body.to_owned(),
            file: file.to_owned(),
            body_line: (blank_lines + parts.header_lines + 1) as u32,
        })
    }

    /// Tells this task from another that had its id in an earlier plan.
    pub(crate) fn fingerprint(&self) -> String {
        let title = &digest::of(&self.title)[..FINGERPRINT_DIGITS];
        let verify = &self.verify_digest()[..FINGERPRINT_DIGITS];
        format!("{title}-{verify}")
    }

    /// It is still the same task while either its title or its `verify` is, so correcting one of
    /// them redoes nothing. It counts as done only while its `verify` passes.
    pub(crate) fn has_fingerprint(&self, fingerprint: &str) -> bool {
        let ours = self.fingerprint();
        let mut halves = ours.split('-').zip(fingerprint.split('-'));
        halves.any(|(ours, theirs)| ours == theirs)
    }

    /// Changes whenever what `verify` must show does.
    pub(crate) fn verify_digest(&self) -> String {
        let commands = self.verify.iter().map(|command| words::join(command));
        digest::of_all(commands.chain([self.id.clone(), self.refactor.to_string()]))
    }

    /// Whether the program of one of its commands is a file that it is to write.
    pub(crate) fn makes_program(&self, command: &[String]) -> bool {
        command[0].contains('/') && self.files.allows(command[0].trim_start_matches("./"))
    }

    /// Whether it may write or install the program of one of its commands, which is missing today.
    pub(crate) fn may_provide(&self, command: &[String]) -> bool {
        self.makes_program(command)
            || PROGRAM_MANIFESTS
                .iter()
                .any(|manifest| self.files.allows(manifest))
    }

    /// Whether its `files` name a manifest, or have a wildcard that covers the usual ones.
    pub(crate) fn may_write_manifest(&self) -> bool {
        let mut patterns = self.files.patterns().iter();
        patterns.any(|pattern| manifest::ecosystem(pattern).is_some())
            || PROGRAM_MANIFESTS.iter().any(|name| self.files.allows(name))
    }

    /// The project's files that its `verify` commands run as programs, as far as their words show.
    pub(crate) fn scripts(&self) -> impl Iterator<Item = &str> {
        self.verify.iter().filter_map(|command| script_in(command))
    }

    /// Those of its [`scripts`](Self::scripts) whose name says that they exist to decide on work,
    /// unlike the program under test or a test that the task extends.
    pub(crate) fn deciding_scripts(&self) -> impl Iterator<Item = &str> {
        self.scripts().filter(|script| {
            let name = paths::name(script).to_lowercase();
            let first_word = name.split(['.', '_', '-']).next().unwrap_or_default();
            DECIDING_NAMES.contains(&first_word)
        })
    }
}

fn file_stem(file: &str) -> &str {
    let name = paths::name(file);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// An id is also the name of a file and of a git reference.
fn is_id(id: &str) -> bool {
    id.chars().count() <= LONGEST_ID
        && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        && id
            .split('.')
            .all(|part| part != "lock" && part.starts_with(char::is_alphanumeric))
}

fn commands(header: &Header, front: &mut FrontMatter) -> Result<Vec<Vec<String>>, String> {
    let written = match front
        .verify
        .take()
        .map(|verify| header.text_or_list(verify))
    {
        None => Vec::new(),
        Some(Written::Text(line)) => vec![Written::Text(line)],
        Some(Written::List(items)) => items
            .into_iter()
            .map(|item| header.text_or_list(item))
            .collect(),
    };
    let mut commands = Vec::new();
    for command in written {
        commands.push(match command {
            Written::Text(line) => {
                words::split(&line).map_err(|why| format!("in `verify`, {why}"))?
            }
            Written::List(words) if words.first().is_none_or(String::is_empty) => {
                return Err("in `verify`, a command is empty".into());
            }
            Written::List(words) => words,
        });
    }
    Ok(commands)
}

fn script_in(command: &[String]) -> Option<&str> {
    let (program, arguments) = command.split_first()?;
    let name = paths::name(program).trim_end_matches(".exe");
    let without_version = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let script = if INTERPRETERS.contains(&without_version) {
        arguments.first()?
    } else if program.contains('/') {
        program
    } else {
        return None;
    };
    if script.starts_with(['-', '/', '~']) || script.contains(':') || script.contains("..") {
        return None;
    }
    Some(script.trim_start_matches("./"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(front: &str) -> Result<Task, String> {
        Task::parse("plan/tasks/t01.md", &format!("---\n{front}\n---\nBody\n"))
    }

    #[test]
    fn a_file_from_windows_reads_like_any_other() {
        let text = "---\r\nid: 7\r\ntitle: 로그인\r\nphase: \"02\"\r\nneeds: a\r\nverify:\r\n  - \
                    pytest -k 'a b'\r\n  - [sh, -c, 'a | b']\r\n---\r\nGoal\r\n---\r\n";
        let task = Task::parse("plan/tasks/x.md", text).unwrap();
        assert_eq!(task.id.as_str(), "7");
        assert_eq!(task.title.as_str(), "로그인");
        assert_eq!(task.phase, 2);
        assert_eq!(task.needs, ["a"]);
        assert_eq!(
            task.verify,
            [["pytest", "-k", "a b"], ["sh", "-c", "a | b"]]
        );
        assert_eq!(task.body.as_str(), "Goal\n---\n");
        assert_eq!(task.body_line, 10);
    }

    #[test]
    fn words_that_old_yaml_took_for_other_things_stay_words() {
        let task = parse("id: y\nneeds: [n, no, 01, 1.10]").unwrap();
        assert_eq!(task.id, "y");
        assert_eq!(task.needs, ["n", "no", "01", "1.10"]);
        for word in ["no", "01", "1.10", "1e3"] {
            let task = parse(&format!("title: 한글\nneeds: {word} # 하나\nfiles:")).unwrap();
            assert_eq!(task.needs, [word]);
        }
        assert_eq!(parse("").unwrap().id, "t01");
    }

    #[test]
    fn each_mistake_is_named() {
        for (front, expected) in [
            ("need: [a]", "nearest is `needs`"),
            ("id: ../x", "cannot be an id"),
            ("id: -x", "cannot be an id"),
            ("id: a.lock", "cannot be an id"),
            ("phase: first", "whole number"),
            ("format: 2", "upgrade"),
            ("verify: [\"a && b\"]", "no shell"),
            ("verify: [[]]", "a command is empty"),
            ("files: [/etc]", "inside the repository"),
            ("refactor: maybe", "`true` or `false`"),
            ("id: [a", "not YAML"),
            ("id: a\nverify: [{run: a}]", "line 3"),
            ("title: Fix: it", "in quotes"),
            ("id: a\nid: b", "give each key once"),
        ] {
            let error = parse(front).unwrap_err();
            assert!(error.contains(expected), "{front}: {error}");
        }
        assert!(
            Task::parse("a.md", "# Notes\n")
                .unwrap_err()
                .contains("front matter")
        );
    }

    #[test]
    fn a_task_stays_itself_until_both_title_and_check_change() {
        let fingerprint = parse("title: One\nverify: [a]").unwrap().fingerprint();
        for (front, same) in [
            ("title: Two\nverify: [a]", true),
            ("title: One\nverify: [b]", true),
            ("title: Two\nverify: [b]", false),
        ] {
            assert_eq!(
                parse(front).unwrap().has_fingerprint(&fingerprint),
                same,
                "{front}"
            );
        }
    }

    #[test]
    fn deciding_scripts_are_told_from_the_program_under_test() {
        let task = parse(
            "verify: [python3.12 verify.py a, ./ci/check-a.sh, node cli.js, python3 -m pytest, \
             make check]",
        )
        .unwrap();
        assert_eq!(
            task.scripts().collect::<Vec<_>>(),
            ["verify.py", "ci/check-a.sh", "cli.js"]
        );
        assert_eq!(
            task.deciding_scripts().collect::<Vec<_>>(),
            ["verify.py", "ci/check-a.sh"]
        );
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn whatever_parses_has_a_safe_id(
            front in "((id|files|verify|needs): [-\\[\\]a한./*'\" ,]{0,8}\n){0,3}",
        ) {
            if let Ok(task) = parse(&front) {
                prop_assert!(!task.id.is_empty());
                prop_assert!(!task.id.contains(['/', ' ', '*']));
                prop_assert!(!task.id.contains(".."));
            }
        }
    }
}
