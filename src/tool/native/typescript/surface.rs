//! Whether a change to a module can alter the types that other packages see. Most work is inside
//! functions, and checking each dependant again costs as much as checking the package itself.

use tree_sitter::{Node, Parser};

use crate::base::{files, paths};
use crate::outcome::Broken;
use crate::project::Project;
use crate::tool::dependants::Changes;

/// A larger file is generated, and not worth a parse.
const LARGEST: usize = 1 << 20;
/// What a module can gain without changing what it had. An interface may merge with another.
const ADDABLE: [&str; 4] = [
    "function_declaration",
    "class_declaration",
    "lexical_declaration",
    "type_alias_declaration",
];

/// One statement at the top of a module.
struct Statement {
    /// Its tokens, less the bodies of functions whose return type is written out.
    outline: String,
    /// The name that it declares, if it is one that may be added.
    name: Option<String>,
    is_exported: bool,
}

/// Whatever is in doubt counts as a change that others see.
pub(super) fn is_unseen_outside(
    project: &Project,
    changes: Changes,
    name: &str,
) -> Result<bool, Broken> {
    let new_text = files::read_text(&project.path(name))?;
    let (Some(old_text), Some(new_text)) = (changes.old_text(name), new_text) else {
        return Ok(false);
    };
    let Some(added) = added_exports(name, &old_text, &new_text) else {
        return Ok(false);
    };
    if added.is_empty() {
        return Ok(true);
    }
    // A new name can only clash with one that is in use.
    let Some(git) = project.git() else {
        return Ok(false);
    };
    let added: Vec<&str> = added.iter().map(String::as_str).collect();
    Ok(git
        .holding(None, &added)?
        .iter()
        .all(|holder| holder == name))
}

/// `None` unless the new text has all that the old one showed, and beside it only new names.
fn added_exports(name: &str, old_text: &str, new_text: &str) -> Option<Vec<String>> {
    let old = statements(name, old_text)?;
    // What a file without exports declares is global.
    if !old.iter().any(|statement| statement.is_exported) {
        return None;
    }
    let mut waiting = old.iter().peekable();
    let mut exports = Vec::new();
    for statement in statements(name, new_text)? {
        if waiting
            .next_if(|it| it.outline == statement.outline)
            .is_some()
        {
            continue;
        }
        let declared = statement.name.filter(|it| !old_text.contains(it))?;
        if statement.is_exported {
            exports.push(declared);
        }
    }
    waiting.peek().is_none().then_some(exports)
}

fn statements(name: &str, text: &str) -> Option<Vec<Statement>> {
    let language = match paths::extension(name).as_str() {
        _ if text.len() > LARGEST => return None,
        "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
        _ => return None,
    };
    let mut parser = Parser::new();
    parser
        .set_language(&language.into())
        .expect("the grammars are built with this parser");
    let tree = parser.parse(text, None)?;
    let root = tree.root_node();
    if root.has_error() {
        return None;
    }
    let mut found = Vec::new();
    for node in root.children(&mut root.walk()) {
        let outline = outline(node, text);
        if !outline.is_empty() {
            found.push(Statement {
                outline,
                name: declared_name(node).map(|it| text[it.byte_range()].to_owned()),
                is_exported: node.kind() == "export_statement",
            });
        }
    }
    Some(found)
}

fn outline(statement: Node, text: &str) -> String {
    let mut outline = String::new();
    let mut waiting = vec![statement];
    while let Some(node) = waiting.pop() {
        let source = &text[node.byte_range()];
        // Three slashes start a directive.
        if node.kind() == "comment" && !source.starts_with("///") {
            continue;
        }
        if node.child_count() == 0 {
            outline.extend([source, " "]);
        }
        let typed_body = node
            .child_by_field_name("return_type")
            .and(node.child_by_field_name("body"));
        let mut cursor = node.walk();
        let children = node.children(&mut cursor);
        waiting.extend(children.filter(|child| Some(*child) != typed_body));
    }
    outline
}

fn declared_name(statement: Node) -> Option<Node> {
    let mut cursor = statement.walk();
    if statement
        .children(&mut cursor)
        .any(|it| it.kind() == "default")
    {
        return None;
    }
    let declaration = statement
        .child_by_field_name("declaration")
        .unwrap_or(statement);
    if !ADDABLE.contains(&declaration.kind()) {
        return None;
    }
    let named = match declaration.kind() {
        "lexical_declaration" if declaration.named_child_count() == 1 => {
            declaration.named_child(0)?
        }
        _ => declaration,
    };
    let name = named.child_by_field_name("name")?;
    name.kind().ends_with("identifier").then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "export function typed(a: number): number { return a + 1 }\n\
                          export function inferred() { return 2 }\n\
                          export class Box { size(): number { return 3 } }\n";

    fn after(from: &str, to: &str) -> Option<Vec<String>> {
        added_exports("a.ts", MODULE, &MODULE.replacen(from, to, 1))
    }

    #[test]
    fn a_body_behind_a_written_type_a_comment_and_a_new_name_change_nothing() {
        assert_eq!(after("a + 1", "a * 2"), Some(Vec::new()));
        assert_eq!(after("return 3", "return 4"), Some(Vec::new()));
        assert_eq!(
            after("export", "// Why.\nconst own = 1\nexport"),
            Some(Vec::new())
        );
        assert_eq!(
            after("export", "export const more = 1\nexport"),
            Some(vec!["more".into()])
        );
    }

    #[test]
    fn anything_else_may() {
        for (from, to) in [
            ("a: number", "a: string"),
            ("return 2", "return ''"),
            ("export class", "class"),
            ("export", "export function typed(a: string): number\nexport"),
            ("export", "export interface Box { more: 1 }\nexport"),
            ("export", "export default function main() {}\nexport"),
            ("export", "export * from './b'\nexport"),
            ("{ return 2 }", "{"),
        ] {
            assert_eq!(after(from, to), None, "{to}");
        }
        assert_eq!(
            added_exports("a.ts", "const a = 1", "const a = 1\nconst b = 2"),
            None
        );
    }
}
