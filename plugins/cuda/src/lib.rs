//! The plugin for NVIDIA GPUs: CUDA's own calls, under the logic in `pi-gpu`.

#[macro_use]
mod driver;
mod device;
mod image;
mod interop;
mod memory;
mod program;
mod queue;

use ::pi_program::native::early_start;
use cudarc::driver::sys::*;
use pi_gpu::*;
use pi_plugin_sdk::{
    DeviceDescription, Error, ForeignPointer, KernelDescription, MemoryKind, Result,
    api::pi_launch_attribute,
};
use pi_rtc::{Compiler, NVRTC};
use std::ffi::{CStr, CString, c_int};

pi_plugin_sdk::export_plugin!(Gpu<Cuda>, Interop);

pub struct Cuda {
    cu: driver::Functions,
    /// 1000 × major + 10 × minor.
    version: u32,
    devices: Vec<CUdevice>,
}

const RELAXED_CAPTURE: u32 = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as u32;

// Destroying fails only in a context that is already lost, so those codes are not looked at.
impl Driver for Cuda {
    fn open() -> Result<Self> {
        Self::start()
    }

    fn device_count(&self) -> u32 {
        self.devices.len() as u32
    }

    fn describe(&self, device: u32) -> Result<DeviceDescription> {
        self.describe_device(device)
    }

    fn find_compiler(&self) -> Result<Compiler> {
        // A driver loads cubins of its own major version and earlier ones.
        let mut newest = self.version / 1000;
        for device in 0..self.device_count() {
            // NVRTC 13 builds for nothing older.
            if self.compute_capability(device)? < (7, 5) {
                newest = newest.min(12);
            }
        }
        Compiler::find(&NVRTC, newest)
    }

    fn architecture_option(architecture: &str) -> String {
        format!("--gpu-architecture={architecture}")
    }

    fn prepare_image(binary: &[u8], architecture: &str) -> Result<Image> {
        program::prepare(binary, architecture)
    }

    fn allocate(&self, kind: MemoryKind, bytes: u64) -> Result<u64> {
        self.allocate_memory(kind, bytes as usize)
    }

    fn describe_pointer(&self, address: u64) -> Result<Option<ForeignPointer>> {
        self.look_up(address)
    }

    fn textures(&self) -> Option<&dyn Textures> {
        self.has_textures().then_some(self)
    }

    const BUILTIN_KERNELS: Option<fn(&str) -> Image> = Some(program::builtin_kernels);

    fn load_module(&self, image: &Image) -> Result<Module> {
        self.load(image).map(|module| Module(module as _))
    }

    fn starts_early(&self, module: Module, name: &CStr) -> bool {
        let marker = CString::new([early_start::MARKER.as_bytes(), name.to_bytes()].concat());
        self.cu.cuGraphAddDependencies_v2.is_some()
            && marker.is_ok_and(|marker| self.variable(module, &marker).is_ok())
    }

    calls! {
        with self.cu;

        fn retain_primary_context(device: u32) -> Result<ContextHandle> {
            cu_get!(cu, cuDevicePrimaryCtxRetain(self.device(device))).map(|context| ContextHandle(context as _))
        }
        fn release_primary_context(device: u32) {
            (cu.cuDevicePrimaryCtxRelease_v2)(self.device(device));
        }
        fn destroy_context(context: ContextHandle) {
            (cu.cuCtxDestroy_v2)(context.0 as _);
        }
        fn current_context() -> Result<ContextHandle> {
            cu_get!(cu, cuCtxGetCurrent()).map(|context| ContextHandle(context as _))
        }
        fn set_current_context(context: ContextHandle) -> Result<()> {
            cu!(cu, cuCtxSetCurrent(context.0 as _))
        }
        fn is_current_device(device: u32) -> Result<bool> {
            Ok(cu_get!(cu, cuCtxGetDevice())? == self.device(device))
        }
        fn exchange_capture_mode(mode: Option<u32>) -> Option<u32> {
            let mut mode = mode.unwrap_or(RELAXED_CAPTURE);
            ((cu.cuThreadExchangeStreamCaptureMode)(&mut mode) == 0 && mode != RELAXED_CAPTURE).then_some(mode)
        }

        fn free_memory() -> Result<usize> {
            cu_get!(cu, cuMemGetInfo_v2(&mut 0))
        }
        fn free(kind: MemoryKind, address: u64) {
            match kind {
                MemoryKind::Host => (cu.cuMemFreeHost)(address as _),
                _ => (cu.cuMemFree_v2)(address),
            };
        }
        fn register_host(address: u64, bytes: u64) -> Result<()> {
            let flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
            cu!(cu, cuMemHostRegister_v2?(address as _, bytes as usize, flags))
        }
        fn unregister_host(address: u64) {
            cu.cuMemHostUnregister.map(|unregister| unregister(address as _));
        }
        fn copy(stream: Stream, to: u64, from: u64, bytes: u64) -> Result<()> {
            cu!(cu, cuMemcpyAsync(to, from, bytes as usize, stream.0 as _))
        }
        fn copy_pitched(stream: Stream, to: Pitched, from: Pitched, extent: [u64; 3]) -> Result<bool> {
            let Some(copy) = memory::pitched_copy(to, from, extent) else { return Ok(false) };
            cu!(cu, cuMemcpy3DAsync_v2(&copy, stream.0 as _); unless CUDA_ERROR_INVALID_VALUE)
        }
        fn fill(stream: Stream, address: u64, pattern: &[u8], bytes: u64) -> Result<()> {
            let (count, stream) = (bytes as usize / pattern.len(), stream.0 as _);
            match *pattern {
                [a] => cu!(cu, cuMemsetD8Async(address, a, count, stream)),
                [a, b] => cu!(cu, cuMemsetD16Async(address, u16::from_le_bytes([a, b]), count, stream)),
                [a, b, c, d] => cu!(cu, cuMemsetD32Async(address, u32::from_le_bytes([a, b, c, d]), count, stream)),
                _ => Err(Error::unsupported("that size of pattern")),
            }
        }
        fn prefetch(stream: Stream, address: u64, bytes: u64, device: u32) -> Result<()> {
            cu!(cu, cuMemPrefetchAsync?(address, bytes as usize, self.device(device), stream.0 as _))
        }

        fn unload_module(module: Module) {
            (cu.cuModuleUnload)(module.0 as _);
        }
        fn function_names(module: Module) -> Result<Vec<String>> {
            self.names_in(module.0 as _)
        }
        fn function(module: Module, name: &CStr, local_bytes: u64) -> Result<(Function, KernelDescription)> {
            let function = cu_get!(cu, cuModuleGetFunction(module.0 as _, name.as_ptr()))?;
            Ok((Function(function as _), self.describe_function(function, local_bytes)?))
        }
        fn variable(module: Module, name: &CStr) -> Result<(u64, u64)> {
            let mut bytes = 0;
            Ok((cu_get!(cu, cuModuleGetGlobal_v2(&mut bytes, module.0 as _, name.as_ptr()))?, bytes as u64))
        }
        fn occupancy(function: Function, group_size: u32, shared_bytes: u64) -> Result<u32> {
            let (function, size, shared) = (function.0 as _, group_size as c_int, shared_bytes as usize);
            Ok(cu_get!(cu, cuOccupancyMaxActiveBlocksPerMultiprocessor(function, size, shared))? as u32)
        }

        fn create_stream() -> Result<Stream> {
            cu_get!(cu, cuStreamCreate(CUstream_flags::CU_STREAM_NON_BLOCKING as u32)).map(|stream| Stream(stream as _))
        }
        fn destroy_stream(stream: Stream) {
            (cu.cuStreamDestroy_v2)(stream.0 as _);
        }
        fn stream_context(stream: Stream) -> Result<ContextHandle> {
            let mut context = std::ptr::null_mut();
            cu!(cu, cuStreamGetCtx(stream.0 as _, &mut context)).map(|()| ContextHandle(context as _))
        }
        fn is_capturing(stream: Stream) -> Result<bool> {
            // The code means stream 0, while a stream that synchronises with it is captured.
            let mut status = 0;
            let known = cu!(cu, cuStreamIsCapturing(stream.0 as _, &mut status); unless CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)?;
            Ok(!known || status != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE as u32)
        }
        fn synchronize_stream(stream: Stream) -> Result<()> {
            cu!(cu, cuStreamSynchronize(stream.0 as _))
        }
        fn write_value(stream: Stream, address: u64, value: u64) -> Result<()> {
            cu!(cu, cuStreamWriteValue64_v2?(stream.0 as _, address, value, 0))
        }
        fn launch(stream: Stream, call: &KernelCall, attributes: &[pi_launch_attribute]) -> Result<()> {
            self.launch_on(stream.0 as _, call, attributes)
        }

        fn create_event(timed: bool) -> Result<Event> {
            let flags = if timed { CUevent_flags::CU_EVENT_DEFAULT } else { CUevent_flags::CU_EVENT_DISABLE_TIMING };
            cu_get!(cu, cuEventCreate(flags as u32)).map(|event| Event(event as _))
        }
        fn destroy_event(event: Event) {
            (cu.cuEventDestroy_v2)(event.0 as _);
        }
        fn record_event(stream: Stream, event: Event) -> Result<()> {
            cu!(cu, cuEventRecord(event.0 as _, stream.0 as _))
        }
        fn wait_for_event(stream: Stream, event: Event) -> Result<()> {
            cu!(cu, cuStreamWaitEvent(stream.0 as _, event.0 as _, 0))
        }
        fn query_event(event: Event) -> Result<bool> {
            cu!(cu, cuEventQuery(event.0 as _); unless CUDA_ERROR_NOT_READY)
        }
        fn synchronize_event(event: Event) -> Result<()> {
            cu!(cu, cuEventSynchronize(event.0 as _))
        }
        fn elapsed_ms(start: Event, end: Event) -> Result<f32> {
            cu_get!(cu, cuEventElapsedTime(start.0 as _, end.0 as _))
        }

        fn create_graph() -> Result<Graph> {
            cu_get!(cu, cuGraphCreate?(0)).map(|graph| Graph(graph as _))
        }
        fn destroy_graph(graph: Graph) {
            cu.cuGraphDestroy.map(|destroy| destroy(graph.0 as _));
        }
        fn add_kernel_node(graph: Graph, after: Option<Node>, call: &KernelCall) -> Result<Node> {
            let (after, call) = (after.map(|node| node.0 as CUgraphNode), queue::node_parameters(call));
            let (first, count) = after.as_ref().map_or((std::ptr::null(), 0), |node| (node, 1));
            cu_get!(cu, cuGraphAddKernelNode_v2?(graph.0 as _, first, count, &call)).map(|node| Node(node as _))
        }
        fn add_early_edge(graph: Graph, from: Node, to: Node) -> Result<()> {
            let edge = CUgraphEdgeData {
                from_port: CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC as u8,
                to_port: 0,
                type_: CUgraphDependencyType::CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC as u8,
                reserved: [0; _],
            };
            cu!(cu, cuGraphAddDependencies_v2?(graph.0 as _, &(from.0 as _), &(to.0 as _), &edge, 1))
        }
        fn add_record_node(graph: Graph, after: Node, event: Event) -> Result<Node> {
            let after = after.0 as CUgraphNode;
            cu_get!(cu, cuGraphAddEventRecordNode?(graph.0 as _, &after, 1, event.0 as _)).map(|node| Node(node as _))
        }
        fn instantiate(graph: Graph) -> Result<Executable> {
            cu_get!(cu, cuGraphInstantiateWithFlags?(graph.0 as _, 0)).map(|executable| Executable(executable as _))
        }
        fn destroy_executable(executable: Executable) {
            cu.cuGraphExecDestroy.map(|destroy| destroy(executable.0 as _));
        }
        fn rewrite_kernel_node(executable: Executable, node: Node, call: &KernelCall) -> Result<()> {
            cu!(cu, cuGraphExecKernelNodeSetParams_v2?(executable.0 as _, node.0 as _, &queue::node_parameters(call)))
        }
        fn rewrite_record_node(executable: Executable, node: Node, event: Event) -> Result<()> {
            cu!(cu, cuGraphExecEventRecordNodeSetEvent?(executable.0 as _, node.0 as _, event.0 as _))
        }
        fn launch_graph(stream: Stream, executable: Executable) -> Result<()> {
            cu!(cu, cuGraphLaunch?(executable.0 as _, stream.0 as _))
        }
    }
}
