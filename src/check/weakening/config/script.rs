//! Works out what a JavaScript config exports without running it. What cannot be known, such as
//! an imported preset, becomes a string of its own source.

use std::collections::HashMap;

use serde_json::{Map, Value};
use tree_sitter::Node;

use crate::check::weakening::lang::grammar::Grammar;
use crate::check::weakening::syntax::parsed::{ParsedFile, arguments, children, visit};
use crate::check::weakening::syntax::tokens::unquote;

/// The key under which an object lists what was spread into it from elsewhere.
pub(super) const SPREAD: &str = "...";
const MAX_DEPTH: usize = 40;
/// Bounds constants that refer to each other many times over.
const MAX_STEPS: usize = 50_000;

/// `None` when the text has errors and no export can be made out.
pub(super) fn evaluate(grammar: &Grammar, text: &str) -> Option<Value> {
    let source = grammar.parse(text)?;
    let mut evaluator = Evaluator {
        source: &source,
        constants: HashMap::new(),
        steps: 0,
    };
    let mut export = None;
    visit(source.tree.root_node(), |node| {
        let value = node.child_by_field_name("value");
        match node.kind() {
            "variable_declarator" => evaluator
                .constants
                .extend(value.map(|value| (source.field(node, "name"), value))),
            "export_statement" => export = value.or(export),
            "assignment_expression" if source.field(node, "left") == "module.exports" => {
                export = node.child_by_field_name("right")
            }
            _ => {}
        }
        true
    });
    match export {
        Some(export) => Some(evaluator.value(export, 0)),
        None => (!source.tree.root_node().has_error()).then_some(Value::Null),
    }
}

struct Evaluator<'s, 'a> {
    source: &'s ParsedFile<'a>,
    constants: HashMap<&'a str, Node<'s>>,
    steps: usize,
}

impl<'s> Evaluator<'s, '_> {
    fn value(&mut self, node: Node<'s>, depth: usize) -> Value {
        self.steps += 1;
        if depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return Value::Null;
        }
        let text = self.source.text_of(node);
        let parts = children(node);
        let depth = depth + 1;
        let inner = match node.kind() {
            "string" | "template_string" => return unquote(text).into(),
            "number" | "unary_expression" | "true" | "false" | "null" => {
                return text.parse().unwrap_or_else(|_| text.into());
            }
            "array" => return self.list(&parts, depth),
            "object" => return self.object(&parts, depth),
            "call_expression" | "new_expression" => return self.call(node, depth),
            "member_expression" => {
                let owner = parts.first().map(|&owner| self.value(owner, depth));
                if let Some(value) = owner
                    .as_ref()
                    .and_then(|owner| owner.get(self.source.field(node, "property")))
                {
                    return value.clone();
                }
                None
            }
            "identifier" | "shorthand_property_identifier" => self
                .constants
                .get(text)
                .copied()
                .filter(|&value| !self.source.text_of(value).starts_with("require(")),
            "arrow_function" | "function_expression" => node.child_by_field_name("body"),
            "statement_block" => parts
                .iter()
                .copied()
                .rfind(|part| part.kind() == "return_statement"),
            "return_statement"
            | "parenthesized_expression"
            | "as_expression"
            | "satisfies_expression"
            | "await_expression"
            | "spread_element" => parts.first().copied(),
            _ => None,
        };
        inner.map_or_else(
            || text.split_whitespace().collect::<String>().into(),
            |inner| self.value(inner, depth),
        )
    }

    fn list(&mut self, parts: &[Node<'s>], depth: usize) -> Value {
        let mut items = Vec::new();
        for &part in parts {
            match self.value(part, depth) {
                Value::Array(spread) if part.kind() == "spread_element" => items.extend(spread),
                item => items.push(item),
            }
        }
        items.into()
    }

    fn object(&mut self, parts: &[Node<'s>], depth: usize) -> Value {
        let mut object = Map::new();
        let mut unknown = Vec::new();
        for &part in parts {
            let value = self.value(part.child_by_field_name("value").unwrap_or(part), depth);
            match (part.kind(), value) {
                ("spread_element", Value::Object(spread)) => object.extend(spread),
                ("spread_element", other) => unknown.push(other),
                ("pair", value) => {
                    object.extend([(unquote(self.source.field(part, "key")).to_owned(), value)])
                }
                (_, value) => object.extend([(self.source.text_of(part).to_owned(), value)]),
            }
        }
        if !unknown.is_empty() {
            object.insert(SPREAD.to_owned(), unknown.into());
        }
        object.into()
    }

    /// Wrappers such as `defineConfig` and `tseslint.config` stand for their arguments.
    fn call(&mut self, node: Node<'s>, depth: usize) -> Value {
        let values = self.list(&arguments(node), depth);
        match (self.source.field(node, "function"), values) {
            ("globalIgnores", Value::Array(mut values)) if !values.is_empty() => {
                Map::from_iter([("ignores".to_owned(), values.swap_remove(0))]).into()
            }
            (function, Value::Array(values)) if values.is_empty() => function.into(),
            (_, Value::Array(mut values)) if values.len() == 1 => values.swap_remove(0),
            (_, values) => values,
        }
    }
}
