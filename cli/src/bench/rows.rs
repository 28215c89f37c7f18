//! The rows: what each does, what it is compared with, and how fast it should be.

use super::jobs::{Direction, Events, Host, Job, Kernels, Launches};
use std::time::Duration;

/// Where a row has no target of its own, pi should not be slower than the driver by more than noise.
pub const PARITY: f64 = 0.95;

/// Starts the names of the rows that mean something only on Vulkan.
pub const VULKAN: &str = "vulkan:";

pub struct Row {
    pub name: String,
    pub job: Job,
    /// What the driver does: mostly the same.
    pub baseline: Job,
    /// The least speed-up, on CUDA with several cores.
    pub target: f64,
}

const STREAM: Launches = Launches {
    kernels: Kernels::Cycle(4),
    count: 20_000,
    burst: None,
    host_work: Duration::ZERO,
    events: Events::None,
    threads: 1,
};

fn row(name: impl Into<String>, job: Job, target: f64) -> Row {
    Row {
        name: name.into(),
        job,
        baseline: job,
        target,
    }
}

fn launches() -> Vec<Row> {
    let of = |kernels, count| Launches {
        kernels,
        count,
        ..STREAM
    };
    let bursts = |burst, count| Launches {
        burst: Some(burst),
        count,
        ..STREAM
    };
    let with_host_work = Launches {
        kernels: Kernels::Spin(20),
        host_work: Duration::from_micros(100),
        ..bursts(5, 1_500)
    };
    let table = [
        ("cycle of 1", of(Kernels::Cycle(1), STREAM.count), 2.5),
        ("cycle of 3", of(Kernels::Cycle(3), STREAM.count), 2.5),
        ("cycle of 4", STREAM, 2.5),
        ("cycle of 7", of(Kernels::Cycle(7), STREAM.count), 2.5),
        (
            "random kernels and grids",
            of(Kernels::Random, STREAM.count),
            2.0,
        ),
        (
            "events, chained",
            Launches {
                events: Events::Chained,
                ..STREAM
            },
            2.5,
        ),
        (
            "events, all held",
            Launches {
                events: Events::Held,
                ..STREAM
            },
            2.0,
        ),
        (
            "eight threads",
            Launches {
                threads: 8,
                ..STREAM
            },
            4.0,
        ),
        ("one launch, wait", bursts(1, 2_000), 1.0),
        ("two launches, wait", bursts(2, 4_000), 1.0),
        ("burst of 20, wait", bursts(20, STREAM.count), 1.8),
        ("5 x 20 us, host work, wait", with_host_work, 1.0 / 1.05),
        ("kernels of 100 us", of(Kernels::Spin(100), 500), 1.0 / 1.02),
        (
            "kernels of 10 ms",
            of(Kernels::Spin(10_000), 10),
            1.0 / 1.02,
        ),
    ];
    table
        .map(|(name, launches, target)| {
            row(format!("launch: {name}"), Job::Launches(launches), target)
        })
        .into()
}

fn transfers() -> Vec<Row> {
    const SIZES: [(&str, usize); 7] = [
        ("4 B", 4),
        ("4 KiB", 4 << 10),
        ("100 kB", 100_000),
        ("1 MiB", 1 << 20),
        ("5 MB", 5_000_000),
        ("32 MiB", 32 << 20),
        ("256 MiB", 256 << 20),
    ];
    let mut rows = Vec::new();
    for (memory, host) in [("pageable", Host::Pageable), ("pinned", Host::Pinned)] {
        for (verb, direction) in [
            ("upload", Direction::Upload),
            ("download", Direction::Download),
        ] {
            let job = |host, bytes| Job::Transfers(direction, host, bytes);
            rows.extend(SIZES.map(|(size, bytes)| {
                row(format!("{memory}: {verb} {size}"), job(host, bytes), PARITY)
            }));
            if host == Host::Pageable {
                let baseline = job(Host::Pinned, 256 << 20);
                rows.push(Row {
                    baseline,
                    ..row(
                        format!("pageable: {verb} 256 MiB, to pinned"),
                        job(host, 256 << 20),
                        0.75,
                    )
                });
            }
        }
        rows.push(row(
            format!("huge: {memory} round trip of 4 GiB"),
            Job::Transfers(Direction::RoundTrip, host, 4 << 30),
            PARITY,
        ));
    }
    rows
}

pub fn all() -> Vec<Row> {
    let fill = |pattern| Row {
        baseline: Job::Fills { pattern: 4 },
        ..row(
            format!("fill: {pattern}-byte pattern, to 4-byte"),
            Job::Fills { pattern },
            0.8,
        )
    };
    let rectangle = |(width, pitch)| {
        row(
            format!("rectangle: {width} B rows, {pitch} apart"),
            Job::Rectangles { width, pitch },
            PARITY,
        )
    };
    let temporaries = |ordered| Job::Temporaries { ordered };
    let plain_solver = Job::Solver { recorded: false };
    let (from_a_buffer, events) = (Job::Packs { packed: false }, Events::Chained);
    let mut rows = launches();
    rows.extend([
        Row {
            baseline: Job::Launches(Launches { events, ..STREAM }),
            ..row(
                format!("{VULKAN} cycle of 4, to a submit each"),
                Job::Launches(STREAM),
                3.0,
            )
        },
        row("pack: a buffer in its place", from_a_buffer, 2.5),
        Row {
            baseline: from_a_buffer,
            ..row(
                "pack: 2 KiB unchanged, to a buffer",
                Job::Packs { packed: true },
                2.5,
            )
        },
        row(
            "replay: 100 kernels",
            Job::Replays { updated: false },
            1.0 / 1.05,
        ),
        row(
            "replay: every argument changed",
            Job::Replays { updated: true },
            1.0 / 1.05,
        ),
        row("mixed: launches, copies, fills", Job::Mixture, 2.0),
        row("mixed: launch, read", Job::Results { blocking: true }, 1.0),
        row(
            "mixed: launch, enqueued read, wait",
            Job::Results { blocking: false },
            1.0,
        ),
        row("solver: launches", plain_solver, 1.6),
        Row {
            baseline: plain_solver,
            ..row(
                "solver: command buffer, to launches",
                Job::Solver { recorded: true },
                1.9,
            )
        },
        row(
            "allocate: enqueued",
            Job::Allocations { ordered: true },
            5.0,
        ),
        row("allocate: plain", Job::Allocations { ordered: false }, 10.0),
        row("allocate: upload, launch, free", temporaries(true), 2.0),
        Row {
            baseline: temporaries(true),
            ..row(
                "allocate: upload, launch, release",
                temporaries(false),
                PARITY,
            )
        },
    ]);
    rows.extend(transfers());
    rows.extend([1, 2, 3, 8, 16, 17, 127, 128].map(fill));
    rows.extend([(1, 2), (12, 16), (100, 103), (1001, 1004), (4096, 8192)].map(rectangle));
    rows
}
