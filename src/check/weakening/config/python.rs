//! The settings of Python's tools: ruff, flake8, pylint, mypy, pyright, pytest, coverage and tox.

use serde_json::Value;

use super::command::{CheckRun, Purpose};
use super::document::Document;
use super::gates::Gate;
use super::reading::Reading;
use super::settings::ListKind::{DisabledRules, EnabledRules, ExcludedPaths, IncludedPaths};
use super::settings::Settings;
use crate::check::weakening::finding::Rule;
use crate::project::programs::split_words;

pub(super) fn pyproject(reading: &mut Reading, project: &Value) {
    for (tool, config) in project.key("tool").entries() {
        match tool {
            "ruff" => ruff(reading.tool("ruff"), config),
            "flake8" => ruff(reading.tool("flake8"), config),
            "mypy" => mypy(reading.tool("mypy"), config),
            "pyright" | "basedpyright" => pyright(reading.tool("pyright"), config),
            "pytest" => pytest(reading, config.get("ini_options").unwrap_or(config)),
            "coverage" => config
                .entries()
                .for_each(|(_, section)| coverage(reading.tool("coverage"), section)),
            "pylint" => config
                .entries()
                .map(|(_, section)| section)
                .chain([config])
                .for_each(|section| pylint(reading.tool("pylint"), section)),
            "poe" | "taskipy" | "pdm" => {
                let tasks = config
                    .get("tasks")
                    .unwrap_or(config.key("scripts"))
                    .entries();
                let scripts: Vec<_> = tasks
                    .map(|(name, task)| {
                        (name.to_owned(), task.get("cmd").unwrap_or(task).spelled())
                    })
                    .collect();
                reading
                    .gates
                    .extend(super::gates::from_scripts("task", &scripts));
            }
            _ => {}
        }
    }
}

/// Any of the INI files, whose sections say which tool they are for.
pub(super) fn sections(reading: &mut Reading, file: &str, document: &Value) {
    for (name, section) in document.entries() {
        match name {
            "flake8" => ruff(reading.tool("flake8"), section),
            "mypy" => mypy(reading.tool("mypy"), section),
            "pytest" | "tool:pytest" => pytest(reading, section),
            _ if name.starts_with("mypy-") => mypy_modules(
                reading.tool("mypy"),
                &Value::from(&name["mypy-".len()..]),
                section,
            ),
            _ if name.starts_with("coverage:") || file == ".coveragerc" => {
                coverage(reading.tool("coverage"), section)
            }
            _ if name.starts_with("pylint") || file.ends_with("pylintrc") => {
                pylint(reading.tool("pylint"), section)
            }
            _ if name.starts_with("testenv") => {
                let commands = section.key("commands").as_str().unwrap_or("");
                let mut gate = Gate::new(
                    &format!("`[{name}]`"),
                    &super::gates::without_prefixes(commands),
                );
                if section.key("ignore_outcome").flag() == Some(true) {
                    gate.neutralise("ignore_outcome");
                }
                reading.gates.push(gate);
            }
            _ => {}
        }
    }
}

/// Ruff, and flake8, whose keys it took over.
pub(super) fn ruff(settings: &mut Settings, config: &Value) {
    settings.presets.extend(config.key("extend").strings());
    if config.key("select").is_null() && config.key("lint").key("select").is_null() {
        settings.items(
            EnabledRules,
            "select",
            ["E4", "E7", "E9", "F"].map(str::to_owned).into(),
        );
    }
    for section in [config, config.key("lint")] {
        for key in ["select", "extend-select"] {
            settings.items(EnabledRules, key, rule_codes(section.key(key)));
        }
        for key in ["ignore", "extend-ignore"] {
            settings.items(DisabledRules, key, rule_codes(section.key(key)));
        }
        for key in ["exclude", "extend-exclude"] {
            settings.list(ExcludedPaths, key, section.key(key));
        }
        for key in ["per-file-ignores", "extend-per-file-ignores"] {
            for (files, rules) in section.key(key).entries() {
                ignored_in(settings, key, files, rules);
            }
            // flake8 has them as lines of one string.
            let lines = section.key(key).as_str().unwrap_or("").lines();
            for (files, rules) in lines.filter_map(|line| line.split_once(':')) {
                ignored_in(settings, key, files.trim(), &rules.into());
            }
        }
        settings.maximum(
            "max-complexity",
            section
                .get("mccabe")
                .unwrap_or(section)
                .key("max-complexity"),
        );
    }
    settings.list(IncludedPaths, "include", config.key("include"));
}

fn rule_codes(list: &Value) -> Vec<String> {
    let parts = list.strings();
    let codes = parts.iter().flat_map(|part| part.split([' ', ',']));
    codes
        .filter(|code| !code.is_empty())
        .map(str::to_owned)
        .collect()
}

fn ignored_in(settings: &mut Settings, key: &str, files: &str, rules: &Value) {
    let mut codes = rule_codes(rules);
    // Re-exports and `assert` in tests are what these files are for.
    codes.retain(|code| {
        !(files.contains("__init__") && code == "F401" || files.contains("test") && code == "S101")
    });
    settings.within(files, |settings| settings.items(DisabledRules, key, codes));
}

fn pylint(settings: &mut Settings, section: &Value) {
    settings.list(DisabledRules, "disable", section.key("disable"));
    settings.minimum("fail-under", section.key("fail-under"));
    for key in ["ignore", "ignore-paths", "ignore-patterns"] {
        settings.list(ExcludedPaths, key, section.key(key));
    }
}

fn mypy(settings: &mut Settings, config: &Value) {
    let is_global = settings.scope.is_empty();
    for (name, setting) in config.entries() {
        let name = name.replace('-', "_");
        let is_stricter = [
            "disallow_",
            "warn_",
            "strict",
            "check_",
            "no_implicit_",
            "extra_checks",
        ]
        .iter()
        .any(|start| name.starts_with(start));
        let is_looser = name.starts_with("allow_")
            || name.starts_with("implicit_")
            || name == "ignore_errors"
            || name == "ignore_missing_imports" && is_global;
        if is_stricter {
            let default = matches!(
                name.as_str(),
                "strict_optional" | "warn_no_return" | "no_implicit_optional"
            );
            let is_opt_in = matches!(
                name.as_str(),
                "warn_unreachable"
                    | "disallow_any_explicit"
                    | "disallow_any_expr"
                    | "disallow_any_unimported"
            );
            if let Some(level) = settings
                .switch(&name, setting, true, default)
                .filter(|_| !is_opt_in && !default)
            {
                level.umbrella = "strict";
            }
        } else if is_looser {
            settings.switch(&name, setting, false, name == "implicit_reexport");
        }
    }
    if is_global && config.key("follow_imports") == "skip" {
        settings.level(
            Rule::StrictOff,
            "follow_imports",
            -1.0,
            config.key("follow_imports"),
        );
    }
    settings.list(
        DisabledRules,
        "disable_error_code",
        config.key("disable_error_code"),
    );
    settings.list(
        EnabledRules,
        "enable_error_code",
        config.key("enable_error_code"),
    );
    settings.list(ExcludedPaths, "exclude", config.key("exclude"));
    settings.list(IncludedPaths, "files", config.key("files"));
    for block in config.key("overrides").items() {
        mypy_modules(settings, block.key("module"), block);
    }
}

fn mypy_modules(settings: &mut Settings, modules: &Value, config: &Value) {
    for module in modules.strings() {
        settings.within(&module, |settings| mypy(settings, config));
    }
}

pub(super) fn pyright(settings: &mut Settings, config: &Value) {
    let mode = config.key("typeCheckingMode");
    if let Some(rank) = ["off", "basic", "standard", "strict", "recommended", "all"]
        .iter()
        .position(|name| mode == name)
    {
        let level = settings.level(Rule::StrictOff, "typeCheckingMode", rank as f64, mode);
        level.default = 2.0;
        level.presumed = 2.0;
    }
    for (name, setting) in config
        .entries()
        .filter(|(name, _)| name.starts_with("report"))
    {
        settings.rule(name, setting);
    }
    for key in ["exclude", "ignore"] {
        settings.list(ExcludedPaths, key, config.key(key));
    }
    settings.list(IncludedPaths, "include", config.key("include"));
    settings.list(EnabledRules, "strict", config.key("strict"));
}

pub(super) fn pytest(reading: &mut Reading, config: &Value) {
    let settings = reading.tool("pytest");
    settings.items(
        ExcludedPaths,
        "norecursedirs",
        words(config, "norecursedirs"),
    );
    for key in ["testpaths", "python_files"]
        .into_iter()
        .filter(|key| !config.key(key).is_null())
    {
        settings.items(IncludedPaths, key, words(config, key));
    }
    for key in ["python_functions", "python_classes"]
        .into_iter()
        .filter(|key| !config.key(key).is_null())
    {
        let keeps_default = words(config, key)
            .iter()
            .any(|prefix| prefix.trim_matches(['*', '_']).eq_ignore_ascii_case("test"));
        settings.level(
            Rule::PathIgnored,
            key,
            if keeps_default { 0.0 } else { -1.0 },
            config.key(key),
        );
    }
    settings.switch("xfail_strict", config.key("xfail_strict"), true, false);
    if config
        .key("filterwarnings")
        .strings()
        .iter()
        .any(|filter| filter == "error")
    {
        settings.level(Rule::StrictOff, "filterwarnings", 1.0, &"error".into());
    }
    let options = match config.key("addopts") {
        Value::String(line) => split_words(line),
        list => list
            .strings()
            .iter()
            .flat_map(|option| {
                if option.starts_with('-') {
                    split_words(option)
                } else {
                    vec![option.clone()]
                }
            })
            .collect(),
    };
    let runs = vec![CheckRun::new("pytest", Purpose::Test, &options)];
    reading.gates.push(Gate {
        name: "pytest's `addopts`".to_owned(),
        runs,
        is_options: true,
        ..Gate::default()
    });
}

fn words(config: &Value, key: &str) -> Vec<String> {
    let parts = config.key(key).strings();
    parts
        .iter()
        .flat_map(|part| part.split(' '))
        .map(str::to_owned)
        .collect()
}

fn coverage(settings: &mut Settings, section: &Value) {
    settings.minimum("fail_under", section.key("fail_under"));
    settings.switch("branch", section.key("branch"), true, false);
    settings.list(ExcludedPaths, "omit", section.key("omit"));
    settings.list(IncludedPaths, "source", section.key("source"));
}

/// The files that a `conftest.py` keeps from being collected.
pub(super) fn conftest(settings: &mut Settings, text: &str) {
    for (start, key) in text.match_indices("collect_ignore") {
        let line_start = text[..start].rsplit('\n').next().unwrap_or("");
        if line_start.contains('#') {
            continue;
        }
        let list = text[start..].split([']', ')']).next().unwrap_or("");
        let quoted = list.split(['"', '\'']).skip(1).step_by(2);
        settings.items(ExcludedPaths, key, quoted.map(str::to_owned).collect());
    }
}
