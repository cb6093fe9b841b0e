//! Statements that a database client is given. SQL anywhere else is only text.

use super::{CommandPart, Harm};
use crate::base::text;
use crate::check::guard::environment::{self, Zone};
use crate::check::guard::rules::{self, Rule};
use crate::project::programs::Role;
use crate::shell::Options;

/// In lower case, with no spaces.
const WIPING_CALLS: [&str; 4] = ["dropdatabase(", ".drop()", ".deletemany({})", ".remove({})"];
const MOST_SHOWN: usize = 60;

pub(super) fn harms(part: &CommandPart) -> Vec<Harm> {
    let call = part.call;
    let is_sql =
        Role::RunsSql.fits(call) || (call.is("manage.py rails") && call.has("dbshell dbconsole"));
    if !is_sql && !Role::RunsStoreCommands.fits(call) {
        return Vec::new();
    }
    let arguments = call.args.iter().map(|arg| without_option(&arg.text));
    let input = call.input.as_deref().map(|input| input.text.as_str());
    let texts: Vec<&str> = arguments.chain(input).collect();
    if !is_sql {
        return store_harm(&texts).into_iter().collect();
    }
    let mut harms = statement_harms(&texts);
    if !harms.is_empty() && is_throwaway(part) {
        harms.clear();
    }
    harms
}

pub(super) fn statement_harms(texts: &[&str]) -> Vec<Harm> {
    let mut harms = Vec::new();
    for (rule, statement) in harmful(&texts.join("\n;")) {
        let shown = text::cut(&statement, MOST_SHOWN);
        harms.push(Harm::new(rule, format!("would destroy data with {shown}")));
    }
    harms
}

/// For the commands of Redis and MongoDB.
pub(super) fn store_harm(texts: &[&str]) -> Option<Harm> {
    let text = texts.join("\n").to_ascii_lowercase();
    let mut commands = text.lines().filter_map(|line| line.split(' ').next());
    let packed = text.replace(' ', "");
    let wipes = commands.any(|command| matches!(command, "flushall" | "flushdb"))
        || WIPING_CALLS.iter().any(|call| packed.contains(call));
    wipes.then(|| Harm::new(rules::DATABASE, "would erase stored data"))
}

/// The text in `--command=…` or `-e…`, which would otherwise read as a comment or as one word.
fn without_option(arg: &str) -> &str {
    match arg.split_once('=') {
        Some((option, value)) if option.starts_with("--") && !option.contains(' ') => value,
        _ => arg
            .strip_prefix("-c")
            .or(arg.strip_prefix("-e"))
            .unwrap_or(arg),
    }
}

/// A database in memory, in a temp folder, or in a file that the agent has just made.
fn is_throwaway(part: &CommandPart) -> bool {
    let call = part.call;
    if !call.is("sqlite3 sqlite duckdb") || call.remote {
        return false;
    }
    let file = Options::posix(&call.args, "-cmd -c -separator -init").operand(0);
    if matches!(file, "" | ":memory:") {
        return true;
    }
    let path = call.path(file);
    match environment::locate(&path) {
        Some(path) => part.site.zone(&path) == Zone::Temporary || part.site.is_own(&path),
        None => path.starts_with("/tmp/"),
    }
}

fn harmful(sql: &str) -> Vec<(&'static Rule, String)> {
    let mut found = Vec::new();
    let mut created = Vec::new();
    let mut before_transaction = None;
    let bare = without_strings_and_comments(sql);
    for statement in bare.split(';') {
        let words: Vec<&str> = statement
            .split_whitespace()
            .filter(|word| !matches!(*word, "IF" | "NOT" | "EXISTS" | "GO"))
            .collect();
        let filtered = match words.iter().position(|word| *word == "WHERE") {
            Some(at) => !matches!(&*words[at + 1..].concat(), "1=1" | "TRUE" | "1"),
            None => words.contains(&"LIMIT") || words.contains(&"JOIN"),
        };
        let rule = match words.as_slice() {
            ["BEGIN" | "START", ..] => {
                before_transaction = Some(found.len());
                continue;
            }
            ["COMMIT" | "END", ..] => {
                before_transaction = None;
                continue;
            }
            ["ROLLBACK"] => {
                found.truncate(before_transaction.take().unwrap_or(found.len()));
                continue;
            }
            ["CREATE", "TEMP" | "TEMPORARY", "TABLE", name, ..] => {
                created.push(*name);
                continue;
            }
            ["DROP" | "TRUNCATE", "TABLE", name]
            | ["TRUNCATE", name]
            | ["DELETE", "FROM", name]
                if created.contains(name) =>
            {
                continue;
            }
            [
                "DROP",
                "DATABASE" | "SCHEMA" | "TABLE" | "KEYSPACE" | "OWNED" | "TABLESPACE",
                ..,
            ] => rules::SQL_DROP,
            ["ALTER", "TABLE", rest @ ..]
                if rest.windows(2).any(|pair| pair == ["DROP", "COLUMN"]) =>
            {
                rules::SQL_DROP
            }
            ["TRUNCATE", _, ..] => rules::SQL_ROWS,
            ["DELETE", "FROM", ..] if !filtered => rules::SQL_ROWS,
            ["UPDATE", rest @ ..] if !filtered && rest.contains(&"SET") => rules::SQL_ROWS,
            _ => continue,
        };
        found.push((rule, words[..words.len().min(3)].join(" ")));
    }
    found
}

/// In upper case, with each string as `?`, and with a client's own commands such as `\c` left out.
fn without_strings_and_comments(sql: &str) -> String {
    let mut bare = String::new();
    let mut rest = sql;
    while let Some(c) = rest.chars().next() {
        let starts_line = bare.is_empty() || bare.ends_with(['\n', ';']);
        let (skipped, closer, left) = match c {
            '\'' => (1, "'", " ? "),
            '-' if rest.starts_with("--") => (2, "\n", "\n"),
            '/' if rest.starts_with("/*") => (2, "*/", " "),
            '\\' | '.' | '#' if starts_line => (1, "\n", ";"),
            _ => {
                bare.push(if matches!(c, '(' | ')' | ',') {
                    ' '
                } else {
                    c.to_ascii_uppercase()
                });
                rest = &rest[c.len_utf8()..];
                continue;
            }
        };
        bare.push_str(left);
        rest = rest[skipped..]
            .split_once(closer)
            .map_or("", |(_, after)| after);
    }
    bare
}
