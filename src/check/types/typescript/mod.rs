//! TypeScript: which configs a turn may have broken, and which program can check each.

mod config;
mod report;
mod run;

use std::collections::HashSet;
use std::path::Path;

use self::config::Config;
use self::run::{Mode, Program};
use super::unit::Needs;
use super::unit::{Checker, Found, Scope, Selected, Survey, nearest};
use crate::base::paths;
use crate::check::tool::Tool;
use crate::outcome::Broken;
use crate::process::Command;
use crate::project::ecosystem::Ecosystem;
use crate::project::kind::is_peripheral;
use crate::project::manifest::Manifest;
use crate::project::packages::Packages;
use crate::project::usage;

const ENDINGS: &[&str] = &[
    "ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "vue", "svelte", "astro",
];

pub(crate) const CHECKER: Checker = Checker {
    endings: ENDINGS,
    is_setting,
    needs: Needs {
        listed: |path| {
            ENDINGS.contains(&paths::extension(path).as_str())
                || ["json", "md", "mdx"].contains(&paths::extension(path).as_str())
        },
        ignored: |path| {
            ["ts", "tsx", "mts", "cts"].contains(&paths::extension(path).as_str())
                || is_setting(path)
        },
    },
    scopes,
    units,
};

/// Frameworks whose files plain `tsc` cannot read: the files' ending, the package that checks them,
/// and how.
const FRAMEWORKS: [(&str, &str, Mode); 3] = [
    ("vue", "vue-tsc", Mode::Project),
    ("svelte", "svelte-check", Mode::Svelte),
    ("astro", "@astrojs/check", Mode::Astro),
];

/// Packages that generate types, with the program and the command that does it. `astro check` does
/// so by itself.
const GENERATORS: [(&str, &str, &str); 4] = [
    ("next", "next", "typegen"),
    ("@sveltejs/kit", "svelte-kit", "sync"),
    ("nuxt", "nuxt", "prepare"),
    ("@react-router/dev", "react-router", "typegen"),
];

fn is_setting(path: &str) -> bool {
    let name = paths::name(path);
    name == "package.json" || name.starts_with("tsconfig") && paths::extension(name) == "json"
}

fn units(survey: &Survey) -> Vec<Selected> {
    let root = &survey.project.root;
    let all = survey.folders(|name| name == "tsconfig.json");
    let graph = |folder: &str| config::graph(root, &paths::join(folder, "tsconfig.json"));
    // A config that another refers to is checked through that one. One that cannot be read is told
    // of by its own unit.
    let referenced: HashSet<String> = all
        .iter()
        .flat_map(|folder| graph(folder).into_iter().flatten().skip(1))
        .map(|config| config.name)
        .collect();
    let mut tops: Vec<String> = all
        .iter()
        .filter(|folder| !referenced.contains(&paths::join(folder, "tsconfig.json")))
        .cloned()
        .collect();
    if tops.is_empty() {
        tops.clone_from(&all);
    }
    let touched: Vec<&str> = survey
        .changed
        .iter()
        .filter_map(|file| nearest(file, &all))
        .collect();
    let packages = affected_packages(survey);
    let depends = |folder: &str| {
        let reaches_change = graph(folder).is_ok_and(|configs| {
            configs
                .iter()
                .any(|config| touched.contains(&paths::folder(&config.name)))
        });
        reaches_change || packages.iter().any(|package| package == folder)
    };
    let units = |folder: &str| -> Result<Vec<Found>, Broken> {
        let configs = graph(folder)?;
        let below = below(folder, &tops);
        let has_own_source = survey
            .changed
            .iter()
            .any(|file| !is_setting(file) && nearest(file, &all) == Some(folder));
        if configs[0].lists_nothing && !below.is_empty() && !has_own_source {
            return Ok(Vec::new());
        }
        programs(survey, folder, &configs, &below)
    };
    survey.select(&tops, &depends, &|folder| {
        units(folder).unwrap_or_else(|broken| vec![Err(broken)])
    })
}

/// The folders of the packages that depend, at any remove, on one that holds a change.
fn affected_packages(survey: &Survey) -> Vec<String> {
    let packages = Packages::load(survey.project, survey.files, Ecosystem::Node);
    let dependants = packages.dependants(survey.changed).into_iter();
    dependants.map(|package| package.folder.clone()).collect()
}

/// The program for a config: plain `tsc` would take each import of a framework's file for an error.
struct Choice {
    package: &'static str,
    program: &'static str,
    mode: Mode,
    /// The framework's ending.
    ending: Option<&'static str>,
}

/// `None` where there are a framework's files and not its checker. `below` are folders that have
/// their own configs.
fn choose(survey: &Survey, folder: &str, below: &[String]) -> Option<Choice> {
    let place = survey.project.path(folder);
    let is_own = |file: &&String| {
        paths::is_within(file, folder)
            && nearest(file, below).is_none()
            && !is_peripheral(&file[folder.len()..])
    };
    let endings: HashSet<String> = survey
        .files
        .iter()
        .filter(is_own)
        .map(|file| paths::extension(file))
        .collect();
    let uses = |package: &str| usage::depends_on(survey.project, &place, Ecosystem::Node, package);
    // Astro sites hold Vue and Svelte components too, so the last that fits is the one.
    let framework = FRAMEWORKS
        .iter()
        .rfind(|(ending, ..)| endings.contains(*ending));
    let (package, program, mode) = match framework {
        Some((_, package, _)) if !uses(package) => return None,
        Some((_, _, Mode::Astro)) => ("astro", "astro", Mode::Astro),
        Some((_, package, mode)) => (*package, *package, *mode),
        None if uses("@typescript/native-preview") && !uses("typescript") => {
            ("@typescript/native-preview", "tsgo", Mode::Project)
        }
        None => ("typescript", "tsc", Mode::Project),
    };
    Some(Choice {
        package,
        program,
        mode,
        ending: framework.map(|(ending, ..)| *ending),
    })
}

fn below(folder: &str, folders: &[String]) -> Vec<String> {
    folders
        .iter()
        .filter(|other| *other != folder && paths::is_within(other, folder))
        .cloned()
        .collect()
}

fn scopes(survey: &Survey) -> Vec<Scope> {
    let all = survey.folders(|name| name == "tsconfig.json");
    let scope = |folder: &String| {
        let choice = choose(survey, folder, &below(folder, &all))?;
        let configs = config::graph(&survey.project.root, &paths::join(folder, "tsconfig.json"))
            .unwrap_or_default();
        let takes_new_files = configs
            .iter()
            .all(|config| config.is_solution || !config.names_its_files);
        let endings = ["ts", "tsx", "mts", "cts"]
            .into_iter()
            .chain(choice.ending)
            .collect();
        Some(Scope {
            folder: folder.clone(),
            endings,
            takes_new_files,
        })
    };
    all.iter().filter_map(scope).collect()
}

/// The runs that check the config in `folder`. `configs` is its graph, and `below` the folders with
/// unrelated ones.
fn programs(
    survey: &Survey,
    folder: &str,
    configs: &[Config],
    below: &[String],
) -> Result<Vec<Found>, Broken> {
    let place = survey.project.path(folder);
    let Some(Choice {
        package,
        program,
        mode,
        ..
    }) = choose(survey, folder, below)
    else {
        return Ok(Vec::new());
    };
    let command = npm_tool(package, program)
        .locate(survey.project, &place)?
        .command();
    let mut generators = generators(survey, &place)?;

    let with_files = || configs.iter().filter(|config| !config.is_solution);
    let (mode, configs): (Mode, Vec<&Config>) = match mode {
        Mode::Project if with_files().any(|config| !config.references.is_empty()) => {
            (Mode::Build, vec![&configs[0]])
        }
        Mode::Project => (mode, with_files().collect()),
        _ => (mode, vec![&configs[0]]),
    };
    let unit = |config: &Config| -> Found {
        Ok(Box::new(Program {
            name: program,
            command: command.clone(),
            generators: std::mem::take(&mut generators),
            mode,
            folder: folder.to_owned(),
            config: config.name.clone(),
            leaves: if config.lists_nothing {
                below.to_vec()
            } else {
                Vec::new()
            },
            changed: survey.changed.to_vec(),
        }))
    };
    Ok(configs.into_iter().map(unit).collect())
}

fn generators(survey: &Survey, place: &Path) -> Result<Vec<(String, Command)>, Broken> {
    let name = survey.project.name(&place.join("package.json"));
    let Some(manifest) = Manifest::read(survey.project, &name)? else {
        return Ok(Vec::new());
    };
    let mut found = Vec::new();
    for (package, program, verb) in GENERATORS
        .into_iter()
        .filter(|(package, ..)| manifest.depends_on(Ecosystem::Node, package))
    {
        let installed = npm_tool(package, program).locate(survey.project, place)?;
        let mut numbers = installed
            .version
            .iter()
            .flat_map(|version| version.split('.'))
            .map_while(|part| part.parse::<u32>().ok());
        // An earlier Next takes the unknown word for a folder, and starts its development server.
        if package != "next" || (numbers.next(), numbers.next()) >= (Some(15), Some(5)) {
            found.push((format!("{program} {verb}"), installed.command().arg(verb)));
        }
    }
    Ok(found)
}

fn npm_tool(package: &str, program: &str) -> Tool {
    let native =
        (package == "typescript").then(|| "@typescript/typescript-{os}-{arch}/lib/tsc".to_owned());
    Tool {
        program: program.to_owned(),
        npm: Some(package.to_owned()),
        native: native.into_iter().collect(),
        ..Tool::default()
    }
}
