//! `libpi.so`: everything that is the same for every backend.
//!
//! `boundary` turns C arguments into checked values, `api` holds one function for each call, and
//! the other modules do the work. `docs/architecture.md` has the picture.

#[macro_use]
mod error;
#[macro_use]
mod handle;
#[macro_use]
mod plugin;

mod api;
mod background;
mod boundary;
mod command_buffer;
mod context;
mod device;
mod diagnostics;
mod event;
mod exit;
mod image;
mod interop;
mod kernel;
mod launch;
mod memory;
mod pack;
mod process;
mod program;
mod queue;
mod sync;
