//! The settings of JavaScript's tools: ESLint, oxlint, Biome, TypeScript, Jest, Vitest and others.

use serde_json::Value;

use super::document::Document;
use super::reading::Reading;
use super::script::SPREAD;
use super::settings::ListKind::{ExcludedPaths, IncludedPaths};
use super::settings::Settings;

/// Flat and legacy ESLint configs, and oxlint's, which follows the legacy form.
pub(super) fn eslint(settings: &mut Settings, config: &Value) {
    match config {
        Value::Array(blocks) => return blocks.iter().for_each(|block| eslint(settings, block)),
        Value::String(preset) => return settings.presets.extend([preset.clone()]),
        _ => {}
    }
    let mut files = config.key("files").strings();
    files.sort();
    let is_everywhere = files.iter().all(|pattern| {
        pattern.trim_start_matches("**/").starts_with("*.")
            && !pattern.contains("test")
            && !pattern.contains("spec")
    });
    let scope = if is_everywhere {
        settings.scope.clone()
    } else {
        files.join(", ")
    };
    settings.within(&scope, |settings| {
        for base in [
            config.key("extends"),
            config.key(SPREAD),
            config.key("rules").key(SPREAD),
        ] {
            base.items()
                .iter()
                .for_each(|preset| eslint(settings, preset));
        }
        for (name, setting) in config
            .key("rules")
            .entries()
            .chain(config.key("categories").entries())
        {
            settings.rule(name, setting);
            if name.starts_with("max-") && name != "max-len" || name == "complexity" {
                settings.maximum(
                    &format!("{name} limit"),
                    setting[1].get("max").unwrap_or(&setting[1]),
                );
            }
        }
        config
            .key("overrides")
            .items()
            .iter()
            .for_each(|block| eslint(settings, block));
    });
    for key in ["ignores", "ignorePatterns", "excludedFiles"] {
        settings.list(ExcludedPaths, key, config.key(key));
    }
}

pub(super) fn biome(settings: &mut Settings, config: &Value) {
    let linter = config.key("linter");
    settings.presets.extend(config.key("extends").strings());
    settings.switch("linter.enabled", linter.key("enabled"), true, true);
    settings.switch(
        "recommended",
        linter.key("rules").key("recommended"),
        true,
        true,
    );
    for (group, rules) in linter
        .key("rules")
        .entries()
        .filter(|(group, _)| *group != "recommended")
    {
        settings.rule(group, rules);
        for (name, setting) in rules.entries() {
            if name == "recommended" {
                settings.switch(&format!("{group}.recommended"), setting, true, true);
            } else {
                settings.rule(&format!("{group}/{name}"), setting);
            }
        }
    }
    for section in [config.key("files"), linter] {
        settings.list(ExcludedPaths, "ignore", section.key("ignore"));
        paths_with_negations(settings, "includes", section.key("includes"));
        paths_with_negations(settings, "includes", section.key("include"));
    }
    for block in config.key("overrides").items() {
        let files = [
            block.key("includes").strings(),
            block.key("include").strings(),
        ]
        .concat();
        settings.within(&files.join(", "), |settings| biome(settings, block));
    }
}

/// A list in which `!pattern` excludes.
fn paths_with_negations(settings: &mut Settings, key: &str, patterns: &Value) {
    let (excluded, included): (Vec<_>, Vec<_>) = patterns
        .strings()
        .into_iter()
        .partition(|pattern| pattern.starts_with('!'));
    settings.items(
        ExcludedPaths,
        key,
        excluded
            .iter()
            .map(|pattern| pattern.trim_start_matches('!').to_owned())
            .collect(),
    );
    if !included.is_empty() {
        settings.items(IncludedPaths, key, included);
    }
}

pub(super) fn typescript(settings: &mut Settings, config: &Value, is_for_build: bool) {
    const UNDER_STRICT: &[&str] = &[
        "noImplicitAny",
        "noImplicitThis",
        "strictNullChecks",
        "strictFunctionTypes",
        "strictBindCallApply",
        "strictPropertyInitialization",
        "strictBuiltinIteratorReturn",
        "useUnknownInCatchVariables",
        "alwaysStrict",
    ];
    const STRICTER: &[&str] = &[
        "strict",
        "noUnusedLocals",
        "noUnusedParameters",
        "noImplicitReturns",
        "noImplicitOverride",
        "noFallthroughCasesInSwitch",
        "noUncheckedIndexedAccess",
        "noPropertyAccessFromIndexSignature",
        "exactOptionalPropertyTypes",
        "checkJs",
        "noEmitOnError",
    ];
    const LOOSER: &[&str] = &[
        "noCheck",
        "allowUnreachableCode",
        "allowUnusedLabels",
        "suppressImplicitAnyIndexErrors",
        "suppressExcessPropertyErrors",
        "noStrictGenericChecks",
    ];
    let options = config.key("compilerOptions");
    let inherits = !config.key("extends").is_null();
    settings.presets.extend(config.key("extends").strings());
    for name in UNDER_STRICT.iter().chain(STRICTER) {
        if let Some(level) = settings.switch(name, options.key(name), true, false) {
            level.umbrella = if UNDER_STRICT.contains(name) {
                "strict"
            } else {
                ""
            };
            if inherits {
                // The base may set it, so dropping it here proves nothing and turning it off does.
                level.default = 1.0;
                level.presumed = 1.0;
            }
        }
    }
    for name in LOOSER {
        settings.switch(name, options.key(name), false, false);
    }
    if !is_for_build {
        settings.list(ExcludedPaths, "exclude", config.key("exclude"));
        settings.list(IncludedPaths, "include", config.key("include"));
    }
}

pub(super) fn jest(reading: &mut Reading, config: &Value) {
    let runner = reading.tool("jest");
    for key in ["testPathIgnorePatterns", "modulePathIgnorePatterns"] {
        runner.list(ExcludedPaths, key, config.key(key));
    }
    for key in ["testMatch", "testRegex", "roots"] {
        paths_with_negations(runner, key, config.key(key));
    }
    runner.switch(
        "passWithNoTests",
        config.key("passWithNoTests"),
        false,
        false,
    );
    let coverage = reading.tool("coverage");
    coverage.list(
        ExcludedPaths,
        "coveragePathIgnorePatterns",
        config.key("coveragePathIgnorePatterns"),
    );
    paths_with_negations(
        coverage,
        "collectCoverageFrom",
        config.key("collectCoverageFrom"),
    );
    for (scope, limits) in config.key("coverageThreshold").entries() {
        coverage.within(if scope == "global" { "" } else { scope }, |coverage| {
            thresholds(coverage, limits)
        });
    }
    if !config.key("coverageThreshold").is_null() {
        coverage.switch("collectCoverage", config.key("collectCoverage"), true, true);
    }
    config
        .key("projects")
        .items()
        .iter()
        .filter(|project| project.is_object())
        .for_each(|project| jest(reading, project));
}

fn thresholds(coverage: &mut Settings, limits: &Value) {
    let full = Value::from(100);
    for name in ["lines", "branches", "functions", "statements"] {
        coverage.minimum(
            name,
            if limits.key("100") == true {
                &full
            } else {
                limits.key(name)
            },
        );
    }
}

pub(super) fn vitest(reading: &mut Reading, config: &Value) {
    if let Value::Array(merged) = config {
        return merged.iter().for_each(|part| vitest(reading, part));
    }
    let test = config.key("test");
    if test.is_null() {
        return;
    }
    let runner = reading.tool("vitest");
    runner.list(ExcludedPaths, "exclude", test.key("exclude"));
    paths_with_negations(runner, "include", test.key("include"));
    for name in [
        "passWithNoTests",
        "dangerouslyIgnoreUnhandledErrors",
        "allowOnly",
    ] {
        runner.switch(name, test.key(name), false, false);
    }
    runner.list(
        ExcludedPaths,
        "testNamePattern",
        test.key("testNamePattern"),
    );
    runner.switch(
        "typecheck.enabled",
        test.key("typecheck").key("enabled"),
        true,
        false,
    );
    let options = test.key("coverage");
    nyc(reading.tool("coverage"), options);
    thresholds(reading.tool("coverage"), options.key("thresholds"));
    for (scope, limits) in options.key("thresholds").entries() {
        reading
            .tool("coverage")
            .within(scope, |coverage| thresholds(coverage, limits));
    }
    if !options.key("thresholds").is_null() {
        reading
            .tool("coverage")
            .switch("enabled", options.key("enabled"), true, true);
    }
    vitest(reading, test.key("projects"));
}

/// nyc and c8, and the keys that Vitest shares with them.
pub(super) fn nyc(coverage: &mut Settings, config: &Value) {
    thresholds(coverage, config);
    coverage.switch("check-coverage", config.key("check-coverage"), true, false);
    coverage.list(ExcludedPaths, "exclude", config.key("exclude"));
    paths_with_negations(coverage, "include", config.key("include"));
}

/// Next.js checks types and lint as a part of its build.
pub(super) fn next(settings: &mut Settings, config: &Value) {
    // A plugin is called with the config and with options of its own.
    for part in config.items() {
        for [section, name] in [
            ["typescript", "ignoreBuildErrors"],
            ["eslint", "ignoreDuringBuilds"],
        ] {
            settings.switch(name, part.key(section).key(name), false, false);
        }
    }
}

/// Mocha and Playwright.
pub(super) fn runner(settings: &mut Settings, config: &Value) {
    for key in [
        "ignore",
        "exclude",
        "testIgnore",
        "grep",
        "grepInvert",
        "fgrep",
    ] {
        settings.list(ExcludedPaths, key, config.key(key));
    }
    for key in ["spec", "testMatch", "testDir"] {
        settings.list(IncludedPaths, key, config.key(key));
    }
    for key in ["forbidOnly", "forbid-only", "forbid-pending"] {
        settings.switch(key, config.key(key), true, false);
    }
}

pub(super) fn package(reading: &mut Reading, manifest: &Value) {
    for (key, config) in manifest.entries() {
        match key {
            "eslintConfig" => eslint(reading.tool("eslint"), config),
            "eslintIgnore" => reading.tool("eslint").list(ExcludedPaths, key, config),
            "jest" => jest(reading, config),
            "nyc" | "c8" => nyc(reading.tool("coverage"), config),
            "mocha" => runner(reading.tool("mocha"), config),
            _ => {}
        }
    }
    let scripts = manifest
        .key("scripts")
        .entries()
        .map(|(name, script)| (name.to_owned(), script.spelled()));
    if !manifest.key("jest").key("coverageThreshold").is_null() {
        // A threshold holds only in a run that measures.
        let is_measured = manifest.key("jest").key("collectCoverage") == true
            || manifest
                .key("scripts")
                .entries()
                .any(|(_, script)| script.spelled().contains("--coverage"));
        if let Some(level) =
            reading
                .tool("coverage")
                .switch("--coverage", &is_measured.into(), true, true)
        {
            level.presumed = 0.0;
        }
    }
    reading.gates.extend(super::gates::from_scripts(
        "script",
        &scripts.collect::<Vec<_>>(),
    ));
}
