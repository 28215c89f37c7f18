//! Checking and loading modules, and describing their kernels.

use crate::Cuda;
use ::pi_program::native::{self, Format, early_start};
use cudarc::driver::sys::{CUfunction_attribute::*, CUjit_option::*, *};
use pi_gpu::Image;
use pi_plugin_sdk::{Error, KernelDescription, Parameter, Result, add_build_log, api::*};
use std::ffi::{CStr, c_int};

pub fn prepare(binary: &[u8], architecture: &str) -> Result<Image> {
    let invalid = |reason: String| Error::new(PI_ERROR_INVALID_BINARY, reason);
    let format = native::check(binary).map_err(|error| invalid(error.to_string()))?;
    let bytes = match format {
        Format::Ptx => native::without_byte_order_mark(binary),
        Format::Cubin | Format::Fatbin => binary,
        other => {
            return Err(invalid(format!(
                "CUDA takes PTX, a cubin or a fatbin, and this is {other}"
            )));
        }
    };
    let mentions = |name: &[u8]| memchr::memmem::find(bytes, name).is_some();
    let rewritten = (format == Format::Ptx)
        .then(|| early_start::rewrite(bytes, architecture))
        .flatten();
    Ok(Image {
        may_start_early: rewritten.is_some() || mentions(early_start::MARKER.as_bytes()),
        rewritten,
        // A fatbin may be compressed.
        may_print: format == Format::Fatbin || mentions(b"vprintf"),
        required_sizes: if format != Format::Ptx || mentions(b".reqntid") {
            native::required_group_sizes(bytes)
        } else {
            Default::default()
        },
        bytes: bytes.into(),
        ..Image::default()
    })
}

pub fn builtin_kernels(architecture: &str) -> Image {
    let text = include_str!("builtin.ptx");
    // Their old target is only for old GPUs: they do not need a warp to run in step.
    let modern = text.replacen(".target sm_50", ".target sm_70", 1);
    let rewritten = early_start::rewrite(modern.as_bytes(), architecture);
    Image {
        bytes: text.into(),
        may_start_early: rewritten.is_some(),
        rewritten,
        ..Image::default()
    }
}

impl Cuda {
    /// If the driver refuses the rewritten text, the client hears what it says of the original.
    pub fn load(&self, image: &Image) -> Result<CUmodule> {
        let rewritten = image.rewritten.as_ref().map(|text| self.load_bytes(text));
        let (module, log) = rewritten
            .filter(|(module, _)| module.is_ok())
            .unwrap_or_else(|| self.load_bytes(&image.bytes));
        add_build_log(&log);
        module.map_err(|error| match native::nvidia_architectures(&image.bytes) {
            Ok(built_for) if error.code == PI_ERROR_INVALID_BINARY && !built_for.is_empty() => {
                Error::new(
                    error.code,
                    format!("{error}; it was built for {}", built_for.join(", ")),
                )
            }
            _ => error,
        })
    }

    /// The module, and the driver's log.
    fn load_bytes(&self, image: &[u8]) -> (Result<CUmodule>, String) {
        // The driver wants ELF aligned, and PTX ended by a NUL.
        let mut aligned = vec![0u128; image.len() / 16 + 1];
        let mut log = vec![0u8; 16 << 10];
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [
            log.as_mut_ptr().cast(),
            std::ptr::without_provenance_mut(log.len() - 1),
        ];
        // SAFETY: the copy has room, `prepare` checked the image's bounds, and the log has that size.
        let module = unsafe {
            aligned
                .as_mut_ptr()
                .cast::<u8>()
                .copy_from_nonoverlapping(image.as_ptr(), image.len());
            cu_get!(
                self.cu,
                cuModuleLoadDataEx(
                    aligned.as_ptr().cast(),
                    2,
                    options.as_mut_ptr(),
                    values.as_mut_ptr()
                )
            )
        };
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
        (module, log.to_string_lossy().into())
    }

    /// # Safety
    /// `module` is loaded.
    pub unsafe fn names_in(&self, module: CUmodule) -> Result<Vec<String>> {
        // SAFETY: the list has room for the count, and each name lasts as long as the module.
        unsafe {
            let count = cu_get!(self.cu, cuModuleGetFunctionCount?(module))?;
            let mut functions = vec![std::ptr::null_mut(); count as usize];
            if count != 0 {
                cu!(
                    self.cu,
                    cuModuleEnumerateFunctions?(functions.as_mut_ptr(), count, module)
                )?;
            }
            let name = |function| {
                Ok(CStr::from_ptr(cu_get!(self.cu, cuFuncGetName?(function))?)
                    .to_string_lossy()
                    .into())
            };
            functions.into_iter().map(name).collect()
        }
    }

    /// Also lets the kernel use all of the device's `local_bytes`.
    ///
    /// # Safety
    /// `function`'s module is loaded.
    pub unsafe fn describe_function(
        &self,
        function: CUfunction,
        local_bytes: u64,
    ) -> Result<KernelDescription> {
        // SAFETY: the caller's duty; each call writes only its answers.
        unsafe {
            let ask = |attribute| {
                cu_get!(self.cu, cuFuncGetAttribute(attribute, function)).map(|value| value as u32)
            };
            let own_local = ask(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?.into();
            let dynamic = local_bytes.saturating_sub(own_local) as c_int;
            cu!(
                self.cu,
                cuFuncSetAttribute(
                    function,
                    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    dynamic
                )
            )?;
            let cluster = [
                CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
            ];
            Ok(KernelDescription {
                parameters: self
                    .cu
                    .cuFuncGetParamInfo
                    .map(|_| self.parameters_of(function))
                    .transpose()?,
                max_group_size: ask(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
                required_cluster: cluster.map(|attribute| ask(attribute).unwrap_or(0)),
                group_size_multiple: 32,
                registers: ask(CU_FUNC_ATTRIBUTE_NUM_REGS)?,
                local_bytes: own_local,
                private_bytes: ask(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?.into(),
                ..KernelDescription::default()
            })
        }
    }

    /// The driver gives only sizes, and tells their number by refusing the next index.
    unsafe fn parameters_of(&self, function: CUfunction) -> Result<Vec<Parameter>> {
        let (mut parameters, mut offset, mut size) = (Vec::new(), 0, 0);
        // SAFETY: as for `describe_function`.
        while unsafe {
            cu!(self.cu, cuFuncGetParamInfo?(function, parameters.len(), &mut offset, &mut size); unless CUDA_ERROR_INVALID_VALUE)
        }? {
            parameters.push(Parameter {
                size: size as u32,
                ..Parameter::default()
            });
        }
        Ok(parameters)
    }
}
