//! Keeps loops with several entries from NVIDIA's assembler.
//!
//! In CUDA 13.0 it may give a whole warp one counter for such a loop, though the warp's items enter
//! at different places. So for NVRTC, every way to one of the loop's entries goes through a switch,
//! which becomes its only entry. Other loops keep their shape.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::control::successors;
use super::scope::Scope;
use super::sites::{Block, reverse_post_order};
use crate::spirv::Op;
use crate::{Id, Instruction, Result};

const ON_CUDA: &str = "if (PI_PICK(true, false, false))";

/// The `statements` of `body`, rewritten if it has a loop with several entries.
pub fn untangle(scope: &mut Scope, body: &[Instruction], statements: String) -> Result<String> {
    let tangles = tangles(scope, body)?;
    if tangles.is_empty() {
        return Ok(statements);
    }
    let tangle_of: HashMap<Id, usize> = (tangles.iter().enumerate())
        .flat_map(|(number, entries)| entries.iter().map(move |&entry| (entry, number)))
        .collect();
    let mut text = String::from("  u32 entry;\n");
    for line in statements.split_inclusive('\n') {
        text += line;
        let label = line.trim().strip_prefix('b');
        let label = label.and_then(|it| it.strip_suffix(":;")?.parse().ok());
        if let Some((label, number)) = label.and_then(|it| tangle_of.get_key_value(&it)) {
            let _ = writeln!(
                text,
                "  {ON_CUDA} {{ entry = {label}; goto tangle{number}; }} entry{label}:;"
            );
        }
    }
    // The statements end with a return. The `asm` keeps the compiler from undoing the switch.
    for (number, entries) in tangles.iter().enumerate() {
        let case = |label| format!(" case {label}: goto entry{label};");
        let _ = writeln!(
            text,
            "  tangle{number}: asm volatile(\"\" : \"+r\"(entry)); switch (entry) {{ default:{} }}",
            String::from_iter(entries.iter().map(case))
        );
    }
    Ok(text)
}

/// The entries of each loop that has several. A loop is a strongly connected set of blocks, and
/// those inside it are what is still connected without its entries.
fn tangles(scope: &mut Scope, body: &[Instruction]) -> Result<Vec<BTreeSet<Id>>> {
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
            tangles.extend((entries.len() > 1).then(|| BTreeSet::from_iter(entries)));
        }
    }
    Ok(tangles)
}
