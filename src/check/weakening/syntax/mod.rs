//! Source text as tokens, so that comparisons ignore layout and comments.

pub(crate) mod lexer;
pub(super) mod parsed;
pub(crate) mod tokens;
