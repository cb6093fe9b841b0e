//! The few fields of a transcript's record that matter. Nearly all of a record's bytes are file
//! contents and output, so every field borrows from the line and the rest is passed over without
//! being built.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufRead, Read};

use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::base::text;
use crate::insight::comply::judge::Skipped;
use crate::shell::listed;

/// The longest record that is read. An edit to a large file is stored with the whole file.
const LONGEST: u64 = 32 << 20;

/// The types that say nothing about tool calls, besides the many that begin with `api-request`.
const BOOKKEEPING: &str = "agent-name agent-setting ai-title atis-latch call-started cost-state \
                           custom-title file-history-snapshot last-prompt mode permission-mode \
                           pr-link progress queue-operation rate_limit_event result summary \
                           system tag tools-used worktree-state";

/// serde borrows a `Cow` only when it is not inside an `Option`.
#[derive(Debug, Default, Deserialize, PartialEq, Eq)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Text<'a>,
    #[serde(borrow)]
    pub message: Option<Message<'a>>,
    #[serde(borrow)]
    pub uuid: Option<Text<'a>>,
    #[serde(borrow)]
    pub cwd: Option<Text<'a>>,
    #[serde(borrow)]
    pub timestamp: Option<Text<'a>>,
    #[serde(borrow)]
    pub attachment: Option<Attachment<'a>>,
    pub is_meta: Option<bool>,
    pub is_sidechain: Option<bool>,
    pub is_compact_summary: Option<bool>,
    #[serde(borrow)]
    pub permission_decision: Option<&'a RawValue>,
}

/// Something that the client showed the model unasked, such as a file that the prompt names with
/// `@`.
#[derive(Debug, Deserialize)]
pub(crate) struct Attachment<'a> {
    #[serde(borrow)]
    pub filename: Option<Text<'a>>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Message<'a> {
    #[serde(borrow, default, deserialize_with = "blocks")]
    pub content: Vec<Block<'a>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Block<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Text<'a>,
    #[serde(borrow, alias = "tool_use_id")]
    pub id: Text<'a>,
    #[serde(borrow)]
    pub name: Text<'a>,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    #[serde(borrow, alias = "content")]
    pub text: Content<'a>,
    pub is_error: Option<bool>,
}

/// A block's text, which is decoded only if it is asked for.
#[derive(Debug, Default)]
pub(crate) struct Content<'a> {
    /// The start of the text, still escaped. For a list of blocks, the start of its JSON.
    pub opening: String,
    json: Option<&'a RawValue>,
}

#[derive(Debug, Default, Deserialize)]
pub(crate) struct Input<'a> {
    #[serde(borrow, alias = "notebook_path")]
    pub file_path: Option<Text<'a>>,
    #[serde(borrow)]
    pub command: Option<Text<'a>>,
}

impl Text<'_> {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

/// How many bytes of a text tell what kind of text it is.
const OPENING: usize = 160;

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(OPENING)]
}

impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?;
        Ok(Self {
            opening: cut(json.get().trim_start_matches('"')).to_owned(),
            json: Some(json),
        })
    }
}

impl Content<'_> {
    /// All of a tool's result. One that is no text, such as a picture, is empty.
    pub(crate) fn whole(&self) -> String {
        let json = self.json.map_or("", RawValue::get);
        if let Ok(blocks) = serde_json::from_str::<Vec<Block>>(json) {
            let texts: Vec<String> = blocks.iter().map(|block| block.text.whole()).collect();
            return texts.join("\n");
        }
        serde_json::from_str(json).unwrap_or_default()
    }
}

/// A message's content is a list of blocks, or one text.
fn blocks<'de: 'a, 'a, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Block<'a>>, D::Error> {
    struct Blocks;
    impl<'de> Visitor<'de> for Blocks {
        type Value = Vec<Block<'de>>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("text or a list of blocks")
        }

        fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
            Ok(vec![Block {
                kind: Text("text".into()),
                text: Content {
                    opening: cut(text).to_owned(),
                    json: None,
                },
                ..Block::default()
            }])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| list.next_element().transpose()).collect()
        }
    }
    deserializer.deserialize_any(Blocks)
}

/// Gives `each` the records of the conversation, and counts the lines that it cannot use.
pub(crate) fn read(
    mut input: impl BufRead,
    skipped: &mut Skipped,
    mut each: impl FnMut(&Record),
) -> io::Result<()> {
    #[derive(Deserialize)]
    struct Typed<'a> {
        #[serde(rename = "type", borrow, default)]
        kind: Text<'a>,
    }
    let mut line = Vec::new();
    loop {
        line.clear();
        let length = input.by_ref().take(LONGEST).read_until(b'\n', &mut line)?;
        if length == 0 {
            return Ok(());
        }
        if length as u64 == LONGEST && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            skipped.unreadable += 1;
            continue;
        }
        // Checked once here, which spares serde checking each string.
        let decoded = text::decode(&line);
        let text = decoded.trim();
        let kind = match serde_json::from_str::<Record>(text) {
            Ok(record) if matches!(record.kind.as_str(), "user" | "assistant" | "attachment") => {
                each(&record);
                continue;
            }
            Ok(record) => Some(record.kind),
            Err(_) if text.is_empty() => continue,
            // Another type may use the same keys for other things.
            Err(_) => serde_json::from_str::<Typed>(text)
                .ok()
                .map(|typed| typed.kind),
        };
        match kind.as_ref().map(Text::as_str) {
            None | Some("user" | "assistant") => skipped.unreadable += 1,
            Some(kind)
                if kind == "attachment"
                    || kind.starts_with("api-request")
                    || listed(BOOKKEEPING, kind) => {}
            Some(_) => skipped.unknown += 1,
        }
    }
}
