//! One task file: YAML front matter, then the goal and its acceptance criteria.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::boundary::Boundary;
use crate::base::{digest, markdown, paths, text};
use crate::policy::words::{self, Words};

/// The format of a task file. One that does not name its `format` has the first.
const FORMAT: u64 = 1;
const KEYS: [&str; 8] = [
    "format", "id", "title", "phase", "needs", "files", "verify", "refactor",
];

#[derive(Clone, Debug)]
pub(crate) struct Task {
    pub id: String,
    pub title: String,
    pub phase: u32,
    pub needs: Vec<String>,
    pub files: Boundary,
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
        let parts = markdown::split_front_matter(text.trim_start())
            .ok_or("it does not open with front matter between two `---` lines")?;
        let front = &format!("\n{}", parts.header);
        let body = parts.body;
        let mut keys: Map<String, Value> =
            serde_saphyr::from_str(front).map_err(|error| not_yaml(&error.to_string()))?;
        keep_spelling(front, &mut keys);
        let get = |key: &str| keys.get(key).filter(|value| !value.is_null());
        if get("format").is_some_and(|format| format.as_u64() != Some(FORMAT)) {
            return Err(format!(
                "this hookd reads only `format: {FORMAT}`; upgrade it"
            ));
        }
        // A misspelt `needs` that was passed over would start the task too early.
        if let Some(unknown) = keys.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(format!(
                "`{unknown}` is not a key; the nearest is `{}`",
                text::nearest(unknown, KEYS).unwrap_or("id")
            ));
        }
        let word = |key: &str| get(key).map(|value| scalar(key, value)).transpose();
        let list = |key: &str| {
            items(get(key))
                .iter()
                .map(|value| scalar(key, value))
                .collect::<Result<Vec<_>, _>>()
        };
        let stem = paths::name(file)
            .rsplit_once('.')
            .map_or(file, |(stem, _)| stem);
        let id = word("id")?.unwrap_or_else(|| stem.to_owned());
        if !is_id(&id) {
            return Err(format!(
                "`{id}` cannot be an id: use up to 64 letters, digits, `-`, `_` and inner dots, \
                 starting with a letter or digit, and no `.lock`"
            ));
        }
        let phase = word("phase")?.map_or(Ok(1), |phase| {
            phase.parse().map_err(|_| "`phase` must be a whole number")
        })?;
        Ok(Self {
            title: word("title")?.map_or_else(|| id.clone(), |title| text::one_line(&title)),
            id,
            phase,
            needs: list("needs")?,
            files: Boundary::new(&list("files")?)?,
            verify: items(get("verify"))
                .iter()
                .map(command)
                .collect::<Result<_, _>>()?,
            refactor: get("refactor")
                .map_or(Some(false), Value::as_bool)
                .ok_or("`refactor` must be `true` or `false`")?,
            body: body.to_owned(),
            file: file.to_owned(),
            body_line: text[..text.len() - body.len()].lines().count() as u32 + 1,
        })
    }

    /// Tells this task from another that had its id in an earlier plan.
    pub(crate) fn fingerprint(&self) -> String {
        format!(
            "{}-{}",
            &digest::of(&self.title)[..6],
            &self.verify_digest()[..6]
        )
    }

    /// It is still the same task while either its title or its `verify` is, so correcting one of
    /// them redoes nothing.
    pub(crate) fn has_fingerprint(&self, fingerprint: &str) -> bool {
        self.fingerprint()
            .split('-')
            .zip(fingerprint.split('-'))
            .any(|(ours, theirs)| ours == theirs)
    }

    /// Changes whenever what `verify` must show does.
    pub(crate) fn verify_digest(&self) -> String {
        let commands = self.verify.iter().map(|command| words::join(command));
        digest::of_all(commands.chain([self.id.clone(), self.refactor.to_string()]))
    }

    /// Whether a change to this path is the task's to make. No wildcard lets it rewrite a judge
    /// that `existed`.
    pub(crate) fn may_change(&self, path: &str, existed: impl FnOnce() -> bool) -> bool {
        self.files.allows(path) && !(self.judges().any(|judge| judge == path) && existed())
    }

    /// Whether the program of one of its commands is a file that it is to write.
    pub(crate) fn makes_program(&self, command: &[String]) -> bool {
        command[0].contains('/') && self.files.allows(command[0].trim_start_matches("./"))
    }

    /// Whether it may add a dependency, and so a program that is missing today.
    pub(crate) fn may_install(&self) -> bool {
        let manifests = [
            "package.json",
            "pyproject.toml",
            "requirements.txt",
            "requirements-dev.txt",
        ];
        manifests.iter().any(|manifest| self.files.allows(manifest))
    }

    /// The files that its `verify` commands run as programs, as far as their words show.
    pub(crate) fn scripts(&self) -> impl Iterator<Item = &str> {
        const INTERPRETERS: [&str; 10] = [
            "python", "py", "node", "sh", "bash", "ruby", "perl", "php", "pwsh", "tsx",
        ];
        self.verify.iter().filter_map(|command| {
            let (program, arguments) = command.split_first()?;
            let name = paths::name(program)
                .trim_end_matches(".exe")
                .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            let script = if INTERPRETERS.contains(&name) {
                arguments.first().filter(|word| !word.starts_with('-'))?
            } else {
                Some(program).filter(|program| program.contains('/'))?
            };
            let inside =
                !script.starts_with(['/', '~']) && !script.contains(':') && !script.contains("..");
            inside.then(|| script.trim_start_matches("./"))
        })
    }

    /// Those of its [`scripts`](Self::scripts) whose name says that they exist to judge work,
    /// unlike the program under test or a test that the task extends.
    pub(crate) fn judges(&self) -> impl Iterator<Item = &str> {
        self.scripts().filter(|script| {
            let name = paths::name(script).to_lowercase();
            let first = name.split(['.', '_', '-']).next().unwrap_or_default();
            [
                "verify",
                "check",
                "judge",
                "accept",
                "acceptance",
                "grade",
                "gate",
            ]
            .contains(&first)
        })
    }
}

/// The parser's complaint, with a remedy for the author in place of its advice to programmers.
fn not_yaml(error: &str) -> String {
    let complaint = error
        .lines()
        .next()
        .unwrap_or_default()
        .trim_start_matches("error: ");
    let (complaint, remedy) = match complaint.split_once(", set DuplicateKeyPolicy") {
        Some((complaint, _)) => (complaint, "give each key once"),
        None => (
            complaint,
            "put text that holds `: ` or starts with a symbol in quotes",
        ),
    };
    format!("its front matter is not YAML: {complaint}; {remedy}")
}

/// YAML reads `01`, `1.10` and `no` as numbers and truth values. In a name they are words, as they
/// are in its file's name.
fn keep_spelling(front: &str, keys: &mut Map<String, Value>) {
    #[derive(Deserialize)]
    struct Names<Needs> {
        id: Option<String>,
        title: Option<String>,
        needs: Option<Needs>,
    }
    fn read<Needs: Into<Value> + serde::de::DeserializeOwned>(front: &str) -> Option<[Value; 3]> {
        let Names::<Needs> { id, title, needs } = serde_saphyr::from_str(front).ok()?;
        Some([id.into(), title.into(), needs.into()])
    }
    let spelled = read::<Vec<String>>(front).or_else(|| read::<String>(front));
    keys.extend(
        ["id", "title", "needs"]
            .map(String::from)
            .into_iter()
            .zip(spelled.into_iter().flatten()),
    );
}

/// An id is also the name of a file and of a git reference.
fn is_id(id: &str) -> bool {
    let part = |part: &str| part != "lock" && part.starts_with(char::is_alphanumeric);
    id.chars().count() <= 64
        && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        && id.split('.').all(part)
}

/// A single item is read as a list of one.
fn items(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::Array(items)) => items,
        Some(item) => std::slice::from_ref(item),
        None => &[],
    }
}

fn scalar(key: &str, value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!(
            "`{key}` holds {value}, where text is expected; put it in quotes"
        )),
    }
}

fn command(value: &Value) -> Result<Vec<String>, String> {
    let words = match value {
        Value::Array(_) => serde_json::from_value(value.clone())
            .map(|Words(words)| words)
            .map_err(|_| format!("{value} is not a list of words; put each in quotes")),
        _ => words::split(&scalar("verify", value)?),
    };
    words.map_err(|why| format!("in `verify`, {why}"))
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
            ("verify: [[]]", "not a list of words"),
            ("files: [/etc]", "inside the repository"),
            ("refactor: maybe", "`true` or `false`"),
            ("id: [a", "not YAML"),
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
    fn judges_are_told_from_the_program_under_test() {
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
            task.judges().collect::<Vec<_>>(),
            ["verify.py", "ci/check-a.sh"]
        );
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn whatever_parses_has_a_safe_id(front in "((id|files|verify|needs): [-\\[\\]a한./*'\" ,]{0,8}\n){0,3}") {
            if let Ok(task) = parse(&front) {
                prop_assert!(!task.id.is_empty() && !task.id.contains(['/', ' ', '*']) && !task.id.contains(".."));
            }
        }
    }
}
