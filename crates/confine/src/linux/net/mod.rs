//! The one way out of a confined program's network: a proxy, served from outside, to the hosts that were named.

mod hosts;
mod proxy;

pub use hosts::Hosts;
pub use proxy::Proxy;
