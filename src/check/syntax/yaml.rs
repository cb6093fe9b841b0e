//! YAML, read as a stream of events. No tag is resolved, so `!Ref` and its kind are as good as any,
//! and no alias is expanded, so a small file cannot become a huge one.

use std::collections::HashSet;

use serde_saphyr::granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle};
use xxhash_rust::xxh3::xxh3_64;

use super::fault::{Fault, FaultKind, Faults, OverLimit};
use crate::base::text;

/// The parser's own limit.
const DEEPEST: usize = 255;
/// More would tell nobody anything.
const MOST_DUPLICATES: usize = 1000;
/// It may stand any number of times in one mapping.
const MERGE_KEY: &str = "<<";

/// A collection that is open.
enum Collection {
    Sequence,
    Mapping {
        /// As digests: a mapping may have millions.
        keys: HashSet<u64>,
        expects_key: bool,
    },
}

pub(super) fn faults(text: &str) -> Faults {
    let mut open: Vec<Collection> = Vec::new();
    let mut duplicates = Vec::new();
    for parsed in Parser::new_from_str(text) {
        let (event, span) = match parsed {
            Ok(parsed) => parsed,
            Err(error) if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) => {
                return Err(OverLimit::depth(DEEPEST));
            }
            Err(error) => {
                return Ok(vec![fault(
                    FaultKind::Grammar,
                    error.info(),
                    error.marker(),
                )]);
            }
        };
        if let Some(key) = open.last_mut().and_then(|parent| parent.repeats(&event))
            && duplicates.len() < MOST_DUPLICATES
        {
            let message = format!("the key `{key}` is given twice in one mapping");
            duplicates.push(fault(FaultKind::DuplicateKey(key), message, &span.start));
        }
        match event {
            Event::SequenceStart { .. } => open.push(Collection::Sequence),
            Event::MappingStart { .. } => open.push(Collection::Mapping {
                keys: HashSet::new(),
                expects_key: true,
            }),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                open.pop();
            }
            _ => {}
        }
    }
    Ok(duplicates)
}

fn fault(kind: FaultKind, message: String, place: &Marker) -> Fault {
    Fault::new(kind, message, place.line(), place.col() + 1)
}

impl Collection {
    /// Takes the next event inside it, and gives the key that this repeats, if it does.
    fn repeats(&mut self, event: &Event) -> Option<String> {
        let Self::Mapping { keys, expects_key } = self else {
            return None;
        };
        let starts_node = matches!(
            event,
            Event::Scalar { .. }
                | Event::Alias { .. }
                | Event::SequenceStart { .. }
                | Event::MappingStart { .. }
        );
        if !starts_node {
            return None;
        }
        let is_key = *expects_key;
        *expects_key = !is_key;
        let Event::Scalar {
            value,
            style,
            tag: None,
            ..
        } = event
        else {
            return None;
        };
        if !is_key || value == MERGE_KEY {
            return None;
        }
        // `1` and `"1"` are two keys.
        let is_string = !matches!(style, ScalarStyle::Plain { .. }) || !is_typed(value);
        let digest = xxh3_64(value.as_bytes()) ^ u64::from(is_string);
        (!keys.insert(digest)).then(|| text::cut(&text::one_line(value), 60).into_owned())
    }
}

/// Whether a scalar without quotes is a number, a boolean or null.
fn is_typed(value: &str) -> bool {
    matches!(value, "true" | "false" | "null" | "~" | "") || value.parse::<f64>().is_ok()
}
