//! The plugin's queue and marks.

use crate::{
    context::{Context, NativeContext},
    error::Result,
    handle::Ref,
    plugin::{Foreign, Plugin},
    process::{self, CONDITIONS, ONE_NATIVE_FUNCTION},
};
use pi_api::{plugin::*, *};
use std::{
    cell::Cell,
    ptr,
    sync::{Arc, atomic::Ordering::Relaxed},
};

thread_local! {
    /// The queue whose native command this thread is running.
    static CLIENT_WORK: Cell<*const NativeQueue> = const { Cell::new(ptr::null()) };
}

pub struct NativeQueue {
    context: Arc<NativeContext>,
    pub(super) handle: Foreign<_pi_plugin_queue>,
    /// The context among whose spare queues it goes when dropped.
    pub(super) lender: Option<Ref<Context>>,
}

/// Whoever holds a mark also keeps its queue alive.
pub struct Mark {
    plugin: &'static Plugin,
    queue: Foreign<_pi_plugin_queue>,
    pub handle: Foreign<_pi_plugin_mark>,
}

fn flags(timed: bool) -> pi_queue_properties {
    if timed {
        PI_QUEUE_FLAG_PROFILING_ENABLE
    } else {
        0
    }
}

impl NativeQueue {
    pub fn new(context: &Arc<NativeContext>, timed: bool) -> Result<Self> {
        Self::with_priority(context, timed, 0)
    }

    pub fn with_priority(
        context: &Arc<NativeContext>,
        timed: bool,
        priority: pi_queue_properties,
    ) -> Result<Self> {
        let (flags, mut handle) = (flags(timed) | priority, ptr::null_mut());
        // SAFETY: the context is live.
        let made = unsafe {
            invoke!(
                context.plugin,
                queue_create(context.plugin_handle(), flags, &mut handle)
            )
        };
        context.observe(made).map(|()| Self {
            context: context.clone(),
            handle: Foreign(handle),
            lender: None,
        })
    }

    pub fn import(
        context: &Arc<NativeContext>,
        stream: pi_native_handle,
        own: bool,
        timed: bool,
    ) -> Result<Self> {
        let (owner, mut handle) = (context.plugin_handle(), ptr::null_mut());
        // SAFETY: the context is live, and the client vouches for the stream.
        let made = unsafe {
            invoke!(
                context.plugin,
                queue_import(owner, stream, own.into(), flags(timed), &mut handle)
            )
        };
        context.observe(made).map(|()| Self {
            context: context.clone(),
            handle: Foreign(handle),
            lender: None,
        })
    }

    pub fn export(&self) -> Result<pi_native_handle> {
        let mut stream = 0;
        // SAFETY: the queue is live.
        let exported = unsafe {
            invoke!(
                self.context.plugin,
                queue_export(self.handle.0, &mut stream)
            )
        };
        self.context.observe(exported).map(|()| stream)
    }

    /// Submits records, under the queue's lock. A failure comes with how many were accepted first.
    #[inline(always)]
    pub fn submit(
        &self,
        records: &mut [pi_plugin_command],
    ) -> Result<(), (usize, crate::error::Error)> {
        let (plugin, mut accepted) = (self.context.plugin, 0);
        let (first, count, stride) = (
            records.as_mut_ptr(),
            records.len(),
            size_of::<pi_plugin_command>(),
        );
        let submit = || {
            // SAFETY: what the records name is alive until they end, and the lock orders the calls.
            plugin
                .table
                .queue_submit
                .map_or(PI_ERROR_UNKNOWN, |submit| unsafe {
                    submit(self.handle.0, first, count, stride, &mut accepted)
                })
        };
        let result = self.context.observe(plugin.call_uncounted(submit));
        result.map_err(|error| (accepted.min(count - 1), error))
    }

    /// Submits one record, on a queue that nothing else uses, and so has no lock.
    fn submit_alone(&self, record: &mut pi_plugin_command) -> Result<()> {
        let mut submitted = Ok(());
        self.context
            .plugin
            .call(|| submitted = self.submit(std::slice::from_mut(record)))?;
        submitted.map_err(|(_, error)| error)
    }

    /// Submits one record, on a queue that nothing else uses, and gives its mark if it got one.
    pub fn start(&self, mut record: pi_plugin_command) -> Result<Option<Mark>> {
        record.flags = PI_PLUGIN_COMMAND_MARK;
        self.submit_alone(&mut record)?;
        Ok((!record.mark.is_null()).then(|| self.adopt(record.mark)))
    }

    /// Submits one record and waits for it, on a queue that nothing else uses.
    pub fn run_now(&self, record: &mut pi_plugin_command) -> Result<()> {
        self.submit_alone(record)?;
        self.wait(None, None).map(drop)
    }

    /// Whether `mark`, or all that is on the stream, was reached within `timeout` nanoseconds.
    pub fn wait(&self, mark: Option<&Mark>, timeout: Option<u64>) -> Result<bool> {
        if !self.context.plugin.is_async() {
            return Ok(true);
        }
        let mark = mark.map_or(ptr::null_mut(), |mark| mark.handle.0);
        let (timeout, mut reached) = (timeout.unwrap_or(PI_PLUGIN_FOREVER), PI_FALSE);
        // SAFETY: the queue and its mark are live.
        let waited = unsafe {
            invoke!(
                self.context.plugin,
                queue_wait(self.handle.0, mark, timeout, &mut reached)
            )
        };
        self.context.observe(waited).map(|()| reached != PI_FALSE)
    }

    /// Takes charge of a mark that the plugin put in a record.
    pub fn adopt(&self, mark: pi_plugin_mark) -> Mark {
        Mark {
            plugin: self.context.plugin,
            queue: Foreign(self.handle.0),
            handle: Foreign(mark),
        }
    }

    /// Runs a client's native function, during which the boundary refuses what would deadlock.
    pub fn run_client_work(&self, work: impl FnOnce()) {
        CONDITIONS.fetch_add(ONE_NATIVE_FUNCTION, Relaxed);
        CLIENT_WORK.set(self);
        work();
        CLIENT_WORK.set(ptr::null());
        CONDITIONS.fetch_sub(ONE_NATIVE_FUNCTION, Relaxed);
    }

    /// Whether this thread is inside any queue's native function.
    pub fn in_client_work() -> bool {
        process::has(!(ONE_NATIVE_FUNCTION - 1)) && !CLIENT_WORK.get().is_null()
    }

    /// Whether this thread is inside this queue's native function; an error inside another's.
    pub fn runs_client_work(&self) -> Result<bool> {
        let own = ptr::eq(CLIENT_WORK.get(), self);
        let allowed = own || !Self::in_client_work();
        ensure!(
            allowed,
            PI_ERROR_INVALID_OPERATION,
            "a native command may export only its own queue"
        );
        Ok(own)
    }
}

impl Drop for NativeQueue {
    fn drop(&mut self) {
        if let Some(lender) = self.lender.take() {
            return lender.take_back_queue(Self {
                context: self.context.clone(),
                handle: Foreign(self.handle.0),
                lender: None,
            });
        }
        // SAFETY: the queue's work has ended, and its marks are gone.
        let _ = unsafe {
            invoke!(
                self.context.plugin,
                queue_destroy(self.context.plugin_handle(), self.handle.0)
            )
        };
    }
}

impl Mark {
    /// When a reached, timed mark's command started and ended.
    pub fn times(&self) -> Result<(u64, u64)> {
        let (mut start, mut end) = (0, 0);
        // SAFETY: the queue and its mark are live.
        unsafe {
            invoke!(
                self.plugin,
                mark_times(self.queue.0, self.handle.0, &mut start, &mut end)
            )
        }?;
        Ok((start, end))
    }

    pub fn release(&mut self) {
        let mark = std::mem::replace(&mut self.handle.0, ptr::null_mut());
        if !mark.is_null() {
            // SAFETY: the queue is live, and nothing else has the mark.
            let _ = unsafe { invoke!(self.plugin, mark_release(self.queue.0, mark)) };
        }
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        self.release();
    }
}
