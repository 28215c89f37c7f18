//! The calls that CUDA and HIP have in common.

use crate::Packing;
use pi_plugin_sdk::{
    DeviceDescription, Error, ForeignPointer, KernelDescription, MemoryKind, Result,
    api::pi_launch_attribute,
};
use pi_rtc::Compiler;
use std::{
    collections::{BTreeMap, HashMap},
    ffi::{CStr, c_void},
};

macro_rules! handles {
    ($($name:ident),*) => {$(
        /// The driver's handle, as an integer.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub usize);
    )*};
}
handles!(
    ContextHandle,
    Stream,
    Event,
    Module,
    Function,
    Graph,
    Node,
    Executable
);

/// What pi calls a launch, as the driver takes it.
pub struct KernelCall<'a> {
    pub function: Function,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    /// A pointer to each parameter's bytes.
    pub parameters: &'a [*const c_void],
    /// The block that those point into, for a kernel with a [`Packing`]. Otherwise empty.
    pub packed: &'a [u8],
}

/// One side of a copy of several rows.
#[derive(Clone, Copy)]
pub struct Pitched {
    pub address: u64,
    pub is_pageable: bool,
    /// Bytes between rows, and between slices.
    pub pitch: [u64; 2],
}

/// A kernel as its binary describes it, or why it cannot be launched.
pub type ListedKernel = Result<(KernelDescription, Packing)>;

/// A binary that has been checked, in the form that the driver reads.
/// It outlasts the module made from it.
#[derive(Default)]
pub struct Image {
    pub bytes: Vec<u8>,
    /// What to load in place of `bytes`, which clients are given.
    pub rewritten: Option<Vec<u8>>,
    /// Every kernel, by name, where the binary describes them and the driver does not.
    pub kernels: Option<BTreeMap<Vec<u8>, ListedKernel>>,
    /// Whether a kernel may print, which only the driver's own waits bring out.
    pub may_print: bool,
    /// Whether some kernel may be one that [`Driver::starts_early`].
    pub may_start_early: bool,
    /// The group size that a kernel requires, by its name, where the driver does not tell.
    pub required_sizes: HashMap<Vec<u8>, [u32; 3]>,
}

/// A thin layer over one driver: each method is a call or two, with its code turned into an error.
///
/// This crate passes only live handles that the same driver gave, and addresses that the loader has
/// checked, with their context current. A call that the driver lacks fails as unsupported.
#[allow(unused_variables)]
pub trait Driver: Sized + Send + Sync + 'static {
    /// Fails, saying what to install, if there is no driver or no device.
    fn open() -> Result<Self>;
    fn device_count(&self) -> u32;
    fn describe(&self, device: u32) -> Result<DeviceDescription>;
    fn find_compiler(&self) -> Result<Compiler>;
    /// The option that makes the compiler build for `architecture`.
    fn architecture_option(architecture: &str) -> String;
    /// Refuses a target in the client's options that the compiler must not be given.
    fn check_target(target: &str, architecture: &str) -> Result<()> {
        Ok(())
    }
    /// Checks a client's binary, whose length the driver will not be told.
    fn prepare_image(binary: &[u8], architecture: &str) -> Result<Image>;

    fn retain_primary_context(&self, device: u32) -> Result<ContextHandle>;
    fn release_primary_context(&self, device: u32);
    fn destroy_context(&self, context: ContextHandle);
    /// Null if there is none.
    fn current_context(&self) -> Result<ContextHandle>;
    fn set_current_context(&self, context: ContextHandle) -> Result<()>;
    fn is_current_device(&self, device: u32) -> Result<bool>;
    /// Sets this thread's stream-capture mode, `None` being relaxed, and gives the earlier one.
    fn exchange_capture_mode(&self, mode: Option<u32>) -> Option<u32>;

    fn free_memory(&self) -> Result<usize>;
    fn allocate(&self, kind: MemoryKind, bytes: u64) -> Result<u64>;
    fn free(&self, kind: MemoryKind, address: u64);
    /// Only for a driver that claims `PI_CAPABILITY_HOST_REGISTRATION`.
    fn register_host(&self, address: u64, bytes: u64) -> Result<()> {
        Err(Error::unsupported("registering host memory"))
    }
    fn unregister_host(&self, address: u64) {}
    fn describe_pointer(&self, address: u64) -> Result<Option<ForeignPointer>>;
    fn copy(&self, stream: Stream, to: u64, from: u64, bytes: u64) -> Result<()>;
    /// False, having done nothing, if the driver cannot take that shape.
    fn copy_pitched(
        &self,
        stream: Stream,
        to: Pitched,
        from: Pitched,
        extent: [u64; 3],
    ) -> Result<bool>;
    /// The pattern has 1, 2 or 4 bytes.
    fn fill(&self, stream: Stream, address: u64, pattern: &[u8], bytes: u64) -> Result<()>;
    fn prefetch(&self, stream: Stream, address: u64, bytes: u64, device: u32) -> Result<()>;
    /// None if the driver has no images.
    fn textures(&self) -> Option<&dyn crate::Textures> {
        None
    }

    /// A module with the kernels of `builtin.rs`, that loads on every device with no compiler.
    const BUILTIN_KERNELS: Option<fn(architecture: &str) -> Image> = None;
    /// What the driver says goes to the build log.
    fn load_module(&self, image: &Image) -> Result<Module>;
    fn unload_module(&self, module: Module);
    /// Not asked if the image lists its kernels.
    fn function_names(&self, module: Module) -> Result<Vec<String>> {
        Err(Error::unsupported("listing kernels"))
    }
    /// Finds a kernel, and lets it use all of the device's `local_bytes`. The image's description,
    /// if it has one, replaces this one.
    fn function(
        &self,
        module: Module,
        name: &CStr,
        local_bytes: u64,
    ) -> Result<(Function, KernelDescription)>;
    /// Whether a kernel waits by itself for the one before it, so that a graph may start it early.
    fn starts_early(&self, module: Module, name: &CStr) -> bool {
        false
    }
    fn variable(&self, module: Module, name: &CStr) -> Result<(u64, u64)>;
    fn occupancy(&self, function: Function, group_size: u32, shared_bytes: u64) -> Result<u32>;

    /// A stream that does not synchronise with stream 0.
    fn create_stream(&self) -> Result<Stream>;
    fn destroy_stream(&self, stream: Stream);
    fn stream_context(&self, stream: Stream) -> Result<ContextHandle>;
    fn is_capturing(&self, stream: Stream) -> Result<bool>;
    fn synchronize_stream(&self, stream: Stream) -> Result<()>;
    /// Has the stream write `value` to pinned memory, once its earlier work can be seen.
    fn write_value(&self, stream: Stream, address: u64, value: u64) -> Result<()> {
        Err(Error::unsupported("writing values"))
    }
    fn launch(
        &self,
        stream: Stream,
        call: &KernelCall,
        attributes: &[pi_launch_attribute],
    ) -> Result<()>;

    fn create_event(&self, timed: bool) -> Result<Event>;
    fn destroy_event(&self, event: Event);
    fn record_event(&self, stream: Stream, event: Event) -> Result<()>;
    fn wait_for_event(&self, stream: Stream, event: Event) -> Result<()>;
    fn query_event(&self, event: Event) -> Result<bool>;
    fn synchronize_event(&self, event: Event) -> Result<()>;
    /// Whether waiting for an event locks it, and asking about one breaks its stream's capture.
    fn has_fragile_events(&self) -> bool {
        false
    }
    /// Negative if `end` came first.
    fn elapsed_ms(&self, start: Event, end: Event) -> Result<f32>;

    // Only for a driver that claims `PI_CAPABILITY_BATCHING`.
    fn create_graph(&self) -> Result<Graph> {
        Err(no_graphs())
    }
    fn destroy_graph(&self, graph: Graph) {}
    fn add_kernel_node(
        &self,
        graph: Graph,
        after: Option<Node>,
        call: &KernelCall,
    ) -> Result<Node> {
        Err(no_graphs())
    }
    /// Makes a kernel's node follow another's, but start once that one's groups have all exited.
    fn add_early_edge(&self, graph: Graph, from: Node, to: Node) -> Result<()> {
        Err(no_graphs())
    }
    fn add_record_node(&self, graph: Graph, after: Node, event: Event) -> Result<Node> {
        Err(no_graphs())
    }
    fn instantiate(&self, graph: Graph) -> Result<Executable> {
        Err(no_graphs())
    }
    fn destroy_executable(&self, executable: Executable) {}
    fn rewrite_kernel_node(
        &self,
        executable: Executable,
        node: Node,
        call: &KernelCall,
    ) -> Result<()> {
        Err(no_graphs())
    }
    fn rewrite_record_node(&self, executable: Executable, node: Node, event: Event) -> Result<()> {
        Err(no_graphs())
    }
    fn launch_graph(&self, stream: Stream, executable: Executable) -> Result<()> {
        Err(no_graphs())
    }
}

fn no_graphs() -> Error {
    Error::unsupported("graphs")
}

/// Methods of [`Driver`] whose bodies call the driver's functions, which are the field named after
/// `self`.
#[macro_export]
macro_rules! calls {
    (with $this:ident.$functions:ident; $(fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        #[inline]
        fn $name(&$this, $($arg: $type),*) $(-> $result)? {
            #[allow(unused_variables)]
            let $functions = &$this.$functions;
            // SAFETY: this crate passes live handles and checked addresses.
            #[allow(clippy::macro_metavars_in_unsafe)]
            unsafe { $body }
        }
    )*};
}
