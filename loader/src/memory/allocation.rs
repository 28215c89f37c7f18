//! Allocations: part of a pool, or a slab of their own.

use super::{
    Place,
    pool::Lease,
    slab::{MIN_ALIGNMENT, Slab, exhaustion},
};
use crate::{
    context::{Context, NativeContext},
    error::Result,
    handle::Ref,
    queue::Queue,
};
use pi_api::*;
use std::sync::Arc;

/// Freed when dropped, so one that a command may use is given to [`Allocation::retire`].
pub struct Allocation {
    pub start: Place,
    pub(super) home: Home,
}

pub(super) enum Home {
    Pool(Lease),
    Own(#[expect(dead_code, reason = "only held")] Slab),
    /// The client's own memory.
    Registered(#[expect(dead_code, reason = "only held")] Slab),
}

#[derive(Clone, Copy)]
pub struct Request {
    /// A `pi_usm_type`, or `PI_MEM_TYPE_BUFFER`.
    pub kind: u32,
    /// Not 0.
    pub bytes: u64,
    /// 0, or a power of two.
    pub alignment: u64,
    pub pooled: bool,
    /// Whether the client will know it by its address.
    pub is_pointer: bool,
}

impl Request {
    pub fn new(kind: u32, bytes: u64) -> Self {
        Self {
            kind,
            bytes,
            alignment: 0,
            pooled: true,
            is_pointer: false,
        }
    }
}

impl Context {
    /// With `first_user`, the memory may still be in use by that queue's earlier commands.
    #[inline]
    pub fn allocate(
        &self,
        request: Request,
        first_user: Option<&Ref<Queue>>,
    ) -> Result<Allocation> {
        self.expect_usable()?;
        let (device, bytes) = (&*self.device, request.bytes);
        let limit = match request.kind {
            PI_MEM_TYPE_HOST => isize::MAX as u64,
            _ => device.max_allocation_bytes.min(isize::MAX as u64),
        };
        ensure!(
            bytes <= limit,
            exhaustion(request.kind),
            "{bytes} bytes is more than {device} allocates at once, {limit}"
        );
        let attempt = || match self.pool.size_for(&request, limit) {
            Some(size) => self
                .pool
                .take(&request, size, first_user)
                .map(|(start, lease)| Allocation {
                    start: start.aligned(request.alignment.max(MIN_ALIGNMENT), bytes),
                    home: Home::Pool(lease),
                }),
            None => {
                Slab::new(self, request.kind, bytes, request.alignment).map(|slab| Allocation {
                    start: slab.start,
                    home: Home::Own(slab),
                })
            }
        };
        self.with_relief(exhaustion(request.kind), attempt)
            .map_err(|error| error.about(format_args!("{bytes} bytes on {device}")))
    }

    /// Runs `attempt`, and if that fails with `exhausted`, again once all spare memory is back.
    #[inline]
    pub fn with_relief<T>(
        &self,
        exhausted: pi_result,
        attempt: impl Fn() -> Result<T>,
    ) -> Result<T> {
        match attempt() {
            Err(error) if error.code() == exhausted => {
                self.trim(0);
                let neighbours = Ref::<Self>::all().filter(|other| other.device == self.device);
                neighbours.for_each(|other| other.pool.trim(0));
                attempt()
            }
            outcome => outcome,
        }
    }

    /// Waits for what has been freed, and gives the driver back all but `keep` bytes of it.
    pub fn trim(&self, keep: u64) {
        if keep == 0 {
            self.staging.trim();
            self.lanes.trim();
            self.inboxes.trim();
        }
        if self.pool.has_queue_blocks() {
            // An error loses the context, which the caller's next step reports.
            self.queues()
                .iter()
                .for_each(|queue| _ = queue.finish_placed());
        }
        self.await_retired();
        self.pool.trim(keep);
    }
}

impl Allocation {
    /// Frees it once all work enqueued in the context so far has ended (queue rule 6).
    pub fn retire(mut self, context: &Arc<NativeContext>) {
        if let Home::Pool(lease) = &mut self.home {
            lease.note_freed();
            if lease.defer(|| context.horizon()) {
                return;
            }
        }
        context.retire(self);
    }
}
