//! The `[loop]` table.

use crate::policy::schema::Key;

pub const KEYS: &[Key] = &[];
