//! Which features must be on for a change to be compiled at all. This goes by the layout that rustfmt
//! gives: a wrong guess costs a second run, or leaves the file to be named as unchecked.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use crate::base::paths;
use crate::base::text::pattern;
use crate::project::document;
use crate::project::ecosystem::Ecosystem;
use crate::project::index::Index;
use crate::tool::dependants::Changes;

/// The folders in which cargo finds programs and tests with no `mod` line.
const TARGET_FOLDERS: [&str; 4] = ["bin", "tests", "examples", "benches"];
const TARGET_TABLES: [&str; 4] = ["bin", "test", "example", "bench"];

/// Where a file is made a module.
struct Declaration {
    file: String,
    /// The features that the `mod` line is behind.
    features: Vec<String>,
}

/// The features, as `crate/feature`, that the changed lines of a file are behind and that are off by
/// default.
pub(super) fn needed_for(index: &Index, name: &str, changes: Changes) -> Vec<String> {
    let is_rust = paths::extension(name) == "rs";
    let folder = index.package_above(paths::folder(name), Ecosystem::Cargo);
    let (true, Some(folder), Some(file)) = (is_rust, folder, index.document(name)) else {
        return Vec::new();
    };
    let text = index.document(&paths::join(folder, "Cargo.toml"));
    // Cargo reports a manifest that does not parse.
    let manifest = text
        .and_then(|it| document::toml(&it.text).ok())
        .unwrap_or_default();
    let Some(package) = manifest["package"]["name"].as_str() else {
        return Vec::new();
    };
    let old_text = changes.old_text(name).unwrap_or_default();
    let old_lines: HashSet<&str> = old_text.lines().collect();
    let mut needed = BTreeSet::from_iter(gates(&file.text, |line| !old_lines.contains(line)));
    let mut module = name.to_owned();
    while let Some(declaration) = declaration(index, &module) {
        needed.extend(declaration.features);
        module = declaration.file;
    }
    needed.extend(required_by_target(
        &manifest,
        module[folder.len()..].trim_start_matches('/'),
    ));

    let on = default_features(&manifest);
    needed.retain(|it| !on.contains(it.as_str()) && is_declared(&manifest, it));
    needed.iter().map(|it| format!("{package}/{it}")).collect()
}

/// Whether a file belongs to a crate under some configuration, and is not merely lying about.
pub(super) fn is_meant_to_build(index: &Index, name: &str) -> bool {
    let is_target = TARGET_FOLDERS.contains(&paths::name(paths::folder(name)));
    paths::extension(name) == "rs"
        && index.has_file(name)
        && (is_target || declaration(index, name).is_some())
}

/// Each step leads to a file that is higher up, or to a crate's root, which has no declaration.
fn declaration(index: &Index, name: &str) -> Option<Declaration> {
    let path = name.strip_suffix("/mod.rs").or(name.strip_suffix(".rs"))?;
    let module = paths::name(path);
    if ["lib", "main"].contains(&module) {
        return None;
    }
    let folder = paths::folder(path);
    let inside = ["mod.rs", "lib.rs", "main.rs"].map(|it| paths::join(folder, it));
    let declares = |line: &str| line.trim_end().ends_with(&format!("mod {module};"));
    for parent in inside.into_iter().chain([format!("{folder}.rs")]) {
        if parent != name
            && let Some(file) = index.document(&parent)
            && file.text.lines().any(declares)
        {
            return Some(Declaration {
                features: gates(&file.text, declares),
                file: parent,
            });
        }
    }
    None
}

/// The features that any of the wanted lines is behind.
fn gates(text: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    if !text.contains("feature") {
        return Vec::new();
    }
    let negated = pattern(r"not\((?:[^()]|\([^()]*\))*\)");
    let feature = pattern(r#"feature\s*=\s*"([^"]+)""#);
    let lines: Vec<&str> = text.lines().collect();
    let mut found = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let item = match line.trim_start() {
            start if start.starts_with("#![cfg(") => &lines[at..],
            start if start.starts_with("#[cfg(") => item_from(&lines[at..]),
            _ => continue,
        };
        if item.iter().any(|line| is_wanted(line)) {
            let whole = item.join(" ");
            let condition = negated.replace_all(whole.split(")]").next().unwrap_or_default(), "");
            found.extend(feature.captures_iter(&condition).map(|it| it[1].to_owned()));
        }
    }
    found
}

/// From an attribute to the end of the item that it stands on.
fn item_from<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let last = lines.iter().position(|line| {
        depth(line) <= depth(lines[0])
            && !line.trim_start().starts_with("//")
            && line.trim_end().ends_with([';', '}', ','])
    });
    &lines[..last.map_or(lines.len(), |at| at + 1)]
}

/// The `required-features` of the program or test whose root is at `path` in its crate.
fn required_by_target(manifest: &Value, path: &str) -> Vec<String> {
    let stem = paths::name(path.trim_end_matches("/main.rs")).trim_end_matches(".rs");
    let targets = TARGET_TABLES
        .iter()
        .filter_map(|it| manifest[it].as_array());
    let mut features = Vec::new();
    for target in targets
        .flatten()
        .filter(|it| it["path"] == path || it["name"] == stem)
    {
        features.extend(texts(&target["required-features"]).map(str::to_owned));
    }
    features
}

fn default_features(manifest: &Value) -> HashSet<&str> {
    let mut on = HashSet::new();
    let mut waiting = vec!["default"];
    while let Some(feature) = waiting.pop() {
        if on.insert(feature) {
            waiting.extend(texts(&manifest["features"][feature]));
        }
    }
    on
}

/// An optional dependency is a feature too. Cargo would refuse any other name.
fn is_declared(manifest: &Value, feature: &str) -> bool {
    let is_optional = manifest["dependencies"][feature]["optional"] == true;
    let is_hidden = manifest["features"]
        .to_string()
        .contains(&format!("\"dep:{feature}\""));
    manifest["features"].get(feature).is_some() || (is_optional && !is_hidden)
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_behind_the_features_of_the_items_that_hold_it() {
        let text = "#[cfg(feature = \"a\")]\nimpl A {\n    #[cfg(all(\n        feature = \"b\",\n        \
                    not(feature = \"c\")\n    ))]\n    fn one() {\n        inner();\n    }\n    \
                    fn two() {}\n}\nfn outside() {}\n";
        let behind = |word: &str| gates(text, |line| line.contains(word));
        assert_eq!(behind("inner"), ["a", "b"]);
        assert_eq!(behind("two"), ["a"]);
        assert!(behind("outside").is_empty());
    }

    #[test]
    fn a_file_needs_the_features_of_its_modules_that_are_off_by_default() {
        let manifest = "[package]\nname = 'shop'\n[features]\ndefault = ['on']\non = []\noff = []\n\
                        [[test]]\nname = 'slow'\nrequired-features = ['off']";
        let (_folder, project) = crate::project::scratch(&[
            ("Cargo.toml", manifest),
            (
                "src/lib.rs",
                "#[cfg(feature = \"off\")]\npub mod a;\nmod plain;\n",
            ),
            ("src/a.rs", "#[cfg(feature = \"on\")]\nmod b;\n"),
            ("src/a/b/mod.rs", "fn b() {}\n"),
            (
                "src/plain.rs",
                "#[cfg(feature = \"undeclared\")]\nfn p() {}\n",
            ),
            ("tests/slow.rs", "fn t() {}\n"),
        ]);
        let changes = Changes {
            names: &[],
            diff: None,
        };
        let needed = |name| needed_for(&Index::new(&project), name, changes);
        assert_eq!(needed("src/a/b/mod.rs"), ["shop/off"]);
        assert_eq!(needed("tests/slow.rs"), ["shop/off"]);
        assert!(needed("src/plain.rs").is_empty());
    }
}
