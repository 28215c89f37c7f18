//! Contexts: the client's object, and the driver's, which everything made in it keeps alive.

use crate::{
    background::{self, FollowUps},
    device::Device,
    error::{Error, Result},
    event::Event,
    handle::{Handle, Ref},
    memory::{Horizon, Inboxes, Lanes, Pointers, Pool, Staging, Visits},
    plugin::{Foreign, Plugin},
    queue::{Flusher, NativeQueue, Queue},
    sync::{self, Mutex},
};
use pi_api::{plugin::*, *};
use std::{
    collections::HashMap,
    ops::Deref,
    ptr,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::*},
    },
    time::Duration,
};

/// Dereferences to its [`NativeContext`]. It owns memory, so it cannot be what memory refers to.
pub struct Context {
    pub pointers: Pointers,
    pub staging: Staging,
    pub lanes: Lanes,
    pub inboxes: Inboxes,
    pub pool: Arc<Pool>,
    /// Idle queues, for the copies that belong to no queue of the client's.
    spare_queues: Mutex<Vec<NativeQueue>>,
    pub native: Arc<NativeContext>,
}
handle_type!(Context, _pi_context, 2, PI_ERROR_INVALID_CONTEXT);

pub type LossCallback = Box<dyn Fn(&Error) + Send + Sync>;

pub struct NativeContext {
    pub device: Ref<Device>,
    pub plugin: &'static Plugin,
    handle: Foreign<_pi_plugin_context>,
    queues: Mutex<Vec<Handle<Queue>>>,
    pub flusher: Flusher,
    /// Outside code has the driver's context, so new queues do not batch.
    pub shared: AtomicBool,
    /// The name of each live kernel by the plugin's handle, for reporting a fault.
    pub kernel_names: Mutex<HashMap<usize, String>>,
    /// How many retired objects still wait for work to end.
    retiring: AtomicUsize,
    pub visits: Visits,
    loss: OnceLock<Error>,
    on_loss: Option<LossCallback>,
}

/// Dropped by the last queue to pass the point where its object was retired.
struct Retired<T> {
    object: Option<T>,
    context: Arc<NativeContext>,
}

impl<T> Drop for Retired<T> {
    fn drop(&mut self) {
        self.object = None;
        self.context.retiring.fetch_sub(1, Release);
    }
}

impl Context {
    pub fn new(device: Ref<Device>, on_loss: Option<LossCallback>) -> Result<Ref<Self>> {
        let mut handle = ptr::null_mut();
        // SAFETY: the index is one of the plugin's devices.
        let made = unsafe { invoke!(device.plugin, context_create(device.index, &mut handle)) };
        made.map_err(|error| error.about(&*device))?;
        Self::wrap(device, handle, false, on_loss)
    }

    pub fn import(device: Ref<Device>, native: pi_native_handle, own: bool) -> Result<Ref<Self>> {
        let mut handle = ptr::null_mut();
        // SAFETY: the client vouches for the driver's handle.
        unsafe {
            invoke!(
                device.plugin,
                context_import(device.index, native, own.into(), &mut handle)
            )
        }?;
        Self::wrap(device, handle, true, None)
    }

    fn wrap(
        device: Ref<Device>,
        handle: pi_plugin_context,
        shared: bool,
        on_loss: Option<LossCallback>,
    ) -> Result<Ref<Self>> {
        let native = Arc::new(NativeContext {
            plugin: device.plugin,
            device,
            handle: Foreign(handle),
            queues: Mutex::default(),
            flusher: Flusher::default(),
            shared: AtomicBool::new(shared),
            kernel_names: Mutex::default(),
            retiring: AtomicUsize::new(0),
            visits: Visits::default(),
            loss: OnceLock::new(),
            on_loss,
        });
        Ref::new(Self {
            pointers: Pointers::default(),
            staging: Staging::default(),
            lanes: Lanes::default(),
            inboxes: Inboxes::default(),
            pool: Pool::new(&native),
            spare_queues: Mutex::default(),
            native,
        })
    }

    pub fn export(&self) -> Result<pi_native_handle> {
        let mut native = 0;
        // SAFETY: the context is live.
        self.observe(unsafe {
            invoke!(
                self.plugin,
                context_export(self.plugin_handle(), &mut native)
            )
        })?;
        self.share();
        Ok(native)
    }

    /// Queue rule 5: ends batching on all queues, present and future.
    pub fn share(&self) {
        self.shared.store(true, SeqCst);
        self.queues()
            .iter()
            .for_each(|queue| queue.set_batching(false));
    }

    /// A queue that nothing else uses.
    pub fn borrow_queue(&self) -> Result<NativeQueue> {
        let spare = self.spare_queues.lock().pop();
        spare.map_or_else(|| NativeQueue::new(&self.native, false), Ok)
    }

    /// Keeps an idle queue, unless there are plenty.
    pub fn take_back_queue(&self, queue: NativeQueue) {
        let mut spare = self.spare_queues.lock();
        if spare.len() < 32 {
            spare.push(queue);
        }
    }

    /// Runs one command, and waits for it.
    pub fn run_now(&self, mut command: pi_plugin_command) -> Result<()> {
        let queue = self.borrow_queue()?;
        let outcome = queue.run_now(&mut command);
        self.take_back_queue(queue);
        outcome
    }

    pub fn expect_device(&self, device: &Ref<Device>) -> Result<()> {
        let (own, other) = (&*self.device, &**device);
        ensure!(
            self.device == *device,
            PI_ERROR_INVALID_DEVICE,
            "the context is for {own}, not {other}"
        );
        Ok(())
    }

    #[inline]
    pub fn expect_owner_of(&self, what: &str, owner: &Self) -> Result<()> {
        ensure!(
            ptr::eq(self, owner),
            PI_ERROR_INVALID_CONTEXT,
            "the {what} belongs to another context"
        );
        Ok(())
    }
}

impl Deref for Context {
    type Target = Arc<NativeContext>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.native
    }
}

impl NativeContext {
    pub fn plugin_handle(&self) -> pi_plugin_context {
        self.handle.0
    }

    pub fn add_queue(&self, queue: &Ref<Queue>) {
        let mut queues = self.queues.lock();
        // Pruning only when the list is full keeps the cost of a queue constant.
        let full = queues.len() == queues.capacity();
        let alive: Vec<_> = queues
            .iter()
            .filter(|_| full)
            .filter_map(|queue| queue.upgrade())
            .collect();
        if full {
            *queues = Vec::with_capacity(2 * alive.len() + 1);
            queues.extend(alive.iter().map(Ref::handle));
        }
        queues.push(queue.handle());
        drop(queues);
    }

    pub fn queues(&self) -> Vec<Ref<Queue>> {
        self.queues
            .lock()
            .iter()
            .filter_map(|queue| queue.upgrade())
            .collect()
    }

    /// Where the work enqueued so far ends on each busy queue. None if some has no position yet.
    pub fn horizon(&self) -> Option<Horizon> {
        let mut horizon = Horizon::new();
        for queue in self.queues() {
            let end = queue.settled_end()?;
            horizon.extend((!queue.has_completed(end)).then(|| (queue.handle(), end)));
        }
        (!self.visits.any()).then_some(horizon)
    }

    /// Drops `object` once all work enqueued in the context so far has ended (queue rule 6).
    pub fn retire<T: Send + Sync + 'static>(self: &Arc<Self>, object: T) {
        let mut busy = self.queues();
        busy.retain(|queue| queue.may_be_busy());
        if !busy.is_empty() || self.visits.any() {
            self.retiring.fetch_add(1, Relaxed);
            let retired = Arc::new(Retired {
                object: Some(object),
                context: self.clone(),
            });
            self.visits.outlast(&retired);
            busy.iter()
                .for_each(|queue| queue.keep_until_idle(retired.clone()));
        }
    }

    /// Gives retired objects their chance to go.
    pub fn await_retired(&self) {
        let is_done = || self.retiring.load(Acquire) == 0;
        if !is_done() {
            for queue in self.queues() {
                // An error loses the context, which the caller's next step reports.
                let _ = queue.finish_placed();
            }
            // Another thread may be in the middle of a free; one behind a user event may never come.
            sync::wait_until(Duration::from_secs(1), is_done);
        }
    }

    #[inline]
    pub fn expect_usable(&self) -> Result<()> {
        self.loss.get().map_or(Ok(()), |loss| Err(loss.clone()))
    }

    /// Passes on a plugin's result, losing the context if it says so.
    #[inline]
    pub fn observe<T>(self: &Arc<Self>, result: Result<T>) -> Result<T> {
        result.map_err(|error| {
            if error.code() == PI_ERROR_DEVICE_LOST {
                self.lose(error)
            } else {
                error
            }
        })
    }

    /// Queue rule 4: unfinished events fail, waiters wake, and later calls get the same text.
    #[cold]
    fn lose(self: &Arc<Self>, cause: Error) -> Error {
        let queues = self.queues();
        let in_flight: Vec<usize> = queues
            .iter()
            .flat_map(|queue| queue.kernels_in_flight())
            .collect();
        let known = self.kernel_names.lock();
        let mut names: Vec<_> = in_flight
            .iter()
            .filter_map(|kernel| Some(format!("`{}`", known.get(kernel)?)))
            .collect();
        drop(known);
        names.sort();
        names.dedup();
        let names = if names.is_empty() {
            "none".into()
        } else {
            names.join(", ")
        };
        let device = &*self.device;
        let loss = error!(
            cause.code(),
            "the context on {device} is lost: {cause}; kernels in flight: {names}"
        );
        if self.loss.set(loss.clone()).is_ok() {
            let context = self.clone();
            // The caller may hold a queue's lock.
            background::run(move || context.wake_all_after(&queues, loss));
        }
        self.loss.get().cloned().unwrap_or(cause)
    }

    fn wake_all_after(self: Arc<Self>, queues: &[Ref<Queue>], loss: Error) {
        let mut follow_ups = FollowUps::default();
        queues
            .iter()
            .for_each(|queue| queue.abandon(&loss, &mut follow_ups));
        for event in Ref::<Event>::all().filter(|event| event.queue().is_none()) {
            if Arc::ptr_eq(&event.context().native, &self) {
                event.fail(loss.clone(), false, &mut follow_ups);
            }
        }
        if self.on_loss.is_some() {
            background::call_client(move || self.on_loss.iter().for_each(|notify| notify(&loss)));
        }
    }
}

impl Drop for NativeContext {
    fn drop(&mut self) {
        // SAFETY: everything made in the context held it, and is gone.
        let _ = unsafe { invoke!(self.plugin, context_destroy(self.handle.0)) };
    }
}
