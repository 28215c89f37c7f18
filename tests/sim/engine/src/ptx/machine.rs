//! Runs a launch: the threads of a group take turns on the stream's thread.

use std::{
    cell::RefCell,
    sync::{
        Arc, LazyLock, OnceLock,
        atomic::{self, AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use super::{
    Access, Action, Kernel, Operand, Special,
    warp::{Collective, Offers, WARP_SIZE},
};
use crate::{Result, Status, launch::Shape, memory::Allocation};

/// A thread gives way after this many branches, since it may be waiting for another.
const TURN: u32 = 4096;

/// Applies `$body` to the `$bytes` bytes at `$address`, as an atomic integer.
macro_rules! with_atomic {
    ($address:expr, $bytes:expr, |$cell:ident| $body:expr) => {
        match $bytes {
            1 => with_atomic!(@AtomicU8, $address, $cell, $body),
            2 => with_atomic!(@AtomicU16, $address, $cell, $body),
            4 => with_atomic!(@AtomicU32, $address, $cell, $body),
            _ => with_atomic!(@AtomicU64, $address, $cell, $body),
        }
    };
    (@$atomic:ident, $address:expr, $cell:ident, $body:expr) => {{
        // SAFETY: the duty of the enclosing function's caller.
        let $cell = unsafe { $atomic::from_ptr($address as *mut _) };
        $body
    }};
}

/// # Safety
/// The `bytes` at `address` are mapped and aligned.
pub(crate) unsafe fn load(address: u64, bytes: u64) -> u64 {
    with_atomic!(address, bytes, |cell| cell.load(Ordering::Acquire) as _)
}

/// # Safety
/// As for `load`.
pub(crate) unsafe fn store(address: u64, bytes: u64, value: u64) {
    with_atomic!(address, bytes, |cell| cell
        .store(value as _, Ordering::Release))
}

/// Gives the old value.
///
/// # Safety
/// As for `load`.
unsafe fn update(address: u64, bytes: u64, change: impl Fn(u64) -> u64) -> u64 {
    with_atomic!(address, bytes, |cell| {
        cell.update(Ordering::SeqCst, Ordering::SeqCst, |old| {
            change(old as _) as _
        }) as _
    })
}

/// Aligned memory that starts as junk, and that kernels reach by address.
struct Space {
    _storage: Vec<u8>,
    base: u64,
    bytes: u64,
}

impl Space {
    const ALIGNMENT: usize = 128;

    fn new(bytes: usize, start: &[u8]) -> Self {
        let mut storage = vec![
            0xcd;
            if bytes == 0 {
                0
            } else {
                bytes + Self::ALIGNMENT
            }
        ];
        let lead = storage
            .as_ptr()
            .align_offset(Self::ALIGNMENT)
            .min(storage.len());
        storage[lead..][..start.len()].copy_from_slice(start);
        Self {
            base: storage[lead..].as_mut_ptr() as u64,
            bytes: bytes as u64,
            _storage: storage,
        }
    }

    fn holds(&self, address: u64, bytes: u64) -> bool {
        bytes <= self.bytes && address.wrapping_sub(self.base) <= self.bytes - bytes
    }
}

#[derive(Clone, Copy)]
enum State<'a> {
    Ready,
    AtBarrier,
    InWarp(&'a Collective),
    Ended,
}

struct Thread<'a> {
    index: u32,
    next: usize,
    state: State<'a>,
    registers: Vec<u64>,
    frame: Space,
}

/// What the threads of one group have in common.
struct Group<'a> {
    kernel: &'a Kernel,
    shape: &'a Shape,
    arguments: &'a Space,
    id: [u32; 3],
    shared: Space,
    /// The allocations used so far, which stay mapped until the group ends.
    touched: RefCell<Vec<Arc<Allocation>>>,
}

fn coordinates(index: u64, sizes: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = sizes.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|it| it as u32)
}

impl Kernel {
    fn dynamic_shared_offset(&self) -> usize {
        self.shared_bytes.next_multiple_of(Space::ALIGNMENT)
    }

    /// Stops early once `abandon` is set.
    pub fn run(&self, shape: &Shape, arguments: &[u8], abandon: &OnceLock<Status>) -> Result {
        let arguments = Space::new(arguments.len(), arguments);
        let shared_bytes = match shape.dynamic_local_bytes as usize {
            0 => self.shared_bytes,
            dynamic => self.dynamic_shared_offset() + dynamic,
        };
        let total: u64 = shape.grid.map(u64::from).iter().product();
        let at_once = if shape.cooperative { total } else { 1 };
        let resident = |_| {
            let group = Group {
                kernel: self,
                shape,
                arguments: &arguments,
                id: [0; 3],
                shared: Space::new(shared_bytes, &[]),
                touched: RefCell::default(),
            };
            let threads = (0..shape.block.iter().product()).map(|index| Thread {
                index,
                next: 0,
                state: State::Ready,
                registers: vec![0; self.registers],
                frame: Space::new(self.frame_bytes, &[]),
            });
            (group, Vec::from_iter(threads))
        };
        let mut groups: Vec<_> = (0..at_once).map(resident).collect();
        for first in (0..total).step_by(at_once as usize) {
            for (index, (group, threads)) in (first..).zip(&mut groups) {
                group.id = coordinates(index, shape.grid);
                for thread in threads {
                    (thread.next, thread.state) = (0, State::Ready);
                }
            }
            let mut is_running = true;
            while std::mem::take(&mut is_running) {
                if abandon.get().is_some() {
                    return Ok(());
                }
                for (group, threads) in &mut groups {
                    is_running |= group.round(threads)?;
                }
            }
        }
        Ok(())
    }
}

impl<'a> Group<'a> {
    /// Gives each thread a turn, and says whether any has yet to end.
    fn round(&self, threads: &mut [Thread<'a>]) -> Result<bool> {
        for thread in threads.iter_mut() {
            if matches!(thread.state, State::Ready) {
                thread.state = self.turn(thread)?;
            }
        }
        if threads.iter().all(|it| matches!(it.state, State::Ended)) {
            return Ok(false);
        }
        if threads.iter().any(|it| matches!(it.state, State::Ready)) {
            // It may be spinning on the host, which needs a core to answer.
            std::thread::yield_now();
        }
        threads
            .chunks_mut(WARP_SIZE)
            .for_each(|it| self.exchange(it));
        if threads
            .iter()
            .all(|it| matches!(it.state, State::AtBarrier | State::Ended))
        {
            let waiting = threads
                .iter_mut()
                .filter(|it| matches!(it.state, State::AtBarrier));
            waiting.for_each(|thread| thread.state = State::Ready);
        }
        Ok(true)
    }

    /// Completes each collective that all its living members have reached.
    fn exchange(&self, warp: &mut [Thread<'a>]) {
        for leader in 0..warp.len() {
            let State::InWarp(collective) = warp[leader].state else {
                continue;
            };
            let members = collective.members.map(|it| self.value(&warp[leader], it));
            let (mut offers, mut is_complete): (Offers, _) = ([None; WARP_SIZE], true);
            for (lane, thread) in warp.iter().enumerate() {
                let is_named = members.is_some_and(|members| members >> lane & 1 == 1);
                match thread.state {
                    State::InWarp(own) if std::ptr::eq(own, collective) => {
                        let offer = self.value(thread, own.operands[0]);
                        offers[lane] = (is_named || members.is_none()).then_some(offer);
                    }
                    State::Ended => {}
                    _ => is_complete &= !is_named,
                }
            }
            for (lane, thread) in warp.iter_mut().enumerate() {
                if is_complete && offers[lane].is_some() {
                    let operands = collective.operands.map(|it| self.value(thread, it));
                    let results = (collective.rule)(lane, operands, &offers);
                    for (register, result) in collective.results.into_iter().zip(results) {
                        thread.registers[register] = result;
                    }
                    thread.state = State::Ready;
                }
            }
        }
    }

    fn turn(&self, thread: &mut Thread<'a>) -> Result<State<'a>> {
        let mut branches = 0;
        while branches < TURN {
            let instruction = &self.kernel.code[thread.next];
            thread.next += 1;
            if instruction
                .guard
                .is_some_and(|it| self.value(thread, it) & 1 == 0)
            {
                continue;
            }
            match &instruction.action {
                Action::Compute(to, [a, b, c, d], formula) => {
                    let value = |operand: &Operand| self.value(thread, *operand);
                    thread.registers[*to] = formula([value(a), value(b), value(c), value(d)]);
                }
                Action::Load(access, to) => {
                    let bytes = access.element.bytes();
                    let address = self.locate(thread, access, to.len())?;
                    for (index, &to) in (0..).zip(to) {
                        // SAFETY: `locate` checked it.
                        let value = unsafe { load(address + index * bytes, bytes) };
                        thread.registers[to] = access.element.integer(value) as u64;
                    }
                }
                Action::Store(access, from) => {
                    let bytes = access.element.bytes();
                    let address = self.locate(thread, access, from.len())?;
                    for (index, &from) in (0..).zip(from) {
                        // SAFETY: `locate` checked it.
                        unsafe { store(address + index * bytes, bytes, self.value(thread, from)) };
                    }
                }
                Action::Atomic(access, to, operands, formula) => {
                    let address = self.locate(thread, access, 1)?;
                    let [b, c] = operands.map(|it| self.value(thread, it));
                    let change = |old| formula([old, b, c, 0]);
                    // SAFETY: `locate` checked it.
                    thread.registers[*to] =
                        unsafe { update(address, access.element.bytes(), change) };
                }
                Action::Texel(to, from, access) => {
                    let values = Vec::from_iter(from.iter().map(|&it| self.value(thread, it)));
                    for (&to, value) in to.iter().zip(access(&values)?) {
                        thread.registers[to] = value;
                    }
                }
                Action::Branch(target) => (thread.next, branches) = (*target, branches + 1),
                Action::Fence | Action::AwaitEarlierKernel => atomic::fence(Ordering::SeqCst),
                Action::Sleep(time) => {
                    let nanoseconds = (self.value(thread, *time) as u32).min(1_000_000);
                    std::thread::sleep(Duration::from_nanos(nanoseconds.into()));
                    break;
                }
                Action::Warp(collective) => return Ok(State::InWarp(collective)),
                Action::Barrier => return Ok(State::AtBarrier),
                Action::Exit => return Ok(State::Ended),
                Action::Trap => return Err(Status::Trap),
            }
        }
        Ok(State::Ready)
    }

    /// The address of `count` elements, once it is known to be legal and aligned.
    fn locate(&self, thread: &Thread, access: &Access, count: usize) -> Result<u64> {
        let bytes = access.element.bytes() * count as u64;
        let mut address = self.value(thread, access.base).wrapping_add(access.offset);
        if access.shared {
            address = self.shared.base + u64::from(address as u32);
        }
        let is_legal = self.shared.holds(address, bytes)
            || !access.shared
                && (self.arguments.holds(address, bytes)
                    || thread.frame.holds(address, bytes)
                    || self.is_allocated(address, bytes));
        match (is_legal, address & (bytes - 1)) {
            (false, _) => Err(Status::IllegalAddress),
            (true, 0) => Ok(address),
            (true, _) => Err(Status::MisalignedAddress),
        }
    }

    fn is_allocated(&self, address: u64, bytes: u64) -> bool {
        let mut touched = self.touched.borrow_mut();
        if touched.iter().any(|it| it.holds(address, bytes)) {
            return true;
        }
        let found = Allocation::containing(address).filter(|it| it.holds(address, bytes));
        found.map(|it| touched.push(it)).is_some()
    }

    #[inline(always)]
    fn value(&self, thread: &Thread, operand: Operand) -> u64 {
        match operand {
            Operand::Register(register) => thread.registers[register],
            Operand::Not(register) => !thread.registers[register],
            Operand::Constant(value) => value,
            Operand::Frame(offset) => thread.frame.base + offset as u64,
            Operand::Argument(offset) => self.arguments.base + offset as u64,
            Operand::Special(special, axis) => self.special(thread, special, axis),
        }
    }

    fn special(&self, thread: &Thread, special: Special, axis: usize) -> u64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        let Shape {
            grid,
            block,
            cluster,
            ..
        } = *self.shape;
        let within = |axis: usize| self.id[axis] % cluster[axis];
        u64::from(match special {
            Special::Thread => coordinates(thread.index.into(), block)[axis],
            Special::Block => block[axis],
            Special::Group => self.id[axis],
            Special::Grid => grid[axis],
            Special::Cluster => self.id[axis] / cluster[axis],
            Special::ClusterCount => grid[axis] / cluster[axis],
            Special::ClusterSize => cluster[axis],
            Special::GroupInCluster => within(axis),
            Special::GroupsInCluster => cluster.iter().product(),
            Special::RankInCluster => within(0) + cluster[0] * (within(1) + cluster[1] * within(2)),
            Special::Lane => thread.index % WARP_SIZE as u32,
            Special::Warp => thread.index / WARP_SIZE as u32,
            Special::DynamicSharedBytes => self.shape.dynamic_local_bytes,
            Special::DynamicSharedOffset => self.kernel.dynamic_shared_offset() as u32,
            Special::SharedBase => return self.shared.base,
            Special::Nanoseconds => return START.elapsed().as_nanos() as u64,
        })
    }
}
