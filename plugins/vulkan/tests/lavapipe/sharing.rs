//! Exporting pi's device to outside code, and importing one from it.

use crate::*;
use ash::vk::{self, Handle};
use pi_client::raw::*;
use std::{
    ffi::c_void,
    os::unix::process::ExitStatusExt,
    ptr::{null, null_mut},
    sync::atomic::{AtomicU32, Ordering::SeqCst},
};

const ADD: &str = "#version 450
    layout(local_size_x = 1) in;
    layout(binding = 0) buffer Word { uint word; };
    void main() { word += 1; }";

const STORE: &str = "#version 450
    #extension GL_EXT_buffer_reference_uvec2 : require
    layout(local_size_x = 1) in;
    layout(buffer_reference) buffer Word { uint word; };
    layout(binding = 0) buffer Result { uint result; };
    layout(push_constant) uniform Address { uvec2 address; };
    void main() { result = Word(address).word; }";

fn entry() -> ash::Entry {
    let library = pi_plugin_sdk::open_library(&["libvulkan.so.1"], "").unwrap();
    // SAFETY: the symbol has this type.
    unsafe {
        let get_instance_proc_addr = *library.get(b"vkGetInstanceProcAddr").unwrap();
        ash::Entry::from_static_fn(ash::StaticFn {
            get_instance_proc_addr,
        })
    }
}

/// Outside code on pi's own device, with a buffer and an open command buffer. Nothing is destroyed.
struct Guest {
    native: pi_vulkan_context,
    vk: ash::Device,
    buffer: vk::Buffer,
    commands: vk::CommandBuffer,
}

impl Guest {
    fn new(context: &Context) -> Self {
        // The device must outlive what is made on it.
        std::mem::forget(context.clone());
        // SAFETY: the handle points to this struct, and its handles are live.
        unsafe {
            let native = *(context.native_handle().unwrap() as *const pi_vulkan_context);
            let instance = ash::Instance::load(
                entry().static_fn(),
                Handle::from_raw(native.instance as u64),
            );
            let vk = ash::Device::load(instance.fp_v1_0(), Handle::from_raw(native.device as u64));
            let usage =
                vk::BufferUsageFlags::TRANSFER_DST | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
            let info = vk::BufferCreateInfo::default().size(16).usage(usage);
            let buffer = vk.create_buffer(&info, None).unwrap();
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(4096)
                .push_next(&mut flags);
            vk.bind_buffer_memory(buffer, vk.allocate_memory(&info, None).unwrap(), 0)
                .unwrap();
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(native.queue_family);
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(vk.create_command_pool(&info, None).unwrap())
                .command_buffer_count(1);
            let commands = vk.allocate_command_buffers(&info).unwrap()[0];
            vk.begin_command_buffer(commands, &Default::default())
                .unwrap();
            Self {
                native,
                vk,
                buffer,
                commands,
            }
        }
    }

    fn fill(&self, word: u32) {
        // SAFETY: the command buffer is open.
        unsafe {
            self.vk
                .cmd_fill_buffer(self.commands, self.buffer, 0, 16, word)
        };
    }
}

#[test]
fn a_kernel_sees_outside_work_on_the_exported_queue() {
    let context = Context::new(device()).unwrap();
    let (guest, queue) = (Guest::new(&context), context.queue(0).unwrap());
    guest.fill(1234);
    // SAFETY: the handle points to this struct, and the queue is locked while it is used.
    let address = unsafe {
        let lane = (*(queue.native_handle().unwrap() as *const pi_vulkan_queue)).queue;
        guest.vk.end_command_buffer(guest.commands).unwrap();
        let buffers = [guest.commands];
        let submit = [vk::SubmitInfo::default().command_buffers(&buffers)];
        guest.native.lock_queue.unwrap()(guest.native.user_data, lane);
        let submitted =
            guest
                .vk
                .queue_submit(Handle::from_raw(lane as u64), &submit, vk::Fence::null());
        guest.native.unlock_queue.unwrap()(guest.native.user_data, lane);
        submitted.unwrap();
        (guest.vk)
            .get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(guest.buffer))
    };
    let kernel = main_of(
        &context,
        &glslang("--target-env vulkan1.2", "a.comp", STORE),
    );
    let result = context.buffer(4).unwrap();
    launch(
        &queue,
        &kernel,
        1,
        &[Argument::buffer(&result), Argument::value(&address)],
    );
    assert_eq!(read::<u32, 1>(&queue, &result), [1234]);
}

/// Silence from the layers means something only if they would speak.
#[test]
fn the_validation_layers_end_a_process_that_leaves_out_a_barrier() {
    const ROLE: &str = "PI_TEST_LEAVES_OUT_A_BARRIER";
    let context = Context::new(device()).unwrap();
    if env::var_os(ROLE).is_some() {
        let guest = Guest::new(&context);
        guest.fill(1);
        return guest.fill(2);
    }
    let mut again = Command::new(env::current_exe().unwrap());
    let output = again
        .arg("leaves_out_a_barrier")
        .env(ROLE, "1")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.contains("SYNC-HAZARD-WRITE-AFTER-WRITE"), "{text}");
    assert_eq!(output.status.signal(), Some(libc::SIGTRAP));
}

/// Counts both lockings and unlockings, so it is odd while the queue is locked.
static TURNS: AtomicU32 = AtomicU32::new(0);

unsafe extern "C" fn lock(_: *mut c_void, _: *mut c_void) {
    while TURNS.fetch_or(1, SeqCst) & 1 != 0 {
        std::thread::yield_now();
    }
}

unsafe extern "C" fn unlock(_: *mut c_void, _: *mut c_void) {
    assert_eq!(TURNS.fetch_add(1, SeqCst) & 1, 1);
}

/// Makes a device with no extension and few features, and has `test` try its description.
fn with_own_device(
    has_int64: bool,
    test: impl FnOnce(pi_vulkan_context, &ash::Instance, &ash::Device),
) {
    device();
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
        .timeline_semaphore(true)
        .buffer_device_address(true);
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default().synchronization2(true);
    let features = vk::PhysicalDeviceFeatures2::default()
        .features(vk::PhysicalDeviceFeatures::default().shader_int64(has_int64))
        .push_next(&mut v12)
        .push_next(&mut v13);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    info.p_next = (&raw const features).cast();
    // SAFETY: lavapipe has these features, and one family of queues.
    let (instance, physical, vk) = unsafe {
        let instance = entry().create_instance(
            &vk::InstanceCreateInfo::default().application_info(&application),
            None,
        );
        let instance = instance.unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let vk = instance.create_device(physical, &info, None).unwrap();
        (instance, physical, vk)
    };
    let native = pi_vulkan_context {
        size: size_of::<pi_vulkan_context>(),
        instance: instance.handle().as_raw() as _,
        physical_device: physical.as_raw() as _,
        device: vk.handle().as_raw() as _,
        features: info.p_next,
        extensions: null(),
        extension_count: 0,
        queue_family: 0,
        queue_count: 1,
        lock_queue: Some(lock),
        unlock_queue: Some(unlock),
        user_data: null_mut(),
    };
    test(native, &instance, &vk);
}

fn import(native: pi_vulkan_context, own: bool) -> pi_client::Result<Context> {
    // SAFETY: the handles are live, or are ones that pi promises to refuse.
    unsafe { Context::from_native(device(), (&raw const native).addr(), own) }
}

#[test]
fn an_imported_device_works_and_is_destroyed_only_if_it_was_given() {
    let doubles = ADD.replace("word += 1", "word = uint(double(word) * 1.5lf)");
    let [add, doubles] = [ADD, &doubles].map(|source| glslang("-V", "a.comp", source));
    with_own_device(true, |native, _, vk| {
        for own in [false, true] {
            let context = import(native, own).unwrap();
            // SAFETY: the device has this queue.
            let lane = unsafe { vk.get_device_queue(0, 0) }.as_raw() as _;
            let lane = pi_vulkan_queue {
                size: size_of::<pi_vulkan_queue>(),
                queue: lane,
            };
            // SAFETY: the queue lasts as long as the device.
            let queue =
                unsafe { context.queue_from_native((&raw const lane).addr(), false) }.unwrap();
            let (kernel, word) = (
                main_of(&context, &add),
                context.buffer_from(&[5u32]).unwrap(),
            );
            (0..10).for_each(|_| launch(&queue, &kernel, 1, &[Argument::buffer(&word)]));
            assert_eq!(read::<u32, 1>(&queue, &word), [15]);

            let refusal = context
                .program_from_spirv(&doubles)
                .unwrap()
                .build("")
                .unwrap_err();
            assert!(refusal.message.contains("Float64"), "{refusal}");
            let stranger = pi_vulkan_queue {
                queue: native.device,
                ..lane
            };
            // SAFETY: pi promises to refuse it.
            let refusal = unsafe { context.queue_from_native((&raw const stranger).addr(), false) };
            assert_eq!(refusal.unwrap_err().code, PI_ERROR_INVALID_CONTEXT);
            assert_eq!(
                import(native, true).unwrap_err().code,
                PI_ERROR_INVALID_VALUE
            );
            queue.finish().unwrap();
            drop((kernel, word, queue, context));
            // Until the context has gone, which another thread may see to, it holds the device.
            while !own
                && import(
                    pi_vulkan_context {
                        queue_count: 0,
                        ..native
                    },
                    false,
                )
                .is_ok()
            {
                std::thread::yield_now();
            }
        }
    });
    assert!(TURNS.load(SeqCst) >= 2 * 20);
}

#[test]
fn a_device_that_will_not_do_is_refused_and_left_alone() {
    with_own_device(false, |native, instance, vk| {
        for (native, words) in [
            (native, "shaderInt64"),
            (pi_vulkan_context { size: 8, ..native }, "size"),
            (
                pi_vulkan_context {
                    features: null(),
                    ..native
                },
                "null",
            ),
        ] {
            let refusal = import(native, true).unwrap_err();
            assert!(
                refusal.code == PI_ERROR_INVALID_VALUE && refusal.message.contains(words),
                "{refusal}"
            );
        }
        // SAFETY: both are still this test's; the layers would see a second destruction.
        unsafe {
            vk.destroy_device(None);
            instance.destroy_instance(None);
        }
    });
}
