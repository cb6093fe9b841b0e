//! Running an agent headless.
