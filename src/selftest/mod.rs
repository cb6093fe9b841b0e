//! Proof that each hook works, through the registered command.
