//! Translates kernel-flavour SPIR-V to C++ for NVRTC, hipRTC or the system's compiler.
//!
//! A translation is a target's prelude followed by a body that is the same for every target. The
//! body holds numbers and names made here, and no text from the module but escaped `printf`
//! formats and the letters and digits of kernel and variable names.

mod atomics;
mod builtins;
mod calls;
mod composite;
mod constants;
mod control;
mod convert;
mod data;
mod elementwise;
mod flow;
mod function;
mod groups;
mod host_entry;
mod idioms;
mod images;
mod imports;
mod kernel;
mod memory;
mod opencl_std;
mod printf;
mod regions;
mod scope;
mod sites;
mod strides;
mod tangles;
mod types;
mod variables;

use pi_api::kernel::PI_KERNEL_ABI_VERSION;

use crate::spirv::{AddressingModel, ExecutionModel, Op};
use crate::{Error, Module, Result};
use scope::Scope;

/// The compiler that a translation is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    /// NVRTC.
    Cuda,
    /// hipRTC.
    Hip,
    /// GCC or clang, for `pi-host-runner`.
    Host,
}

macro_rules! prelude {
    ($target:literal, $item:literal $(, $last:literal)?) => {
        prelude!(files $target, "types", $item, "intrinsics", "integers", "conversions", "math",
            "atomics", "groups" $(, $last)?)
    };
    (files $($file:literal),*) => {
        concat!($(include_str!(concat!("prelude/", $file, ".h"))),*)
    };
}

impl Target {
    pub const ALL: [Self; 3] = [Self::Cuda, Self::Hip, Self::Host];

    /// The text that every translation for this target starts with.
    pub fn prelude(self) -> &'static str {
        match self {
            Self::Cuda => prelude!("cuda", "gpu_item"),
            Self::Hip => prelude!("hip", "gpu_item"),
            Self::Host => prelude!("host", "host_item", "host_kernel"),
        }
    }

    /// The options that keep SPIR-V's meaning. The caller adds the architecture.
    pub fn options(self) -> &'static [&'static str] {
        match self {
            // NVRTC has no type-based alias analysis to turn off.
            Self::Cuda => &["-std=c++17", "-w", "--fmad=false"],
            Self::Hip => &[
                "-std=c++17",
                "-w",
                "-O3",
                "-ffp-contract=off",
                "-fno-strict-aliasing",
            ],
            Self::Host => &[
                "-std=c++17",
                "-w",
                "-O3",
                "-ffp-contract=off",
                "-fno-strict-aliasing",
                // Addresses wrap, without which GCC loses the stride of `in[i + 1]` under a test.
                "-fno-strict-overflow",
                "-fno-wrapv",
                "-fno-math-errno",
                "-fno-trapping-math",
                "-fno-exceptions",
                "-fno-stack-protector",
            ],
        }
    }
}

/// A module as source. All but `source` and `options` is the same for every target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Translation {
    pub source: String,
    pub options: &'static [&'static str],
    pub kernels: Vec<Kernel>,
    pub variables: Vec<Variable>,
}

/// How to launch one translated kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Kernel {
    /// Its name in the module.
    pub name: String,
    pub symbol: String,
    /// Whether it cannot tell its work-groups apart, and ignores items past the true range.
    pub may_pad: bool,
    /// Whether a `pi_launch_info` follows its own parameters.
    pub takes_launch_info: bool,
}

/// A program-scope variable that the host can read and write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Variable {
    /// Its linkage name, or else its debug name.
    pub name: String,
    pub symbol: String,
    pub size: u64,
}

/// Translates the kernels of a specialised module, and what they reach.
pub fn translate(module: &Module, target: Target) -> Result<Translation> {
    let entry_points = module.entry_points()?;
    let is_shader = |model| model != Some(ExecutionModel::Kernel);
    if let Some(shader) = entry_points.iter().find(|it| is_shader(it.model)) {
        return Err(Error::unsupported(format!(
            "SPIR-V: `{}` is a shader, and only kernel-flavour modules can be translated",
            shader.name
        )));
    }
    check_addressing(module)?;

    let mut scope = Scope::new(module)?;
    let variables = scope.name_variables()?;
    let mut functions = String::new();
    let kernels = || entry_points.iter().map(|it| it.function);
    let roots = calls::never_called(module, kernels());
    for id in calls::callees_first(module, kernels())? {
        functions += &function::translate(&mut scope, id, roots.contains(&id))?;
    }
    let definitions = scope.define_data()?;
    let (kernels, entries) = kernel::translate_all(&mut scope, &entry_points)?;

    let stamp =
        format!("extern \"C\" {{ PI_EXPORTED u32 pi_kernel_abi = {PI_KERNEL_ABI_VERSION}; }}\n");
    Ok(Translation {
        source: [
            target.prelude(),
            images::prelude(&scope),
            &stamp,
            &format!(
                "PI_FN bool pi_has_tangles() {{ return {}; }}\n",
                scope.has_tangles
            ),
            &definitions,
            &functions,
            &entries,
        ]
        .concat(),
        options: target.options(),
        kernels,
        variables,
    })
}

/// The source of a translation, for another target. `None` if `source` is not a translation.
pub fn retarget(source: &str, target: Target) -> Option<String> {
    let mut bodies = Target::ALL
        .iter()
        .map(|it| source.strip_prefix(it.prelude()));
    Some([target.prelude(), bodies.find_map(|body| body)?].concat())
}

fn check_addressing(module: &Module) -> Result<()> {
    for model in module.globals().iter().filter(|it| it.is(Op::MemoryModel)) {
        let addressing = AddressingModel::from_u32(model.operand(0)?);
        if addressing != Some(AddressingModel::Physical64) {
            return Err(scope::refuse(format_args!(
                "the addressing model {} (compile for spirv64)",
                scope::named(addressing, model.operand(0)?)
            )));
        }
    }
    Ok(())
}
