//! Queues: a stream, and the choice between launching directly and through a graph.

use crate::{
    Driver, Gpu, Stream, builtin,
    context::Context,
    graph::Step,
    graph_cache::{GraphCache, SHORTEST},
    lock,
    marks::{EventPool, Mark},
    memory,
    program::Parameters,
    signal::Signal,
};
use pi_plugin_sdk::{Batch, Command, Error, Result, Work, api::*, monotonic_ns};
use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
};

/// Pinning a page for signals takes as long as a few hundred waits save.
const WAITS_BEFORE_SIGNAL: u32 = 16;
/// Work older than this many nanoseconds may have ended, which the driver sees sooner than a signal.
const FRESH: u64 = 10_000;

pub struct Queue<D: Driver> {
    pub context: Arc<Context<D>>,
    stream: Stream,
    owns_stream: bool,
    /// Outside code has the stream, and may capture it.
    shared: AtomicBool,
    pub events: EventPool,
    launcher: Arc<Mutex<Launcher>>,
    last_submitted_at: AtomicU64,
    waits: AtomicU32,
    signal: Mutex<Option<Signal>>,
}

/// What launching needs, behind the one lock that unloading a module takes too.
#[derive(Default)]
pub struct Launcher {
    parameters: Parameters,
    pub graphs: GraphCache,
    /// Whether the latest command was a copy that no graph held.
    ends_in_copy: bool,
}

fn being_captured() -> Error {
    Error::new(
        PI_ERROR_INVALID_OPERATION,
        "the stream is being captured, so its work cannot be waited for",
    )
}

/// A graph that the driver refuses has started nothing, and is still whole. A launch that is really
/// at fault will be refused again, on its own.
fn has_started(launched: Result<()>) -> Result<bool> {
    match launched {
        Err(error) if error.code == PI_ERROR_DEVICE_LOST => Err(error),
        launched => Ok(launched.is_ok()),
    }
}

impl<D: Driver> Queue<D> {
    pub fn new(context: &Arc<Context<D>>) -> Result<Self> {
        Ok(Self::on(context, context.enter()?.create_stream()?, true))
    }

    pub fn import(context: &Arc<Context<D>>, stream: Stream, own: bool) -> Result<Self> {
        // The null, legacy and per-thread streams are the current context's, and never destroyed.
        let is_implicit = stream.0 <= 2;
        if stream.0 == 2 {
            let reason =
                "the per-thread stream differs from thread to thread, so it cannot be a queue";
            return Err(Error::new(PI_ERROR_INVALID_VALUE, reason));
        }
        if !is_implicit && context.enter()?.stream_context(stream)? != context.handle {
            return Err(Error::new(
                PI_ERROR_INVALID_CONTEXT,
                "the stream belongs to another native context",
            ));
        }
        let queue = Self::on(context, stream, own && !is_implicit);
        queue.export();
        Ok(queue)
    }

    pub fn on(context: &Arc<Context<D>>, stream: Stream, owns_stream: bool) -> Self {
        Self {
            context: context.clone(),
            stream,
            owns_stream,
            shared: AtomicBool::new(false),
            events: EventPool::default(),
            launcher: context.new_launcher(),
            last_submitted_at: AtomicU64::new(0),
            waits: AtomicU32::new(0),
            signal: Mutex::default(),
        }
    }

    pub fn export(&self) -> Stream {
        self.shared.store(true, Relaxed);
        self.stream
    }

    fn is_captured(&self, driver: &D) -> Result<bool> {
        Ok(self.shared.load(Relaxed) && driver.is_capturing(self.stream)?)
    }

    pub fn submit(&self, batch: &mut Batch<Gpu<D>>) -> Result<()> {
        let driver = &*self.context.enter()?;
        let launcher = &mut *lock(&self.launcher);
        if self.is_captured(driver)? {
            // Neither graphs nor events that we can wait for go into a capture.
            return batch.run_each(|command| match command.work {
                Work::Marker if command.wants_mark => Err(being_captured()),
                work => self
                    .start(driver, &work, &mut launcher.parameters)
                    .map(|()| None),
            });
        }
        while batch.remaining() > 0 {
            let together = self.context.has_graphs && batch.remaining() >= SHORTEST;
            let one_by_one = if together {
                self.launch_together(driver, batch, launcher)?
            } else {
                batch.remaining()
            };
            for _ in 0..one_by_one {
                let mark = self.run(driver, batch, launcher)?;
                batch.accept(mark);
            }
        }
        // A signal comes later than the driver's own wait ends if it must follow the driver's copy.
        let now = if launcher.ends_in_copy {
            0
        } else {
            monotonic_ns()
        };
        self.last_submitted_at.store(now, Relaxed);
        Ok(())
    }

    #[inline]
    fn run(
        &self,
        driver: &D,
        batch: &Batch<Gpu<D>>,
        launcher: &mut Launcher,
    ) -> Result<Option<Mark>> {
        let command = batch.peek(0)?;
        let mark = command
            .wants_mark
            .then(|| self.events.mark(driver, command.timed))
            .transpose()?;
        let timing = mark.as_ref().and_then(|mark| mark.start);
        let timing = timing.map_or(Ok(()), |start| driver.record_event(self.stream, start));
        let started = timing.and_then(|()| {
            let is_in_graph = self.launch_alone(driver, batch.peek(0)?, launcher)?;
            launcher.ends_in_copy = !is_in_graph && matches!(command.work, Work::Copy(_));
            match is_in_graph {
                true => Ok(()),
                false => self.start(driver, &command.work, &mut launcher.parameters),
            }
        });
        match (started, mark) {
            (Ok(()), Some(mark)) => {
                self.finish_mark(driver, mark, !matches!(command.work, Work::Marker))
            }
            (started, mark) => {
                mark.into_iter()
                    .for_each(|mark| self.events.take_back(mark));
                started.map(|()| None)
            }
        }
    }

    /// Runs a command as a graph of one node. False if it must go another way.
    #[inline]
    fn launch_alone(
        &self,
        driver: &D,
        command: Command<Gpu<D>>,
        launcher: &mut Launcher,
    ) -> Result<bool> {
        let step =
            Step::new(command, self.context.builtins.loaded()).filter(|_| self.context.has_graphs);
        let Some((grid, step)) = step.and_then(|step| Some((step.lone_grid()?, step))) else {
            return Ok(false);
        };
        let Some(graph) = launcher
            .graphs
            .single(driver, &step, grid, &mut launcher.parameters)
        else {
            return Ok(false);
        };
        has_started(graph.run(driver, self.stream, &[step], &mut launcher.parameters))
    }

    /// Records a mark's end. Work that `is_running` must not be reported as refused.
    fn finish_mark(&self, driver: &D, mark: Mark, is_running: bool) -> Result<Option<Mark>> {
        let Err(error) = driver.record_event(self.stream, mark.end) else {
            return Ok(Some(mark));
        };
        self.events.take_back(mark);
        if is_running && error.code != PI_ERROR_DEVICE_LOST {
            Ok(None)
        } else {
            Err(error)
        }
    }

    #[inline]
    fn start(&self, driver: &D, work: &Work<Gpu<D>>, parameters: &mut Parameters) -> Result<()> {
        match work {
            Work::Marker => Ok(()),
            Work::Launch(launch) => {
                let attributes: Vec<_> = launch.attributes().copied().collect();
                driver.launch(self.stream, &parameters.call(launch), &attributes)
            }
            Work::Copy(copy) => match self.context.builtins.loaded() {
                Some(kernels) if !copy.is_linear() && builtin::suits(copy) => driver.launch(
                    self.stream,
                    &parameters.builtin.copy(kernels.copy, copy),
                    &[],
                ),
                _ => memory::copy(driver, self.stream, copy),
            },
            Work::Fill(fill) if builtin::is_memset(fill) => driver.fill(
                self.stream,
                fill.destination.address,
                fill.pattern,
                fill.size,
            ),
            Work::Fill(fill) => match self.context.load_builtins(driver) {
                Some(kernels) => driver.launch(
                    self.stream,
                    &parameters.builtin.fill(kernels.fill, fill),
                    &[],
                ),
                None => memory::fill_without_a_kernel(driver, self.stream, fill),
            },
            Work::Prefetch { location, size } => {
                driver.prefetch(self.stream, location.address, *size, self.context.device)
            }
            Work::Wait(mark) => driver.wait_for_event(self.stream, mark.end),
            Work::Replay(recording) => recording.replay(driver, self.stream),
            Work::Image(work) => crate::image::copy(driver, self.stream, work),
        }
    }

    /// Runs the batch's next launches as one graph and gives 0, or gives how many to run one by one.
    fn launch_together(
        &self,
        driver: &D,
        batch: &mut Batch<Gpu<D>>,
        launcher: &mut Launcher,
    ) -> Result<usize> {
        launcher.ends_in_copy = false;
        let Launcher {
            parameters, graphs, ..
        } = launcher;
        let ahead = 0..batch.remaining().min(GraphCache::LONGEST);
        let mut steps = Vec::with_capacity(ahead.len());
        steps.extend(
            ahead.map_while(|ahead| {
                Step::new(batch.peek(ahead).ok()?, self.context.builtins.loaded())
            }),
        );
        let graph = match graphs.choose(driver, &steps, parameters) {
            Ok(graph) => graph,
            Err(one_by_one) => return Ok(one_by_one.max(1)),
        };
        steps.truncate(graph.len());
        let mut wanting = steps.iter_mut().filter(|step| step.wants_mark);
        let marked = wanting.try_for_each(|step| {
            self.events
                .mark(driver, false)
                .map(|mark| step.mark = Some(mark))
        });
        let started =
            has_started(marked.and_then(|()| graph.run(driver, self.stream, &steps, parameters)));
        if !matches!(started, Ok(true)) {
            let count = steps.len();
            steps
                .into_iter()
                .filter_map(|step| step.mark)
                .for_each(|mark| self.events.take_back(mark));
            return started.map(|_| count);
        }
        let last_mark = steps.pop().and_then(|last| last.mark);
        steps.into_iter().for_each(|step| batch.accept(step.mark));
        batch.accept(last_mark.map_or(Ok(None), |mark| self.finish_mark(driver, mark, true))?);
        Ok(0)
    }

    pub fn wait_for(&self, mark: &Mark, timeout: Option<std::time::Duration>) -> Result<bool> {
        let driver = &*self.context.enter()?;
        mark.wait(driver, timeout, || {
            match driver.has_fragile_events() && self.is_captured(driver)? {
                true if timeout.is_none() => Err(being_captured()),
                is_captured => Ok(!is_captured),
            }
        })
    }

    /// Waits for all that is on the stream.
    pub fn synchronize(&self) -> Result<()> {
        let driver = &*self.context.enter()?;
        if self.is_captured(driver)? {
            return Err(being_captured());
        }
        let ours_alone = !self.shared.load(Relaxed) && !self.context.may_print.load(Relaxed);
        if ours_alone && self.last_submitted_at.load(Relaxed) + FRESH > monotonic_ns() {
            let mut signal = lock(&self.signal);
            if signal.is_none() && self.waits.fetch_add(1, Relaxed) == WAITS_BEFORE_SIGNAL {
                *signal = self.context.signals.take(driver);
            }
            let promise = signal
                .as_mut()
                .and_then(|signal| signal.ask(driver, self.stream).ok());
            drop(signal);
            if promise.is_some_and(|promise| promise.is_kept_soon()) {
                return Ok(());
            }
        }
        driver.synchronize_stream(self.stream)
    }
}

impl<D: Driver> Drop for Queue<D> {
    fn drop(&mut self) {
        self.context.clean_up(|driver| {
            lock(&self.launcher).graphs.discard(driver, |_| true);
            self.events.destroy(driver);
            if self.owns_stream {
                driver.destroy_stream(self.stream);
            }
        });
        lock(&self.signal)
            .take()
            .into_iter()
            .for_each(|signal| self.context.signals.take_back(signal));
    }
}
