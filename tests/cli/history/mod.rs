//! Who changed what, what is still owed, and what undo gives back.

mod destruction;
mod kills;
mod model;
mod persons_work;
mod sessions;
mod undo;
mod unusual_git;
