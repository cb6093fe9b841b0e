//! loops

use crate::measure::Case;

pub const CASES: &[Case] = &[];
