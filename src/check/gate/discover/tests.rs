//! Which steps each shape of project gets.

use super::*;

fn plan(files: &[(&str, &str)]) -> Result<GatePlan, Broken> {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        files::write_atomic(&root.path().join(name), text).unwrap();
    }
    let mut names: Vec<String> = files.iter().map(|(name, _)| (*name).to_owned()).collect();
    names.sort();
    discover(&Project::of_folder(root.path()), &names)
}

fn steps(files: &[(&str, &str)]) -> Vec<String> {
    plan(files)
        .unwrap()
        .steps
        .iter()
        .map(|step| format!("{}: {}", step.name, step.words.join(" ")))
        .collect()
}

#[test]
fn a_vue_scaffold_gets_its_usual_names_and_not_its_fixing_lint() {
    let manifest = r#"{"scripts": {"build": "run-p type-check build-only", "test:unit": "vitest", "//": ["a comment"],
        "type-check": "vue-tsc --build", "lint": "run-s \"lint:*\"", "lint:eslint": "eslint . --fix"}}"#;
    let files = [("package.json", manifest)];
    assert_eq!(
        steps(&files),
        ["test: npm run test:unit", "build: npm run build"]
    );
    assert!(plan(&files).unwrap().left_out[0].1.contains("`lint`"));
}

#[test]
fn a_watching_test_script_gives_way_to_one_that_ends() {
    let manifest = r#"{"scripts": {"test": "jest --watch", "test:ci": "jest"}}"#;
    assert_eq!(
        steps(&[("package.json", manifest), ("yarn.lock", "")]),
        ["test: yarn run test:ci"]
    );
}

#[test]
fn a_script_that_fixes_watches_or_deploys_is_left_out_however_that_is_reached() {
    for (script, reason) in [
        ("run-s \"fix:*\"", "rewrites"),
        ("concurrently 'npm:fix:*'", "rewrites"),
        ("pnpm run /^fix:/", "rewrites"),
        ("yarn fix:js", "rewrites"),
        ("npm run look -- --fix", "rewrites"),
        ("./watch.sh", "watches"),
        ("npm run built", "deploys"),
    ] {
        let manifest = serde_json::json!({"scripts": {
            "lint": script, "fix:js": "eslint . --fix", "look": "eslint .",
            "built": "tsc", "postbuilt": "npm publish",
        }});
        let files = [
            ("package.json", &*manifest.to_string()),
            ("watch.sh", "tsc -w"),
        ];
        let plan = plan(&files).unwrap();
        assert!(plan.steps.is_empty(), "{script}");
        assert!(plan.left_out[0].1.contains(reason), "{script}");
    }
}

#[test]
fn the_placeholder_of_npm_init_is_no_test() {
    let manifest = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    assert_eq!(steps(&[("package.json", manifest)]), [""; 0]);
}

#[test]
fn members_run_what_their_workspace_has_no_script_for() {
    let member = r#"{"scripts": {"lint": "eslint", "test": "vitest"}}"#;
    let files = [
        ("package.json", r#"{"scripts": {"lint": "pnpm -r lint"}}"#),
        ("pnpm-workspace.yaml", ""),
        ("packages/a/package.json", member),
        ("examples/b/package.json", member),
    ];
    assert_eq!(
        steps(&files),
        ["lint: pnpm run lint", "test in packages/a: pnpm run test"]
    );
}

#[test]
fn python_tools_are_found_by_section_or_dependency() {
    let manifest = "# ruff is not used\n[project]\ndependencies = [\"mypy-extensions\", \
                    \"pytest-cov>=5\"]\n[tool.pyright]\n";
    let files = [
        ("pyproject.toml", manifest),
        ("app.py", ""),
        (".venv/bin/python", ""),
        (".venv/Scripts/python.exe", ""),
    ];
    assert_eq!(
        steps(&files),
        ["types: pyright", "test: python -m pytest -q"]
    );
}

#[test]
fn django_and_unittest_have_their_own_runners() {
    assert!(steps(&[("site/manage.py", "")])[0].ends_with(" manage.py test --noinput"));
    let files = [
        ("setup.py", ""),
        ("tests/test_a.py", "class A(unittest.TestCase): ..."),
    ];
    assert!(steps(&files)[0].ends_with(" -m unittest discover -s tests"));
}

#[test]
fn steps_of_two_languages_get_names_of_their_own() {
    let files = [
        ("Cargo.toml", "[workspace]"),
        ("crates/a/Cargo.toml", "[package]"),
        ("go.mod", ""),
        ("a.go", ""),
    ];
    let names: Vec<String> = plan(&files)
        .unwrap()
        .steps
        .into_iter()
        .map(|step| step.name)
        .collect();
    assert_eq!(names, ["lint", "types", "test (cargo)", "test (go)"]);
}

#[test]
fn a_manifest_that_does_not_parse_is_not_a_project_without_steps() {
    assert!(
        plan(&[("package.json", "{")])
            .unwrap_err()
            .cause
            .contains("package.json")
    );
}

#[test]
fn each_build_tool_has_its_test_command() {
    let composer = r#"{"scripts": {"test": "phpunit", "lint": "phpcbf"}}"#;
    for (files, expected) in [
        (
            &[("pom.xml", "<project/>"), ("a/pom.xml", "<project/>")][..],
            "mvn --batch-mode --fail-at-end test",
        ),
        (
            &[("build.gradle.kts", "")],
            "gradle --console=plain --continue test",
        ),
        (
            &[("Gemfile", ""), ("Rakefile", "task :test")],
            "bundle exec rake test",
        ),
        (
            &[("Gemfile", ""), ("spec/a_spec.rb", "")],
            "bundle exec rspec",
        ),
        (&[("composer.json", composer)], "composer run test"),
        (
            &[("composer.json", "{}"), ("phpunit.xml.dist", "")],
            "phpunit",
        ),
        (&[("Makefile", "test:\n\t./run-tests\n")], "make test"),
        (&[("justfile", "test:\n  ctest\n")], "just test"),
        (
            &[("mise.toml", "[tasks.check]\nrun = \"bats .\"")],
            "mise run check",
        ),
        (&[("tox.ini", "[testenv]\ncommands = pytest")], "tox -e py"),
        (
            &[(
                "noxfile.py",
                "@nox.session\ndef tests(s):\n    s.run('pytest')\n",
            )],
            "nox -s tests",
        ),
    ] {
        assert_eq!(steps(files), [format!("test: {expected}")]);
    }
}

#[test]
fn the_android_folder_of_an_app_is_not_built() {
    let files = [("package.json", "{}"), ("android/build.gradle", "")];
    assert_eq!(steps(&files), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_task_stands_for_the_tools_that_it_runs_unless_it_is_unfit() {
    for (makefile, expected) in [
        (
            "test:\n\tgo test -race ./...\n",
            &["make test", "npm run test"][..],
        ),
        (
            "test:\n\tgo test ./...\n\tcd web && npm test\n",
            &["make test"],
        ),
        (
            "test:\n\tnpm ci && go test\n",
            &["go test ./...", "npm run test"],
        ),
        ("test:\n\techo none\n", &["go test ./...", "npm run test"]),
        (
            "test:\n\tgofmt -w . && go test\n",
            &["go test ./...", "npm run test"],
        ),
    ] {
        let files = [
            ("Makefile", makefile),
            ("go.mod", ""),
            ("a.go", ""),
            ("web/package.json", r#"{"scripts": {"test": "jest"}}"#),
        ];
        let mut tests = plan(&files).unwrap().steps;
        tests.retain(|step| step.kind == Some(StepKind::Test));
        let mut commands: Vec<String> = tests.iter().map(GateStep::command_line).collect();
        commands.sort();
        assert_eq!(commands, expected, "{makefile}");
    }
}

#[test]
fn no_step_runs_what_another_already_does() {
    for (test, expected) in [
        ("npm run lint && vitest", &["test: npm run test"][..]),
        ("eslint . && vitest", &["test: npm run test"]),
        (
            "eslint src && vitest",
            &["lint: npm run lint", "test: npm run test"],
        ),
        (
            "npm run lint || true; vitest",
            &["lint: npm run lint", "test: npm run test"],
        ),
    ] {
        let manifest = serde_json::json!({"scripts": {"lint": "eslint .", "test": test}});
        assert_eq!(steps(&[("package.json", &manifest.to_string())]), expected);
    }
}

#[test]
fn a_formatter_is_checked_where_the_project_runs_it() {
    let hooks = "repos:\n  - repo: a\n    hooks:\n      - id: ruff-format\n";
    let files = [
        ("setup.py", ""),
        ("a.py", ""),
        (".pre-commit-config.yaml", hooks),
    ];
    assert_eq!(steps(&files)[0], "format: ruff format --check --no-cache");
    let manifest = r#"{"scripts": {"format": "prettier -w .", "format:check": "prettier -c ."}}"#;
    assert_eq!(
        steps(&[("package.json", manifest)]),
        ["format: npm run format:check"]
    );
}
