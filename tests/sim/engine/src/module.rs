//! Loaded programs, with their functions and variables.

use std::{
    ffi::{CStr, CString, c_char, c_void},
    ops::Range,
    slice,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
};

use crate::{
    Result, Status, answer,
    context::Context,
    launch::Shape,
    memory::Allocation,
    objects::{self, Handle, Object},
    ptx, status, violation,
};

struct Module {
    context: Arc<Context>,
    /// Each function's name and handle.
    functions: Vec<(CString, usize)>,
    variables: Vec<(String, Arc<Allocation>)>,
}

pub(crate) struct Function {
    context: Arc<Context>,
    name: CString,
    kernel: ptx::Kernel,
    opted_local_bytes: AtomicU32,
    unloaded: AtomicBool,
}

impl Object for Module {
    const KIND: &str = "module";
}

impl Object for Function {
    const KIND: &str = "function";
    const COUNTED: bool = false;
}

impl Module {
    fn usable(handle: Handle) -> Result<Arc<Self>> {
        let module = objects::find::<Self>(handle)?;
        module.context.check().map(|()| module)
    }
}

impl Function {
    pub fn usable(handle: Handle) -> Result<Arc<Self>> {
        let function = objects::find::<Self>(handle)?;
        function.context.check().map(|()| function)
    }

    pub fn parameters(&self) -> &[Range<usize>] {
        &self.kernel.parameters
    }

    pub fn expect_runnable_in(&self, context: &Context) -> Result {
        if self.unloaded.load(Relaxed) {
            return Err(violation!(
                InvalidHandle,
                "the module of {:?} was unloaded",
                self.name
            ));
        }
        context.expect_same(&self.context, "the function")
    }

    pub fn expect_early_start(&self) -> Result {
        match self.kernel.can_start_early() {
            true => Ok(()),
            false => Err(violation!(
                InvalidValue,
                "{:?} starts early, but may read stale memory",
                self.name
            )),
        }
    }

    pub fn run(&self, shape: &Shape, arguments: &[u8]) -> Result {
        self.expect_runnable_in(&self.context)?;
        self.kernel.run(shape, arguments, &self.context.fault)
    }
}

/// Loads a module from PTX. If it is refused, `log` gets the reason.
///
/// # Safety
/// `image` is a text, and `log` is null or has room for `log_bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sim_module_load(
    context: Handle,
    image: *const c_void,
    log: *mut c_char,
    log_bytes: usize,
    module: Option<&mut Handle>,
) -> Status {
    answer(module, || {
        let context = Context::usable(context)?;
        // SAFETY: the caller's duty.
        let text = unsafe { CStr::from_ptr(image.cast()) }.to_str();
        let text = text.ok().filter(|text| text.contains(".version"));
        let program = ptx::load(text.ok_or(Status::InvalidImage)?, &context).map_err(|reason| {
            if !log.is_null() && log_bytes > 0 {
                // SAFETY: the caller's duty.
                let log = unsafe { slice::from_raw_parts_mut(log.cast::<u8>(), log_bytes) };
                let length = reason.len().min(log_bytes - 1);
                log[..length].copy_from_slice(&reason.as_bytes()[..length]);
                log[length] = 0;
            }
            Status::InvalidAssembly
        })?;
        let register = |(name, kernel): (String, _)| {
            let name = CString::new(name).expect("it is part of a C string");
            let function = objects::register(Arc::new(Function {
                context: context.clone(),
                name: name.clone(),
                kernel,
                opted_local_bytes: AtomicU32::new(u32::MAX),
                unloaded: AtomicBool::new(false),
            }));
            (name, function.addr())
        };
        Ok(objects::register(Arc::new(Module {
            functions: program.kernels.into_iter().map(register).collect(),
            variables: program.variables,
            context,
        })))
    })
}

/// Unloads a module. Like a real driver, it first waits for all the work of its context.
#[unsafe(no_mangle)]
pub extern "C" fn sim_module_unload(module: Handle) -> Status {
    status(|| {
        let module = objects::remove::<Module>(module)?;
        module.context.drain();
        for &(_, id) in &module.functions {
            let function = objects::remove::<Function>(objects::handle(id))?;
            function.unloaded.store(true, Relaxed);
        }
        module.variables.iter().for_each(|(_, it)| it.retire());
        module.context.check()
    })
}

/// Gives the module's function number `index`, or `SIM_NOT_FOUND` past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sim_module_function_at(
    module: Handle,
    index: usize,
    function: Option<&mut Handle>,
) -> Status {
    answer(function, || {
        let module = Module::usable(module)?;
        let (_, id) = module.functions.get(index).ok_or(Status::NotFound)?;
        Ok(objects::handle(*id))
    })
}

/// Finds a function by name.
///
/// # Safety
/// `name` is a text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sim_module_function(
    module: Handle,
    name: *const c_char,
    function: Option<&mut Handle>,
) -> Status {
    // SAFETY: the caller's duty.
    let name = unsafe { CStr::from_ptr(name) };
    answer(function, || {
        let module = Module::usable(module)?;
        let found = module.functions.iter().find(|it| *it.0 == *name);
        Ok(objects::handle(found.ok_or(Status::NotFound)?.1))
    })
}

/// Finds a variable by name, and gives its address.
///
/// # Safety
/// `name` is a text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sim_module_variable(
    module: Handle,
    name: *const c_char,
    address: Option<&mut u64>,
) -> Status {
    // SAFETY: the caller's duty.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    answer(address, || {
        let module = Module::usable(module)?;
        let found = module.variables.iter().find(|it| it.0 == name);
        Ok(found.ok_or(Status::NotFound)?.1.base)
    })
}

/// What a function needs. A size that it leaves open is 0.
#[repr(C)]
pub struct FunctionInfo {
    /// Lasts as long as the module.
    pub name: *const c_char,
    pub local_bytes: u32,
    pub private_bytes: u32,
    /// What `sim_function_opt_in` was given, or `UINT32_MAX`.
    pub opted_local_bytes: u32,
    pub max_group_size: u32,
    pub required_block: [u32; 3],
    pub required_cluster: [u32; 3],
}

/// Describes a function.
#[unsafe(no_mangle)]
pub extern "C" fn sim_function_describe(
    function: Handle,
    info: Option<&mut FunctionInfo>,
) -> Status {
    answer(info, || {
        let function = Function::usable(function)?;
        let kernel = &function.kernel;
        Ok(FunctionInfo {
            name: function.name.as_ptr(),
            local_bytes: kernel.shared_bytes as u32,
            private_bytes: kernel.frame_bytes as u32,
            opted_local_bytes: function.opted_local_bytes.load(Relaxed),
            max_group_size: kernel.max_block.iter().product(),
            required_block: kernel.required_block,
            required_cluster: kernel.required_cluster,
        })
    })
}

/// Gives a parameter's offset and size, or `SIM_INVALID_VALUE` past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sim_function_parameter(
    function: Handle,
    index: usize,
    offset: &mut usize,
    size: &mut usize,
) -> Status {
    status(|| {
        let function = Function::usable(function)?;
        let place = function
            .parameters()
            .get(index)
            .ok_or(Status::InvalidValue)?;
        (*offset, *size) = (place.start, place.len());
        Ok(())
    })
}

/// Notes how much dynamic local memory the function's launches may have.
#[unsafe(no_mangle)]
pub extern "C" fn sim_function_opt_in(function: Handle, bytes: u32) -> Status {
    status(|| {
        let function = Function::usable(function)?;
        function.opted_local_bytes.store(bytes, Relaxed);
        Ok(())
    })
}
