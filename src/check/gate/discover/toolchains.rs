//! Steps for the languages whose build tool has one usual way to lint and to test.

use super::scripts::{KINDS, first_safe, runs_formatter, usual_names};
use super::{Search, StepKind};
use crate::base::paths;
use crate::outcome::Broken;
use crate::project::ecosystem::Ecosystem;
use crate::project::packages::Packages;
use crate::project::programs::TaskRunner;
use crate::project::scripts::ScriptFile;

const GRADLE_FILES: [&str; 4] = [
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
];

pub(super) fn find(search: &mut Search) -> Result<(), Broken> {
    cargo(search);
    go(search);
    jvm(search);
    bundler(search)?;
    composer(search)
}

/// `cargo clippy` checks types too, and `cargo test` builds every target.
fn cargo(search: &mut Search) {
    let project = search.project;
    let packages = Packages::load(project, search.files, Ecosystem::Cargo);
    for folder in search.folders(&["Cargo.toml"]) {
        if !packages.tops().any(|top| top.folder == folder) {
            continue;
        }
        if runs_formatter(project, &project.path(&folder), "cargo", "fmt") {
            search.add(
                StepKind::Format,
                &folder,
                &["cargo", "fmt", "--all", "--check"],
            );
        }
        let clippy = ["cargo", "clippy", "--workspace", "--all-targets"];
        search.add(StepKind::Lint, &folder, &clippy);
        let test = ["cargo", "test", "--workspace", "--no-fail-fast"];
        search.add(StepKind::Test, &folder, &test);
    }
}

/// `./...` stops at a nested module, so each has its own steps. `go build` would leave a program in
/// the work tree, and `go test` builds every package as it is.
fn go(search: &mut Search) {
    const LINT_CONFIGS: [&str; 4] = [
        ".golangci.yml",
        ".golangci.yaml",
        ".golangci.toml",
        ".golangci.json",
    ];
    for folder in search.folders(&["go.mod"]) {
        if !has_file_ending(search, &folder, ".go") {
            continue;
        }
        if has_any(search, &folder, &LINT_CONFIGS) {
            search.add(
                StepKind::Lint,
                &folder,
                &["golangci-lint", "run", "--fix=false"],
            );
        }
        search.add(StepKind::Types, &folder, &["go", "vet", "./..."]);
        search.add(StepKind::Test, &folder, &["go", "test", "./..."]);
    }
}

/// The top of a build tests its modules too. The `android` folder of an app in another language
/// needs an SDK and holds no tests.
fn jvm(search: &mut Search) {
    let mut tops: Vec<String> = Vec::new();
    for folder in search.folders(&[&["pom.xml"][..], &GRADLE_FILES].concat()) {
        if tops.iter().any(|top| paths::is_within(&folder, top)) {
            continue;
        }
        tops.push(folder.clone());
        let is_in_an_app = paths::name(&folder) == "android"
            && has_any(
                search,
                paths::folder(&folder),
                &["package.json", "pubspec.yaml"],
            );
        if search.has(&folder, "pom.xml") {
            let maven = wrapper_or(search, &folder, "mvnw", "mvn");
            search.add(
                StepKind::Test,
                &folder,
                &[&maven, "--batch-mode", "--fail-at-end", "test"],
            );
        } else if !is_in_an_app {
            let gradle = wrapper_or(search, &folder, "gradlew", "gradle");
            search.add(
                StepKind::Test,
                &folder,
                &[&gradle, "--console=plain", "--continue", "test"],
            );
        }
    }
}

fn wrapper_or(search: &Search, folder: &str, wrapper: &str, program: &str) -> String {
    if search.has(folder, wrapper) {
        format!("./{wrapper}")
    } else {
        program.to_owned()
    }
}

fn bundler(search: &mut Search) -> Result<(), Broken> {
    for folder in search.folders(&["Gemfile"]) {
        if search.has(&folder, ".rubocop.yml") {
            search.add(
                StepKind::Lint,
                &folder,
                &["bundle", "exec", "rubocop", "--format=emacs"],
            );
        }
        let rakefile = search.read(&folder, "Rakefile")?;
        let has_test_task = ["TestTask", ":test", "test:"]
            .iter()
            .any(|it| rakefile.contains(it));
        if has_file_ending(search, &paths::join(&folder, "spec"), "_spec.rb") {
            search.add(StepKind::Test, &folder, &["bundle", "exec", "rspec"]);
        } else if search.has(&folder, "bin/rails") {
            search.add(
                StepKind::Test,
                &folder,
                &["bundle", "exec", "rails", "test"],
            );
        } else if has_test_task {
            search.add(StepKind::Test, &folder, &["bundle", "exec", "rake", "test"]);
        }
    }
    Ok(())
}

/// A script where there is one, and else the tool that has a config.
fn composer(search: &mut Search) -> Result<(), Broken> {
    for folder in search.folders(&["composer.json"]) {
        let scripts = ScriptFile::in_folder(search.project, &folder, TaskRunner::Composer)?;
        let scripts = scripts.unwrap_or_default();
        for kind in KINDS.into_iter().filter(|kind| *kind != StepKind::Build) {
            let mut names = usual_names(kind).to_vec();
            names.retain(|name| scripts.get(name).is_some());
            match first_safe(search, kind, &folder, &["composer", "run"], &names)? {
                Some(script) if !script.contents.is_placeholder() => {
                    search.plan.steps.push(script.step);
                }
                _ => php_tool(search, kind, &folder),
            }
        }
    }
    Ok(())
}

fn php_tool(search: &mut Search, kind: StepKind, folder: &str) {
    const PHPSTAN: [&str; 3] = ["phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon"];
    const PHPUNIT: [&str; 3] = ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"];
    let words: &[&str] = match kind {
        StepKind::Types if has_any(search, folder, &PHPSTAN) => {
            &["phpstan", "analyse", "--no-progress", "--error-format=raw"]
        }
        StepKind::Test if search.has(folder, "tests/Pest.php") => &["pest"],
        StepKind::Test if has_any(search, folder, &PHPUNIT) => &["phpunit"],
        _ => return,
    };
    search.add(kind, folder, words);
}

fn has_any(search: &Search, folder: &str, names: &[&str]) -> bool {
    names.iter().any(|name| search.has(folder, name))
}

fn has_file_ending(search: &Search, folder: &str, end: &str) -> bool {
    let mut files = search.files.iter();
    files.any(|file| file.ends_with(end) && paths::is_within(file, folder))
}
