//! The repository's languages and what checks each, so that nobody takes silence for coverage.

use std::collections::HashMap;

use serde::Serialize;

use crate::base::paths;
use crate::check::{self, HookRunner};
use crate::outcome::Broken;
use crate::policy::{Hook, Policy, When};
use crate::project::Project;

#[derive(Debug, Serialize)]
pub(crate) struct Language {
    pub name: &'static str,
    pub files: usize,
    /// The active hooks that check it.
    pub hooks: Vec<String>,
    /// What to do, where there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
}

enum Remedy {
    /// A built-in hook takes over once the project uses its tool.
    Install(&'static str),
    /// A hook of the user's own: its id and command, and a text that this must reject and one that
    /// it must accept.
    Hook(&'static str, &'static str, &'static str, &'static str),
    /// No checker works on one file alone.
    Gate(&'static str),
}

const ESLINT: Remedy = Remedy::Install("add ESLint with `npm init @eslint/config@latest`");

/// Name, extensions, and the way to a check.
#[rustfmt::skip]
const LANGUAGES: &[(&str, &[&str], Remedy)] = &[
    ("TypeScript", &["ts", "tsx", "mts", "cts"], ESLINT),
    ("JavaScript", &["js", "jsx", "mjs", "cjs"], ESLINT),
    ("Vue", &["vue"], ESLINT),
    ("Svelte", &["svelte"], Remedy::Install("add ESLint with `npx sv add eslint`")),
    ("Astro", &["astro"], Remedy::Install("add its checker with `npm install -D @astrojs/check typescript`")),
    ("Python", &["py", "pyi", "ipynb"], Remedy::Install("add ruff with `uv add --dev ruff`, or install it and write a `ruff.toml`")),
    ("Rust", &["rs"], Remedy::Install("give the code a `Cargo.toml`")),
    ("Go", &["go"], Remedy::Install("give the code a module with `go mod init`")),
    ("Shell", &["sh", "bash"], Remedy::Install("put `shellcheck` on PATH")),
    ("Ruby", &["rb"], Remedy::Hook("ruby", "ruby -c {file}", "def", "1")),
    ("PHP", &["php"], Remedy::Gate("vendor/bin/phpstan analyse")),
    ("Lua", &["lua"], Remedy::Hook("lua", "luac -p {file}", "(", "return 1")),
    ("C", &["c"], Remedy::Hook("c", "cc -fsyntax-only {file}", "(", "int a;")),
    ("C++", &["cpp", "cc", "cxx"], Remedy::Hook("cpp", "c++ -fsyntax-only {file}", "(", "int a;")),
    ("Swift", &["swift"], Remedy::Hook("swift", "swiftc -parse {file}", "(", "let a = 1")),
    ("Zig", &["zig"], Remedy::Hook("zig", "zig ast-check {file}", "(", "pub const a = 1;")),
    ("Java", &["java"], Remedy::Gate("mvn -q verify")),
    ("Kotlin", &["kt"], Remedy::Gate("./gradlew check")),
    ("Scala", &["scala"], Remedy::Gate("sbt test")),
    ("C#", &["cs"], Remedy::Gate("dotnet test")),
    ("Dart", &["dart"], Remedy::Gate("dart analyze")),
    ("Elixir", &["ex", "exs"], Remedy::Gate("mix test")),
    ("Haskell", &["hs"], Remedy::Gate("cabal build")),
    ("Terraform", &["tf"], Remedy::Gate("terraform validate")),
    ("JSON, TOML, YAML", &["json", "jsonc", "toml", "yaml", "yml"], Remedy::Install("enable the `syntax` hook")),
];

pub(crate) struct Coverage {
    /// Those that the project has files in, the largest first.
    pub languages: Vec<Language>,
    /// The linters and type checkers that have nothing to check here.
    pub idle: Vec<String>,
}

pub(crate) fn of(project: &Project, policy: &Policy) -> Result<Coverage, Broken> {
    let mut files = project.files()?;
    files.retain(|name| !paths::is_within(name, ".hookd") && !paths::is_within(name, ".claude"));
    let mut by_ending: HashMap<String, Vec<&str>> = HashMap::new();
    for name in &files {
        by_ending
            .entry(paths::extension(name))
            .or_default()
            .push(name);
    }
    let runner = HookRunner::typed(project, policy);
    let mut coverage = Vec::new();
    for hook in &policy.hooks {
        coverage.push((
            hook,
            check::family(hook)?.coverage(&runner.context(hook, When::AfterEdit), &files),
        ));
    }
    let has_gate = policy.hook("gate").is_some_and(|gate| gate.active)
        && check::gate::describe(project, policy).is_ok();

    let mut languages = Vec::new();
    for (name, endings, remedy) in LANGUAGES {
        let own: Vec<&str> = endings
            .iter()
            .filter_map(|&ending| by_ending.get(ending))
            .flatten()
            .copied()
            .collect();
        let Some(sample) = own.first() else { continue };
        let present =
            |ending: &String| endings.contains(&ending.as_str()) && by_ending.contains_key(ending);
        let able = coverage
            .iter()
            .filter(|(_, covered)| covered.iter().any(present))
            .map(|(hook, _)| hook);
        let ids = |active| {
            able.clone()
                .filter(|hook| hook.active == active)
                .map(|hook| hook.id.clone())
                .collect::<Vec<_>>()
        };
        let mut hooks = ids(true);
        hooks.extend((has_gate && matches!(remedy, Remedy::Gate(_))).then(|| "gate".to_owned()));
        let advice = hooks.is_empty().then(|| match ids(false).first() {
            Some(id) => {
                format!(
                    "`{id}` could, but is off. Add this to the top of .hookd/config.toml:\nenable \
                     = [\"{id}\"]"
                )
            }
            None => remedy.advice(endings, sample),
        });
        languages.push(Language {
            name,
            files: own.len(),
            hooks,
            advice,
        });
    }
    languages.sort_by_key(|language| std::cmp::Reverse(language.files));
    let runs_a_tool = |hook: &Hook| {
        hook.built_in
            .is_some_and(|built_in| matches!(built_in.check, "lint" | "types"))
    };
    let idle = coverage
        .iter()
        .filter(|(hook, covered)| covered.is_empty() && runs_a_tool(hook));
    Ok(Coverage {
        languages,
        idle: idle.map(|(hook, _)| hook.id.clone()).collect(),
    })
}

impl Remedy {
    fn advice(&self, endings: &[&str], sample: &str) -> String {
        match self {
            Self::Install(how) => format!("To change that, {how}. hookd finds it by itself."),
            Self::Hook(id, run, bad, good) => {
                let globs: Vec<_> = endings.iter().map(|ending| format!("*.{ending}")).collect();
                let file = serde_json::Value::from(paths::join(
                    paths::folder(sample),
                    &format!("hookd_canary.{}", endings[0]),
                ));
                format!(
                    "Add this to .hookd/config.toml, with any flags that your code \
                     needs:\n[hooks.{id}]\nfiles = {globs:?}\nrun = {run:?}\ncanary = {{ file = \
                     {file}, bad = {bad:?}, good = {good:?} }}"
                )
            }
            Self::Gate(run) => format!(
                "Add this to .hookd/config.toml, with your own command:\n[hooks.gate]\nstrength = \
                 \"standard\"\n[gate]\nsteps = [{{ name = \"check\", run = {run:?} }}]"
            ),
        }
    }
}
