//! The warrant library, through its public interface.

#![cfg(test)]

mod approvals;
mod budgets;
mod cache;
mod chains;
mod grant;
mod law;
mod receipts;
mod revocation;
mod slow;
mod support;
mod templates;
mod wire;
