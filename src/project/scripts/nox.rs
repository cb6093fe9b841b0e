//! The sessions of a noxfile. It is a program, so only the strings that it gives `session.run` are
//! read.

use anyhow::{Context, Result};
use tree_sitter::{Node, Parser};

use super::shell_text::{ARGUMENTS, UNKNOWN_VALUE, quote};
use super::{NamedScript, ScriptFile};
use crate::project::document::quoted;
use crate::project::programs::TaskRunner;

pub(super) fn read(text: &str) -> Result<ScriptFile> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into())?;
    let tree = parser.parse(text, None).context("it is not Python")?;
    let mut scripts = Vec::new();
    let mut defaults = None;
    for statement in children(tree.root_node()) {
        let code = &text[statement.byte_range()];
        if code.starts_with("nox.options.sessions") {
            defaults = Some(quoted(code));
        } else if statement.kind() == "decorated_definition" {
            scripts.extend(session(statement, text));
        }
    }
    if let Some(defaults) = defaults {
        for script in &mut scripts {
            script.is_default = defaults.contains(&script.name.as_str());
        }
    }
    Ok(ScriptFile::closed(scripts))
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

fn session(decorated: Node, text: &str) -> Option<NamedScript> {
    let parts = children(decorated).into_iter();
    let mut parts = parts.map(|part| &text[part.byte_range()]);
    let decorator =
        parts.find(|it| it.starts_with("@nox.session") || it.starts_with("@session"))?;
    let function = decorated.child_by_field_name("definition")?;
    let mut name = &text[function.child_by_field_name("name")?.byte_range()];
    if let Some((_, rest)) = decorator.split_once("name=") {
        name = quoted(rest).first().unwrap_or(&name);
    }

    let mut lines = Vec::new();
    let mut waiting = vec![function];
    while let Some(node) = waiting.pop() {
        lines.extend(started_by(node, text));
        waiting.extend(children(node).into_iter().rev());
    }
    Some(NamedScript {
        is_default: !decorator.contains("default=False"),
        ..NamedScript::new(TaskRunner::Nox, name, lines.join("\n"))
    })
}

/// The command that a node starts, if it is a call of one of a session's methods.
fn started_by(node: Node, text: &str) -> Option<String> {
    let function = node.child_by_field_name("function")?;
    let method = &text[function.child_by_field_name("attribute")?.byte_range()];
    let mut words = match method {
        "run" | "run_always" => Vec::new(),
        "notify" => vec!["nox -s".to_owned()],
        "chdir" | "cd" => vec!["cd".to_owned()],
        _ => return None,
    };
    for argument in children(node.child_by_field_name("arguments")?) {
        let code = &text[argument.byte_range()];
        words.push(match (argument.kind(), quoted(code).as_slice()) {
            ("keyword_argument" | "dictionary_splat" | "comment", _) => continue,
            ("string", [string]) if !string.contains('{') => quote(string),
            _ if code.contains("posargs") => ARGUMENTS.to_owned(),
            _ if code == "sys.executable" => "python".to_owned(),
            _ => UNKNOWN_VALUE.to_owned(),
        });
    }
    Some(words.join(" "))
}
