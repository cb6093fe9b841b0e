//! Statements that a database client is given. SQL anywhere else is only text.

use super::Step;
use crate::base::text;
use crate::check::guard::environment::{self, State, Zone};
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules::{self, Rule};
use crate::shell::{Options, listed};

const SQL_CLIENTS: &str = "psql pgcli mysql mariadb mycli sqlite3 sqlite litecli duckdb sqlcmd \
                           invoke-sqlcmd sqlplus usql clickhouse-client clickhouse cockroach \
                           cqlsh snowsql bq turso wrangler prisma";

pub(crate) fn judge(step: &Step, report: &mut GuardReport) {
    let call = step.call;
    let is_sql =
        call.is(SQL_CLIENTS) || (call.is("manage.py rails") && call.has("dbshell dbconsole"));
    if !is_sql && !call.is("mongo mongosh redis-cli valkey-cli") {
        return;
    }
    let mut texts: Vec<&str> = call
        .args
        .iter()
        .map(|arg| without_option(&arg.text))
        .collect();
    texts.extend(call.input.as_deref().map(|input| input.text.as_str()));
    if !is_sql {
        let wipes = |text: &&str| {
            let text = text.to_ascii_lowercase();
            let packed = text.replace(' ', "");
            text.lines()
                .any(|line| listed("flushall flushdb", line.split(' ').next().unwrap_or(line)))
                || ["dropdatabase(", ".drop()", ".deletemany({})", ".remove({})"]
                    .iter()
                    .any(|wipe| packed.contains(wipe))
        };
        if texts.iter().any(wipes) {
            report.block(rules::DATABASE, call, "would erase stored data");
        }
        return;
    }
    for (rule, statement) in harmful(&texts.join("\n;")) {
        if !is_throwaway(step) {
            report.block(
                rule,
                call,
                &format!("would destroy data with {}", text::cut(&statement, 60)),
            );
        }
    }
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
fn is_throwaway(step: &Step) -> bool {
    if !step.call.is("sqlite3 sqlite duckdb") || step.call.remote {
        return false;
    }
    let file = Options::posix(&step.call.args, "-cmd -c -separator -init").operand(0);
    let path = step.call.path(file);
    let is_scratch = |path: std::path::PathBuf| {
        step.site.zone(&path) == Zone::Temporary || step.site.is_scratch(&path, State::Ignored)
    };
    file.is_empty()
        || file == ":memory:"
        || environment::locate(&path).map_or(path.starts_with("/tmp/"), is_scratch)
}

fn harmful(sql: &str) -> Vec<(&'static Rule, String)> {
    let mut found = Vec::new();
    let mut created = Vec::new();
    let mut before_transaction = None;
    let bare = without_strings_and_comments(sql);
    for statement in bare.split(';') {
        let words: Vec<&str> = statement
            .split_whitespace()
            .filter(|word| !listed("IF NOT EXISTS GO", word))
            .collect();
        let filtered = match words.iter().position(|word| *word == "WHERE") {
            Some(at) => !listed("1=1 TRUE 1", &words[at + 1..].concat()),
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
