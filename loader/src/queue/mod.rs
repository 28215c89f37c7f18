//! Queues. `docs/queues.md` has the nine rules that this module keeps.
//!
//! A command is *parked* while it waits for something that the device cannot wait for. Then it is
//! *placed*: its records get the next positions in the queue's one stream. They may be *held* in a
//! batch during a burst, and are then *submitted* to the plugin, and at last *completed*.
//!
//! One lock, `Queue::state`, orders placing and submitting. Nobody waits for the device, or takes
//! another queue's lock, while holding it.

mod batch;
mod enqueue;
mod flusher;
mod in_flight;
#[cfg(test)]
mod interleavings;
mod interop;
mod native;
mod pacing;
mod parking;
mod series;
mod submit;
mod timeline;
mod waiting;

pub use batch::Batch;
pub use enqueue::{Command, Encoder, Order, Role};
pub use flusher::Flusher;
pub use interop::NativeEvent;
pub use native::{Mark, NativeQueue};

use crate::{
    context::Context,
    device::Device,
    diagnostics::trace,
    error::{Error, Result},
    event::Event,
    exit,
    handle::{Handle, Ref},
    memory::PointerCache,
    process::QUEUES_HELD,
    sync::{
        self, Mutex, MutexGuard,
        atomic::{AtomicBool, AtomicU64, Ordering::*},
    },
};
use pi_api::*;
use std::sync::Arc;

pub const PRIORITIES: pi_queue_properties =
    PI_EXT_ONEAPI_QUEUE_FLAG_PRIORITY_LOW | PI_EXT_ONEAPI_QUEUE_FLAG_PRIORITY_HIGH;

pub struct Queue {
    state: Mutex<State>,
    timeline: timeline::Timeline,
    parking: parking::Summary,
    attention: flusher::Attention,
    in_flight: in_flight::RecentKernels,
    /// After everything that holds its marks.
    native: NativeQueue,
    pub context: Ref<Context>,
    pub flags: pi_queue_properties,
    timed: bool,
    batching: AtomicBool,
    /// Outside code has the stream, and may have put work on it that we have not seen.
    exposed: AtomicBool,
    /// How many batches the plugin has refused a part of.
    refusals: AtomicU64,
}
handle_type!(
    Queue,
    _pi_queue,
    3,
    PI_ERROR_INVALID_QUEUE,
    released = Queue::wind_down
);

#[derive(Default)]
struct State {
    batch: Batch,
    pace: pacing::Pace,
    parked: parking::Parked,
    pointers: PointerCache,
    /// The last position that was given a mark for backpressure.
    checkpoint: u64,
    /// The last position whose command can take any time, and may be waiting for the host.
    last_open_ended: u64,
    /// The position of the latest mark, and its event, if only that event asked for it.
    marked_for: Option<(u64, Handle<Event>)>,
    /// A failure that no call has reported yet.
    unreported: Option<Error>,
}

impl Queue {
    /// Makes a queue, on the driver's stream if one is given, with whether we own it.
    pub fn new(
        context: Ref<Context>,
        flags: pi_queue_properties,
        stream: Option<(pi_native_handle, bool)>,
    ) -> Result<Ref<Self>> {
        context.expect_usable()?;
        let traced = trace::wants_device_work() && context.device.can(PI_CAPABILITY_PROFILING);
        let timed = traced || flags & PI_QUEUE_FLAG_PROFILING_ENABLE != 0;
        let native = match stream {
            Some((stream, own)) => NativeQueue::import(&context, stream, own, timed)?,
            None => NativeQueue::with_priority(&context, timed, flags & PRIORITIES)?,
        };
        Self::on(context, native, flags, timed, stream.is_some())
    }

    fn on(
        context: Ref<Context>,
        native: NativeQueue,
        flags: pi_queue_properties,
        timed: bool,
        exposed: bool,
    ) -> Result<Ref<Self>> {
        let queue = Ref::new(Self {
            state: Mutex::default(),
            timeline: Default::default(),
            parking: Default::default(),
            attention: Default::default(),
            in_flight: Default::default(),
            native,
            context,
            flags,
            timed,
            batching: AtomicBool::new(false),
            exposed: AtomicBool::new(exposed),
            refusals: AtomicU64::new(0),
        })?;
        // An export of the context either finds the queue listed, or is seen here.
        let state = queue.state.lock();
        queue.context.add_queue(&queue);
        let private = !exposed && !queue.context.shared.load(SeqCst);
        let wanted = private && flags & PI_EXT_QUEUE_FLAG_NO_BATCHING == 0;
        queue.batching.store(wanted && queue.could_batch(), Relaxed);
        drop(state);
        Ok(queue)
    }

    #[inline(always)]
    pub fn device(&self) -> &Device {
        &self.context.device
    }

    /// Changes whenever commands that were enqueued turn out never to run.
    pub fn refusals(&self) -> u64 {
        self.refusals.load(Relaxed)
    }

    pub fn is_timed(&self) -> bool {
        self.timed
    }

    fn could_batch(&self) -> bool {
        // Held work is flushed by a thread that spins, which needs a core of its own.
        self.device().can(PI_CAPABILITY_BATCHING) && sync::cores() > 1
    }

    #[inline(always)]
    pub fn is_batching(&self) -> bool {
        self.batching.load(Relaxed)
    }

    pub fn is_exposed(&self) -> bool {
        self.exposed.load(Relaxed)
    }

    pub fn set_batching(&self, on: bool) {
        let mut state = self.lock();
        self.batching.store(on && self.could_batch(), Relaxed);
        self.submit_or_remember(&mut state);
    }

    /// Queue rule 5: lends the stream. Inside a native command that changes nothing.
    pub fn export(&self) -> Result<pi_native_handle> {
        let stream = self.native.export()?;
        if !self.native.runs_client_work()? {
            self.exposed.store(true, Relaxed);
            self.set_batching(false);
        }
        Ok(stream)
    }

    /// Returns once all held commands are in the driver.
    pub fn flush(&self) -> Result<()> {
        let mut state = self.lock();
        self.report(&mut state)?;
        state.pace.end_burst();
        self.submit(&mut state)
    }

    /// Gives the context's loss or, once, a failure that came after its call had returned.
    #[inline(always)]
    fn report(&self, state: &mut State) -> Result<()> {
        self.context.expect_usable()?;
        state.unreported.take().map_or(
            Ok(()),
            |error| Err(error.about("an earlier command failed")),
        )
    }

    #[inline(always)]
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state
            .try_lock()
            .filter(|_| !exit::holds(QUEUES_HELD))
            .unwrap_or_else(|| self.lock_slowly())
    }

    #[cold]
    fn lock_slowly(&self) -> MutexGuard<'_, State> {
        loop {
            let state = self.lock_contended();
            if !exit::holds(QUEUES_HELD) {
                return state;
            }
            drop(state);
            exit::wait_while_held();
        }
    }

    /// Sleeping on the lock would cost more than the flush that usually holds it.
    fn lock_contended(&self) -> MutexGuard<'_, State> {
        let patience = if self.attention.is_given() { 50 } else { 0 };
        let retry = |_| {
            sync::pause();
            self.state.try_lock()
        };
        (0..patience)
            .find_map(retry)
            .unwrap_or_else(|| self.state.lock())
    }

    /// Keeps the queue alive until its work ends. The client may now destroy an imported stream as
    /// soon as that happens, so the last mark is made here.
    fn wind_down(queue: &Ref<Self>) {
        let mut follow_ups = Default::default();
        let mut state = queue.lock();
        queue.hold_until_idle(&mut state, Arc::new(queue.clone()), &mut follow_ups);
        queue.exposed.store(false, Relaxed);
        // A failure here is the context's loss, or a stream in capture, which the watcher outlasts.
        let _ = queue.mark_locked(&mut state, queue.timeline.placed());
        drop(state);
    }
}
