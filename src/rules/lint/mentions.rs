//! The paths and scripts that a line of instructions speaks of. A false alarm costs more than a
//! miss here, so examples, patterns and files that the line says to make or to avoid are passed
//! over.

use crate::base::markdown::Line;
use crate::base::paths;
use crate::project::programs::{self, PackageChoice, TaskRequest, TaskRunner};
use crate::shell::{Arg, Call, Mode, Nowhere};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mention {
    Path {
        path: String,
        /// Its form shows that it is a path. `src/auth` might as well be `and/or` or
        /// `origin/main`.
        certain: bool,
    },
    Script {
        runner: TaskRunner,
        name: String,
    },
}

/// A line that holds this, usually in a comment, is right though it names what is not here.
const IGNORE: &str = "hookd:ignore";
const EXTENSIONS: &str = "bat c cc cfg cjs cpp cs css csv cts dart ex exs go gradle graphql h hpp \
                          html ini ipynb java js json jsonc jsx kt kts lua md mdc mdx mjs mts php \
                          prisma proto ps1 py pyi rb rs rst scala scss sh sql svelte swift tf \
                          toml ts tsx txt vue xml yaml yml zig";
/// Words after which a path need not exist, to the end of their sentence.
const EXCUSES: [&str; 22] = [
    "create",
    "creates",
    "generate",
    "generates",
    "write",
    "writes",
    "e.g",
    "example",
    "examples",
    "such as",
    "like",
    "named",
    "instead of",
    "no longer",
    "formerly",
    "if there is",
    "never add",
    "do not add",
    "don't add",
    "avoid",
    "예:",
    "예를",
];
/// Words that excuse a path earlier in their sentence too.
const LATER_EXCUSES: [&str; 14] = [
    "prefix",
    "gitignored",
    "if it exists",
    "if present",
    "if any",
    "was removed",
    "was deleted",
    "was renamed",
    "was moved",
    "no longer exists",
    "does not exist",
    "생성",
    "만들",
    "있으면",
];
const PLACEHOLDERS: [&str; 9] = [
    "foo.", "foo_", "your", "my-", "my_", "xxx", "yyyy", "nnn", "...",
];

impl Mention {
    pub(crate) fn path(&self) -> Option<&str> {
        match self {
            Self::Path { path, .. } => Some(path),
            Self::Script { .. } => None,
        }
    }
}

/// The file in which a runner's scripts are looked for, in words.
pub(crate) fn manifest(runner: TaskRunner) -> &'static str {
    match runner {
        TaskRunner::Make => "Makefile",
        TaskRunner::Just => "justfile",
        _ => "`package.json`",
    }
}

pub(crate) fn of(line: &Line) -> Vec<Mention> {
    if line.text.contains(IGNORE) {
        return Vec::new();
    }
    if line.fenced {
        return commands(line.text);
    }
    let mut found = Vec::new();
    for sentence in line
        .text
        .split_inclusive(". ")
        .fold(Vec::new(), join_abbreviations)
    {
        let lower = sentence.to_lowercase();
        if LATER_EXCUSES.iter().any(|excuse| lower.contains(excuse)) {
            continue;
        }
        let mut excused = false;
        for (index, part) in sentence.split('`').enumerate() {
            let is_code = index % 2 == 1;
            let before = found.len();
            if is_code && part.contains(' ') {
                found.extend(commands(part));
            } else if is_code {
                found.extend(path(part, true));
            } else {
                let excuse = excuse_at(part);
                found.extend(prose(&part[..excuse.unwrap_or(part.len())]));
                if !excused && excuse.is_some() {
                    excused = true;
                    continue;
                }
            }
            if excused {
                found.truncate(before);
            }
        }
    }
    found
}

fn join_abbreviations(mut sentences: Vec<String>, piece: &str) -> Vec<String> {
    match sentences.last_mut() {
        Some(last) if last.ends_with("e.g. ") || last.ends_with("i.e. ") => last.push_str(piece),
        _ => sentences.push(piece.to_owned()),
    }
    sentences
}

/// Where the first of the [`EXCUSES`] stands as a word of its own.
fn excuse_at(prose: &str) -> Option<usize> {
    let lower = prose.to_ascii_lowercase();
    let joined = |letter: char| letter.is_ascii_alphanumeric() || "/_-".contains(letter);
    let alone = |&(at, word): &(usize, &str)| {
        !lower[..at].ends_with(joined) && !lower[at + word.len()..].starts_with(joined)
    };
    EXCUSES
        .iter()
        .flat_map(|excuse| lower.match_indices(excuse))
        .filter(alone)
        .map(|(at, _)| at)
        .min()
}

/// Outside code only the unmistakable counts: a link, an import, or a folder and a file with a
/// known ending.
fn prose(text: &str) -> Vec<Mention> {
    let mention = |word: &str| {
        if let Some((_, link)) = word.split_once("](") {
            return path(&link.split(')').next()?.replace("%20", " "), true);
        }
        let word = word
            .trim_start_matches(['(', '"', '\'', '*'])
            .trim_end_matches(['.', ',', ';', ':', ')', '"', '\'', '*', '!', '?']);
        let found = word
            .strip_prefix('@')
            .map_or_else(|| path(word, false), |import| path(import, true));
        found.filter(|found| matches!(found, Mention::Path { path, .. } if has_known_ending(path)))
    };
    text.split_whitespace().filter_map(mention).collect()
}

/// The scripts that a command line runs.
fn commands(line: &str) -> Vec<Mention> {
    let line = line.trim().trim_start_matches("$ ");
    // A backslash in a document is a Windows path more often than an escape.
    let script = programs::parse_script(&line.replace('\\', "/"), &Nowhere);
    script.calls.iter().filter_map(mentioned_by).collect()
}

fn mentioned_by(call: &Call) -> Option<Mention> {
    // A placeholder such as `<name>` reads as a redirect.
    if call.redirects.iter().any(|file| file.mode == Mode::Read) {
        return None;
    }
    if let Some(request) = TaskRequest::from_call(call) {
        return named_script(call, &request);
    }
    let first = call.args.first().map_or("", |arg| arg.text.as_str());
    // A line that opens with a bare path is more often a listing than a command.
    let is_bare_path =
        call.typed.contains('/') && !call.typed.starts_with("./") && call.started_by.is_none();
    let file = match call.program.as_str() {
        _ if is_bare_path => return None,
        "pytest" => first,
        "deno" if first == "run" => &call.args.get(1)?.text,
        _ => programs::script_file(call)?.0,
    };
    if !file.contains('/') || !Arg::new(file).is_known() {
        return None;
    }
    path(file, true)
}

fn named_script(call: &Call, request: &TaskRequest) -> Option<Mention> {
    const MANAGERS: &str = "npm pnpm yarn bun";
    const RUN: &str = "run run-script";
    const USUAL_SCRIPTS: [&str; 5] = ["test", "lint", "build", "dev", "typecheck"];
    // With more words, `make` and `just` are probably English.
    let [name] = request.names.as_slice() else {
        return None;
    };
    let is_plain = name
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "-_:".contains(letter));
    let is_certain = match request.runner {
        TaskRunner::Make | TaskRunner::Just => true,
        // Without `run`, a plain word may be a package's program.
        TaskRunner::Package if call.is(MANAGERS) => {
            call.has(RUN) || name.contains(':') || USUAL_SCRIPTS.contains(&name.as_str())
        }
        _ => false,
    };
    let is_here = request.place.is_none() && request.packages == PackageChoice::Nearest;
    (is_plain && is_certain && is_here).then(|| Mention::Script {
        runner: request.runner,
        name: name.clone(),
    })
}

/// `word` as a path. `marked` says that the author set it apart, which a name with no folder needs.
fn path(word: &str, marked: bool) -> Option<Mention> {
    let word = word.replace('\\', "/");
    // A line number, a test's name or an anchor may follow.
    let path = word.split(['#', ':']).next()?;
    let lower = path.to_lowercase();
    let first = path.split('/').next()?;
    let is_host = path.contains('/') && !first.starts_with('.') && first.contains('.');
    let odd = path.contains([
        '*', '?', '<', '>', '{', '}', '$', '%', '=', '|', ',', '"', '\'', '…',
    ]) || path.starts_with(['-', '@']);
    let placeholder = lower
        .split('/')
        .any(|part| PLACEHOLDERS.iter().any(|word| part.starts_with(word)))
        || lower.contains("path/to")
        || path.contains("Here.");
    if word.contains(":/")
        || is_host
        || odd
        || placeholder
        || path.trim_matches(['.', '/', '~']).is_empty()
    {
        return None;
    }
    // `Node.js` is a product, `.ts` an ending and `res.json` a method.
    let lone_file = || {
        let product = path.ends_with(".js") && path.starts_with(char::is_uppercase);
        let method = ["res.", "req.", "response.", "request.", "self.", "this."]
            .iter()
            .any(|object| path.starts_with(object));
        marked && has_known_ending(path) && !path.starts_with(['.', '_']) && !product && !method
    };
    let certain = has_known_ending(path) || path.ends_with('/') || path.starts_with("./");
    (path.contains('/') || lone_file()).then(|| Mention::Path {
        path: path.to_owned(),
        certain,
    })
}

fn has_known_ending(path: &str) -> bool {
    let extension = paths::extension(path);
    EXTENSIONS
        .split_whitespace()
        .any(|known| known == extension)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::markdown;

    fn named(text: &str) -> String {
        let name = |mention| match mention {
            Mention::Path {
                path,
                certain: true,
            } => path,
            Mention::Path {
                path,
                certain: false,
            } => format!("{path}?"),
            Mention::Script { runner, name } => format!("{runner:?}:{name}"),
        };
        markdown::lines(text)
            .iter()
            .flat_map(of)
            .map(name)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn paths_and_scripts_are_found() {
        for (text, expected) in [
            (
                "Read `src/auth/session.ts:12` first, then `NOTES.md`.",
                "src/auth/session.ts NOTES.md",
            ),
            (
                "The schema is in db/schema.sql. See [it](docs/db.md#tables) and @docs/more.md",
                "db/schema.sql docs/db.md docs/more.md",
            ),
            (
                r"`src\한글\a.py`, `lib/` and `src/auth`",
                "src/한글/a.py lib/ src/auth?",
            ),
            (
                "Run `npm run e2e -- --ci && make docs`, or `pnpm test:unit`.",
                "Package:e2e Make:docs Package:test:unit",
            ),
            (
                "```sh\n$ ./scripts/setup.sh --fast # once\njust deploy\ncat out/a.txt\n```",
                "./scripts/setup.sh Just:deploy",
            ),
            (
                "Read `a/b.py`, then create `a/c.py`. Keep `a/d.py` small.",
                "a/b.py a/d.py",
            ),
            (
                "See tools/create/main.py and `app/[id]/page.tsx`",
                "tools/create/main.py app/[id]/page.tsx",
            ),
        ] {
            assert_eq!(named(text), expected, "{text}");
        }
    }

    #[test]
    fn what_only_looks_like_a_path_is_passed_over() {
        for text in [
            "Use `Node.js`, `console.log`, `res.json`, `.ts` files, and/or TCP/IP.",
            "`https://example.com/a.md`, example.com/a.md and [docs](https://example.com/a.md)",
            "`src/**/*.ts`, `src/<name>.ts`, `$HOME/a.sh`, `path/to/file.ts`, `@scope/package`",
            "Each event's tests live in `tests/test_EventNameHere.py`.",
            "One file for each model, e.g. `models/user.py`.",
            "Read `plan/NOTES.md` if it exists.",
            "Name branches without a `codex/` prefix.",
            "Port it to `src/docs/` in the site's repository. <!-- hookd:ignore -->",
            "Please make sure, and just check. `pnpm install`, `npm run <script>`",
        ] {
            assert_eq!(named(text), "", "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn a_mention_is_always_taken_from_the_text(text in r"([a규İ./@`( ]|\]\(|\.md|like |e\.g\. |\n){0,24}") {
            for mention in markdown::lines(&text).iter().flat_map(of) {
                prop_assert!(mention.path().is_some_and(|path| text.contains(path)));
            }
        }
    }
}
