//! Waiting for a queue: on the caller's thread, or on a watcher's on behalf of nobody in particular.

use super::{Queue, State, timeline::Milestone};
use crate::{
    background::{self, FollowUp, FollowUps},
    error::Result,
    handle::Ref,
    sync::{self, atomic::Ordering::*},
};
use pi_api::*;
use std::{sync::Arc, time::Duration};

/// A watcher leaves the driver this often, in nanoseconds, to notice a loss or the process's exit.
const WATCH_SLICE: u64 = 20_000_000;

/// How long, in nanoseconds, a call that must not block may spin to save its command from being
/// parked. That is a short kernel's round trip, and parking costs a third of it.
const BRIEF: u64 = 40_000;

impl Queue {
    #[inline]
    pub fn has_completed(&self, position: u64) -> bool {
        self.timeline.completed() >= position
    }

    /// A mark at or after `position`, made now if need be. None if the position has completed.
    pub(super) fn mark(&self, position: u64) -> Result<Option<Milestone>> {
        self.try_mark(position)
            .unwrap_or_else(|| self.mark_locked(&mut self.lock(), position))
    }

    /// `mark`, unless that would mean waiting for the queue's lock.
    pub(super) fn try_mark(&self, position: u64) -> Option<Result<Option<Milestone>>> {
        if self.has_completed(position) {
            return Some(Ok(None));
        }
        match self.timeline.mark_from(position) {
            // Another thread has just passed it and dropped its mark, so this one may be a later one.
            Some(_) if self.has_completed(position) => Some(Ok(None)),
            Some(mark) => Some(Ok(Some(mark))),
            None => Some(self.mark_locked(&mut *self.state.try_lock()?, position)),
        }
    }

    fn await_mark(&self, mark: Option<Milestone>, timeout: Option<u64>) -> Result<bool> {
        let Some((position, mark)) = mark else {
            return Ok(true);
        };
        self.context.expect_usable()?;
        let reached = self.native.wait(Some(&mark), timeout)?;
        if reached {
            drop(mark);
            self.timeline.complete(position);
        }
        Ok(reached)
    }

    /// Waits until `position` has completed, for at most `timeout` nanoseconds if that is given.
    pub fn reach(&self, position: u64, timeout: Option<u64>) -> Result<bool> {
        self.await_mark(self.mark(position)?, timeout)
    }

    /// Spins briefly, and says whether `position` has completed. It does so once for the same work.
    pub fn passes_soon(&self, position: u64) -> bool {
        if position > self.timeline.spun_for.load(Relaxed) {
            sync::spin_until(BRIEF, || {
                !matches!(self.reach(position, Some(0)), Ok(false))
            });
            self.timeline.spun_for.fetch_max(position, Relaxed);
            self.run_due();
        }
        self.has_completed(position)
    }

    /// The `PI_EVENT_*` status of a position, or the code of the context's loss. Never waits.
    pub fn poll(&self, position: u64) -> pi_event_status {
        let submitted = position <= self.timeline.submitted();
        let mark = submitted.then(|| self.try_mark(position)).flatten();
        match mark.map(|mark| self.await_mark(mark?, Some(0))) {
            Some(Ok(true)) => PI_EVENT_COMPLETE,
            _ if self.context.expect_usable().is_err() => PI_ERROR_DEVICE_LOST,
            _ if submitted => PI_EVENT_SUBMITTED,
            _ => PI_EVENT_QUEUED,
        }
    }

    pub fn is_empty(&self) -> Result<bool> {
        let empty =
            self.parking.is_empty() && self.poll(self.timeline.placed()) == PI_EVENT_COMPLETE;
        self.context.expect_usable().map(|()| empty)
    }

    /// Waits for all that is on the stream, which needs no mark.
    pub(super) fn drain(&self) -> Result<()> {
        let submitted = self.timeline.submitted();
        if !self.has_completed(submitted) || self.exposed.load(Relaxed) {
            self.context.expect_usable()?;
            self.native.wait(None, None)?;
            self.timeline.complete(submitted);
        }
        self.run_due();
        Ok(())
    }

    /// Waits for every command that is not parked.
    pub fn finish_placed(&self) -> Result<()> {
        self.submit_or_remember(&mut self.lock());
        self.drain()
    }

    /// Runs what was waiting for positions that have completed, or now never will.
    pub fn run_due(&self) {
        let lost = self.context.expect_usable().is_err();
        let passed = if lost {
            u64::MAX
        } else {
            self.timeline.completed()
        };
        self.timeline.take_due(passed, &mut FollowUps::default());
    }

    /// False only if all that was enqueued before this call, or is being now, is known to have ended.
    pub fn may_be_busy(&self) -> bool {
        self.settled_end()
            .is_none_or(|end| !self.has_completed(end))
    }

    /// `end_position`, unless a call may be adding a command now.
    pub fn settled_end(&self) -> Option<u64> {
        self.state
            .try_lock()
            .and_then(|_unchanging| self.end_position())
    }

    /// The position that follows all work enqueued so far, if there is one yet.
    #[inline]
    pub fn end_position(&self) -> Option<u64> {
        // In this order: a command is placed before it stops counting as parked.
        (self.parking.is_empty() && !self.is_exposed()).then(|| self.timeline.placed())
    }

    /// Submits what is held, and gives a position that follows all that is on the stream.
    pub(super) fn seal(&self, state: &mut State) -> u64 {
        if self.is_exposed() {
            state.batch.push_marker();
        }
        self.submit_or_remember(state);
        self.timeline.placed()
    }

    /// At exit: gives placed work until `deadline` to end.
    pub fn settle(&self, deadline: u64) {
        while sync::now() < deadline {
            let Some(mut state) = self.state.try_lock() else {
                std::thread::yield_now();
                continue;
            };
            let mark = self.mark_locked(&mut state, self.timeline.placed());
            drop(state);
            // There is nobody left to tell of a failure.
            let _ = mark
                .and_then(|mark| self.await_mark(mark, Some(deadline.saturating_sub(sync::now()))));
            return;
        }
    }

    /// Serves the watches until there are none.
    fn watch(&self) {
        while let Some(position) = self.timeline.next_watch() {
            // The oldest mark comes first, since a watch on it may be added meanwhile.
            let oldest = self
                .mark(position)
                .map(|mark| mark.and_then(|_| self.timeline.mark_from(0)));
            match oldest.and_then(|mark| self.await_mark(mark, Some(WATCH_SLICE))) {
                Err(error) if error.code() == PI_ERROR_UNINITIALIZED => return,
                // The stream is being captured, or the driver is short of something.
                Err(_) if self.context.expect_usable().is_ok() => {
                    std::thread::sleep(Duration::from_millis(1))
                }
                _ => {}
            }
            self.run_due();
        }
    }
}

impl Ref<Queue> {
    /// Blocks until every command enqueued so far has ended.
    pub fn finish(&self) -> Result<()> {
        let mut follow_ups = FollowUps::default();
        let mut state = self.lock();
        state.pace.end_burst();
        if let Some(last) = self.park_after_all(&mut state, &mut follow_ups)? {
            drop((state, follow_ups));
            last.await_settled();
            state = self.lock();
        }
        self.submit_or_remember(&mut state);
        // Even a failure is reported only once the work before it has ended.
        let reported = self.report(&mut state);
        drop(state);
        self.drain().and(reported)
    }

    /// `finish`, leaving any failure for the queue's next call to report.
    pub fn outlast(&self) {
        if let Err(error) = self.finish() {
            self.lock().unreported.get_or_insert(error);
        }
    }

    /// Runs `follow_up` once `position` has completed, or the context is lost.
    pub fn when_reached(&self, position: u64, follow_up: FollowUp, follow_ups: &mut FollowUps) {
        if self.has_completed(position) {
            follow_ups.add([follow_up]);
        } else if self.timeline.watch(position, follow_up) {
            let queue = self.clone();
            background::run(move || queue.watch());
        }
    }

    /// Holds `object` until all that is enqueued so far has ended. Never waits.
    pub fn keep_until_idle(&self, object: Arc<dyn Send + Sync>) {
        let mut follow_ups = FollowUps::default();
        if let Some(mut state) = self.state.try_lock() {
            return self.hold_until_idle(&mut state, object, &mut follow_ups);
        }
        let queue = self.clone();
        background::run(move || {
            let mut follow_ups = FollowUps::default();
            queue.hold_until_idle(&mut queue.lock(), object, &mut follow_ups);
        });
    }

    pub(super) fn hold_until_idle(
        &self,
        state: &mut State,
        object: Arc<dyn Send + Sync>,
        follow_ups: &mut FollowUps,
    ) {
        if self.is_exposed() {
            self.seal(state);
        }
        let let_go: FollowUp = Box::new(move |_| drop(object));
        match self.park_after_all(state, follow_ups) {
            Ok(Some(last)) => last.when_ended(let_go, follow_ups),
            Ok(None) => self.when_reached(self.timeline.placed(), let_go, follow_ups),
            // With no room for an event, leaking is the safe choice.
            Err(_) => std::mem::forget(let_go),
        }
    }
}
