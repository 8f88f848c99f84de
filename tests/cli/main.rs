//! The binary, driven from outside. Most of these need Docker; only a few need
//! package registries once the images are built.

mod adding;
mod agents;
mod auditing;
mod bad_input;
mod bluffing;
mod catalogue;
mod composing;
mod enconda;
mod engine_proxy;
mod fairness;
mod formats;
mod gate;
mod guarding;
mod harbor;
mod harness;
mod injecting;
mod installing;
mod manual;
mod mock_model;
mod mock_upstream;
mod mutators;
mod odd_input;
mod ordeal;
mod pipeline;
mod preserving;
mod privacy;
mod proving;
mod publishing;
mod sandbox;
mod schemas;
mod scoring;
mod sharding;
mod shipped;
mod stored;
mod surviving;
