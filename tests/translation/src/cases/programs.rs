//! Whole kernels from `kernels/`. Each `PUT(...)` in one is a column, and the reference device
//! runs it with `REFERENCE` defined if it has that word.

use crate::agreement::{Case, Column, Tolerance};
use crate::tools::opencl_c;

const PROGRAMS: [(&str, &str); 5] = [
    ("memory", include_str!("../../kernels/memory.cl")),
    ("control", include_str!("../../kernels/control.cl")),
    ("barriers", include_str!("../../kernels/barriers.cl")),
    ("tangles", include_str!("../../kernels/tangles.cl")),
    ("atomics", include_str!("../../kernels/atomics.cl")),
];

/// Three sub-groups of 32, of which the last is half full.
pub const GROUP_SIZE: usize = 80;

pub fn case(name: &str, source: &str, level: &str) -> Result<Case, String> {
    let head = include_str!("../../kernels/program.h");
    let compile = |definitions: &str| opencl_c(&format!("{definitions}{head}{source}"), level);
    let items = 4 * GROUP_SIZE;
    let mut random = fastrand::Rng::with_seed(1);
    let lines = source.lines().filter(|line| line.contains("PUT("));
    Ok(Case {
        name: format!("{name} {level}"),
        module: compile("")?,
        twin: source
            .contains("REFERENCE")
            .then(|| compile("#define REFERENCE\n"))
            .transpose()?,
        items,
        group_size: Some(GROUP_SIZE),
        inputs: (0..4 * items).map(|_| random.u64(..)).collect(),
        columns: lines
            .map(|line| Column {
                label: line.trim().into(),
                tolerance: Tolerance::Exact,
            })
            .collect(),
    })
}

pub fn cases() -> impl Iterator<Item = Case> {
    let builds = PROGRAMS
        .into_iter()
        .flat_map(|program| [(program, "-O0"), (program, "-O2")]);
    builds.map(|((name, source), level)| {
        case(name, source, level).unwrap_or_else(|error| panic!("{name}: {error}"))
    })
}
