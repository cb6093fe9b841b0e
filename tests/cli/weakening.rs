//! weakening
