//! Locks, atomics and time for everything that a queue touches.
//!
//! In unit tests these are shuttle's, which explores their interleavings, so such code runs only
//! inside `shuttle::check_*`. Statics, and code that no queue calls, use `std::sync`.

#[cfg(test)]
use shuttle::sync as inner;
#[cfg(not(test))]
use std::sync as inner;
use std::{
    sync::{PoisonError, TryLockError},
    time::Duration,
};

pub use inner::{MutexGuard, atomic};

/// A lock that a panic does not poison: the boundary has already reported it.
#[derive(Default)]
pub struct Mutex<T>(inner::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(inner::Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }
}

#[derive(Default)]
pub struct Condvar(inner::Condvar);

impl Condvar {
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        self.0.wait(guard).unwrap_or_else(PoisonError::into_inner)
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// Takes a static's lock, poisoned or not.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Nanoseconds on `CLOCK_MONOTONIC`.
#[cfg(not(test))]
#[inline]
pub fn now() -> u64 {
    let mut now = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `now` is writable, and this clock always exists.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// Lets about a microsecond pass without giving up the core.
#[cfg(not(test))]
pub fn pause() {
    let until = now() + 1_000;
    while now() < until {
        (0..8).for_each(|_| std::hint::spin_loop());
    }
}

/// Keeps the core until `condition` holds, or `patience` nanoseconds are over.
pub fn spin_until(patience: u64, mut condition: impl FnMut() -> bool) {
    let deadline = now() + patience;
    while !condition() && now() < deadline {
        if cfg!(test) {
            pause();
        }
    }
}

/// Polls until `condition` holds, or `patience` is over.
pub fn wait_until(patience: Duration, mut condition: impl FnMut() -> bool) {
    let deadline = now() + patience.as_nanos() as u64;
    while !condition() && now() < deadline {
        if cfg!(test) {
            pause();
        } else {
            std::thread::sleep(Duration::from_micros(20));
        }
    }
}

/// How many threads the process may run at once, by its affinity and its control group.
#[cfg(not(test))]
pub fn cores() -> usize {
    static CORES: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

#[cfg(test)]
pub fn cores() -> usize {
    2
}

#[cfg(test)]
thread_local!(static TEST_CLOCK: std::cell::Cell<u64> = const { std::cell::Cell::new(1) });

/// In tests time passes only in `pause`, so that a schedule can be replayed.
#[cfg(test)]
pub fn now() -> u64 {
    TEST_CLOCK.get()
}

#[cfg(test)]
pub fn pause() {
    use shuttle::rand::Rng;
    let long = shuttle::rand::thread_rng().gen_ratio(1, 16);
    TEST_CLOCK.set(now() + if long { 500_000 } else { 1_000 });
    shuttle::thread::yield_now();
}
