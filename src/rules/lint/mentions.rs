//! What in an instruction file has the form of a path or a script. Nothing here reads the sentence
//! around it: whether a mention is stale is for the repository and its history to show.

use super::inventory::Item;
use crate::base::{markdown, paths};
use crate::project::programs::{self, PackageChoice, TaskRequest, TaskRunner};
use crate::rules::spans::{self, Span, SpanKind};
use crate::shell::{Arg, Call, Mode, Nowhere};

/// A line that holds this, usually in a comment, is right though it names what is not here.
const IGNORE: &str = "hookd:ignore";
/// What makes a word a pattern, a placeholder or code.
const NOT_IN_PATHS: &[char] = &[
    '*', '?', '<', '>', '{', '}', '$', '%', '=', '|', ',', '"', '\'', '…',
];
/// What prose puts before and after a path, in any script.
const OPENING_MARKS: &[char] = &['(', '"', '\'', '“', '（', '「'];
const CLOSING_MARKS: &[char] = &[
    '.', ',', ';', ':', ')', '"', '\'', '!', '?', '”', '）', '」', '。', '、', '，',
];
/// The runners all of whose scripts are listed in files that hookd reads.
const RUNNERS: [TaskRunner; 6] = {
    use TaskRunner::{Composer, Deno, Just, Make, Package, Task};
    [Package, Make, Just, Deno, Composer, Task]
};
/// As in `.prisma` and `.graphql`.
const LONGEST_EXTENSION: usize = 7;

/// How a path is set in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PathForm {
    Link,
    Import,
    Code,
    Prose,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Named {
    Path { path: String, form: PathForm },
    Script(ScriptName),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ScriptName {
    pub runner: TaskRunner,
    pub name: String,
    /// It can only be one of this project's scripts. `yarn tsc` may be a program, `make sure it
    /// works` is English, and `make -C ../other docs` is about another project.
    pub is_unmistakable: bool,
}

#[derive(Debug)]
pub(super) struct Mention<'a> {
    pub item: &'a Item,
    pub line: markdown::Line<'a>,
    pub named: Named,
}

pub(super) fn in_item(item: &Item) -> Vec<Mention<'_>> {
    let lines = markdown::lines(&item.text);
    let mut mentions = Vec::new();
    for span in spans::parse(&item.text) {
        let following = lines.partition_point(|line| line.start <= span.offset);
        let line = lines[following.saturating_sub(1)];
        if item.owns(&line) && !line.text.contains(IGNORE) {
            for named in named_in(&span) {
                mentions.push(Mention { item, line, named });
            }
        }
    }
    mentions
}

fn named_in(span: &Span) -> Vec<Named> {
    let text = span.text.as_str();
    let found = match span.kind {
        SpanKind::CodeLine => return named_in_command(text),
        SpanKind::InlineCode if text.contains(' ') => {
            let mut named = named_in_command(text);
            // It may also be one name with a blank in it, though a command is more likely.
            if named.is_empty() && has_extension(text) {
                named.extend(path(text, PathForm::Prose));
            }
            return named;
        }
        SpanKind::InlineCode => match text.strip_prefix('@') {
            // More often a package than a file.
            Some(name) => path(name, PathForm::Prose),
            None if text.contains('*') => folder_of_pattern(text),
            None => path(text, PathForm::Code),
        },
        SpanKind::Link => link(text),
        SpanKind::Import => path(text.trim_end_matches(CLOSING_MARKS), PathForm::Import),
        SpanKind::Word => {
            let word = text
                .trim_start_matches(OPENING_MARKS)
                .trim_start_matches('@');
            let word = word.trim_end_matches(CLOSING_MARKS).replace("\\_", "_");
            if !word.contains('/') && !has_extension(&word) {
                return Vec::new();
            }
            path(&word, PathForm::Prose)
        }
    };
    Vec::from_iter(found)
}

/// `docs/api/` of `docs/api/*.md`. Patterns are often examples, so it counts as little as prose does.
fn folder_of_pattern(pattern: &str) -> Option<Named> {
    let (fixed, _) = pattern.split_once('*')?;
    let end = fixed.rfind('/')?;
    // A single folder, as in `src/**`, is how any project's files are described.
    if !fixed[..end].trim_start_matches("./").contains('/') {
        return None;
    }
    path(&fixed[..=end], PathForm::Prose)
}

fn link(address: &str) -> Option<Named> {
    // Cursor writes a link to a project's file so.
    let address = address.strip_prefix("mdc:").unwrap_or(address);
    let address = address.split(['#', '?']).next()?;
    let has_scheme = address
        .split_once(':')
        .is_some_and(|(start, _)| !start.contains(['.', '/']));
    if has_scheme {
        return None;
    }
    let decoded = percent_encoding::percent_decode_str(address).decode_utf8_lossy();
    path(&decoded, PathForm::Link)
}

/// The scripts that a command line runs.
fn named_in_command(line: &str) -> Vec<Named> {
    let line = line.trim_start_matches("$ ");
    // A backslash in a document is a Windows path more often than an escape.
    let script = programs::parse_script(&line.replace('\\', "/"), &Nowhere);
    script.calls.iter().flat_map(named_by_call).collect()
}

fn named_by_call(call: &Call) -> Vec<Named> {
    // A placeholder such as `<name>` reads as a redirect.
    let has_placeholder = call.redirects.iter().any(|file| file.mode == Mode::Read);
    match TaskRequest::from_call(call) {
        Some(_) if has_placeholder => Vec::new(),
        Some(request) => named_scripts(call, &request),
        None => Vec::from_iter(script_file(call)),
    }
}

fn script_file(call: &Call) -> Option<Named> {
    // A line that opens with a bare path is more often a listing or an example than a command.
    if call.typed.contains('/') && !call.typed.starts_with("./") && call.started_by.is_none() {
        return None;
    }
    let first = call.args.first().map_or("", |arg| arg.text.as_str());
    let file = match call.program.as_str() {
        "pytest" => first,
        "deno" if first == "run" => &call.args.get(1)?.text,
        _ => programs::script_file(call)?.0,
    };
    if !Arg::new(file).is_known() {
        return None;
    }
    path(file, PathForm::Code)
}

fn named_scripts(call: &Call, request: &TaskRequest) -> Vec<Named> {
    if !RUNNERS.contains(&request.runner) {
        return Vec::new();
    }
    let is_here = request.place.is_none() && request.packages == PackageChoice::Nearest;
    let mut named = Vec::new();
    for name in &request.names {
        let is_plain = name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "-_:.".contains(it));
        let is_script = match request.runner {
            TaskRunner::Make | TaskRunner::Just => request.names.len() == 1,
            TaskRunner::Package => call.has("run run-script") || name.contains(':'),
            _ => false,
        };
        if is_plain && name.starts_with(char::is_alphanumeric) {
            named.push(Named::Script(ScriptName {
                runner: request.runner,
                name: name.clone(),
                is_unmistakable: is_script && is_here && !name.contains('.'),
            }));
        }
    }
    named
}

/// `word` as a path, if it could be one.
fn path(word: &str, form: PathForm) -> Option<Named> {
    let word = word.replace('\\', "/");
    // A line number, a test's name or an anchor may follow.
    let path = word.split(['#', ':']).next()?;
    let is_address = word.contains(":/") || word.starts_with("//") || word.starts_with("www.");
    let is_pattern = path.contains(NOT_IN_PATHS) || path.contains("...") && !path.contains("[...");
    let is_named = !path.trim_matches(['.', '/', '~']).is_empty() && !path.starts_with('-');
    let has_form = path.contains(['/', '.']) || path.starts_with(char::is_uppercase);
    if is_address || is_pattern || !is_named || !has_form {
        return None;
    }
    let path = path.to_owned();
    Some(Named::Path { path, form })
}

/// Whether the last part ends as a file's name does.
pub(super) fn has_extension(path: &str) -> bool {
    let Some((stem, extension)) = paths::name(path).rsplit_once('.') else {
        return false;
    };
    !stem.is_empty()
        && extension.len() <= LONGEST_EXTENSION
        && extension.starts_with(|it: char| it.is_ascii_lowercase())
        && extension
            .chars()
            .all(|it| it.is_ascii_lowercase() || it.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn named(text: &str) -> String {
        let mut found = Vec::new();
        for named in spans::parse(text).iter().flat_map(named_in) {
            found.push(match named {
                Named::Path { path, form } => format!("{form:?}:{path}"),
                Named::Script(it) if it.is_unmistakable => format!("{:?}:{}", it.runner, it.name),
                Named::Script(it) => format!("{:?}?{}", it.runner, it.name),
            });
        }
        found.join(" ")
    }

    #[test]
    fn paths_and_scripts_are_found() {
        #[rustfmt::skip]
        let table = [
            ("Read `src/auth.ts:12`, then `NOTES.md`.", "Code:src/auth.ts Code:NOTES.md"),
            ("It is in db/my_schema.sql. See @docs/a.md", "Prose:db/my_schema.sql Import:docs/a.md"),
            ("[`a.md`](docs/a%20b.md#top) ![](mdc:c.png)", "Link:docs/a b.md Link:c.png"),
            ("Each of `docs/api/*.md`", "Prose:docs/api/"),
            ("[it][1]\n\n[1]: docs/a.md", "Link:docs/a.md"),
            (r"`src\한글\a.py`, `app/[id]/page.tsx`", "Code:src/한글/a.py Code:app/[id]/page.tsx"),
            ("`npm run e2e -- --ci && make docs`", "Package:e2e Make:docs"),
            ("`pnpm test:unit`, `yarn deploy`", "Package:test:unit Package?deploy"),
            ("```sh\n$ ./bin/setup --fast # once\njust ship\n```", "Code:./bin/setup Just:ship"),
            ("<important>\nRead `a/b.py`\n</important>", "Code:a/b.py"),
        ];
        for (text, expected) in table {
            assert_eq!(named(text), expected, "{text}");
        }
    }

    #[test]
    fn addresses_patterns_and_comments_name_nothing() {
        for text in [
            "`https://example.com/a.md`, [a](https://example.com/a.md), [b](#top), [c](mailto:a@b.c)",
            "`src/**/*.ts`, `src/<name>.ts`, `$HOME/a.sh`, `src/.../a.ts`, [text](url)",
            "Please make sure, and just check. `pnpm install`, `npm run <script>`",
            "<!--\nsrc/old.ts\n-->",
        ] {
            assert_eq!(named(text), "", "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn a_span_lies_in_the_text_and_a_path_is_taken_from_it(
            text in r"([a규İ./@`( )\[]|\]\(|\.md|<a>|<!--|\r?\n){0,24}",
        ) {
            for span in spans::parse(&text) {
                prop_assert!(text.is_char_boundary(span.offset));
                for named in named_in(&span) {
                    if let Named::Path { path, .. } = named {
                        prop_assert!(path.split(' ').all(|part| text.contains(part)));
                    }
                }
            }
        }
    }
}
