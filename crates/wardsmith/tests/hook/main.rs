//! `hook`, `doctor`, and `install` for hooks: the real program, one process for each event. No command is run.

#![cfg(test)]
#![cfg(unix)]

mod agent;
mod confinement;
mod conversations;
mod doctor;
mod faults;
mod hosts;
mod install;
mod policies;
#[path = "../adoption/user.rs"]
mod user;
