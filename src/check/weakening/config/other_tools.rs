//! The settings of the linters of Rust, Go and Ruby, and of Codecov.

use serde_json::Value;

use super::document::Document;
use super::settings::ListKind::{DisabledRules, EnabledRules, ExcludedPaths};
use super::settings::Settings;

pub(super) fn cargo(settings: &mut Settings, manifest: &Value) {
    for lints in [
        manifest.key("lints"),
        manifest.key("workspace").key("lints"),
    ] {
        for (tool, rules) in lints.entries() {
            for (name, setting) in rules.entries() {
                let level = setting.get("level").unwrap_or(setting);
                if matches!(name, "all" | "pedantic" | "nursery" | "cargo") && level != "allow" {
                    // Enabling a group excuses opting out of some of its members.
                    settings.presets.insert(format!("{tool}::{name} lints"));
                }
                settings.rule(&format!("{tool}::{name}"), setting);
            }
        }
    }
    if manifest.key("lints").key("workspace").flag() == Some(true) {
        settings.presets.insert("the workspace's lints".to_owned());
    }
    settings.switch(
        "autotests",
        manifest.key("package").key("autotests"),
        true,
        true,
    );
    for target in manifest
        .key("test")
        .items()
        .iter()
        .chain(manifest.key("lib").items())
    {
        settings.within(target.key("name").as_str().unwrap_or(""), |settings| {
            settings.switch("test", target.key("test"), true, true);
        });
    }
}

pub(super) fn clippy(settings: &mut Settings, config: &Value) {
    for (name, setting) in config.entries() {
        if name.ends_with("threshold") {
            settings.maximum(name, setting);
        } else if name.starts_with("disallowed") {
            let paths = setting
                .items()
                .iter()
                .map(|item| item.get("path").unwrap_or(item).spelled());
            settings.items(EnabledRules, name, paths.collect());
        }
    }
}

/// Versions 1 and 2 of golangci-lint's format.
pub(super) fn golangci(settings: &mut Settings, config: &Value) {
    const STANDARD: &[&str] = &["errcheck", "govet", "ineffassign", "staticcheck", "unused"];
    /// Merged into others or withdrawn, so that dropping them loses nothing.
    const RETIRED: &[&str] = &[
        "deadcode",
        "gas",
        "goerr113",
        "gomnd",
        "tenv",
        "ifshort",
        "varcheck",
        "structcheck",
        "golint",
        "gosimple",
        "stylecheck",
        "typecheck",
        "exportloopref",
        "megacheck",
        "interfacer",
        "maligned",
        "scopelint",
    ];
    let linters = config.key("linters");
    let issues = config.key("issues");
    let run = config.key("run");
    let mut enabled = [
        linters.key("enable").strings(),
        config.key("formatters").key("enable").strings(),
    ]
    .concat();
    if linters.key("enable-all").flag() == Some(true) || linters.key("default") == "all" {
        enabled.push("all".to_owned());
    } else if linters.key("disable-all").flag() != Some(true) && linters.key("default") != "none" {
        enabled.extend(STANDARD.iter().map(|&name| name.to_owned()));
    }
    enabled.retain(|name| !RETIRED.contains(&name.as_str()));
    settings.items(EnabledRules, "enable", enabled);
    settings.list(DisabledRules, "disable", linters.key("disable"));
    settings.list(DisabledRules, "exclude", issues.key("exclude"));
    settings.switch("run.tests", run.key("tests"), true, true);
    settings.switch("issues-exit-code", run.key("issues-exit-code"), true, true);
    settings.switch("issues.new", issues.key("new"), false, false);
    let exclusions = linters.key("exclusions");
    for (section, key) in [
        (run, "skip-dirs"),
        (run, "skip-files"),
        (issues, "exclude-dirs"),
        (issues, "exclude-files"),
        (exclusions, "paths"),
    ] {
        settings.list(ExcludedPaths, key, section.key(key));
    }
    for rule in issues
        .key("exclude-rules")
        .items()
        .iter()
        .chain(exclusions.key("rules").items())
    {
        settings.within(rule.key("path").as_str().unwrap_or(""), |settings| {
            settings.list(
                DisabledRules,
                "exclusions",
                rule.get("linters").unwrap_or(rule.key("text")),
            );
        });
    }
    for (linter, options) in config
        .key("linters-settings")
        .entries()
        .chain(linters.key("settings").entries())
    {
        settings.maximum(
            &format!("{linter} complexity"),
            options
                .get("min-complexity")
                .unwrap_or(options.key("max-complexity")),
        );
    }
}

pub(super) fn rubocop(settings: &mut Settings, config: &Value) {
    settings.presets.extend(
        config
            .key("inherit_gem")
            .entries()
            .map(|(gem, _)| gem.to_owned()),
    );
    settings.switch(
        "DisabledByDefault",
        config.key("AllCops").key("DisabledByDefault"),
        false,
        false,
    );
    for (cop, options) in config.entries() {
        // A cop that is not mentioned is on.
        if let Some(level) = settings.rule(cop, options.key("Enabled")) {
            level.default = level.value;
        }
        settings.maximum(&format!("{cop} Max"), options.key("Max"));
        if cop == "AllCops" {
            settings.list(ExcludedPaths, "Exclude", options.key("Exclude"));
            continue;
        }
        for files in options.key("Exclude").strings() {
            settings.within(&files, |settings| {
                settings.items(DisabledRules, "Exclude", vec![cop.to_owned()])
            });
        }
    }
}

pub(super) fn codecov(settings: &mut Settings, config: &Value) {
    settings.list(ExcludedPaths, "ignore", config.key("ignore"));
    for (kind, statuses) in config.key("coverage").key("status").entries() {
        for (_, status) in statuses.entries() {
            settings.minimum(&format!("{kind} target"), status.key("target"));
            settings.switch(
                &format!("{kind} informational"),
                status.key("informational"),
                false,
                false,
            );
        }
    }
}
