//! The commands that bring Wardsmith into use: `install`, `uninstall`, `audit` and `completions`.

#![cfg(test)]

mod audit;
mod completions;
mod install;
mod user;
