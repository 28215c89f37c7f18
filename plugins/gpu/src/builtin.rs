//! Our own fill and copy kernels. They take any pattern and shape at memory speed, and unlike the
//! driver's fills and copies, they can be nodes of a batch's graph.

use crate::{Driver, Function, Gpu, KernelCall, Module};
use pi_plugin_sdk::{CopyRegion, Fill, Location, MemoryKind};
use std::{ffi::c_void, ptr, sync::OnceLock};

pub const MAX_PATTERN: usize = 256;
const VECTOR: u64 = 16;
const BLOCK: u64 = 256;
/// Enough that building a work-item's vector costs nothing beside writing it.
const VECTORS_PER_ITEM: u64 = 8;
/// Up to this size any copy is as fast as a kernel, and above it only some within the device.
const SMALL: u64 = 256 << 10;
/// The driver's copies of shorter rows are far below memory speed.
const NARROW: u64 = 256;

#[derive(Clone, Copy)]
pub struct Kernels {
    pub module: Module,
    pub fill: Function,
    pub copy: Function,
    pub start_early: bool,
}

/// A context's kernels.
#[derive(Default)]
pub struct Builtins(OnceLock<Option<Kernels>>);

impl Builtins {
    pub fn loaded(&self) -> Option<&Kernels> {
        self.0.get()?.as_ref()
    }

    /// None if the driver has or takes none. Loading may wait for running kernels, so it is best
    /// done before there are any.
    pub fn load<D: Driver>(&self, driver: &D, architecture: &str) -> Option<&Kernels> {
        let load = || {
            let image = D::BUILTIN_KERNELS?(architecture);
            let module = driver.load_module(&image).ok()?;
            let find = |name| {
                driver
                    .function(module, name, 0)
                    .map(|(function, _)| function)
            };
            let found = find(c"fill").and_then(|fill| {
                Ok(Kernels {
                    module,
                    fill,
                    copy: find(c"copy")?,
                    start_early: image.may_start_early
                        && [c"fill", c"copy"]
                            .iter()
                            .all(|name| driver.starts_early(module, name)),
                })
            });
            found.inspect_err(|_| driver.unload_module(module)).ok()
        };
        self.0.get_or_init(load).as_ref()
    }
}

/// Whether the driver's own fill takes it.
pub fn is_memset<D: Driver>(fill: &Fill<Gpu<D>>) -> bool {
    matches!(fill.pattern.len(), length @ (1 | 2 | 4) if fill.destination.address.is_multiple_of(length as u64))
}

/// The widest access that the copy's addresses, pitches and width allow.
fn unit<D: Driver>(copy: &CopyRegion<Gpu<D>>) -> u64 {
    let steps = [0, 1].into_iter().filter(|&axis| copy.extent[axis + 1] > 1);
    let pitches = steps.fold(0, |all, axis| {
        all | copy.destination_pitch[axis] | copy.source_pitch[axis]
    });
    1 << (VECTOR | copy.destination.address | copy.source.address | copy.extent[0] | pitches)
        .trailing_zeros()
}

/// Whether the kernel can do a copy, and at least as fast as the driver.
pub fn suits<D: Driver>(copy: &CopyRegion<Gpu<D>>) -> bool {
    let (bytes, unit) = (copy.extent.iter().product::<u64>(), unit(copy));
    // Foreign memory may be another device's, and a kernel would make shared memory move.
    let is_within_reach = |side: &Location<Gpu<D>>| {
        side.memory.is_some()
            && match side.kind {
                MemoryKind::Device | MemoryKind::Buffer => true,
                MemoryKind::Host => bytes <= SMALL,
                _ => false,
            }
    };
    is_within_reach(&copy.destination)
        && is_within_reach(&copy.source)
        && (bytes <= SMALL || unit == VECTOR || copy.extent[0] < NARROW)
        && bytes / unit <= i32::MAX as u64
}

#[repr(C)]
struct FillArguments {
    to: u64,
    /// After `head` bytes, which reach the first aligned address; then come `tail` more.
    vectors: u64,
    head: u32,
    tail: u32,
    length: u32,
    /// Where in the pattern the tail starts.
    tail_phase: u32,
    /// The pattern, and a vector's worth more of its repeats.
    repeated: [u8; MAX_PATTERN + VECTOR as usize],
}

#[repr(C)]
#[derive(Default)]
struct CopyArguments {
    to: u64,
    from: u64,
    to_pitch: [u64; 2],
    from_pitch: [u64; 2],
    unit: u32,
    width: u32,
    height: u32,
    units: u32,
}

/// Room for the one argument of a [`KernelCall`].
pub struct Arguments {
    fill: FillArguments,
    copy: CopyArguments,
    pointer: [*const c_void; 1],
}

impl Default for Arguments {
    fn default() -> Self {
        Self {
            fill: FillArguments {
                to: 0,
                vectors: 0,
                head: 0,
                tail: 0,
                length: 0,
                tail_phase: 0,
                repeated: [0; _],
            },
            copy: CopyArguments::default(),
            pointer: [ptr::null()],
        }
    }
}

impl Arguments {
    pub fn fill<D: Driver>(&mut self, function: Function, fill: &Fill<Gpu<D>>) -> KernelCall<'_> {
        let (to, length) = (fill.destination.address, fill.pattern.len() as u64);
        let head = (to.wrapping_neg() % VECTOR).min(fill.size);
        let (vectors, tail) = ((fill.size - head) / VECTOR, (fill.size - head) % VECTOR);
        let own = &mut self.fill;
        (own.to, own.vectors) = (to, vectors);
        [own.head, own.tail, own.length, own.tail_phase] =
            [head, tail, length, (fill.size - tail) % length].map(|value| value as u32);
        for part in own.repeated[..(length + VECTOR) as usize].chunks_mut(length as usize) {
            part.copy_from_slice(&fill.pattern[..part.len()]);
        }
        // A block covers a power of two of bytes, so this many blocks cover whole patterns.
        let period = length >> length.trailing_zeros();
        let blocks = vectors
            .div_ceil(BLOCK * VECTORS_PER_ITEM)
            .next_multiple_of(period);
        self.pointer = [(&raw const self.fill).cast()];
        self.call(function, blocks.min(vectors.div_ceil(BLOCK)).max(1))
    }

    pub fn copy<D: Driver>(
        &mut self,
        function: Function,
        copy: &CopyRegion<Gpu<D>>,
    ) -> KernelCall<'_> {
        let (unit, [width, height, depth]) = (unit(copy), copy.extent);
        let units = width / unit * height * depth;
        self.copy = CopyArguments {
            to: copy.destination.address,
            from: copy.source.address,
            to_pitch: copy.destination_pitch,
            from_pitch: copy.source_pitch,
            unit: unit as u32,
            width: (width / unit) as u32,
            height: height as u32,
            units: units as u32,
        };
        self.pointer = [(&raw const self.copy).cast()];
        self.call(function, units.div_ceil(BLOCK))
    }

    fn call(&self, function: Function, blocks: u64) -> KernelCall<'_> {
        KernelCall {
            function,
            grid: [blocks as u32, 1, 1],
            block: [BLOCK as u32, 1, 1],
            shared_bytes: 0,
            parameters: &self.pointer,
            packed: &[],
        }
    }
}
