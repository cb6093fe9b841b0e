//! Gemfiles and gemspecs. They are programs, so only what they say plainly is read.

#![expect(clippy::unnecessary_wraps, reason = "all readers have one type")]

use anyhow::Result;

use super::{Dependency, Manifest};
use crate::project::document::quoted;

const DEPENDING: [&str; 4] = [
    "gem",
    "add_dependency",
    "add_runtime_dependency",
    "add_development_dependency",
];

pub(super) fn gems(text: &str) -> Result<Manifest> {
    let mut manifest = Manifest::default();
    for line in text.lines() {
        let code = line.split(" #").next().unwrap_or(line).trim();
        let called = code.split([' ', '(', '=']).next().unwrap_or(code);
        let method = called.rsplit('.').next().unwrap_or(called);
        let strings = quoted(code);
        let Some((first, others)) = strings.split_first() else {
            continue;
        };
        if DEPENDING.contains(&method) {
            let versions = others.iter().copied().filter(|text| is_version(text));
            let versions: Vec<&str> = versions.collect();
            manifest.dependencies.push(Dependency {
                folder: option(code, "path:").or_else(|| option(code, ":path")),
                ..Dependency::new(first, &versions.join(", "))
            });
        } else if method == "name" || code.starts_with("Gem::Specification.new") {
            manifest.name = Some((*first).to_owned());
        }
    }
    Ok(manifest)
}

fn is_version(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit() || "~<>=!".contains(c))
}

/// The string that follows a key.
fn option(code: &str, key: &str) -> Option<String> {
    let (_, rest) = code.split_once(key)?;
    quoted(rest).first().map(|value| (*value).to_owned())
}
