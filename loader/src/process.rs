//! The process's environment, its `fork`, and the conditions that every call checks.

use std::{
    ffi::OsString,
    sync::{
        Once,
        atomic::{AtomicU32, Ordering::*},
    },
};

/// Reasons for a call to leave the fast path; 0 when there is none.
pub static CONDITIONS: AtomicU32 = AtomicU32::new(SETTINGS_UNREAD);
pub const SETTINGS_UNREAD: u32 = 1;
pub const FORKED: u32 = 2;
pub const EXITED: u32 = 4;
pub const TRACING: u32 = 8;
pub const CHECKING_LEAKS: u32 = 16;
/// Exit keeps other threads from taking a queue's lock.
pub const QUEUES_HELD: u32 = 32;
/// Exit keeps other threads from calling a plugin.
pub const CALLS_HELD: u32 = 64;
/// The bits from here up count the clients' native functions that are running.
pub const ONE_NATIVE_FUNCTION: u32 = 128;

#[inline]
pub fn has(condition: u32) -> bool {
    CONDITIONS.load(Relaxed) & condition != 0
}

/// An environment variable that is set and not empty. A setuid process has none.
pub fn setting(name: &str) -> Option<OsString> {
    // SAFETY: reads the process's auxiliary vector.
    let privileged = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    std::env::var_os(name).filter(|value| !privileged && !value.is_empty())
}

/// In bytes, a setting that is given in MiB.
pub fn size_setting(name: &str) -> Option<u64> {
    let mebibytes: u64 = setting(name)?.to_str()?.trim().parse().ok()?;
    Some(mebibytes.saturating_mul(1 << 20))
}

pub fn this_thread() -> usize {
    // SAFETY: has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// From now on the child of a `fork` is refused: it has none of our threads or the drivers'.
pub fn watch_for_fork() {
    extern "C" fn in_child() {
        CONDITIONS.fetch_or(FORKED, Relaxed);
    }
    static ONCE: Once = Once::new();
    // SAFETY: the handler only sets a flag, and this library is never unloaded.
    ONCE.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}
