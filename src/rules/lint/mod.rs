//! What the instructions that agents load cost on each turn, and what in them is cut off, stale,
//! repeated or meant for another stack. Only what is certain is an error. The rest are hints.

mod checkout;
mod history;
mod inventory;
mod mentions;
mod repeats;
mod stack;
mod stale;

use std::path::Path;

use anyhow::Result;

use self::checkout::Checkout;
use self::inventory::{Item, Load, MEMORY_LINES, MEMORY_SIZE, Origin};
pub(crate) use self::stack::StackItem;
use super::readers::{self, Layout};
use super::{Scope, display, links};
use crate::base::text;
use crate::hosts::Host;
use crate::project::Project;

#[derive(Debug)]
pub(crate) struct LintReport {
    /// How many files were read. With none, nothing was checked.
    pub files: usize,
    pub costs: Vec<Cost>,
    /// The hints first.
    pub remarks: Vec<Remark>,
    /// The always-loaded items that belong to one stack.
    pub stack_items: Vec<StackItem>,
    /// What could not be read, each with the reason.
    pub unreadable: Vec<String>,
    /// Why git cannot show whether something that is missing was once there.
    pub history_gap: Option<&'static str>,
}

/// What one host sends with every request.
#[derive(Debug)]
pub(crate) struct Cost {
    pub host: Host,
    /// The largest first.
    pub items: Vec<ItemCost>,
    /// How many times it loads hookd's block.
    pub copies: usize,
}

#[derive(Debug)]
pub(crate) struct ItemCost {
    pub name: String,
    pub tokens: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// A hint, which fails nothing.
    Likely,
    Certain,
}

/// A finding or a hint.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Remark {
    pub certainty: Certainty,
    pub file: String,
    pub line: usize,
    pub rule: &'static str,
    pub message: String,
}

pub(crate) fn lint(project: &Project) -> Result<LintReport> {
    let checkout = Checkout::load(project)?;
    let layout = Layout::new(project, checkout.files());
    let inventory = inventory::collect(&layout);
    let items = &inventory.items;
    let stale = stale::find(items, &checkout)?;

    let mut remarks = stale.remarks;
    remarks.extend(items.iter().flat_map(cut_off));
    remarks.extend(items.iter().filter_map(cut_off_memory));
    remarks.extend(items.iter().filter_map(link_as_text));
    for link in &inventory.dangling {
        remarks.extend(dangling_link(&checkout, link)?);
    }
    remarks.extend(repeats::find(items));
    remarks.sort();
    let mut costs = Vec::new();
    for host in layout.hosts_in_use("") {
        let cost = cost(host, items);
        if cost.items.iter().any(|item| item.tokens > 0) {
            costs.push(cost);
        }
    }
    Ok(LintReport {
        files: items.len() + inventory.dangling.len(),
        costs,
        remarks,
        stack_items: stack::sort(items, &checkout),
        unreadable: inventory.unreadable,
        history_gap: stale.history_gap,
    })
}

fn cost(host: Host, items: &[Item]) -> Cost {
    let mut cost = Cost {
        host,
        items: Vec::new(),
        copies: 0,
    };
    for item in items {
        if !item.readers.contains(&host) || item.load == Load::OnDemand {
            continue;
        }
        cost.items.push(ItemCost {
            name: item.name.clone(),
            tokens: item.tokens(),
        });
        if item.load == Load::Whole && item.block.is_some() {
            cost.copies += 1;
        }
    }
    cost.items
        .sort_by_key(|item| std::cmp::Reverse(item.tokens));
    cost
}

fn cut_off(item: &Item) -> Vec<Remark> {
    let scope = match item.origin {
        Origin::Project => Scope::Project,
        Origin::User | Origin::Memory => Scope::User,
    };
    let mut remarks = Vec::new();
    for &host in &item.readers {
        if item.is_instructions
            && let Some(limit) = readers::size_limit(host, scope)
            && let Some(offset) = limit.cuts(&item.text)
        {
            let message = format!(
                "{} reads only the first {limit}, so it never sees this line or the rest",
                host.title()
            );
            let line = text::position(&item.text, offset).0 as usize;
            remarks.push(item.remark(Certainty::Certain, line, "size-limit", message));
        }
    }
    remarks
}

fn cut_off_memory(item: &Item) -> Option<Remark> {
    let loaded = item.loaded_text();
    if item.load != Load::Whole || loaded.len() >= item.text.trim_end().len() {
        return None;
    }
    let message = format!(
        "Claude Code loads only the first {MEMORY_LINES} lines or {MEMORY_SIZE} of its memory \
         index, so it never sees this line or the rest"
    );
    let line = loaded.lines().count() + 1;
    Some(item.remark(Certainty::Certain, line, "size-limit", message))
}

/// A link out of the project, or to what git ignores, may lead somewhere on another machine.
fn dangling_link(checkout: &Checkout, link: &Path) -> Result<Option<Remark>> {
    let project = checkout.project;
    let Some(target) = project.relative(&links::destination(link)) else {
        return Ok(None);
    };
    if checkout.has(&target) || !checkout.ignored(&[&target])?.is_empty() {
        return Ok(None);
    }
    Ok(Some(Remark {
        certainty: Certainty::Certain,
        file: display(project, link),
        line: 1,
        rule: "dead-link",
        message: format!("is a link to `{target}`, which does not exist"),
    }))
}

/// A hint, since the fault is in this clone and not in the repository.
fn link_as_text(item: &Item) -> Option<Remark> {
    let target = links::link_as_text(&item.path)?;
    let message = format!(
        "holds only the name `{target}`, as when git checks a link out as text, so an agent gets \
         no instructions from it"
    );
    Some(item.remark(Certainty::Likely, 1, "link-as-text", message))
}

impl Item {
    fn remark(
        &self,
        certainty: Certainty,
        line: usize,
        rule: &'static str,
        message: String,
    ) -> Remark {
        Remark {
            certainty,
            file: self.name.clone(),
            line,
            rule,
            message,
        }
    }
}
