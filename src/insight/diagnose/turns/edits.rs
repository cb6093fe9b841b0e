//! Edits that undo each other.
//!
//! One undo is ordinary: a debugging line goes in and comes out. A file that goes from A to B, back
//! to A and to B again is *flipping*.

use std::collections::{BTreeMap, HashMap};

use super::Observation;
use crate::journal::{Act, Record};

/// A file left alone for more turns than this starts afresh.
const REMEMBERED_TURNS: usize = 3;

#[derive(Debug, Default)]
struct File {
    /// The digests of its last three contents, oldest first.
    contents: Vec<Option<String>>,
    last_turn: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Edits {
    files: HashMap<String, File>,
    /// By turn, then path.
    flips: HashMap<usize, BTreeMap<String, u32>>,
}

impl Edits {
    pub(crate) fn add(&mut self, record: &Record, turn: usize) {
        for touched in record
            .paths
            .iter()
            .filter(|_| record.action == Some(Act::Edit))
        {
            let File {
                contents,
                last_turn,
            } = self.files.entry(touched.path.clone()).or_default();
            if turn.saturating_sub(std::mem::replace(last_turn, turn)) > REMEMBERED_TURNS {
                contents.clear();
            }
            if contents.last() == Some(&touched.digest) {
                continue;
            }
            contents.push(touched.digest.clone());
            if let [first, second, third, fourth] = &contents[..] {
                // A scratch file that is made and removed twice is no change of mind.
                if first == third && second == fourth && first.is_some() && second.is_some() {
                    *self
                        .flips
                        .entry(turn)
                        .or_default()
                        .entry(touched.path.clone())
                        .or_default() += 1;
                }
                contents.remove(0);
            }
        }
    }

    /// Taking a fix out to see its test fail, and putting it back, is one flip in a turn that
    /// `went_red_then_green`.
    pub(crate) fn observe(
        &self,
        turn: usize,
        went_red_then_green: bool,
    ) -> impl Iterator<Item = Observation> {
        let flips = self.flips.get(&turn).into_iter().flatten();
        flips
            .filter(move |(_, flips)| **flips > u32::from(went_red_then_green))
            .map(|(path, _)| Observation {
                kind: "waste",
                fingerprint: format!("undo:{path}"),
                summary: format!("edits to `{path}` undoing each other"),
                resists_fixes: true,
                ..Observation::default()
            })
    }
}
