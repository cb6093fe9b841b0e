//! Judges whether a `package.json` script is safe for the gate to run unasked: it must end, and
//! change nothing.

use std::collections::{BTreeMap, HashSet};

/// A package's scripts, by name.
pub(crate) type Scripts = BTreeMap<String, String>;

const MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
const SEQUENCERS: [&str; 6] = [
    "run-s",
    "run-p",
    "npm-run-all",
    "npm-run-all2",
    "concurrently",
    "conc",
];

/// Why the script `name` must not be run, if it or any script that it starts has a reason.
pub(crate) fn objection(scripts: &Scripts, name: &str) -> Option<&'static str> {
    let mut seen = HashSet::new();
    let mut waiting = vec![name.to_owned()];
    while let Some(name) = waiting.pop() {
        let Some(script) = scripts.get(&name).filter(|_| seen.insert(name.clone())) else {
            continue;
        };
        waiting.extend([format!("pre{name}"), format!("post{name}")]);
        for command in script.split(['&', '|', ';', '\n']) {
            let words: Vec<&str> = command
                .split(|letter: char| {
                    letter.is_whitespace() || matches!(letter, '"' | '\'' | '(' | ')')
                })
                .filter(|word| !word.is_empty())
                .collect();
            if let Some(reason) = objection_to(&words) {
                return Some(reason);
            }
            waiting.extend(started(scripts, &words));
        }
    }
    None
}

/// The scripts that one command starts.
fn started(scripts: &Scripts, words: &[&str]) -> Vec<String> {
    let starts_scripts =
        |word: &&str| MANAGERS.contains(word) || SEQUENCERS.contains(word) || *word == "--run";
    let Some(launcher) = words.iter().position(starts_scripts) else {
        return Vec::new();
    };
    let names_it = |word: &str, name: &str| {
        let word = MANAGERS
            .iter()
            .find_map(|manager| word.strip_prefix(manager)?.strip_prefix(':'))
            .unwrap_or(word);
        // `lint:*` for a sequencer, `/^lint:/` for pnpm.
        let prefix = word
            .strip_prefix("/^")
            .or_else(|| word.contains('*').then_some(word));
        match prefix.and_then(|prefix| prefix.split(['*', '.', '/']).next()) {
            Some(prefix) => !prefix.is_empty() && name.starts_with(prefix),
            None => word == name,
        }
    };
    scripts
        .keys()
        .filter(|name| {
            words[launcher + 1..]
                .iter()
                .any(|word| names_it(word, name))
        })
        .cloned()
        .collect()
}

fn objection_to(words: &[&str]) -> Option<&'static str> {
    let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
    let flag = |any: &[&str]| {
        words.iter().enumerate().any(|(index, word)| {
            let (name, value) = word
                .split_once('=')
                .unwrap_or((word, words.get(index + 1).unwrap_or(&"")));
            any.contains(&name) && value != "false"
        })
    };
    let runs = |program: &str, verbs: &[&str]| {
        words
            .windows(2)
            .any(|pair| pair[0] == program && verbs.contains(&pair[1]))
    };

    let fixes = flag(&[
        "--fix",
        "--write",
        "--apply",
        "--apply-unsafe",
        "--fix-dangerously",
        "--fix-suggestions",
    ]) || flag(&[
        "--updateSnapshot",
        "--update-snapshots",
        "--test-update-snapshots",
    ]) || has(&["jest", "vitest", "ava", "playwright"]) && flag(&["-u", "--update"])
        || has(&["prettier", "gofmt"]) && flag(&["-w"])
        || runs("dprint", &["fmt"])
        || runs("gts", &["fix"])
        || runs("ultracite", &["fix", "format"])
        || has(&["lint-staged"])
        || (has(&["oxfmt"]) || runs("ruff", &["format"]) || runs("deno", &["fmt"]))
            && !flag(&["--check"])
        || runs("vue-cli-service", &["lint"]) && !flag(&["--no-fix"]);
    let told_to_end = has(&["--watch=false", "--no-watch", "--single-run"]);
    let watches = flag(&[
        "--watch",
        "--watchAll",
        "--watch-path",
        "--ui",
        "--inspect-brk",
    ]) || has(&[
        "tsc", "vue-tsc", "mocha", "vitest", "ava", "rollup", "webpack", "babel",
    ]) && flag(&["-w"])
        || has(&[
            "nodemon",
            "tsc-watch",
            "chokidar",
            "onchange",
            "watchexec",
            "ptw",
        ])
        || runs("vitest", &["watch", "dev"])
        || runs("tsx", &["watch"])
        || runs("cypress", &["open"])
        || (runs("ng", &["test"]) || runs("karma", &["start"])) && !told_to_end;
    let reaches_out = has(&[
        "deploy",
        "publish",
        "migrate",
        "gh-pages",
        "semantic-release",
        "db:push",
        "db:migrate",
    ]) || ["db", "git", "docker", "drizzle-kit"]
        .iter()
        .any(|program| runs(program, &["push", "seed"]));

    [
        (fixes, "it rewrites files"),
        (watches, "it watches and never ends"),
        (reaches_out, "it deploys, publishes or changes a database"),
    ]
    .into_iter()
    .find_map(|(applies, reason)| applies.then_some(reason))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(script: &str) -> Option<&'static str> {
        let scripts = [
            ("it", script),
            ("fix:js", "eslint . --fix"),
            ("look:js", "eslint ."),
            ("circle", "npm run it"),
            ("built", "tsc"),
            ("postbuilt", "npm publish"),
        ];
        objection(
            &scripts
                .map(|(name, text)| (name.to_owned(), text.to_owned()))
                .into(),
            "it",
        )
    }

    #[test]
    fn scripts_that_only_look_are_accepted() {
        for script in [
            "eslint . --fix-dry-run",
            "vitest",
            "jest --watchAll=false",
            "ng test --watch=false",
            "npm run test -w packages/a",
            "run-s look:*",
            "npm run circle",
            "vue-cli-service lint --no-fix",
            "prettier --check . && tsc -b",
        ] {
            assert_eq!(judge(script), None, "{script}");
        }
    }

    #[test]
    fn scripts_that_fix_watch_or_deploy_are_refused_however_they_are_reached() {
        for (script, reason) in [
            ("tsc && eslint . --fix", "rewrites"),
            ("biome check --write", "rewrites"),
            ("jest -u", "rewrites"),
            ("vue-cli-service lint", "rewrites"),
            ("run-s \"fix:*\"", "rewrites"),
            ("concurrently 'npm:fix:*'", "rewrites"),
            ("pnpm run /^fix:/", "rewrites"),
            ("yarn fix:js", "rewrites"),
            ("npm run look:js -- --fix", "rewrites"),
            ("tsc -w", "watches"),
            ("jest --watchAll", "watches"),
            ("vitest watch", "watches"),
            ("ng test", "watches"),
            ("prisma migrate deploy && next build", "deploys"),
            ("npm run built", "deploys"),
        ] {
            assert!(
                judge(script).is_some_and(|found| found.contains(reason)),
                "{script}"
            );
        }
    }
}
