//! The one way into a queue.

use super::{
    Batch, Queue, State,
    batch::{Awaited, Tracked},
    pacing::Burst,
    parking::Waiting,
};
use crate::{
    background::FollowUps,
    device::Device,
    diagnostics::trace,
    error::Result,
    event::Event,
    handle::{Handle, Ref},
    memory::PointerCache,
    sync::atomic::Ordering::Relaxed,
};
use pi_api::{plugin::*, *};
use std::{cell::Cell, mem::MaybeUninit};

/// Queue rule 8: a producer waits once this many records are in the driver, or parked.
pub(super) const BACKLOG: u64 = 4096;

/// A command's wait list, and where its event goes.
pub struct Order<'a> {
    pub wait_list: &'a [Cell<pi_event>],
    pub event: Option<&'a Cell<MaybeUninit<pi_event>>>,
}

/// What the queue needs to know about a command, beyond its records.
#[derive(Clone, Copy)]
pub struct Command<'a> {
    pub kind: pi_command_type,
    /// What a trace calls it.
    pub name: &'a str,
    pub role: Role,
    pub blocking: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A launch, or a small copy or fill, that the driver has no reason to refuse, so it may be held.
    Batched,
    /// Runs its batch's host function.
    Host,
    /// The driver would read host memory too soon, or block until it can write it (queue rule 9).
    Early,
    /// Waits for all earlier commands if its wait list is empty.
    Marker,
    /// A marker that also holds back all later commands.
    Barrier,
    Other,
}

impl<'a> Command<'a> {
    pub fn new(kind: pi_command_type, name: &'a str, role: Role) -> Self {
        Self {
            kind,
            name,
            role,
            blocking: false,
        }
    }

    /// Whether it must stay in the loader until everything before it has ended.
    #[inline(always)]
    pub(super) fn awaits_its_turn(&self) -> bool {
        matches!(self.role, Role::Early | Role::Host)
    }
}

/// Where a command writes its records.
pub struct Encoder<'a> {
    pub batch: &'a mut Batch,
    pub pointers: &'a mut PointerCache,
    pub device: &'a Device,
    /// None while a command is only being checked, or recorded.
    queue: Option<&'a Queue>,
    /// Whether the records are for later, and not for the end of this call.
    pub is_parked: bool,
}

impl<'a> Encoder<'a> {
    pub fn detached(
        device: &'a Device,
        batch: &'a mut Batch,
        pointers: &'a mut PointerCache,
    ) -> Self {
        Self {
            batch,
            pointers,
            device,
            queue: None,
            is_parked: true,
        }
    }

    /// Whether the queue is known to have passed `position`.
    pub fn has_passed(&self, position: u64) -> bool {
        self.queue
            .is_some_and(|queue| queue.has_completed(position))
    }

    /// Adds the replay of a recording, which launches `kernels`. Gives the position that follows it.
    pub fn push_replay(
        &mut self,
        replay: pi_plugin_recording,
        kernels: impl Iterator<Item = usize>,
    ) -> u64 {
        self.batch
            .push(PI_PLUGIN_COMMAND_REPLAY, pi_plugin_payload { replay });
        self.queue.map_or(0, |queue| {
            let position = queue.timeline.submitted() + self.batch.records.len() as u64;
            kernels.for_each(|kernel| queue.in_flight.note(kernel, position));
            position
        })
    }

    /// Queue rule 5: outside code may synchronise with this queue's work behind our back.
    pub fn note_foreign_pointer(&self) {
        self.queue
            .inspect(|queue| queue.batching.store(false, Relaxed));
    }
}

/// A wait list, without the events that the stream's own order already satisfies.
#[derive(Default)]
pub(super) struct Dependencies {
    /// What the device can wait for.
    pub on_device: Vec<Awaited>,
    /// What only the loader can wait for, or has failed.
    pub on_host: Vec<Ref<Event>>,
}

impl Ref<Queue> {
    /// Adds a command whose records `encode` writes. If that fails, nothing has changed.
    #[inline(always)]
    pub fn enqueue(
        &self,
        command: Command,
        order: Order,
        encode: impl FnOnce(&mut Encoder) -> Result<()>,
    ) -> Result<()> {
        let dependencies = match order.wait_list {
            [] => None,
            wait_list => self.sort_out(wait_list, &command)?,
        };
        let wants_event = order.event.is_some() || trace::wants_device_work();
        let mut state = self.lock();
        let may_wait =
            command.role == Role::Early || command.blocking && command.role == Role::Host;
        if may_wait && !self.is_host_turn(&mut state) {
            // Sooner than parking, and without the lock. What fails here fails below too.
            let turn = state.last_open_ended;
            drop(state);
            if command.blocking && self.is_in_order() {
                let _ = self.drain();
            } else if dependencies.is_none() && self.parking.is_empty() {
                self.passes_soon(turn);
            }
            state = self.lock();
        }
        self.report(&mut state)?;
        let after_all =
            matches!(command.role, Role::Marker | Role::Barrier) && order.wait_list.is_empty();
        let checkpoint = state.checkpoint;

        let parks = dependencies
            .as_ref()
            .is_some_and(|waits| !waits.on_host.is_empty())
            || state.parked.holds_back(after_all || self.is_in_order())
            || command.role == Role::Host
            || command.awaits_its_turn() && !self.is_host_turn(&mut state);
        let event = if parks {
            let mut batch = Batch::default();
            encode(&mut Encoder {
                batch: &mut batch,
                pointers: &mut state.pointers,
                device: self.device(),
                queue: Some(self),
                is_parked: true,
            })?;
            let mut follow_ups = FollowUps::default();
            let waiting = Waiting::new(
                batch,
                &command,
                after_all,
                dependencies.map(|waits| *waits).unwrap_or_default(),
            );
            let event = self.park(&mut state, waiting, command.kind, &mut follow_ups);
            drop((state, follow_ups));
            self.slow_down_for_parked();
            Some(event?)
        } else {
            let event = self.place(&mut state, &command, dependencies, wants_event, encode)?;
            if command.blocking {
                state.pace.end_burst();
            }
            let passed = (state.checkpoint != checkpoint).then_some(state.checkpoint);
            drop(state);
            if let Some(checkpoint) = passed {
                // A loss shows at the next call, and a captured stream has nothing to wait for.
                let _ = self.reach(checkpoint.saturating_sub(BACKLOG), None);
                self.lock().pace.excuse_pause();
            }
            event
        };

        if let Some(event) = &event {
            trace::device_work(event, command.name);
        }
        if command.blocking {
            event
                .as_ref()
                .map_or_else(|| self.drain(), |event| event.wait())?;
        }
        if let Some((out, event)) = order.event.zip(event) {
            out.set(MaybeUninit::new(event.publish()));
        }
        Ok(())
    }

    /// Writes a command at the end of the batch, and submits that unless a burst is on.
    #[inline(always)]
    fn place(
        &self,
        state: &mut State,
        command: &Command,
        dependencies: Option<Box<Dependencies>>,
        wants_event: bool,
        encode: impl FnOnce(&mut Encoder) -> Result<()>,
    ) -> Result<Option<Ref<Event>>> {
        let (held, submitted) = (state.batch.records.len(), self.timeline.submitted());
        let may_hold = command.role == Role::Batched && !command.blocking && dependencies.is_none();
        if let Some(dependencies) = dependencies {
            dependencies
                .on_device
                .into_iter()
                .for_each(|awaited| state.batch.push_wait(awaited));
        }
        let first = state.batch.records.len();
        let encoded = encode(&mut Encoder {
            batch: &mut state.batch,
            pointers: &mut state.pointers,
            device: self.device(),
            queue: Some(self),
            is_parked: false,
        });
        let event = encoded.and_then(|()| {
            if wants_event && state.batch.records.len() == first {
                state.batch.push_marker();
            }
            let position = submitted + state.batch.records.len() as u64;
            wants_event
                .then(|| Event::for_command(self, command.kind, position))
                .transpose()
        });
        let event = event.inspect_err(|_| state.batch.truncate(held))?;
        if let Some(event) = &event {
            let records = [first, state.batch.records.len() - 1];
            state.batch.events.push(Tracked {
                event: event.clone(),
                records,
            });
        }

        if state.batch.records.len() == held && !command.blocking {
            state.batch.truncate(held);
        } else if !(may_hold && self.is_batching()) {
            self.submit(state)?;
        } else if (held != 0 || self.may_start_holding(state))
            && !state.pace.is_full(&state.batch.records)
        {
            self.timeline
                .set_placed(submitted + state.batch.records.len() as u64);
        } else {
            self.submit(state)?;
            state.pace.note_submitted();
        }
        Ok(event)
    }

    fn may_start_holding(&self, state: &mut State) -> bool {
        match state.pace.burst() {
            Burst::None => false,
            _ if self.attention.is_given() => true,
            Burst::Short => false,
            Burst::Long => {
                self.ask_for_attention();
                false
            }
        }
    }

    /// Whether a command would now go straight onto the stream, with nothing more to wait for.
    pub fn would_place(&self, order: &Order) -> bool {
        let command = Command::new(PI_COMMAND_TYPE_MARKER, "marker", Role::Early);
        self.parking.is_empty() && matches!(self.sort_out(order.wait_list, &command), Ok(None))
    }

    /// Queue rule 7: decides who waits for each event. None if nobody need.
    fn sort_out(
        &self,
        wait_list: &[Cell<pi_event>],
        command: &Command,
    ) -> Result<Option<Box<Dependencies>>> {
        let mut dependencies: Option<Box<Dependencies>> = None;
        for (index, handle) in wait_list.iter().enumerate() {
            let event = Handle::<Event>::from_c(handle.get())
                .get()
                .map_err(|error| {
                    error
                        .about(format_args!("entry {index} of the wait list"))
                        .with_code(PI_ERROR_INVALID_EVENT_WAIT_LIST)
                })?;
            let placed = event.queue().zip(event.position());
            let on_device = match placed {
                Some((queue, _)) if queue == self => Some(None),
                Some((queue, position))
                    if self.can_wait_on_device(queue, command.awaits_its_turn()) =>
                {
                    let mark = queue.try_mark(position).and_then(Result::ok);
                    mark.map(|mark| mark.map(|(_, mark)| Awaited(mark, queue.clone())))
                }
                _ => (event.status() == PI_EVENT_COMPLETE).then_some(None),
            };
            // Looked at last: making the mark may have had the command refused.
            match on_device.filter(|_| event.failure().is_none()) {
                Some(None) => {}
                Some(Some(awaited)) => dependencies.get_or_insert_default().on_device.push(awaited),
                None => dependencies.get_or_insert_default().on_host.push(event),
            }
        }
        Ok(dependencies)
    }

    pub(super) fn can_wait_on_device(&self, other: &Self, awaits_its_turn: bool) -> bool {
        !awaits_its_turn
            && self.context == other.context
            && self.device().takes_command(PI_PLUGIN_COMMAND_WAIT)
    }

    #[inline]
    pub fn is_in_order(&self) -> bool {
        self.flags & PI_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    /// The position that must complete before host memory may be touched. Earlier copies need not:
    /// they cannot change ordinary host memory any more, and they end by themselves.
    pub(super) fn host_turn(&self, state: &mut State) -> u64 {
        self.submit_or_remember(state);
        state.last_open_ended
    }

    fn is_host_turn(&self, state: &mut State) -> bool {
        let turn = self.host_turn(state);
        self.has_completed(turn)
    }
}
