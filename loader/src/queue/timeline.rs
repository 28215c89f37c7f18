//! How far a queue has come, the marks that can tell, and what is waiting for it to come further.

use super::Mark;
use crate::{
    background::{FollowUp, FollowUps},
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::*},
    },
};
use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

/// A mark, with the position that has completed once it is reached.
pub(super) type Milestone = (u64, Arc<Mark>);

/// Positions count records from 1, and `completed <= submitted <= placed`.
#[derive(Default)]
pub(super) struct Timeline {
    placed: AtomicU64,
    submitted: AtomicU64,
    completed: AtomicU64,
    /// The last position that a call has spun for.
    pub spun_for: AtomicU64,
    pub marks: Mutex<Marks>,
    watches: Mutex<BTreeMap<u64, Vec<FollowUp>>>,
    /// Whether a thread is serving `watches`. Changed under their lock.
    has_watcher: AtomicBool,
}

#[derive(Default)]
pub(super) struct Marks {
    /// Those not known to be reached, in order.
    ahead: VecDeque<Milestone>,
    /// Released marks, whose heap memory is used again.
    spare: Vec<Arc<Mark>>,
}

impl Marks {
    /// Under the queue's lock.
    pub fn add(&mut self, position: u64, mark: Mark) {
        let shared = match self.spare.pop() {
            None => Arc::new(mark),
            Some(mut shell) => {
                *Arc::get_mut(&mut shell).expect("a spare mark has no other holder") = mark;
                shell
            }
        };
        self.ahead.push_back((position, shared));
    }

    fn let_go(&mut self, mut mark: Arc<Mark>) {
        if let Some(unshared) = Arc::get_mut(&mut mark) {
            unshared.release();
            self.spare.push(mark);
        }
    }

    /// The first mark at or after `position`, with its own position.
    pub fn first_from(&self, position: u64) -> Option<Milestone> {
        let index = self.ahead.partition_point(|(marked, _)| *marked < position);
        self.ahead.get(index).cloned()
    }
}

impl Timeline {
    #[inline(always)]
    pub fn placed(&self) -> u64 {
        self.placed.load(Acquire)
    }

    #[inline(always)]
    pub fn submitted(&self) -> u64 {
        self.submitted.load(Acquire)
    }

    #[inline(always)]
    pub fn completed(&self) -> u64 {
        self.completed.load(Acquire)
    }

    /// Under the queue's lock.
    #[inline(always)]
    pub fn set_placed(&self, position: u64) {
        self.placed.store(position, Release);
    }

    /// Under the queue's lock. A synchronous plugin has also completed the work.
    #[inline(always)]
    pub fn set_submitted(&self, position: u64, also_completed: bool) {
        self.submitted.store(position, Release);
        if also_completed {
            self.completed.store(position, Release);
        }
    }

    pub fn mark_from(&self, position: u64) -> Option<Milestone> {
        self.marks.lock().first_from(position)
    }

    pub fn complete(&self, position: u64) {
        self.completed.fetch_max(position, AcqRel);
        let mut marks = self.marks.lock();
        while let Some((_, mark)) = marks.ahead.pop_front_if(|(marked, _)| *marked <= position) {
            marks.let_go(mark);
        }
    }

    /// Releases the latest mark, if it is the one at `position`, while the driver still has it cached.
    pub fn forget_mark(&self, position: u64) {
        let mut marks = self.marks.lock();
        if let Some((_, mark)) = marks.ahead.pop_back_if(|(marked, _)| *marked == position) {
            marks.let_go(mark);
        }
    }

    /// Adds a watch. True if the caller must start a thread to serve it.
    pub fn watch(&self, position: u64, follow_up: FollowUp) -> bool {
        let mut watches = self.watches.lock();
        watches.entry(position).or_default().push(follow_up);
        !self.has_watcher.swap(true, Relaxed)
    }

    /// Takes the watches up to `position`.
    pub fn take_due(&self, position: u64, follow_ups: &mut FollowUps) {
        if self.has_watcher.load(Relaxed) {
            let mut watches = self.watches.lock();
            while let Some(first) = watches
                .first_entry()
                .filter(|first| *first.key() <= position)
            {
                follow_ups.add(first.remove());
            }
        }
    }

    /// The position that the watcher waits for next. With none, it must stop.
    pub fn next_watch(&self) -> Option<u64> {
        let watches = self.watches.lock();
        self.has_watcher.store(!watches.is_empty(), Relaxed);
        watches.keys().next().copied()
    }
}
