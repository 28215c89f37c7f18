//! Streams and bursts of launches: direct, replayed, and mixed with copies and fills.

use crate::bench::{
    lane::{Block, Lane},
    measure::Timer,
    script::{self, State, Step},
};
use anyhow::{Result, ensure};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq)]
pub struct Launches {
    pub kernels: Kernels,
    pub count: usize,
    /// Launches between waits, which is what is timed; with none, each launch is.
    pub burst: Option<usize>,
    pub host_work: Duration,
    pub events: Events,
    pub threads: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kernels {
    Cycle(usize),
    Random,
    /// Each takes this many microseconds.
    Spin(u32),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Events {
    None,
    Chained,
    Held,
}

/// How many rounds of the `spin` kernel take a microsecond.
pub fn calibrate(lane: &mut dyn Lane) -> Result<f64> {
    const LONGEST_ROW_US: f64 = 10_000.0;
    lane.with_blocks([size_of::<State>()], |lane, [state]| {
        let mut rounds = 1 << 10;
        loop {
            let steps = script::spins(rounds, 3, 0);
            let mut shortest = Duration::MAX;
            lane.write(state, &script::initial_state())?;
            for step in &steps {
                let began = Instant::now();
                lane.launch(&step.call(&state))?;
                lane.finish()?;
                shortest = shortest.min(began.elapsed());
            }
            // Lavapipe ends any loop after 65,535 turns, so there the long kernels are shorter.
            if script::check(lane, state, &script::final_state(&steps)).is_err() {
                return Ok(f64::from(rounds / 2) / LONGEST_ROW_US);
            }
            if rounds == 1 << 30 || shortest >= Duration::from_millis(20) {
                return Ok(f64::from(rounds) / (shortest.as_secs_f64() * 1e6));
            }
            rounds *= 2;
        }
    })
}

impl Launches {
    pub fn run(&self, timer: &mut Timer) -> Result<()> {
        let per_unit = self.burst.unwrap_or(1);
        let count = timer.count(self.count).next_multiple_of(per_unit);
        let mut lanes = Vec::new();
        for _ in 0..self.threads {
            let mut lane = timer.way.lane()?;
            let state = lane.allocate(size_of::<State>(), false)?;
            lanes.push((lane, (state, Vec::new())));
        }
        for run in timer.seeds() {
            for ((lane, (state, steps)), seed) in lanes.iter_mut().zip(run * self.threads as u64..)
            {
                lane.write(*state, &script::initial_state())?;
                *steps = match self.kernels {
                    Kernels::Cycle(period) => script::cycle(period, count, seed),
                    Kernels::Random => script::random(count, seed),
                    Kernels::Spin(us) => script::spins(
                        (f64::from(us) * timer.settings.rounds_per_us) as u32,
                        count,
                        seed,
                    ),
                };
            }
            timer.time_together(
                self.threads * count / per_unit,
                &mut lanes,
                |lane, (state, steps)| self.play(lane, state, steps),
            )?;
            for (lane, (state, steps)) in &mut lanes {
                script::check(&mut **lane, *state, &script::final_state(&*steps))?;
            }
        }
        lanes
            .iter_mut()
            .try_for_each(|(lane, (state, _))| lane.free(*state))
    }

    fn play(&self, lane: &mut dyn Lane, state: &Block, steps: &[Step]) -> Result<()> {
        for burst in steps.chunks(self.burst.unwrap_or(steps.len())) {
            for step in burst {
                match self.events {
                    Events::None => lane.launch(&step.call(state))?,
                    events => {
                        lane.launch_with_event(&step.call(state), events == Events::Chained)?
                    }
                }
            }
            if !self.host_work.is_zero() {
                let began = Instant::now();
                while began.elapsed() < self.host_work {}
            }
            lane.finish()?;
        }
        Ok(())
    }
}

/// Replays of 100 kernels, timed by the kernel. If `updated`, each replay has all new values.
pub fn replays(lane: &mut dyn Lane, timer: &mut Timer, updated: bool) -> Result<()> {
    const LENGTH: usize = 100;
    let replays = timer.count(200);
    lane.with_blocks([size_of::<State>()], |lane, [state]| {
        let recorded = script::cycle(4, LENGTH, u64::MAX);
        lane.record(&Vec::from_iter(
            recorded.iter().map(|step| step.call(&state)),
        ))?;
        for seed in timer.seeds() {
            let steps = if updated {
                script::cycle(4, LENGTH * replays, seed)
            } else {
                recorded.repeat(replays)
            };
            lane.write(state, &script::initial_state())?;
            timer.time(steps.len(), || {
                for replay in steps.chunks(LENGTH) {
                    for (index, step) in replay.iter().enumerate().take_while(|_| updated) {
                        lane.update(index, &step.call(&state))?;
                    }
                    lane.replay()?;
                }
                lane.finish()
            })?;
            script::check(lane, state, &script::final_state(&steps))?;
        }
        Ok(())
    })
}

/// Rounds of a launch, a copy of 64 bytes, a launch and a fill of 16, timed by the command.
pub fn mixture(lane: &mut dyn Lane, timer: &mut Timer) -> Result<()> {
    // The copy saves the launches' words before the fill overwrites some, so each command counts.
    let saved_at = |round: usize| 32 + round % 14 * 16;
    lane.with_blocks([size_of::<State>()], |lane, [state]| {
        for seed in timer.seeds() {
            let (steps, mut expected) = (
                script::cycle(2, 2 * timer.count(5_000), seed),
                script::initial_state(),
            );
            lane.write(state, &expected)?;
            timer.time(2 * steps.len(), || {
                for (round, pair) in steps.chunks(2).enumerate() {
                    lane.launch(&pair[0].call(&state))?;
                    lane.copy((state, 4 * saved_at(round)), (state, 0), 64)?;
                    lane.launch(&pair[1].call(&state))?;
                    lane.fill((state, 0), &(round as u32).to_ne_bytes(), 16)?;
                }
                lane.finish()
            })?;
            for (round, pair) in steps.chunks(2).enumerate() {
                pair[0].apply(&mut expected);
                expected.copy_within(..16, saved_at(round));
                pair[1].apply(&mut expected);
                expected[..4].fill(round as u32);
            }
            script::check(lane, state, &expected)?;
        }
        Ok(())
    })
}

/// Rounds of a launch and a download of its 128 bytes to pageable memory.
pub fn results(lane: &mut dyn Lane, timer: &mut Timer, blocking: bool) -> Result<()> {
    lane.with_blocks([size_of::<State>()], |lane, [state]| {
        for seed in timer.seeds() {
            let steps = script::cycle(4, timer.count(2_000), seed);
            let (mut expected, mut seen) = (script::initial_state(), vec![[1u32; 32]; steps.len()]);
            lane.write(state, &expected)?;
            timer.time(steps.len(), || {
                for (step, words) in steps.iter().zip(&mut seen) {
                    lane.launch(&step.call(&state))?;
                    let bytes = bytemuck::bytes_of_mut(words);
                    match blocking {
                        true => lane.download(bytes, (state, 0))?,
                        false => lane.download_and_finish(bytes, state)?,
                    }
                }
                Ok(())
            })?;
            for (step, words) in steps.iter().zip(&seen) {
                step.apply(&mut expected);
                ensure!(expected.starts_with(words), "the result is wrong");
            }
        }
        Ok(())
    })
}
