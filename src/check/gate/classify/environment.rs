//! Recognises failures that no change to the code would mend.
//!
//! A wrong "environment" lets a real defect through to the person, so each sign is one that the
//! project's own code is unlikely to produce. A missing file or a plain timeout is not one of them.

use std::path::Path;

use once_cell::sync::Lazy;
use regex::Regex;

use crate::base::paths;
use crate::base::text::{self, pattern};
use crate::outcome::{Broken, BrokenKind};
use crate::project::ecosystem::Ecosystem;
use crate::project::{Project, usage};

const INSTALL: &str = "Install the project's dependencies.";

static SIGNS: Lazy<Vec<(Regex, &str)>> = Lazy::new(|| {
    let signs = [
        (
            r"(?:^|[/\\])(?:ba|da|[akz])?sh(?:\.exe)?: (?:(?:line )?\d+: )?[^\s/]+: (?:command )?not found|^zsh: command not found|is not recognized as an internal or external|(?:^|[/\\])env: .+: No such file",
            "Install it, or put it on the PATH that the agent starts with.",
        ),
        (
            r"(?i)(?:^|[/\\])python[\w.]*: No module named|Couldn't find the node_modules state file|node_modules missing|^command not found: |Command .+ not found$|Couldn't import Django|Cannot find native binding",
            INSTALL,
        ),
        (
            r"^error: no such command: |is not installed for the toolchain|linker `.+` not found|C compiler .+ not found|go\.mod requires go >=|requires rustc \d|Node\.js version .+ is required|requires Node\.js version|rustup could not choose|site-packages[/\\].*: error: .*\[syntax\]$",
            "Install the toolchain that the project needs.",
        ),
        (
            r"ERR_PNPM_UNSUPPORTED_ENGINE|The engine .node. is incompatible|\[vitest-pool\]: Failed to start \w+ worker",
            "Use the Node.js version that the project needs (`engines` in `package.json`), and \
             install its dependencies.",
        ),
        (
            r"Executable doesn't exist at|The Cypress binary is missing|No binary for \w+ browser",
            "Install the browser that the tests drive.",
        ),
        (
            r"(?i)ECONNREFUSED|Connection ?refused|could not connect to server|Can't reach database server|Can't connect to .*MySQL|ServerSelection(?:Timeout)?Error|Cannot connect to the Docker daemon|actively refused it",
            "Start the service that the step needs.",
        ),
        (
            r"(?i)getaddrinfo (?:ENOTFOUND|EAI_AGAIN)|Temporary failure in name resolution|Could not resolve host|Network is unreachable|dial tcp: lookup|Failed to fetch .+ from Google Fonts|spurious network error",
            "The step needs the network: restore it, or make the step work without.",
        ),
        (
            r"(?i)EADDRINUSE|address already in use",
            "Stop the process that holds the port.",
        ),
        (
            r"(?i)ENOSPC|No space left on device|EMFILE|Too many open files|Cannot allocate memory",
            "Free some disk space, memory or file handles.",
        ),
        (
            r"(?i)Environment variable not found|(?:environment variable|env var) \S+ (?:is not set|is required|must be set)|Missing (?:required )?environment variable",
            "Set the variable where the agent starts, or in the step's `env`.",
        ),
    ];
    signs
        .into_iter()
        .map(|(sign, remedy)| (pattern(sign), remedy))
        .collect()
});

/// An assertion, or a listed line of source, may quote any of the signs.
static QUOTING: Lazy<Regex> = Lazy::new(|| {
    pattern(r"(?i)assert|expect|received|\bwant\b|raises|^\s*(?:>|[-+] |\d+ ?\||left:|right:)")
});

static NO_PACKAGE: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r#"(?:No module named|Cannot find (?:module|package)|Failed to resolve import|Can't resolve) ['"]((?:@[\w.-]+/)?\w[\w.-]*)['"]"#,
    )
});

/// The sign of a faulty environment in `output`, from a command that ran in `folder`.
pub(crate) fn trouble(output: &str, folder: &Path) -> Option<Broken> {
    output
        .lines()
        .filter(|line| !QUOTING.is_match(line))
        .find_map(|line| {
            let by_sign = SIGNS
                .iter()
                .find(|(sign, _)| sign.is_match(line))
                .map(|(_, remedy)| *remedy);
            let remedy = by_sign.or_else(|| {
                is_dependency(&NO_PACKAGE.captures(line)?[1], folder).then_some(INSTALL)
            })?;
            Some(Broken::new(
                BrokenKind::Environment,
                text::cut(&text::one_line(line.trim_start_matches("E ")), 300),
                remedy,
            ))
        })
}

/// A declared package that is missing was not installed. An undeclared one is a wrong import.
fn is_dependency(package: &str, folder: &Path) -> bool {
    let is_own = [folder.to_owned(), folder.join("src")]
        .iter()
        .any(|base| base.join(package).exists());
    let project = Project::of_folder(folder);
    let folder = paths::real(folder);
    let ecosystems = [Ecosystem::Node, Ecosystem::Python];
    !is_own
        && ecosystems
            .iter()
            .any(|ecosystem| usage::depends_on(&project, &folder, *ecosystem, package))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_is_told_from_the_code() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(
            folder.path().join("package.json"),
            r#"{"dependencies": {"@a/left-pad": "1"}}"#,
        )
        .unwrap();
        std::fs::write(
            folder.path().join("pyproject.toml"),
            "[project]\nname = \"app\"\ndependencies = [\"typing-extensions>=4\"]",
        )
        .unwrap();
        for (output, is_environment) in [
            ("sh: 1: vitest: not found", true),
            (
                "'vitest' is not recognized as an internal or external command,",
                true,
            ),
            ("/usr/bin/python3: No module named pytest", true),
            (
                r"C:\Program Files\Python311\python.exe: No module named pytest",
                true,
            ),
            (
                "/c/Program Files/Git/bin/bash.exe: line 1: vitest: command not found",
                true,
            ),
            ("error: no such command: `clippy`", true),
            ("Error: connect ECONNREFUSED 127.0.0.1:5432", true),
            (
                "E   ModuleNotFoundError: No module named 'typing_extensions'",
                true,
            ),
            (
                "Error: Cannot find package '@a/left-pad' imported from a.js",
                true,
            ),
            ("E   ModuleNotFoundError: No module named 'app'", false),
            (
                "Error: Cannot find package 'left-pad' imported from a.js",
                false,
            ),
            ("Error: Cannot find module './gone.js'", false),
            ("FileNotFoundError: No such file or directory", false),
            ("Error: user: not found", false),
            ("AssertionError: expected 'ok' to be 'ECONNREFUSED'", false),
            (">       with pytest.raises(ConnectionRefusedError):", false),
        ] {
            assert_eq!(
                trouble(output, folder.path()).is_some(),
                is_environment,
                "{output}"
            );
        }
    }
}
