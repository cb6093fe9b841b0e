//! What the changes removed from the code under test. A test may go with its subject.

use super::{Ids, Suite, id};
use crate::check::weakening::change::FileChange;
use crate::check::weakening::paths::{self, Grammar};
use crate::check::weakening::source::{Kind, Source, unquote, visit};
use crate::project::kind;

#[derive(Default)]
pub(crate) struct Removed {
    /// Functions, types, fields, parameters and flags that no changed file has any more.
    names: Ids,
    /// The stems of source files that went, and did not just move.
    modules: Ids,
}

impl Removed {
    pub(crate) fn by<'c>(changes: impl Iterator<Item = &'c FileChange>) -> Self {
        let mut removed = Self::default();
        let mut kept = Ids::new();
        let mut deleted = Vec::new();
        let mut arrived = Ids::new();
        for change in changes.filter(|change| !kind::is_test_code(&change.path)) {
            let before = Declarations::of(&change.path, change.before.as_deref());
            let after = Declarations::of(&change.path, change.after.as_deref());
            removed.names.extend(&before.symbols);
            removed
                .names
                .extend(before.details.difference(&after.mentioned));
            kept.extend(
                after
                    .symbols
                    .iter()
                    .chain(after.details.difference(&before.details)),
            );
            arrived.extend(after.symbols.difference(&before.symbols));
            let is_source = Grammar::from_path(&change.path).is_some()
                || [".vue", ".svelte", ".astro", ".sh"]
                    .iter()
                    .any(|end| change.path.ends_with(end));
            match &change.after {
                None if is_source => deleted.push((
                    module(&change.path),
                    before.symbols,
                    change.before.as_deref(),
                )),
                Some(text) if change.before.is_none() => kept.extend([id(text)]),
                _ => {}
            }
        }
        removed.names.retain(|name| !kept.contains(name));
        for (module, symbols, text) in deleted {
            let has_moved = text.is_some_and(|text| kept.contains(&id(text)))
                || !symbols.is_empty()
                    && super::share(&symbols, |name| arrived.contains(name)) > 0.5;
            if !has_moved {
                removed.modules.insert(id(module));
            }
        }
        removed
    }

    /// Whether code that uses `words`, in the test file at `path`, has lost what it tested.
    pub(super) fn includes(&self, path: &str, suite: &Suite, words: &Ids) -> bool {
        !self.names.is_disjoint(words)
            || self.modules.contains(&id(paths::subject_stem(path)))
            || suite
                .imports
                .iter()
                .any(|(module, bound)| self.modules.contains(module) && !bound.is_disjoint(words))
    }
}

/// The name by which a file is imported.
fn module(path: &str) -> &str {
    match paths::stem(path) {
        "index" | "mod" | "__init__" => paths::name(paths::folder(path)),
        stem => stem,
    }
}

#[derive(Default)]
struct Declarations {
    /// Functions, methods, types and the constants of a module.
    symbols: Ids,
    /// Names that count as gone only when the file no longer mentions them at all.
    details: Ids,
    mentioned: Ids,
}

impl Declarations {
    fn of(path: &str, text: Option<&str>) -> Self {
        let mut found = Self::default();
        let Some(source) = Grammar::from_path(path)
            .zip(text)
            .and_then(|(language, text)| Source::parse(language, text))
        else {
            return found;
        };
        let mut function_end = 0;
        let mut tests_start = usize::MAX;
        visit(source.tree.root_node(), |node| {
            let kind = node.kind();
            let name = ["name", "left", "key", "pattern", "property"]
                .iter()
                .find_map(|field| node.child_by_field_name(field));
            let name = name.map_or("", |name| source.text_of(name));
            if kind == "mod_item" && name.starts_with("test") {
                tests_start = tests_start.min(node.start_byte());
                return false;
            }
            let is_local = node.start_byte() < function_end;
            if is_local && kind == "assignment" && name.starts_with("self.") {
                found.details.insert(id(&name["self.".len()..]));
            } else if !is_local && SYMBOLS.contains(&kind) && !name.is_empty() {
                found.symbols.insert(id(name));
            } else if DETAILS.contains(&kind) && name.len() > 2 {
                found.details.insert(id(unquote(name)));
            } else if kind.contains("string") && is_public_name(unquote(source.text_of(node))) {
                found.details.insert(id(unquote(source.text_of(node))));
            }
            if kind.contains("function") && !kind.contains("type") || kind.starts_with("method_d") {
                function_end = function_end.max(node.end_byte());
            }
            true
        });
        let code = source
            .tokens
            .iter()
            .filter(|token| token.kind != Kind::Sign && token.start < tests_start);
        found.mentioned = code.map(|token| id(token.text)).collect();
        if source.tree.root_node().has_error() {
            // A misparsed declaration must not look removed.
            found.details.append(&mut found.symbols.clone());
            found.symbols.extend(&found.mentioned);
        }
        found
    }
}

/// A command-line flag, a route or an error message, by which a test reaches code that it never
/// names.
fn is_public_name(text: &str) -> bool {
    if text.contains(' ') {
        text.len() > 24
    } else {
        text.len() > 3 && (text.starts_with("--") || text.starts_with('/'))
    }
}

const SYMBOLS: &[&str] = &[
    "function_definition",
    "class_definition",
    "assignment",
    "function_declaration",
    "generator_function_declaration",
    "class_declaration",
    "abstract_class_declaration",
    "method_definition",
    "variable_declarator",
    "interface_declaration",
    "type_alias_declaration",
    "enum_declaration",
    "function_item",
    "struct_item",
    "enum_item",
    "trait_item",
    "type_item",
    "const_item",
    "static_item",
    "macro_definition",
    "method_declaration",
    "type_spec",
    "const_spec",
    "var_spec",
];

const DETAILS: &[&str] = &[
    "default_parameter",
    "typed_default_parameter",
    "optional_parameter",
    "property_signature",
    "public_field_definition",
    "field_definition",
    "field_declaration",
    "enum_variant",
    "export_specifier",
];
