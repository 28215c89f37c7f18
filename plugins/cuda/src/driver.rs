//! The functions of `libcuda.so.1` that we call, and their errors.
//!
//! Types and constants are cudarc's. Its wrappers are not used: they panic on a missing symbol, and
//! read codes into an enum that newer drivers outgrow.

use cudarc::driver::sys::*;
use pi_plugin_sdk::{Error, Result, api::*, driver_functions};
use std::{
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    ptr,
};

pub type Code = c_uint;

driver_functions! {
    pub struct Functions;
    required {
        fn cuInit(flags: c_uint) -> Code;
        fn cuDriverGetVersion(version: *mut c_int) -> Code;
        fn cuGetErrorName(code: Code, name: *mut *const c_char) -> Code;
        fn cuGetErrorString(code: Code, text: *mut *const c_char) -> Code;
        fn cuDeviceGetCount(count: *mut c_int) -> Code;
        fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int) -> Code;
        fn cuDeviceGetName(name: *mut c_char, room: c_int, device: CUdevice) -> Code;
        fn cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice) -> Code;
        fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice) -> Code;
        fn cuDeviceGetPCIBusId(id: *mut c_char, room: c_int, device: CUdevice) -> Code;
        fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) -> Code;
        fn cuDevicePrimaryCtxRelease_v2(device: CUdevice) -> Code;
        fn cuCtxGetCurrent(context: *mut CUcontext) -> Code;
        fn cuCtxSetCurrent(context: CUcontext) -> Code;
        fn cuCtxGetDevice(device: *mut CUdevice) -> Code;
        fn cuCtxDestroy_v2(context: CUcontext) -> Code;
        fn cuThreadExchangeStreamCaptureMode(mode: *mut c_uint) -> Code;
        fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) -> Code;
        fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize) -> Code;
        fn cuMemHostAlloc(pointer: *mut *mut c_void, bytes: usize, flags: c_uint) -> Code;
        fn cuMemFree_v2(address: CUdeviceptr) -> Code;
        fn cuMemFreeHost(pointer: *mut c_void) -> Code;
        fn cuPointerGetAttributes(count: c_uint, attributes: *mut CUpointer_attribute, values: *mut *mut c_void, address: CUdeviceptr) -> Code;
        fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) -> Code;
        fn cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D, stream: CUstream) -> Code;
        fn cuMemsetD8Async(address: CUdeviceptr, value: u8, count: usize, stream: CUstream) -> Code;
        fn cuMemsetD16Async(address: CUdeviceptr, value: u16, count: usize, stream: CUstream) -> Code;
        fn cuMemsetD32Async(address: CUdeviceptr, value: u32, count: usize, stream: CUstream) -> Code;
        fn cuModuleLoadDataEx(module: *mut CUmodule, image: *const c_void, count: c_uint, options: *mut CUjit_option, values: *mut *mut c_void) -> Code;
        fn cuModuleUnload(module: CUmodule) -> Code;
        fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char) -> Code;
        fn cuModuleGetGlobal_v2(address: *mut CUdeviceptr, bytes: *mut usize, module: CUmodule, name: *const c_char) -> Code;
        fn cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction) -> Code;
        fn cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int) -> Code;
        fn cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: CUfunction, size: c_int, shared: usize) -> Code;
        fn cuLaunchKernel(function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint, block_z: c_uint,
            shared: c_uint, stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void) -> Code;
        fn cuStreamCreate(stream: *mut CUstream, flags: c_uint) -> Code;
        fn cuStreamDestroy_v2(stream: CUstream) -> Code;
        fn cuStreamGetCtx(stream: CUstream, context: *mut CUcontext) -> Code;
        fn cuStreamIsCapturing(stream: CUstream, status: *mut c_uint) -> Code;
        fn cuStreamSynchronize(stream: CUstream) -> Code;
        fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint) -> Code;
        fn cuEventCreate(event: *mut CUevent, flags: c_uint) -> Code;
        fn cuEventDestroy_v2(event: CUevent) -> Code;
        fn cuEventRecord(event: CUevent, stream: CUstream) -> Code;
        fn cuEventQuery(event: CUevent) -> Code;
        fn cuEventSynchronize(event: CUevent) -> Code;
        fn cuEventElapsedTime(ms: *mut f32, start: CUevent, end: CUevent) -> Code;
    }
    optional {
        fn cuCtxGetStreamPriorityRange(lowest: *mut c_int, highest: *mut c_int) -> Code;
        fn cuStreamCreateWithPriority(stream: *mut CUstream, flags: c_uint, priority: c_int) -> Code;
        fn cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice) -> Code;
        fn cuDeviceGetP2PAttribute(value: *mut c_int, attribute: CUdevice_P2PAttribute, device: CUdevice, peer: CUdevice) -> Code;
        fn cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint) -> Code;
        fn cuCtxDisablePeerAccess(peer: CUcontext) -> Code;
        fn cuMemAllocManaged(address: *mut CUdeviceptr, bytes: usize, flags: c_uint) -> Code;
        fn cuMemHostRegister_v2(pointer: *mut c_void, bytes: usize, flags: c_uint) -> Code;
        fn cuMemHostUnregister(pointer: *mut c_void) -> Code;
        fn cuMemPrefetchAsync(address: CUdeviceptr, bytes: usize, device: CUdevice, stream: CUstream) -> Code;
        fn cuModuleGetFunctionCount(count: *mut c_uint, module: CUmodule) -> Code;
        fn cuModuleEnumerateFunctions(functions: *mut CUfunction, count: c_uint, module: CUmodule) -> Code;
        fn cuFuncGetName(name: *mut *const c_char, function: CUfunction) -> Code;
        fn cuFuncGetParamInfo(function: CUfunction, index: usize, offset: *mut usize, size: *mut usize) -> Code;
        fn cuLaunchKernelEx(config: *const CUlaunchConfig, function: CUfunction, parameters: *mut *mut c_void, extra: *mut *mut c_void) -> Code;
        fn cuStreamWriteValue64_v2(stream: CUstream, address: CUdeviceptr, value: u64, flags: c_uint) -> Code;
        fn cuArray3DCreate_v2(array: *mut CUarray, shape: *const CUDA_ARRAY3D_DESCRIPTOR) -> Code;
        fn cuArrayDestroy(array: CUarray) -> Code;
        fn cuTexObjectCreate(texture: *mut CUtexObject, resource: *const CUDA_RESOURCE_DESC, how: *const CUDA_TEXTURE_DESC, view: *const CUDA_RESOURCE_VIEW_DESC) -> Code;
        fn cuTexObjectDestroy(texture: CUtexObject) -> Code;
        fn cuSurfObjectCreate(surface: *mut CUsurfObject, resource: *const CUDA_RESOURCE_DESC) -> Code;
        fn cuSurfObjectDestroy(surface: CUsurfObject) -> Code;
        fn cuGraphCreate(graph: *mut CUgraph, flags: c_uint) -> Code;
        fn cuGraphDestroy(graph: CUgraph) -> Code;
        fn cuGraphAddKernelNode_v2(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize, call: *const CUDA_KERNEL_NODE_PARAMS) -> Code;
        fn cuGraphAddDependencies_v2(graph: CUgraph, from: *const CUgraphNode, to: *const CUgraphNode, edges: *const CUgraphEdgeData, count: usize) -> Code;
        fn cuGraphAddEventRecordNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize, event: CUevent) -> Code;
        fn cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: u64) -> Code;
        fn cuGraphExecDestroy(executable: CUgraphExec) -> Code;
        fn cuGraphExecKernelNodeSetParams_v2(executable: CUgraphExec, node: CUgraphNode, call: *const CUDA_KERNEL_NODE_PARAMS) -> Code;
        fn cuGraphExecEventRecordNodeSetEvent(executable: CUgraphExec, node: CUgraphNode, event: CUevent) -> Code;
        fn cuGraphLaunch(executable: CUgraphExec, stream: CUstream) -> Code;
    }
}

/// [`pi_plugin_sdk::call`], with CUDA's codes in scope.
macro_rules! cu {
    ($($call:tt)*) => {{
        #[allow(unused_imports)]
        use cudarc::driver::sys::CUresult::*;
        pi_plugin_sdk::call!($($call)*)
    }};
}

macro_rules! cu_get {
    ($($call:tt)*) => { pi_plugin_sdk::answer!($($call)*) };
}

impl Functions {
    pub fn missing(&self, function: &str) -> Error {
        Error::new(
            PI_ERROR_UNSUPPORTED_FEATURE,
            format!("this needs a newer NVIDIA driver, one with {function}"),
        )
    }

    #[inline]
    pub fn check(&self, function: &str, code: Code) -> Result<()> {
        if code == 0 {
            Ok(())
        } else {
            Err(self.error(function, code))
        }
    }

    #[cold]
    fn error(&self, function: &str, code: Code) -> Error {
        let [name, text] = [self.cuGetErrorName, self.cuGetErrorString].map(|describe| {
            let mut text = ptr::null();
            // SAFETY: the call takes any code, and gives a constant text or null.
            unsafe {
                (describe(code, &mut text) == 0 && !text.is_null()).then(|| CStr::from_ptr(text))
            }
            .map_or("unknown".into(), CStr::to_string_lossy)
        });
        Error::new(
            result_for(function, code),
            format!("{function} failed with {name} ({code}): {text}"),
        )
    }
}

fn result_for(function: &str, code: Code) -> pi_result {
    use CUresult::*;
    let among = |codes: &[CUresult]| codes.iter().any(|&known| known as Code == code);
    // After these, the driver refuses every call in the context.
    let fatal = [
        CUDA_ERROR_ECC_UNCORRECTABLE,
        CUDA_ERROR_NVLINK_UNCORRECTABLE,
        CUDA_ERROR_CONTAINED,
        CUDA_ERROR_ILLEGAL_ADDRESS,
        CUDA_ERROR_LAUNCH_TIMEOUT,
        CUDA_ERROR_CONTEXT_IS_DESTROYED,
        CUDA_ERROR_ASSERT,
        CUDA_ERROR_HARDWARE_STACK_ERROR,
        CUDA_ERROR_ILLEGAL_INSTRUCTION,
        CUDA_ERROR_MISALIGNED_ADDRESS,
        CUDA_ERROR_INVALID_ADDRESS_SPACE,
        CUDA_ERROR_INVALID_PC,
        CUDA_ERROR_LAUNCH_FAILED,
        CUDA_ERROR_TENSOR_MEMORY_LEAK,
        CUDA_ERROR_MPS_CLIENT_TERMINATED,
        CUDA_ERROR_EXTERNAL_DEVICE,
    ];
    let bad_image = [
        CUDA_ERROR_INVALID_IMAGE,
        CUDA_ERROR_NO_BINARY_FOR_GPU,
        CUDA_ERROR_INVALID_SOURCE,
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
    ];
    match function {
        _ if among(&fatal) => PI_ERROR_DEVICE_LOST,
        _ if among(&bad_image) => PI_ERROR_INVALID_BINARY,
        _ if among(&[CUDA_ERROR_INVALID_PTX]) => PI_ERROR_BUILD_PROGRAM_FAILURE,
        _ if among(&[CUDA_ERROR_JIT_COMPILER_NOT_FOUND]) => PI_ERROR_COMPILER_NOT_AVAILABLE,
        _ if among(&[CUDA_ERROR_DEINITIALIZED]) => PI_ERROR_UNINITIALIZED,
        _ if among(&[CUDA_ERROR_DEVICE_UNAVAILABLE]) => PI_ERROR_DEVICE_NOT_AVAILABLE,
        _ if among(&[CUDA_ERROR_NOT_SUPPORTED]) => PI_ERROR_UNSUPPORTED_FEATURE,
        _ if among(&[CUDA_ERROR_INVALID_CONTEXT]) => PI_ERROR_INVALID_CONTEXT,
        _ if among(&[CUDA_ERROR_INVALID_CLUSTER_SIZE]) => PI_ERROR_INVALID_WORK_GROUP_SIZE,
        _ if among(&[
            CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
        ]) =>
        {
            PI_ERROR_OUT_OF_RESOURCES
        }
        "cuMemHostRegister_v2" if among(&[CUDA_ERROR_OUT_OF_MEMORY]) => PI_ERROR_OUT_OF_HOST_MEMORY,
        "cuMemHostRegister_v2" => PI_ERROR_INVALID_VALUE,
        "cuMemHostAlloc" if among(&[CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_INVALID_VALUE]) => {
            PI_ERROR_OUT_OF_HOST_MEMORY
        }
        _ if among(&[CUDA_ERROR_OUT_OF_MEMORY]) => PI_ERROR_MEM_OBJECT_ALLOCATION_FAILURE,
        "cuModuleGetFunction" if among(&[CUDA_ERROR_NOT_FOUND, CUDA_ERROR_INVALID_VALUE]) => {
            PI_ERROR_INVALID_KERNEL_NAME
        }
        "cuModuleGetGlobal_v2" if among(&[CUDA_ERROR_NOT_FOUND, CUDA_ERROR_INVALID_VALUE]) => {
            PI_ERROR_INVALID_VALUE
        }
        _ => PI_ERROR_PLUGIN_SPECIFIC_ERROR,
    }
}
