//! A JSON object whose values stay in the input until they are asked for.
//!
//! A payload can carry a file of many megabytes several times over, and an event needs at most two
//! of those copies.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;

#[derive(Default)]
pub(super) struct Fields<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'a> Fields<'a> {
    /// The fields up to the first fault, and that fault. The first few tell who is asking, whatever
    /// follows them.
    pub(super) fn parse(json: &'a str) -> (Self, Option<serde_json::Error>) {
        let mut fields = Self(Vec::with_capacity(16));
        let mut reader = serde_json::Deserializer::from_str(json);
        let fault = reader
            .deserialize_map(&mut fields)
            .and_then(|()| reader.end())
            .err();
        (fields, fault)
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(name, _)| name == key)
    }

    pub(super) fn is_null(&self, key: &str) -> bool {
        self.raw(key) == Some("null")
    }

    /// The object under a key. It has no fields if something else is there.
    pub(super) fn object(&self, key: &str) -> Self {
        self.raw(key)
            .filter(|raw| raw.starts_with('{'))
            .map_or_else(Self::default, |raw| Self::parse(raw).0)
    }

    /// The JSON under a key. Some hosts send it inside a string.
    pub(super) fn json(&self, key: &str) -> Cow<'a, str> {
        let raw = self.raw(key).unwrap_or("{}");
        match text(raw) {
            Some(inner) if inner.starts_with('{') => inner,
            _ => Cow::Borrowed(raw),
        }
    }

    /// The objects in the list under a key.
    pub(super) fn objects(&self, key: &str) -> Vec<Self> {
        self.items(key)
            .into_iter()
            .map(|item| Self::parse(item.get()).0)
            .collect()
    }

    pub(super) fn text(&self, key: &str) -> Option<String> {
        text(self.raw(key)?).map(Cow::into_owned)
    }

    /// The text under the first of these keys that has one.
    pub(super) fn any_text(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| self.text(key))
    }

    /// The texts under these keys that are not empty, a line each.
    pub(super) fn joined(&self, keys: &[&str]) -> String {
        let mut texts: Vec<String> = keys.iter().filter_map(|key| self.text(key)).collect();
        texts.retain(|text| !text.is_empty());
        texts.join("\n")
    }

    /// The texts under a key, whether it holds one or a list.
    pub(super) fn texts(&self, key: &str) -> Vec<String> {
        let listed = self
            .items(key)
            .into_iter()
            .filter_map(|item| text(item.get()).map(Cow::into_owned));
        self.text(key).into_iter().chain(listed).collect()
    }

    pub(super) fn is(&self, key: &str, expected: &str) -> bool {
        self.raw(key)
            .and_then(text)
            .is_some_and(|text| text == expected)
    }

    pub(super) fn is_true(&self, key: &str) -> bool {
        self.raw(key) == Some("true")
    }

    /// `None` if no whole number is there.
    pub(super) fn number(&self, key: &str) -> Option<i32> {
        self.raw(key)?.parse().ok()
    }

    /// Empty if no list is there.
    fn items(&self, key: &str) -> Vec<&'a RawValue> {
        self.raw(key)
            .and_then(|raw| serde_json::from_str(raw).ok())
            .unwrap_or_default()
    }

    fn raw(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .rfind(|(name, _)| name == key)
            .map(|(_, value)| value.get())
    }
}

impl<'a> Visitor<'a> for &mut Fields<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, _>()? {
            self.0.extend(text(key.get()).map(|key| (key, value)));
        }
        Ok(())
    }
}

/// Read as bytes, because a JavaScript host that cuts its output can leave half a surrogate pair,
/// which is no `str`.
fn text(raw: &str) -> Option<Cow<'_, str>> {
    struct Lossy;

    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }

    let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
    if memchr::memchr(b'\\', inner.as_bytes()).is_none() {
        return Some(Cow::Borrowed(inner));
    }
    // The text has been through the parser once, so this cannot fail.
    serde_json::Deserializer::from_str(raw)
        .deserialize_bytes(Lossy)
        .ok()
        .map(Cow::Owned)
}
