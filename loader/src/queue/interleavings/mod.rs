//! The queue rules, under thread schedules that shuttle picks. It also reports deadlocks.

mod device;

use super::{Command, Order, Queue, Role};
use crate::{
    background::FollowUps,
    context::Context,
    event::Event,
    handle::{Handle, Ref},
    memory::Request,
};
use device::Model;
use pi_api::*;
use shuttle::{Config, Runner, scheduler::RandomScheduler, thread};
use std::{cell::Cell, mem::MaybeUninit, ptr, sync::Arc};

const SCHEDULES: usize = 300;
const UNORDERED: Order = Order {
    wait_list: &[],
    event: None,
};

#[derive(Clone)]
struct Rig {
    context: Ref<Context>,
    model: Arc<Model>,
    address: u64,
}

/// A queue that is released as a client's is.
struct Held(Ref<Queue>);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.clone().release().unwrap();
    }
}

fn pointer(pooled: bool) -> Request {
    Request {
        pooled,
        is_pointer: true,
        ..Request::new(PI_MEM_TYPE_DEVICE, 1)
    }
}

impl Rig {
    fn new() -> Self {
        let context = Context::new(device::device(), None).unwrap();
        Self {
            model: Model::of(&context),
            address: context.allocate_pointer(pointer(false)).unwrap(),
            context,
        }
    }

    fn queue(&self, flags: pi_queue_properties) -> Arc<Held> {
        let queue = Queue::new(self.context.clone(), flags, None).unwrap();
        queue.clone().publish();
        Arc::new(Held(queue))
    }

    fn fill_in(&self, queue: &Held, byte: u8, order: Order) {
        let place = self.context.locate(self.address).unwrap();
        queue
            .0
            .fill(PI_COMMAND_TYPE_SVM_MEMFILL, place, &[byte], order)
            .unwrap();
    }

    fn burst(&self, queue: &Held, bytes: std::ops::Range<u8>) {
        bytes.for_each(|byte| self.fill_in(queue, byte, UNORDERED));
    }

    /// A fill that waits for `after`, if that is given, and whose event the caller must release.
    fn tracked(&self, queue: &Held, byte: u8, after: Option<&Ref<Event>>) -> Ref<Event> {
        let (wait_list, out) = (
            after.map(|event| Cell::new(event.lend())),
            Cell::new(MaybeUninit::new(ptr::null_mut())),
        );
        self.fill_in(
            queue,
            byte,
            Order {
                wait_list: wait_list.as_slice(),
                event: Some(&out),
            },
        );
        // SAFETY: it started as null.
        Handle::from_c(unsafe { out.get().assume_init() })
            .get()
            .unwrap()
    }

    fn spawn(
        &self,
        queue: &Arc<Held>,
        work: impl FnOnce(&Self, &Held) + Send + 'static,
    ) -> thread::JoinHandle<()> {
        let (rig, queue) = (self.clone(), queue.clone());
        thread::spawn(move || work(&rig, &queue))
    }

    /// Checks that `bytes` have run, in that order.
    #[track_caller]
    fn expect_ran(&self, bytes: impl IntoIterator<Item = u8>) {
        let (expected, mut log) = (Vec::from_iter(bytes), self.model.log());
        log.retain(|byte| expected.contains(byte));
        assert_eq!(log, expected);
    }
}

fn held_work_starts_with_no_further_call(rig: Rig) {
    let queue = rig.queue(0);
    let other = rig.spawn(&queue, |rig, queue| rig.burst(queue, 100..112));
    rig.burst(&queue, 0..12);
    other.join().unwrap();
    rig.model.await_fills(24);
    rig.expect_ran(0..12);
    rig.expect_ran(100..112);
}

fn waits_cover_their_commands(rig: Rig) {
    let queue = rig.queue(0);
    let other = rig.spawn(&queue, |rig, queue| {
        rig.burst(queue, 100..107);
        queue.0.finish().unwrap();
        rig.expect_ran(100..107);
    });
    rig.burst(&queue, 0..7);
    let event = rig.tracked(&queue, 7, None);
    event.wait().unwrap();
    rig.expect_ran(0..8);
    event.release().unwrap();
    other.join().unwrap();
}

fn a_held_event_never_gets_a_later_mark(rig: Rig) {
    let queue = rig.queue(0);
    let events = [0, 1].map(|byte| rig.tracked(&queue, byte, None));
    let position = events[0].position().unwrap();
    rig.model.await_fills(2);
    let other = rig.spawn(&queue, move |_, queue| queue.0.timeline.complete(position));
    if let Some((marked, _)) = queue.0.mark(position).unwrap() {
        assert_eq!(marked, position);
    }
    other.join().unwrap();
    events
        .into_iter()
        .for_each(|event| event.release().unwrap());
}

fn dependencies_cross_queues_and_user_events(rig: Rig) {
    let (first, second) = (
        rig.queue(0),
        rig.queue(PI_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE),
    );
    let start = Event::for_client(rig.context.clone(), false).unwrap();
    let set = start.clone();
    let setter = rig.spawn(&first, move |_, _| {
        _ = set.place(1, &mut FollowUps::default())
    });
    let mut events = vec![start];
    for (byte, queue) in (0..).zip([&first, &second, &first, &second]) {
        events.push(rig.tracked(queue, byte, events.last()));
        rig.burst(&first, 100 + 4 * byte..104 + 4 * byte);
    }
    second.0.finish().unwrap();
    rig.expect_ran(0..4);
    events.drain(1..).for_each(|event| event.release().unwrap());
    setter.join().unwrap();
}

/// The model fails a fill of freed memory, and the destruction of a busy queue.
fn freed_memory_and_released_queues_outlast_their_work(rig: Rig) {
    let queue = rig.queue(0);
    rig.burst(&queue, 0..9);
    let address = rig.address;
    let freer = rig.spawn(&queue, move |rig, _| {
        rig.context.free_pointer(address).unwrap()
    });
    drop(queue);
    freer.join().unwrap();
    rig.model.await_fills(9);
}

fn a_pooled_block_reaches_others_only_after_its_work<const ENQUEUED: bool>(mut rig: Rig) {
    let (first, second) = (rig.queue(0), rig.queue(0));
    rig.address = first
        .0
        .allocate_pointer(Some(pointer(true)), UNORDERED)
        .unwrap();
    let taker = rig.spawn(&second, |rig, queue| {
        // Too large for what is left beside the first block, so that the pool looks for more.
        for bytes in [1 << 20, 1 << 20] {
            let address = queue
                .0
                .allocate_pointer(
                    Some(Request {
                        bytes,
                        ..pointer(true)
                    }),
                    UNORDERED,
                )
                .unwrap();
            if address == rig.address {
                rig.expect_ran(0..2);
            }
        }
    });
    rig.burst(&first, 0..2);
    match ENQUEUED {
        true => first.0.free_pointer(rig.address, UNORDERED).unwrap(),
        false => rig.context.free_pointer(rig.address).unwrap(),
    }
    taker.join().unwrap();
}

fn a_host_function_runs_between_its_neighbours(rig: Rig) {
    let (queue, model) = (rig.queue(0), rig.model.clone());
    let other = rig.spawn(&queue, |_, queue| queue.0.finish().unwrap());
    rig.burst(&queue, 0..7);
    let command = Command::new(PI_COMMAND_TYPE_NATIVE_KERNEL, "host function", Role::Host);
    let function = Box::new(move || assert_eq!(model.log(), Vec::from_iter(0..7)));
    queue
        .0
        .enqueue(command, UNORDERED, |encoder| {
            encoder.batch.host_function = Some(function);
            Ok(())
        })
        .unwrap();
    rig.burst(&queue, 7..10);
    queue.0.finish().unwrap();
    rig.expect_ran(0..10);
    other.join().unwrap();
}

/// One test, since the handle tables are shared and shuttle's objects must not be.
#[test]
fn the_queue_rules_hold_under_many_schedules() {
    let scenarios: [fn(Rig); _] = [
        held_work_starts_with_no_further_call,
        waits_cover_their_commands,
        dependencies_cross_queues_and_user_events,
        freed_memory_and_released_queues_outlast_their_work,
        a_pooled_block_reaches_others_only_after_its_work::<true>,
        a_host_function_runs_between_its_neighbours,
        a_held_event_never_gets_a_later_mark,
        a_pooled_block_reaches_others_only_after_its_work::<false>,
    ];
    for (scenario, seed) in scenarios.into_iter().zip(0..) {
        let mut config = Config::new();
        config.stack_size = 1 << 20;
        Runner::new(RandomScheduler::new_from_seed(seed, SCHEDULES), config)
            .run(move || scenario(Rig::new()));
    }
}
