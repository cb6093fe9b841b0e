//! Finds the few items that could be what something has become, without looking at them all. This
//! is what keeps the comparison linear when thousands of tests or assertions change at once.

use std::collections::{BTreeSet, HashMap};

use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::ids::{Id, Ids};
use crate::check::weakening::model::test::Row;

/// How many candidates one search looks at. Among more, it takes those that share the rarest words
/// and values. A candidate that is missed can only make something look lost.
const MOST_CANDIDATES: usize = 24;

pub(super) struct Shortlist<T> {
    items: Vec<T>,
    ids: Vec<Ids>,
    /// The items that have not been taken.
    left: BTreeSet<usize>,
    by_id: HashMap<Id, BTreeSet<usize>>,
}

/// Something that is found by the words and values in it.
pub(super) trait Searchable: Copy {
    fn search_ids(self) -> Ids;
}

impl Searchable for &Assertion {
    fn search_ids(self) -> Ids {
        let mut ids = &self.words_and_values() | &self.operand_words();
        ids.extend(self.operands.iter().map(|operand| operand.key));
        ids.insert(self.key);
        ids
    }
}

impl Searchable for &Row {
    fn search_ids(self) -> Ids {
        self.words_and_values()
    }
}

impl<T: Searchable> FromIterator<T> for Shortlist<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items: Vec<T> = items.into_iter().collect();
        let ids: Vec<Ids> = items.iter().map(|item| item.search_ids()).collect();
        let mut by_id: HashMap<Id, BTreeSet<usize>> = HashMap::new();
        for (index, own) in ids.iter().enumerate() {
            for &id in own {
                by_id.entry(id).or_default().insert(index);
            }
        }
        let left = (0..items.len()).collect();
        Self {
            items,
            ids,
            left,
            by_id,
        }
    }
}

impl<T: Searchable> Shortlist<T> {
    pub(super) fn len(&self) -> usize {
        self.left.len()
    }

    /// In their first order.
    pub(super) fn remaining(&self) -> impl Iterator<Item = T> {
        self.left.iter().map(|&index| self.items[index])
    }

    /// The candidates for something, each with its index, in their first order.
    pub(super) fn near(&self, wanted: impl Searchable) -> Vec<(usize, T)> {
        let with_item = |&index: &usize| (index, self.items[index]);
        if self.left.len() <= MOST_CANDIDATES {
            return self.left.iter().map(with_item).collect();
        }
        let ids = wanted.search_ids();
        let mut lists: Vec<_> = ids.iter().filter_map(|id| self.by_id.get(id)).collect();
        lists.sort_by_key(|list| list.len());
        let mut found = BTreeSet::new();
        for &index in lists
            .into_iter()
            .flat_map(|list| list.iter().take(MOST_CANDIDATES))
        {
            found.insert(index);
            if found.len() == MOST_CANDIDATES {
                break;
            }
        }
        found.iter().map(with_item).collect()
    }

    pub(super) fn find(&self, wanted: impl Searchable, fits: impl Fn(T) -> bool) -> Option<T> {
        self.near(wanted)
            .into_iter()
            .map(|(_, item)| item)
            .find(|&item| fits(item))
    }

    /// [`Shortlist::find`], after which no search gives that item again.
    pub(super) fn take(&mut self, wanted: impl Searchable, fits: impl Fn(T) -> bool) -> Option<T> {
        let (index, item) = self
            .near(wanted)
            .into_iter()
            .find(|&(_, item)| fits(item))?;
        self.remove(index);
        Some(item)
    }

    /// [`Shortlist::take`], for the one that shares most with what is wanted. Of equals, the first.
    pub(super) fn take_nearest(
        &mut self,
        wanted: impl Searchable,
        fits: impl Fn(T) -> bool,
    ) -> Option<T> {
        let ids = wanted.search_ids();
        let fitting = self
            .near(wanted)
            .into_iter()
            .filter(|&(_, item)| fits(item));
        let shared = |index: usize| ids.intersection(&self.ids[index]).count();
        let (index, item) = fitting.rev().max_by_key(|&(index, _)| shared(index))?;
        self.remove(index);
        Some(item)
    }

    /// Whether the item was still there.
    pub(super) fn remove(&mut self, index: usize) -> bool {
        for id in std::mem::take(&mut self.ids[index]) {
            self.by_id.entry(id).or_default().remove(&index);
        }
        self.left.remove(&index)
    }

    /// How many words and values the nearest item shares with something.
    pub(super) fn best_overlap(&self, wanted: impl Searchable) -> usize {
        let ids = wanted.search_ids();
        let candidates = self.near(wanted).into_iter();
        let overlaps = candidates.map(|(index, _)| ids.intersection(&self.ids[index]).count());
        overlaps.max().unwrap_or(0)
    }
}
