//! A resident ESLint, which spares each edit the seconds that loading a config and a TypeScript
//! program take.
//!
//! The worker is only ever a quicker way to ESLint's answer: whatever goes wrong with it, the
//! caller gets `None` and runs ESLint directly. Each config has a worker of its own, since plugins
//! keep the first config that they meet.

mod registry;
mod wire;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::registry::WorkerRecord;
pub(crate) use self::registry::stop_workers;
use crate::base::env;
use crate::tool::locate::Installed;

/// A new worker is never stale, so more than one retry takes another hookd replacing it in between.
const ATTEMPTS: usize = 3;

/// The ESLint that is wanted.
pub(crate) struct Worker<'a> {
    pub eslint: &'a Installed,
    /// Where it runs.
    pub folder: PathBuf,
    /// For the constructor of ESLint's class.
    pub options: serde_json::Value,
    pub variables: Vec<(&'static str, &'static str)>,
}

/// A text to lint under a file's name. Jobs are done in order, and TypeScript is left believing the
/// last.
#[derive(Clone, Serialize)]
pub(crate) struct Job {
    pub file: PathBuf,
    pub text: String,
}

#[derive(Serialize)]
struct Request<'a> {
    password: &'a str,
    jobs: &'a [Job],
    options: &'a serde_json::Value,
    /// Digests, by name. A config may read any variable, and the worker tells whether one that was
    /// read has changed.
    environment: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply<T> {
    Results(Vec<T>),
    Stale(serde::de::IgnoredAny),
}

impl Worker<'_> {
    /// ESLint's result for each job, if the worker gives them by `deadline`.
    pub(crate) fn lint<T: DeserializeOwned>(
        &self,
        jobs: &[Job],
        deadline: Instant,
    ) -> Option<Vec<T>> {
        for _ in 0..ATTEMPTS {
            let (record, connection) = registry::reach(self, deadline).ok()?;
            let line = self.request(&record, jobs).and_then(|request| {
                wire::exchange(connection, &record.greeting, request, deadline)
            });
            match line.as_deref().map(serde_json::from_str) {
                Ok(Ok(Reply::Results(results))) if results.len() == jobs.len() => {
                    return Some(results);
                }
                Ok(Ok(Reply::Stale(_))) => registry::dismiss(&record).ok()?,
                _ => {
                    // Were it to stay, the next edit would only find it in the same state and
                    // dismiss it then.
                    let _ = registry::dismiss(&record);
                    return None;
                }
            }
        }
        None
    }

    /// Has a worker load all that `job` needs, and does not wait for it. One that is running has done so.
    pub(crate) fn warm(&self, job: Job, deadline: Instant) -> io::Result<()> {
        if registry::running(self)?.is_some() {
            return Ok(());
        }
        let (record, connection) = registry::reach(self, deadline)?;
        wire::send(
            connection,
            &record.greeting,
            self.request(&record, &[job])?,
            deadline,
        )
    }

    fn request(&self, record: &WorkerRecord, jobs: &[Job]) -> io::Result<Vec<u8>> {
        let names = env::names().filter_map(|name| name.into_string().ok());
        let environment = names
            .filter_map(|name| env::get(&name).map(|value| (name, crate::base::digest::of(value))))
            .collect();
        Ok(serde_json::to_vec(&Request {
            password: &record.password,
            jobs,
            options: &self.options,
            environment,
        })?)
    }
}
