//! Numbers the places where only part of a sub-group may meet.
//!
//! A GPU's lanes part at a branch and join again after it. The host gets the same by always running
//! the items that wait at the lowest site. So sites rise along every edge but a loop's back edge,
//! a loop's sites come before those after it, and items also meet before they repeat a loop.

use std::collections::HashMap;

use super::flow::{Flow, blocks};
use super::groups::is_non_uniform;
use super::scope::Scope;
use crate::spirv::Op;
use crate::{Error, Id, Instruction, Result};

#[derive(Default)]
pub struct Sites {
    /// How many the function has, with its calls inlined. A callee's follow on from its call's.
    pub count: u64,
    /// For each block, the site that its next instruction takes.
    next: HashMap<Id, u64>,
    /// For each block that can be reached, its place in reverse post-order.
    rank: HashMap<Id, usize>,
    /// For each loop header, the site after all those of its loop.
    loop_ends: HashMap<Id, u64>,
}

/// Far enough below the host's own highest site that no sum reaches it.
const SITE_LIMIT: u64 = 1 << 60;

impl Sites {
    pub fn of(scope: &mut Scope, body: &[Instruction], flow: &Flow) -> Result<Self> {
        let sites_of = |it: &Instruction| match it.op() {
            Some(Op::FunctionCall) => it
                .operands
                .first()
                .and_then(|id| scope.summaries.get(id))
                .map_or(0, |callee| callee.sites),
            op => op.is_some_and(is_non_uniform).into(),
        };
        let mut sites = Self::default();
        if body.iter().all(|it| sites_of(it) == 0) {
            return Ok(sites);
        }
        let mut counts: HashMap<Id, u64> = HashMap::new();
        for block in blocks(body) {
            let count = counts.entry(block[0].result).or_default();
            *count = block.iter().map(sites_of).fold(*count, u64::saturating_add);
        }
        sites.rank = flow.ranks.clone();
        // Blocks that cannot be reached name the site parameter too.
        sites.count = 1;
        for (path, is_loop_end) in Self::nest(scope, flow)? {
            let label = flow.order[path[path.len() - 1 - usize::from(is_loop_end)]];
            let (table, taken) = match is_loop_end {
                true => (&mut sites.loop_ends, 1),
                false => (&mut sites.next, counts[&label]),
            };
            table.insert(label, sites.count);
            sites.count = sites.count.saturating_add(taken);
        }
        if sites.count > SITE_LIMIT {
            return Err(Error::limit(
                "SPIR-V: calls reach sub-group operations in more than 2^60 ways",
            ));
        }
        Ok(sites)
    }

    /// The blocks and loop ends in running order, each as the ranks of the loop headers around it
    /// and then its own.
    fn nest(scope: &mut Scope, flow: &Flow) -> Result<Vec<(Vec<usize>, bool)>> {
        let Flow {
            order,
            predecessors,
            ..
        } = flow;
        let mut paths = vec![Vec::new(); order.len()];
        let mut entries = Vec::new();
        for header in 0..order.len() {
            paths[header].push(header);
            let mut pending: Vec<_> = predecessors[header]
                .iter()
                .copied()
                .filter(|&it| it >= header)
                .collect();
            if !pending.is_empty() {
                entries.push(([&paths[header][..], &[usize::MAX]].concat(), true));
            }
            while let Some(block) = pending.pop() {
                scope.spend(8)?;
                if block > header && paths[block].last() != Some(&header) {
                    paths[block].push(header);
                    pending.extend(&predecessors[block]);
                }
            }
        }
        entries.extend(paths.into_iter().map(|path| (path, false)));
        entries.sort();
        Ok(entries)
    }

    /// The first of `count` sites for the next instruction of `block`.
    pub fn take(&mut self, block: Id, count: u64) -> u64 {
        let next = self.next.entry(block).or_default();
        std::mem::replace(next, next.saturating_add(count))
    }

    /// The site to meet at, if the edge goes back to a loop's header.
    pub fn before_repeating(&self, from: Id, to: Id) -> Option<u64> {
        (self.rank.get(&to)? <= self.rank.get(&from)?).then(|| self.loop_ends.get(&to).copied())?
    }
}
