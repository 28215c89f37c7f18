//! Images, written on the functions of `pi_device.h`.
//!
//! An image is a pointer to its descriptor, and a sampled image is that and the sampler's word.

use pi_api::kernel::pi_image_descriptor;
use pi_api::texels::ImageType;
use pi_api::{PI_IMAGE_CHANNEL_ORDER_R, PI_IMAGE_CHANNEL_TYPE_SNORM_INT8};

use super::function::{Writer, emit};
use super::scope::{Scope, refuse};
use super::types::{Scalar, Shape, Type};
use crate::interface::ImageUse;
use crate::spirv::{ImageOperands, Op};
use crate::{Id, Instruction, Layout, Result};

pub const SAMPLED_IMAGE: Type = Type::Shaped(Shape {
    scalar: Scalar::Integer(64),
    lanes: 2,
});

/// An image as a kernel's parameter.
pub const DESCRIPTOR: Type = Type::Aggregate(Layout {
    size: size_of::<pi_image_descriptor>() as u64,
    alignment: align_of::<pi_image_descriptor>() as u64,
});

/// What follows the prelude in a module that has images. Others need not compile it.
pub fn prelude(scope: &Scope) -> &'static str {
    match scope.has_images {
        true => concat!(
            include_str!("../../../include/pi/pi_device.h"),
            include_str!("prelude/images.h")
        ),
        false => "",
    }
}

/// The value of a query that clang 22 leaves as an import.
pub fn import_template(function: &str) -> Option<String> {
    let field = match function {
        "get_image_channel_order" => "channel_order",
        "get_image_channel_data_type" => "channel_type",
        _ => return None,
    };
    Some(format!("((const pi_any_image*)$0)->{field}"))
}

/// An image in an expression.
struct Image {
    descriptor: String,
    kind: ImageType,
    writes: bool,
}

impl Image {
    fn axes(&self) -> u32 {
        self.kind.dimensions() as u32 + u32::from(self.kind.is_array())
    }
}

impl Scope<'_> {
    pub fn image_named(&self, id: Id) -> Result<(ImageType, bool)> {
        let definition = self.module.definition(id)?;
        if !definition.is(Op::TypeImage) {
            return Err(definition.invalid("is used where an image is needed"));
        }
        let known = ImageUse::of(definition)
            .and_then(|it| Some((ImageType::new(it.image_type)?, it.writes)));
        known.ok_or_else(|| refuse("buffer, depth, multisampled and cube images"))
    }
}

/// Refuses image operands, from `index` on, that would change the result.
fn check_operands(it: &Instruction, index: usize) -> Result<()> {
    // An image has one level, and its format says how its integers extend.
    let harmless = ImageOperands::LOD
        | ImageOperands::SIGN_EXTEND
        | ImageOperands::ZERO_EXTEND
        | ImageOperands::NONTEMPORAL;
    match it
        .operands
        .get(index)
        .map_or(0, |mask| mask & !harmless.bits())
    {
        0 => Ok(()),
        mask => Err(refuse(format_args!("the image operands {mask:#x}"))),
    }
}

/// The colour type that holds the lanes of `shape`.
fn colour_type(it: &Instruction, shape: Shape) -> Result<&'static str> {
    match (shape.scalar, shape.lanes) {
        (Scalar::Float(_), ..=4) => Ok("pi_detail::four<f32>"),
        (Scalar::Integer(_), ..=4) => Ok("pi_detail::four<u32>"),
        _ => Err(it.invalid("has a colour that is not up to four numbers")),
    }
}

impl Writer<'_, '_> {
    pub fn image(&mut self, it: &Instruction, op: Op) -> Result<Option<()>> {
        match op {
            Op::SampledImage => {
                let (image, sampler) = (self.operand(it, 0)?, self.operand(it, 1)?);
                self.assign(
                    it,
                    format_args!("{SAMPLED_IMAGE}{{{{u64({image}), {sampler}}}}}"),
                )
            }
            Op::Image => {
                let address = self.lane(it.operand(0)?, 0)?;
                self.assign(it, format_args!("ptr({address})"))
            }
            Op::ImageSampleExplicitLod => {
                let sampler = format!("u32({})", self.lane(it.operand(0)?, 1)?);
                self.read_texel(it, Some(sampler))
            }
            Op::ImageRead => self.read_texel(it, None),
            Op::ImageWrite => self.write_texel(it),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let Image {
                    descriptor, kind, ..
                } = self.image_operand(it)?;
                let second = if kind == ImageType::D1Array {
                    "depth"
                } else {
                    "height"
                };
                self.assign_lanes(it, |_, lane| {
                    let side = ["width", second, "depth"].get(lane as usize).copied();
                    Ok(side.map_or("0".into(), |side| format!("{descriptor}.{side}")))
                })
            }
            // SPIR-V counts these from 0, in OpenCL's order.
            Op::ImageQueryFormat => {
                self.query(it, "channel_type", PI_IMAGE_CHANNEL_TYPE_SNORM_INT8)
            }
            Op::ImageQueryOrder => self.query(it, "channel_order", PI_IMAGE_CHANNEL_ORDER_R),
            _ => return Ok(None),
        }
        .map(Some)
    }

    /// The first operand: an image, or a sampled one.
    fn image_operand(&mut self, it: &Instruction) -> Result<Image> {
        let id = it.operand(0)?;
        let mut declared = self.module.definition(self.scope.type_id_of(id)?)?;
        if declared.is(Op::TypeSampledImage) {
            declared = self.module.definition(declared.operand(0)?)?;
        }
        let (kind, writes) = self.scope.image_named(declared.result)?;
        let (dimensions, layered, address) =
            (kind.dimensions(), kind.is_array(), self.lane(id, 0)?);
        Ok(Image {
            descriptor: format!("(*(const pi_image<{dimensions}, {layered}>*){address})"),
            kind,
            writes,
        })
    }

    /// The second operand's lanes, each after a comma. With `as_centres`, integers become the floats
    /// at the centres of their texels.
    fn coordinates(&mut self, it: &Instruction, image: &Image, as_centres: bool) -> Result<String> {
        let id = it.operand(1)?;
        let (scalar, mut list) = (self.scope.shape_of(id)?.scalar, String::new());
        for axis in 0..image.axes() {
            let (value, is_layer) = (
                self.wide_lane(id, axis)?,
                axis as usize == image.kind.dimensions(),
            );
            list += &match scalar {
                Scalar::Float(_) => format!(", {value}"),
                _ if as_centres && !is_layer => {
                    format!(", f32({}({value})) + 0.5f", scalar.signed())
                }
                _ => format!(", {}({value})", scalar.signed()),
            };
        }
        Ok(list)
    }

    fn read_texel(&mut self, it: &Instruction, sampler: Option<String>) -> Result<()> {
        check_operands(it, 2)?;
        let image = self.image_operand(it)?;
        let colour = colour_type(it, self.scope.shape_named(it.result_type)?)?;
        // The texture unit converts for nothing, but does not see this launch's writes.
        let sampler = sampler.or_else(|| (!image.writes).then(|| "pi_clamp".into()));
        let (place, descriptor) = (
            self.coordinates(it, &image, sampler.is_some())?,
            &image.descriptor,
        );
        let read = match sampler {
            Some(sampler) => format!("pi_sample<{colour}>({descriptor}, {sampler}{place})"),
            None => format!("pi_load<{colour}>({descriptor}{place})"),
        };
        emit!(self, "{{ const auto colour = {read};")?;
        self.assign_lanes(it, |_, lane| {
            Ok(format!("colour.{}", ["x", "y", "z", "w"][lane as usize]))
        })?;
        emit!(self, "}}")
    }

    fn write_texel(&mut self, it: &Instruction) -> Result<()> {
        check_operands(it, 3)?;
        let (image, texel) = (self.image_operand(it)?, it.operand(2)?);
        let shape = self.scope.shape_of(texel)?;
        let (colour, place) = (
            colour_type(it, shape)?,
            self.coordinates(it, &image, false)?,
        );
        let channel = if matches!(shape.scalar, Scalar::Float(_)) {
            "f32"
        } else {
            "u32"
        };
        let lanes =
            (0..shape.lanes).map(|lane| Ok(format!("{channel}({})", self.wide_lane(texel, lane)?)));
        let lanes = lanes.collect::<Result<Vec<_>>>()?.join(", ");
        emit!(
            self,
            "pi_store({}, {colour}{{{lanes}}}{place});",
            image.descriptor
        )
    }

    fn query(&mut self, it: &Instruction, field: &str, first: u32) -> Result<()> {
        let descriptor = self.image_operand(it)?.descriptor;
        self.assign(it, format_args!("{descriptor}.{field} - {first}u"))
    }
}
