//! `pyproject.toml`, and the older places in which Python projects list what they need.

#![expect(clippy::unnecessary_wraps, reason = "all readers have one type")]

use anyhow::Result;
use serde_json::Value;

use super::{Dependency, Manifest, Workspace};
use crate::project::document::{self, entries, items, quoted, strings, values};

pub(super) fn pyproject(text: &str) -> Result<Manifest> {
    let pyproject = document::toml(text)?;
    let project = &pyproject["project"];
    let tool = &pyproject["tool"];

    let lists = requirement_lists(&pyproject).into_iter().flat_map(strings);
    let mut dependencies: Vec<Dependency> = lists.filter_map(requirement).collect();
    for (name, entry) in requirement_tables(tool).into_iter().flat_map(entries) {
        dependencies.push(Dependency::from_entry(name, entry));
    }
    for dependency in &mut dependencies {
        if let Some(folder) = tool["uv"]["sources"][&dependency.name]["path"].as_str() {
            dependency.folder = Some(folder.to_owned());
        }
    }

    let name = project["name"].as_str().or(tool["poetry"]["name"].as_str());
    let workspace = tool["uv"].get("workspace").map(|workspace| Workspace {
        excluded: strings(&workspace["exclude"]).map(str::to_owned).collect(),
        ..Workspace::from_patterns(strings(&workspace["members"]))
    });
    Ok(Manifest {
        name: name.map(str::to_owned),
        dependencies,
        workspace,
    })
}

/// The lists of requirements such as `ruff>=0.5`.
fn requirement_lists(pyproject: &Value) -> Vec<&Value> {
    let tool = &pyproject["tool"];
    let mut lists = vec![
        &pyproject["project"]["dependencies"],
        &tool["uv"]["dev-dependencies"],
        &tool["rye"]["dev-dependencies"],
    ];
    lists.extend(values(&pyproject["project"]["optional-dependencies"]));
    lists.extend(values(&pyproject["dependency-groups"]));
    lists.extend(values(&tool["pdm"]["dev-dependencies"]));
    lists.extend(values(&tool["flit"]["metadata"]["requires-extra"]));
    for environment in values(&tool["hatch"]["envs"]) {
        lists.push(&environment["dependencies"]);
        lists.push(&environment["extra-dependencies"]);
    }
    lists
}

/// The tables in which Poetry and Pixi have a key for each package.
fn requirement_tables(tool: &Value) -> Vec<&Value> {
    let mut holders = vec![&tool["poetry"], &tool["pixi"]];
    holders.extend(values(&tool["poetry"]["group"]));
    holders.extend(values(&tool["pixi"]["feature"]));
    let keys = ["dependencies", "dev-dependencies", "pypi-dependencies"];
    let tables = holders.into_iter();
    tables.flat_map(|it| keys.map(|key| &it[key])).collect()
}

pub(super) fn requirements(text: &str) -> Result<Manifest> {
    Ok(needing(text.lines()))
}

pub(super) fn setup_cfg(text: &str) -> Result<Manifest> {
    let setup = document::ini(text);
    let mut lists = vec![
        &setup["options"]["install_requires"],
        &setup["options"]["tests_require"],
    ];
    lists.extend(values(&setup["options.extras_require"]));
    let lines = lists.into_iter().flat_map(strings).flat_map(str::lines);
    Ok(Manifest {
        name: setup["metadata"]["name"].as_str().map(str::to_owned),
        ..needing(lines)
    })
}

/// It is a program. What stands in a list, and reads as a requirement, is taken for one, unless
/// that list is plainly of something else.
pub(super) fn setup_py(text: &str) -> Result<Manifest> {
    const OTHER_LISTS: [&str; 4] = ["keywords", "classifiers", "packages", "modules"];
    let code: Vec<&str> = text.lines().map(without_comment).collect();
    let code = code.join("\n");
    let mut listed = Vec::new();
    let mut rest = code.as_str();
    while let Some((before, inside)) = rest.split_once('[') {
        let (list, after) = inside.split_at(end_of_list(inside));
        let key = before.trim_end_matches([' ', '=', ':', '"', '\'']);
        if !OTHER_LISTS.iter().any(|other| key.ends_with(other)) {
            listed.extend(quoted(list));
        }
        rest = after;
    }
    Ok(needing(listed))
}

/// Where a list closes, in the text after its opening bracket.
fn end_of_list(inside: &str) -> usize {
    let mut depth = 0_usize;
    for (at, byte) in inside.bytes().enumerate() {
        match byte {
            b'[' => depth += 1,
            b']' if depth == 0 => return at,
            b']' => depth -= 1,
            _ => {}
        }
    }
    inside.len()
}

pub(super) fn pipfile(text: &str) -> Result<Manifest> {
    let pipfile = document::toml(text)?;
    let packages = entries(&pipfile["packages"]).chain(entries(&pipfile["dev-packages"]));
    Ok(Manifest {
        dependencies: packages
            .map(|(name, entry)| Dependency::from_entry(name, entry))
            .collect(),
        ..Manifest::default()
    })
}

pub(super) fn conda(text: &str) -> Result<Manifest> {
    let environment = document::yaml(text)?;
    let mut lines = Vec::new();
    for entry in items(&environment["dependencies"]) {
        lines.extend(strings(entry.get("pip").unwrap_or(entry)));
    }
    // A channel may come first: `conda-forge::ruff`.
    let lines = lines.into_iter().filter_map(|it| it.rsplit("::").next());
    Ok(needing(lines))
}

fn needing<'a>(lines: impl IntoIterator<Item = &'a str>) -> Manifest {
    Manifest {
        dependencies: lines.into_iter().filter_map(requirement).collect(),
        ..Manifest::default()
    }
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or(line)
}

/// `name[extra] >=1; marker`. Options, paths and prose are none.
fn requirement(line: &str) -> Option<Dependency> {
    let line = without_comment(line).trim().trim_end_matches('\\');
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let (name, rest) = line.split_at(line.find(|c| !is_in_name(c)).unwrap_or(line.len()));
    let rest = rest.trim_start();
    let is_requirement = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && (rest.is_empty() || rest.starts_with(['[', '(', '=', '<', '>', '~', '!', ';', '@']));
    is_requirement.then(|| Dependency::new(name, rest))
}
