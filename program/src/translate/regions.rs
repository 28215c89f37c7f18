//! Cuts a kernel at its barriers, so that the host runs each region as a loop over the items.
//!
//! At a barrier an item notes where it is, keeps the values that it will need, and returns. It is
//! called again to resume once the whole group has stopped. A value that follows from the item's
//! ids and the arguments is computed again instead, so the compiler still sees its stride.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use super::control::successors;
use super::flow::blocks;
use super::function::{Writer, emit, is_by_value};
use super::scope::Scope;
use super::types::Type;
use crate::spirv::{Decoration, Op, Scope as ExecutionScope};
use crate::{Function, Id, Instruction, Module, Result};

/// A kernel with more barriers or instructions than this runs as fibers.
const MOST_BARRIERS: usize = 64;
const MOST_INSTRUCTIONS: usize = 8192;

/// A value is kept if computing it again takes more instructions than this.
const LONGEST_RECIPE: usize = 32;

/// The first bytes that an item keeps hold the region that it resumes at.
const NEXT_REGION_BYTES: u64 = 4;

/// How to compute a value again.
struct Recipe {
    /// The value and all that it is made from, each after its place in the function.
    steps: BTreeSet<(usize, Id)>,
    /// Its own statements, once they are written.
    statements: Option<String>,
}

struct Barrier {
    /// The values that are needed after it.
    live: BTreeSet<Id>,
    /// The values that may have been set since the last barrier.
    fresh: HashSet<Id>,
}

#[derive(Default)]
pub struct Regions {
    barriers: Vec<Barrier>,
    written: usize,
    recipes: HashMap<Id, Recipe>,
    /// Where each kept value is, among an item's `kept_bytes`.
    slots: HashMap<Id, u64>,
    pub kept_bytes: u64,
}

/// Whether it is a work-group's barrier that orders nothing outside the group.
fn is_cut(module: &Module, it: &Instruction) -> bool {
    let scope = |index| module.integer(*it.operands.get(index)?).ok();
    let group = Some(ExecutionScope::Workgroup as u64);
    it.is(Op::ControlBarrier) && scope(0) == group && scope(1) >= group
}

/// Straight code: a block, or the part of one before or after a barrier.
struct Stretch<'a> {
    instructions: &'a [Instruction],
    predecessors: Vec<usize>,
}

impl Stretch<'_> {
    fn starts_block(&self) -> bool {
        self.instructions[0].is(Op::Label)
    }
}

impl Regions {
    /// There are none if the function has no barrier, or is not of a kind that can be cut.
    pub fn of(scope: &mut Scope, function: &Function) -> Result<Self> {
        let (module, body) = (scope.module, function.body);
        let cuts = body.iter().filter(|it| is_cut(module, it)).count();
        let has_private_memory = body.iter().any(|it| it.is(Op::Variable))
            || (function.parameters()).any(|it| is_by_value(module, it.result));
        if !(1..=MOST_BARRIERS).contains(&cuts)
            || body.len() > MOST_INSTRUCTIONS
            || has_private_memory
        {
            return Ok(Self::default());
        }
        let (stretches, block_ends) = stretches(module, body)?;
        let live = live_values(scope, &stretches, &block_ends)?;
        let barriers = (live.into_iter().enumerate().skip(1))
            .filter(|(at, _)| !stretches[*at].starts_block())
            .map(|(at, live)| Barrier {
                live,
                fresh: set_since_last_barrier(&stretches, at - 1),
            });
        Ok(Self {
            barriers: barriers.collect(),
            recipes: recipes(module, body),
            kept_bytes: NEXT_REGION_BYTES,
            ..Self::default()
        })
    }

    pub fn barrier_count(&self) -> usize {
        self.barriers.len()
    }

    /// Takes note of the statements that compute `id`.
    pub fn remember(&mut self, id: Id, statements: &str) {
        if let Some(recipe) = self.recipes.get_mut(&id) {
            recipe.statements = Some(statements.into());
        }
    }

    /// What the function starts with.
    pub fn resumption(&self) -> String {
        let jump = |region| format!("  if (it.region == {region}) goto resume{region};\n");
        match String::from_iter((1..=self.written).map(jump)) {
            jumps if jumps.is_empty() => jumps,
            jumps => format!("#ifdef PI_HOST\n{jumps}#endif\n"),
        }
    }

    fn slot(&mut self, id: Id, kind: Type) -> String {
        let offset = *self.slots.entry(id).or_insert_with(|| {
            let offset = self.kept_bytes.next_multiple_of(kind.layout().alignment);
            self.kept_bytes = offset + kind.layout().size;
            offset
        });
        format!("pi_kept<{kind}>(it, {offset})")
    }
}

impl Writer<'_, '_> {
    /// Writes the barrier `it` as the end of a region, if it is one.
    pub fn end_region(&mut self, it: &Instruction) -> Result<bool> {
        if self.regions.written == self.regions.barriers.len() || !is_cut(self.module, it) {
            return Ok(false);
        }
        let Some((keep, restore)) = self.keep_and_restore()? else {
            return Ok(false);
        };
        self.regions.written += 1;
        self.summary.effects.sees_groups = true;
        let region = self.regions.written;
        emit!(
            self,
            "#ifdef PI_HOST\n{keep}  it.next_region = {region}; return;\n  resume{region}:;\n{restore}  #else"
        )?;
        self.evaluate(it, "pi_control_barrier(it, $0, $1, $2)", &it.operands)?;
        emit!(self, "#endif").map(|()| true)
    }

    /// The statements before and after the next barrier. `None` if a value cannot cross it.
    fn keep_and_restore(&mut self) -> Result<Option<(String, String)>> {
        let (mut keep, mut restore, mut steps) = (String::new(), String::new(), BTreeSet::new());
        let regions = &mut self.regions;
        for id in regions.barriers[regions.written].live.clone() {
            if let Some(recipe) = regions.recipes.get(&id) {
                steps.extend(recipe.steps.iter().copied());
                continue;
            }
            let slot = match self.scope.type_named(self.scope.type_id_of(id)?)? {
                Type::Void => continue,
                Type::Aggregate(_) => return Ok(None),
                kind => regions.slot(id, kind),
            };
            if regions.barriers[regions.written].fresh.contains(&id) {
                let _ = writeln!(keep, "  {slot} = v{id};");
            }
            let _ = writeln!(restore, "  v{id} = {slot};");
        }
        let again = steps
            .iter()
            .map(|(_, id)| regions.recipes[id].statements.as_deref());
        Ok((again.collect::<Option<String>>()).map(|again| (keep, restore + &again)))
    }
}

/// The function's stretches in order, and for each label the last stretch of its block.
fn stretches<'a>(
    module: &Module,
    body: &'a [Instruction],
) -> Result<(Vec<Stretch<'a>>, HashMap<Id, usize>)> {
    let (mut all, mut starts, mut ends) = (Vec::new(), HashMap::new(), HashMap::new());
    for block in blocks(body) {
        starts.insert(block[0].result, all.len());
        for (part, instructions) in block.split_inclusive(|it| is_cut(module, it)).enumerate() {
            let predecessors = Vec::from_iter((part > 0).then(|| all.len() - 1));
            all.push(Stretch {
                instructions,
                predecessors,
            });
        }
        ends.insert(block[0].result, all.len() - 1);
    }
    for from in 0..all.len() {
        for it in all[from].instructions {
            for to in successors(module, it)?.iter().flat_map(|it| starts.get(it)) {
                all[*to].predecessors.push(from);
            }
        }
    }
    Ok((all, ends))
}

/// For each stretch, the values that are needed from its start. A literal operand may add one
/// that is not, which costs only time.
fn live_values(
    scope: &mut Scope,
    stretches: &[Stretch],
    block_ends: &HashMap<Id, usize>,
) -> Result<Vec<BTreeSet<Id>>> {
    let placed = || {
        let all = stretches.iter().enumerate();
        all.flat_map(|(at, stretch)| stretch.instructions.iter().map(move |it| (at, it)))
    };
    let values = placed().filter(|(_, it)| it.result_type != 0 && !it.is(Op::Undef));
    let homes: HashMap<Id, usize> = values.map(|(at, it)| (it.result, at)).collect();
    let mut uses = Vec::new();
    for (at, it) in placed() {
        match it.op() {
            Some(Op::Phi) => uses.extend(
                (it.operands.chunks_exact(2))
                    .filter_map(|input| Some((*block_ends.get(&input[1])?, input[0]))),
            ),
            Some(Op::Line | Op::NoLine) => {}
            _ => uses.extend(it.operands.iter().map(|&id| (at, id))),
        }
        uses.extend(scope.widened_values(it).into_iter().map(|id| (at, id)));
    }
    let mut live = vec![BTreeSet::new(); stretches.len()];
    while let Some((at, id)) = uses.pop() {
        scope.spend(1)?;
        if homes.get(&id).is_some_and(|&home| home != at) && live[at].insert(id) {
            uses.extend(stretches[at].predecessors.iter().map(|&from| (from, id)));
        }
    }
    Ok(live)
}

fn set_since_last_barrier(stretches: &[Stretch], last: usize) -> HashSet<Id> {
    let (mut pending, mut seen, mut values) = (vec![last], HashSet::from([last]), HashSet::new());
    while let Some(at) = pending.pop() {
        let stretch = &stretches[at];
        values.extend(stretch.instructions.iter().map(|it| it.result));
        if stretch.starts_block() {
            pending.extend(stretch.predecessors.iter().filter(|&&it| seen.insert(it)));
        }
    }
    values
}

fn recipes(module: &Module, body: &[Instruction]) -> HashMap<Id, Recipe> {
    use Op::*;
    let computed: HashSet<Id> = body.iter().map(|it| it.result).collect();
    let is_built_in = |id: &Id| module.decoration(*id, Decoration::BuiltIn).is_some();
    let mut recipes = HashMap::<Id, Recipe>::new();
    for (place, it) in body.iter().enumerate() {
        let inputs = match it.op() {
            Some(Load) if it.operands.first().is_some_and(is_built_in) => &[][..],
            Some(CompositeExtract) => &it.operands[..it.operands.len().min(1)],
            Some(
                IAdd
                | ISub
                | IMul
                | ShiftLeftLogical
                | ShiftRightLogical
                | ShiftRightArithmetic
                | BitwiseAnd
                | BitwiseOr
                | BitwiseXor
                | UConvert
                | SConvert
                | Bitcast
                | IEqual
                | INotEqual
                | SLessThan
                | SGreaterThan
                | ULessThan
                | UGreaterThan
                | AccessChain
                | InBoundsAccessChain
                | PtrAccessChain
                | InBoundsPtrAccessChain
                | PtrCastToGeneric,
            ) => &it.operands[..],
            _ => continue,
        };
        let parts = inputs.iter().filter(|id| computed.contains(id));
        let Some(parts) = parts.map(|id| recipes.get(id)).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let steps = parts.iter().flat_map(|part| &part.steps).copied();
        let steps = BTreeSet::from_iter(steps.chain([(place, it.result)]));
        if steps.len() <= LONGEST_RECIPE {
            let statements = None;
            recipes.insert(it.result, Recipe { steps, statements });
        }
    }
    recipes
}
