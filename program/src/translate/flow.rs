//! Which blocks of a function lead to which.

use std::collections::HashMap;

use super::control::successors;
use crate::spirv::Op;
use crate::{Id, Instruction, Module, Result};

/// The blocks that can be reached. A block's *rank* is its place in `order`.
pub struct Flow {
    /// Their labels, in reverse post-order.
    pub order: Vec<Id>,
    pub ranks: HashMap<Id, usize>,
    /// By rank, as ranks.
    pub predecessors: Vec<Vec<usize>>,
}

/// The blocks of `body`, each starting with its label.
pub fn blocks(body: &[Instruction]) -> impl Iterator<Item = &[Instruction]> {
    body.chunk_by(|_, next| !next.is(Op::Label))
}

impl Flow {
    pub fn of(module: &Module, body: &[Instruction]) -> Result<Self> {
        let mut exits: HashMap<Id, Vec<Id>> = HashMap::new();
        for block in blocks(body) {
            let targets = exits.entry(block[0].result).or_default();
            for it in block {
                targets.extend(successors(module, it)?);
            }
        }
        let order = reverse_post_order(body[0].result, &exits);
        let ranks: HashMap<Id, usize> = order.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); order.len()];
        for (from, label) in order.iter().enumerate() {
            for &to in exits[label].iter().filter_map(|it| ranks.get(it)) {
                predecessors[to].push(from);
            }
        }
        Ok(Self {
            order,
            ranks,
            predecessors,
        })
    }
}

fn reverse_post_order(entry: Id, blocks: &HashMap<Id, Vec<Id>>) -> Vec<Id> {
    let mut unvisited: HashMap<_, _> = blocks
        .iter()
        .map(|(&label, it)| (label, it.iter()))
        .collect();
    let mut path = Vec::from_iter(unvisited.remove_entry(&entry));
    let mut order = Vec::new();
    while let Some((label, successors)) = path.last_mut() {
        match successors.next() {
            Some(next) => path.extend(unvisited.remove_entry(next)),
            None => {
                order.push(*label);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
