//! Reading, reflection, specialisation, linking and bundles, checked against clang and spirv-tools.

mod amd;
mod bundles;
mod early_start;
mod linking;
mod mutation;
mod native;
mod packs;
mod reading;
mod reflection;
mod specialization;
mod tools;
