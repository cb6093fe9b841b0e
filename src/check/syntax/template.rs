//! Files that are not meant to parse until something has filled them in: the templates of Helm,
//! Jinja, ERB, Terraform, Maven and `envsubst`.

use super::format::Format;
use crate::base::paths;

/// What opens and closes each kind of tag. GitHub's `${{ … }}` is listed to be passed over: it is
/// read after the YAML is.
const TAGS: [(&str, &str); 8] = [
    ("${{", "}}"),
    ("${", "}"),
    ("{{", "}}"),
    ("{%", "%}"),
    ("{#", "#}"),
    ("<%", "%>"),
    ("%{ ", "}"),
    ("@", "@"),
];
/// The words by which a tag in double braces does more than stand for a value.
#[rustfmt::skip]
const KEYWORDS: [&str; 12] = [
    "if", "else", "end", "range", "with", "define", "template", "block", "include", "toYaml",
    "indent", "nindent",
];
/// Words in a path that say that its file is filled in.
const PATH_SIGNS: [&str; 6] = ["template", "{{", "skeleton", "scaffold", ".tpl.", ".tmpl."];
/// What stands for a value, in the text that is judged.
const FILLER: &str = "x";

pub(super) enum Template {
    /// Only values are missing, so this text, with a word for each, can be judged.
    Values(String),
    /// Branches, loops or includes decide its shape.
    Logic,
}

/// `None` if the text has no tags where they could keep it from parsing.
pub(super) fn read(format: Format, path: &str, text: &str) -> Option<Template> {
    let mut scan = Scan::default();
    // The indentation of the line that opened a block of text, inside which a tag is only text.
    let mut block_parent = None;
    for line in text.lines() {
        let indentation = line.len() - line.trim_start().len();
        let is_blank = indentation == line.len();
        if is_blank || block_parent.is_some_and(|parent| indentation > parent) {
            scan.filled.push_str(line);
        } else {
            block_parent = opens_block(line).then_some(indentation);
            scan.take_line(line);
        }
        scan.filled.push('\n');
    }
    let is_named_so = is_named_as_template(path);
    match format {
        _ if !scan.has_tags => None,
        Format::Yaml if scan.has_statement || scan.has_shaping_tag => Some(Template::Logic),
        Format::Yaml if scan.has_line_variable && is_named_so => Some(Template::Logic),
        Format::Yaml if !scan.has_other_tags && reads_variables_later(path) => None,
        Format::Yaml => Some(Template::Values(scan.filled)),
        // In JSON and TOML a doubled brace is more often a slip.
        _ if scan.has_statement || is_named_so => Some(Template::Logic),
        _ => None,
    }
}

/// Compose and the CI services read the YAML first, and put in each `${NAME}` afterwards.
fn reads_variables_later(path: &str) -> bool {
    let name = paths::name(path);
    let is_compose = name.starts_with("compose.") || name.starts_with("docker-compose.");
    let is_pipeline = path.starts_with(".github/workflows/") || path == ".gitlab-ci.yml";
    (is_compose || is_pipeline) && !is_named_as_template(path)
}

fn is_named_as_template(path: &str) -> bool {
    let lower = path.to_lowercase();
    PATH_SIGNS.iter().any(|sign| lower.contains(sign))
}

/// `run: |` or `- >-`
fn opens_block(line: &str) -> bool {
    let last_word = line.split_whitespace().last().unwrap_or("");
    let indicator =
        last_word.trim_end_matches(|c: char| c == '-' || c == '+' || c.is_ascii_digit());
    indicator == "|" || indicator == ">"
}

#[derive(Default)]
struct Scan {
    filled: String,
    has_tags: bool,
    /// A tag that is no `${NAME}`.
    has_other_tags: bool,
    /// A tag that no slip could make, such as `{% if a %}`.
    has_statement: bool,
    /// A tag in double braces that may bring any structure.
    has_shaping_tag: bool,
    /// A `${NAME}` that opens its line.
    has_line_variable: bool,
}

impl Scan {
    fn take_line(&mut self, line: &str) {
        let mut rest = line;
        let mut quote = None;
        let mut previous = ' ';
        let mut is_first = true;
        // Once a closer is not in the rest of the line, it is not searched for again.
        let mut is_closable = [true; TAGS.len()];
        while let Some(next) = rest.chars().next() {
            if quote.is_none() && next == '#' && previous == ' ' {
                break;
            }
            if let Some(index) = TAGS.iter().position(|(opener, _)| rest.starts_with(opener))
                && is_closable[index]
            {
                let (opener, closer) = TAGS[index];
                match rest[opener.len()..].split_once(closer) {
                    Some((inside, after)) if opener != "@" || is_name(inside) => {
                        let place = Place {
                            is_first,
                            is_quoted: quote.is_some(),
                            follows_quote: quote.is_none() && matches!(previous, '"' | '\''),
                        };
                        self.take_tag(opener, inside, &place);
                        rest = after;
                        previous = '}';
                        is_first = false;
                        continue;
                    }
                    Some(_) => {}
                    None => {
                        is_closable[index] = false;
                        self.take_unclosed(opener, is_first);
                    }
                }
            }
            if quote == Some(next) {
                quote = None;
            } else if quote.is_none() && matches!(next, '"' | '\'') && !previous.is_alphanumeric() {
                quote = Some(next);
            }
            self.filled.push(next);
            rest = &rest[next.len_utf8()..];
            previous = next;
            is_first &= next.is_whitespace();
        }
    }

    /// A tag that opens its line may go on over several.
    fn take_unclosed(&mut self, opener: &str, is_first: bool) {
        if is_first && matches!(opener, "{{" | "{%" | "{#" | "<%") {
            self.has_tags = true;
            self.has_shaping_tag = true;
        }
    }

    fn take_tag(&mut self, opener: &str, inside: &str, place: &Place) {
        if opener == "${{" {
            self.filled.extend([opener, inside, "}}"]);
            return;
        }
        self.has_tags = true;
        self.has_other_tags |= opener != "${";
        self.filled.push_str(FILLER);
        if place.is_quoted {
            return;
        }
        let mut words = inside.split(|c: char| !c.is_alphanumeric() && c != '.');
        match opener {
            "${" => self.has_line_variable |= place.is_first,
            "@" => {}
            "<%" if inside.starts_with('=') => self.has_shaping_tag |= place.is_first,
            "{{" => {
                self.has_shaping_tag |= place.is_first
                    || place.follows_quote
                    || inside.contains("/*")
                    || words.any(|word| KEYWORDS.contains(&word));
            }
            _ => self.has_statement = true,
        }
    }
}

/// Where in its line a tag stands.
struct Place {
    is_first: bool,
    is_quoted: bool,
    follows_quote: bool,
}

/// Maven's `@project.version@`, as against two addresses in one line.
fn is_name(inside: &str) -> bool {
    let mut characters = inside.chars();
    !inside.is_empty() && characters.all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}
