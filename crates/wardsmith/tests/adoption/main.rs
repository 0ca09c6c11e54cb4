//! The commands that bring a gateway into use: `install`, `uninstall` and `audit`.

#![cfg(test)]

mod audit;
mod install;
mod user;
