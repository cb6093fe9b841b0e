//! A hook's failure that still counts, and what it leads to.

use crate::outcome::Failure;
use crate::policy::Response;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Objection {
    pub hook: String,
    pub response: Response,
    pub failure: Failure,
}

impl Objection {
    /// Adds a hook's failure to a list that has one entry for each hook.
    pub(super) fn add_to(all: &mut Vec<Self>, hook: &str, response: Response, failure: &Failure) {
        let Some(known) = all.iter_mut().find(|known| known.hook == hook) else {
            return all.push(Self {
                hook: hook.to_owned(),
                response,
                failure: failure.clone(),
            });
        };
        let known = &mut known.failure;
        known.findings.extend_from_slice(&failure.findings);
        if !known.advice.contains(&failure.advice) {
            known.advice = format!("{}\n{}", known.advice, failure.advice);
        }
    }
}
