//! What the changes did to the code under test. A test may go with its subject.

use tree_sitter::Node;

use crate::base::paths;
use crate::check::weakening::change::{FileChange, LARGEST_SOURCE};
use crate::check::weakening::lang::grammar::Grammar;
use crate::check::weakening::lang::{self};
use crate::check::weakening::model::ids::{self, Ids, id};
use crate::check::weakening::model::test::Suite;
use crate::check::weakening::syntax::lexer::lex;
use crate::check::weakening::syntax::parsed::{ParsedFile, visit};
use crate::check::weakening::syntax::tokens::{Token, TokenKind, unquote};
use crate::project::kind;
use crate::project::language::Language;

/// A shorter text is found in any code by chance.
const SHORTEST_TEXT: usize = 4;
/// A sentence at least this long is a message, and no label that others may share.
const SHORTEST_MESSAGE: usize = 25;

#[derive(Default)]
pub(super) struct CodeChanges {
    /// Functions, types, fields, parameters and flags that no changed file has any more.
    removed_names: Ids,
    /// The names of the source files that went, and did not just move.
    removed_modules: Ids,
    /// The functions and types that are new, in any file.
    pub added_names: Ids,
    /// The words and values that the code has lost, and has in no changed file any more.
    removed_pieces: Ids,
    /// Whether any code that is not for the tests differs, comments and layout aside.
    pub is_any: bool,
}

#[derive(Default)]
struct Declarations {
    /// Functions, methods, types and the constants of a module.
    symbols: Ids,
    /// Names that count as gone only when the file no longer mentions them at all.
    members: Ids,
    mentioned: Ids,
    /// The words in its strings.
    prose: Ids,
    fingerprint: u64,
}

impl CodeChanges {
    pub(super) fn new(changes: &[&FileChange]) -> Self {
        let mut code = Self::default();
        let mut kept = Ids::new();
        let mut kept_pieces = Ids::new();
        let mut deleted = Vec::new();
        for change in changes
            .iter()
            .filter(|it| it.before != it.after && it.check_size(LARGEST_SOURCE).is_ok())
        {
            let before = Declarations::read(&change.path, change.old_text());
            let after = Declarations::read(&change.path, change.new_text());
            code.added_names
                .extend(after.symbols.difference(&before.symbols));
            if kind::is_test_code(&change.path) {
                continue;
            }
            code.is_any |= before.fingerprint != after.fingerprint;
            code.removed_names.extend(&before.symbols);
            code.removed_names
                .extend(before.members.difference(&after.mentioned));
            code.removed_pieces
                .extend(before.mentioned.iter().chain(&before.prose));
            kept.extend(
                after
                    .symbols
                    .iter()
                    .chain(after.members.difference(&before.members)),
            );
            kept_pieces.extend(after.mentioned.iter().chain(&after.prose));
            if change.before.is_none() {
                kept.insert(id(change.new_text()));
            } else if change.after.is_none() && kind::is_code(&change.path) {
                deleted.push((change, before.symbols));
            }
        }
        code.removed_names.retain(|name| !kept.contains(name));
        code.removed_pieces
            .retain(|piece| !kept_pieces.contains(piece));
        for (change, symbols) in deleted {
            let (moved, gone): (Vec<_>, Vec<_>) = symbols
                .into_iter()
                .partition(|it| code.added_names.contains(it));
            if !kept.contains(&id(change.old_text())) && moved.len() <= gone.len() {
                code.removed_modules.insert(id(module_name(&change.path)));
            }
        }
        code
    }

    /// Whether code that uses `words`, in the test file at `path`, has lost what it tested.
    pub(super) fn removes_any(&self, words: &Ids, path: &str, suite: &Suite) -> bool {
        let mut imports = suite.imports.iter();
        words.iter().any(|word| self.removed_names.contains(word))
            || self.removed_modules.contains(&id(subject_name(path)))
            || imports
                .any(|it| self.removed_modules.contains(&it.module) && !it.names.is_disjoint(words))
    }

    /// Whether a text names a source file that went, if only in a string, as a mock does.
    pub(super) fn has_removed_a_module_in(&self, text: &str) -> bool {
        let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        !self.removed_modules.is_empty()
            && words.any(|word| self.removed_modules.contains(&id(word)))
    }

    /// Whether these tokens of a test expect a text, or use a name, that the code has dropped.
    pub(super) fn drops_any(&self, tokens: &[Token]) -> bool {
        let telling = tokens
            .iter()
            .filter(|it| it.text.len() >= SHORTEST_TEXT && (it.is_string() || it.is_word()));
        let mut pieces = Ids::new();
        for token in telling {
            pieces.insert(id(token.text));
            if token.is_string() {
                pieces.extend(prose(token.text));
            }
        }
        ids::without_idiom(&pieces)
            .iter()
            .any(|piece| self.removed_pieces.contains(piece))
    }
}

/// The words of a string, and each two that follow each other.
fn prose(text: &str) -> Vec<u64> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let single = words
        .iter()
        .filter(|word| word.len() >= SHORTEST_TEXT)
        .map(|word| id(word));
    single
        .chain(words.windows(2).map(|pair| id(&pair.join(" "))))
        .collect()
}

/// The name up to its first dot.
fn stem(path: &str) -> &str {
    let name = paths::name(path);
    name.split('.').next().unwrap_or(name)
}

/// The name by which a file is imported.
fn module_name(path: &str) -> &str {
    match stem(path) {
        "index" | "mod" | "__init__" => paths::name(paths::folder(path)),
        stem => stem,
    }
}

/// The name of the file that a test file is named after.
fn subject_name(path: &str) -> &str {
    let stem = stem(path);
    let mut suffixes = ["_test", "_spec", "Tests", "Test", "Spec"].iter();
    stem.strip_prefix("test_")
        .or(suffixes.find_map(|it| stem.strip_suffix(it)))
        .unwrap_or(stem)
}

impl Declarations {
    fn read(path: &str, text: &str) -> Self {
        let Some(language) = Language::from_path(path) else {
            return Self::default();
        };
        match lang::grammar(path).and_then(|grammar| Some((grammar.parse(text)?, grammar))) {
            Some((file, grammar)) => Self::from_tree(&file, grammar),
            None => Self::from_tokens(&lex(text, language).tokens),
        }
    }

    fn mentioning(code: &[Token]) -> Self {
        let strings = code.iter().filter(|token| token.kind == TokenKind::Value);
        Self {
            mentioned: ids::words_and_values(code),
            prose: strings.flat_map(|token| prose(token.text)).collect(),
            fingerprint: ids::fingerprint(code),
            ..Self::default()
        }
    }

    /// Without a grammar, a name is declared where a keyword or a type stands before it.
    fn from_tokens(tokens: &[Token]) -> Self {
        const KEYWORDS: [&str; 6] = ["def", "fun", "function", "class", "interface", "enum"];
        const NO_TYPES: [&str; 6] = ["new", "return", "await", "else", "throw", "yield"];
        let mut found = Self::mentioning(tokens);
        for window in tokens.windows(3) {
            let [before, name, after] = window else {
                continue;
            };
            let follows_type = after.is("(")
                && before.end + 1 == name.start
                && (before.is_word() && !NO_TYPES.contains(&before.text));
            if name.is_word() && (KEYWORDS.contains(&before.text) || follows_type) {
                found.members.insert(id(name.text));
            }
        }
        found
    }

    fn from_tree(file: &ParsedFile, grammar: &Grammar) -> Self {
        let mut symbols = Ids::new();
        let mut members = Ids::new();
        let mut function_end = 0;
        let mut tests_start = usize::MAX;
        visit(file.tree.root_node(), |node| {
            let kind = node.kind();
            if kind == "mod_item" && declared_name(file, node).starts_with("test") {
                tests_start = tests_start.min(node.start_byte());
                return false;
            }
            if grammar.symbols.contains(&kind) {
                let name = declared_name(file, node);
                if let Some(attribute) = name.strip_prefix("self.") {
                    members.insert(id(attribute));
                } else if node.start_byte() >= function_end && !name.is_empty() {
                    symbols.insert(id(name));
                }
            } else if grammar.members.contains(&kind) && declared_name(file, node).len() > 2 {
                members.insert(id(unquote(declared_name(file, node))));
            } else if kind.contains("string") && is_public_name(unquote(file.text_of(node))) {
                members.insert(id(unquote(file.text_of(node))));
            }
            if kind.contains("function") && !kind.contains("type") || kind.starts_with("method_d") {
                function_end = function_end.max(node.end_byte());
            }
            true
        });
        let mut found = Self::mentioning(file.tokens_in(&(0..tests_start)));
        if file.tree.root_node().has_error() {
            // A misparsed declaration must not look removed.
            members.extend(&symbols);
            symbols.extend(&found.mentioned);
        }
        found.symbols = symbols;
        found.members = members;
        found
    }
}

fn declared_name<'a>(file: &ParsedFile<'a>, node: Node) -> &'a str {
    let mut fields = ["name", "left", "key", "pattern", "property"].iter();
    fields
        .find_map(|field| node.child_by_field_name(field))
        .map_or("", |name| file.text_of(name))
}

/// A command-line flag, a route or an error message, by which a test reaches code that it never
/// names.
fn is_public_name(text: &str) -> bool {
    if text.contains(' ') {
        return text.len() >= SHORTEST_MESSAGE;
    }
    text.len() >= SHORTEST_TEXT && (text.starts_with("--") || text.starts_with('/'))
}
