//! What the translations of a module's functions share.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::{Debug, Display};

use super::calls::Summary;
use super::variables::Global;
use crate::spirv::Op;
use crate::{Error, Id, Module, Result};

/// A translation may take this much work, plus [`WORK_PER_WORD`] for each word of the module. A
/// unit is a byte of output or a step of a walk. Real modules take about 10 a word.
const BASE_WORK: u64 = 16 << 20;
const WORK_PER_WORD: u64 = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InstructionSet {
    OpenCl,
    /// Debug information and the like.
    Ignored,
}

pub struct Scope<'a> {
    pub module: &'a Module,
    pub instruction_sets: HashMap<Id, InstructionSet>,
    pub has_images: bool,
    /// Whether a function so far has a loop with several entries.
    pub has_tangles: bool,
    /// The functions translated so far.
    pub summaries: HashMap<Id, Summary>,
    /// The program-scope variables in use.
    pub globals: BTreeMap<Id, Global>,
    /// The struct and array constants in use as values.
    pub aggregate_constants: BTreeSet<Id>,
    /// Where the last local-memory variable ends, on the host.
    pub local_span: u64,
    member_offsets: HashMap<Id, Vec<u64>>,
    work_limit: u64,
    work: u64,
}

impl<'a> Scope<'a> {
    pub fn new(module: &'a Module) -> Result<Self> {
        let mut instruction_sets = HashMap::new();
        for import in module
            .globals()
            .iter()
            .filter(|it| it.is(Op::ExtInstImport))
        {
            let set = match import.string(0)?.0.as_str() {
                "OpenCL.std" => InstructionSet::OpenCl,
                "OpenCL.DebugInfo.100" | "DebugInfo" | "SPIRV.debug" => InstructionSet::Ignored,
                name if name.starts_with("NonSemantic.") => InstructionSet::Ignored,
                _ => continue,
            };
            instruction_sets.insert(import.result, set);
        }
        let words = module.instructions().iter().map(|it| it.operands.len() + 2);
        Ok(Self {
            module,
            instruction_sets,
            has_images: module.globals().iter().any(|it| it.is(Op::TypeImage)),
            has_tangles: false,
            summaries: HashMap::new(),
            globals: BTreeMap::new(),
            aggregate_constants: BTreeSet::new(),
            local_span: 0,
            member_offsets: HashMap::new(),
            work_limit: BASE_WORK + WORK_PER_WORD * words.sum::<usize>() as u64,
            work: 0,
        })
    }

    /// Keeps time and memory in proportion to the module, whose parts can be shared without limit.
    pub fn spend(&mut self, work: u64) -> Result<()> {
        self.work = self.work.saturating_add(work);
        if self.work > self.work_limit {
            return Err(Error::limit(format!(
                "SPIR-V: the module expands to more than {} bytes of source, the limit for its size",
                self.work_limit
            )));
        }
        Ok(())
    }

    /// The type and the offset of one part of a struct, array or vector.
    pub fn part(&mut self, whole: Id, index: u64) -> Result<(Id, u64)> {
        let module = self.module;
        let definition = module.definition(whole)?;
        let missing = || definition.invalid(format_args!("has no part {index}"));
        let count = match definition.op() {
            Some(Op::TypeStruct) => {
                let member = *definition
                    .operands
                    .get(index as usize)
                    .ok_or_else(missing)?;
                let offsets = match self.member_offsets.entry(whole) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(slot) => slot.insert(module.member_offsets(whole)?),
                };
                return Ok((member, offsets[index as usize]));
            }
            Some(Op::TypeArray) => module.integer(definition.operand(1)?)?,
            Some(Op::TypeVector) => definition.operand(1)?.into(),
            _ => 0,
        };
        if index >= count {
            return Err(missing());
        }
        // The whole has a layout, so the offset is within the limit on sizes.
        module.layout(whole)?;
        let element = definition.operand(0)?;
        Ok((element, index * module.layout(element)?.size))
    }
}

/// The error for something that is valid but not translated.
pub fn refuse(what: impl Display) -> Error {
    Error::unsupported(format!("SPIR-V: the translator does not support {what}"))
}

/// An enumerant's name, or its number if the grammar does not know it.
pub fn named(known: Option<impl Debug>, number: u32) -> String {
    known.map_or_else(|| number.to_string(), |it| format!("{it:?}"))
}

/// A symbol that is unique by `number`, and that a profiler's user can recognise.
pub fn symbol(kind: &str, number: usize, name: &str) -> String {
    let plain = name
        .chars()
        .filter(|it| it.is_ascii_alphanumeric() || *it == '_');
    format!("pi_{}_{kind}{number}", plain.take(96).collect::<String>())
}
