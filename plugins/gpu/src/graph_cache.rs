//! A queue's graphs, and when to build one.
//!
//! Building costs about as much as launching the same kernels directly four times. So a graph is
//! built only for what has come up that often, and no program loses more than it stood to gain.

use crate::{
    Driver,
    graph::{Chain, Step, can_overlap},
    program::Parameters,
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::{BuildHasher, Hash};

/// The fewest launches that share a graph.
pub const SHORTEST: usize = 2;
/// The most nodes that one queue keeps.
const CAPACITY: usize = 4096;
/// Sightings after which a length gets a graph, and after which a sequence gets one of its own.
const LENGTH_SIGHTINGS: u8 = 3;
const SEQUENCE_SIGHTINGS: u8 = 4;
/// Sightings count for this many batches, so that a burst cut at random earns nothing.
const MEMORY: u32 = 256;
/// Launches after which a kernel, with one grid, gets a graph of its own; and the most that have one.
const SINGLE_SIGHTINGS: u8 = 12;
const SINGLES: usize = 1024;
/// With marks on more than one launch in this many, a graph records them itself.
const MARK_SPACING: usize = 16;

#[derive(Default)]
pub struct GraphCache {
    /// The least recently used first.
    chains: Vec<Chain>,
    /// How often what has no graph came up, by hash.
    sightings: FxHashMap<u64, u8>,
    batches: u32,
    /// By the hash of a kernel and its grid: a graph of one node, or the launches made without one.
    singles: FxHashMap<u64, Result<Chain, u8>>,
}

impl GraphCache {
    pub const LONGEST: usize = 128;

    /// A graph for as many of `steps` as one can serve, or how many of them to launch one by one.
    pub fn choose<D: Driver>(
        &mut self,
        driver: &D,
        steps: &[Step<D>],
        parameters: &mut Parameters,
    ) -> Result<&mut Chain, usize> {
        self.batches = (self.batches + 1) % MEMORY;
        if self.batches == 0 {
            self.sightings.clear();
        }
        // The last launch's mark can follow the graph, so it needs no node.
        let inner = &steps[..steps.len().saturating_sub(1)];
        let marks = inner.iter().filter(|step| step.wants_mark).count();
        let records = marks * MARK_SPACING > steps.len() && marks > 1;
        let first_mark = inner
            .iter()
            .position(|step| step.wants_mark)
            .filter(|_| !records);
        let whole = first_mark.map_or(steps.len(), |index| index + 1);

        // Lengths that come up rarely share graphs whose length is a power of two.
        let halves =
            std::iter::successors(Some(whole), |length| Some(length.next_power_of_two() / 2));
        for length in halves.take_while(|&length| length >= SHORTEST) {
            if let Some(chain) = self.find_or_build(driver, &steps[..length], records, parameters) {
                return Ok(self.chains.push_mut(chain));
            }
        }
        Err(whole)
    }

    /// A graph for one launch. The driver starts even that in two thirds of a plain launch's time,
    /// but only while its grid stays the same.
    #[inline]
    pub fn single<D: Driver>(
        &mut self,
        driver: &D,
        step: &Step<D>,
        grid: impl Hash,
        parameters: &mut Parameters,
    ) -> Option<&mut Chain> {
        let key = FxBuildHasher.hash_one((step.function(), grid));
        if self.singles.len() == SINGLES && !self.singles.contains_key(&key) {
            let has_room = self
                .singles
                .values()
                .filter(|single| single.is_ok())
                .count()
                < SINGLES / 2;
            self.singles
                .extract_if(|_, single| single.is_err() || !has_room)
                .filter_map(|(_, single)| single.ok())
                .for_each(|chain| chain.destroy(driver));
        }
        let single = self.singles.entry(key).or_insert(Err(0));
        match single {
            Ok(_) => {}
            // If building fails, the count starts again.
            Err(SINGLE_SIGHTINGS) => {
                *single =
                    Chain::new(driver, std::slice::from_ref(step), false, parameters).or(Err(0))
            }
            Err(launches) => *launches += 1,
        }
        single.as_mut().ok()
    }

    /// Takes the chain out of the cache.
    fn find_or_build<D: Driver>(
        &mut self,
        driver: &D,
        steps: &[Step<D>],
        records: bool,
        parameters: &mut Parameters,
    ) -> Option<Chain> {
        let shape = (steps.len(), records, can_overlap(steps));
        let fits = |chain: &Chain| (chain.len(), chain.records(), chain.overlaps) == shape;
        if let Some(exact) = self
            .chains
            .iter()
            .rposition(|chain| fits(chain) && chain.matches(steps))
        {
            return Some(self.chains.remove(exact));
        }
        let stalest = self.chains.iter().position(fits);
        let earned = match stalest {
            None => self.sight(shape, LENGTH_SIGHTINGS),
            Some(_) => self.sight(
                (Vec::from_iter(steps.iter().map(Step::function)), records),
                SEQUENCE_SIGHTINGS,
            ),
        };
        // If the driver cannot build one, the launches go another way.
        match earned
            .then(|| Chain::new(driver, steps, records, parameters).ok())
            .flatten()
        {
            Some(built) => {
                self.make_room(driver, built.len());
                Some(built)
            }
            None => stalest.map(|index| self.chains.remove(index)),
        }
    }

    /// Counts a sighting. True, starting the count again, once there are `enough`.
    fn sight(&mut self, what: impl Hash, enough: u8) -> bool {
        let count = self
            .sightings
            .entry(FxBuildHasher.hash_one(what))
            .or_default();
        *count = (*count + 1) % enough;
        *count == 0
    }

    fn make_room(&mut self, driver: &impl Driver, nodes: usize) {
        let mut total = nodes + self.chains.iter().map(Chain::len).sum::<usize>();
        let is_excess = |chain: &mut Chain| {
            let over = total > CAPACITY;
            total -= chain.len();
            over
        };
        self.chains
            .extract_if(.., is_excess)
            .for_each(|chain| chain.destroy(driver));
    }

    pub fn discard(&mut self, driver: &impl Driver, unwanted: impl Fn(&Chain) -> bool) {
        let singles = self
            .singles
            .extract_if(|_, single| single.as_ref().is_ok_and(&unwanted));
        let singles = singles.filter_map(|(_, single)| single.ok());
        self.chains
            .extract_if(.., |chain| unwanted(chain))
            .chain(singles)
            .for_each(|chain| chain.destroy(driver));
    }
}
