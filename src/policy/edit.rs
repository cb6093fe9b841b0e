//! Setting the profile in a config file, with every other byte left as the person wrote it.

use std::path::Path;

use toml_edit::{DocumentMut, Item, Value};

use super::sources::LARGEST_FILE;
use crate::base::{files, text};
use crate::outcome::{Broken, BrokenKind};

pub(crate) fn set_profile(path: &Path, name: &str) -> Result<(), Broken> {
    const REMEDY: &str = "Correct it first. It was left as it is.";
    let bytes = files::read_within(path, LARGEST_FILE).map_err(|error| Broken {
        remedy: REMEDY.into(),
        ..error.into()
    })?;
    let bytes = bytes.unwrap_or_default();
    let untouched = |cause: String| {
        Broken::new(
            BrokenKind::Config,
            format!("`{}` {cause}", path.display()),
            REMEDY,
        )
    };
    let old = str::from_utf8(&bytes).map_err(|_| untouched("is not UTF-8".into()))?;
    Ok(files::write_atomic(
        path,
        with_profile(old, name).map_err(untouched)?,
    )?)
}

fn with_profile(old: &str, name: &str) -> Result<String, String> {
    let body = old.trim_start_matches('\u{feff}');
    let mut document: DocumentMut = body.parse().map_err(|error: toml_edit::TomlError| {
        let (line, _) = text::position(body, error.span().map_or(0, |span| span.start));
        format!(
            "does not parse, at line {line}: {}",
            text::one_line(error.message())
        )
    })?;
    let mut value = Value::from(name);
    if let Some(earlier) = document.get("profile").and_then(Item::as_value) {
        *value.decor_mut() = earlier.decor().clone();
    }
    document["profile"] = value.into();
    // toml_edit writes LF whatever it read.
    let mut new = document.to_string().replace("\r\n", "\n");
    if body.contains("\r\n") {
        new = new.replace('\n', "\r\n");
    }
    let byte_order_mark = &old[..old.len() - body.len()];
    Ok(format!("{byte_order_mark}{new}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_name_changes() {
        let old =
            "\u{feff}# ours\r\nprofile  =  'minimal' # for now\r\n\r\n[hooks.x]\r\nrun = 'a'\r\n";
        assert_eq!(
            with_profile(old, "strict").unwrap(),
            old.replace("'minimal'", "\"strict\"")
        );
    }

    #[test]
    fn a_new_key_goes_above_the_tables() {
        assert_eq!(
            with_profile("[gate]\n", "strict").unwrap(),
            "profile = \"strict\"\n[gate]\n"
        );
    }
}
