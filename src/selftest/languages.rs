//! The repository's languages and what checks each, so that nobody takes silence for coverage.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::paths;
use crate::check::{self, HookRunner};
use crate::outcome::Broken;
use crate::policy::hook::TOOL;
use crate::policy::{Hook, Policy, When};
use crate::project::ecosystem::Ecosystem;
use crate::project::language::Language;
use crate::project::{Project, kind, programs};

/// The row for the files that `syntax` parses.
const DATA: &str = "JSON, TOML, YAML";
const DATA_EXTENSIONS: [&str; 5] = ["json", "jsonc", "toml", "yaml", "yml"];
const HEADER_EXTENSIONS: [&str; 4] = ["h", "hpp", "hh", "hxx"];
/// hookd's and the agent's own files are not the project's code.
const OWN_FOLDERS: [&str; 2] = [".hookd", ".claude"];

#[derive(Debug, Serialize)]
pub(crate) struct LanguageCoverage {
    pub name: &'static str,
    pub files: usize,
    /// The active hooks that check it.
    pub hooks: Vec<String>,
    /// What to do, where there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
}

pub(crate) struct Coverage {
    /// Those that the project has files in, the largest first.
    pub languages: Vec<LanguageCoverage>,
    /// The linters and type checkers that have nothing to check here.
    pub idle: Vec<String>,
}

/// The way to a check for a language that has none.
enum Remedy {
    /// A built-in hook takes over once the project uses its tool.
    Install(&'static str),
    /// A hook of the user's own, with a text that it must accept. It must reject a lone bracket.
    Hook {
        id: &'static str,
        run: &'static str,
        good: &'static str,
    },
    /// No checker works on one file alone, so a hook of the user's own runs this at a stop.
    AtStop(&'static str),
}

#[rustfmt::skip]
fn remedy(language: Language) -> Remedy {
    use Language as L;
    use Remedy::{AtStop, Hook, Install};
    match language {
        L::TypeScript | L::JavaScript | L::Vue =>
            Install("add ESLint with `npm init @eslint/config@latest`"),
        L::Svelte => Install("add ESLint with `npx sv add eslint`"),
        L::Astro => Install("add its checker with `npm install -D @astrojs/check typescript`"),
        L::Python =>
            Install("add ruff with `uv add --dev ruff`, or install it and write a `ruff.toml`"),
        L::Rust => Install("give the code a `Cargo.toml`"),
        L::Go => Install("give the code a module with `go mod init`"),
        L::Shell => Install("put `shellcheck` on PATH"),
        L::Ruby => Hook { id: "ruby", run: "ruby -c {file}", good: "1" },
        L::Lua => Hook { id: "lua", run: "luac -p {file}", good: "return 1" },
        L::C => Hook { id: "c", run: "cc -fsyntax-only {file}", good: "int a;" },
        L::Cpp => Hook { id: "cpp", run: "c++ -fsyntax-only {file}", good: "int a;" },
        L::Swift => Hook { id: "swift", run: "swiftc -parse {file}", good: "let a = 1" },
        L::Zig => Hook { id: "zig", run: "zig ast-check {file}", good: "pub const a = 1;" },
        L::Php => AtStop("vendor/bin/phpstan analyse"),
        L::Java => AtStop("mvn -q verify"),
        L::Kotlin => AtStop("./gradlew check"),
        L::Scala => AtStop("sbt test"),
        L::Clojure => AtStop("lein test"),
        L::CSharp | L::FSharp => AtStop("dotnet test"),
        L::ObjectiveC => AtStop("xcodebuild test"),
        L::PowerShell => AtStop("pwsh -Command Invoke-Pester -CI"),
        L::Perl => AtStop("prove -l"),
        L::Dart => AtStop("dart test"),
        L::Elixir => AtStop("mix test --exit-status 1"),
        L::Erlang => AtStop("rebar3 eunit"),
        L::Haskell => AtStop("cabal build"),
        L::OCaml => AtStop("dune test"),
        L::Julia => AtStop("julia --project test/runtests.jl"),
        L::R => AtStop("Rscript tests/testthat.R"),
        L::Terraform => AtStop("terraform validate"),
    }
}

/// A hook, and the extensions that it checks in this project.
struct Reach<'a> {
    hook: &'a Hook,
    extensions: Vec<String>,
}

pub(crate) fn survey(project: &Project, policy: &Policy) -> Result<Coverage, Broken> {
    let mut files = project.files()?;
    files.retain(|name| !OWN_FOLDERS.iter().any(|own| paths::is_within(name, own)));

    let runner = HookRunner::typed(project, policy);
    let mut reaches = Vec::new();
    for hook in &policy.hooks {
        let context = runner.context(hook, When::AfterEdit);
        let extensions = check::family(hook)?.coverage(&context, &files);
        reaches.push(Reach { hook, extensions });
    }

    let mut by_language: BTreeMap<Language, Vec<&str>> = BTreeMap::new();
    let mut data = Vec::new();
    for name in files.iter().filter(|name| !kind::is_installed(name)) {
        if let Some(language) = Language::from_path(name) {
            by_language.entry(language).or_default().push(name);
        } else if DATA_EXTENSIONS.contains(&paths::extension(name).as_str()) {
            data.push(name.as_str());
        }
    }
    // Headers alone are those of C++ or Objective-C.
    by_language.retain(|_, own| own.iter().any(|name| paths::extension(name) != "h"));

    let gate = gate_programs(project, policy);
    let mut languages = Vec::new();
    for (language, own) in by_language {
        let remedy = remedy(language);
        let advice = remedy.advice(language, own[0]);
        let mut row = LanguageCoverage::new(language.name(), &own, &reaches, advice);
        // Where a tool is all that is missing, the advice is worth more than the gate's name.
        let is_for_the_gate = !matches!(remedy, Remedy::Install(_));
        if is_for_the_gate && gate.iter().any(|program| may_check(program, language)) {
            row.hooks.push("gate".to_owned());
            row.advice = None;
        }
        languages.push(row);
    }
    if !data.is_empty() {
        let advice = "To change that, look at `files` and `exclude` in `[hooks.syntax]`.";
        languages.push(LanguageCoverage::new(DATA, &data, &reaches, advice.into()));
    }
    languages.sort_by_key(|language| std::cmp::Reverse(language.files));

    let idle = reaches.iter().filter(|reach| reach.is_idle_tool());
    Ok(Coverage {
        languages,
        idle: idle.map(|reach| reach.hook.id.clone()).collect(),
    })
}

/// The program of each step that the gate runs at a stop.
fn gate_programs(project: &Project, policy: &Policy) -> Vec<String> {
    if !policy.hook("gate").is_some_and(|gate| gate.active) {
        return Vec::new();
    }
    // A gate whose steps cannot be had checks nothing, and says why when it is run.
    let plan = check::gate::plan(project, policy).unwrap_or_default();
    let programs = plan.steps.iter().map(|step| paths::name(&step.words[0]));
    programs.map(str::to_owned).collect()
}

/// `make` or a script of the project's own may check any language.
fn may_check(program: &str, language: Language) -> bool {
    use Ecosystem::{Bundler, Composer, Gradle, Maven};
    use Language::{Java, Kotlin, Php, Ruby, Scala};
    matches!(
        (programs::ecosystem(program), language),
        (None, _)
            | (Some(Maven | Gradle), Java | Kotlin | Scala)
            | (Some(Bundler), Ruby)
            | (Some(Composer), Php)
    )
}

impl Reach<'_> {
    fn checks(&self, name: &str) -> bool {
        self.extensions.contains(&paths::extension(name)) && self.hook.covers(name)
    }

    fn is_idle_tool(&self) -> bool {
        let family = self.hook.built_in.map(|built_in| built_in.check);
        self.extensions.is_empty() && family == Some(TOOL)
    }
}

impl LanguageCoverage {
    /// `advice` is for when no hook could check any of `files`.
    fn new(name: &'static str, files: &[&str], reaches: &[Reach], advice: String) -> Self {
        let mut hooks = Vec::new();
        let mut switched_off = None;
        for reach in reaches {
            if !files.iter().any(|name| reach.checks(name)) {
                continue;
            }
            if reach.hook.active {
                hooks.push(reach.hook.id.clone());
            } else {
                switched_off.get_or_insert(&reach.hook.id);
            }
        }
        let advice = match switched_off {
            _ if !hooks.is_empty() => None,
            Some(id) => Some(format!(
                "`{id}` could, but is off. Add this to the top of .hookd/config.toml:\n\
                 enable = [\"{id}\"]"
            )),
            None => Some(advice),
        };
        Self {
            name,
            files: files.len(),
            hooks,
            advice,
        }
    }
}

impl Remedy {
    /// `sample` is one of the project's files in that language.
    fn advice(&self, language: Language, sample: &str) -> String {
        // A header does not compile by itself.
        let extensions = language.extensions().iter();
        let sources = extensions.filter(|it| !HEADER_EXTENSIONS.contains(it));
        let globs: Vec<_> = sources.map(|it| format!("*.{it}")).collect();
        match self {
            Self::Install(how) => format!("To change that, {how}. hookd finds it by itself."),
            Self::Hook { id, run, good } => {
                let canary = format!("hookd_canary.{}", language.extensions()[0]);
                let file = serde_json::Value::from(paths::join(paths::folder(sample), &canary));
                format!(
                    "Add this to .hookd/config.toml, with any flags that your code needs:\n\
                     [hooks.{id}]\nfiles = {globs:?}\nrun = {run:?}\n\
                     canary = {{ file = {file}, bad = \"(\", good = {good:?} }}"
                )
            }
            Self::AtStop(run) => format!(
                "Add this to .hookd/config.toml, with your own command:\n\
                 [hooks.{}]\nwhen = \"stop\"\nfiles = {globs:?}\nrun = {run:?}",
                language.extensions()[0]
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::Trust;
    use crate::policy::sources::{ConfigFile, Sources};
    use crate::project::scratch;

    fn hooks_for(language: &str, config: &str, other_file: (&str, &str)) -> Vec<String> {
        let (_folder, project) = scratch(&[("src/A.java", ""), other_file]);
        let file = ConfigFile {
            path: "config.toml".into(),
            name: "config.toml".into(),
            in_project: true,
            text: Ok(format!("profile = 'strict'\n{config}")),
        };
        let sources = Sources {
            files: vec![file],
            ..Sources::default()
        };
        let policy = Policy::load_from(sources, Trust::given());
        let mut rows = survey(&project, &policy).unwrap().languages.into_iter();
        rows.find(|row| row.name == language).unwrap().hooks
    }

    #[test]
    fn the_gate_checks_a_language_only_with_a_step_that_may() {
        let step = |run: &str| format!("gate.steps = [{{ name = 'a', run = '{run}' }}]");
        let package = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
        let nothing = ("a.txt", "");
        assert!(hooks_for("Java", "", nothing).is_empty());
        assert!(hooks_for("Java", "", package).is_empty());
        assert!(hooks_for("Java", &step("ruff check"), nothing).is_empty());
        assert_eq!(hooks_for("Java", &step("./mvnw verify"), nothing), ["gate"]);
        assert_eq!(hooks_for("Java", &step("make check"), nothing), ["gate"]);
    }

    #[test]
    fn the_lines_that_are_advised_do_give_a_check() {
        let advice = remedy(Language::Java).advice(Language::Java, "src/A.java");
        let (_, lines) = advice.split_once('\n').unwrap();
        assert_eq!(hooks_for("Java", lines, ("a.txt", "")), ["java"]);
    }

    #[test]
    fn a_hook_that_excludes_every_file_checks_none() {
        let data = ("data/a.json", "");
        assert_eq!(hooks_for(DATA, "", data), ["syntax"]);
        assert!(hooks_for(DATA, "hooks.syntax.exclude = ['data']", data).is_empty());
    }
}
