/* The example plugin behind a table that one macro reshapes, for the tests of the loader. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <pi/pi_plugin.h>

#define piPluginGet example_table
#include "../../examples/plugin/plugin.c"
#undef piPluginGet

#define REQUIRED_BYTES offsetof(pi_plugin, queue_wait)

/* A table of `size` bytes, which poison follows up to `room`, and then a page that cannot be read.
 * The poison is not null, so a loader that takes it for an entry calls it. */
static pi_plugin *reshaped(size_t size, size_t room) {
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_NONE);
    void *start = memset(pages + page - room, 0xdb, room);
    pi_plugin *copy = memcpy(start, example_table(), size < sizeof table ? size : sizeof table);
    copy->size = size;
    return copy;
}

pi_result refuse_to_start(const pi_plugin_services *services, pi_uint32 *device_count) {
    initialize(services, device_count);
    return fail(PI_ERROR_DEVICE_NOT_FOUND, "install the example driver");
}

/* The first of two devices is broken. */
pi_result count_two(const pi_plugin_services *services, pi_uint32 *device_count) {
    initialize(services, device_count);
    *device_count = 2;
    return PI_SUCCESS;
}

pi_result describe_second(pi_uint32 device, pi_plugin_device_description *description) {
    return device ? device_describe(device, description)
                  : fail(PI_ERROR_DEVICE_NOT_AVAILABLE, "it is on fire");
}

/* Like a driver that compiles at a launch, it registers an exit handler long after it started. It
 * crashes if that runs while it has work, or if it is used afterwards. */
static _Atomic int has_launched, is_working, is_torn_down;

static void tear_down(void) {
    is_torn_down = 1;
    if (is_working)
        abort();
    usleep(20000);
}

static void expect_whole(void) {
    if (is_torn_down)
        abort();
}

pi_result submit_lazily(pi_plugin_queue queue, pi_plugin_command *commands, size_t count,
                        size_t stride, size_t *accepted) {
    expect_whole();
    for (size_t i = 0; i < count; i++) {
        pi_plugin_command *command = (pi_plugin_command *)element(commands, stride, i);
        if (command->flags & PI_PLUGIN_COMMAND_MARK)
            command->mark = (pi_plugin_mark)&stateless;
        if (command->kind != PI_PLUGIN_COMMAND_LAUNCH)
            continue;
        is_working = 1;
        if (!has_launched++)
            atexit(tear_down);
    }
    return queue_submit(queue, commands, count, stride, accepted);
}

pi_result finish_work(pi_plugin_queue queue, pi_plugin_mark mark, pi_uint64 timeout_ns,
                      pi_bool *reached) {
    (void)queue, (void)mark, (void)timeout_ns;
    expect_whole();
    is_working = 0;
    *reached = PI_TRUE;
    return PI_SUCCESS;
}

void forget_mark(pi_plugin_queue queue, pi_plugin_mark mark) {
    (void)queue, (void)mark;
    expect_whole();
}

/* The firmware's name is its whole language. */
pi_result describe_language(pi_uint32 device, pi_plugin_device_description *description) {
    pi_result result = device_describe(device, description);
    description->source_language = "firmware";
    description->capabilities |= PI_CAPABILITY_SOURCE;
#ifdef SOURCE_ONLY
    description->capabilities &= ~PI_CAPABILITY_BINARY;
#endif
    return result;
}

pi_result miss_compiler(pi_uint32 device, const char **identity) {
    (void)device, (void)identity;
    return fail(PI_ERROR_COMPILER_NOT_AVAILABLE, "install the example compiler");
}

const pi_plugin *piPluginGet(void) {
    pi_plugin *crafted = reshaped(sizeof table, sizeof table);
#if defined(OLDER)
    crafted = reshaped(REQUIRED_BYTES, REQUIRED_BYTES);
    crafted->version_minor -= PI_VERSION_MINOR > 0;
#elif defined(NEWER)
    crafted = reshaped(sizeof table + 64, sizeof table + 64);
    crafted->version_minor++;
#elif defined(POISONED)
    crafted = reshaped(REQUIRED_BYTES, sizeof table);
#elif defined(OTHER_MAJOR)
    crafted = reshaped(offsetof(pi_plugin, initialize), sizeof table);
    crafted->size = sizeof table;
    crafted->version_major = 77;
    crafted->version_minor = 3;
#elif defined(TOO_SHORT)
    crafted = reshaped(offsetof(pi_plugin, queue_submit), sizeof table);
#elif defined(NO_TABLE)
    crafted = NULL;
#elif defined(NO_DRIVER)
    crafted->initialize = refuse_to_start;
#elif defined(BROKEN_DEVICE)
    crafted->initialize = count_two;
    crafted->device_describe = describe_second;
#elif defined(NO_COMPILER)
    crafted->device_describe = describe_language;
    crafted->compiler_identify = miss_compiler;
#elif defined(LATE_HANDLER) || defined(SOURCE_ONLY)
    crafted->device_describe = describe_language;
    crafted->queue_submit = submit_lazily;
    crafted->queue_wait = finish_work;
    crafted->mark_release = forget_mark;
#elif defined(UNDEFINED_SYMBOL)
    extern void function_of_a_newer_driver(void);
    function_of_a_newer_driver();
#endif
    return crafted;
}
