//! Copies, whatever their two sides are.

use super::{Fill, Layout, Place, Rectangle, pageable, staging::Staged};
use crate::{
    device::Device,
    error::Result,
    handle::Ref,
    queue::{Batch, Command, Encoder, Order, Queue, Role},
};
use pi_api::{plugin::*, *};

/// A larger copy or fill gains nothing from being in a batch.
pub(super) const BATCHED_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blocking {
    No,
    Yes,
    /// Read the source now, but do not wait for the queue.
    ConsumeSource,
}

#[derive(Clone, Copy)]
pub struct Transfer {
    pub to: Rectangle,
    pub from: Rectangle,
}

impl Transfer {
    /// All of `from` to the start of `to`, which has room for it.
    pub fn linear(to: Place, from: Place) -> Self {
        Self {
            to: Rectangle::row(Place {
                room: from.room,
                ..to
            }),
            from: Rectangle::row(from),
        }
    }

    /// The one record of a copy whose shape the plugin takes.
    pub fn record(&self) -> pi_plugin_command {
        let contiguous = self.to.is_contiguous() && self.from.is_contiguous();
        let (kind, to, from) = match contiguous {
            true => (
                PI_PLUGIN_COMMAND_COPY,
                Rectangle::row(self.to.place),
                Rectangle::row(self.from.place),
            ),
            false => (PI_PLUGIN_COMMAND_COPY_RECT, self.to, self.from),
        };
        let copy = pi_plugin_copy {
            destination: to.place.location,
            source: from.place.location,
            extent: to.extent,
            destination_pitch: to.pitch,
            source_pitch: from.pitch,
        };
        Batch::record(kind, pi_plugin_payload { copy })
    }

    pub fn expect_apart(&self) -> Result<()> {
        ensure!(
            !self.to.overlaps(&self.from),
            PI_ERROR_MEM_COPY_OVERLAP,
            "the source and the destination overlap"
        );
        Ok(())
    }

    pub fn uses_ordinary_memory(&self) -> bool {
        !self.to.is_empty() && (self.to.place.is_ordinary() || self.from.place.is_ordinary())
    }

    pub fn encode(&self, encoder: &mut Encoder) -> Result<()> {
        let record = self.record();
        if self.to.is_empty() {
            return Ok(());
        }
        if self.to.place.is_foreign() || self.from.place.is_foreign() {
            encoder.note_foreign_pointer();
        }
        let (device, batch) = (encoder.device, &mut *encoder.batch);
        if record.kind == PI_PLUGIN_COMMAND_COPY || device.takes_command(record.kind) {
            batch.records.push(record);
            return Ok(());
        }
        let [width, height, depth] = self.to.extent;
        let reserved = batch.records.try_reserve((height * depth) as usize);
        reserved.map_err(|error| {
            error!(
                PI_ERROR_OUT_OF_HOST_MEMORY,
                "a record for each row: {error}"
            )
        })?;
        let row = |(to, from)| {
            Self::linear(
                self.to.place.at(to),
                Place {
                    room: width,
                    ..self.from.place.at(from)
                },
            )
        };
        batch.records.extend(
            self.to
                .rows()
                .zip(self.from.rows())
                .map(|starts| row(starts).record()),
        );
        Ok(())
    }

    /// How the queue must treat this copy (queue rule 9).
    pub fn role(&self, device: &Device) -> Role {
        let within_host =
            !self.to.is_empty() && self.to.place.is_on_host() && self.from.place.is_on_host();
        if device.traits & PI_PLUGIN_TRAIT_EARLY_HOST_ACCESS != 0
            && (within_host || self.uses_ordinary_memory())
        {
            Role::Early
        } else {
            Role::Other
        }
    }
}

impl Ref<Queue> {
    pub fn copy(
        &self,
        kind: pi_command_type,
        transfer: Transfer,
        blocking: Blocking,
        order: Order,
    ) -> Result<()> {
        let (device, Transfer { to, from }) = (self.device(), transfer);
        if blocking == Blocking::ConsumeSource
            && Fill::can_carry(device, from.bytes())
            && from.place.is_on_host()
            && to.place.is_on_device()
            && from.is_contiguous()
            && to.is_contiguous()
        {
            let (first, length) = (
                from.place.location.address as *const u8,
                from.bytes() as usize,
            );
            // SAFETY: the client vouches for the source, as `pi.h` asks.
            return self.fill(
                kind,
                to.place,
                unsafe { std::slice::from_raw_parts(first, length) },
                order,
            );
        }
        if blocking != Blocking::ConsumeSource
            && let Some(inbox) = self.inbox_for(&transfer, &order)
        {
            return self.read_back(kind, transfer, inbox, blocking, order);
        }
        if blocking == Blocking::ConsumeSource
            || self.is_exposed()
            || !self.context.lanes.suit(device, &transfer)
        {
            return self.copy_with(kind, transfer, blocking, order, Transfer::encode);
        }
        let (context, blocking) = (self.context.clone(), blocking == Blocking::Yes);
        self.enqueue(
            Command {
                blocking,
                ..Command::new(kind, "copy", Role::Early)
            },
            order,
            |encoder| {
                encoder
                    .batch
                    .push_interlude(move |queue| pageable::copy(context, queue, transfer));
                Ok(())
            },
        )
    }

    /// A command that treats host memory as `transfer` does, and whose records `encode` writes.
    pub fn copy_with(
        &self,
        kind: pi_command_type,
        mut transfer: Transfer,
        blocking: Blocking,
        order: Order,
        encode: impl FnOnce(&Transfer, &mut Encoder) -> Result<()>,
    ) -> Result<()> {
        transfer.expect_apart()?;
        let consumes = blocking == Blocking::ConsumeSource && !transfer.from.is_empty();
        let _staged = consumes
            .then(|| self.consume(&mut transfer.from))
            .transpose()?;
        let is_small = transfer.to.bytes() <= BATCHED_BYTES && !transfer.uses_ordinary_memory();
        let role = match transfer.role(self.device()) {
            Role::Other if is_small => Role::Batched,
            role => role,
        };
        let command = Command {
            kind,
            name: "copy",
            role,
            blocking: blocking == Blocking::Yes,
        };
        self.enqueue(command, order, |encoder| encode(&transfer, encoder))
    }

    /// Replaces `source` by a packed copy of it, made now.
    fn consume(&self, source: &mut Rectangle) -> Result<Staged> {
        let readable =
            source.place.is_on_host() || source.place.location.kind == PI_MEM_TYPE_SHARED;
        ensure!(
            readable,
            PI_ERROR_INVALID_VALUE,
            "PI_EXT_CONSUME_SOURCE needs a source that the host can read"
        );
        let mut staged = self.context.stage(source.bytes())?;
        let width = source.extent[0];
        for (index, row) in (0..).zip(source.rows()) {
            let row = (source.place.location.address + row) as *const u8;
            // SAFETY: the client vouches for the source, as `pi.h` asks.
            staged.write(index * width, unsafe {
                std::slice::from_raw_parts(row, width as usize)
            });
        }
        *source = Rectangle::new("copy", staged.place, Layout::default(), source.extent)?;
        Ok(staged)
    }
}
