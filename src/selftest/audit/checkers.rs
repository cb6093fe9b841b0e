//! Whether a hook is meant as a check. One that accepts everything is then dead, where a formatter
//! or a log is only doing its job.

use std::path::Path;

use super::reading;
use crate::base::{files, text};
use crate::event::Dialect;
use crate::host::foreign::ForeignHook;
use crate::policy::hook::{HOOKS, TOOL};
use crate::project::programs::{self, Purpose, ToolRun};

/// Far above any hook that was written by hand. A bundle past it is judged by its start.
const LONGEST_SCRIPT: u64 = 256 << 10;
const COMMENT_STARTS: [&str; 4] = ["#", "//", "/*", "*"];

/// The text of a hook's command and of the scripts that it runs.
pub(super) fn source(hook: &ForeignHook, root: &Path) -> String {
    let mut source = hook.text.clone();
    for path in reading::scripts(hook, root) {
        // A script that cannot be read does not start either, which the trial then shows.
        if let Ok(Some(start)) = files::read_start(&path, LONGEST_SCRIPT)
            && !start.contains(&0)
        {
            source.push('\n');
            source.push_str(&text::decode(&start));
        }
    }
    source
}

/// The first linter or type checker that a text would start, in whatever language it is.
pub(super) fn named_in(source: &str) -> Option<String> {
    let mut lines = source.lines().map(str::trim);
    lines.find_map(|line| {
        if COMMENT_STARTS.iter().any(|start| line.starts_with(start)) {
            return None;
        }
        commands_in(line)
            .iter()
            .find_map(|command| checker_run_by(command))
    })
}

/// What in a line could be a command: the line itself, and its strings from each one on, since a
/// list of them often is one.
fn commands_in(line: &str) -> Vec<String> {
    let mut commands = vec![
        line.trim_start_matches("if ")
            .trim_start_matches("! ")
            .to_owned(),
    ];
    let strings: Vec<&str> = line.split(['"', '\'', '`']).skip(1).step_by(2).collect();
    for first in 0..strings.len() {
        commands.push(strings[first..].join(" "));
    }
    commands
}

fn checker_run_by(command: &str) -> Option<String> {
    for call in programs::parse(command, Dialect::Posix).calls {
        match ToolRun::from_call(&call) {
            Some(run) if matches!(run.purpose, Purpose::Lint | Purpose::Types) => {
                return Some(run.name);
            }
            None if has_built_in_hook(&call.program) => return Some(call.program),
            _ => {}
        }
    }
    None
}

fn has_built_in_hook(program: &str) -> bool {
    HOOKS
        .iter()
        .any(|hook| hook.id == program && hook.check == TOOL)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checker_is_found_where_it_is_started() {
        for (source, expected) in [
            (
                r#"const run = spawnSync("npx.cmd", ["eslint", file]);"#,
                "eslint",
            ),
            (
                r#"spawnSync(process.execPath, ["node_modules/eslint/bin/eslint.js", file])"#,
                "eslint",
            ),
            ("execSync(`npx tsc --noEmit`)", "tsc"),
            (
                "subprocess.run(['uv', 'run', 'ruff', 'check', path])",
                "ruff",
            ),
            ("out=$(cargo clippy 2>&1) || true", "cargo clippy"),
            ("if ! mypy \"$file\"; then", "mypy"),
        ] {
            let found = named_in(source);
            assert!(
                found
                    .as_ref()
                    .is_some_and(|found| found.starts_with(expected)),
                "{source}: {found:?}"
            );
        }
    }

    #[test]
    fn a_formatter_a_comment_and_a_config_are_no_checkers() {
        for source in [
            "ruff format \"$file\"",
            "subprocess.run(['ruff', 'format', path])",
            "npx prettier --write a.js",
            "# eslint runs in CI",
            "PROTECTED = ['eslint.config.js', 'ruff.toml']",
            "echo 'remember to run eslint'",
        ] {
            assert_eq!(named_in(source), None, "{source}");
        }
    }
}
