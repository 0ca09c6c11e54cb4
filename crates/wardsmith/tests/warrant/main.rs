//! The `warrant` commands and the issuer service, as a user runs them.

#![cfg(test)]

mod batch;
mod commands;
mod desk;
mod issuer;
mod replay;
