//! Allocations, buffers and pointers, and the commands that move bytes between them.

mod allocation;
mod between;
mod buffer;
mod fill;
mod heap;
mod interop;
mod pageable;
mod place;
mod pointers;
mod pool;
mod readback;
mod rectangle;
mod slab;
mod staging;
mod transfer;
mod visits;

pub use allocation::{Allocation, Request};
pub use between::Side;
pub use buffer::Buffer;
pub use fill::Fill;
pub use pageable::Lanes;
pub use place::Place;
pub use pointers::{PointerCache, PointerId, Pointers};
pub use pool::{Horizon, Pool};
pub use readback::Inboxes;
pub use rectangle::{Layout, Rectangle};
pub use staging::Staging;
pub use transfer::{Blocking, Transfer};
pub use visits::Visits;
