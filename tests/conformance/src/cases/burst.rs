//! Long runs of launches, which a plugin gets in batches. Batching must be invisible.

use super::{
    spirv::{SPIRV, built, module},
    *,
};
use fastrand::Rng;

pub const CASES: &[Case] = &[
    case!(every_length),
    case!(cycles),
    case!(random_kernels_and_ranges),
    case!(repeated_with_new_memory),
    case!(chained_events),
    case!(held_events),
    case!(mixed_with_copies),
    case!(changing_local_memory).only(Claim::LocalMemory),
    case!(kernels_replaced),
    case!(ping_pong),
    case!(writes_reach_every_group).needs(SPIRV),
    case!(old_and_new_ptx).only(Claim::Cuda),
];

/// Runs `enqueue` twice: as it comes, and parked, which makes full batches however slow the host is.
fn eager_and_parked(rig: &Rig, enqueue: impl Fn(&mut Chain) -> Outcome) -> Outcome {
    let mut chain = rig.chain(Kind::Buffer)?;
    during("eager", || {
        enqueue(&mut chain).and_then(|()| chain.verify(&rig.queue))
    })?;
    let start = rig.context.user_event()?;
    rig.queue.after(&start).marker()?;
    during("parked", || {
        enqueue(&mut chain)?;
        start.set_status(PI_EVENT_COMPLETE)?;
        chain.verify(&rig.queue)
    })
}

fn every_length(rig: &Rig) -> Outcome {
    for count in (1..=rig.scaled(70).min(300)).chain([127, 128, 129, 257, 1025]) {
        during(count, || {
            eager_and_parked(rig, |chain| Ok(chain.burst(&rig.queue, count)?))
        })?;
    }
    Ok(())
}

fn cycles(rig: &Rig) -> Outcome {
    for cycle in [&[0][..], &[0, 1, 2], &[2, 0, 1, 0], &[0, 1, 2, 2, 1, 0, 1]] {
        during(cycle, || {
            eager_and_parked(rig, |chain| {
                for &mixer in cycle.iter().cycle().take(rig.scaled(2500).min(100_000)) {
                    let step = Step {
                        mixer,
                        ..chain.next_step()
                    };
                    chain.take(&rig.queue, step)?;
                }
                Ok(())
            })
        })?;
    }
    Ok(())
}

pub fn random_step(random: &mut Rng) -> Step {
    Step {
        mixer: random.usize(0..3),
        value: random.u64(..),
        items: random.usize(1..=LANES),
    }
}

fn random_kernels_and_ranges(rig: &Rig) -> Outcome {
    eager_and_parked(rig, |chain| {
        let mut random = Rng::with_seed(rig.setup.seed);
        Ok((0..rig.scaled(5000).min(100_000))
            .try_for_each(|_| chain.take(&rig.queue, random_step(&mut random)))?)
    })
}

/// The same kernels and values each time, so that only the addresses tell one batch from the last.
fn repeated_with_new_memory(rig: &Rig) -> Outcome {
    let mut earlier = Vec::new();
    for kind in rig.kinds().into_iter().cycle().take(12) {
        let (mut chain, start) = (rig.chain(kind)?, rig.context.user_event()?);
        rig.queue.after(&start).marker()?;
        chain.burst(&rig.queue, 66)?;
        start.set_status(PI_EVENT_COMPLETE)?;
        earlier.push(chain);
    }
    earlier
        .iter()
        .try_for_each(|chain| chain.verify(&rig.queue))
}

fn chained_events(rig: &Rig) -> Outcome {
    eager_and_parked(rig, |chain| {
        let mut last = chain.step(&rig.queue.tracked())?;
        for _ in 0..rig.scaled(2000).min(100_000) {
            last = chain.step(&rig.queue.after(&last).tracked())?;
        }
        Ok(())
    })
}

/// Holds some of a burst's events. Each must end in turn, with at least its own launch done.
fn held_events(rig: &Rig) -> Outcome {
    let (kernel, watcher) = (rig.program.kernel("visit")?, rig.context.queue(0)?);
    for (every, parked) in [(1, false), (1, true), (7, true), (64, true), (100, false)] {
        let (count, start) = (rig.block(Kind::Buffer, &[0u32])?, rig.context.user_event()?);
        let one = Argument::value(&1u32);
        let arguments = [count.argument(), one, one, one];
        let (launch, mut events) = (Launch::new(&kernel, [1], &arguments), Vec::new());
        if parked {
            rig.queue.after(&start).marker()?;
        }
        for number in 1..=700u32 {
            if number % 250 == 0 {
                rig.delay(&rig.queue)?;
            }
            match number % every {
                0 => events.push((number, run(&rig.queue.tracked(), launch)?)),
                _ => run(&rig.queue, launch)?,
            }
        }
        start.set_status(PI_EVENT_COMPLETE)?;
        for (number, event) in events.iter().step_by(events.len().div_ceil(25)) {
            event.wait()?;
            let done = count.read::<u32>(&watcher, 0, 1)?[0];
            ensure!(
                done >= *number,
                "the event of launch {number} ended after only {done} launches"
            );
        }
        count.expect(&rig.queue, &[700u32])?;
        for (number, event) in &events {
            equal(
                &format!("the status of launch {number}"),
                event.status()?,
                PI_EVENT_COMPLETE,
            )?;
        }
    }
    Ok(())
}

fn mixed_with_copies(rig: &Rig) -> Outcome {
    eager_and_parked(rig, |chain| {
        for round in 0..rig.scaled(60).min(1000) {
            chain.burst(&rig.queue, round % 30 * 3)?;
            Block::copy(&rig.queue, (&chain.block, 0), (&chain.block, 4), 4)?;
            chain.expected[1] = chain.expected[0];
            chain.burst(&rig.queue, round % 5)?;
            chain.fold(&rig.queue)?;
            chain.block.fill(&rig.queue, 0, 4, &[round as u8])?;
            chain.expected[0] = u32::from_ne_bytes([round as u8; 4]);
        }
        Ok(())
    })
}

fn changing_local_memory(rig: &Rig) -> Outcome {
    let (kernel, start) = (rig.program.kernel("scratch")?, rig.context.user_event()?);
    let most = rig
        .device
        .info::<usize>(PI_DEVICE_INFO_LOCAL_MEM_SIZE)?
        .min(100 << 10)
        - 512;
    let (mut random, mut results) = (Rng::with_seed(rig.setup.seed), Vec::new());
    rig.queue.after(&start).marker()?;
    for _ in 0..200 {
        let (out, words) = (
            rig.empty_block(Kind::Buffer, 64)?,
            random.usize(4..most / 4) as u32,
        );
        let arguments = [
            out.argument(),
            Argument::local(4),
            Argument::local(4 * words as usize),
            Argument::value(&words),
        ];
        run(
            &rig.queue,
            Launch::new(&kernel, [16], &arguments).local([16]),
        )?;
        results.push((out, words));
    }
    start.set_status(PI_EVENT_COMPLETE)?;
    results
        .iter()
        .try_for_each(|(out, words)| out.expect(&rig.queue, &[(1 << 20) + words - 1]))
}

/// A new kernel may get the handle of one that has gone, which a kept batch must not confuse.
fn kernels_replaced(rig: &Rig) -> Outcome {
    let mut chain = rig.chain(Kind::Buffer)?;
    for round in 0..4 {
        let (mixer, start) = (round % 2, rig.context.user_event()?);
        let kernel = rig
            .setup
            .kernels
            .build(&rig.context, "core")?
            .kernel(["mix_a", "mix_b"][mixer])?;
        let value = 7u64.to_le_bytes();
        let arguments = [
            chain.block.argument(),
            Argument::bytes(&value[..4 << mixer]),
        ];
        rig.queue.after(&start).marker()?;
        for _ in 0..130 {
            run(
                &rig.queue,
                Launch::new(&kernel, [LANES], &arguments).local([1]),
            )?;
            Step {
                mixer,
                value: 7,
                items: LANES,
            }
            .apply(&mut chain.expected);
        }
        start.set_status(PI_EVENT_COMPLETE)?;
        chain.verify(&rig.queue)?;
    }
    Ok(())
}

/// Two queues take turns on one block, each waiting for an event inside the other's burst.
fn ping_pong(rig: &Rig) -> Outcome {
    let (queues, mut chain) = (
        [rig.queue.clone(), rig.context.queue(0)?],
        rig.chain(Kind::Buffer)?,
    );
    let mut asides = [rig.chain(Kind::Buffer)?, rig.chain(Kind::Buffer)?];
    let mut last = rig.delay(&queues[1].tracked())?;
    for round in 0..rig.scaled(100) {
        let queue = &queues[round % 2];
        chain.step(&queue.after(&last))?;
        chain.burst(queue, round % 40)?;
        last = chain.step(&queue.tracked())?;
        asides[round % 2].burst(queue, round % 7)?;
    }
    last.wait()?;
    chain.verify_ended()?;
    asides
        .iter()
        .zip(&queues)
        .try_for_each(|(aside, queue)| aside.verify(queue))
}

/// Two blocks take turns as the source, so a cache that outlived a launch would give old words.
fn writes_reach_every_group(rig: &Rig) -> Outcome {
    let kernel = built(rig, module!("scatter"))?.kernel("scatter")?;
    let large = if rig.facts()?.gpu { 1 << 16 } else { 1 << 10 };
    for items in [
        256,
        rig.scaled(large).next_power_of_two().clamp(256, 1 << 20),
    ] {
        let mut expected = Vec::from_iter(0..items as u32);
        let block = || rig.block(Kind::Buffer, &expected);
        let (blocks, start) = ([block()?, block()?], rig.context.user_event()?);
        rig.queue.after(&start).marker()?;
        let launches = rig.scaled(1000).clamp(300, 10_000);
        for number in 0..launches {
            let (from, to) = (&blocks[number % 2], &blocks[(number + 1) % 2]);
            let stride = 2 * number as u32 + 67;
            let arguments = [to.argument(), from.argument(), Argument::value(&stride)];
            run(
                &rig.queue,
                Launch::new(&kernel, [items], &arguments).local([32]),
            )?;
            let word = |item: usize| {
                let far = expected[item * stride as usize % items].wrapping_mul(33);
                far.wrapping_add(expected[item]).wrapping_add(stride)
            };
            expected = (0..items).map(word).collect();
        }
        start.set_status(PI_EVENT_COMPLETE)?;
        during(items, || blocks[launches % 2].expect(&rig.queue, &expected))?;
    }
    Ok(())
}

/// Only PTX for `sm_70` or later can start early, so the two kinds must not share a graph.
fn old_and_new_ptx(rig: &Rig) -> Outcome {
    let old = include_str!("../../kernels/core.ptx");
    let architecture: String = rig.device.info(PI_EXT_DEVICE_INFO_ARCHITECTURE)?;
    let number = architecture
        .trim_start_matches("sm_")
        .parse()
        .unwrap_or(0u32);
    let new = old.replace("sm_60", if number < 70 { "sm_60" } else { "sm_70" });
    let load = |text: &str| -> Outcome<_> {
        let program = rig.context.program_from_binary(text.as_bytes())?;
        program.build("")?;
        Ok(program.kernel("mix_a")?)
    };
    let kernels = [load(&new)?, load(old)?];
    eager_and_parked(rig, |chain| {
        for (count, old_every) in [(1200, usize::MAX), (300, 50), (300, 1), (300, usize::MAX)] {
            for number in 1..=count {
                let step = Step {
                    mixer: 0,
                    ..chain.next_step()
                };
                let value = step.value as u32;
                let arguments = [chain.block.argument(), Argument::value(&value)];
                let kernel = &kernels[usize::from(number % old_every == 0)];
                run(
                    &rig.queue,
                    Launch::new(kernel, [LANES], &arguments).local([1]),
                )?;
                step.apply(&mut chain.expected);
            }
        }
        Ok(())
    })
}
