//! A host's settings file, read as strictly as the host reads it: what a host cannot parse, it
//! drops in silence.

use std::io;
use std::path::Path;

use jsonc_parser::ParseOptions;
use serde_json::{Value, json};

use super::shim;
use crate::base::{dirs, files, paths, text};
use crate::project::Project;

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

/// What a host's parser takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Json,
    /// A byte-order mark may come first.
    JsonWithMark,
    JsonWithComments,
    /// JSON whose top-level keys are the events, with no `hooks` around them.
    JsonOfEvents,
    Toml,
    /// No settings, but the JavaScript that [`shim`] writes.
    Shim,
}

impl Syntax {
    /// A file's content with its events under `hooks`, where all other code looks for them.
    pub(super) fn with_hooks_key(self, content: Value) -> Value {
        if self == Self::JsonOfEvents && content.is_object() {
            json!({"hooks": content})
        } else {
            content
        }
    }
}

const ONLY_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A file's exact text, or `None` if there is no such file. The error reads on from the file's
/// name.
pub(super) fn exact_text(path: &Path) -> Result<Option<String>, String> {
    files::read_utf8(path).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => "is not saved as UTF-8".to_owned(),
        kind => format!("cannot be read ({kind})"),
    })
}

/// The settings that a host would find in this exact text. The error reads on from the file's name.
pub(super) fn parse(text: &str, syntax: Syntax) -> Result<Value, String> {
    let body = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    if body.trim().is_empty() {
        return Ok(Value::Object(serde_json::Map::new()));
    }
    let parsed = match syntax {
        Syntax::Shim => return shim::as_settings(body),
        Syntax::Toml => {
            return toml::from_str(body)
                .map_err(|error| format!("is not valid TOML ({})", error.message()));
        }
        Syntax::Json | Syntax::JsonOfEvents | Syntax::JsonWithComments if body != text => {
            return Err("starts with a byte-order mark".to_owned());
        }
        Syntax::Json | Syntax::JsonOfEvents | Syntax::JsonWithMark => {
            serde_json::from_str(body).map_err(|error| error.to_string())
        }
        Syntax::JsonWithComments => jsonc_parser::parse_to_serde_value(body, &ONLY_COMMENTS)
            .map_err(|error| error.to_string()),
    };
    match parsed {
        Ok(settings @ Value::Object(_)) => Ok(syntax.with_hooks_key(settings)),
        Ok(_) => Err("does not hold a JSON object".to_owned()),
        Err(error) => Err(format!("is not valid JSON ({error})")),
    }
}

/// As much as can be made of a JSON text. What cannot be read says nothing, and is null.
pub(super) fn parse_loosely(json: &str) -> Value {
    let json = text::decode(json.as_bytes());
    jsonc_parser::parse_to_serde_value(&json, &ParseOptions::default()).unwrap_or_default()
}

/// A JSON or TOML file that is only looked into. One that is absent or cannot be read is null: it
/// then approves nothing and switches nothing off, for the host as here.
pub(super) fn consult(path: &Path) -> Value {
    let Ok(Some(text)) = files::read_text(path) else {
        return Value::Null;
    };
    if path
        .extension()
        .is_some_and(|extension| extension == "toml")
    {
        toml::from_str(&text).unwrap_or_default()
    } else {
        parse_loosely(&text)
    }
}

/// A file as a person would name it: from the project's root, or from their home.
pub(super) fn name(path: &Path, project: &Project) -> String {
    if let Some(name) = project.relative(path) {
        return name;
    }
    match dirs::home().and_then(|home| paths::relative(path, &home)) {
        Some(name) => format!("~/{name}"),
        None => paths::slashed(path),
    }
}
