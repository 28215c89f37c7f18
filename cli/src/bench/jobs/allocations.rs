//! Allocating and freeing.

use crate::bench::{
    lane::{Block, Call, Lane, MIX_IN},
    measure::Timer,
    script::{self, State},
};
use anyhow::{Result, ensure};

/// How many blocks are alive at a time.
const LIVE: usize = 128;

/// Replaces random blocks by new ones, whose sizes are spread evenly over the powers of two from
/// 64 B to 256 MiB. Timed by the pair of calls, without the last wait. If `ordered`, a kernel of
/// 100 µs follows each hundredth pair, so that work is always in flight.
pub fn churn(lane: &mut dyn Lane, timer: &mut Timer, ordered: bool) -> Result<()> {
    let count = timer.count(if ordered { 20_000 } else { 1_000 });
    let top = (timer.size(256 << 20).min(timer.settings.largest / 16) as f64).log2();
    let size =
        |random: &mut fastrand::Rng| 4 * ((6.0 + random.f64() * (top - 6.0)).exp2() as usize / 4);
    let spins = script::spins(
        (100.0 * timer.settings.rounds_per_us) as u32,
        if ordered { count.div_ceil(100) } else { 0 },
        0,
    );
    lane.with_blocks([size_of::<State>()], |lane, [state]| {
        let random = &mut fastrand::Rng::with_seed(0);
        let first = |bytes| Ok((lane.allocate(bytes, ordered)?, bytes));
        let mut live = (0..LIVE)
            .map(|_| size(random))
            .map(first)
            .collect::<Result<Vec<_>>>()?;
        for _ in timer.seeds() {
            let plan = Vec::from_iter((0..count).map(|_| (random.usize(..LIVE), size(random))));
            lane.write(state, &script::initial_state())?;
            timer.time(count, || {
                for (index, hundred) in plan.chunks(100).enumerate() {
                    spins
                        .get(index)
                        .map_or(Ok(()), |spin| lane.launch(&spin.call(&state)))?;
                    for &(slot, bytes) in hundred {
                        lane.free(live[slot].0)?;
                        live[slot] = (lane.allocate(bytes, ordered)?, bytes);
                    }
                }
                Ok(())
            })?;
            script::check(lane, state, &script::final_state(&spins))?;
        }
        timer.pool_ratio = lane.pool_ratio();
        expect_apart(lane, &live)?;
        live.into_iter().try_for_each(|(block, _)| lane.free(block))
    })
}

/// Fills each block with its number. Any overlap would reach one end of some block.
fn expect_apart(lane: &mut dyn Lane, blocks: &[(Block, usize)]) -> Result<()> {
    for (&(block, bytes), number) in blocks.iter().zip(0u32..) {
        lane.fill((block, 0), &number.to_ne_bytes(), bytes)?;
    }
    for (&(block, bytes), number) in blocks.iter().zip(0u32..) {
        for offset in [0, bytes - 4] {
            ensure!(
                lane.read::<u32>((block, offset), 1)? == [number],
                "two blocks overlap"
            );
        }
    }
    Ok(())
}

/// Allocates a block, uploads 64 bytes to it, launches a kernel that reads it, and frees it.
pub fn temporaries(lane: &mut dyn Lane, timer: &mut Timer, ordered: bool) -> Result<()> {
    lane.with_blocks([size_of::<State>()], |lane, [state]| {
        for seed in timer.seeds() {
            let (random, mut expected) =
                (&mut fastrand::Rng::with_seed(seed), script::initial_state());
            let inputs: Vec<[u32; 16]> = (0..timer.count(5_000))
                .map(|_| std::array::from_fn(|_| random.u32(..)))
                .collect();
            lane.write(state, &expected)?;
            timer.time(inputs.len(), || {
                for input in &inputs {
                    let block = lane.allocate(size_of_val(input), ordered)?;
                    lane.upload((block, 0), bytemuck::bytes_of(input), false)?;
                    lane.launch(&Call {
                        kernel: MIX_IN,
                        groups: 1,
                        local: 32,
                        blocks: &[state, block],
                        values: &[],
                    })?;
                    lane.free(block)?;
                }
                lane.finish()
            })?;
            for input in &inputs {
                for (word, addend) in expected[..32].iter_mut().zip(input.iter().cycle()) {
                    *word = word.wrapping_mul(33).wrapping_add(*addend);
                }
            }
            script::check(lane, state, &expected)?;
        }
        Ok(())
    })
}
