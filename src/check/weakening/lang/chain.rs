//! `a.b(x).c(y)` as the names `a`, `b` and `c`, and the calls among them.

use tree_sitter::Node;

use crate::check::weakening::syntax::parsed::ParsedFile;

/// No test library has a longer chain, and each link of a chain is looked at from every later one.
const MOST_LINKS: usize = 24;

pub(super) struct Chain<'t, 'a> {
    /// Never empty. The first is empty if the chain does not start with a name.
    pub names: Vec<&'a str>,
    pub calls: Vec<ChainCall<'t>>,
}

pub(super) struct ChainCall<'t> {
    /// The index of the name before it.
    pub name: usize,
    pub node: Node<'t>,
}

impl<'t, 'a> Chain<'t, 'a> {
    pub(super) fn ending_at(file: &ParsedFile<'a>, mut node: Node<'t>) -> Self {
        // Both lists are made from the end, and turned round afterwards.
        let mut names = Vec::new();
        let mut calls = Vec::new();
        for _ in 0..MOST_LINKS {
            let inner = match node.kind() {
                "call_expression" => {
                    calls.push(ChainCall {
                        name: names.len(),
                        node,
                    });
                    node.child_by_field_name("function")
                }
                "member_expression" => {
                    names.push(file.field(node, "property"));
                    node.child_by_field_name("object")
                }
                // The TypeScript grammar reads `await f<T>(x)` as a call of `await f`.
                "await_expression" | "non_null_expression" => node.named_child(0),
                _ => None,
            };
            let Some(inner) = inner else { break };
            node = inner;
        }
        let starts_with_name = matches!(node.kind(), "identifier" | "this");
        names.push(if starts_with_name {
            file.text_of(node)
        } else {
            ""
        });
        names.reverse();
        calls.reverse();
        for call in &mut calls {
            call.name = names.len() - 1 - call.name;
        }
        Self { names, calls }
    }

    /// Whether the chain goes on after this name, without calling it.
    pub(super) fn passes_through(&self, name: &str) -> bool {
        let Some(index) = self.names.iter().position(|it| *it == name) else {
            return false;
        };
        index + 1 < self.names.len() && self.calls.iter().all(|call| call.name != index)
    }
}
