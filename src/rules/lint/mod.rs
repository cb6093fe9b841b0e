//! What the instructions that agents load cost on each turn, and what in them is cut off, repeated,
//! stale or meant for another stack.

mod inventory;
mod mentions;
mod repeats;
mod stack;
mod tree;

use std::collections::HashSet;

use anyhow::Result;

use self::inventory::{Item, Load, Origin};
use self::mentions::Mention;
pub(crate) use self::stack::{Bucket, Sorted};
use self::tree::Tree;
use super::Reader;
use crate::base::text;
use crate::project::Project;

#[derive(Debug)]
pub(crate) struct Report {
    /// How many files were read. With none, nothing was checked.
    pub files: usize,
    pub costs: Vec<Cost>,
    pub findings: Vec<Finding>,
    /// The always-loaded items that belong to one stack.
    pub sorted: Vec<Sorted>,
    /// The files that could not be read, each with the reason.
    pub unreadable: Vec<String>,
}

/// What one host sends with every request.
#[derive(Debug)]
pub(crate) struct Cost {
    pub reader: Reader,
    pub tokens: usize,
    /// Each item's name and tokens, the largest first.
    pub items: Vec<(String, usize)>,
    /// How many times it loads hookd's block.
    pub copies: usize,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Finding {
    pub file: String,
    pub line: usize,
    pub rule: &'static str,
    pub message: String,
}

impl Report {
    pub(crate) fn is_clean(&self) -> bool {
        self.findings.is_empty() && self.sorted.iter().all(|item| item.bucket == Bucket::Keep)
    }
}

pub(crate) fn lint(project: &Project) -> Result<Report> {
    let tree = Tree::of(project)?;
    let in_use = Reader::in_use(&project.root);
    let (items, unreadable) = inventory::collect(project, &tree, &in_use);
    let mut findings: Vec<Finding> = items.iter().flat_map(too_large).collect();
    findings.extend(repeats::find(&items));
    findings.extend(stale(&items, &tree)?);
    findings.sort();
    let costs = in_use
        .iter()
        .map(|&reader| cost(reader, &items))
        .filter(|cost| cost.tokens > 0)
        .collect();
    Ok(Report {
        files: items.len(),
        costs,
        findings,
        sorted: stack::sort(&items, &tree),
        unreadable,
    })
}

fn cost(reader: Reader, items: &[Item]) -> Cost {
    let loaded = || {
        items
            .iter()
            .filter(move |item| item.readers.contains(&reader) && item.load != Load::OnDemand)
    };
    let mut items: Vec<(String, usize)> = loaded()
        .map(|item| (item.name.clone(), item.tokens()))
        .collect();
    items.sort_by_key(|&(_, tokens)| std::cmp::Reverse(tokens));
    let copies = loaded()
        .filter(|item| item.load == Load::Whole && item.block.is_some())
        .count();
    Cost {
        reader,
        tokens: items.iter().map(|(_, tokens)| tokens).sum(),
        items,
        copies,
    }
}

fn too_large(item: &Item) -> Vec<Finding> {
    let finding = |reader: &Reader| {
        let limit = reader
            .limit(item.origin == Origin::Project)
            .filter(|_| item.is_instructions)?;
        let line = text::position(&item.text, limit.cuts(&item.text)?).0 as usize;
        let message = format!(
            "{} reads only the first {limit}, so it never sees this line or the rest",
            reader.title()
        );
        Some(Finding {
            file: item.name.clone(),
            line,
            rule: "size-limit",
            message,
        })
    };
    let mut findings: Vec<Finding> = item.readers.iter().filter_map(finding).collect();
    if item.origin == Origin::Memory
        && item.load == Load::Whole
        && item.text.lines().count() > inventory::MEMORY_LINES
    {
        let message = format!(
            "Claude Code loads only the first {} lines of its memory index",
            inventory::MEMORY_LINES
        );
        findings.push(Finding {
            file: item.name.clone(),
            line: inventory::MEMORY_LINES + 1,
            rule: "size-limit",
            message,
        });
    }
    findings
}

/// The paths and scripts that are named but not there, each once for each file.
fn stale(items: &[Item], tree: &Tree) -> Result<Vec<Finding>> {
    let mut missing = Vec::new();
    for item in items {
        let mut seen = HashSet::new();
        for (line, mention) in item.own_lines().flat_map(|line| {
            mentions::of(&line)
                .into_iter()
                .map(move |mention| (line.number, mention))
        }) {
            if seen.insert(mention.clone()) && tree.lacks(&mention, item) {
                missing.push((item, line, mention));
            }
        }
    }
    // Build output and private files are missing from a fresh clone, and rightly named.
    let ignored = tree.ignored(
        missing
            .iter()
            .flat_map(|(item, _, mention)| tree.places(mention, item)),
    )?;
    missing.retain(|(item, _, mention)| {
        !tree
            .places(mention, item)
            .iter()
            .any(|place| ignored.contains(place))
    });
    let finding = |(item, line, mention): (&Item, usize, Mention)| {
        let (rule, message) = match &mention {
            Mention::Path { path, .. } => {
                let hint = tree
                    .moved_to(path)
                    .map_or(String::new(), |new| format!("; there is a `{new}`"));
                ("dead-path", format!("`{path}` does not exist{hint}"))
            }
            Mention::Script { runner, name } => (
                "dead-script",
                format!("no {} defines `{name}`", mentions::manifest(*runner)),
            ),
        };
        Finding {
            file: item.name.clone(),
            line,
            rule,
            message,
        }
    };
    Ok(missing.into_iter().map(finding).collect())
}
