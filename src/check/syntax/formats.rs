//! Whether a file parses as its own readers would read it.

use serde::de::IgnoredAny;
use serde_saphyr::granit_parser::Parser;

use crate::base::{glob, paths, text};
use crate::outcome::Finding;

pub(crate) enum Parsed {
    /// It parses, or is in no format known here.
    Fine,
    /// It is not meant to parse until something has filled it in.
    Template,
    Fault(Finding),
}

/// `.json` files whose readers take comments and trailing commas.
#[rustfmt::skip]
const WITH_COMMENTS: &[&str] = &[
    "*.jsonc", "*.code-workspace", "tsconfig*.json", "*.tsconfig.json", "jsconfig*.json", "tsconfig", "typescript-config",
    ".vscode", ".zed", ".devcontainer", ".gemini", "devcontainer.json", ".devcontainer.json", "language-configuration.json",
    ".eslintrc.json", ".oxlintrc.json", ".oxfmtrc.json", ".babelrc.json", "babel.config.json", ".mocharc.json",
    ".markdownlint.json", "tslint.json", "typedoc.json", "tsdoc.json", "api-extractor*.json", "cspell.json", ".cspell.json",
    "deno.json", "turbo.json", "nx.json", "project.json", "angular.json", "rush.json", "knip.json", "dprint.json",
    "wrangler.json", "renovate.json", "opencode.json", "pyrightconfig.json", ".luarc.json", "firebase.json",
    "*.rules.json", "appsettings*.json", "launchSettings.json", "global.json", "host.json", "*.settings.json",
    "omnisharp.json", "keybindings.json", "azuredeploy*.json", "**/_locales/*/messages.json", "**/User/settings.json",
];

#[derive(Clone, Copy)]
enum Format {
    Json,
    Toml,
    Yaml,
}

fn format(name: &str) -> Option<Format> {
    match paths::extension(name).as_str() {
        "json" | "jsonc" | "code-workspace" | "webmanifest" | "geojson" | "ipynb" => {
            Some(Format::Json)
        }
        "toml" => Some(Format::Toml),
        "yaml" | "yml" => Some(Format::Yaml),
        _ => None,
    }
}

pub(crate) fn is_known(name: &str) -> bool {
    format(name).is_some()
}

/// With `comments`, any JSON file may have them.
pub(crate) fn parse(name: &str, text: &str, comments: bool) -> Parsed {
    let fault = match format(name) {
        None => None,
        Some(Format::Toml) => toml(text),
        Some(Format::Yaml) => yaml(text),
        Some(Format::Json) => json(text).and_then(|strict| {
            if comments || glob::any(WITH_COMMENTS, name) {
                jsonc(text)
            } else {
                Some(strict)
            }
        }),
    };
    let Some(fault) = fault else {
        return Parsed::Fine;
    };
    let Some((filled, has_logic)) = fill_in(text) else {
        return Parsed::Fault(fault);
    };
    let lower = name.to_lowercase();
    match format(name) {
        // Branches and includes decide a template's shape. With only values to fill in, it can
        // still be judged.
        Some(Format::Yaml) if has_logic => Parsed::Template,
        Some(Format::Yaml) => yaml(&filled).map_or(Parsed::Template, Parsed::Fault),
        // In JSON and TOML a doubled brace is more often a slip.
        _ if ["template", "{{", "skeleton"]
            .iter()
            .any(|sign| lower.contains(sign)) =>
        {
            Parsed::Template
        }
        _ => Parsed::Fault(fault),
    }
}

fn json(text: &str) -> Option<Finding> {
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    let message = error.to_string();
    let message = message
        .rsplit_once(" at line ")
        .map_or(message.as_str(), |(what, _)| what);
    Some(Finding::new("json", message).at(error.line() as u32, error.column().max(1) as u32))
}

fn jsonc(text: &str) -> Option<Finding> {
    let options = jsonc_parser::ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let error =
        jsonc_parser::parse_to_ast(text, &jsonc_parser::CollectOptions::default(), &options)
            .err()?;
    Some(
        Finding::new("json", error.kind().to_string())
            .at(error.line_display() as u32, error.column_display() as u32),
    )
}

fn toml(text: &str) -> Option<Finding> {
    let error = toml::de::DeTable::parse(text).err()?;
    let (line, column) = text::position(text, error.span().map_or(0, |span| span.start));
    Some(Finding::new("toml", text::one_line(error.message())).at(line, column))
}

/// Events only: no tag is resolved, so `!Ref` and its kind are as good as any.
fn yaml(text: &str) -> Option<Finding> {
    let error = Parser::new_from_str(text).find_map(Result::err)?;
    Some(Finding::new("yaml", error.info()).at(
        error.marker().line() as u32,
        error.marker().col() as u32 + 1,
    ))
}

/// The text with a word in place of each tag of Go, Jinja, ERB or Maven, and whether any tag is
/// more than a value. `None` if it has no tags. GitHub's `${{ … }}` is none: it is read after the
/// YAML is.
fn fill_in(text: &str) -> Option<(String, bool)> {
    const TAGS: &str = r"(?s-u:\$\{\{)|(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|<%.*?%>|\$\{[A-Za-z_][^{}\n]*\}|@[A-Za-z0-9_.-]+@";
    let mut any = false;
    let mut has_logic = false;
    let filled = regex::Regex::new(TAGS)
        .ok()?
        .replace_all(text, |found: &regex::Captures| {
            let tag = found.get_match();
            if tag.as_str() == "${{" {
                return "${{";
            }
            let starts_line = text[..tag.start()]
                .trim_end_matches([' ', '\t'])
                .chars()
                .next_back()
                .is_none_or(|c| c == '\n');
            let is_value = !tag.as_str().starts_with("{%")
                && !tag.as_str().contains("indent")
                && !tag.as_str().contains('\n');
            any = true;
            has_logic = has_logic || starts_line || !is_value;
            "x"
        });
    let filled = filled.into_owned();
    any.then_some((filled, has_logic))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn fault(name: &str, text: &str) -> Option<String> {
        match parse(name, text, false) {
            Parsed::Fault(finding) => Some(format!("{}:{}", finding.line?, finding.rule)),
            _ => None,
        }
    }

    #[test]
    fn faults_are_placed() {
        for (name, text, place) in [
            ("package.json", "{\n// why\n}", "2:json"),
            ("a.json", "{\"a\": 1,\n}", "2:json"),
            ("a.json", "{\"a\": {{\"b\": 1}}", "1:json"),
            ("tsconfig.json", "{\"a\": 1\n\"b\": 2}", "1:json"),
            ("a.toml", "a = 1\na = 2\n", "2:toml"),
            ("a.YML", "a:\n  b: 1\n c: 2\n", "3:yaml"),
            ("ci.yml", "a: ${{ b }}\nc: d: e\n", "2:yaml"),
            ("play.yml", "a: \"{{ b }}\"\nc: d: e\n", "2:yaml"),
        ] {
            assert_eq!(fault(name, text).as_deref(), Some(place), "{text}");
        }
    }

    #[test]
    fn what_its_readers_take_is_not_a_fault() {
        for (name, text) in [
            ("web/tsconfig.app.json", "{ /* why */ \"a\": [1,], }"),
            (".vscode/settings.json", "// only a comment"),
            (
                "stack.yaml",
                "a: !Ref b\nc: !GetAtt [d, e]\n---\nf: &x 1\n<<: *x\n",
            ),
            (
                "chart/a.yaml",
                "{{- if .Values.on }}\na: {{ .Values.a | quote }}\n{{- end }}\n",
            ),
            ("a.yaml", "image: {{ .repo }}:{{ .tag }}\n"),
            ("a.yml", "{% for a in b %}\n- {{ a }}\n{% endfor %}\n"),
            ("database.yml", "a: <%= ENV.fetch('A') { b: 5 } %>\n"),
            ("application.yml", "version: @project.version@\n"),
            (
                "{{name}}/pyproject.toml",
                "{% if a %}\nb = 1\n{% endif %}\n",
            ),
            ("a.txt", "{"),
        ] {
            assert_eq!(fault(name, text), None, "{text}");
        }
    }

    #[test]
    fn deep_nesting_is_a_fault_and_no_crash() {
        for (name, start) in [
            ("a.json", ""),
            ("a.jsonc", ""),
            ("a.toml", "a = "),
            ("a.yaml", ""),
        ] {
            assert!(
                fault(name, &format!("{start}{}", "[".repeat(100_000))).is_some(),
                "{name}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn a_fault_always_has_a_line(text in r#"[\[\]{}:,"'#%<>a1한 =\n-]{0,30}"#, ending in "json|jsonc|toml|yaml") {
            if let Parsed::Fault(finding) = parse(&format!("a.{ending}"), &text, false) {
                prop_assert!(finding.line.is_some_and(|line| line >= 1));
            }
        }
    }
}
