//! Keeps loops with several entries from NVIDIA's assembler.
//!
//! In CUDA 13.0 it may give a whole warp one counter for such a loop, though the warp's items enter
//! at different places. So for NVRTC, every way to one of the loop's entries goes through a switch,
//! which becomes its only entry. Other loops keep their shape.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::flow::Flow;
use super::scope::Scope;
use crate::{Id, Result};

/// A function's loops that have several entries.
#[derive(Default)]
pub struct Tangles {
    /// For each entry, its loop's number.
    loops: HashMap<Id, usize>,
    /// For each loop, the entry that each jump so far is bound for.
    jumps: Vec<Vec<Id>>,
}

impl Tangles {
    pub fn of(scope: &mut Scope, flow: &Flow) -> Result<Self> {
        let mut tangles = Self::default();
        for (number, entries) in entries(scope, flow)?.into_iter().enumerate() {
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
fn entries(scope: &mut Scope, flow: &Flow) -> Result<Vec<Vec<Id>>> {
    let sources = &flow.predecessors;
    let (mut tangles, mut regions) = (Vec::new(), vec![Vec::from_iter(0..flow.order.len())]);
    while let Some(region) = regions.pop() {
        let mut graph = DiGraph::<usize, ()>::default();
        let nodes: HashMap<_, _> = region.iter().map(|&it| (it, graph.add_node(it))).collect();
        for block in region {
            scope.spend(1 + sources[block].len() as u64)?;
            let inside = sources[block].iter().filter_map(|from| nodes.get(from));
            graph.extend_with_edges(inside.map(|&from| (from, nodes[&block])));
        }
        for members in kosaraju_scc(&graph).into_iter().filter(|it| it.len() > 1) {
            let members = BTreeSet::from_iter(members.into_iter().map(|node| graph[node]));
            let is_entry = |&block: &usize| {
                block == 0 || sources[block].iter().any(|from| !members.contains(from))
            };
            let (entries, inner): (Vec<_>, _) = members.iter().copied().partition(is_entry);
            regions.push(inner);
            if entries.len() > 1 {
                tangles.push(entries.into_iter().map(|it| flow.order[it]).collect());
            }
        }
    }
    Ok(tangles)
}
