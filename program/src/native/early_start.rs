//! Kernels that an NVIDIA GPU may start before the kernel ahead of them has flushed its writes.
//!
//! From `sm_90` on, that takes a quarter off the gap between two kernels of a graph. Such a kernel
//! begins with `griddepcontrol.wait`, and reads nothing through the caches that this wait does not
//! cover. Its module says so with a variable whose name is [`MARKER`] and then the kernel's.

use std::ops::Range;

use super::ptx;

pub const MARKER: &str = "pi_early_";
/// The first architecture and the first version of PTX that have the wait.
const ARCHITECTURE: u32 = 90;
const VERSION: (u32, u32) = (7, 8);
/// Code for an earlier target may rely on a warp's items running in step, so it keeps that target.
const OLDEST_TARGET: u32 = 70;
/// Parts of instructions and declarations that use another cache, or control the start themselves.
const OBSTACLES: [&[u8]; 11] = [
    b"nc",
    b"ldu",
    b"const",
    b"tex",
    b"tld4",
    b"suld",
    b"sust",
    b"sured",
    b"tensor",
    b"tensormap",
    b"griddepcontrol",
];

/// The number in a name like `sm_90a`.
fn number_of(architecture: &str) -> Option<u32> {
    let suffixed = architecture.strip_prefix("sm_")?;
    suffixed.trim_end_matches(char::is_alphabetic).parse().ok()
}

/// `text` with the wait and the marker for each kernel that can have them on a device of this
/// `architecture`. None if no kernel can. Lines keep their numbers.
pub fn rewrite(text: &[u8], architecture: &str) -> Option<Vec<u8>> {
    number_of(architecture).filter(|&number| number >= ARCHITECTURE)?;
    let place = |token: &[u8]| {
        let start = token.as_ptr().addr() - text.as_ptr().addr();
        start..start + token.len()
    };
    let mut tokens = ptx::tokens(text).peekable();
    let mut directive = |name: &str| {
        tokens.next_if_eq(&name.as_bytes())?;
        str::from_utf8(tokens.next()?).ok()
    };
    let (version, target) = (directive(".version")?, directive(".target")?);
    // Options such as `debug` follow a comma.
    tokens.peek().filter(|&&next| next != b",")?;

    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    let (major, minor) = version.split_once('.')?;
    if (major.parse().ok()?, minor.parse().ok()?) < VERSION {
        let (major, minor) = VERSION;
        edits.push((place(version.as_bytes()), format!("{major}.{minor}")));
    }
    if number_of(target).filter(|&number| number >= OLDEST_TARGET)? < ARCHITECTURE {
        edits.push((place(target.as_bytes()), format!("sm_{ARCHITECTURE}")));
    }
    let mut markers = String::new();
    for (name, brace) in suitable_kernels(tokens)? {
        edits.push((place(brace), "{ griddepcontrol.wait;".into()));
        markers += &format!("\n.visible .global .b8 {MARKER}{name};");
    }
    if markers.is_empty() {
        return None;
    }

    let (mut rewritten, mut done) = (Vec::new(), 0);
    for (place, replacement) in edits {
        rewritten.extend([&text[done..place.start], replacement.as_bytes()].concat());
        done = place.end;
    }
    let rest = text[done..].split(|&byte| byte == 0).next()?;
    rewritten.extend([rest, markers.as_bytes()].concat());
    Some(rewritten)
}

/// The name and the opening brace of each kernel that has no obstacle. None if there is one outside
/// the kernels, where any of them may reach it.
fn suitable_kernels<'a>(
    mut tokens: impl Iterator<Item = &'a [u8]>,
) -> Option<Vec<(&'a str, &'a [u8])>> {
    let is_obstacle = |token: &[u8]| {
        let mut parts = token.split(|&byte| byte == b'.');
        !token.starts_with(b"\"") && parts.any(|part| OBSTACLES.contains(&part))
    };
    let mut kernels = Vec::new();
    while let Some(token) = tokens.next() {
        if is_obstacle(token) {
            return None;
        }
        if token != b".entry" {
            continue;
        }
        let (name, mut is_suitable) = (str::from_utf8(tokens.next()?).ok()?, true);
        let mut next = || tokens.next().inspect(|it| is_suitable &= !is_obstacle(it));
        let end_of_head = std::iter::from_fn(&mut next).find(|it| matches!(*it, b"{" | b";"))?;
        let mut depth = usize::from(end_of_head == b"{");
        while depth > 0 {
            match next()? {
                b"{" => depth += 1,
                b"}" => depth -= 1,
                _ => {}
            }
        }
        kernels.extend((is_suitable && end_of_head == b"{").then_some((name, end_of_head)));
    }
    Some(kernels)
}
