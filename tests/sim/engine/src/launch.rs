//! Kernel launches. The limits on their shapes are a vendor's, so the fronts check those.

use std::{ffi::c_void, slice, sync::Arc};

use crate::{
    Result, Status,
    context::Context,
    module::Function,
    objects::Handle,
    status,
    stream::{Stream, Work},
    violation,
};

/// How many work-items a launch has, and what they share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub cluster: [u32; 3],
    pub dynamic_local_bytes: u32,
    /// Whether all groups run at once.
    pub cooperative: bool,
}

/// A launch. Its arguments are one pointer each in `arguments`, or else packed in `packed`.
#[repr(C)]
pub struct Launch {
    pub function: Handle,
    pub shape: Shape,
    pub arguments: *const *const c_void,
    pub packed: *const c_void,
    pub packed_bytes: usize,
}

/// A launch with its own copy of the arguments.
pub(crate) struct Prepared {
    pub function: Arc<Function>,
    shape: Shape,
    arguments: Vec<u8>,
}

impl Launch {
    /// # Safety
    /// As for `sim_launch`.
    pub(crate) unsafe fn prepare(&self) -> Result<Arc<Prepared>> {
        let function = Function::usable(self.function)?;
        let parameters = function.parameters();
        let total = parameters.last().map_or(0, |last| last.end);
        let mut arguments = vec![0; total];
        let is_packed = self.arguments.is_null();
        if !is_packed && !self.packed.is_null() {
            return Err(violation!(
                InvalidValue,
                "the arguments are given in two ways"
            ));
        }
        if is_packed && !(total..=total.next_multiple_of(16)).contains(&self.packed_bytes) {
            let given = self.packed_bytes;
            return Err(violation!(
                InvalidValue,
                "{given} bytes of arguments, not {total}"
            ));
        }
        for (index, place) in parameters.iter().enumerate() {
            let value = match is_packed {
                true => self.packed.wrapping_byte_add(place.start),
                // SAFETY: the caller's duty.
                false => unsafe { *self.arguments.add(index) },
            };
            if value.is_null() {
                return Err(violation!(InvalidValue, "argument {index} is missing"));
            }
            // SAFETY: the caller's duty.
            let value = unsafe { slice::from_raw_parts(value.cast(), place.len()) };
            arguments[place.clone()].copy_from_slice(value);
        }
        Ok(Arc::new(Prepared {
            function,
            shape: self.shape,
            arguments,
        }))
    }
}

impl Prepared {
    pub fn expect_runnable_in(&self, context: &Context) -> Result {
        self.function.expect_runnable_in(context)
    }

    pub fn work(self: &Arc<Self>) -> Work {
        let launch = self.clone();
        Work::run(move || launch.function.run(&launch.shape, &launch.arguments))
    }
}

/// Enqueues a launch, copying its arguments.
///
/// # Safety
/// The launch points to a value for each of its function's parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sim_launch(context: Handle, stream: Handle, launch: &Launch) -> Status {
    status(|| {
        let stream = Stream::of_current(context, stream)?;
        // SAFETY: the caller's duty.
        let launch = unsafe { launch.prepare() }?;
        launch.expect_runnable_in(&stream.context)?;
        stream.enqueue(launch.work())
    })
}
