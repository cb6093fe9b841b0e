//! Turns the files in `hooks/` and `profiles/` into static tables, so that an event parses no TOML
//! to learn of them and a mistake in one fails the build. It also gives the binary the same stack on
//! every system.

#[path = "src/tool/definition/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the build only reads the files")]
mod definition;

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Table;

use self::definition::{Definition, List};

/// The keys that every hook has. The rest of a file is a tool's definition, unless `check` names
/// the module that reads it.
#[derive(Deserialize)]
struct Header {
    description: String,
    check: Option<String>,
    #[serde(default)]
    when: List<String>,
    strength: Option<String>,
    /// Its place among the hooks of an event.
    order: Option<i64>,
    #[serde(default)]
    files: List<String>,
    #[serde(default)]
    exclude: List<String>,
    #[serde(default)]
    rules: List<String>,
    timeout: Option<String>,
    action: Option<String>,
    #[serde(flatten)]
    rest: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Profile {
    description: String,
    strength: String,
    order: i64,
}

const USUAL_ORDER: i64 = 50;
const HOOK_TABLES: [(&str, &str); 3] = [
    ("HOOKS", "hooks"),
    ("PARSERS", "hooks/parsers"),
    ("FORMATTERS", "hooks/formatters"),
];

fn main() -> Result<(), Box<dyn Error>> {
    set_stack();
    fix_the_address();
    let mut code = String::new();
    let mut bodies = String::new();
    let mut body_starts = Vec::new();
    for (table, folder) in HOOK_TABLES {
        let mut headers = read::<Header>(folder)?;
        headers.sort_by_key(|(_, header)| header.order.unwrap_or(USUAL_ORDER));
        // The tests go through the list of hooks.
        let visibility = if table == "HOOKS" {
            "pub"
        } else {
            "pub(crate)"
        };
        writeln!(code, "{visibility} static {table}: &[BuiltIn] = &[")?;
        for (id, header) in headers {
            if header.check.is_none() {
                check_definition(&header)
                    .map_err(|error| format!("{folder}/{id}.toml: {error}"))?;
            }
            writeln!(code, "{},", row(&id, &header, body_starts.len()))?;
            body_starts.push(bodies.len());
            bodies += &header.rest.to_string();
        }
        writeln!(code, "];")?;
    }
    // As one text, apart from the tables, so that an event pages in none of it unasked.
    writeln!(code, "const BODY_COUNT: usize = {};", body_starts.len())?;
    body_starts.push(bodies.len());
    writeln!(code, "static BODY_STARTS: &[usize] = &{body_starts:?};")?;
    writeln!(code, "static BODIES: &str = {bodies:?};")?;

    let mut profiles = read::<Profile>("profiles")?;
    profiles.sort_by_key(|(_, profile)| profile.order);
    writeln!(code, "pub static PROFILES: &[BuiltInProfile] = &[")?;
    for (name, profile) in profiles {
        writeln!(
            code,
            "BuiltInProfile {{ name: {name:?}, description: {:?}, strength: {:?} }},",
            profile.description, profile.strength
        )?;
    }
    writeln!(code, "];")?;

    #[expect(
        clippy::disallowed_methods,
        reason = "a build script has no `base::env`"
    )]
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    Ok(fs::write(out.join("built_in.rs"), code)?)
}

fn check_definition(header: &Header) -> Result<(), Box<dyn Error>> {
    let definition: Definition = serde_json::from_value(header.rest.clone())?;
    if definition.run.is_empty() || definition.tool.is_none() || definition.canary.is_empty() {
        return Err("a tool needs `run`, `[tool]` and `[[canary]]`".into());
    }
    Ok(())
}

/// A `BuiltIn`, as Rust.
fn row(id: &str, header: &Header, body: usize) -> String {
    let mut when = header.when.to_vec();
    if when.is_empty() {
        when.push("after-edit".to_owned());
    }
    format!(
        "BuiltIn {{ id: {id:?}, description: {:?}, check: {:?}, when: &{when:?}, strength: {:?}, \
         files: &{:?}, exclude: &{:?}, rules: &{:?}, timeout: {:?}, action: {:?}, body: {body} }}",
        header.description,
        header.check.as_deref().unwrap_or("tool"),
        header.strength.as_deref().unwrap_or("standard"),
        header.files.0,
        header.exclude.0,
        header.rules.0,
        header.timeout,
        header.action,
    )
}

/// Each file's stem and content, sorted by name.
fn read<T: for<'de> Deserialize<'de>>(folder: &str) -> Result<Vec<(String, T)>, Box<dyn Error>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut found = Vec::new();
    for entry in fs::read_dir(Path::new(folder))? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(stem) = name.strip_suffix(".toml") else {
            continue;
        };
        let content = fs::read_to_string(&path)?
            .parse::<Table>()
            .and_then(Table::try_into)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        found.push((stem.to_owned(), content));
    }
    found.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(found)
}

/// At an address that changes, each start would first adjust every pointer in the grammars' tables,
/// which takes longer than most events do. A static build chooses for itself.
fn fix_the_address() {
    if setting("TARGET").ends_with("-linux-gnu")
        && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

/// The parsers' limits on nesting suit the 8 MB that Unix gives the main thread. Windows gives 1 MB
/// unless told.
fn set_stack() {
    let target = setting("TARGET");
    if target.contains("-windows-") {
        let flag = if target.ends_with("-msvc") {
            "/STACK:"
        } else {
            "-Wl,--stack,"
        };
        println!("cargo::rustc-link-arg-bins={flag}{}", 8 << 20);
    }
}

/// What Cargo says in a variable. Empty if it says nothing.
fn setting(wanted: &str) -> String {
    let found = std::env::vars().find(|(name, _)| name == wanted);
    found.unwrap_or_default().1
}
