//! The warrant library, through its public interface.

#![cfg(test)]

mod approvals;
mod budgets;
mod cache;
mod chains;
mod delegation;
mod grant;
mod law;
mod narrowing;
mod operators;
mod receipts;
mod revocation;
mod slow;
mod support;
mod templates;
mod wire;
