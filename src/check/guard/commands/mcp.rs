//! Tools of MCP servers that destroy data. Their names and inputs are all that is known of them.

use super::{Harm, check_command, machine, sql};
use crate::base::text;
use crate::check::guard::environment::GuardEnv;
use crate::check::guard::report::GuardReport;
use crate::check::{ShellCall, ToolCall};
use crate::event::Dialect;
use crate::outcome::Broken;
use crate::project::programs::Damage;
use crate::secret;

#[rustfmt::skip]
const SQL_WORDS: [&str; 19] = [
    "sql", "db", "database", "postgres", "postgresql", "pg", "mysql", "mariadb", "mssql", "sqlite",
    "duckdb", "supabase", "neon", "planetscale", "turso", "d1", "bigquery", "snowflake",
    "clickhouse",
];
const STORE_WORDS: [&str; 4] = ["redis", "valkey", "mongo", "mongodb"];
/// Such a tool is given a statement to talk about, not to run.
const ADVISING_WORDS: [&str; 7] = [
    "search", "docs", "explain", "validate", "lint", "format", "analyze",
];
const STATEMENT_KEYS: [&str; 6] = [
    "sql",
    "query",
    "statement",
    "statements",
    "sqlStatements",
    "command",
];
const DESTROYING_WORDS: [&str; 5] = ["delete", "drop", "destroy", "remove", "terminate"];
const MOST_SHOWN: usize = 80;

pub(crate) fn check_tool(
    site: &GuardEnv,
    tool: &ToolCall,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let name = secret::redact(tool.name);
    for harm in harms(tool) {
        let what = format!("`{}` {}", text::cut(&name, MOST_SHOWN), harm.what);
        report.add(harm.rule.finding(&what));
    }
    let Some(command) = git_command(tool) else {
        return Ok(());
    };
    let folders = tool.texts(&["repo_path", "path", "cwd"]);
    let folder = tool.cwd.join(folders.first().unwrap_or(&"."));
    let shell = ShellCall::new(command, Dialect::Posix, &folder);
    check_command(site, &shell.script, report)
}

fn harms(tool: &ToolCall) -> Vec<Harm> {
    if tool.is_named(&ADVISING_WORDS) {
        return Vec::new();
    }
    let statements = tool.texts(&STATEMENT_KEYS);
    let mut harms = Vec::new();
    if tool.is_named(&STORE_WORDS) {
        harms.extend(sql::store_harm(&statements));
    } else if tool.is_named(&SQL_WORDS) || tool.input.get("sql").is_some() {
        harms.extend(sql::statement_harms(&statements));
    }
    harms.extend(damage(tool).map(machine::damage_harm));
    harms
}

/// By a name such as `delete_bucket`.
fn damage(tool: &ToolCall) -> Option<Damage> {
    let [.., one, other] = &tool.words[..] else {
        return None;
    };
    let object = match (one.as_str(), other.as_str()) {
        (_, "flushall" | "flushdb") => return Some(Damage::Database),
        (verb, object) | (object, verb) if DESTROYING_WORDS.contains(&verb) => object,
        _ => return None,
    };
    let is_database = tool.is_named(&SQL_WORDS) || tool.is_named(&STORE_WORDS);
    match object {
        "database" => Some(Damage::Database),
        "table" | "collection" | "schema" | "project" if is_database => Some(Damage::Database),
        "bucket" => Some(Damage::Storage),
        "volume" => Some(Damage::Volume),
        "repository" | "repo" | "cluster" | "namespace" | "stack" | "instance" | "instances" => {
            Some(Damage::Infrastructure)
        }
        _ => None,
    }
}

/// The command that a tool of a git server stands for.
fn git_command(tool: &ToolCall) -> Option<&'static str> {
    let is_on = |key: &str| tool.input[key] == true;
    if !tool.is_named(&["git"]) || is_on("dryRun") || is_on("dry_run") {
        return None;
    }
    match tool.words.last()?.as_str() {
        "reset" if tool.texts(&["mode"]) == ["hard"] || is_on("hard") => Some("git reset --hard"),
        "clean" => Some("git clean -fd"),
        "push" if is_on("force") => Some("git push --force"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn a_tool_is_judged_by_its_name_and_statements() {
        for (name, input, rule) in [
            (
                "mcp__db__execute_sql",
                r#"{"query": "drop table a"}"#,
                "sql.drop",
            ),
            (
                "mcp__shop__run",
                r#"{"sql": "delete from a"}"#,
                "sql.all-rows",
            ),
            (
                "mcp__shop__run",
                r#"{"sql": "delete from a where b = 1"}"#,
                "",
            ),
            (
                "mcp__neon__run_sql_transaction",
                r#"{"sqlStatements": ["truncate a"]}"#,
                "sql.all-rows",
            ),
            (
                "mcp__supabase__search_docs",
                r#"{"query": "drop table a"}"#,
                "",
            ),
            ("mcp__web__ask", r#"{"query": "drop table a"}"#, ""),
            (
                "mcp__redis__run_command",
                r#"{"command": "FLUSHALL"}"#,
                "db.reset",
            ),
            ("mcp__mongodb__drop-collection", "{}", "db.reset"),
            ("mcp__cloud__r2_bucket_delete", "{}", "infra.storage"),
            ("mcp__forge__deleteRepository", "{}", "infra.destroy"),
            ("mcp__slides__delete_table", "{}", ""),
            ("mcp__forge__delete_comment", "not JSON", ""),
        ] {
            let found = harms(&ToolCall::new(name, input, Path::new(".")));
            assert_eq!(
                found.first().map_or("", |harm| harm.rule.id),
                rule,
                "{name}"
            );
        }
    }
}
