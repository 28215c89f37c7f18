//! Events: a position in a queue, or a status that the client sets.

use crate::{
    background::{FollowUp, FollowUps},
    context::Context,
    error::{Error, Result},
    handle::Ref,
    queue::{Mark, NativeEvent, Queue},
    sync::{
        self, Condvar, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::*},
    },
};
use pi_api::*;
use std::sync::{Arc, OnceLock};

/// An event is *settled* once its command has a position, or it has failed, or the client has set it.
pub struct Event {
    /// This and the next come before `owner`, since marks must go before their queue.
    pub native: OnceLock<Box<NativeEvent>>,
    timing: Option<Box<Mutex<Timing>>>,
    owner: Owner,
    pub command_type: pi_command_type,
    /// 0 until the command is placed, or a user event is completed.
    position: AtomicU64,
    failure: OnceLock<Failure>,
    held: AtomicBool,
    watched: AtomicBool,
    on_settled: Mutex<Vec<FollowUp>>,
    settled: Condvar,
}
handle_type!(
    Event,
    _pi_event,
    7,
    PI_ERROR_INVALID_EVENT,
    released = Event::let_go
);

enum Owner {
    Queue(Ref<Queue>),
    Client(Ref<Context>),
}

#[derive(Clone)]
pub struct Failure {
    /// Its code is the event's status.
    pub error: Error,
    /// The client failed a user event, so it needs no telling.
    pub by_client: bool,
}

/// Queued, submitted, started and ended; the last two come from marks where the plugin has them.
struct Timing {
    times: [u64; 4],
    marks: Option<[Option<Arc<Mark>>; 2]>,
}

impl Event {
    fn new(
        owner: Owner,
        command_type: pi_command_type,
        position: u64,
        timed: bool,
    ) -> Result<Ref<Self>> {
        let timing = timed.then(|| Timing {
            times: [sync::now(); 4],
            marks: None,
        });
        Ref::new(Self {
            native: OnceLock::new(),
            timing: timing.map(|timing| Box::new(Mutex::new(timing))),
            owner,
            command_type,
            position: AtomicU64::new(position),
            failure: OnceLock::new(),
            held: AtomicBool::new(true),
            watched: AtomicBool::new(timed),
            on_settled: Mutex::default(),
            settled: Condvar::default(),
        })
    }

    /// `position` is 0 for a parked command.
    pub fn for_command(
        queue: &Ref<Queue>,
        kind: pi_command_type,
        position: u64,
    ) -> Result<Ref<Self>> {
        Self::new(
            Owner::Queue(queue.clone()),
            kind,
            position,
            queue.is_timed(),
        )
    }

    pub fn for_client(context: Ref<Context>, complete: bool) -> Result<Ref<Self>> {
        Self::new(
            Owner::Client(context),
            PI_COMMAND_TYPE_USER,
            complete.into(),
            false,
        )
    }

    fn let_go(event: &Ref<Self>) {
        event.held.store(false, Release);
        if event.queue().is_none() && !event.is_settled() {
            let error = error!(
                PI_ERROR_INVALID_EVENT,
                "a user event was released without being set"
            );
            event.fail(error, true, &mut FollowUps::default());
        }
    }

    pub fn queue(&self) -> Option<&Ref<Queue>> {
        match &self.owner {
            Owner::Queue(queue) => Some(queue),
            Owner::Client(_) => None,
        }
    }

    pub fn context(&self) -> &Ref<Context> {
        match &self.owner {
            Owner::Queue(queue) => &queue.context,
            Owner::Client(context) => context,
        }
    }

    pub fn position(&self) -> Option<u64> {
        Some(self.position.load(Acquire)).filter(|&position| position != 0)
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.failure.get()
    }

    pub fn is_settled(&self) -> bool {
        self.position().is_some() || self.failure().is_some()
    }

    /// Queue rule 3: whether somebody could tell if the event completed late.
    pub fn needs_mark(&self) -> bool {
        self.held.load(Acquire) || self.watched.load(Acquire)
    }

    /// Makes the event complete with its own command, even if the client releases it.
    pub fn watch(&self) {
        self.watched.store(true, Release);
    }

    /// Applies `change` and wakes everyone, unless the event is already settled.
    fn settle(&self, change: impl FnOnce(), follow_ups: &mut FollowUps) -> bool {
        let mut listeners = self.on_settled.lock();
        let unsettled = !self.is_settled();
        if unsettled {
            change();
            follow_ups.add(listeners.drain(..));
            self.settled.notify_all();
        }
        unsettled
    }

    /// Gives a parked command its position, or completes a user event.
    pub fn place(&self, position: u64, follow_ups: &mut FollowUps) -> bool {
        self.settle(|| self.position.store(position, Release), follow_ups)
    }

    /// Fails a parked command or a user event.
    pub fn fail(&self, error: Error, by_client: bool, follow_ups: &mut FollowUps) -> bool {
        self.settle(
            || _ = self.failure.set(Failure { error, by_client }),
            follow_ups,
        )
    }

    /// Fails a placed command. Waiters find out when the queue passes its position.
    pub fn refuse(&self, error: &Error) {
        let _ = self.failure.set(Failure {
            error: error.clone(),
            by_client: false,
        });
    }

    pub fn when_settled(&self, follow_up: FollowUp, follow_ups: &mut FollowUps) {
        let mut listeners = self.on_settled.lock();
        if self.is_settled() {
            follow_ups.add([follow_up])
        } else {
            listeners.push(follow_up)
        }
    }

    /// Blocks until the event is settled.
    pub fn await_settled(&self) {
        while !self.is_settled() && self.queue().is_some_and(|queue| queue.help_parked()) {}
        let mut listeners = self.on_settled.lock();
        while !self.is_settled() {
            listeners = self.settled.wait(listeners);
        }
    }

    /// The queue and position to wait for; none if the event has failed or has no command.
    fn place_in_queue(&self) -> Option<(&Ref<Queue>, u64)> {
        self.queue()
            .zip(self.position())
            .filter(|_| self.failure().is_none())
    }

    /// Blocks until the event has ended, and gives the reason if it failed.
    pub fn wait(&self) -> Result<()> {
        if !self.is_settled() {
            self.await_settled();
        }
        if let Some((queue, position)) = self.place_in_queue() {
            queue.reach(position, None)?;
            queue.run_due();
        }
        self.failure()
            .map_or(Ok(()), |failure| Err(failure.error.clone()))
    }

    /// A `PI_EVENT_*` status, or a failure's code. Asks the driver, but never waits.
    pub fn status(&self) -> pi_event_status {
        let progress = match self.place_in_queue() {
            Some((queue, position)) => queue.poll(position),
            None if self.queue().is_some() => PI_EVENT_QUEUED,
            None if self.position().is_some() => PI_EVENT_COMPLETE,
            None => PI_EVENT_SUBMITTED,
        };
        self.failure()
            .map_or(progress, |failure| failure.error.code())
    }

    pub fn is_timed(&self) -> bool {
        self.timing.is_some()
    }

    /// Notes when the command's `queue_submit` began and returned, and its first and last marks.
    pub fn note_submitted(
        &self,
        [began, returned]: [u64; 2],
        marks: Option<[Option<Arc<Mark>>; 2]>,
    ) {
        if let Some(timing) = &self.timing {
            let mut timing = timing.lock();
            timing.times[1..].copy_from_slice(&[began, began, returned]);
            timing.marks = marks;
        }
    }

    /// When a complete command was queued, submitted, started and ended.
    pub fn times(&self) -> Result<[u64; 4]> {
        const MISSING: pi_result = PI_ERROR_PROFILING_INFO_NOT_AVAILABLE;
        let timing = self
            .timing
            .as_ref()
            .ok_or_else(|| error!(MISSING, "the event is not profiled"))?;
        ensure!(
            self.status() == PI_EVENT_COMPLETE,
            MISSING,
            "the event is not complete"
        );
        let mut timing = timing.lock();
        if let Some(marks) = &timing.marks {
            let [Some(first), Some(last)] = marks else {
                return Err(error!(MISSING, "the driver could not time the command"));
            };
            let (start, mut end) = first.times()?;
            if !Arc::ptr_eq(first, last) {
                end = last.times()?.1;
            }
            // The device's clock is only estimated on the host's: keep the order and the duration.
            let ordered_start = start.max(timing.times[1]);
            timing.times[2..]
                .copy_from_slice(&[ordered_start, ordered_start + end.saturating_sub(start)]);
            timing.marks = None;
        }
        Ok(timing.times)
    }
}

impl Ref<Event> {
    /// Runs `follow_up` once the event has completed or failed.
    pub fn when_ended(&self, follow_up: FollowUp, follow_ups: &mut FollowUps) {
        self.watch();
        let event = self.clone();
        let then = move |follow_ups: &mut FollowUps| match event.place_in_queue() {
            Some((queue, position)) => queue.when_reached(position, follow_up, follow_ups),
            None => follow_ups.add([follow_up]),
        };
        self.when_settled(Box::new(then), follow_ups);
    }

    /// Why the event did not complete, once it has ended: its own failure, or its context's loss.
    pub fn outcome(&self) -> Option<Failure> {
        let unreached = self
            .place_in_queue()
            .filter(|(queue, position)| !queue.has_completed(*position));
        let loss = unreached.and_then(|(queue, _)| queue.context.expect_usable().err());
        self.failure().cloned().or(loss.map(|error| Failure {
            error,
            by_client: false,
        }))
    }
}
