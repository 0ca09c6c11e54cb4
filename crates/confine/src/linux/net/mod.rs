//! The one way out of a confined program's network: a proxy, served from outside, to the hosts that were named.

mod hosts;
mod proxy;

pub(super) use hosts::Hosts;
pub(super) use proxy::Proxy;
