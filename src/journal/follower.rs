//! Reads a [`Log`] while others write to it, each line once, also when it fills and starts anew.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};

use serde::de::DeserializeOwned;

use super::log::Log;
use crate::base::files;

pub(crate) struct Follower {
    log: Log,
    has_read_full_files: bool,
    /// It stays open, so that its last lines can be read after it has been renamed.
    file: Option<BufReader<File>>,
    /// The start of a line whose end has not been written yet.
    line: Vec<u8>,
}

impl Follower {
    pub(super) fn new(log: Log) -> Self {
        Self {
            log,
            has_read_full_files: false,
            file: None,
            line: Vec::new(),
        }
    }

    /// Calls `visit` with each value that it has not given yet, and gives the number of lines that
    /// could not be read.
    pub(crate) fn read_new<T: DeserializeOwned>(
        &mut self,
        mut visit: impl FnMut(T),
    ) -> io::Result<usize> {
        let mut damaged = 0;
        if !self.has_read_full_files {
            damaged += self.log.read_full_files(&mut visit)?;
            self.has_read_full_files = true;
        }
        if self.has_started_anew()? {
            damaged += self.read_open_file(&mut visit)?;
            self.file = None;
            self.line.clear();
        }
        if self.file.is_none() {
            match File::open(&self.log.path) {
                Ok(file) => self.file = Some(BufReader::new(file)),
                Err(error) if files::is_absent(&error) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(damaged + self.read_open_file(&mut visit)?)
    }

    /// A log only grows, so one that is shorter than what has been read is another file.
    fn has_started_anew(&mut self) -> io::Result<bool> {
        let Some(file) = &mut self.file else {
            return Ok(false);
        };
        match self.log.path.metadata() {
            Ok(current) => Ok(current.len() < file.stream_position()?),
            Err(error) if files::is_absent(&error) => Ok(true),
            Err(error) => Err(error),
        }
    }

    fn read_open_file<T: DeserializeOwned>(
        &mut self,
        mut visit: impl FnMut(T),
    ) -> io::Result<usize> {
        let Some(file) = &mut self.file else {
            return Ok(0);
        };
        let mut damaged = 0;
        while file.read_until(b'\n', &mut self.line)? > 0 && self.line.ends_with(b"\n") {
            match serde_json::from_slice(&self.line) {
                Ok(value) => visit(value),
                Err(_) if self.line.trim_ascii().is_empty() => {}
                Err(_) => damaged += 1,
            }
            self.line.clear();
        }
        Ok(damaged)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::path::Path;

    use super::*;

    fn log(folder: &Path) -> Log {
        Log {
            path: folder.join("log.jsonl"),
            full: 60,
        }
    }

    fn news(follower: &mut Follower) -> Vec<u32> {
        let mut values = Vec::new();
        assert_eq!(follower.read_new(|value| values.push(value)).unwrap(), 0);
        values
    }

    #[test]
    fn each_line_comes_once_across_full_files() {
        let folder = tempfile::tempdir().unwrap();
        let writer = log(folder.path());
        let mut follower = Follower::new(log(folder.path()));
        let mut seen = news(&mut follower);
        for number in 100..300 {
            writer.append(&number).unwrap();
            if number % 3 == 2 {
                seen.extend(news(&mut follower));
            }
        }
        assert_eq!(seen, (100..300).collect::<Vec<u32>>());
    }

    #[test]
    fn half_a_line_waits_for_its_end() {
        let folder = tempfile::tempdir().unwrap();
        let mut file = File::create(log(folder.path()).path).unwrap();
        let mut follower = Follower::new(log(folder.path()));
        file.write_all(b"1\n2").unwrap();
        assert_eq!(news(&mut follower), [1]);
        file.write_all(b"3\n").unwrap();
        assert_eq!(news(&mut follower), [23]);
    }
}
