//! One function: its values, and the choice of how each instruction is written.
//!
//! The result `%7` is the variable `v7`. All are declared first, so that any `goto` is allowed.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Write};

use super::calls::{Summary, describe};
use super::constants::{address_as, is_composite, is_zero};
use super::flow::{Flow, blocks};
use super::regions::Regions;
use super::scope::{InstructionSet, Scope, refuse};
use super::sites::Sites;
use super::tangles::Tangles;
use super::types::{Scalar, Shape, Type};
use super::variables::Home;
use super::{atomics, elementwise, groups, strides};
use crate::spirv::{Decoration, FunctionParameterAttribute, Op};
use crate::{Error, Id, Instruction, Layout, Module, Result};

/// Writes one statement.
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {
        $writer.statement(format_args!($($format)*))
    };
}
pub(super) use emit;

pub struct Writer<'s, 'm> {
    pub scope: &'s mut Scope<'m>,
    pub module: &'m Module,
    pub summary: Summary,
    pub return_type: Type,
    /// The label of the block being written.
    pub block: Id,
    /// For each block, the phis that it feeds and the values that it gives them.
    pub phi_inputs: HashMap<Id, Vec<(Id, Id)>>,
    pub sites: Sites,
    pub tangles: Tangles,
    pub regions: Regions,
    /// The indices whose stride is worth showing.
    pub indices: HashSet<Id>,
    /// Pointers that were derived through a packed struct, or from a volatile variable.
    pub unaligned: HashSet<Id>,
    pub volatile: HashSet<Id>,
    /// The built-in variables that have a copy in private memory.
    pub built_ins: HashSet<Id>,
    /// The ids that this function defines.
    own: HashSet<Id>,
    own_bytes: u64,
    pub declarations: String,
    statements: String,
}

/// Translates the function `id`, whose callees are already in the scope's summaries.
/// A root is a kernel that nothing calls.
pub fn translate(scope: &mut Scope, id: Id, is_root: bool) -> Result<String> {
    let function = scope.module.function(id)?;
    if !is_root {
        return write(scope, id, Regions::default(), HashSet::new());
    }
    let regions = Regions::of(scope, &function)?;
    let text = write(scope, id, regions, strides::indices(function.body))?;
    let summary = &scope.summaries[&id];
    if summary.effects.synchronizes && summary.barriers > 0 {
        // It needs fibers anyway.
        return write(scope, id, Regions::default(), HashSet::new());
    }
    Ok(text)
}

fn write(scope: &mut Scope, id: Id, regions: Regions, indices: HashSet<Id>) -> Result<String> {
    let module = scope.module;
    let function = module.function(id)?;
    let values = function
        .parameters()
        .chain(function.body)
        .filter(|it| !it.is(Op::Undef));
    let flow = Flow::of(module, function.body)?;
    let mut writer = Writer {
        module,
        summary: Summary {
            inlined_size: function.body.len() as u64,
            ..Summary::default()
        },
        return_type: scope.type_named(function.definition.result_type)?,
        block: 0,
        phi_inputs: HashMap::new(),
        sites: Sites::of(scope, function.body, &flow)?,
        tangles: Tangles::of(scope, &flow)?,
        regions,
        indices,
        unaligned: HashSet::new(),
        volatile: HashSet::new(),
        built_ins: HashSet::new(),
        own: values.map(|it| it.result).collect(),
        own_bytes: 0,
        declarations: String::new(),
        statements: String::new(),
        scope,
    };
    writer.summary.sites = writer.sites.count;
    let mut parameters = String::new();
    for parameter in function.parameters() {
        parameters += &writer.parameter(parameter)?;
    }
    let site = if writer.sites.count > 0 {
        ", u64 site"
    } else {
        ""
    };
    let signature = format!(
        "static PI_DEVICE {} f_{id}(const pi_item& it{site}{parameters})",
        writer.return_type
    );
    writer.find_phi_inputs(function.body)?;
    for block in blocks(function.body) {
        writer.block(block).map_err(|error| match error {
            Error::Unsupported(text) => {
                Error::Unsupported(format!("{text}, in {}", describe(module, id)))
            }
            other => other,
        })?;
    }
    // Keeps a last block that has no terminator from running off the end.
    writer.return_anything()?;

    let Writer {
        mut summary,
        declarations,
        statements,
        own_bytes,
        regions,
        built_ins,
        tangles,
        ..
    } = writer;
    summary.stack_bytes = summary.stack_bytes.saturating_add(own_bytes);
    (summary.barriers, summary.kept_bytes) = (regions.barrier_count(), regions.kept_bytes);
    // A pointer to a built-in's copy would not outlast its region.
    summary.effects.synchronizes |= summary.barriers > 0 && !built_ins.is_empty();
    let mut text = format!(
        "{signature} {{\n{declarations}{}{}{statements}{}}}\n",
        tangles.declaration(),
        regions.resumption(),
        tangles.switches()
    );
    if !summary.stride_tests.is_empty() {
        let tests = Vec::from_iter(summary.stride_tests.iter().map(String::as_str)).join(" & ");
        let _ = writeln!(
            text,
            "#ifdef PI_HOST\nPI_FN bool s_{id}(const pi_item& it{parameters}) {{ return {tests}; }}\n#endif"
        );
    }
    scope.summaries.insert(id, summary);
    Ok(text)
}

pub fn is_by_value(module: &Module, parameter: Id) -> bool {
    module.decorations(parameter).any(|it| {
        it.kind == Decoration::FuncParamAttr as u32
            && it.operands == [FunctionParameterAttribute::ByVal as u32]
    })
}

impl Writer<'_, '_> {
    fn parameter(&mut self, parameter: &Instruction) -> Result<String> {
        let id = parameter.result;
        self.note_volatile(id);
        if is_by_value(self.module, id) {
            let layout = self.scope.storage_of(id)?;
            let whole = Type::Aggregate(
                self.scope
                    .layout_named(self.scope.pointer_of(id)?.pointee)?,
            );
            self.reserve(id, layout)?;
            emit!(
                self,
                "*({whole}*)&m{id} = *({whole}*)v{id}; v{id} = (ptr)&m{id};"
            )?;
        }
        Ok(format!(
            ", {} v{id}",
            self.scope.type_named(parameter.result_type)?
        ))
    }

    fn block(&mut self, block: &[Instruction]) -> Result<()> {
        self.block = block[0].result;
        emit!(self, "b{}:;", block[0].result)?;
        let start = self.statements.len();
        for it in &block[1..] {
            let start = self.statements.len();
            self.instruction(it)?;
            self.show_stride(it)?;
            self.regions.remember(it.result, &self.statements[start..]);
        }
        if let Some(test) = self.four_more_rounds(block)? {
            let whole = self.statements.split_off(start);
            // The branch is the last line.
            let (round, branch) = whole.trim_end().rsplit_once('\n').unwrap_or_default();
            emit!(
                self,
                "if ({test}) {{ PI_UNROLL for (int round = 0; round < 4; round++) {{"
            )?;
            emit!(self, "{round} }}\n{branch} }}")?;
            // The last rounds are a loop of their own, or the compiler merges the two again.
            let label = self.block;
            let rest = whole.replace(&format!("goto b{label};"), &format!("goto rest{label};"));
            emit!(self, "rest{label}:;\n{rest}")?;
        }
        Ok(())
    }

    fn instruction(&mut self, it: &Instruction) -> Result<()> {
        let op = it.op().ok_or_else(|| refuse(it.name()))?;
        if op == Op::ShiftRightArithmetic
            && let Some(index) = self.widened_index(it)?
        {
            return self.assign(it, index);
        }
        if let Some(template) = elementwise::template(self.module, it, op)? {
            return self.elementwise(it, template, &it.operands);
        }
        if let Some(update) = atomics::update(op) {
            return self.atomic_update(it, update);
        }
        if let Some(fold) = groups::fold(op) {
            return self.group_fold(it, op, fold);
        }
        match op {
            Op::Nop
            | Op::Line
            | Op::NoLine
            | Op::Undef
            | Op::LoopMerge
            | Op::SelectionMerge
            | Op::LoopControlINTEL
            | Op::LifetimeStart
            | Op::LifetimeStop
            | Op::AssumeTrueKHR => Ok(()),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                match self.scope.instruction_sets.get(&it.operand(0)?) {
                    Some(InstructionSet::OpenCl) => self.opencl_std(it),
                    Some(InstructionSet::Ignored) => Ok(()),
                    None => {
                        let (name, _) = self.module.definition(it.operand(0)?)?.string(0)?;
                        Err(refuse(format_args!("the instruction set `{name}`")))
                    }
                }
            }
            _ => {
                let kinds = [
                    Self::control,
                    Self::memory,
                    Self::composite,
                    Self::convert,
                    Self::atomic,
                    Self::group,
                    Self::image,
                ];
                let written = kinds
                    .iter()
                    .find_map(|write| write(self, it, op).transpose());
                written.unwrap_or_else(|| Err(refuse(it.name())))
            }
        }
    }

    pub fn statement(&mut self, text: fmt::Arguments) -> Result<()> {
        let before = self.statements.len();
        let _ = writeln!(self.statements, "  {text}");
        self.scope.spend((self.statements.len() - before) as u64)
    }

    pub fn declare(&mut self, letter: char, id: Id, kind: Type) -> Result<()> {
        if kind == Type::Void {
            return Err(self
                .module
                .definition(id)?
                .invalid("has no type for its result"));
        }
        // A struct or array may stay in memory, which a loop's iterations then share.
        self.summary.effects.keeps_order |= matches!(kind, Type::Aggregate(_));
        let Layout { size, alignment } = kind.layout();
        self.own_bytes = self.own_bytes.saturating_add(size + alignment);
        let _ = writeln!(self.declarations, "  {kind} {letter}{id};");
        self.scope.spend(32)
    }

    /// Declares the private memory `m<id>`.
    pub fn reserve(&mut self, id: Id, layout: Layout) -> Result<()> {
        self.declare('m', id, Type::Aggregate(layout))
    }

    /// Declares the instruction's result, and returns its type.
    pub fn declare_result(&mut self, it: &Instruction) -> Result<Type> {
        let kind = self.scope.type_named(it.result_type)?;
        self.declare('v', it.result, kind)?;
        Ok(kind)
    }

    pub fn assign(&mut self, it: &Instruction, value: impl fmt::Display) -> Result<()> {
        self.declare_result(it)?;
        emit!(self, "v{} = {value};", it.result)
    }

    /// Assigns each lane of the result. A half's value may be given in a wider type.
    pub fn assign_lanes(
        &mut self,
        it: &Instruction,
        mut lane_value: impl FnMut(&mut Self, u32) -> Result<String>,
    ) -> Result<()> {
        let shape = self.scope.shape_named(it.result_type)?;
        self.declare_result(it)?;
        let result = format!("v{}", it.result);
        for lane in 0..shape.lanes {
            let value = narrowed(shape.scalar, lane_value(self, lane)?);
            emit!(self, "{} = {value};", shape.lane_of(&result, lane))?;
        }
        Ok(())
    }

    /// The expression for the value `id`. It binds as tightly as a name.
    pub fn value(&mut self, id: Id) -> Result<String> {
        let type_id = self.scope.type_id_of(id)?;
        if self.own.contains(&id) {
            return Ok(format!("v{id}"));
        }
        let definition = self.module.definition(id)?;
        match self.scope.type_named(type_id)? {
            Type::Shaped(Shape { scalar, lanes: 1 }) => self.scalar_constant(id, scalar),
            Type::Shaped(shape) if is_composite(definition) => {
                let lanes: Result<Vec<_>> =
                    (0..shape.lanes).map(|lane| self.lane(id, lane)).collect();
                self.scope.composite_constant(definition, lanes?)
            }
            _ if is_composite(definition) || is_zero(definition) => {
                self.scope.composite_constant(definition, [])
            }
            _ => Err(refuse(format_args!("{} as a constant", definition.name()))),
        }
    }

    pub fn operand(&mut self, it: &Instruction, index: usize) -> Result<String> {
        self.value(it.operand(index)?)
    }

    /// One lane of the vector `id`, or the scalar `id`.
    pub fn lane(&mut self, id: Id, lane: u32) -> Result<String> {
        let shape = self.scope.shape_of(id)?;
        let definition = self.module.definition(id)?;
        if shape.lanes > 1 && lane >= shape.lanes {
            return Err(definition.invalid("has too few components for its use"));
        }
        if shape.lanes > 1 && is_composite(definition) {
            return self.scalar_constant(definition.operand(lane as usize)?, shape.scalar);
        }
        Ok(shape.lane_of(&self.value(id)?, lane))
    }

    /// The same, in the type that arithmetic is done in.
    pub fn wide_lane(&mut self, id: Id, lane: u32) -> Result<String> {
        let value = self.lane(id, lane)?;
        Ok(match self.scope.shape_of(id)?.scalar {
            Scalar::HALF => format!("pi_wide({value})"),
            _ => value,
        })
    }

    fn scalar_constant(&mut self, id: Id, scalar: Scalar) -> Result<String> {
        let constant = self.scope.constant(id)?;
        let Some(variable) = constant.variable else {
            return Ok(scalar.literal(constant.bits));
        };
        let global = self.scope.global(variable)?.clone();
        if global.is_volatile {
            self.volatile.insert(id);
        }
        let base = match global.home {
            Home::Memory { symbol, .. } => format!("ptr(&{symbol})"),
            Home::BuiltIn(built_in) => self.built_in_address(variable, built_in)?,
            Home::Local { .. } => {
                self.summary.effects.sees_groups = true;
                self.summary.local_variables.insert(variable);
                format!("pi_local(it, l{variable})")
            }
        };
        Ok(address_as(scalar, &base, constant.bits))
    }
}

/// `value`, rounded to a half if that is what `scalar` is. C++ converts the others itself.
pub fn narrowed(scalar: Scalar, value: String) -> String {
    match scalar {
        Scalar::HALF => format!("pi_half({value})"),
        _ => value,
    }
}
