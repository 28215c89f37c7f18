//! Keeps loops with several entries from NVIDIA's assembler.
//!
//! In CUDA 13.0 it may give a whole warp one counter for such a loop, though the warp's items enter
//! at different places. So for NVRTC, every way to one of the loop's entries goes through a switch,
//! which becomes its only entry. Other loops keep their shape.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::control::successors;
use super::scope::Scope;
use super::sites::{Block, reverse_post_order};
use crate::spirv::Op;
use crate::{Id, Instruction, Result};

/// A function's loops that have several entries.
#[derive(Default)]
pub struct Tangles {
    /// For each entry, its loop's number.
    loops: HashMap<Id, usize>,
    /// For each loop, the entry that each jump so far is bound for.
    jumps: Vec<Vec<Id>>,
}

impl Tangles {
    pub fn of(scope: &mut Scope, body: &[Instruction]) -> Result<Self> {
        let mut tangles = Self::default();
        for (number, entries) in entries(scope, body)?.into_iter().enumerate() {
            tangles
                .loops
                .extend(entries.into_iter().map(|entry| (entry, number)));
            tangles.jumps.push(Vec::new());
            scope.has_tangles = true;
        }
        Ok(tangles)
    }

    pub fn declaration(&self) -> &'static str {
        if self.jumps.is_empty() {
            ""
        } else {
            "  u32 jump;\n"
        }
    }

    /// A statement that goes to `label`. Each jump has its own case, since the compiler would merge
    /// equal ones from inside and outside the loop into a second entry.
    pub fn jump(&mut self, label: Id) -> String {
        let Some(&number) = self.loops.get(&label) else {
            return format!("goto b{label};");
        };
        let case = self.jumps[number].len();
        self.jumps[number].push(label);
        format!(
            "{{ if (PI_PICK(true, false, false)) {{ jump = {case}; goto tangle{number}; }} goto b{label}; }}"
        )
    }

    /// What follows the function's last return. The `asm` keeps the compiler from undoing a switch.
    pub fn switches(&self) -> String {
        let case = |(case, label): (usize, &Id)| format!(" case {case}: goto b{label};");
        let switch = |(number, labels): (usize, &Vec<Id>)| {
            format!(
                "  tangle{number}: asm volatile(\"\" : \"+r\"(jump)); switch (jump) {{ default:{} }}\n",
                String::from_iter(labels.iter().enumerate().map(case))
            )
        };
        self.jumps.iter().enumerate().map(switch).collect()
    }
}

/// The entries of each loop that has several. A loop is a strongly connected set of blocks, and
/// those inside it are what is still connected without its entries.
fn entries(scope: &mut Scope, body: &[Instruction]) -> Result<Vec<Vec<Id>>> {
    let mut blocks: HashMap<Id, Block> = HashMap::new();
    for block in body.chunk_by(|_, next| !next.is(Op::Label)) {
        let exits = &mut blocks.entry(block[0].result).or_default().successors;
        for it in block {
            exits.extend(successors(scope.module, it)?);
        }
    }
    let reachable = reverse_post_order(body[0].result, &blocks);
    let mut predecessors: HashMap<Id, Vec<Id>> = HashMap::new();
    for &from in &reachable {
        for &to in &blocks[&from].successors {
            predecessors.entry(to).or_default().push(from);
        }
    }
    let sources = |label: &Id| predecessors.get(label).into_iter().flatten();

    let (mut tangles, mut regions) = (Vec::new(), vec![reachable]);
    while let Some(region) = regions.pop() {
        let mut graph = DiGraph::<Id, ()>::default();
        let nodes: HashMap<_, _> = region.iter().map(|&it| (it, graph.add_node(it))).collect();
        for label in &region {
            scope.spend(1 + sources(label).count() as u64)?;
            let inside = sources(label).filter_map(|from| nodes.get(from));
            graph.extend_with_edges(inside.map(|&from| (from, nodes[label])));
        }
        for members in kosaraju_scc(&graph).into_iter().filter(|it| it.len() > 1) {
            let members = BTreeSet::from_iter(members.into_iter().map(|node| graph[node]));
            let is_entry = |label: &Id| {
                *label == body[0].result || sources(label).any(|from| !members.contains(from))
            };
            let (entries, inner): (Vec<_>, _) = members.iter().copied().partition(is_entry);
            regions.push(inner);
            tangles.extend((entries.len() > 1).then_some(entries));
        }
    }
    Ok(tangles)
}
