//! Runs PTX, following NVIDIA's "Parallel Thread Execution ISA".
//!
//! A plugin's own kernels and the conformance kernels thus run as they are shipped, and every
//! access is checked against the allocations. An instruction that is not here is refused by name
//! when its module is loaded.

mod body;
mod declarations;
mod float;
mod instruction;
mod integer;
mod machine;
mod texture;
mod tokens;
mod types;
mod warp;

use std::{ops::Range, sync::Arc};

pub(crate) use declarations::load;
pub(crate) use machine::{load as read, store};
use types::Type;

use crate::memory::Allocation;

/// The error is the text for the build log.
type Parsed<T = ()> = Result<T, String>;

pub(crate) struct Program {
    pub kernels: Vec<(String, Kernel)>,
    pub variables: Vec<(String, Arc<Allocation>)>,
}

/// An entry, with the functions that it calls inlined.
#[derive(Default)]
pub(crate) struct Kernel {
    pub parameters: Vec<Range<usize>>,
    pub shared_bytes: usize,
    pub frame_bytes: usize,
    pub max_block: [u32; 3],
    pub required_block: [u32; 3],
    pub required_cluster: [u32; 3],
    registers: usize,
    code: Vec<Instruction>,
}

impl Kernel {
    /// Whether it would see all that an earlier kernel wrote, if started before that had ended.
    pub fn can_start_early(&self) -> bool {
        let mut has_waited = false;
        let is_safe = |it: &Instruction| match &it.action {
            Action::AwaitEarlierKernel => {
                has_waited |= it.guard.is_none();
                true
            }
            Action::Compute(..)
            | Action::Load(
                Access {
                    base: Operand::Argument(_),
                    ..
                },
                _,
            ) => true,
            Action::Texel(..) => false,
            _ => has_waited,
        };
        self.code.iter().all(is_safe)
    }
}

type Register = usize;

/// Takes what is written to `_`.
const SINK: Register = 0;
const CARRY: Register = 1;

#[derive(Clone, Copy)]
enum Operand {
    Register(Register),
    /// The opposite of a predicate.
    Not(Register),
    Constant(u64),
    /// An address in the thread's own memory.
    Frame(usize),
    /// An address in the launch's arguments.
    Argument(usize),
    /// A special register, and its axis.
    Special(Special, usize),
}

#[derive(Clone, Copy)]
enum Special {
    Thread,
    Block,
    Group,
    Grid,
    Cluster,
    ClusterCount,
    ClusterSize,
    GroupInCluster,
    GroupsInCluster,
    RankInCluster,
    Lane,
    Warp,
    Nanoseconds,
    DynamicSharedBytes,
    DynamicSharedOffset,
    /// The generic address of the group's shared memory.
    SharedBase,
}

/// A register holds its value in its low bits; the rest are ignored.
type Formula = Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>;

struct Access {
    base: Operand,
    offset: u64,
    /// Whether the address counts from the start of the group's shared memory.
    shared: bool,
    element: Type,
}

enum Action {
    Compute(Register, [Operand; 4], Formula),
    Load(Access, Vec<Register>),
    Store(Access, Vec<Operand>),
    /// The formula takes the old value and the two operands.
    Atomic(Access, Register, [Operand; 2], Formula),
    Warp(warp::Collective),
    Texel(Vec<Register>, Vec<Operand>, texture::Access),
    Branch(usize),
    Barrier,
    Fence,
    AwaitEarlierKernel,
    Sleep(Operand),
    Trap,
    Exit,
}

struct Instruction {
    guard: Option<Operand>,
    action: Action,
}
