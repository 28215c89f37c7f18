//! Queue rule 9: host memory is read or written at the command's place in the queue.

use super::*;

pub const CASES: &[Case] = &[
    case!(relayed_through_the_host),
    case!(written_while_parked),
    case!(written_while_the_device_is_busy).needs(GATES),
    case!(written_by_a_kernel).needs(PI_CAPABILITY_HOST_POINTERS),
    case!(many_small_downloads),
    case!(small_downloads_beside_a_busy_device).needs(GATES),
    case!(consumed_at_once),
    case!(consumed_without_draining).needs(GATES),
];

/// Drivers treat small and large copies differently.
const SIZES: [usize; 2] = [64, 3 << 20];

fn each_kind_and_size(rig: &Rig, check: impl Fn(Kind, usize) -> Outcome) -> Outcome {
    rig.for_each_kind(|kind| {
        SIZES
            .into_iter()
            .try_for_each(|size| during(size, || check(kind, size)))
    })
}

/// An upload reads what the download before it wrote, and not what the one after it will.
fn relayed_through_the_host(rig: &Rig) -> Outcome {
    each_kind_and_size(rig, |kind, size| {
        let (first, second, host) = (noise(1, size), noise(2, size), Lent::new(vec![0; size]));
        let blocks = [
            rig.block(kind, &first)?,
            rig.block(kind, &second)?,
            rig.empty_block(kind, size)?,
        ];
        rig.delay(&rig.queue)?;
        host.download(&rig.queue, &blocks[0])?;
        host.upload(&rig.queue, &blocks[2])?;
        host.download(&rig.queue, &blocks[1])?;
        blocks[2].expect(&rig.queue, &first)?;
        same("the second download", &host.take(), &second)
    })
}

/// An upload and a download wait behind `hold`. Until its result is called, the host may still
/// change the source, and the target must stay as it is.
fn check_held<Release: FnOnce() -> Outcome>(
    rig: &Rig,
    hold: impl Fn() -> Outcome<Release>,
) -> Outcome {
    each_kind_and_size(rig, |kind, size| {
        let (late, block) = (noise(1, size), rig.block(kind, &noise(2, size))?);
        let (source, target) = (Lent::new(noise(3, size)), Lent::new(vec![0; 64]));
        let release = hold()?;
        source.upload(&rig.queue, &block)?;
        target.download(&rig.queue, &block)?;
        rig.queue.flush()?;
        linger();
        source.overwrite(&late);
        same(
            "the target, before the download's turn",
            &target.peek(),
            &[0; 64],
        )?;
        release()?;
        block.expect(&rig.queue, &late)?;
        source.take();
        same("the download", &target.take(), &late[..64])
    })
}

fn park(rig: &Rig) -> Outcome<impl FnOnce() -> Outcome> {
    let start = rig.context.user_event()?;
    rig.queue.after(&start).marker()?;
    Ok(move || Ok(start.set_status(PI_EVENT_COMPLETE)?))
}

fn occupy(rig: &Rig) -> Outcome<impl FnOnce() -> Outcome> {
    let gate = rig.gate(&rig.queue)?;
    Ok(move || gate.open("a copy that was asked not to block"))
}

fn written_while_parked(rig: &Rig) -> Outcome {
    check_held(rig, || park(rig))
}

fn written_while_the_device_is_busy(rig: &Rig) -> Outcome {
    check_held(rig, || occupy(rig))
}

fn written_by_a_kernel(rig: &Rig) -> Outcome {
    rig.for_each_kind(|kind| {
        let (mut chain, block) = (rig.chain(Kind::Host)?, rig.empty_block(kind, 4 * LANES)?);
        let source = std::ptr::slice_from_raw_parts(chain.block.at(0).cast(), 4 * LANES);
        rig.delay(&rig.queue)?;
        chain.step(&rig.queue)?;
        // SAFETY: the source is an allocation, which pi keeps until the copy has ended.
        unsafe { block.upload(&rig.queue, PI_FALSE, 0, source) }?;
        let expected = chain.expected;
        chain.step(&rig.queue)?;
        block.expect(&rig.queue, &expected)
    })
}

/// More than it takes for pi to start staging small downloads.
const MANY: usize = 150;

/// Each follows a launch, quick or slow, and a later upload must find what it wrote.
fn many_small_downloads(rig: &Rig) -> Outcome {
    let any_order = rig
        .context
        .queue(PI_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
    rig.for_each_kind(|kind| {
        let (mut chain, relay) = (rig.chain(kind)?, rig.empty_block(kind, 4 * LANES)?);
        for round in 0..MANY {
            let queue = if round % 4 == 3 {
                &any_order
            } else {
                &rig.queue
            };
            if round > MANY - 5 {
                rig.delay(queue)?;
            }
            let launched = chain.step(&queue.tracked())?;
            let (host, expected) = (Lent::new(vec![0; 4 * LANES]), chain.expected);
            let read = host.download(&queue.after(&launched).tracked(), &chain.block)?;
            let relayed = host.upload(&queue.after(&read).tracked(), &relay)?;
            chain.step(&queue.after(&relayed))?;
            read.wait()?;
            during(round, || {
                same("the download", &host.peek(), bytemuck::bytes_of(&expected))
            })?;
            queue.finish()?;
            host.take();
            during(round, || relay.expect(queue, &expected))?;
        }
        Ok(())
    })
}

/// Neither getting the memory to stage them nor using it waits for a kernel that the host holds.
fn small_downloads_beside_a_busy_device(rig: &Rig) -> Outcome {
    let other = rig.sibling()?;
    let (bytes, free) = (noise(1, 1000), other.context.queue(0)?);
    let block = other.block(Kind::Buffer, &bytes)?;
    let gate = other.gate(&other.queue)?;
    (0..MANY).try_for_each(|_| block.expect(&free, &bytes))?;
    let target = Lent::new(vec![0; bytes.len()]);
    let read = target.download(&other.queue.tracked(), &block)?;
    linger();
    ensure!(
        read.status()? > PI_EVENT_COMPLETE,
        "a download overtook a kernel"
    );
    same("the target, before its turn", &target.peek(), &[0; 1000])?;
    gate.open("a small download")?;
    // With no call that could finish the download.
    other.eventually("the download to arrive", || Ok(target.peek() == bytes))?;
    read.wait()?;
    same("the download", &target.take(), &bytes)
}

/// Uploads behind `hold` return at once, and their source is free for the next.
fn check_consumed<Release: FnOnce() -> Outcome>(
    rig: &Rig,
    hold: impl Fn() -> Outcome<Release>,
) -> Outcome {
    each_kind_and_size(rig, |kind, size| {
        let (expected, block, mut source) = (
            noise(1, 3 * size),
            rig.empty_block(kind, 3 * size)?,
            vec![0; size],
        );
        let release = hold()?;
        for (index, part) in expected.chunks(size).enumerate() {
            source.copy_from_slice(part);
            block.write(&rig.queue, index * size, &source)?;
        }
        source.fill(0);
        release()?;
        block.expect(&rig.queue, &expected)
    })
}

fn consumed_at_once(rig: &Rig) -> Outcome {
    check_consumed(rig, || park(rig))
}

fn consumed_without_draining(rig: &Rig) -> Outcome {
    check_consumed(rig, || occupy(rig))
}
