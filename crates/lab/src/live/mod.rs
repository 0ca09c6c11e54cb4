//! The live red team: real models attack a real agent, and the policy hardens over rounds.

pub mod agent;
