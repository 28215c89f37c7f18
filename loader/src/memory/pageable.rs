//! Large copies between a GPU and pageable memory. A driver stages those through pinned memory on one
//! thread, which is what limits them; here several threads each do so through a lane of their own.

use super::{Place, Transfer, slab::Slab};
use crate::{
    background,
    context::Context,
    device::Device,
    error::{Error, Result},
    handle::Ref,
    queue::{Mark, NativeQueue},
    sync::{self, Condvar, Mutex},
};
use pi_api::{plugin::PI_PLUGIN_TRAIT_PINS_FOR_COPIES, *};
use std::sync::{
    Arc,
    atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

/// A lane has two chunks of this size, so that the thread fills one while the device reads the other.
const CHUNK: u64 = 1 << 20;
const SMALLEST_CHUNK: u64 = 256 << 10;
/// More add nothing.
const LANES: usize = 12;
/// Below this size, waking threads costs more than they save.
const SMALLEST: u64 = 4 << 20;
/// Pinning the lanes takes as long as they save on this many bytes, so the driver copies those.
const EARNED: u64 = 128 << 20;

/// A context's lanes.
#[derive(Default)]
pub struct Lanes {
    idle: Mutex<Vec<Lane>>,
    /// Those that exist, or are being made.
    count: AtomicUsize,
    bytes_seen: AtomicU64,
}

struct Lane {
    queue: NativeQueue,
    chunks: Slab,
}

/// The device's copy to or from a chunk, and the host's that follows it in a download.
type Pending = (Option<Mark>, Option<[Place; 2]>);

/// One copy, whose pieces go to whichever thread asks next.
struct Job {
    context: Ref<Context>,
    to: Place,
    from: Place,
    piece: u64,
    taken: AtomicU64,
    /// How many threads are at work, and the first failure.
    crew: Mutex<(usize, Option<Error>)>,
    done: Condvar,
}

/// Whether copies gain from going through pinned memory.
pub(super) fn can_pin(device: &Device) -> bool {
    device.device_type == PI_DEVICE_TYPE_GPU
        && (device.can(PI_CAPABILITY_HOST_POINTERS)
            || device.traits & PI_PLUGIN_TRAIT_PINS_FOR_COPIES != 0)
        && device.can(PI_CAPABILITY_ASYNC)
}

/// How many threads should share a copy; fewer than 2 leaves it to the driver.
fn threads_for(transfer: &Transfer) -> usize {
    let bytes = transfer.from.place.room;
    let threads = sync::cores()
        .min(LANES)
        .min((bytes / (2 * SMALLEST_CHUNK)) as usize);
    // A driver's one thread downloads as fast as three of ours.
    let least = if transfer.to.place.is_ordinary() {
        4
    } else {
        2
    };
    if bytes < SMALLEST || threads < least {
        0
    } else {
        threads
    }
}

impl Lanes {
    /// Whether [`copy`] is the faster way.
    pub fn suit(&self, device: &Device, transfer: &Transfer) -> bool {
        let (to, from) = (transfer.to.place, transfer.from.place);
        can_pin(device)
            && (to.is_ordinary() && from.is_on_device() || from.is_ordinary() && to.is_on_device())
            && transfer.to.is_contiguous()
            && transfer.from.is_contiguous()
            && threads_for(transfer) != 0
            && self.bytes_seen.fetch_add(from.room, Relaxed) + from.room >= EARNED
    }

    pub fn trim(&self) {
        let idle = std::mem::take(&mut *self.idle.lock());
        self.count.fetch_sub(idle.len(), Relaxed);
        self.bytes_seen.store(0, Relaxed);
    }

    /// None if the budget is spent, or the driver has no more to give.
    fn take(&self, context: &Context) -> Option<Lane> {
        let idle = self.idle.lock().pop();
        idle.or_else(|| {
            let within_budget = |count| (count < LANES).then_some(count + 1);
            self.count
                .fetch_update(Relaxed, Relaxed, within_budget)
                .ok()?;
            let made = NativeQueue::new(context, false).and_then(|queue| {
                Slab::new(context, PI_MEM_TYPE_HOST, 2 * CHUNK, 0)
                    .map(|chunks| Lane { queue, chunks })
            });
            made.inspect_err(|_| _ = self.count.fetch_sub(1, Relaxed))
                .ok()
        })
    }
}

/// Does a copy whose turn has come, under the lock of `queue`, and returns when it has ended.
pub fn copy(context: Ref<Context>, queue: &NativeQueue, transfer: Transfer) -> Result<()> {
    let Some(lane) = context.lanes.take(&context) else {
        return queue
            .submit(&mut [transfer.record()])
            .map_err(|(_, error)| error);
    };
    let (threads, from) = (threads_for(&transfer), transfer.from.place);
    let job = Arc::new(Job {
        context,
        to: transfer.to.place,
        from,
        piece: (from.room / (4 * threads as u64))
            .next_power_of_two()
            .clamp(SMALLEST_CHUNK, CHUNK),
        taken: AtomicU64::new(0),
        crew: Mutex::default(),
        done: Condvar::default(),
    });
    // Earlier copies may still be running.
    queue.wait(None, None)?;
    for job in std::iter::repeat_n(&job, threads - 1).cloned() {
        background::run(move || {
            job.context
                .lanes
                .take(&job.context)
                .into_iter()
                .for_each(|lane| job.work(lane))
        });
    }
    job.work(lane);
    // No piece is left, so a thread that comes later touches nothing.
    let mut crew = job.crew.lock();
    while crew.0 != 0 {
        crew = job.done.wait(crew);
    }
    crew.1.take().map_or(Ok(()), Err)
}

impl Job {
    fn work(&self, lane: Lane) {
        self.crew.lock().0 += 1;
        let outcome = self.pump(&lane);
        if outcome.is_err() {
            self.taken.store(self.from.room, Relaxed);
            // The copy must not outlast its failure, if that can be helped.
            let _ = lane.queue.wait(None, None);
        }
        self.context.lanes.idle.lock().push(lane);
        let mut crew = self.crew.lock();
        *crew = (crew.0 - 1, crew.1.take().or(outcome.err()));
        self.done.notify_all();
    }

    /// The next piece that no thread has.
    fn next_piece(&self) -> Option<[Place; 2]> {
        let offset = self.taken.fetch_add(self.piece, Relaxed);
        let room = self.from.room.saturating_sub(offset).min(self.piece);
        (room != 0).then(|| {
            [self.to, self.from].map(|side| Place {
                room,
                ..side.at(offset)
            })
        })
    }

    fn pump(&self, lane: &Lane) -> Result<()> {
        let mut pending: [Option<Pending>; 2] = [None, None];
        for turn in [0, 1].into_iter().cycle() {
            if let Some((mark, last_leg)) = pending[turn].take() {
                lane.queue.wait(mark.as_ref(), None)?;
                last_leg
                    .into_iter()
                    .for_each(|[to, from]| copy_on_host(to, from));
            }
            let Some([to, from]) = self.next_piece() else {
                if pending[1 - turn].is_none() {
                    break;
                }
                continue;
            };
            let chunk = Place {
                room: from.room,
                ..lane.chunks.start.at(turn as u64 * CHUNK)
            };
            let (on_device, last_leg) = if from.is_ordinary() {
                copy_on_host(chunk, from);
                (Transfer::linear(to, chunk), None)
            } else {
                (Transfer::linear(chunk, from), Some([to, chunk]))
            };
            pending[turn] = Some((lane.queue.start(on_device.record())?, last_leg));
        }
        Ok(())
    }
}

/// Stores past the caches, since this core reads neither side again.
fn copy_on_host(to: Place, from: Place) {
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_mut))]
    let (mut to, mut from, mut bytes) = (
        to.location.address as *mut u8,
        from.location.address as *const u8,
        from.room as usize,
    );
    // SAFETY: one side is a lane's chunk, and the client vouches for the other, as `pi.h` asks.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::*;
            type Line = [__m128i; 4];
            let head = to.align_offset(size_of::<Line>()).min(bytes);
            to.copy_from_nonoverlapping(from, head);
            (to, from, bytes) = (to.add(head), from.add(head), bytes - head);
            while bytes >= size_of::<Line>() {
                // The processor does not prefetch across pages by itself.
                _mm_prefetch(from.wrapping_add(4096).cast(), _MM_HINT_T1);
                for (index, part) in from.cast::<Line>().read_unaligned().into_iter().enumerate() {
                    _mm_stream_si128(to.cast::<__m128i>().add(index), part);
                }
                (to, from, bytes) = (
                    to.add(size_of::<Line>()),
                    from.add(size_of::<Line>()),
                    bytes - size_of::<Line>(),
                );
            }
            _mm_sfence();
        }
        to.copy_from_nonoverlapping(from, bytes);
    }
}
