//! Instructions that are written twice. They cost twice where one host loads both, and drift apart
//! where none does.

use std::collections::{BTreeMap, HashMap};

use super::Finding;
use super::inventory::{Item, Load, Origin};
use crate::base::text;
use crate::rules::SOURCE;

/// Shorter lines repeat by chance. A character outside ASCII counts by its bytes, as it says more.
const SHORTEST: usize = 28;

pub(crate) fn find(items: &[Item]) -> Vec<Finding> {
    let mut findings = lines(items);
    findings.extend(descriptions(items));
    findings
}

/// One finding for each pair of files, at the first line that they share.
fn lines(items: &[Item]) -> Vec<Finding> {
    let mut first: HashMap<String, Vec<(usize, usize)>> = HashMap::new();
    let mut pairs: BTreeMap<(usize, usize), (usize, usize, usize)> = BTreeMap::new();
    for (index, item) in items
        .iter()
        .enumerate()
        .filter(|(_, item)| item.load == Load::Whole || item.name == SOURCE)
    {
        for line in item
            .own_lines()
            .filter(|line| !line.fenced && !line.text.trim_start().starts_with(['#', '|', '<']))
        {
            let words = words(line.text);
            if words.len() < SHORTEST {
                continue;
            }
            let places = first.entry(words).or_default();
            // What a team shares may well repeat what one of its members has set for every project.
            let matters = |other: &Item| {
                other.origin == Origin::Project && item.origin == Origin::Project
                    || !other.readers.is_disjoint(&item.readers)
            };
            match places.iter().find(|(other, _)| matters(&items[*other])) {
                Some(&(other, at)) => {
                    pairs
                        .entry((index, other))
                        .or_insert((line.number, at, 0))
                        .2 += 1
                }
                None => places.push((index, line.number)),
            }
        }
    }
    let finding = |((index, other), (line, at, count)): ((usize, usize), (usize, usize, usize))| {
        let more = if count > 1 {
            format!(" ({} in all)", text::count(count, "line"))
        } else {
            String::new()
        };
        let message = format!("repeats {}:{at}{more}", items[other].name);
        Finding {
            file: items[index].name.clone(),
            line,
            rule: "duplicate",
            message,
        }
    };
    pairs.into_iter().map(finding).collect()
}

/// Skills and the like that one host lists twice.
fn descriptions(items: &[Item]) -> Vec<Finding> {
    let listed: Vec<(&Item, String)> = items
        .iter()
        .filter(|item| item.load == Load::Description)
        .map(|item| (item, words(item.description())))
        .collect();
    let finding = |(index, (item, description)): (usize, &(&Item, String))| {
        let twin = |(other, theirs): &&(&Item, String)| {
            theirs == description && !other.readers.is_disjoint(&item.readers)
        };
        let (other, _) = listed[..index]
            .iter()
            .find(twin)
            .filter(|_| description.len() >= SHORTEST)?;
        Some(Finding {
            file: item.name.clone(),
            line: 1,
            rule: "duplicate",
            message: format!("has the same description as {}", other.name),
        })
    };
    listed.iter().enumerate().filter_map(finding).collect()
}

/// The line without its list marker, letter case and punctuation.
fn words(line: &str) -> String {
    let line = line
        .trim_start_matches(|letter: char| !letter.is_alphabetic())
        .to_lowercase();
    line.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
