//! The one decision, gate by gate. Each refused call has an honest twin that passes.

#![cfg(test)]

mod capability;
mod confidentiality;
mod definition;
mod integrity;
mod loading;
mod rules;
mod state;
mod support;
