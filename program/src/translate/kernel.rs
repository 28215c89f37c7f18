//! Entry points: what the driver launches, around each kernel's function.

use std::collections::{HashMap, HashSet};

use super::Kernel;
use super::calls::describe;
use super::function::is_by_value;
use super::host_entry::HostEntry;
use super::scope::{Scope, named, refuse, symbol};
use super::types::Type;
use crate::native::early_start::MARKER;
use crate::spirv::{ExecutionMode, Op, StorageClass};
use crate::{EntryPoint, Error, Id, Instruction, Result};

/// What a kernel's execution modes ask for.
#[derive(Default, Clone, Copy)]
struct Modes {
    group_items: Option<u64>,
    sub_group_size: Option<u32>,
}

impl Modes {
    fn add(&mut self, declaration: &Instruction) -> Result<()> {
        use ExecutionMode::*;
        let number = declaration.operand(1)?;
        match ExecutionMode::from_u32(number) {
            Some(LocalSize) => {
                let sides = declaration.operands_from(2).iter();
                self.group_items =
                    Some(sides.fold(1, |items: u64, &side| items.saturating_mul(side.into())));
            }
            Some(SubgroupSize) => match declaration.operand(2)? {
                size @ (8 | 16 | 32 | 64) => self.sub_group_size = Some(size),
                size => {
                    return Err(refuse(format_args!(
                        "sub-groups of {size} items (8, 16, 32 and 64 work)"
                    )));
                }
            },
            // Hints, and what a translation does anyway.
            Some(
                LocalSizeHint
                | LocalSizeHintId
                | VecTypeHint
                | ContractionOff
                | DenormPreserve
                | SignedZeroInfNanPreserve
                | RoundingModeRTE
                | FPFastMathDefault
                | MaxWorkgroupSizeINTEL
                | MaxWorkDimINTEL
                | NoGlobalOffsetINTEL
                | MaximumRegistersINTEL
                | MaximumRegistersIdINTEL
                | NamedMaximumRegistersINTEL,
            ) => {}
            other => {
                return Err(refuse(format_args!(
                    "the execution mode {}",
                    named(other, number)
                )));
            }
        }
        Ok(())
    }
}

/// A kernel's parameters as the driver passes them, and as its function takes them.
#[derive(Default)]
pub struct Signature {
    pub types: Vec<String>,
    pub arguments: String,
    pub bytes: u64,
    has_local_memory: bool,
    /// The indices of the parameters that are images.
    images: HashSet<usize>,
}

impl Signature {
    fn of(scope: &mut Scope, function: Id) -> Result<Self> {
        let mut signature = Self::default();
        for (index, parameter) in scope.module.function(function)?.parameters().enumerate() {
            scope.spend(128 + scope.module.decorations(parameter.result).count() as u64)?;
            let mut kind = scope.type_named(parameter.result_type)?;
            let mut argument = format!("a{index}");
            if scope
                .module
                .definition(parameter.result_type)?
                .is(Op::TypePointer)
            {
                let pointer = scope.pointer_named(parameter.result_type)?;
                if is_by_value(scope.module, parameter.result) {
                    kind = Type::Aggregate(scope.layout_named(pointer.pointee)?);
                    argument = format!("ptr(&a{index})");
                } else if pointer.class == StorageClass::Workgroup {
                    signature.has_local_memory = true;
                    argument = format!("pi_dynamic_local(it) + u32(u64(a{index}))");
                }
            }
            if scope
                .module
                .definition(parameter.result_type)?
                .is(Op::TypeImage)
            {
                kind = super::images::DESCRIPTOR;
                signature.images.insert(index);
                argument = format!("ptr(&a{index})");
            }
            signature.types.push(kind.to_string());
            signature.arguments += &format!(", {argument}");
            signature.bytes = signature.bytes.saturating_add(kind.layout().size);
        }
        Ok(signature)
    }
}

pub fn translate_all(
    scope: &mut Scope,
    entry_points: &[EntryPoint],
) -> Result<(Vec<Kernel>, String)> {
    let mut modes: HashMap<Id, Modes> = HashMap::new();
    for declaration in scope.module.globals() {
        if declaration.is(Op::ExecutionMode) || declaration.is(Op::ExecutionModeId) {
            modes
                .entry(declaration.operand(0)?)
                .or_default()
                .add(declaration)?;
        }
    }
    let (mut kernels, mut source) = (Vec::new(), String::new());
    for (index, entry_point) in entry_points.iter().enumerate() {
        let modes = modes
            .get(&entry_point.function)
            .copied()
            .unwrap_or_default();
        let (kernel, text) = translate(scope, index, entry_point, modes)?;
        scope.spend(text.len() as u64)?;
        kernels.push(kernel);
        source += &text;
    }
    Ok((kernels, source))
}

fn translate(
    scope: &mut Scope,
    index: usize,
    entry_point: &EntryPoint,
    modes: Modes,
) -> Result<(Kernel, String)> {
    let id = entry_point.function;
    let signature = Signature::of(scope, id)?;
    let local_bytes = local_bytes(scope, id)?;
    let summary = &scope.summaries[&id];
    let effects = summary.effects;
    let may_pad =
        !effects.sees_groups && !signature.has_local_memory && modes.group_items.is_none();
    let kernel = Kernel {
        name: entry_point.name.clone(),
        symbol: symbol("k", index, &entry_point.name),
        may_pad,
        takes_launch_info: may_pad || effects.reads_range,
    };
    let symbol = &kernel.symbol;

    // A copy of an image's descriptor would be made in a GPU's slow private memory.
    let declare = |before: &str, after: &str| {
        let types = signature.types.iter().enumerate();
        Vec::from_iter(
            types.map(|(index, kind)| match signature.images.contains(&index) {
                true => format!("{before}const {kind}{after} a{index}"),
                false => format!("{kind} a{index}"),
            }),
        )
    };
    let mut parameters = declare("PI_IN_PLACE ", "");
    let own = String::from_iter(declare("", "&").iter().map(|it| format!(", {it}")));
    let site = if summary.sites > 0 { ", 1" } else { "" };
    let body = format!(
        "PI_FN void k{index}(const pi_item& it{own}) {{ f_{id}(it{site}{}); }}",
        signature.arguments
    );
    let width = modes
        .sub_group_size
        .map_or("PI_SUB_GROUP_SIZE".into(), |size| size.to_string());

    let host = HostEntry {
        index,
        function: id,
        kernel: &kernel,
        signature: &signature,
        width: &width,
        local_bytes,
    }
    .source(scope);

    let names: String = (0..parameters.len())
        .map(|index| format!(", a{index}"))
        .collect();
    parameters.extend(
        kernel
            .takes_launch_info
            .then(|| "pi_launch_info launch".into()),
    );
    let launch = if kernel.takes_launch_info {
        "launch"
    } else {
        "{}"
    };
    let bounds = match modes.group_items {
        Some(items @ 1..=1024) => format!("__launch_bounds__({items}) "),
        _ => String::new(),
    };
    let (marker, wait) = match scope.has_images {
        true => (String::new(), ""),
        false => (
            format!("PI_EARLY_MARKER({MARKER}{symbol})\n"),
            "PI_EARLY_WAIT ",
        ),
    };
    let text = format!(
        "{body}\n#ifdef PI_HOST\n{host}\n#else\n\
         static_assert({width} <= PI_MAX_SUB_GROUP_SIZE, \"{symbol} requires larger sub-groups than this GPU has\");\n\
         {marker}extern \"C\" __global__ void {bounds}{symbol}({}) {{\n  \
         {wait}pi_item it = {{{launch}, {width}}};\n  if (pi_enter<{may_pad}>(it)) k{index}(it{names});\n}}\n#endif\n",
        parameters.join(", ")
    );
    Ok((kernel, text))
}

/// The size of the local-memory variables that a kernel reaches.
fn local_bytes(scope: &mut Scope, kernel: Id) -> Result<u64> {
    let (mut functions, mut variables) = (HashSet::from([kernel]), HashSet::<Id>::new());
    let mut pending = vec![kernel];
    while let Some(id) = pending.pop() {
        let Some(summary) = scope.summaries.get(&id) else {
            return Err(Error::Link(format!(
                "SPIR-V: {} is a kernel but is not defined",
                describe(scope.module, id)
            )));
        };
        variables.extend(&summary.local_variables);
        let callees = summary
            .callees
            .iter()
            .filter(|id| scope.summaries[id].effects.sees_groups);
        pending.extend(callees.filter(|&&callee| functions.insert(callee)));
        scope.spend((summary.callees.len() + summary.local_variables.len()) as u64)?;
    }
    Ok(variables
        .iter()
        .map(|id| scope.globals[id].layout.size)
        .sum())
}
