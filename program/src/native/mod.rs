//! Tells kernel binaries apart, and checks their containers.
//!
//! GPU drivers take a binary with no length and follow the offsets in it, so a truncated one must
//! be refused before they see it. The code inside is trusted, and is not looked at.

pub mod amd;
pub mod early_start;
mod elf;
mod fatbin;
mod group_sizes;
mod ptx;

pub use group_sizes::required_group_sizes;

use std::fmt;

use crate::{Error, Module, Result, bundle, reader};

/// What a binary is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Spirv,
    /// A [`bundle`] of ours.
    Bundle,
    /// NVIDIA's assembly text. It need not end in the NUL that the driver wants.
    Ptx,
    /// An ELF file for an NVIDIA GPU.
    Cubin,
    /// NVIDIA's container of cubins and PTX.
    Fatbin,
    /// An ELF file for an AMD GPU.
    CodeObject,
    /// Clang's container of code objects, perhaps compressed.
    OffloadBundle,
    /// An ELF file for any other machine, such as the host.
    Object,
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Spirv => "SPIR-V",
            Self::Bundle => "bundle",
            Self::Ptx => "PTX",
            Self::Cubin => "cubin",
            Self::Fatbin => "fatbin",
            Self::CodeObject => "AMD code object",
            Self::OffloadBundle => "offload bundle",
            Self::Object => "ELF object",
        })
    }
}

/// The format that `bytes` start like. Nothing is checked.
pub fn identify(bytes: &[u8]) -> Option<Format> {
    if reader::has_magic(bytes) {
        Some(Format::Spirv)
    } else if bytes.starts_with(bundle::MAGIC) {
        Some(Format::Bundle)
    } else if bytes.starts_with(fatbin::MAGIC) {
        Some(Format::Fatbin)
    } else if amd::offload_bundle::has_magic(bytes) {
        Some(Format::OffloadBundle)
    } else if bytes.starts_with(elf::MAGIC) {
        Some(elf::identify(bytes))
    } else {
        let first = ptx::statements(bytes).starts_with(b".version");
        first.then_some(Format::Ptx)
    }
}

/// The format of `bytes`, once every offset and size in its container is known to be in bounds.
pub fn check(bytes: &[u8]) -> Result<Format> {
    let format = identify(bytes).ok_or_else(|| {
        Error::invalid(format!(
            "the binary ({} bytes, starting \"{}\") is not SPIR-V, a bundle, PTX, a fatbin, an \
             offload bundle or an ELF file such as a cubin",
            bytes.len(),
            bytes[..bytes.len().min(8)].escape_ascii()
        ))
    })?;
    match format {
        Format::Spirv => drop(Module::parse(bytes)?),
        Format::Bundle => drop(bundle::Bundle::parse(bytes)?),
        Format::Ptx => ptx::check(bytes)?,
        Format::Fatbin => fatbin::check(bytes)?,
        Format::OffloadBundle => amd::offload_bundle::check(bytes)?,
        Format::Cubin | Format::CodeObject | Format::Object => elf::check(bytes)?,
    }
    Ok(format)
}

/// The GPUs that a binary of either vendor was made for. It is empty for other formats.
pub fn architectures(bytes: &[u8]) -> Result<Vec<String>> {
    match identify(bytes) {
        Some(Format::CodeObject | Format::OffloadBundle) => amd::targets(bytes),
        _ => nvidia_architectures(bytes),
    }
}

/// The NVIDIA architectures that a cubin, a fatbin or PTX was made for, such as `sm_90`, and
/// `compute_90` for PTX. It is empty for other formats.
pub fn nvidia_architectures(bytes: &[u8]) -> Result<Vec<String>> {
    Ok(match identify(bytes) {
        Some(Format::Cubin) => vec![elf::cubin_architecture(bytes)?],
        Some(Format::Fatbin) => fatbin::architectures(bytes)?,
        Some(Format::Ptx) => {
            let mut target = ptx::tokens(bytes)
                .skip_while(|&word| word != b".target")
                .take(8);
            let number = target.find_map(|word| word.strip_prefix(b"sm_"));
            let number = number.map(String::from_utf8_lossy);
            Vec::from_iter(number.map(|number| format!("compute_{number}")))
        }
        _ => Vec::new(),
    })
}

/// `text` without the UTF-8 byte-order mark that some editors add and compilers refuse.
pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
