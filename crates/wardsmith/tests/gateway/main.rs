//! The real binary between a scripted client and a scripted server.

#![cfg(test)]
#![cfg(unix)]

mod approvals;
mod faults;
mod flows;
mod lasting;
mod pins;
mod protection;
mod protocol;
mod remote;
mod rig;
mod servers;
mod service;
mod state;
mod warrants;
