//! The plugin's programs and kernels.

use crate::{
    context::NativeContext,
    device::Device,
    error::Result,
    exit,
    kernel::{Parameter, Signature},
    plugin::{Foreign, blank, owned_text},
};
use pi_api::plugin::*;
use std::{ffi::CStr, ptr, slice, sync::Arc};

/// Unloaded when dropped, so one that a command may use goes through `NativeContext::retire`.
pub struct Loaded {
    pub(super) context: Arc<NativeContext>,
    pub(super) handle: Foreign<_pi_plugin_program>,
}

/// Destroyed when dropped, with the same care.
pub struct NativeKernel {
    pub(super) program: Arc<Loaded>,
    pub handle: Foreign<_pi_plugin_kernel>,
}

impl Loaded {
    /// Has the plugin build `data`. Its log is left for `services::take_build_log`.
    pub fn new(
        context: &Arc<NativeContext>,
        format: pi_plugin_format,
        data: &[u8],
        options: &CStr,
    ) -> Result<Self> {
        context.expect_usable()?;
        let mut aligned = vec![0u128; data.len() / 16 + 1];
        let input = pi_plugin_program_input {
            size: size_of::<pi_plugin_program_input>(),
            format,
            data: aligned.as_mut_ptr().cast(),
            length: data.len(),
            options: options.as_ptr(),
        };
        let mut handle = ptr::null_mut();
        // SAFETY: `aligned` has room for the data and a NUL, and the context is live.
        let loaded = unsafe {
            input
                .data
                .cast_mut()
                .cast::<u8>()
                .copy_from_nonoverlapping(data.as_ptr(), data.len());
            invoke!(
                context.plugin,
                program_load(context.plugin_handle(), &input, &mut handle)
            )
        };
        exit::settle_at_exit();
        context.observe(loaded).map(|()| Self {
            context: context.clone(),
            handle: Foreign(handle),
        })
    }

    pub fn device(&self) -> &Device {
        &self.context.device
    }

    /// The address and size of a program-scope variable.
    pub fn variable(&self, symbol: &CStr) -> Result<(u64, u64)> {
        let (context, mut address, mut size) = (self.context.plugin_handle(), 0, 0);
        // SAFETY: the program is live.
        let found = unsafe {
            invoke!(
                self.context.plugin,
                program_variable(
                    context,
                    self.handle.0,
                    symbol.as_ptr(),
                    &mut address,
                    &mut size
                )
            )
        };
        self.context.observe(found).map(|()| (address, size))
    }

    pub fn binary(&self) -> Result<&[u8]> {
        let (context, mut data, mut length) = (self.context.plugin_handle(), ptr::null(), 0);
        // SAFETY: the program is live, and what it lends lasts as long as it does.
        unsafe {
            invoke!(
                self.context.plugin,
                program_binary(context, self.handle.0, &mut data, &mut length)
            )?;
            Ok(if length == 0 {
                &[]
            } else {
                slice::from_raw_parts(data.cast(), length)
            })
        }
    }

    /// With `;` between them.
    pub fn kernel_names(&self) -> Result<String> {
        let (context, mut names) = (self.context.plugin_handle(), ptr::null());
        // SAFETY: the program is live, and lends a C string.
        unsafe {
            invoke!(
                self.context.plugin,
                program_kernel_names(context, self.handle.0, &mut names)
            )?;
            Ok(owned_text(names))
        }
    }

    /// Finds the kernel that the plugin knows as `symbol`, and the client as `name`.
    pub fn create_kernel(
        self: Arc<Self>,
        symbol: &CStr,
        name: &str,
    ) -> Result<(NativeKernel, Signature)> {
        let (context, mut handle) = (self.context.clone(), ptr::null_mut());
        context.expect_usable()?;
        // SAFETY: the program is live, and the description is size-prefixed.
        let description = unsafe {
            let (owner, mut description) = (context.plugin_handle(), blank());
            let made = invoke!(
                context.plugin,
                kernel_create(
                    owner,
                    self.handle.0,
                    symbol.as_ptr(),
                    &mut description,
                    &mut handle
                )
            );
            context
                .observe(made)
                .map_err(|error| error.about(format_args!("kernel `{name}`")))?;
            description
        };
        context
            .kernel_names
            .lock()
            .insert(handle.addr(), name.into());
        // SAFETY: the plugin has just filled the description.
        let signature = unsafe { signature(&description, &context) };
        Ok((
            NativeKernel {
                program: self,
                handle: Foreign(handle),
            },
            signature,
        ))
    }
}

/// # Safety
/// The description's array and names are readable.
unsafe fn signature(kernel: &pi_plugin_kernel_description, context: &NativeContext) -> Signature {
    // SAFETY: the caller's duty.
    let parameter = |index: u32| unsafe {
        let parameter = *kernel
            .parameters
            .byte_add(index as usize * kernel.parameter_stride as usize);
        Parameter {
            kind: parameter.kind,
            size: parameter.size as usize,
            name: owned_text(parameter.name),
            image: parameter.image,
            descriptor: parameter.descriptor,
        }
    };
    let described = kernel.flags & PI_PLUGIN_KERNEL_DESCRIBED != 0;
    let device_limit = context.device.max_group_size;
    let parameters = described.then(|| Vec::from_iter((0..kernel.parameter_count).map(parameter)));
    Signature {
        has_descriptors: parameters
            .iter()
            .flatten()
            .any(|it| it.descriptor.is_bound != 0),
        portable: None,
        parameters,
        takes_offset: kernel.flags & PI_PLUGIN_KERNEL_TAKES_OFFSET != 0,
        translated: None,
        max_group_size: if kernel.max_group_size == 0 {
            device_limit
        } else {
            kernel.max_group_size.min(device_limit)
        },
        required_local: (kernel.required_local != [0; 3])
            .then(|| kernel.required_local.map(|side| side.max(1))),
        required_cluster: (kernel.required_cluster != [0; 3])
            .then(|| kernel.required_cluster.map(|side| side.max(1))),
        group_size_multiple: kernel.group_size_multiple.max(1),
        sub_group_size: match (kernel.sub_group_size, kernel.group_size_multiple) {
            (0, size) if size.is_power_of_two() => size & context.device.sub_group_sizes as u32,
            (size, _) => size,
        },
        requires_sub_group_size: false,
        registers: kernel.registers,
        local_bytes: kernel.local_bytes,
        private_bytes: kernel.private_bytes,
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: its kernels held it, and no command uses it any more.
        let _ = unsafe {
            invoke!(
                self.context.plugin,
                program_unload(self.context.plugin_handle(), self.handle.0)
            )
        };
    }
}

impl NativeKernel {
    pub fn occupancy(&self, group_size: u32, local_bytes: u64) -> Result<u32> {
        let (context, mut groups) = (&self.program.context, 0);
        let (owner, kernel) = (context.plugin_handle(), self.handle.0);
        // SAFETY: the kernel is live.
        let asked = unsafe {
            invoke!(
                context.plugin,
                kernel_occupancy(owner, kernel, group_size, local_bytes, &mut groups)
            )
        };
        context.observe(asked).map(|()| groups)
    }
}

impl Drop for NativeKernel {
    fn drop(&mut self) {
        let context = &self.program.context;
        context.kernel_names.lock().remove(&self.handle.0.addr());
        // SAFETY: no command uses the kernel any more.
        let _ = unsafe {
            invoke!(
                context.plugin,
                kernel_destroy(context.plugin_handle(), self.handle.0)
            )
        };
    }
}
