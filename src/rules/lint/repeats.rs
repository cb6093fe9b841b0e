//! Instructions that are written twice. They cost twice where one host loads both, and drift apart
//! where none does. A repeat may be meant, so these are hints.

use std::collections::{BTreeMap, HashMap};

use super::inventory::{Item, Load, Origin};
use super::{Certainty, Remark};
use crate::base::text;
use crate::rules::SOURCE;

/// Shorter lines repeat by chance. A character outside ASCII counts by its bytes, as it says more.
const SHORTEST: usize = 28;

pub(super) fn find(items: &[Item]) -> Vec<Remark> {
    let mut remarks = repeated_lines(items);
    remarks.extend(repeated_descriptions(items));
    remarks
}

#[derive(Clone, Copy)]
struct Place {
    item: usize,
    line: usize,
}

/// The first line that one file shares with another, and how many they share.
struct Overlap {
    repeat: Place,
    original: Place,
    lines: usize,
}

/// One hint for each pair of files.
fn repeated_lines(items: &[Item]) -> Vec<Remark> {
    let mut originals: HashMap<String, Vec<Place>> = HashMap::new();
    let mut overlaps: BTreeMap<[usize; 2], Overlap> = BTreeMap::new();
    for (index, item) in items.iter().enumerate() {
        if item.load != Load::Whole && item.name != SOURCE {
            continue;
        }
        for line in item.own_lines() {
            let is_prose = !line.fenced && !line.text.trim_start().starts_with(['#', '|', '<']);
            let words = words(line.text);
            if !is_prose || words.len() < SHORTEST {
                continue;
            }
            let repeat = Place {
                item: index,
                line: line.number,
            };
            let places = originals.entry(words).or_default();
            match places
                .iter()
                .find(|place| repeat_matters(item, &items[place.item]))
            {
                Some(&original) => {
                    let first = Overlap {
                        repeat,
                        original,
                        lines: 0,
                    };
                    overlaps
                        .entry([index, original.item])
                        .or_insert(first)
                        .lines += 1;
                }
                None => places.push(repeat),
            }
        }
    }
    let mut remarks = Vec::new();
    for Overlap {
        repeat,
        original,
        lines,
    } in overlaps.into_values()
    {
        let mut message = format!("repeats {}:{}", items[original.item].name, original.line);
        if lines > 1 {
            message = format!("{message} ({} in all)", text::count(lines, "line"));
        }
        remarks.push(items[repeat.item].remark(
            Certainty::Likely,
            repeat.line,
            "duplicate",
            message,
        ));
    }
    remarks
}

/// What a team shares may well repeat what one of its members has set for another host.
fn repeat_matters(one: &Item, other: &Item) -> bool {
    let both_are_shared = one.origin == Origin::Project && other.origin == Origin::Project;
    both_are_shared || !one.readers.is_disjoint(&other.readers)
}

/// Skills and the like that one host lists twice.
fn repeated_descriptions(items: &[Item]) -> Vec<Remark> {
    let mut listed: HashMap<String, Vec<&Item>> = HashMap::new();
    let mut remarks = Vec::new();
    for item in items {
        let description = words(item.description());
        if item.load != Load::Description || description.len() < SHORTEST {
            continue;
        }
        let twins = listed.entry(description).or_default();
        if let Some(twin) = twins
            .iter()
            .find(|it| !it.readers.is_disjoint(&item.readers))
        {
            let message = format!("has the same description as {}", twin.name);
            remarks.push(item.remark(Certainty::Likely, 1, "duplicate", message));
        }
        twins.push(item);
    }
    remarks
}

/// The line without its list marker, letter case and punctuation.
fn words(line: &str) -> String {
    let line = line.trim_start_matches(|letter: char| !letter.is_alphabetic());
    let line = line.to_lowercase();
    let words = line.split(|letter: char| !letter.is_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ")
}
