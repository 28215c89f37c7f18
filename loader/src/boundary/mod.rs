//! The C stubs, one for each call that `pi-api` lists. Pointers and panics stop here.
//!
//! A stub turns each group of its parameters into the type that the function of the same name in
//! `api` asks for.

mod answer;
mod command_buffers;
mod convert;
mod images;
mod packs;
mod show;

pub use answer::Answer;
pub use command_buffers::{LaunchChanges, SyncPoints};
pub use convert::{ClientLaunch, Kept, Listing, Out, Properties, Rectangles, Unread};

use crate::{
    api,
    diagnostics::{self, trace},
    error::{self, Error, Result},
    exit,
    process::{self, CONDITIONS, EXITED, FORKED, TRACING},
    queue::NativeQueue,
    sync,
};
use convert::FromC;
use pi_api::*;
use show::Show;
use std::{
    any::Any,
    ffi::{c_char, c_void},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::Ordering::Relaxed,
};

/// What an `api` function gives on success: nothing, or a code that is not this call's own failure.
trait Success {
    fn code(self) -> pi_result;
}

impl Success for () {
    fn code(self) -> pi_result {
        PI_SUCCESS
    }
}

impl Success for pi_result {
    fn code(self) -> pi_result {
        self
    }
}

macro_rules! stubs {
    ($($(#[$doc:meta])* fn $name:ident($($($arg:ident: $type:ty),+);*);)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(non_snake_case, clippy::too_many_arguments)]
        unsafe extern "C" fn $name($($($arg: $type),+),*) -> pi_result {
            #[inline(always)]
            unsafe fn run($($($arg: $type),+),*) -> Result<pi_result> {
                // SAFETY: the client's pointers are as `pi.h` asks.
                Ok(api::$name($(unsafe { FromC::from_c(($($arg,)+), &[$(stringify!($arg)),+]) }?),*)?.code())
            }
            let unusual = CONDITIONS.load(Relaxed) != 0;
            let admitted = if unusual { guard(|| admit(stringify!($name))) } else { Ok(None) };
            let result = admitted.and_then(|traced_since| {
                // SAFETY: as above.
                let result = guard(move || unsafe { run($($($arg),+),*) });
                if let Some(began) = traced_since {
                    let succeeded = result.is_ok();
                    // SAFETY: as above.
                    let show = move || unsafe {
                        let mut shown = vec![$($((stringify!($arg), $arg.show(succeeded))),+),*];
                        if succeeded {
                            diagnostics::arguments::expand(&mut shown, &[$($(&$arg),+),*]);
                        }
                        shown
                    };
                    record(stringify!($name), show, began, &result);
                }
                result
            });
            result.unwrap_or_else(|error| fail(stringify!($name), error))
        }
    )*};
}
pi_api::for_each_call!(stubs);

#[inline(always)]
fn guard<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(from_panic(&*panic)))
}

#[cold]
#[inline(never)]
fn record(
    name: &str,
    show: impl FnOnce() -> Vec<(&'static str, String)>,
    began: u64,
    result: &Result<pi_result>,
) {
    // A call that has taken effect must not fail because its trace did.
    let _ = catch_unwind(AssertUnwindSafe(|| {
        trace::call(name, &show(), began, result)
    }));
}

/// Decides whether a call may run in an unusual state, and gives the time if it is to be traced.
#[cold]
fn admit(name: &str) -> Result<Option<u64>> {
    let reads_errors = matches!(name, "piPluginGetLastError" | "piextResultGetName");
    if process::has(FORKED) {
        ensure!(
            reads_errors,
            PI_ERROR_UNINITIALIZED,
            "this process is the child of a fork, and devices do not survive one; exec first, or fork before the first call"
        );
        return Ok(None);
    }
    diagnostics::read_settings();
    exit::note_client_call();
    let releases =
        name.ends_with("Release") || name.ends_with("ReleaseCommand") || name == "piextUSMFree";
    ensure!(
        !process::has(EXITED) || releases || reads_errors,
        PI_ERROR_UNINITIALIZED,
        "the process is exiting"
    );
    let only_asks =
        name.contains("Get") && name != "piextContextGetNativeHandle" || name.ends_with("Retain");
    ensure!(
        only_asks || !NativeQueue::in_client_work(),
        PI_ERROR_INVALID_OPERATION,
        "a native command's function may only make queries"
    );
    Ok(process::has(TRACING).then(sync::now))
}

#[cold]
fn fail(name: &str, error: Error) -> pi_result {
    let error = error.about(name);
    error::set_latest(&error);
    if error.code() == PI_ERROR_UNINITIALIZED {
        exit::await_end();
    }
    error.code()
}

#[cold]
fn from_panic(panic: &(dyn Any + Send)) -> Error {
    let text = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied());
    error!(
        PI_ERROR_UNKNOWN,
        "a fault in pi; please report it: {}",
        text.unwrap_or("a panic")
    )
}
