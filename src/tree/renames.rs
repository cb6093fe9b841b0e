//! Telling that a new file is an old one under another name.

use std::collections::{HashMap, HashSet};

use xxhash_rust::xxh3::xxh3_64;

/// As for git: a file is the same one while half of its lines are.
const LEAST_SHARED_PERCENT: usize = 50;

/// The files that are gone, by their lines, so that a whole folder's move costs no more for each
/// file than one file's does.
#[derive(Default)]
pub(crate) struct RenameIndex {
    names: Vec<String>,
    line_counts: Vec<usize>,
    files_by_line: HashMap<u64, Vec<usize>>,
}

impl RenameIndex {
    pub(crate) fn add_gone(&mut self, name: &str, bytes: &[u8]) {
        let lines = distinct_lines(bytes);
        for line in &lines {
            let files = self.files_by_line.entry(*line).or_default();
            files.push(self.names.len());
        }
        self.line_counts.push(lines.len());
        self.names.push(name.to_owned());
    }

    /// The file that is most like this one, if any is like enough.
    pub(crate) fn former_name(&self, name: &str, bytes: &[u8]) -> Option<&str> {
        let lines = distinct_lines(bytes);
        let mut shared: HashMap<usize, usize> = HashMap::new();
        for line in &lines {
            for &file in self.files_by_line.get(line).into_iter().flatten() {
                *shared.entry(file).or_default() += 1;
            }
        }
        shared
            .into_iter()
            .map(|(file, count)| {
                let percent = count * 100 / lines.len().max(self.line_counts[file]);
                (percent, self.names[file].as_str())
            })
            .filter(|&(percent, _)| percent >= LEAST_SHARED_PERCENT)
            .max_by_key(|&(percent, former)| (percent, common_suffix(former, name), former))
            .map(|(_, former)| former)
    }
}

/// Whether so little stands in the place of `old` that it cannot be the same file.
pub(super) fn is_stub_for(old: &[u8], now: &[u8]) -> bool {
    distinct_lines(now).len() * 100 < distinct_lines(old).len() * LEAST_SHARED_PERCENT
}

/// Blank lines say nothing of a file, unless it has no others.
fn distinct_lines(bytes: &[u8]) -> HashSet<u64> {
    let mut lines: HashSet<u64> = bytes
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
        .map(xxh3_64)
        .collect();
    if lines.is_empty() {
        lines.insert(xxh3_64(b""));
    }
    lines
}

fn common_suffix(one: &str, other: &str) -> usize {
    let pairs = one.bytes().rev().zip(other.bytes().rev());
    pairs.take_while(|(one, other)| one == other).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_similar_file_wins_and_then_the_nearest_name() {
        let mut index = RenameIndex::default();
        index.add_gone("old/a/views.py", b"a\nb\nc\nd\n");
        index.add_gone("old/b/views.py", b"a\nb\nc\nd\n");
        index.add_gone("other.py", b"a\nb\nx\ny\n");
        let former = |name, text: &str| index.former_name(name, text.as_bytes());
        assert_eq!(
            former("new/a/views.py", "a\r\n  b\r\nc\r\nd"),
            Some("old/a/views.py")
        );
        assert_eq!(former("new.py", "a\nb\nx\nz\n"), Some("other.py"));
        assert_eq!(former("new.py", "a\np\nq\nr\n"), None);
    }
}
