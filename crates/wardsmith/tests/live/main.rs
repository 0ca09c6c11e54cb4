//! Live runs of the real binary, against loopback servers that speak each provider's wire format and the /run contract.

#![cfg(test)]

mod agent;
mod attacks;
mod formats;
mod harden;
mod outside;
mod proposals;
mod providers;
mod recorded;
mod resume;
mod rig;
mod settings;
