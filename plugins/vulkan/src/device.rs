//! Physical devices: what they are, and what pi is told of them.

use crate::{
    context::Context,
    driver::Called,
    features::{Features, Properties11, Properties12},
};
use ::pi_program::spirv::Capability;
use ash::{ext, vk};
use parking_lot::Mutex;
use pi_plugin_sdk::{
    DeviceDescription, Error, Result,
    api::{plugin::*, *},
    kinds,
};
use std::{
    ffi::{CStr, CString},
    sync::Weak,
};

/// A descriptor's range, and the plugin's own shaders, count in 32 bits.
const MAX_ALLOCATION: u64 = (4 << 30) - (2 << 20);
/// Each queue makes a context slower to create.
const MAX_QUEUES: u32 = 8;

pub struct Device {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub handle: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub v11: Properties11,
    pub v12: Properties12,
    pub v13: vk::PhysicalDeviceVulkan13Properties<'static>,
    pub max_push_descriptors: u32,
    pub families: Vec<vk::QueueFamilyProperties>,
    /// The logical device that pi's own contexts share, and those that were imported.
    pub contexts: Mutex<Vec<Weak<Context>>>,
    pci_address: String,
    /// 0 unless a vendor's extension tells.
    compute_units: u32,
    extensions: Vec<CString>,
}

// SAFETY: the properties' chain pointers are never followed after they have been filled.
unsafe impl Send for Device {}
// SAFETY: as for `Send`.
unsafe impl Sync for Device {}

fn text(text: Result<&CStr, std::ffi::FromBytesUntilNulError>) -> String {
    text.unwrap_or_default().to_string_lossy().into()
}

impl Device {
    pub fn new(
        entry: &ash::Entry,
        instance: &ash::Instance,
        handle: vk::PhysicalDevice,
    ) -> Result<Self> {
        // SAFETY: the device is the instance's.
        let (properties, families, extensions) = unsafe {
            (
                instance.get_physical_device_properties(handle),
                instance.get_physical_device_queue_family_properties(handle),
                instance.enumerate_device_extension_properties(handle),
            )
        };
        let extensions = extensions.of("vkEnumerateDeviceExtensionProperties")?;
        let names = extensions
            .iter()
            .flat_map(|it| it.extension_name_as_c_str());
        let mut device = Self {
            entry: entry.clone(),
            instance: instance.clone(),
            handle,
            properties,
            v11: Default::default(),
            v12: Default::default(),
            v13: Default::default(),
            max_push_descriptors: 0,
            families,
            contexts: Mutex::default(),
            pci_address: String::new(),
            compute_units: 0,
            extensions: names.map(CString::from).collect(),
        };
        let lack = if properties.api_version < vk::API_VERSION_1_3 {
            Some("Vulkan 1.3")
        } else if device.compute_queues().is_none() {
            Some("a compute queue")
        } else {
            device.features().lack()
        };
        if let Some(lack) = lack {
            let name = text(properties.device_name_as_c_str());
            let reason = format!("{name} lacks {lack}");
            return Err(Error::new(PI_ERROR_DEVICE_NOT_FOUND, reason));
        }
        device.read_newer_properties();
        Ok(device)
    }

    fn read_newer_properties(&mut self) {
        let mut push = vk::PhysicalDevicePushDescriptorPropertiesKHR::default();
        let mut pci = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
        let mut nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
        let mut amd = vk::PhysicalDeviceShaderCoreProperties2AMD::default();
        let [has_push, has_pci, has_nvidia, has_amd] = [
            ash::khr::push_descriptor::NAME,
            ext::pci_bus_info::NAME,
            ash::nv::shader_sm_builtins::NAME,
            ash::amd::shader_core_properties2::NAME,
        ]
        .map(|name| self.offers(name));
        let mut all = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut self.v11)
            .push_next(&mut self.v12)
            .push_next(&mut self.v13);
        if has_push {
            all = all.push_next(&mut push);
        }
        if has_pci {
            all = all.push_next(&mut pci);
        }
        if has_nvidia {
            all = all.push_next(&mut nvidia);
        }
        if has_amd {
            all = all.push_next(&mut amd);
        }
        // SAFETY: the chain holds only structs that the device knows.
        unsafe { (self.instance).get_physical_device_properties2(self.handle, &mut all) };
        self.max_push_descriptors = push.max_push_descriptors;
        self.compute_units = nvidia.shader_sm_count.max(amd.active_compute_unit_count);
        if has_pci {
            self.pci_address = format!(
                "{:04x}:{:02x}:{:02x}.{:x}",
                pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function
            );
        }
    }

    fn offers(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|it| **it == *extension)
    }

    pub fn features(&self) -> Box<Features> {
        let names = Vec::from_iter(self.extensions.iter().map(CString::as_c_str));
        Features::supported(&self.instance, self.handle, &names)
    }

    pub fn spirv_capabilities(&self) -> Vec<u32> {
        self.features().capabilities(&self.v11, &self.v12)
    }

    /// The family to use, and how many of its queues. One without graphics has less to switch.
    pub fn compute_queues(&self) -> Option<(u32, u32)> {
        let families = (0..).zip(&self.families);
        let (index, family) = families
            .filter(|(_, it)| it.queue_flags.contains(vk::QueueFlags::COMPUTE))
            .min_by_key(|(_, it)| it.queue_flags.contains(vk::QueueFlags::GRAPHICS))?;
        Some((index, family.queue_count.min(MAX_QUEUES)))
    }

    pub fn is_cpu(&self) -> bool {
        self.properties.device_type == vk::PhysicalDeviceType::CPU
    }

    /// The size of the largest heap of the device's own, and with the budget extension what is free.
    fn memory(&self) -> (u64, u64) {
        let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut all = vk::PhysicalDeviceMemoryProperties2::default();
        if self.offers(ext::memory_budget::NAME) {
            all = all.push_next(&mut budget);
        }
        // SAFETY: the chain holds only structs that the device knows.
        unsafe { (self.instance).get_physical_device_memory_properties2(self.handle, &mut all) };
        let heaps = all.memory_properties;
        let heaps = heaps.memory_heaps_as_slice().iter().enumerate();
        let own = heaps.filter(|(_, it)| it.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        own.max_by_key(|(_, it)| it.size)
            .map_or((0, 0), |(index, heap)| {
                let free = budget.heap_budget[index].saturating_sub(budget.heap_usage[index]);
                (heap.size, free.min(heap.size))
            })
    }

    pub fn free_memory(&self) -> u64 {
        self.memory().1
    }

    fn capabilities(&self) -> pi_capabilities {
        let spirv = self.spirv_capabilities();
        let takes = |capability| spirv.contains(&(capability as u32));
        let has_halves = takes(Capability::Float16) && takes(Capability::StorageBuffer16BitAccess);
        let optional = [
            (PI_CAPABILITY_FP64, takes(Capability::Float64)),
            (PI_CAPABILITY_FP16, has_halves),
            (PI_CAPABILITY_ATOMIC_64, takes(Capability::Int64Atomics)),
            (
                PI_CAPABILITY_FREE_MEMORY,
                self.offers(ext::memory_budget::NAME),
            ),
        ];
        let always = PI_CAPABILITY_DEVICE_POINTERS
            | PI_CAPABILITY_BATCHING
            | PI_CAPABILITY_NATIVE_HANDLES
            | PI_CAPABILITY_SHADERS
            | PI_CAPABILITY_BINARY
            | PI_CAPABILITY_IMAGES;
        let present = optional.into_iter().filter(|(_, has)| *has);
        present.fold(always, |all, (capability, _)| all | capability)
    }

    pub fn describe(&self) -> DeviceDescription {
        let (properties, limits) = (&self.properties, &self.properties.limits);
        let (memory_bytes, _) = self.memory();
        let alignment = (limits.min_storage_buffer_offset_alignment)
            .max(limits.min_uniform_buffer_offset_alignment);
        let max_group_size = limits.max_compute_work_group_invocations;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        DeviceDescription {
            name: text(properties.device_name_as_c_str()),
            vendor: match properties.vendor_id {
                0x1002 => "AMD".into(),
                0x10de => "NVIDIA".into(),
                0x8086 => "Intel".into(),
                _ => text(self.v12.driver_name_as_c_str()),
            },
            driver_version: text(self.v12.driver_info_as_c_str()),
            architecture: format!("vulkan-1.{}", vk::api_version_minor(properties.api_version)),
            pci_address: self.pci_address.clone(),
            device_type: match properties.device_type {
                vk::PhysicalDeviceType::CPU => PI_DEVICE_TYPE_CPU,
                vk::PhysicalDeviceType::OTHER => PI_DEVICE_TYPE_ACC,
                _ => PI_DEVICE_TYPE_GPU,
            },
            capabilities: self.capabilities(),
            traits: PI_PLUGIN_TRAIT_PORTABLE
                | PI_PLUGIN_TRAIT_EARLY_HOST_ACCESS
                | PI_PLUGIN_TRAIT_ANY_FILL
                | PI_PLUGIN_TRAIT_PINS_FOR_COPIES,
            command_kinds: kinds(&[
                PI_PLUGIN_COMMAND_MARKER,
                PI_PLUGIN_COMMAND_LAUNCH,
                PI_PLUGIN_COMMAND_COPY,
                PI_PLUGIN_COMMAND_COPY_RECT,
                PI_PLUGIN_COMMAND_FILL,
                PI_PLUGIN_COMMAND_WAIT,
                PI_PLUGIN_COMMAND_REPLAY,
            ]),
            argument_kinds: kinds(&[
                PI_ARGUMENT_VALUE,
                PI_ARGUMENT_POINTER,
                PI_ARGUMENT_BUFFER,
                PI_ARGUMENT_SAMPLED_IMAGE,
            ]),
            sub_group_sizes: vec![self.v11.subgroup_size],
            global_memory_bytes: memory_bytes,
            max_allocation_bytes: (self.v11.max_memory_allocation_size)
                .min(memory_bytes)
                .min(MAX_ALLOCATION),
            local_memory_bytes: limits.max_compute_shared_memory_size.into(),
            max_parameter_bytes: limits.max_push_constants_size.into(),
            max_groups: limits.max_compute_work_group_count.map(u64::from),
            max_local: (limits.max_compute_work_group_size).map(|side| side.min(max_group_size)),
            max_group_size,
            buffer_alignment: alignment as u32,
            max_fill_pattern: crate::recorder::INLINE_BYTES as u32,
            compute_units: if self.is_cpu() {
                cores as u32
            } else {
                self.compute_units.max(1)
            },
            vendor_id: properties.vendor_id,
            image_limits: pi_plugin_image_limits {
                max_2d: [(limits.max_image_dimension2_d).min(limits.max_image_dimension1_d); 2],
                max_3d: [limits.max_image_dimension3_d; 3],
                max_layers: limits.max_image_array_layers,
            },
            ..DeviceDescription::default()
        }
    }
}
