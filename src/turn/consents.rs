//! What the person has agreed to since the last stop, which the next one does not raise again.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::outcome::FindingId;
use crate::tree::Content;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Consents {
    /// Calls that were put to the person, or that they allowed, and that have not been heard to run.
    pub pending: Vec<PendingConsent>,
    /// With each one's hook.
    pub findings: BTreeSet<(String, FindingId)>,
    /// What the commands that they agreed to left in files.
    pub files: BTreeMap<String, Content>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PendingConsent {
    /// A digest of the call.
    pub call: String,
    pub findings: Vec<(String, FindingId)>,
    /// Whether the config as this call leaves it becomes the turn's own.
    pub may_lower_policy: bool,
}
