//! A quick, seeded run of the fuzz targets' bodies over damaged real inputs.

#[path = "../../../fuzz/exercise.rs"]
mod exercise;

use crate::tools::{assemble, opencl_c};
use crate::{amd, bundles, linking, native, specialization};

/// Damages a few words, mostly to small numbers, which is what ids, counts and offsets are.
fn mutate(original: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        let words = bytes.len() / 4;
        let (at, from) = (random.usize(1..words) * 4, random.usize(..words) * 4);
        match random.u8(..5) {
            0 => bytes.copy_within(from..from + 4, at),
            1 => bytes[at..at + 4].fill(0xff),
            2 => bytes[at + random.usize(..4)] ^= 1 << random.u8(..8),
            _ => bytes[at] = random.u8(..64),
        }
    }
    bytes
}

/// How many of the damaged inputs `target` still accepted.
fn survivors(seeds: &[Vec<u8>], rounds: usize, target: fn(&[u8]) -> bool) -> usize {
    let mut random = fastrand::Rng::with_seed(4);
    let inputs = seeds.iter().cycle().take(rounds);
    inputs
        .filter(|seed| target(&mutate(seed, &mut random)))
        .count()
}

#[test]
fn damaged_modules_never_panic() {
    let sources = [linking::CALLER, linking::LIBRARY].map(opencl_c);
    let linked = pi_program::link(&[&sources[0], &sources[1]]).unwrap();
    let seeds = [
        linked.to_bytes(),
        assemble(specialization::SIZED_BY_EXPRESSION),
    ];
    let accepted = survivors(&seeds, 3000, exercise::module);
    assert!((300..3000).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn damaged_shaders_never_panic() {
    let kit = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../tests/conformance/kernels/shaders"
    );
    let seeds = ["packs", "layouts", "ordered", "sized"]
        .map(|name| std::fs::read(format!("{kit}/{name}.spv")).unwrap());
    let accepted = survivors(&seeds, 600, exercise::module);
    assert!((60..600).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn damaged_containers_never_panic() {
    let image = pi_program::bundle::sections::read(bundles::VERSION_1).unwrap()[1];
    let seeds = [
        native::fatbin(),
        native::code_object(),
        image.content.to_vec(),
    ];
    let accepted = survivors(&seeds, 10_000, exercise::container);
    assert!(
        (1000..10_000).contains(&accepted),
        "{accepted} were accepted"
    );
}

#[test]
fn damaged_ptx_never_panics() {
    let text = r#".version 7.0 .target sm_80 .file 1 "a.cu" /* { */ .entry later();
        .entry k(.param .u64 p) .reqntid 8, 2 { { ld.global.u32 %r1, [%rd1]; } ret; } // end"#;
    let accepted = survivors(&[text.into()], 10_000, exercise::container);
    assert!(
        (1000..10_000).contains(&accepted),
        "{accepted} were accepted"
    );
}

#[test]
fn damaged_code_objects_never_panic() {
    let code = amd::code_object();
    let bundle = amd::offload_bundle(&[("gfx90a", &code)]);
    let packed = [false, true].map(|zstd| amd::compressed(&bundle, 2, zstd));
    let accepted = survivors(&[code, bundle], 4000, exercise::code_object);
    assert!((1000..4000).contains(&accepted), "{accepted} were accepted");
    assert!(survivors(&packed, 400, exercise::code_object) < 200);
}
