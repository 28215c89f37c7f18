//! Reading NVIDIA's assembly text.

use super::without_byte_order_mark;
use crate::{Error, Result};

/// PTX from its first statement on, which must be `.version`.
pub fn statements(text: &[u8]) -> &[u8] {
    let mut rest = without_byte_order_mark(text);
    loop {
        rest = rest.trim_ascii_start();
        let end: &[u8] = match rest {
            [b'/', b'/', ..] => b"\n",
            [b'/', b'*', ..] => b"*/",
            _ => return rest,
        };
        rest = match rest[2..].windows(end.len()).position(|it| it == end) {
            Some(position) => &rest[2 + position + end.len()..],
            None => &[],
        };
    }
}

/// Names, directives, numbers and strings, and each other character alone.
pub fn tokens(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$%.".contains(byte);
    std::iter::from_fn(move || {
        rest = statements(rest);
        let length = match rest {
            [b'"', inside @ ..] => {
                let end = inside.iter().position(|byte| b"\"\n".contains(byte));
                end.map_or(rest.len(), |end| end + 2)
            }
            _ => rest.iter().take_while(in_word).count().max(1),
        };
        rest.split_off(..length)
    })
}

/// The driver would stop at a NUL, and silently load half of the module.
pub fn check(text: &[u8]) -> Result<()> {
    match text.iter().position(|&byte| byte == 0) {
        Some(end) if text[end..].iter().any(|&byte| byte != 0) => Err(Error::invalid(format!(
            "the PTX is corrupt: it has a NUL at byte {end}, with more after it"
        ))),
        _ => Ok(()),
    }
}
