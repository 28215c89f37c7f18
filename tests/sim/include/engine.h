/* Made from the pi-sim-engine crate; do not edit. */

#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/**
 * The outcome of a call, which a front turns into its vendor's code.
 */
typedef enum SimStatus {
  SIM_OK,
  SIM_INVALID_VALUE,
  SIM_OUT_OF_MEMORY,
  SIM_NOT_INITIALIZED,
  SIM_DEINITIALIZED,
  SIM_NO_DEVICE,
  SIM_INVALID_DEVICE,
  SIM_INVALID_CONTEXT,
  SIM_INVALID_HANDLE,
  SIM_INVALID_IMAGE,
  SIM_INVALID_ASSEMBLY,
  SIM_NOT_FOUND,
  SIM_NOT_READY,
  SIM_ILLEGAL_ADDRESS,
  SIM_MISALIGNED_ADDRESS,
  SIM_TRAP,
  SIM_COOPERATIVE_TOO_LARGE,
  SIM_INVALID_CLUSTER,
  SIM_ILLEGAL_STATE,
  SIM_CAPTURE_UNSUPPORTED,
  SIM_CAPTURE_INVALIDATED,
  SIM_CAPTURE_ISOLATION,
  SIM_CAPTURE_IMPLICIT,
  SIM_CAPTURE_WRONG_THREAD,
  SIM_CAPTURED_EVENT,
  SIM_NOT_SUPPORTED,
  SIM_INJECTED,
} SimStatus;

/**
 * Whose captures forbid a thread's synchronising and allocating calls.
 */
typedef enum SimCaptureMode {
  SIM_GLOBAL,
  SIM_THREAD_LOCAL,
  SIM_RELAXED,
} SimCaptureMode;

/**
 * Whether a stream is being captured.
 */
typedef enum SimCaptureState {
  SIM_NOT_CAPTURING,
  SIM_CAPTURING,
  SIM_CAPTURE_BROKEN,
} SimCaptureState;

/**
 * Where memory lives.
 */
typedef enum SimMemoryKind {
  /**
   * The driver does not know it.
   */
  SIM_PAGEABLE,
  SIM_DEVICE,
  SIM_PINNED,
  SIM_MANAGED,
  /**
   * A module's variable: device memory that the client cannot free.
   */
  SIM_VARIABLE,
} SimMemoryKind;

/**
 * What the bits of a channel are.
 */
typedef enum SimChannel {
  SIM_UNSIGNED_CHANNEL,
  SIM_SIGNED_CHANNEL,
  SIM_FLOAT_CHANNEL,
} SimChannel;

/**
 * What lies outside a texture.
 */
typedef enum SimOutside {
  SIM_WRAP,
  SIM_CLAMP,
  SIM_MIRROR,
  SIM_BORDER,
} SimOutside;

/**
 * Names one object. It is not an address.
 */
typedef void *SimHandle;

/**
 * How many work-items a launch has, and what they share.
 */
typedef struct SimShape {
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t cluster[3];
  uint32_t dynamic_local_bytes;
  /**
   * Whether all groups run at once.
   */
  bool cooperative;
} SimShape;

/**
 * A launch. Its arguments are one pointer each in `arguments`, or else packed in `packed`.
 */
typedef struct SimLaunch {
  SimHandle function;
  struct SimShape shape;
  const void *const *arguments;
  const void *packed;
  size_t packed_bytes;
} SimLaunch;

/**
 * What a node does: launches `launch` if that is not null, and otherwise records `event`.
 */
typedef struct SimNodeTask {
  const struct SimLaunch *launch;
  SimHandle event;
} SimNodeTask;

/**
 * What the driver knows of an address: for pageable memory, zeros.
 */
typedef struct SimPointer {
  enum SimMemoryKind kind;
  uint64_t base;
  uint64_t bytes;
  SimHandle context;
  int32_t device;
} SimPointer;

/**
 * What a function needs. A size that it leaves open is 0.
 */
typedef struct SimFunctionInfo {
  /**
   * Lasts as long as the module.
   */
  const char *name;
  uint32_t local_bytes;
  uint32_t private_bytes;
  /**
   * What `sim_function_opt_in` was given, or `UINT32_MAX`.
   */
  uint32_t opted_local_bytes;
  uint32_t max_group_size;
  uint32_t required_block[3];
  uint32_t required_cluster[3];
} SimFunctionInfo;

/**
 * An array. Axes that it lacks are 0, and a layered one has its layers on the third.
 */
typedef struct SimArrayShape {
  uint64_t extent[3];
  bool layered;
  bool has_surfaces;
  enum SimChannel channel;
  uint32_t channel_bytes;
  uint32_t channels;
} SimArrayShape;

/**
 * One side of a copy.
 */
typedef struct SimSide {
  uint64_t address;
  uint64_t row_pitch;
  uint64_t slice_pitch;
} SimSide;

/**
 * How a texture is read.
 */
typedef struct SimSampling {
  enum SimOutside outside[3];
  bool linear;
  bool normalized;
  /**
   * Otherwise integers of 8 and 16 bits are read as floats up to 1.
   */
  bool keeps_integers;
} SimSampling;

/**
 * A copy of `slices` times `rows` rows of `width` bytes.
 */
typedef struct SimTransfer {
  struct SimSide destination;
  struct SimSide source;
  uint64_t width;
  uint64_t rows;
  uint64_t slices;
} SimTransfer;

/**
 * Starts a call, which goes on only if this gives `SIM_OK`.
 *
 * # Safety
 * `name` is a text that lasts for ever.
 */
enum SimStatus sim_enter(const char *name, bool needs_initialization);

/**
 * Starts the driver. Like a real one, it shuts down in an exit handler and does not survive `fork`.
 */
enum SimStatus sim_initialize(void);

/**
 * The number of devices: `PI_SIM_DEVICES`, or 1.
 */
int32_t sim_device_count(void);

/**
 * Reports that the current call broke a rule, and returns `status`.
 *
 * # Safety
 * `rule` is a text.
 */
enum SimStatus sim_violation(enum SimStatus status, const char *rule);

/**
 * For tests: how many rules have been broken.
 */
uint64_t sim_violation_count(void);

/**
 * For tests: how many calls have been made whose names start with `prefix`.
 *
 * # Safety
 * `prefix` is a text.
 */
uint64_t sim_call_count(const char *prefix);

/**
 * Sets the calling thread's mode, and returns the one that it had.
 */
enum SimCaptureMode sim_capture_exchange_mode(enum SimCaptureMode mode);

/**
 * From now on, the stream's work is recorded and not run.
 */
enum SimStatus sim_capture_begin(SimHandle context, SimHandle stream, enum SimCaptureMode mode);

/**
 * Gives the recorded work as a graph, unless something broke the capture.
 */
enum SimStatus sim_capture_end(SimHandle context, SimHandle stream, SimHandle *graph);

/**
 * Says whether a stream is being captured.
 */
enum SimStatus sim_capture_state(SimHandle context, SimHandle stream, enum SimCaptureState *state);

/**
 * Makes a context. If `*context` is not null, it is the handle of a destroyed one, to use again.
 */
void sim_context_create(int32_t device, SimHandle *context);

/**
 * Abandons the context's work and frees its memory.
 */
enum SimStatus sim_context_destroy(SimHandle context);

/**
 * Gives the device of a live context, whether or not it has faulted.
 */
enum SimStatus sim_context_device(SimHandle context, int32_t *device);

/**
 * Gives the fault that has ended the context's work, if one has.
 */
enum SimStatus sim_context_check(SimHandle context);

/**
 * Waits until the context's streams have run, or after a fault skipped, all that they were given.
 */
enum SimStatus sim_context_drain(SimHandle context);

/**
 * Waits for all of the context's streams. This breaks any capture in it.
 */
enum SimStatus sim_context_synchronize(SimHandle context);

/**
 * Makes an event.
 */
enum SimStatus sim_event_create(SimHandle context, bool timed, SimHandle *event);

/**
 * Destroys an event. Streams that already wait for it still do.
 */
enum SimStatus sim_event_destroy(SimHandle event);

/**
 * Makes the event stand for the stream's work so far.
 */
enum SimStatus sim_event_record(SimHandle context, SimHandle stream, SimHandle event);

/**
 * Makes the stream's later work wait for the event as it stands now.
 */
enum SimStatus sim_event_await(SimHandle context, SimHandle stream, SimHandle event);

/**
 * Waits for an event or, without `wait`, gives `SIM_NOT_READY` if it has not been reached.
 */
enum SimStatus sim_event_query(SimHandle event, bool wait);

/**
 * Gives the time from one reached, timed event to another.
 */
enum SimStatus sim_event_elapsed(SimHandle start, SimHandle end, float *milliseconds);

/**
 * Makes an empty graph.
 */
enum SimStatus sim_graph_create(SimHandle *graph);

/**
 * Destroys a graph and its nodes. Its executables can still be launched, but not rewritten.
 */
enum SimStatus sim_graph_destroy(SimHandle graph);

/**
 * Adds a node that runs after `count` others.
 *
 * # Safety
 * `dependencies` has `count` items, and `task` is as for `sim_launch`.
 */
enum SimStatus sim_graph_add(SimHandle graph,
                             const SimHandle *dependencies,
                             size_t count,
                             struct SimNodeTask task,
                             SimHandle *node);

/**
 * Makes a kernel follow an earlier one, but start before that one's writes can be seen.
 */
enum SimStatus sim_graph_add_early_edge(SimHandle graph, SimHandle from, SimHandle to);

/**
 * Makes an executable copy of a graph.
 */
enum SimStatus sim_executable_create(SimHandle context, SimHandle graph, SimHandle *executable);

/**
 * Destroys an executable graph. Runs in flight still finish.
 */
enum SimStatus sim_executable_destroy(SimHandle executable);

/**
 * Rewrites a node for later runs. A refusal changes nothing.
 *
 * # Safety
 * `task` is as for `sim_launch`.
 */
enum SimStatus sim_executable_update(SimHandle executable, SimHandle node, struct SimNodeTask task);

/**
 * Enqueues a run, which starts after the executable's last run.
 */
enum SimStatus sim_executable_launch(SimHandle context, SimHandle stream, SimHandle executable);

/**
 * Enqueues a launch, copying its arguments.
 *
 * # Safety
 * The launch points to a value for each of its function's parameters.
 */
enum SimStatus sim_launch(SimHandle context, SimHandle stream, const struct SimLaunch *launch);

/**
 * The memory of each device: `PI_SIM_MEMORY`, or 8 GiB.
 */
uint64_t sim_memory_total(void);

/**
 * Gives the bytes free on the context's device.
 */
enum SimStatus sim_memory_available(SimHandle context, size_t *bytes);

/**
 * Allocates device, pinned or managed memory.
 */
enum SimStatus sim_memory_allocate(SimHandle context,
                                   enum SimMemoryKind kind,
                                   uint64_t bytes,
                                   uint64_t *address);

/**
 * Frees pinned memory, or else device or managed memory. Like a real driver, it first waits for
 * all the work of the memory's context.
 */
enum SimStatus sim_memory_free(uint64_t address, bool pinned);

/**
 * Makes the client's own memory pinned.
 */
enum SimStatus sim_memory_register(SimHandle context, uint64_t address, uint64_t bytes);

/**
 * Undoes `sim_memory_register`, waiting as `sim_memory_free` does.
 */
enum SimStatus sim_memory_unregister(uint64_t address);

/**
 * Describes the allocation that holds `address`.
 */
struct SimPointer sim_memory_describe(uint64_t address);

/**
 * Loads a module from PTX. If it is refused, `log` gets the reason.
 *
 * # Safety
 * `image` is a text, and `log` is null or has room for `log_bytes`.
 */
enum SimStatus sim_module_load(SimHandle context,
                               const void *image,
                               char *log,
                               size_t log_bytes,
                               SimHandle *module);

/**
 * Unloads a module. Like a real driver, it first waits for all the work of its context.
 */
enum SimStatus sim_module_unload(SimHandle module);

/**
 * Gives the module's function number `index`, or `SIM_NOT_FOUND` past the last.
 */
enum SimStatus sim_module_function_at(SimHandle module, size_t index, SimHandle *function);

/**
 * Finds a function by name.
 *
 * # Safety
 * `name` is a text.
 */
enum SimStatus sim_module_function(SimHandle module, const char *name, SimHandle *function);

/**
 * Finds a variable by name, and gives its address.
 *
 * # Safety
 * `name` is a text.
 */
enum SimStatus sim_module_variable(SimHandle module, const char *name, uint64_t *address);

/**
 * Describes a function.
 */
enum SimStatus sim_function_describe(SimHandle function, struct SimFunctionInfo *info);

/**
 * Gives a parameter's offset and size, or `SIM_INVALID_VALUE` past the last.
 */
enum SimStatus sim_function_parameter(SimHandle function,
                                      size_t index,
                                      size_t *offset,
                                      size_t *size);

/**
 * Notes how much dynamic local memory the function's launches may have.
 */
enum SimStatus sim_function_opt_in(SimHandle function, uint32_t bytes);

/**
 * For tests: how many objects of a kind (`context`, `allocation`, `stream`, `event`, `module`,
 * `graph`, `executable graph`, `array`, `texture`, `surface`;
 * empty for all) the client has made and not destroyed. Destroying
 * a context does not excuse what was left in it.
 *
 * # Safety
 * `kind` is a text.
 */
int64_t sim_live_count(const char *kind);

/**
 * Makes a stream. A blocking one takes turns with the default stream.
 */
enum SimStatus sim_stream_create(SimHandle context, bool blocking, SimHandle *stream);

/**
 * Destroys a stream without waiting. Its work still runs.
 */
enum SimStatus sim_stream_destroy(SimHandle stream);

/**
 * Waits for a stream's work or, without `wait`, gives `SIM_NOT_READY` if some is left.
 */
enum SimStatus sim_stream_query(SimHandle context, SimHandle stream, bool wait);

/**
 * Gives a stream's context.
 */
enum SimStatus sim_stream_context(SimHandle context, SimHandle stream, SimHandle *owner);

/**
 * Has the stream's thread call `function`.
 *
 * # Safety
 * `function` may be called with `data` on another thread.
 */
enum SimStatus sim_stream_call(SimHandle context,
                               SimHandle stream,
                               void (*function)(void *data),
                               void *data);

/**
 * Makes an array in the device's memory.
 */
enum SimStatus sim_array_create(SimHandle context, struct SimArrayShape shape, SimHandle *array);

/**
 * Destroys an array, whose texture and surface objects must be gone. Like a real driver, it first
 * waits for all the work of the array's context.
 */
enum SimStatus sim_array_destroy(SimHandle array);

/**
 * Gives a box of an array as one side of a copy. `origin` and `extent` are in bytes, rows, and
 * slices or layers.
 */
enum SimStatus sim_array_side(SimHandle context,
                              SimHandle array,
                              const uint64_t (*origin)[3],
                              const uint64_t (*extent)[3],
                              struct SimSide *side);

/**
 * Makes a texture object, whose border is zeros.
 */
enum SimStatus sim_texture_create(SimHandle context,
                                  SimHandle array,
                                  struct SimSampling sampling,
                                  SimHandle *texture);

/**
 * Destroys a texture object at once, so a kernel that still needs it faults.
 */
enum SimStatus sim_texture_destroy(SimHandle texture);

/**
 * Makes a surface object.
 */
enum SimStatus sim_surface_create(SimHandle context, SimHandle array, SimHandle *surface);

/**
 * Destroys a surface object at once, so a kernel that still needs it faults.
 */
enum SimStatus sim_surface_destroy(SimHandle surface);

/**
 * Enqueues a copy. A pageable source is read during the call. The call waits for the copy if
 * `wait` is set, if the destination is pageable, or if both sides are host memory.
 */
enum SimStatus sim_copy(SimHandle context, SimHandle stream, struct SimTransfer copy, bool wait);

/**
 * As `sim_copy`, for a driver whose calls do not wait for a copy into pinned memory.
 */
enum SimStatus sim_copy_async(SimHandle context, SimHandle stream, struct SimTransfer copy);

/**
 * Enqueues `count` stores of the low `width` bytes of `value`.
 */
enum SimStatus sim_fill(SimHandle context,
                        SimHandle stream,
                        uint64_t address,
                        uint64_t value,
                        uint64_t width,
                        uint64_t count);

/**
 * Checks a request to move managed memory, which has nowhere to go.
 */
enum SimStatus sim_prefetch(SimHandle context, SimHandle stream, uint64_t address, uint64_t bytes);
