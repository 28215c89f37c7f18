//! One open plugin: its table, and the gate that every call into it passes.

/// Calls a plugin's entry, which the caller's `unsafe` block vouches for, and gives a `Result`.
macro_rules! invoke {
    ($plugin:expr, $entry:ident($($argument:expr),*)) => {{
        let plugin: &$crate::plugin::Plugin = $plugin;
        match plugin.table.$entry {
            Some(entry) => plugin.call(|| entry($($argument),*)),
            None => Err(plugin.lacks(stringify!($entry))),
        }
    }};
}

pub mod discovery;
mod elf;
pub mod selection;
pub mod services;

use crate::{
    error::{Error, Result},
    exit,
    process::CALLS_HELD,
    sync,
};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use pi_api::{plugin::*, *};
use std::{
    ffi::{CStr, c_char},
    mem::offset_of,
    path::Path,
    sync::atomic::{AtomicU8, AtomicUsize, Ordering::*},
    time::Duration,
};

pub struct Plugin {
    pub name: String,
    pub table: pi_plugin,
    gate: AtomicU8,
    calls_inside: AtomicUsize,
}

const OPEN: u8 = 0;
/// Only the thread that is exiting may pass.
const CLOSING: u8 = 1;
const CLOSED: u8 = 2;

/// A plugin's handle, or a client's pointer, that any thread may pass on.
pub struct Foreign<T>(pub *mut T);

// SAFETY: the loader never reads through it, and plugins take any call on any thread.
unsafe impl<T> Send for Foreign<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Foreign<T> {}

impl<T> Foreign<T> {
    /// Unlike the field, this makes a closure capture the whole wrapper.
    pub fn get(&self) -> *mut T {
        self.0
    }
}

/// What an entry returns: a code, or nothing.
pub trait Returned {
    fn code(self) -> pi_result;
}

impl Returned for pi_result {
    fn code(self) -> pi_result {
        self
    }
}

impl Returned for () {
    fn code(self) -> pi_result {
        PI_SUCCESS
    }
}

/// A zeroed, size-prefixed struct for a plugin to fill.
///
/// # Safety
/// `T` is one of `pi_plugin.h`'s structs that start with their size.
pub unsafe fn blank<T>() -> T {
    // SAFETY: such structs hold only integers and pointers, and start with a `usize`.
    unsafe {
        let mut value: T = std::mem::zeroed();
        (&raw mut value).cast::<usize>().write(size_of::<T>());
        value
    }
}

/// # Safety
/// `text` is null or ends in NUL.
pub unsafe fn owned_text(text: *const c_char) -> String {
    // SAFETY: the caller's duty.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

impl Plugin {
    /// Loads a plugin's file, for ever, and gives its table.
    pub fn load(path: &Path) -> Result<*const pi_plugin> {
        elf::expect_whole(path)?;
        let unusable = |error: libloading::Error| Error::new(PI_ERROR_INVALID_PLATFORM, error);
        // SAFETY: plugins are trusted code. Binding now turns a missing symbol into an error.
        unsafe {
            let library = Library::open(Some(path), RTLD_NOW | RTLD_LOCAL).map_err(unusable)?;
            let library = std::mem::ManuallyDrop::new(library);
            let get = library.get::<unsafe extern "C" fn() -> *const pi_plugin>(b"piPluginGet");
            Ok(get.map_err(unusable)?())
        }
    }

    /// Checks a table's version and required entries.
    ///
    /// # Safety
    /// `table` is null, or readable for the size that it starts with.
    pub unsafe fn new(name: &str, table: *const pi_plugin) -> Result<&'static Self> {
        const BAD: pi_result = PI_ERROR_INVALID_PLATFORM;
        ensure!(!table.is_null(), BAD, "piPluginGet gave no table");
        // SAFETY: whole words within the stated size are copied over null entries.
        let table = unsafe {
            let words =
                table.cast::<usize>().read().min(size_of::<pi_plugin>()) / size_of::<usize>();
            let mut copy: pi_plugin = std::mem::zeroed();
            table
                .cast::<usize>()
                .copy_to_nonoverlapping((&raw mut copy).cast(), words);
            copy
        };
        let (size, major, minor) = (table.size, table.version_major, table.version_minor);
        ensure!(
            size >= offset_of!(pi_plugin, initialize),
            BAD,
            "its table has only {size} bytes"
        );
        ensure!(
            major == PI_VERSION_MAJOR,
            BAD,
            "it is for ABI {major}.{minor}, and this loader is {PI_VERSION_MAJOR}.{PI_VERSION_MINOR}; \
             install a plugin and a loader of the same major version"
        );
        macro_rules! require {
            ($($entry:ident)*) => {$(
                ensure!(table.$entry.is_some(), BAD, "its table lacks `{}`", stringify!($entry));
            )*};
        }
        require!(initialize device_describe context_create context_destroy memory_allocate memory_free);
        require!(program_load program_unload kernel_create kernel_destroy);
        require!(queue_create queue_destroy queue_submit);
        if table.queue_wait.is_some() {
            require!(mark_release);
        }
        let (gate, calls_inside) = (AtomicU8::new(OPEN), AtomicUsize::new(0));
        Ok(Box::leak(Box::new(Self {
            name: name.into(),
            table,
            gate,
            calls_inside,
        })))
    }

    /// Starts the driver, and counts its devices.
    pub fn initialize(&'static self) -> Result<u32> {
        let mut count = 0;
        // SAFETY: the services last for ever.
        unsafe { invoke!(self, initialize(&services::SERVICES, &mut count)) }?;
        exit::close_at_exit(self);
        Ok(count)
    }

    /// Whether work outlives `queue_submit`.
    #[inline(always)]
    pub fn is_async(&self) -> bool {
        self.table.queue_wait.is_some()
    }

    pub fn extension_function(&self, name: &CStr) -> Result<*mut std::ffi::c_void> {
        let mut function = std::ptr::null_mut();
        if let Some(find) = self.table.extension_function {
            // SAFETY: the name is a C string.
            self.call(|| function = unsafe { find(name.as_ptr()) })?;
        }
        let plugin = &self.name;
        ensure!(
            !function.is_null(),
            PI_ERROR_UNSUPPORTED_FEATURE,
            "plugin `{plugin}` has no extension function {name:?}"
        );
        Ok(function)
    }

    pub fn lacks(&self, entry: &str) -> Error {
        error!(
            PI_ERROR_UNSUPPORTED_FEATURE,
            "plugin `{}` has no `{entry}`", self.name
        )
    }

    /// Runs an entry, which exit waits for.
    #[inline(always)]
    pub fn call<R: Returned>(&self, entry: impl FnOnce() -> R) -> Result<()> {
        self.calls_inside.fetch_add(1, SeqCst);
        while exit::holds(CALLS_HELD) {
            self.calls_inside.fetch_sub(1, Release);
            exit::wait_while_held();
            self.calls_inside.fetch_add(1, SeqCst);
        }
        let result = self.call_uncounted(entry);
        self.calls_inside.fetch_sub(1, Release);
        result
    }

    /// Runs an entry under a queue's lock, which exit takes instead.
    #[inline(always)]
    pub fn call_uncounted<R: Returned>(&self, entry: impl FnOnce() -> R) -> Result<()> {
        let gate = self.gate.load(SeqCst);
        let open = gate == OPEN || gate == CLOSING && exit::is_exiting_thread();
        ensure!(open, PI_ERROR_UNINITIALIZED, "the process is exiting");
        match entry().code() {
            PI_SUCCESS => Ok(()),
            code => Err(services::take_error(code)),
        }
    }

    /// Turns other threads away, runs `last_work`, and then refuses every call.
    pub fn close(&self, deadline: u64, last_work: impl FnOnce()) {
        self.gate.store(CLOSING, SeqCst);
        last_work();
        self.await_calls(deadline);
        self.gate.store(CLOSED, SeqCst);
    }

    /// Gives other threads until `deadline` to leave the entries that they are in.
    pub fn await_calls(&self, deadline: u64) {
        while self.calls_inside.load(SeqCst) != 0 && sync::now() < deadline {
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}
