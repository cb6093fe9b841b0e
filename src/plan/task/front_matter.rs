//! A task's YAML header, as it is written.

use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde_saphyr::{Error, Spanned, UserMessageFormatter};

use crate::base::text;

/// A misspelt `needs` that was passed over would start the task too early, so no key is unknown.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct FrontMatter {
    pub format: Option<String>,
    pub id: Option<String>,
    pub title: Option<String>,
    pub phase: Option<String>,
    pub needs: Option<Spanned<OneOrList<String>>>,
    pub files: Option<Spanned<OneOrList<String>>>,
    /// Each command is a line, or a list of words.
    pub verify: Option<Spanned<OneOrList<Spanned<OneOrList<String>>>>>,
    pub refactor: Option<bool>,
}

/// Wherever a list is expected, a single item may stand for it.
#[derive(Debug)]
pub(super) enum OneOrList<T> {
    Text(String),
    /// YAML reads a lone `01`, `1.10` or `no` as a number or a truth value, and loses its spelling.
    OtherScalar,
    List(Vec<T>),
}

/// The header's text, from which a scalar's spelling can be had.
pub(super) struct Header(String);

impl Header {
    /// `lines_before` makes YAML count lines as the file does.
    pub(super) fn new(header: &str, lines_before: usize) -> Self {
        Self("\n".repeat(lines_before) + header)
    }

    pub(super) fn parse(&self) -> Result<FrontMatter, String> {
        serde_saphyr::from_str(&self.0).map_err(|error| explain(error.without_snippet()))
    }

    /// The value as one piece of text, or else as its list.
    pub(super) fn text_or_list<T>(&self, written: Spanned<OneOrList<T>>) -> Written<T> {
        match written.value {
            OneOrList::Text(text) => Written::Text(text),
            OneOrList::List(items) => Written::List(items),
            OneOrList::OtherScalar => {
                let span = written.defined.span();
                let from_start = self.0.chars().skip(span.offset() as usize);
                Written::Text(from_start.take(span.len() as usize).collect())
            }
        }
    }

    pub(super) fn words(&self, written: Option<Spanned<OneOrList<String>>>) -> Vec<String> {
        match written.map(|written| self.text_or_list(written)) {
            None => Vec::new(),
            Some(Written::Text(word)) => vec![word],
            Some(Written::List(words)) => words,
        }
    }
}

pub(super) enum Written<T> {
    Text(String),
    List(Vec<T>),
}

fn explain(error: &Error) -> String {
    let remedy = match error {
        Error::SerdeUnknownField {
            field, expected, ..
        } => {
            let nearest = text::nearest(field, expected.iter().copied()).unwrap_or("id");
            return format!("`{field}` is not a key; the nearest is `{nearest}`");
        }
        // No other key has a type that a scalar can miss.
        Error::InvalidScalar { .. } | Error::InvalidBooleanStrict { .. } => {
            return "`refactor` must be `true` or `false`".into();
        }
        Error::DuplicateMappingKey { .. } => "give each key once",
        _ => "put text that holds `: ` or starts with a symbol in quotes",
    };
    let complaint = error.render_with_formatter(&UserMessageFormatter);
    format!("its front matter is not YAML of a task's form: {complaint}; {remedy}")
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrList<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrListVisitor(PhantomData))
    }
}

struct OneOrListVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrListVisitor<T> {
    type Value = OneOrList<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text or a list")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(OneOrList::Text(text.to_owned()))
    }

    fn visit_bool<E: de::Error>(self, _: bool) -> Result<Self::Value, E> {
        Ok(OneOrList::OtherScalar)
    }

    fn visit_i64<E: de::Error>(self, _: i64) -> Result<Self::Value, E> {
        Ok(OneOrList::OtherScalar)
    }

    fn visit_u64<E: de::Error>(self, _: u64) -> Result<Self::Value, E> {
        Ok(OneOrList::OtherScalar)
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<Self::Value, E> {
        Ok(OneOrList::OtherScalar)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(OneOrList::List(items))
    }
}
