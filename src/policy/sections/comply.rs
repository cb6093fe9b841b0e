//! The `[comply]` table.

use crate::policy::schema::Key;

pub const KEYS: &[Key] = &[];
