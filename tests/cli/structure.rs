//! The shape of `src/`.

use std::collections::BTreeSet;
use std::path::Path;

/// From the bottom up. A module may use those of earlier rows, and those before it in its own row.
const LAYERS: [&[&str]; 8] = [
    &["base", "hosts", "event", "outcome"],
    &["secret", "shell", "process", "git", "state"],
    &["project"],
    &["tree", "tool"],
    &["policy", "journal", "turn", "agent"],
    &["check", "host"],
    &["dispatch", "selftest", "rules", "insight", "plan"],
    &["cli", "testing"],
];
/// A check judges the same for every host, so neither knows the other.
const STRANGERS: (&str, &str) = ("host", "check");

#[test]
fn each_module_uses_only_those_below_it() {
    let order = LAYERS.concat();
    let rank = |module: &str| {
        let found = order.iter().position(|known| *known == module);
        found.unwrap_or_else(|| panic!("give `{module}` its place among the layers"))
    };
    let path_in_crate = regex::Regex::new(r"\bcrate::\{?(\w+)").unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = BTreeSet::new();
    for entry in walkdir::WalkDir::new(&source) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&source).unwrap();
        let top = name.iter().next().unwrap_or_default().to_str().unwrap();
        let module = top.trim_end_matches(".rs");
        if path.extension().is_none_or(|it| it != "rs") || ["lib", "main"].contains(&module) {
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.lines().filter(|line| !line.trim().starts_with("//"));
        for found in code.flat_map(|line| path_in_crate.captures_iter(line)) {
            let used = &found[1];
            if rank(used) > rank(module) || (module, used) == STRANGERS {
                faults.insert(format!("{} uses `{used}`", name.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
