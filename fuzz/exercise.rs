//! What the fuzz targets do with an input. The seeded mutation test runs the same functions.
//!
//! Errors are expected; a panic, a hang or a large allocation is a finding.

use pi_program::bundle::Bundle;
use pi_program::bundle::sections::{self, Section};
use pi_program::pack::{Element, Member, Number, PackType, ParameterTypes};
use pi_program::translate::Target;
use pi_program::{ConstantValues, Module, link, native};

/// Takes a module through every pass. Returns whether it could be read.
pub fn module(bytes: &[u8]) -> bool {
    let Ok(module) = Module::parse(bytes) else {
        return false;
    };
    let written = module.to_bytes();
    let again = Module::parse(&written).expect("a module that was read can be read again");
    assert_eq!(again.instructions(), module.instructions());

    let constants = module.constants().unwrap_or_default();
    let values: ConstantValues = constants.iter().map(|it| (it.id, it.default / 2)).collect();
    if let Ok(specialized) = module.specialize(&values) {
        let _ = specialized.reflect();
        let _ = specialized.check_references();
        let _ = specialized.check_imports();
        let _ = specialized.with_variable_accessor();
        let _ = specialized.to_source(Target::Host);
    }
    if let Ok(shaders) = module.shaders(&values) {
        let _ = shaders.isolate(&shaders.entries[0]);
    }
    place_packs(&module);
    let _ = link(&[&module]);
    let _ = link(&[&module, &module]);
    true
}

/// Tries a pack of arrays, vectors, a matrix and a pointer on the first parameters of each kernel.
fn place_packs(module: &Module) {
    let numbers = |number, rows, columns| Element::Numbers {
        number,
        rows,
        columns,
    };
    let pack = |members: Vec<(&str, Element, Option<u32>)>| {
        let member = |(name, element, count): (&str, _, _)| Member {
            name: name.into(),
            element,
            count,
        };
        PackType::new(members.into_iter().map(member).collect()).expect("it is well formed")
    };
    let (float, word) = (Number::Float { bytes: 4 }, Number::Unsigned { bytes: 4 });
    let light = pack(vec![
        ("direction", numbers(float, 3, 1), None),
        ("count", numbers(word, 1, 1), None),
    ]);
    let scene = pack(vec![
        ("scale", numbers(float, 1, 1), None),
        ("light", Element::Pack(light.into()), None),
        ("turn", numbers(float, 3, 2), None),
        ("weights", numbers(word, 1, 1), Some(5)),
        ("big", numbers(Number::Signed { bytes: 8 }, 1, 1), None),
        ("table", Element::Pointer, None),
    ]);
    let (Ok(types), Ok(entries)) = (ParameterTypes::of(module), module.entry_points()) else {
        return;
    };
    for (entry, index) in entries.iter().flat_map(|it| [(it, 0), (it, 1)]) {
        if let Ok(placement) = types.place(&entry.name, index, &scene) {
            let tight = vec![0; scene.tight_bytes()];
            placement.write(&tight, &mut vec![0; placement.bytes()]);
        }
    }
}

/// Checks a native binary or a bundle. Returns whether it was accepted as something.
pub fn container(bytes: &[u8]) -> bool {
    let _ = native::nvidia_architectures(bytes);
    native::required_group_sizes(bytes);
    native::early_start::rewrite(bytes, "sm_90");
    // A fuzzer cannot forge the checksum, so the input also goes inside a sound bundle.
    let wrapped = sections::write(&[Section {
        tag: *b"IMAG",
        content: bytes,
    }]);
    let is_image = Bundle::parse(&wrapped).is_ok_and(|bundle| {
        let _ = bundle.image_for("sm_90");
        let written = bundle.to_bytes().expect("it was within the limits");
        Bundle::parse(&written).expect("a bundle that was written can be read");
        true
    });
    native::check(bytes).is_ok() || is_image
}

/// Does what the `hip` plugin does with a binary. Returns whether it was accepted.
pub fn code_object(bytes: &[u8]) -> bool {
    use native::amd::{CodeObject, select, with_locals_by_value};
    let Ok(code) = select(bytes, "gfx90a:sramecc+:xnack-") else {
        return false;
    };
    let Ok(before) = CodeObject::parse(&code) else {
        return false;
    };
    // Notes that overlap the file's tables spoil them when they are rewritten.
    if let Ok(after) = with_locals_by_value(&code).and_then(|it| CodeObject::parse(&it)) {
        assert_eq!(after.kernels.len(), before.kernels.len());
    }
    true
}
