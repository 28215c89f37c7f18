//! What a row needs of pi, and of each driver that it is compared with.

use anyhow::Result;
use bytemuck::Pod;

pub const SOURCE: &str = include_str!("kernels.cl");
pub const PTX: &str = concat!(include_str!("kernels.ptx"), "\0");
pub const SPIRV: &[u8] = include_bytes!("kernels.spv");
pub const SHADERS: &[u8] = include_bytes!("shaders/kernels.spv");

/// In the order of [`Call::kernel`].
pub const KERNELS: [&str; 13] = [
    "step0",
    "step1",
    "step2",
    "step3",
    "step4",
    "step5",
    "step6",
    "spin",
    "mix_in",
    "cg_apply",
    "cg_total",
    "cg_advance",
    "cg_turn",
];

pub const MIX_IN: usize = 8;

/// The error of a way that has no form of what a row does.
#[derive(Debug, thiserror::Error)]
#[error("not available")]
pub struct Lacking;

/// A context with the kernels loaded.
pub trait Way {
    fn lane(&self) -> Result<Box<dyn Lane>>;
}

/// Device memory, by a handle that only its lane understands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block {
    pub handle: usize,
    /// Whether it is allocated and freed in the queue's order, where the way can do that.
    pub ordered: bool,
}

/// A launch along one axis. Its arguments are one or two `blocks` and then `values`: at most 8.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub kernel: usize,
    pub groups: usize,
    pub local: usize,
    pub blocks: &'a [Block],
    pub values: &'a [u32],
}

/// `height` rows of `width` bytes, `pitch` apart on both sides.
#[derive(Clone, Copy)]
pub struct Rows {
    pub width: usize,
    pub height: usize,
    pub pitch: usize,
}

/// An in-order queue. A place is a block and an offset.
pub trait Lane: Send {
    /// Called first on the thread that uses it.
    fn enter(&mut self) -> Result<()> {
        Ok(())
    }

    fn launch(&mut self, call: &Call) -> Result<()>;
    /// Launches, and holds an event for it. If `chained`, the launch follows the last event, which
    /// is then released.
    fn launch_with_event(&mut self, call: &Call, chained: bool) -> Result<()>;
    /// Makes the lane's one argument pack.
    fn set_pack(&mut self, _words: &[u32]) -> Result<()> {
        Err(Lacking.into())
    }
    /// Launches with the pack in place of the second block, and no values.
    fn launch_with_pack(&mut self, _call: &Call) -> Result<()> {
        Err(Lacking.into())
    }
    /// Waits, and releases the events.
    fn finish(&mut self) -> Result<()>;

    fn allocate(&mut self, bytes: usize, ordered: bool) -> Result<Block>;
    fn free(&mut self, block: Block) -> Result<()>;
    /// Host memory that copies are fastest with. It lasts until the next call, or the lane's end.
    fn pin(&mut self, bytes: usize) -> Result<*mut u8>;
    /// The most memory reserved since the lane was made, over the most in use.
    fn pool_ratio(&self) -> Option<f64> {
        None
    }

    /// Blocks until the copy has ended; or, if not `wait`, only until pageable memory has been read.
    fn upload(&mut self, to: (Block, usize), from: &[u8], wait: bool) -> Result<()>;
    /// Blocks.
    fn download(&mut self, to: &mut [u8], from: (Block, usize)) -> Result<()>;
    /// A download that need not block, and then a wait, where the way has such a download.
    fn download_and_finish(&mut self, to: &mut [u8], from: Block) -> Result<()> {
        self.download(to, (from, 0))
    }
    fn copy(&mut self, to: (Block, usize), from: (Block, usize), bytes: usize) -> Result<()>;
    fn copy_rows(&mut self, to: Block, from: Block, rows: Rows) -> Result<()>;
    /// A driver is given only patterns of 4 bytes.
    fn fill(&mut self, to: (Block, usize), pattern: &[u8], bytes: usize) -> Result<()>;

    /// Makes the lane's one recording.
    fn record(&mut self, calls: &[Call]) -> Result<()>;
    /// Only the values differ from the recorded call's.
    fn update(&mut self, index: usize, call: &Call) -> Result<()>;
    fn replay(&mut self) -> Result<()>;
}

impl dyn Lane + '_ {
    pub fn write<T: Pod>(&mut self, block: Block, items: &[T]) -> Result<()> {
        self.upload((block, 0), bytemuck::cast_slice(items), true)
    }

    pub fn read<T: Pod>(&mut self, from: (Block, usize), count: usize) -> Result<Vec<T>> {
        let mut items = vec![T::zeroed(); count];
        self.download(bytemuck::cast_slice_mut(&mut items), from)?;
        Ok(items)
    }

    /// Runs `work` with a new block of each size.
    pub fn with_blocks<const N: usize, T>(
        &mut self,
        sizes: [usize; N],
        work: impl FnOnce(&mut dyn Lane, [Block; N]) -> Result<T>,
    ) -> Result<T> {
        let blocks = sizes
            .iter()
            .map(|&bytes| self.allocate(bytes, false))
            .collect::<Result<Vec<_>>>()?;
        let outcome = work(self, std::array::from_fn(|index| blocks[index]));
        let freed = blocks.into_iter().try_for_each(|block| self.free(block));
        outcome.and_then(|value| freed.map(|()| value))
    }
}
