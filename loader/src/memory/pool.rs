//! A context's pool: slabs from the plugin, handed out in parts and kept when those come back.
//! `docs/memory.md` has the policy.

use super::{
    Place, Request,
    heap::{ANYONE, BlockId, Heap, Owner},
    slab::{MIN_ALIGNMENT, Slab},
};
use crate::{
    context::NativeContext,
    error::Result,
    handle::{Handle, Ref},
    process,
    queue::Queue,
    sync::{Mutex, wait_until},
};
use pi_api::{plugin::PI_PLUGIN_TRAIT_BUFFERS_ARE_POINTERS, *};
use smallvec::SmallVec;
use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

const MIB: u64 = 1 << 20;
/// Requests up to this size have slabs of their own, so that none of them holds a large one.
const SMALL: u64 = MIB;
/// Larger requests get a whole slab, which is never divided.
const LARGE: u64 = 256 * MIB;
/// Drivers round to this anyway.
const SLAB_UNIT: u64 = 2 * MIB;
/// The most queues that have blocks of their own at one time.
const OWNERS: usize = 32;
/// How long growing waits for the queues to end their work, so that it can give up other slabs.
const PATIENCE: Duration = Duration::from_millis(20);
/// How long it waits when freed memory piles up, because the host runs ahead of the device.
const BACKLOG_PATIENCE: Duration = Duration::from_secs(1);

/// In bytes. The peaks are since the last trim.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub reserved: u64,
    pub used: u64,
    pub peak_reserved: u64,
    pub peak_used: u64,
}

pub struct Pool {
    context: Arc<NativeContext>,
    /// The most bytes that are kept in empty slabs. With 0 nothing is pooled.
    limit: u64,
    /// Every block's size is a multiple of this power of two.
    unit: u64,
    state: Mutex<State>,
}

struct State {
    /// By [`Class::index`].
    heaps: [Heap<Place>; Class::COUNT],
    /// By address and handle, each with whether it holds the client's pointers.
    slabs: BTreeMap<(u64, usize), (Slab, bool)>,
    /// For owner `index + 1`: its queue, and the position after which its blocks are anyone's.
    owners: Vec<Option<(Handle<Queue>, u64)>>,
    figures: Figures,
    /// Bytes that the client has freed, and that commands may still use.
    retiring: u64,
    /// Those of them that nobody watches, oldest first. They come back when memory is next short.
    deferred: VecDeque<(Class, BlockId, Horizon)>,
}

/// The positions that follow all the work that a context's queues had at one time.
pub type Horizon = SmallVec<[(Handle<Queue>, u64); 2]>;

/// Asks the driver, but never waits. A queue lasts until its work has ended.
fn has_passed(&(queue, position): &(Handle<Queue>, u64)) -> bool {
    queue
        .upgrade()
        .is_none_or(|queue| queue.poll(position) <= PI_EVENT_COMPLETE)
}

/// Requests that share slabs.
#[derive(Clone, Copy)]
struct Class {
    purpose: u8,
    tier: Tier,
}

#[derive(Clone, Copy, PartialEq)]
enum Tier {
    Small,
    Large,
    Whole,
}

/// A block in use. Dropping it makes the block anyone's.
pub struct Lease {
    pool: Arc<Pool>,
    class: Class,
    /// None once it has been given back.
    block: Option<BlockId>,
    is_retiring: bool,
    /// The queue whose earlier commands may still have been using it.
    taken_on: Option<Handle<Queue>>,
}

impl Class {
    const COUNT: usize = 5 * 3;

    fn index(self) -> usize {
        usize::from(self.purpose) * 3 + self.tier as usize
    }

    fn heap_divides(index: usize) -> bool {
        index % 3 != Tier::Whole as usize
    }
}

fn key(slab: &Place) -> (u64, usize) {
    (slab.location.address, slab.location.memory.addr())
}

impl Pool {
    pub fn new(context: &Arc<NativeContext>) -> Arc<Self> {
        let device = &context.device;
        let share = if device.device_type == PI_DEVICE_TYPE_CPU {
            32
        } else {
            8
        };
        Arc::new(Self {
            context: context.clone(),
            limit: process::size_setting("PI_POOL_SIZE")
                .unwrap_or(device.global_memory_bytes / share),
            unit: MIN_ALIGNMENT
                .max(device.buffer_alignment.into())
                .next_power_of_two(),
            state: Mutex::new(State {
                heaps: std::array::from_fn(|index| Heap::new(Class::heap_divides(index))),
                slabs: BTreeMap::new(),
                owners: Vec::new(),
                figures: Figures::default(),
                retiring: 0,
                deferred: VecDeque::new(),
            }),
        })
    }

    pub fn figures(&self) -> Figures {
        self.state.lock().figures
    }

    pub fn has_queue_blocks(&self) -> bool {
        let state = self.state.lock();
        state.owners.iter().any(Option::is_some) || !state.deferred.is_empty()
    }

    /// Whether `address` is in a slab of the client's pointers, in use or not.
    pub fn holds(&self, address: u64) -> bool {
        let state = self.state.lock();
        let below = state.slabs.range(..=(address, usize::MAX)).next_back();
        below.is_some_and(|((base, _), (slab, of_pointers))| {
            *of_pointers && address - base < slab.start.room
        })
    }

    fn may_divide(&self, kind: u32) -> bool {
        kind != PI_MEM_TYPE_BUFFER
            || self.context.device.traits & PI_PLUGIN_TRAIT_BUFFERS_ARE_POINTERS != 0
    }

    /// The size of the block that serves a request; none if it is not to be pooled.
    #[inline]
    pub fn size_for(&self, request: &Request, largest: u64) -> Option<u64> {
        let padding = request.alignment.saturating_sub(MIN_ALIGNMENT);
        let size = match request.bytes + padding {
            // Coarsely, so that nearly equal requests can use each other's slabs.
            bytes if bytes > LARGE => bytes.next_multiple_of(1 << (bytes.ilog2() - 5)),
            bytes if !self.may_divide(request.kind) => {
                bytes.next_multiple_of(self.unit.max((1 << bytes.ilog2()) / 8))
            }
            bytes => (bytes + self.unit - 1) & !(self.unit - 1),
        };
        (request.pooled && size <= self.limit && size.saturating_add(SLAB_UNIT) <= largest)
            .then_some(size)
    }

    #[inline]
    pub fn take(
        self: &Arc<Self>,
        request: &Request,
        size: u64,
        queue: Option<&Ref<Queue>>,
    ) -> Result<(Place, Lease)> {
        let purpose = match (request.kind, request.is_pointer) {
            (PI_MEM_TYPE_BUFFER, _) => 0,
            (PI_MEM_TYPE_DEVICE, _) => 1,
            (PI_MEM_TYPE_SHARED, _) => 2,
            (_, is_pointer) => 3 + u8::from(is_pointer),
        };
        let tier = match size {
            _ if size > LARGE || !self.may_divide(request.kind) => Tier::Whole,
            0..=SMALL => Tier::Small,
            _ => Tier::Large,
        };
        let (class, taken_on) = (Class { purpose, tier }, queue.map(Ref::handle));
        let reuse = || self.state.lock().take(class, size, taken_on);
        let (start, block) = reuse().map_or_else(|| self.grow(request, class, size, reuse), Ok)?;
        let lease = Lease {
            pool: self.clone(),
            class,
            block: Some(block),
            is_retiring: false,
            taken_on,
        };
        Ok((start, lease))
    }

    /// Adds a slab, unless memory that was freed can be had instead.
    #[cold]
    fn grow(
        &self,
        request: &Request,
        class: Class,
        size: u64,
        reuse: impl Fn() -> Option<(Place, BlockId)>,
    ) -> Result<(Place, BlockId)> {
        let peak = self.figures().peak_used;
        let capacity = match class.tier {
            Tier::Small => SLAB_UNIT,
            Tier::Large => size
                .max((peak / 16).min(32 * MIB))
                .next_multiple_of(SLAB_UNIT),
            Tier::Whole => size,
        };
        let capacity = capacity.min(self.context.device.max_allocation_bytes.max(size));
        let mut found = None;
        let mut look = || {
            self.disown_finished();
            found = found.or_else(&reuse);
            found.is_some()
        };
        let is_backlogged = || self.state.lock().retiring > peak.max(LARGE);
        wait_until(BACKLOG_PATIENCE, || look() || !is_backlogged());
        // A driver that frees waits for the device, and may hold up other threads' calls meanwhile.
        let is_idle = || {
            self.context
                .queues()
                .iter()
                .all(|queue| queue.is_empty().unwrap_or(true))
        };
        let should_shed = || {
            let state = self.state.lock();
            let excess = state.excess(size, capacity);
            let least = (excess.min(capacity) / 4).max(SLAB_UNIT);
            excess != 0
                && (state.retiring != 0
                    || state.heaps.iter().any(|heap| heap.has_empty_slab(least)))
        };
        wait_until(PATIENCE, || look() || !should_shed() || is_idle());
        if let Some(found) = found {
            return Ok(found);
        }
        if is_idle() {
            self.shed(|state| state.excess(size, capacity));
        }

        let slab = Slab::new(&self.context, request.kind, capacity, 0)?;
        let (start, mut state) = (slab.start, self.state.lock());
        state.slabs.insert(key(&start), (slab, request.is_pointer));
        let figures = &mut state.figures;
        figures.reserved += capacity;
        figures.peak_reserved = figures.peak_reserved.max(figures.reserved);
        let block = state.heaps[class.index()].add_slab(start, capacity, size);
        Ok(state.hand_out(class, block))
    }

    /// Makes the freed blocks that no command can use any more anyone's.
    fn disown_finished(&self) {
        let oldest = || self.state.lock().deferred.front().map(|it| it.2.clone());
        while let Some(horizon) = oldest().filter(|horizon| horizon.iter().all(has_passed)) {
            let mut state = self.state.lock();
            while let Some((class, block, _)) = state.deferred.pop_front_if(|it| it.2 == horizon) {
                state.retiring -= state.heaps[class.index()][block].size;
                state.heaps[class.index()].give_back(block, ANYONE);
            }
        }
        let owners = self.state.lock().owners.clone();
        for (index, entry) in owners.into_iter().enumerate() {
            let Some((queue, position)) = entry else {
                continue;
            };
            if has_passed(&(queue, position)) {
                let mut state = self.state.lock();
                if state.owners[index]
                    .take_if(|now| *now == (queue, position))
                    .is_some()
                {
                    state
                        .heaps
                        .iter_mut()
                        .for_each(|heap| heap.disown(index as Owner + 1));
                }
            }
        }
    }

    /// Gives empty slabs back, until at most `keep` bytes are unused, and starts the peaks anew.
    pub fn trim(&self, keep: u64) {
        self.shed(|state| state.idle().saturating_sub(keep));
        let figures = &mut self.state.lock().figures;
        (figures.peak_reserved, figures.peak_used) = (figures.reserved, figures.used);
    }

    /// Gives empty slabs back, until they make up the `excess`.
    fn shed(&self, excess: impl FnOnce(&State) -> u64) {
        self.disown_finished();
        let mut state = self.state.lock();
        let bytes = excess(&state);
        let surplus = state.remove_empty_slabs(bytes);
        drop(state);
        self.release(surplus);
    }

    /// Frees slabs, without the lock.
    fn release(&self, slabs: impl IntoIterator<Item = Slab>) {
        for slab in slabs {
            let bytes = slab.start.room;
            drop(slab);
            self.state.lock().figures.reserved -= bytes;
        }
    }
}

impl State {
    fn idle(&self) -> u64 {
        self.figures.reserved - self.figures.used - self.retiring
    }

    /// How far a new slab would take the pool past an eighth over the peak in use.
    fn excess(&self, size: u64, capacity: u64) -> u64 {
        let peak = self.figures.peak_used.max(self.figures.used + size);
        let allowed = peak + (peak / 8).max(8 * SLAB_UNIT);
        (self.figures.reserved + capacity).saturating_sub(allowed)
    }

    #[inline]
    fn owner_of(&self, queue: Handle<Queue>) -> Option<usize> {
        self.owners
            .iter()
            .position(|entry| entry.is_some_and(|(known, _)| known == queue))
    }

    #[inline]
    fn take(
        &mut self,
        class: Class,
        size: u64,
        queue: Option<Handle<Queue>>,
    ) -> Option<(Place, BlockId)> {
        let owner = queue.and_then(|queue| self.owner_of(queue));
        let block = self.heaps[class.index()]
            .take(size, owner.map_or(ANYONE, |index| index as Owner + 1))?;
        Some(self.hand_out(class, block))
    }

    #[inline]
    fn hand_out(&mut self, class: Class, id: BlockId) -> (Place, BlockId) {
        let (block, figures) = (&self.heaps[class.index()][id], &mut self.figures);
        figures.used += block.size;
        figures.peak_used = figures.peak_used.max(figures.used);
        (block.slab.at(block.offset), id)
    }

    /// Takes out empty slabs, until they make up `bytes` or none is left.
    fn remove_empty_slabs(&mut self, mut bytes: u64) -> Vec<Slab> {
        let mut removed = Vec::new();
        for (index, heap) in self.heaps.iter_mut().enumerate().rev() {
            // Small slabs that divide are the least useful, and small whole ones save the most calls.
            let mut next = |bytes: u64| match Class::heap_divides(index) {
                true => heap.remove_empty_slab(SLAB_UNIT),
                false => heap
                    .remove_empty_slab(bytes / 4)
                    .or_else(|| heap.remove_empty_slab(1)),
            };
            while bytes != 0
                && let Some(start) = next(bytes)
            {
                bytes = bytes.saturating_sub(start.room);
                removed.extend(self.slabs.remove(&key(&start)).map(|(slab, _)| slab));
            }
        }
        removed
    }
}

impl Lease {
    /// Stops counting the block as the client's, although commands may still use it.
    pub fn note_freed(&mut self) {
        if let Some(block) = self.block {
            let mut state = self.pool.state.lock();
            let size = state.heaps[self.class.index()][block].size;
            state.figures.used -= size;
            state.retiring += size;
            self.is_retiring = true;
        }
    }

    /// Leaves a small block, whose free has been noted, to come back after `horizon`. That spares the
    /// queues a watcher, whose marks would cut their batches. False if it must be retired instead.
    pub fn defer(&mut self, horizon: impl FnOnce() -> Option<Horizon>) -> bool {
        let Some(block) = self.block else {
            return false;
        };
        let state = self.pool.state.lock();
        let is_small = state.heaps[self.class.index()][block].size <= SMALL;
        // Nobody would notice the moment at which an excess could be given back.
        let may_wait = is_small && state.idle() + state.retiring <= self.pool.limit;
        drop(state);
        let Some(horizon) = may_wait.then(horizon).flatten() else {
            return false;
        };
        if !horizon.is_empty() {
            self.block = None;
            self.pool
                .state
                .lock()
                .deferred
                .push_back((self.class, block, horizon));
        }
        true
    }

    /// Frees the block for `queue`'s commands after `position`, and for anyone once that has
    /// completed. False, having done nothing, if it must be retired instead.
    #[inline]
    pub fn free_after(&mut self, queue: &Ref<Queue>, position: u64) -> bool {
        let (handle, mut state) = (queue.handle(), self.pool.state.lock());
        let Some(block) = self
            .block
            .filter(|_| self.taken_on.is_none_or(|first| first == handle))
        else {
            return false;
        };
        // Nobody would notice the moment at which the excess could be given back.
        let size = state.heaps[self.class.index()][block].size;
        if state.idle() + size > self.pool.limit {
            return false;
        }
        let owner = if queue.has_completed(position) {
            ANYONE
        } else {
            let vacant = || state.owners.iter().position(Option::is_none);
            let index = state
                .owner_of(handle)
                .or_else(vacant)
                .unwrap_or(state.owners.len());
            if index == OWNERS {
                return false;
            } else if index == state.owners.len() {
                state.owners.push(None);
            }
            let (_, last) = state.owners[index].get_or_insert((handle, 0));
            *last = position.max(*last);
            index as Owner + 1
        };
        state.figures.used -= size;
        state.heaps[self.class.index()].give_back(block, owner);
        self.block = None;
        true
    }
}

impl Drop for Lease {
    #[inline]
    fn drop(&mut self) {
        let Some(block) = self.block else { return };
        let (index, mut state) = (self.class.index(), self.pool.state.lock());
        let size = state.heaps[index][block].size;
        match self.is_retiring {
            true => state.retiring -= size,
            false => state.figures.used -= size,
        }
        let free = state.heaps[index].give_back(block, ANYONE);
        if state.idle() > self.pool.limit
            && let Some(start) = state.heaps[index].remove_if_empty(free)
        {
            let slab = state.slabs.remove(&key(&start));
            drop(state);
            self.pool.release(slab.map(|(slab, _)| slab));
        }
    }
}
