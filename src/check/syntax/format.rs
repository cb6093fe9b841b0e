//! Which format a file is in, and what its readers take beyond that format or refuse within it.

use super::fault::{Fault, FaultKind, Faults};
use super::{json, toml, yaml};
use crate::base::{glob, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Json,
    Toml,
    Yaml,
}

#[rustfmt::skip]
pub(super) const EXTENSIONS: [(&str, Format); 9] = [
    ("json", Format::Json), ("jsonc", Format::Json), ("code-workspace", Format::Json),
    ("webmanifest", Format::Json), ("geojson", Format::Json), ("ipynb", Format::Json),
    ("toml", Format::Toml), ("yaml", Format::Yaml), ("yml", Format::Yaml),
];
#[rustfmt::skip]
const NAMES: [(&str, Format); 8] = [
    ("composer.lock", Format::Json), ("Pipfile.lock", Format::Json), ("bun.lock", Format::Json),
    ("Pipfile", Format::Toml), ("Cargo.lock", Format::Toml), ("uv.lock", Format::Toml),
    ("poetry.lock", Format::Toml), ("pdm.lock", Format::Toml),
];

// The lists below hold wildcards for a file's name, or for that of a folder above it.

/// JSON whose readers take comments and trailing commas.
#[rustfmt::skip]
const WITH_COMMENTS: &[&str] = &[
    "*.jsonc", "*.code-workspace", "tsconfig*.json", "*.tsconfig.json", "jsconfig*.json",
    "tsconfig", "typescript-config", ".vscode", ".zed", ".devcontainer", ".gemini",
    "devcontainer.json", ".devcontainer.json", "language-configuration.json", ".eslintrc.json",
    ".oxlintrc.json", ".oxfmtrc.json", ".babelrc.json", "babel.config.json", ".mocharc.json",
    ".markdownlint.json", "tslint.json", "typedoc.json", "tsdoc.json", "api-extractor*.json",
    "cspell.json", ".cspell.json", "deno.json", "bun.lock", "turbo.json", "nx.json", "project.json",
    "angular.json", "rush.json", "knip.json", "dprint.json", "wrangler.json", "renovate.json",
    "opencode.json", "pyrightconfig.json", ".luarc.json", "firebase.json", "*.rules.json",
    "appsettings*.json", "launchSettings.json", "global.json", "host.json", "*.settings.json",
    "omnisharp.json", "keybindings.json", "azuredeploy*.json",
];
/// More of that, as patterns for its path.
const ALSO_WITH_COMMENTS: [&str; 2] = ["**/_locales/*/messages.json", "**/User/settings.json"];
/// JSON whose readers, TypeScript and .NET, take UTF-16.
#[rustfmt::skip]
const WITH_UTF16: &[&str] = &[
    "tsconfig*.json", "jsconfig*.json", "appsettings*.json", "launchSettings.json",
    "*.settings.json", "azuredeploy*.json",
];
/// Python's `tomllib` and Composer take a byte-order mark for a stray character.
const WITHOUT_MARK: &[&str] = &["pyproject.toml", "tox.toml", "pytest.toml", "composer.json"];
/// TOML that is read by `tomllib`, Gradle or Go's usual library, which know version 1.0.
#[rustfmt::skip]
const OLDER_TOML: &[&str] = &[
    "pyproject.toml", "Pipfile", "tox.toml", "pytest.toml", ".pytest.toml", "hatch.toml",
    "pdm.toml", "poetry.toml", "pylock*.toml", "pylintrc.toml", ".pylintrc.toml",
    ".coveragerc.toml", "towncrier.toml", ".bumpversion.toml", "*.versions.toml", ".golangci.toml",
    ".gitleaks.toml",
];

fn is_listed(wildcards: &[&str], path: &str) -> bool {
    path.split('/').any(|part| {
        let mut wildcards = wildcards.iter();
        wildcards.any(|wildcard| glob::wildcard_matches(wildcard, part))
    })
}

/// Whether a file is a tool's own settings, going by the lists above.
pub(super) fn is_settings(path: &str) -> bool {
    is_listed(WITH_COMMENTS, paths::name(path)) || is_listed(OLDER_TOML, paths::name(path))
}

impl Format {
    pub(super) fn from_path(path: &str) -> Option<Self> {
        let extension = paths::extension(path);
        let by_extension = EXTENSIONS.iter().find(|(known, _)| *known == extension);
        let by_name = NAMES.iter().find(|(known, _)| *known == paths::name(path));
        by_extension.or(by_name).map(|(_, format)| *format)
    }

    /// The id of the rule that a fault breaks.
    pub(super) fn rule(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Toml => "toml",
            Self::Yaml => "yaml",
        }
    }

    /// The largest file that is parsed. JSON and YAML are read as streams, in some seconds at most.
    /// TOML is held whole, and its largest lock files are under half of this.
    pub(super) fn largest(self) -> u64 {
        match self {
            Self::Json => 64 << 20,
            Self::Yaml => 32 << 20,
            Self::Toml => 16 << 20,
        }
    }

    /// What the readers of the file at `path` would refuse. `text` is what `bytes` decode to.
    pub(super) fn faults(self, path: &str, bytes: &[u8], text: &str) -> Faults {
        let mut faults = match self {
            Self::Json => json::faults(text)?,
            Self::Toml => toml::faults(text)?,
            Self::Yaml => yaml::faults(text)?,
        };
        faults.retain(|fault| match fault.kind {
            FaultKind::Comments => !has_comments(path),
            // Python writes them, and reads them back.
            FaultKind::NonFinite => paths::extension(path) != "ipynb",
            FaultKind::NewerToml => is_listed(OLDER_TOML, paths::name(path)),
            _ => true,
        });
        if let Some(fault) = self.encoding_fault(path, bytes) {
            faults.insert(0, fault);
        }
        Ok(faults)
    }

    fn encoding_fault(self, path: &str, bytes: &[u8]) -> Option<Fault> {
        let name = paths::name(path);
        let mark = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        let message = match mark {
            Some(mark) if mark != encoding_rs::UTF_8 => {
                if self == Self::Yaml || is_listed(WITH_UTF16, name) {
                    return None;
                }
                "it is saved as UTF-16, and its readers want UTF-8"
            }
            Some(_) if is_listed(WITHOUT_MARK, name) => {
                "it starts with a byte-order mark, which its readers refuse: save it without"
            }
            _ => {
                let valid = str::from_utf8(bytes).err()?.valid_up_to();
                let before = String::from_utf8_lossy(&bytes[..valid]);
                let message = "this is not UTF-8, which its readers want";
                return Some(Fault::at_offset(
                    FaultKind::Encoding,
                    message,
                    &before,
                    valid,
                ));
            }
        };
        Some(Fault::new(FaultKind::Encoding, message, 1, 1))
    }
}

fn has_comments(path: &str) -> bool {
    is_listed(WITH_COMMENTS, path) || glob::any(&ALSO_WITH_COMMENTS, path)
}
