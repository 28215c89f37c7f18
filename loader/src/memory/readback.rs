//! Small downloads to pageable memory. Left to the driver, one needs a wait for its turn (queue
//! rule 9) and then one for itself. Through pinned memory it joins the commands before it, and one
//! wait serves all.

use super::{Blocking, Place, Transfer, pageable::can_pin, slab::Slab};
use crate::{
    context::Context,
    error::Result,
    event::Event,
    handle::{Handle, Ref},
    queue::{Command, NativeQueue, Order, Queue, Role},
    sync::Mutex,
};
use pi_api::*;
use std::{cell::Cell, mem::MaybeUninit};

/// The largest download that goes this way.
const INBOX_BYTES: u64 = 256 << 10;
/// The most downloads that go this way at once.
const INBOXES: usize = 16;
/// Pinning an inbox takes as long as it saves on this many downloads, so the driver does those.
const EARNED: u32 = 64;

/// A context's pinned blocks for such downloads.
#[derive(Default)]
pub struct Inboxes(Mutex<Stock>);

#[derive(Default)]
struct Stock {
    idle: Vec<Slab>,
    /// Those that exist, or are being made.
    count: usize,
    /// Downloads that found none idle, since one was last made.
    misses: u32,
}

/// Pinned memory that one download has taken.
pub(super) struct Inbox {
    context: Ref<Context>,
    /// None once it has been given back.
    slab: Option<Slab>,
    place: Place,
}

impl Inboxes {
    pub fn trim(&self) {
        let mut stock = self.0.lock();
        let idle = std::mem::take(&mut stock.idle);
        (stock.count, stock.misses) = (stock.count - idle.len(), 0);
        drop(stock);
    }

    fn take(&self, context: &Context) -> Option<Slab> {
        let mut stock = self.0.lock();
        if !stock.idle.is_empty() || stock.count == INBOXES {
            return stock.idle.pop();
        }
        stock.misses = (stock.misses + 1) % EARNED;
        if stock.misses != 0 {
            return None;
        }
        stock.count += 1;
        drop(stock);
        let made = Slab::new(context, PI_MEM_TYPE_HOST, INBOX_BYTES, 0);
        made.inspect_err(|_| self.0.lock().count -= 1).ok()
    }
}

impl Inbox {
    /// Finishes a download whose part on the device has ended.
    fn deliver(mut self, to: Place) {
        let (to, from) = (to.location.address as *mut u8, self.place.location.address);
        // SAFETY: no command uses the inbox, and the client vouches for the target.
        unsafe { to.copy_from_nonoverlapping(from as _, self.place.room as usize) };
        self.context.inboxes.0.lock().idle.extend(self.slab.take());
    }
}

/// After a failure, the device may still write to it.
impl Drop for Inbox {
    fn drop(&mut self) {
        if let Some(slab) = self.slab.take() {
            self.context.inboxes.0.lock().count -= 1;
            self.context.retire(slab);
        }
    }
}

impl Ref<Queue> {
    /// An inbox, if `transfer` is a download that gains from one.
    pub(super) fn inbox_for(
        &self,
        Transfer { to, from }: &Transfer,
        order: &Order,
    ) -> Option<Inbox> {
        let suits = to.place.is_ordinary()
            && from.place.is_on_device()
            && (1..=INBOX_BYTES).contains(&from.bytes())
            && to.is_contiguous()
            && from.is_contiguous()
            && can_pin(self.device())
            && !self.is_timed()
            && !self.is_exposed()
            && self.would_place(order);
        let slab = suits.then(|| self.context.inboxes.take(&self.context))??;
        Some(Inbox {
            context: self.context.clone(),
            place: Place {
                room: from.bytes(),
                ..slab.start
            },
            slab: Some(slab),
        })
    }

    /// One that must not block is delivered here if the device is quick, and otherwise at its turn.
    pub(super) fn read_back(
        &self,
        kind: pi_command_type,
        Transfer { to, from }: Transfer,
        inbox: Inbox,
        blocking: Blocking,
        order: Order,
    ) -> Result<()> {
        let on_device = Transfer::linear(
            inbox.place,
            Place {
                room: inbox.place.room,
                ..from.place
            },
        );
        if blocking == Blocking::Yes {
            self.copy_with(kind, on_device, blocking, order, Transfer::encode)?;
            inbox.deliver(to.place);
            return Ok(());
        }
        let made = Cell::new(MaybeUninit::uninit());
        let tracked = Order {
            wait_list: &[],
            event: Some(&made),
        };
        let command = |role| Command::new(kind, "copy", role);
        self.enqueue(command(Role::Other), tracked, |encoder| {
            on_device.encode(encoder)
        })?;
        // SAFETY: an enqueue that succeeds writes its event.
        let handle = [Cell::new(unsafe { made.get().assume_init() })];
        let fetched = Handle::<Event>::from_c(handle[0].get()).get()?;

        let has_ended = fetched
            .position()
            .is_some_and(|position| self.passes_soon(position));
        if has_ended && fetched.failure().is_none() {
            inbox.deliver(to.place);
            let Some(out) = order.event else {
                return fetched.release();
            };
            out.set(made.get());
            return Ok(());
        }
        let deliver =
            move |queue: &NativeQueue| queue.wait(None, None).map(|_| inbox.deliver(to.place));
        let order = Order {
            wait_list: &handle,
            event: order.event,
        };
        let enqueued = self.enqueue(command(Role::Early), order, |encoder| {
            encoder.batch.push_interlude(deliver);
            Ok(())
        });
        fetched.release().and(enqueued)
    }
}
