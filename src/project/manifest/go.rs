//! `go.mod` and `go.work`, which are lists of directives.

#![expect(clippy::unnecessary_wraps, reason = "all readers have one type")]

use anyhow::Result;

use super::{Dependency, Manifest, Workspace};

pub(super) fn module(text: &str) -> Result<Manifest> {
    let mut manifest = Manifest::default();
    let directives = directives(text);
    for directive in &directives {
        match directive.as_slice() {
            ["module", name] => manifest.name = Some((*name).to_owned()),
            ["require", name, version] => {
                manifest.dependencies.push(Dependency::new(name, version));
            }
            _ => {}
        }
    }
    for directive in &directives {
        if let ["replace", name, .., "=>", folder] = directive.as_slice()
            && let Some(replaced) = manifest.dependencies.iter_mut().find(|it| it.name == *name)
        {
            replaced.folder = Some((*folder).to_owned());
        }
    }
    Ok(manifest)
}

pub(super) fn workspace(text: &str) -> Result<Manifest> {
    let mut members = Vec::new();
    for directive in directives(text) {
        if let ["use", folder] = directive.as_slice() {
            members.push(*folder);
        }
    }
    Ok(Manifest {
        workspace: Some(Workspace::from_patterns(members)),
        ..Manifest::default()
    })
}

/// The words of each directive. A line in a block gets the block's verb first.
fn directives(text: &str) -> Vec<Vec<&str>> {
    let mut found = Vec::new();
    let mut block_verb = None;
    for line in text.lines() {
        let code = line.split("//").next().unwrap_or(line);
        let words = code.split_whitespace().map(|word| word.trim_matches('"'));
        let words: Vec<&str> = words.collect();
        match words.as_slice() {
            [] => {}
            [verb, "("] => block_verb = Some(*verb),
            [")"] => block_verb = None,
            _ => found.push(block_verb.into_iter().chain(words).collect()),
        }
    }
    found
}
