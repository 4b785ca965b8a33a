//! The submitter against a real driver.

mod common;
mod devices;
mod failures;
mod host_device;
mod memory;
mod outside;
mod pipelines;
mod renderings;
mod windows;
