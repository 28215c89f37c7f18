//! The rows' work through `pi.h`, with default settings.
//!
//! Every `unsafe` block passes only what a job gave, and jobs stay within their blocks.

use super::lane::{Block, Call, KERNELS, Lacking, Lane, PTX, Rows, SHADERS, SOURCE, SPIRV, Way};
use anyhow::{Context as _, Result, ensure};
use pi_client::{
    Allocation, Argument, Buffer, CommandBuffer, Context, Device, Enqueue, Event, Kernel, Launch,
    Member, Pack, PointerKind, Queue, RecordedLaunch, check, raw::*,
};
use std::{
    ffi::c_void,
    mem::ManuallyDrop,
    ptr::{null, null_mut},
};

pub struct ThroughPi {
    context: Context,
    kernels: Vec<Kernel>,
    /// Whether the kernels take pointers, as the driver's do.
    has_pointers: bool,
}

struct PiLane {
    context: Context,
    queue: Queue,
    kernels: Vec<Kernel>,
    has_pointers: bool,
    events: Vec<Event>,
    pack: Option<Pack>,
    pinned: Option<Allocation>,
    recording: Option<(CommandBuffer, Vec<RecordedLaunch>)>,
}

impl ThroughPi {
    /// Loads the kernels in the form that the driver's side of the comparison does.
    pub fn new(device: Device) -> Result<Self> {
        let context = Context::new(device)?;
        let language: String = device.info(PI_EXT_DEVICE_INFO_SOURCE_LANGUAGE)?;
        let capabilities = device.capabilities()?;
        let takes_shaders = capabilities & PI_CAPABILITY_SHADERS != 0;
        let program = match language.as_str() {
            "cuda" => context.program_from_binary(PTX.as_bytes()),
            "opencl-c" => context.program_from_source(SOURCE.as_bytes()),
            _ if takes_shaders => context.program_from_spirv(SHADERS),
            _ => context.program_from_spirv(SPIRV),
        }?;
        program.build("")?;
        let kernels = KERNELS
            .iter()
            .map(|name| program.kernel(name))
            .collect::<Result<_, _>>()?;
        let has_pointers = takes_shaders
            || language != "opencl-c" && capabilities & PI_CAPABILITY_FOREIGN_POINTERS != 0;
        Ok(Self {
            context,
            kernels,
            has_pointers,
        })
    }
}

impl Way for ThroughPi {
    fn lane(&self) -> Result<Box<dyn Lane>> {
        self.context.trim_pool(0)?;
        Ok(Box::new(PiLane {
            context: self.context.clone(),
            queue: self.context.queue(0)?,
            kernels: self.kernels.clone(),
            has_pointers: self.has_pointers,
            events: Vec::new(),
            pack: None,
            pinned: None,
            recording: None,
        }))
    }
}

/// An ordered block is a pointer, and any other a buffer.
fn buffer(block: Block) -> ManuallyDrop<Buffer> {
    ManuallyDrop::new(Buffer::from_raw(block.handle as _))
}

fn pointer((block, offset): (Block, usize)) -> *mut c_void {
    (block.handle + offset) as _
}

impl PiLane {
    #[inline]
    fn with_launch<T>(
        &self,
        call: &Call,
        then: impl FnOnce(&Launch) -> pi_client::Result<T>,
    ) -> Result<T> {
        let buffers = [0, call.blocks.len() - 1].map(|index| buffer(call.blocks[index]));
        let mut arguments = [Argument::local(0); 8];
        for ((argument, &block), buffer) in arguments.iter_mut().zip(call.blocks).zip(&buffers) {
            *argument = if block.ordered {
                Argument::pointer(pointer((block, 0)))
            } else {
                Argument::buffer(buffer)
            };
        }
        for (argument, value) in arguments[call.blocks.len()..].iter_mut().zip(call.values) {
            *argument = Argument::value(value);
        }
        let arguments = &arguments[..call.blocks.len() + call.values.len()];
        Ok(then(
            &Launch::new(&self.kernels[call.kernel], [call.groups], arguments)
                .by_groups()
                .local([call.local]),
        )?)
    }
}

impl Lane for PiLane {
    fn launch(&mut self, call: &Call) -> Result<()> {
        // SAFETY: see the top of the file.
        self.with_launch(call, |launch| unsafe { self.queue.launch(launch) })
    }

    fn launch_with_event(&mut self, call: &Call, chained: bool) -> Result<()> {
        let last = if chained { self.events.pop() } else { None };
        // SAFETY: see the top of the file.
        let event = self.with_launch(call, |launch| unsafe {
            self.queue.after(last.as_slice()).tracked().launch(launch)
        })?;
        self.events.push(event);
        Ok(())
    }

    fn set_pack(&mut self, words: &[u32]) -> Result<()> {
        let member = Member::new("words", PI_PACK_TYPE_U32).array(words.len() as u32);
        let pack = self.pack.insert(self.context.pack(&[member])?);
        Ok(pack.set_bytes("words", bytemuck::cast_slice(words))?)
    }

    fn launch_with_pack(&mut self, call: &Call) -> Result<()> {
        let (state, pack) = (buffer(call.blocks[0]), self.pack.as_ref());
        let arguments = [
            Argument::buffer(&state),
            Argument::pack(pack.context("there is no pack")?),
        ];
        let launch = Launch::new(&self.kernels[call.kernel], [call.groups], &arguments);
        // SAFETY: see the top of the file.
        Ok(unsafe { self.queue.launch(&launch.by_groups().local([call.local])) }?)
    }

    fn finish(&mut self) -> Result<()> {
        self.queue.finish()?;
        self.events.clear();
        Ok(())
    }

    fn allocate(&mut self, bytes: usize, ordered: bool) -> Result<Block> {
        let (ordered, mut address) = (ordered && self.has_pointers, null_mut());
        if !ordered {
            return Ok(Block {
                handle: ManuallyDrop::new(self.context.buffer(bytes)?).raw() as _,
                ordered,
            });
        }
        // SAFETY: `address` is writable.
        check(unsafe {
            piextUSMEnqueueAlloc(
                self.queue.raw(),
                &mut address,
                PI_MEM_TYPE_DEVICE,
                null(),
                bytes,
                0,
                0,
                null(),
                null_mut(),
            )
        })?;
        Ok(Block {
            handle: address as _,
            ordered,
        })
    }

    fn free(&mut self, block: Block) -> Result<()> {
        // SAFETY: see the top of the file.
        Ok(check(unsafe {
            match block.ordered {
                true => piextUSMEnqueueFree(
                    self.queue.raw(),
                    pointer((block, 0)),
                    0,
                    null(),
                    null_mut(),
                ),
                false => piMemRelease(block.handle as _),
            }
        })?)
    }

    fn pin(&mut self, bytes: usize) -> Result<*mut u8> {
        ensure!(
            self.context.device()?.capabilities()? & PI_CAPABILITY_HOST_POINTERS != 0,
            Lacking
        );
        Ok(self
            .pinned
            .insert(self.context.allocate(PointerKind::Host, bytes)?)
            .pointer()
            .cast())
    }

    fn pool_ratio(&self) -> Option<f64> {
        let figures = self.context.pool_figures().ok()?;
        (figures.peak_used != 0).then(|| figures.peak_reserved as f64 / figures.peak_used as f64)
    }

    fn upload(&mut self, to: (Block, usize), from: &[u8], wait: bool) -> Result<()> {
        let (mode, size, from) = (
            if wait { PI_TRUE } else { PI_EXT_CONSUME_SOURCE },
            from.len(),
            from.as_ptr().cast(),
        );
        // SAFETY: the source is read before the call returns.
        Ok(unsafe {
            match to.0.ordered {
                true => self.queue.memcpy(mode, pointer(to), from, size),
                false => check(piEnqueueMemBufferWrite(
                    self.queue.raw(),
                    to.0.handle as _,
                    mode,
                    to.1,
                    size,
                    from,
                    0,
                    null(),
                    null_mut(),
                )),
            }
        }?)
    }

    fn download(&mut self, to: &mut [u8], from: (Block, usize)) -> Result<()> {
        Ok(match from.0.ordered {
            // SAFETY: the call blocks.
            true => unsafe {
                self.queue
                    .memcpy(PI_TRUE, to.as_mut_ptr().cast(), pointer(from), to.len())
            },
            false => self.queue.read(&buffer(from.0), from.1, to),
        }?)
    }

    fn download_and_finish(&mut self, to: &mut [u8], from: Block) -> Result<()> {
        let (queue, size, to) = (self.queue.raw(), to.len(), to.as_mut_ptr().cast());
        // SAFETY: the block is a buffer, and the target is borrowed until the wait has ended.
        check(unsafe {
            piEnqueueMemBufferRead(
                queue,
                from.handle as _,
                PI_FALSE,
                0,
                size,
                to,
                0,
                null(),
                null_mut(),
            )
        })?;
        self.finish()
    }

    fn copy(&mut self, to: (Block, usize), from: (Block, usize), bytes: usize) -> Result<()> {
        Ok(self
            .queue
            .copy((&buffer(from.0), from.1), (&buffer(to.0), to.1), bytes)?)
    }

    fn copy_rows(
        &mut self,
        to: Block,
        from: Block,
        Rows {
            width,
            height,
            pitch,
        }: Rows,
    ) -> Result<()> {
        let origin = &pi_buff_rect_offset_struct {
            x_bytes: 0,
            y_scalar: 0,
            z_scalar: 0,
        };
        let region = &pi_buff_rect_region_struct {
            width_bytes: width,
            height_scalar: height,
            depth_scalar: 1,
        };
        let (queue, from, to) = (self.queue.raw(), from.handle as _, to.handle as _);
        // SAFETY: see the top of the file.
        Ok(check(unsafe {
            piEnqueueMemBufferCopyRect(
                queue,
                from,
                to,
                origin,
                origin,
                region,
                pitch,
                0,
                pitch,
                0,
                0,
                null(),
                null_mut(),
            )
        })?)
    }

    fn fill(&mut self, to: (Block, usize), pattern: &[u8], bytes: usize) -> Result<()> {
        Ok(match to.0.ordered {
            // SAFETY: it is device memory.
            true => unsafe { self.queue.fill_pointer(pointer(to), bytes, pattern) },
            false => self.queue.fill(&buffer(to.0), to.1, bytes, pattern),
        }?)
    }

    fn record(&mut self, calls: &[Call]) -> Result<()> {
        let commands = self.context.command_buffer()?;
        // SAFETY: see the top of the file.
        let record = |call| self.with_launch(call, |launch| unsafe { commands.launch(launch) });
        let launches = calls.iter().map(record).collect::<Result<_>>()?;
        commands.finalize()?;
        self.recording = Some((commands, launches));
        Ok(())
    }

    fn update(&mut self, index: usize, call: &Call) -> Result<()> {
        let (_, launches) = self.recording.as_ref().context("nothing is recorded")?;
        // SAFETY: see the top of the file.
        self.with_launch(call, |launch| unsafe { launches[index].update(launch) })
    }

    fn replay(&mut self) -> Result<()> {
        let (commands, _) = self.recording.as_ref().context("nothing is recorded")?;
        Ok(commands.replay(&self.queue)?)
    }
}
