//! The logic that the CUDA and HIP plugins share. A plugin implements [`Driver`], and exports
//! [`Gpu`] of it.

mod builtin;
mod clock;
mod context;
mod driver;
mod graph;
mod graph_cache;
mod image;
mod interop;
mod marks;
mod memory;
mod packing;
mod program;
mod queue;
mod recording;
mod signal;
mod textures;

pub use driver::*;
pub use interop::Sharing;
pub use packing::{Packing, Slot};
pub use textures::*;

use context::Context;
use marks::Mark;
use memory::Memory;
use pi_plugin_sdk::{api::*, *};
use pi_rtc::Compiler;
use program::{Kernel, Program};
use queue::Queue;
use recording::Recording;
use std::{
    ffi::CStr,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::Duration,
};

pub struct Gpu<D: Driver> {
    driver: D,
    compiler: OnceLock<Result<Compiler>>,
    peerings: Mutex<interop::Peerings<D>>,
}

/// A panic has already been reported as an error, and leaves nothing half done.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<D: Driver> Gpu<D> {
    fn compiler(&self) -> Result<&Compiler> {
        self.compiler
            .get_or_init(|| self.driver.find_compiler())
            .as_ref()
            .map_err(Error::clone)
    }
}

impl<D: Driver> Plugin for Gpu<D> {
    type Context = Arc<Context<D>>;
    type Memory = Memory<D>;
    type Program = Program<D>;
    type Kernel = Kernel<D>;
    type Queue = Queue<D>;
    type Mark = Mark;
    type Image = image::Image<D>;
    type Recording = Recording<D>;

    const ASYNC: bool = true;

    fn initialize() -> Result<Self> {
        Ok(Self {
            driver: D::open()?,
            compiler: OnceLock::new(),
            peerings: Mutex::default(),
        })
    }

    fn device_count(&self) -> u32 {
        self.driver.device_count()
    }

    fn describe_device(&self, device: u32) -> Result<DeviceDescription> {
        use plugin::*;
        let own = image::describe(&self.driver, device, self.driver.describe(device)?)?;
        let always = PI_CAPABILITY_DEVICE_POINTERS
            | PI_CAPABILITY_FOREIGN_POINTERS
            | PI_CAPABILITY_NATIVE_HANDLES
            | PI_CAPABILITY_DYNAMIC_LOCAL
            | PI_CAPABILITY_OCCUPANCY
            | PI_CAPABILITY_SOURCE
            | PI_CAPABILITY_BINARY
            | PI_CAPABILITY_PROGRAM_VARIABLES
            | PI_CAPABILITY_FREE_MEMORY;
        let commands = [
            PI_PLUGIN_COMMAND_MARKER,
            PI_PLUGIN_COMMAND_LAUNCH,
            PI_PLUGIN_COMMAND_COPY,
            PI_PLUGIN_COMMAND_COPY_RECT,
            PI_PLUGIN_COMMAND_FILL,
            PI_PLUGIN_COMMAND_WAIT,
        ];
        let (any_fill, max_fill_pattern) = match D::BUILTIN_KERNELS {
            Some(_) => (PI_PLUGIN_TRAIT_ANY_FILL, builtin::MAX_PATTERN as u32),
            None => (0, 4),
        };
        let has_graphs = own.capabilities & PI_CAPABILITY_BATCHING != 0;
        let replay = kinds(has_graphs.then_some(PI_PLUGIN_COMMAND_REPLAY).as_slice());
        Ok(DeviceDescription {
            device_type: PI_DEVICE_TYPE_GPU,
            capabilities: own.capabilities | always,
            traits: PI_PLUGIN_TRAIT_EARLY_HOST_ACCESS
                | PI_PLUGIN_TRAIT_BUFFERS_ARE_POINTERS
                | any_fill,
            command_kinds: own.command_kinds | kinds(&commands) | replay,
            argument_kinds: kinds(&[
                PI_ARGUMENT_VALUE,
                PI_ARGUMENT_POINTER,
                PI_ARGUMENT_BUFFER,
                PI_ARGUMENT_LOCAL,
                PI_ARGUMENT_SAMPLED_IMAGE,
            ]),
            max_fill_pattern,
            ..own
        })
    }

    fn query_device(&self, device: u32, query: pi_device_info) -> Result<Vec<u8>> {
        if query != PI_EXT_INTEL_DEVICE_INFO_FREE_MEMORY {
            return Err(Error::unsupported(&format!("device query {query:#x}")));
        }
        Ok(context::with_primary(&self.driver, device, D::free_memory)?
            .to_ne_bytes()
            .into())
    }

    fn identify_compiler(&self, _: u32) -> Result<&CStr> {
        self.compiler().map(Compiler::identity)
    }

    fn create_context(&'static self, device: u32) -> Result<Self::Context> {
        Context::primary(self, device)
    }

    unsafe fn import_context(
        &'static self,
        device: u32,
        native: usize,
        own: bool,
    ) -> Result<Self::Context> {
        Context::import(self, device, ContextHandle(native), own)
    }

    fn export_context(context: &Self::Context) -> Result<usize> {
        Ok(context.export().0)
    }

    fn allocate(
        context: &Self::Context,
        kind: MemoryKind,
        bytes: u64,
    ) -> Result<Allocation<Memory<D>>> {
        Memory::new(context, kind, bytes).map(|memory| Allocation {
            address: memory.address,
            memory,
        })
    }

    unsafe fn register(context: &Self::Context, address: u64, bytes: u64) -> Result<Memory<D>> {
        Memory::register(context, address, bytes)
    }

    fn describe_pointer(context: &Self::Context, address: u64) -> Result<Option<ForeignPointer>> {
        context.enter()?.describe_pointer(address)
    }

    fn supports_image(_: &Self::Context, _: &ImageShape) -> Result<bool> {
        Ok(true)
    }

    fn create_image(context: &Self::Context, shape: &ImageShape) -> Result<Self::Image> {
        image::Image::new(context, shape)
    }

    fn image_descriptor(image: &Self::Image) -> Option<&kernel::pi_image_descriptor> {
        Some(&image.descriptor)
    }

    fn load_program(context: &Self::Context, input: ProgramInput) -> Result<Program<D>> {
        Program::new(context, input)
    }

    fn program_binary(program: &Program<D>) -> Result<&[u8]> {
        program.binary()
    }

    fn kernel_names(program: &Program<D>) -> Result<&CStr> {
        program.kernel_names()
    }

    fn program_variable(program: &Program<D>, name: &CStr) -> Result<(u64, u64)> {
        program.variable(name)
    }

    fn create_kernel(
        _: &Self::Context,
        program: &Program<D>,
        name: &CStr,
    ) -> Result<(Kernel<D>, KernelDescription)> {
        program.kernel(name)
    }

    fn occupancy(kernel: &Kernel<D>, group_size: u32, local_bytes: u64) -> Result<u32> {
        kernel
            .context
            .enter()?
            .occupancy(kernel.function, group_size, local_bytes)
    }

    fn create_queue(context: &Self::Context, _: bool) -> Result<Queue<D>> {
        Queue::new(context)
    }

    unsafe fn import_queue(
        context: &Self::Context,
        native: usize,
        own: bool,
        _: bool,
    ) -> Result<Queue<D>> {
        Queue::import(context, Stream(native), own)
    }

    fn export_queue(queue: &Queue<D>) -> Result<usize> {
        Ok(queue.export().0)
    }

    fn submit(queue: &Queue<D>, batch: &mut Batch<Self>) -> Result<()> {
        queue.submit(batch)
    }

    fn wait(queue: &Queue<D>, mark: Option<&Mark>, timeout: Option<Duration>) -> Result<bool> {
        match mark {
            Some(mark) => queue.wait_for(mark, timeout),
            None => queue.synchronize().map(|()| true),
        }
    }

    fn record(context: &Self::Context, commands: &mut Batch<Self>) -> Result<Recording<D>> {
        Recording::new(context, commands)
    }

    fn update_recording(
        recording: &Recording<D>,
        index: usize,
        launch: &Launch<Self>,
    ) -> Result<()> {
        recording.update(index, launch)
    }

    fn release_mark(queue: &Queue<D>, mark: Mark) {
        queue.release(mark);
    }

    fn mark_times(queue: &Queue<D>, mark: &Mark) -> Result<(u64, u64)> {
        queue.context.clock.times(&*queue.context.enter()?, mark)
    }
}
