//! Keeps the process's other threads, and unfinished work, out of drivers that `exit` takes apart.
//!
//! Each plugin is closed just before the handlers that its driver registered when it started. But
//! drivers and their tools register more at any time, and those run earlier, among the client's own.
//! So exit begins by settling: work ends, and other threads are held. A client's handler may need
//! them, so they are let go when it shows itself, and exit settles again before the next handler.

use crate::{
    handle::Ref,
    plugin::Plugin,
    process::{CALLS_HELD, CONDITIONS, EXITED, FORKED, QUEUES_HELD, has, this_thread},
    queue::Queue,
    sync,
};
use std::{
    sync::{
        Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, AtomicUsize, Ordering::*},
    },
    time::Duration,
};

/// How long exit waits for the devices, and for other threads to leave a driver.
const PATIENCE_NS: u64 = 2_000_000_000;
/// A handler that takes longer than this is taken to be waiting for a held thread.
const LONGEST_HOLD: Duration = Duration::from_secs(1);

static EXITING_THREAD: AtomicUsize = AtomicUsize::new(0);
static BEGAN: AtomicU64 = AtomicU64::new(0);
/// The open plugins; exit handlers run in the reverse of this order.
static OPEN: Mutex<Vec<&'static Plugin>> = Mutex::new(Vec::new());
/// Locked while exit settles, and while the hold changes.
static HOLD: Mutex<Hold> = Mutex::new(Hold {
    patience_left: PATIENCE_NS,
    round: 0,
});
static LET_GO: Condvar = Condvar::new();

struct Hold {
    patience_left: u64,
    /// How often threads have been let go.
    round: u64,
}

pub fn is_exiting_thread() -> bool {
    EXITING_THREAD.load(Relaxed) == this_thread()
}

/// Stops using `plugin` at exit, before the handlers that its driver has just registered run.
pub fn close_at_exit(plugin: &'static Plugin) {
    extern "C" fn close_latest() {
        if !begin() {
            return;
        }
        let Some(plugin) = sync::lock(&OPEN).pop() else {
            return;
        };
        let deadline = sync::now() + PATIENCE_NS;
        plugin.close(deadline, || settle_queues(Some(plugin), deadline));
        if sync::lock(&OPEN).is_empty() {
            CONDITIONS.fetch_or(EXITED, Relaxed);
            let_go(sync::lock(&HOLD));
        }
    }
    sync::lock(&OPEN).push(plugin);
    // SAFETY: this library is never unloaded.
    unsafe { libc::atexit(close_latest) };
    settle_before_all_handlers();
}

/// Settles before the handlers that a driver's compiler has just registered run: some drivers
/// compile on their own threads, when a kernel is launched.
pub fn settle_at_exit() {
    // A compiler registers its handlers during its first few uses.
    static REGISTERED: AtomicU64 = AtomicU64::new(0);
    if REGISTERED.fetch_add(1, Relaxed) < 64 {
        // SAFETY: this library is never unloaded.
        unsafe { libc::atexit(settle) };
    }
    settle_before_all_handlers();
}

/// Only the exiting thread's destructors run before every handler, and the main thread's run at no
/// other time.
fn settle_before_all_handlers() {
    struct Settler;
    impl Drop for Settler {
        fn drop(&mut self) {
            settle();
        }
    }
    thread_local!(static SETTLER: Settler = const { Settler });
    // SAFETY: neither has preconditions.
    if unsafe { libc::gettid() == libc::getpid() } {
        let _ = SETTLER.try_with(|_| ());
    }
}

/// Notes that one of our exit handlers has begun. False in the child of a `fork`, where none may.
fn begin() -> bool {
    EXITING_THREAD.store(this_thread(), Relaxed);
    BEGAN.store(sync::now(), Relaxed);
    !has(FORKED)
}

extern "C" fn settle() {
    if !begin() || has(EXITED) {
        return;
    }
    let mut hold = sync::lock(&HOLD);
    // Queues come first, so that no thread is held with a queue's lock.
    if CONDITIONS.fetch_or(QUEUES_HELD, SeqCst) & QUEUES_HELD != 0 {
        return;
    }
    let deadline = sync::now() + hold.patience_left;
    settle_queues(None, deadline);
    CONDITIONS.fetch_or(CALLS_HELD, SeqCst);
    let plugins = sync::lock(&OPEN).clone();
    for plugin in plugins {
        plugin.await_calls(deadline);
    }
    hold.patience_left = deadline.saturating_sub(sync::now());
}

fn settle_queues(only: Option<&Plugin>, deadline: u64) {
    for queue in Ref::<Queue>::all() {
        if only.is_none_or(|plugin| std::ptr::eq(plugin, queue.device().plugin)) {
            queue.settle(deadline);
        }
    }
    crate::diagnostics::trace::await_device_work();
}

/// Whether this thread must `wait_while_held` before it does what `condition` holds back.
#[inline(always)]
pub fn holds(condition: u32) -> bool {
    CONDITIONS.load(SeqCst) & condition != 0 && !is_exiting_thread()
}

#[cold]
pub fn wait_while_held() {
    let hold = sync::lock(&HOLD);
    let round = hold.round;
    let goes_on = |hold: &mut Hold| has(QUEUES_HELD) && hold.round == round;
    let waited = LET_GO.wait_timeout_while(hold, LONGEST_HOLD, goes_on);
    let (hold, wait) = waited.unwrap_or_else(PoisonError::into_inner);
    if wait.timed_out() {
        let_go(hold);
    }
}

/// A call on the exiting thread comes from a client's handler, whose work may need other threads.
pub fn note_client_call() {
    if has(CALLS_HELD) && is_exiting_thread() {
        let_go(sync::lock(&HOLD));
    }
}

fn let_go(mut hold: MutexGuard<Hold>) {
    if CONDITIONS.fetch_and(!(QUEUES_HELD | CALLS_HELD), SeqCst) & QUEUES_HELD != 0 {
        // SAFETY: this library is never unloaded. A handler registered during exit is the next one.
        unsafe { libc::atexit(settle) };
        hold.round += 1;
        LET_GO.notify_all();
    }
}

/// Keeps a thread whose call was refused because another is exiting. The process is usually gone
/// before this returns, so the thread never reacts to the error by calling `exit` a second time.
pub fn await_end() {
    while !has(FORKED) && !is_exiting_thread() {
        match BEGAN.load(Relaxed) {
            0 => break,
            began if sync::now() > began + 2 * PATIENCE_NS => break,
            _ => std::thread::sleep(Duration::from_millis(50)),
        }
    }
}
