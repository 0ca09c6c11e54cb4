//! Signed authority for one task, which can only narrow.
