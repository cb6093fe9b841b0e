//! Whether the rules were followed.
