//! Maven's `pom.xml`, and Gradle's builds. Those are programs, so only what they say plainly is
//! read.

use anyhow::Result;
use quick_xml::events::Event;

use super::{Dependency, Manifest, Workspace};
use crate::project::document::quoted;

/// Packages go by their `artifactId`: the group is often inherited, or a property.
pub(super) fn pom(text: &str) -> Result<Manifest> {
    let mut manifest = Manifest::default();
    let mut reader = quick_xml::Reader::from_str(text);
    let mut open: Vec<String> = Vec::new();
    let mut content = String::new();
    let mut dependency = Dependency::default();
    loop {
        match reader.read_event()? {
            Event::Start(element) => {
                let name = element.local_name().as_ref().to_owned();
                // A plugin's own dependencies come after its name and version.
                if name == "dependencies" && !dependency.name.is_empty() {
                    manifest.dependencies.push(std::mem::take(&mut dependency));
                }
                open.push(name);
                content.clear();
            }
            Event::Text(more) => content.push_str(&more),
            Event::End(_) => {
                let innermost = open.iter().rev().take(2).map(String::as_str);
                let innermost: Vec<&str> = innermost.collect();
                close(&innermost, content.trim(), &mut dependency, &mut manifest);
                open.pop();
            }
            Event::Eof if open.is_empty() => return Ok(manifest),
            Event::Eof => anyhow::bail!("it ends inside an element"),
            _ => {}
        }
    }
}

/// Takes in an element that has just closed. `names` are its own and its parent's.
fn close(names: &[&str], content: &str, dependency: &mut Dependency, manifest: &mut Manifest) {
    match names {
        ["artifactId", "project"] => manifest.name = Some(content.to_owned()),
        ["artifactId", "dependency" | "plugin" | "parent"] => {
            content.clone_into(&mut dependency.name);
        }
        ["version", "dependency" | "plugin" | "parent"] => {
            content.clone_into(&mut dependency.requirement);
        }
        ["dependency" | "plugin" | "parent", _] if !dependency.name.is_empty() => {
            manifest.dependencies.push(std::mem::take(dependency));
        }
        ["module", "modules"] | ["subproject", "subprojects"] => {
            let workspace = manifest.workspace.get_or_insert_default();
            workspace.members.push(content.to_owned());
        }
        _ => {}
    }
}

#[expect(clippy::unnecessary_wraps, reason = "all readers have one type")]
pub(super) fn gradle_build(text: &str) -> Result<Manifest> {
    let mut manifest = Manifest::default();
    for line in text.lines().map(str::trim) {
        if line.starts_with("//") {
            continue;
        }
        if let Some(name) = gradle_project(line) {
            manifest.dependencies.push(Dependency::new(name, ""));
            continue;
        }
        for string in quoted(line) {
            manifest.dependencies.extend(coordinates(string));
        }
    }
    Ok(manifest)
}

/// The name of the folder's project in `project(":libs:core")` or `projects.libs.core`.
fn gradle_project(line: &str) -> Option<&str> {
    if let Some((_, rest)) = line.split_once("project(") {
        return quoted(rest).first()?.rsplit(':').next();
    }
    let (_, accessor) = line.split_once("projects.")?;
    let path = accessor.split([')', ' ', ',']).next()?;
    path.rsplit('.').next()
}

/// `group:artifact`, with or without `:version`.
fn coordinates(string: &str) -> Option<Dependency> {
    let mut parts = string.splitn(3, ':');
    let group = parts.next()?;
    let artifact = parts.next()?;
    let is_name = |part: &str| {
        let mut letters = part.chars();
        !part.is_empty() && letters.all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    (is_name(group) && is_name(artifact))
        .then(|| Dependency::new(&format!("{group}:{artifact}"), parts.next().unwrap_or("")))
}

/// Settings can put a project in any folder, so all builds below are taken for its own.
#[expect(clippy::unnecessary_wraps, reason = "all readers have one type")]
pub(super) fn gradle_settings(_: &str) -> Result<Manifest> {
    Ok(Manifest {
        workspace: Some(Workspace {
            takes_all_below: true,
            ..Workspace::default()
        }),
        ..Manifest::default()
    })
}
