//! An append-only file of JSON lines that is safe under parallel writers and a kill in mid-write,
//! and bounded in size.
//!
//! A line goes out in one `write` to a file opened for appending, so lines never mix. A kill can
//! leave half a line: the next writer starts a new one, and readers count and skip what does not
//! parse.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::files;

/// How many full files are kept behind the current one.
const OLDER: usize = 3;

pub(crate) struct Log {
    /// `NAME.jsonl`. The older files are `NAME.1.jsonl` and so on.
    pub path: PathBuf,
    /// The size at which a file is full.
    pub full: u64,
}

impl Log {
    pub(crate) fn append(&self, value: &impl Serialize) -> io::Result<()> {
        let mut line = Vec::with_capacity(512);
        line.push(b'\n');
        serde_json::to_writer(&mut line, value)?;
        line.push(b'\n');
        // Not every file system that Windows mounts appends in one step, so writers take turns
        // there.
        let turn = cfg!(windows)
            .then(|| files::lock(&self.path.with_extension("lock")))
            .transpose()?;
        let mut file = files::open_private(&self.path, OpenOptions::new().read(true).append(true))?;
        let mut last = [b'\n'];
        let size = file.seek(SeekFrom::End(0))?;
        if size > 0 {
            file.seek(SeekFrom::Start(size - 1))?;
            file.read_exact(&mut last)?;
        }
        file.write_all(&line[usize::from(last == [b'\n'])..])?;
        drop((file, turn));
        if size >= self.full {
            self.rotate()
        } else {
            Ok(())
        }
    }

    /// Calls `visit` with each value, oldest first, and gives the number of lines that could not be
    /// read.
    pub(crate) fn read<T: DeserializeOwned>(&self, visit: impl FnMut(T)) -> io::Result<usize> {
        self.read_down_to(0, visit)
    }

    /// Like [`Log::read`], without the file that is still written to.
    pub(super) fn read_full_files<T: DeserializeOwned>(
        &self,
        visit: impl FnMut(T),
    ) -> io::Result<usize> {
        self.read_down_to(1, visit)
    }

    fn read_down_to<T: DeserializeOwned>(
        &self,
        least_age: usize,
        mut visit: impl FnMut(T),
    ) -> io::Result<usize> {
        let mut line = Vec::new();
        let mut damaged = 0;
        for age in (least_age..=OLDER).rev() {
            let mut file = match File::open(self.aged(age)) {
                Ok(file) => BufReader::with_capacity(64 << 10, file),
                Err(error) if files::is_absent(&error) => continue,
                Err(error) => return Err(error),
            };
            while file.read_until(b'\n', &mut line)? > 0 {
                match serde_json::from_slice(&line) {
                    Ok(value) => visit(value),
                    Err(_) => damaged += usize::from(!line.trim_ascii().is_empty()),
                }
                line.clear();
            }
        }
        Ok(damaged)
    }

    fn rotate(&self) -> io::Result<()> {
        let Some(_lock) = files::try_lock(&self.path.with_extension("lock"))? else {
            return Ok(());
        };
        // Another writer may have moved it away already. The line is written either way.
        if self.path.metadata().is_ok_and(|now| now.len() >= self.full) {
            // The current file goes first: Windows may refuse while it is open, and the older ones
            // must then stay put.
            let spare = self.path.with_extension("full");
            if std::fs::rename(&self.path, &spare).is_err() {
                return Ok(());
            }
            for age in (1..OLDER).rev().filter(|&age| self.aged(age).exists()) {
                fs_err::rename(self.aged(age), self.aged(age + 1))?;
            }
            fs_err::rename(spare, self.aged(1))?;
        }
        Ok(())
    }

    fn aged(&self, age: usize) -> PathBuf {
        if age == 0 {
            self.path.clone()
        } else {
            self.path.with_extension(format!("{age}.jsonl"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all(log: &Log) -> (Vec<[u32; 1]>, usize) {
        let mut values = Vec::new();
        let damaged = log.read(|value| values.push(value)).unwrap();
        (values, damaged)
    }

    #[test]
    fn half_a_line_costs_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log {
            path: folder.path().join("log.jsonl"),
            full: 1000,
        };
        std::fs::write(&log.path, "[1]\n[2").unwrap();
        log.append(&[3]).unwrap();
        assert_eq!(all(&log), (vec![[1], [3]], 1));
    }

    #[test]
    fn the_oldest_lines_go_when_it_is_full() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log {
            path: folder.path().join("log.jsonl"),
            full: 60,
        };
        (100..300).for_each(|number| log.append(&[number]).unwrap());
        let (values, _) = all(&log);
        assert!((33..=44).contains(&values.len()), "{values:?}");
        assert!(values.is_sorted(), "{values:?}");
        assert!(values.last() == Some(&[299]), "{values:?}");
    }

    #[test]
    fn parallel_writers_lose_nothing_even_as_it_rotates() {
        let folder = tempfile::tempdir().unwrap();
        let log = &Log {
            path: folder.path().join("log.jsonl"),
            full: 2000,
        };
        std::thread::scope(|scope| {
            for writer in 0..8 {
                scope.spawn(move || {
                    (0..100).for_each(|number| log.append(&[writer * 100 + number]).unwrap())
                });
            }
        });
        let (values, damaged) = all(log);
        assert_eq!(values.len(), 800);
        assert_eq!(damaged, 0);
    }
}
