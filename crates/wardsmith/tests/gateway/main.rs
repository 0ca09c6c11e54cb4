//! The real binary between a scripted client and a scripted server.

#![cfg(test)]
#![cfg(unix)]

mod approvals;
mod approvers;
mod chats;
mod faults;
mod flows;
mod lasting;
mod losses;
mod operations;
mod pins;
mod protection;
mod protocol;
mod remote;
mod rig;
mod rollout;
mod servers;
mod service;
mod state;
mod warrants;
