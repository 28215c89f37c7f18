//! The group sizes that NVIDIA kernels require, which the driver enforces but does not tell.

use std::collections::HashMap;

use object::LittleEndian as Le;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};

use super::{Format, identify, ptx};

/// In a cubin, a kernel's attributes are in the section with this before its name.
const INFO_SECTION: &[u8] = b".nv.info.";
/// An attribute in this format is followed by as many bytes as its last two say.
const FORMAT_SIZED: u8 = 4;
const ATTRIBUTE_REQUIRED_THREADS: u8 = 0x10;

/// The required size of each kernel that has one, by name, in PTX or a cubin. Which entry of a
/// fatbin counts is the driver's choice, so a fatbin gives none.
pub fn required_group_sizes(bytes: &[u8]) -> HashMap<Vec<u8>, [u32; 3]> {
    match identify(bytes) {
        Some(Format::Ptx) => in_ptx(bytes),
        Some(Format::Cubin) => in_cubin(bytes).unwrap_or_default(),
        _ => HashMap::new(),
    }
}

fn in_ptx(text: &[u8]) -> HashMap<Vec<u8>, [u32; 3]> {
    let (mut sizes, mut tokens) = (HashMap::new(), ptx::tokens(text).peekable());
    // A leading zero would mean another base.
    let decimal = |token: &[u8]| {
        str::from_utf8(token)
            .ok()
            .filter(|text| !text.starts_with('0'))?
            .parse()
            .ok()
    };
    let mut kernel = None;
    while let Some(token) = tokens.next() {
        match token {
            b".entry" => kernel = tokens.next(),
            b".reqntid" => {
                let mut sides = [tokens.next().and_then(decimal), Some(1), Some(1)];
                for side in &mut sides[1..] {
                    if tokens.next_if_eq(&&b","[..]).is_some() {
                        *side = tokens.next().and_then(decimal);
                    }
                }
                if let (Some(kernel), [Some(x), Some(y), Some(z)]) = (kernel.take(), sides) {
                    sizes.insert(kernel.to_vec(), [x, y, z]);
                }
            }
            _ => {}
        }
    }
    sizes
}

fn in_cubin(bytes: &[u8]) -> Option<HashMap<Vec<u8>, [u32; 3]>> {
    let sections = FileHeader64::<Le>::parse(bytes)
        .ok()?
        .sections(Le, bytes)
        .ok()?;
    // Sections that overlap, or share a long name, would take quadratic time.
    let (mut sizes, mut budget) = (HashMap::new(), 2 * bytes.len());
    for section in sections.iter() {
        let name = sections.section_name(Le, section).ok()?;
        budget = budget.checked_sub(name.len())?;
        if let Some(kernel) = name.strip_prefix(INFO_SECTION) {
            let attributes = section.data(Le, bytes).ok()?;
            budget = budget.checked_sub(attributes.len())?;
            sizes.extend(in_attributes(attributes).map(|size| (kernel.to_vec(), size)));
        }
    }
    Some(sizes)
}

fn in_attributes(mut rest: &[u8]) -> Option<[u32; 3]> {
    loop {
        let &[format, attribute, low, high] = rest.split_off(..4)? else {
            return None;
        };
        if format == FORMAT_SIZED {
            let value = rest.split_off(..usize::from(u16::from_le_bytes([low, high])))?;
            if let (ATTRIBUTE_REQUIRED_THREADS, (&[x, y, z], [])) = (attribute, value.as_chunks()) {
                return Some([x, y, z].map(u32::from_le_bytes));
            }
        }
    }
}
