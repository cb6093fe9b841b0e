//! Turns `hooks/*.toml` and `profiles/*.toml` into static tables, so that an event parses no TOML
//! to learn of them, and gives the binary the same stack on every system.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use toml::{Table, Value};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    set_stack();
    let mut code = String::from("pub static HOOKS: &[BuiltIn] = &[\n");
    for (id, source, table) in read("hooks")? {
        writeln!(
            code,
            "BuiltIn {{ id: {id:?}, description: {}, check: {}, when: &{:?}, strength: {}, files: \
             &{:?}, exclude: &{:?}, rules: &{:?}, \
             timeout: {:?}, action: {:?}, source: {source:?} }},",
            required(&id, &table, "description")?,
            required(&id, &table, "check")?,
            strings(&table, "when"),
            required(&id, &table, "strength")?,
            strings(&table, "files"),
            strings(&table, "exclude"),
            strings(&table, "rules"),
            table.get("timeout").and_then(Value::as_str),
            table.get("action").and_then(Value::as_str),
        )?;
    }
    code.push_str("];\npub static PROFILES: &[BuiltInProfile] = &[\n");
    for (name, _, table) in read("profiles")? {
        let (description, strength) = (
            required(&name, &table, "description")?,
            required(&name, &table, "strength")?,
        );
        writeln!(
            code,
            "BuiltInProfile {{ name: {name:?}, description: {description}, strength: {strength} \
             }},"
        )?;
    }
    code.push_str("];\n");
    #[expect(
        clippy::disallowed_methods,
        reason = "a build script has no `base::env`"
    )]
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    Ok(fs::write(out.join("built_in.rs"), code)?)
}

/// Each file's stem, text and table, by `order` (50 unless given) and then by name.
fn read(folder: &str) -> io::Result<Vec<(String, String, Table)>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut found = Vec::new();
    for entry in fs::read_dir(Path::new(folder))? {
        let path = entry?.path();
        if path.extension().is_some_and(|ending| ending == "toml") {
            let source = fs::read_to_string(&path)?;
            let table: Table = source
                .parse()
                .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
            found.push((
                path.file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned(),
                source,
                table,
            ));
        }
    }
    found.sort_by_key(|(name, _, table)| {
        (
            table.get("order").and_then(Value::as_integer).unwrap_or(50),
            name.clone(),
        )
    });
    Ok(found)
}

/// A key's text, as a Rust literal.
fn required(name: &str, table: &Table, key: &str) -> Result<String, String> {
    let text = table
        .get(key)
        .and_then(Value::as_str)
        .ok_or_else(|| format!("{name}.toml needs `{key}`"))?;
    Ok(format!("{text:?}"))
}

fn strings<'a>(table: &'a Table, key: &str) -> Vec<&'a str> {
    match table.get(key) {
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        value => value.and_then(Value::as_str).into_iter().collect(),
    }
}

/// The parsers' limits on nesting suit the 8 MB that Unix gives the main thread. Windows gives 1 MB
/// unless told.
fn set_stack() {
    let target = std::env::vars()
        .find(|(name, _)| name == "TARGET")
        .unwrap_or_default()
        .1;
    if target.contains("-windows-") {
        let flag = if target.ends_with("-msvc") {
            "/STACK:"
        } else {
            "-Wl,--stack,"
        };
        println!("cargo::rustc-link-arg-bins={flag}{}", 8 << 20);
    }
}
