//! Credentials on their way to being shown, with the lines that hold them where those are known.

use crate::base::text;
use crate::check::guard::rules::{self, Rule};
use crate::secret;

/// Fewer characters in a row tell which credential it is, and do not give it away.
pub(super) const SHORTEST_GIVEAWAY: usize = 16;
const MOST_VARIABLES_LISTED: usize = 5;

#[derive(Clone)]
pub(super) struct Exposure {
    /// The rule that showing it breaks.
    pub rule: &'static Rule,
    holder: Holder,
    /// `None` if they cannot be read from here, or have been changed beyond following.
    pub lines: Option<Vec<Line>>,
}

#[derive(Clone)]
enum Holder {
    /// With what to call it, to follow "would show".
    Described(String),
    /// The names of the variables that are left, of those that hold a credential.
    Environment(Vec<String>),
}

#[derive(Clone)]
pub(super) struct Line {
    pub text: String,
    /// The setting or variable that the line gave a value to when it was read.
    pub name: Option<String>,
    /// The part of the text that must not be shown.
    pub secret: Option<String>,
}

impl Exposure {
    pub(super) fn in_file(what: String, lines: Option<Vec<Line>>) -> Self {
        Self {
            rule: rules::READ,
            holder: Holder::Described(what),
            lines,
        }
    }

    /// A value that hookd has not seen, such as a token that a tool keeps.
    pub(super) fn unseen(what: impl Into<String>) -> Self {
        Self {
            rule: rules::PRINT,
            holder: Holder::Described(what.into()),
            lines: None,
        }
    }

    /// A listing of these variables. `None` if none of them is secret.
    pub(super) fn in_environment(lines: Vec<Line>) -> Option<Self> {
        let empty = Self {
            rule: rules::PRINT,
            holder: Holder::Environment(Vec::new()),
            lines: None,
        };
        empty.with_lines(lines)
    }

    /// What is left of it in `lines`. `None` if they hold no secret.
    pub(super) fn with_lines(mut self, lines: Vec<Line>) -> Option<Self> {
        let mut secret_lines = lines.iter().filter(|it| it.secret.is_some()).peekable();
        secret_lines.peek()?;
        if let Holder::Environment(names) = &mut self.holder {
            *names = secret_lines.filter_map(|line| line.name.clone()).collect();
        }
        self.lines = Some(lines);
        Some(self)
    }

    pub(super) fn with_unknown_lines(self) -> Self {
        Self {
            lines: None,
            ..self
        }
    }

    /// Whether its lines would come in the order that they have here. Each shell lists the
    /// environment in an order of its own.
    pub(super) fn is_in_order(&self) -> bool {
        !matches!(self.holder, Holder::Environment(_))
    }

    /// To follow "would show". It names no value.
    pub(super) fn what(&self) -> String {
        match &self.holder {
            Holder::Described(what) => what.clone(),
            Holder::Environment(names) => format!(
                "the value of {}. Add `| cut -d= -f1` to see only names",
                text::list(names, MOST_VARIABLES_LISTED)
            ),
        }
    }
}

impl Line {
    pub(super) fn new(text: &str, secret: Option<&str>) -> Self {
        Self {
            text: text.to_owned(),
            name: secret::key_names(text).first().map(|&name| name.to_owned()),
            secret: secret.map(String::from),
        }
    }

    /// The line after a program has rewritten it. It stays secret if enough of the secret is left.
    pub(super) fn rewritten(&self, text: String) -> Self {
        // A short value may occur in the name by chance, as in `KEY_1=1`.
        let beside_name = match &self.name {
            Some(name) => text.replacen(name, "", 1),
            None => text.clone(),
        };
        let mut secret = self.secret.clone();
        secret.take_if(|secret| !gives_away(&beside_name, secret));
        Self {
            text,
            name: self.name.clone(),
            secret,
        }
    }
}

fn gives_away(text: &str, secret: &str) -> bool {
    // Most of a short password is as good as all of it.
    let enough = (secret.len() - secret.len() / 4).clamp(1, SHORTEST_GIVEAWAY);
    let mut pieces = secret.as_bytes().windows(enough);
    pieces.any(|piece| memchr::memmem::find(text.as_bytes(), piece).is_some())
}
