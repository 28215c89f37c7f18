//! Modules and their kernels.

use crate::{
    Driver, Function, Image, KernelCall, Module, Packing, builtin, context::Context, interop::Owner,
};
use pi_plugin_sdk::{
    Error, KernelDescription, Launch, ProgramFormat, ProgramInput, Result, add_build_log,
    api::PI_ERROR_INVALID_KERNEL_NAME,
};
use std::{
    ffi::{CStr, CString, c_void},
    sync::{Arc, OnceLock, atomic::Ordering::Relaxed},
};

/// The most bytes of parameters that a driver too old to describe them takes.
const OLD_PARAMETER_BYTES: usize = 4096;

pub struct Program<D: Driver> {
    pub context: Arc<Context<D>>,
    pub module: Module,
    imported: Option<Owner>,
    image: Image,
    kernel_names: OnceLock<CString>,
}

pub struct Kernel<D: Driver> {
    pub context: Arc<Context<D>>,
    pub module: Module,
    pub function: Function,
    pub starts_early: bool,
    is_described: bool,
    packing: Option<Packing>,
}

impl<D: Driver> Program<D> {
    pub fn new(context: &Arc<Context<D>>, input: ProgramInput) -> Result<Self> {
        let architecture = &context.architecture;
        let image = match input.format {
            ProgramFormat::Binary => D::prepare_image(input.data, architecture),
            ProgramFormat::Source => D::prepare_image(&compile(context, input)?, architecture),
            ProgramFormat::Spirv => Err(Error::unsupported("untranslated SPIR-V")),
        }?;
        let driver = &*context.enter()?;
        let module = driver.load_module(&image)?;
        Ok(Self::on(context, driver, module, image, None))
    }

    pub fn on(
        context: &Arc<Context<D>>,
        driver: &D,
        module: Module,
        image: Image,
        imported: Option<Owner>,
    ) -> Self {
        // Before any kernel of ours can be running.
        context.load_builtins(driver);
        context.may_print.fetch_or(image.may_print, Relaxed);
        Self {
            context: context.clone(),
            module,
            imported,
            image,
            kernel_names: OnceLock::new(),
        }
    }

    pub fn binary(&self) -> Result<&[u8]> {
        match self.imported {
            None => Ok(&self.image.bytes),
            Some(_) => Err(Error::unsupported(
                "giving back an imported module's binary",
            )),
        }
    }

    pub fn kernel_names(&self) -> Result<&CStr> {
        let names = match &self.image.kernels {
            Some(kernels) => Vec::from_iter(kernels.keys().map(Vec::as_slice)).join(&b';'),
            None => self
                .context
                .enter()?
                .function_names(self.module)?
                .join(";")
                .into(),
        };
        Ok(self
            .kernel_names
            .get_or_init(|| CString::new(names).unwrap_or_default()))
    }

    pub fn variable(&self, name: &CStr) -> Result<(u64, u64)> {
        self.context.enter()?.variable(self.module, name)
    }

    pub fn kernel(&self, name: &CStr) -> Result<(Kernel<D>, KernelDescription)> {
        let (context, module) = (self.context.clone(), self.module);
        let absent = || {
            Error::new(
                PI_ERROR_INVALID_KERNEL_NAME,
                "the binary has no such kernel",
            )
        };
        let listed = self
            .image
            .kernels
            .as_ref()
            .map(|all| all.get(name.to_bytes()).ok_or_else(absent)?.clone());
        let (listed, packing) = listed.transpose()?.unzip();
        let driver = &*self.context.enter()?;
        let (function, description) = driver.function(module, name, context.local_bytes)?;
        let mut description = listed.unwrap_or(description);
        if let Some(&size) = self.image.required_sizes.get(name.to_bytes()) {
            description.required_local = size;
        }
        Ok((
            Kernel {
                context,
                module,
                function,
                starts_early: self.image.may_start_early && driver.starts_early(module, name),
                is_described: description.parameters.is_some(),
                packing,
            },
            description,
        ))
    }
}

impl<D: Driver> Drop for Program<D> {
    fn drop(&mut self) {
        self.context.clean_up(|driver| {
            self.context.forget_module(driver, self.module);
            if self.imported != Some(Owner::Client) {
                driver.unload_module(self.module);
            }
        });
    }
}

/// Compiles to machine code, since a driver refuses assembly from a compiler newer than itself.
fn compile<D: Driver>(context: &Context<D>, input: ProgramInput) -> Result<Vec<u8>> {
    let mut options = input.split_options()?;
    let targets = ["-arch", "--gpu-architecture", "--offload-arch"];
    let names_one = |option: &&String| targets.iter().any(|target| option.starts_with(target));
    let named: Vec<_> = options.iter().filter(names_one).collect();
    for option in &named {
        let target = option.split_once('=').map_or("", |(_, target)| target);
        D::check_target(target, &context.architecture)?;
    }
    if named.is_empty() {
        options.push(D::architecture_option(&context.architecture));
    }
    context
        .plugin
        .compiler()?
        .compile(input.data, &options, add_build_log)
}

/// Room for the arguments of one [`KernelCall`], reused from launch to launch.
#[derive(Default)]
pub struct Parameters {
    pointers: Vec<*const c_void>,
    packed: Vec<u8>,
    pub builtin: builtin::Arguments,
}

// SAFETY: the pointers are read only during the call that wrote them.
unsafe impl Send for Parameters {}

impl Parameters {
    #[inline]
    pub fn call<D: Driver>(&mut self, launch: &Launch<crate::Gpu<D>>) -> KernelCall<'_> {
        static ZEROS: [u8; OLD_PARAMETER_BYTES] = [0; _];
        let Self {
            pointers, packed, ..
        } = self;
        let mut shared_bytes = launch.local_bytes as u32;
        pointers.clear();
        if let Some(packing) = &launch.kernel.packing {
            packing.pack(launch, packed);
            pointers.extend(packing.offsets().map(|at| packed[at..].as_ptr().cast()));
            shared_bytes += packing.local_gap();
        } else {
            pointers.extend(
                launch
                    .arguments()
                    .map(|argument| argument.bytes().as_ptr().cast()),
            );
        }
        if !launch.kernel.is_described {
            // The driver reads a pointer for each parameter, however few arguments there are.
            pointers.resize(OLD_PARAMETER_BYTES, ZEROS.as_ptr().cast());
        }
        KernelCall {
            function: launch.kernel.function,
            grid: launch.groups.map(|count| count as u32),
            block: launch.local,
            shared_bytes,
            parameters: pointers,
            packed,
        }
    }
}
