//! Real programs under `wardsmith confine`, against dummy keys and listeners that each test sets up.
//!
//! What must fail when confined is also run unconfined, where it must succeed. Root runs each test twice, the second
//! time as an ordinary user.

#![cfg(test)]
#![cfg(target_os = "linux")]

mod files;
mod git;
mod network;
mod planted;
mod process;
mod rig;
mod servers;
