//! The one decision, gate by gate. Each refused call has an honest twin that passes.

#![cfg(test)]

mod arguments;
mod capability;
mod confidentiality;
mod definition;
mod grants;
mod integrity;
mod intent;
mod laws;
mod loading;
mod mandates;
mod origins;
mod other_routes;
mod places;
mod planted;
mod private_data;
mod proposals;
mod rules;
mod schemas;
mod sources;
mod state;
mod support;
mod taints;
