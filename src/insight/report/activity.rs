//! What the journal says beyond the diagnosis: what was blocked, and how long hookd took.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::base::clock;
use crate::event::Moment;
use crate::journal::{Act, Held, Record};
use crate::outcome::Verdict;

#[derive(Default)]
pub(crate) struct Activity {
    /// When the first event came, in RFC 3339.
    pub since: Option<String>,
    /// By hook and rule.
    blocks: BTreeMap<(String, String), Block>,
    /// How many events were blocked. One may have had several reasons.
    pub blocked: u64,
    pub all: Times,
    pub by_occasion: BTreeMap<(Moment, &'static str), Times>,
    pub by_hook: BTreeMap<String, Times>,
}

#[derive(Default)]
pub(crate) struct Block {
    pub count: u64,
    /// What was done about the latest, such as "denied".
    pub deed: &'static str,
    /// Its command or file.
    pub subject: Option<String>,
    /// Milliseconds since the epoch.
    pub time: Option<u64>,
}

/// Milliseconds.
#[derive(Default)]
pub(crate) struct Times(Vec<f64>);

impl Activity {
    pub(crate) fn add(&mut self, record: &Record) {
        self.since.get_or_insert_with(|| record.ts.clone());
        self.all.0.push(record.ms);
        let (moment, name) = occasion(record);
        self.by_occasion
            .entry((moment, name))
            .or_default()
            .0
            .push(record.ms);
        for check in record
            .checks
            .iter()
            .filter(|check| check.outcome != Verdict::Skipped)
        {
            self.by_hook
                .entry(check.hook.clone())
                .or_default()
                .0
                .push(check.ms);
        }
        let deed = match (record.decision, moment) {
            (Some(Held::Asked), _) => "put to you",
            (Some(Held::Blocked), Moment::Stop) => "refused \"done\"",
            (Some(Held::Blocked), Moment::AfterTool) => "sent back",
            (Some(Held::Blocked), _) => "denied",
            _ => return,
        };
        self.blocked += 1;
        let file = record
            .paths
            .first()
            .filter(|_| moment != Moment::Stop)
            .map(|touched| &touched.path);
        for check in record
            .checks
            .iter()
            .filter(|check| check.outcome == Verdict::Fail && check.detail.is_none())
        {
            let rule = check.rules.first().cloned().unwrap_or_default();
            let block = self.blocks.entry((check.hook.clone(), rule)).or_default();
            let subject = record.command.as_ref().or(file).cloned();
            *block = Block {
                count: block.count + 1,
                deed,
                subject,
                time: clock::parse(&record.ts),
            };
        }
    }

    /// Each hook and rule that blocked something, the most frequent first.
    pub(crate) fn blocks(&self) -> Vec<(&str, &str, &Block)> {
        let mut blocks: Vec<_> = self
            .blocks
            .iter()
            .map(|((hook, rule), block)| (hook.as_str(), rule.as_str(), block))
            .collect();
        blocks.sort_by_key(|(.., block)| Reverse(block.count));
        blocks
    }
}

fn occasion(record: &Record) -> (Moment, &'static str) {
    match (record.event, record.action) {
        (Moment::SessionStart, _) => (Moment::SessionStart, "Session start"),
        (Moment::Prompt, _) => (Moment::Prompt, "Prompt"),
        (Moment::BeforeTool, _) => (Moment::BeforeTool, "Before a tool"),
        (Moment::AfterTool | Moment::AfterFailedTool, Some(Act::Edit)) => {
            (Moment::AfterTool, "After an edit")
        }
        (Moment::AfterTool | Moment::AfterFailedTool, _) => (Moment::AfterTool, "After a command"),
        (Moment::Stop | Moment::SubagentStop, _) => (Moment::Stop, "Stop"),
        (Moment::SettingsChange | Moment::Other, _) => (Moment::Other, "Other"),
    }
}

impl Times {
    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    /// The least time that `percent` of them stay within.
    pub(crate) fn percentile(&self, percent: usize) -> Option<f64> {
        let rank = (self.0.len() * percent).div_ceil(100).checked_sub(1)?;
        Some(
            *self
                .0
                .clone()
                .select_nth_unstable_by(rank, f64::total_cmp)
                .1,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let times = Times((1..=20).rev().map(f64::from).collect());
        assert_eq!(
            [50, 95, 100].map(|percent| times.percentile(percent)),
            [Some(10.0), Some(19.0), Some(20.0)]
        );
        assert_eq!(Times::default().percentile(50), None);
    }
}
