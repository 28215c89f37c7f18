/* What the clients of each plugin on its simulated driver share: a workload, and checks. */
#pragma once

#include "engine.h"
#include "session.h"

/* How many of the engine's objects the driver itself keeps. */
#ifndef LASTING_OBJECTS
#define LASTING_OBJECTS 0
#endif

static Session session;
static Lane lane;

static inline void open_all(void) {
    OK(open_session(&session));
    OK(open_lane(&session, &lane));
}

/* Releases do not wait, so the driver's objects may go a little later. */
static inline void expect_live(const char *kind, int64_t most) {
    for (int tries = 0; sim_live_count(kind) > most; tries++) {
        if (tries == 10000)
            FAIL("%ld of kind `%s` are left, not %ld", sim_live_count(kind), kind, most);
        usleep(1000);
    }
}

static inline void close_all(void) {
    close_lane(&lane);
    close_session(&session);
    const char *kinds[] = {"allocation", "stream",           "event", "module",
                           "graph",      "executable graph"};
    for (size_t i = 0; i < COUNT(kinds); i++)
        expect_live(kinds[i], 0);
    expect_live("", LASTING_OBJECTS);
}

static inline pi_result use_pointers(void) {
    enum { ROW = 8, BYTES = 4 * ROW };
    void *device, *host, *shared;
    static char pageable[BYTES] = {0};
    pi_context context = session.context;
    TRY(piextUSMDeviceAlloc(&device, context, session.device, NULL, BYTES, 0));
    TRY(piextUSMHostAlloc(&host, context, NULL, BYTES, 0));
    pi_result result = piextUSMSharedAlloc(&shared, context, session.device, NULL, BYTES, 0);
    if (result != PI_ERROR_UNSUPPORTED_FEATURE) {
        TRY(result);
        TRY(piextUSMEnqueuePrefetch(lane.queue, shared, BYTES, 0, 0, NULL, NULL));
    }
    TRY(piextUSMEnqueueFill(lane.queue, device, "a", 1, BYTES, 0, NULL, NULL));
    TRY(piextUSMEnqueueFill(lane.queue, device, "bc", 2, 16, 0, NULL, NULL));
    TRY(piextUSMEnqueueFill(lane.queue, device, "defg", 4, 8, 0, NULL, NULL));
    TRY(piextUSMEnqueueMemcpy2D(lane.queue, PI_FALSE, host, 2, device, ROW, 2, 4, 0, NULL, NULL));
    TRY(piextUSMEnqueueMemcpy(lane.queue, PI_TRUE, pageable, host, 8, 0, NULL, NULL));
    EXPECT(strcmp(pageable, "debcaaaa") == 0);
    return piextUSMFree(context, device);
}

static inline pi_result use_events(Lane *timed, pi_event *events, size_t count) {
    pi_uint64 end;
    TRY(piQueueCreate(session.context, session.device, PI_QUEUE_FLAG_PROFILING_ENABLE,
                      &timed->queue));
    TRY(open_lane(&session, timed));
    TRY(step(&session, timed, 7, &events[0]));
    TRY(piEnqueueEventsWait(lane.queue, 1, events, NULL));
    for (size_t i = 1; i < count; i++)
        TRY(step(&session, &lane, i, &events[i]));
    TRY(piEventsWait(count, events));
    TRY(piEventGetProfilingInfo(events[0], PI_PROFILING_INFO_COMMAND_END, sizeof end, &end, NULL));
    return verify(timed);
}

/* Enough small downloads that the last ones go through pinned memory. */
static inline pi_result read_often(void) {
    static uint32_t word;
    for (int round = 0; round < 66; round++)
        TRY(verify(&lane));
    TRY(step(&session, &lane, 3, NULL));
    TRY(piEnqueueMemBufferRead(lane.queue, lane.buffer, PI_FALSE, 0, sizeof word, &word, 0, NULL, NULL));
    TRY(piQueueFinish(lane.queue));
    EXPECT_EQUAL(word, lane.expected);
    return PI_SUCCESS;
}

/* Uses each kind of object and command, checking every result, and stops at the first error. */
static inline pi_result use_everything(void) {
    static pi_event events[400];
    Lane timed = {0};
    size_t available;
    TRY(open_session(&session));
    TRY(open_lane(&session, &lane));
    pi_result asked = piDeviceGetInfo(session.device, PI_EXT_INTEL_DEVICE_INFO_FREE_MEMORY,
                                      sizeof available, &available, NULL);
    if (asked != PI_ERROR_UNSUPPORTED_FEATURE)
        TRY(asked);
    TRY(use_pointers());
    TRY(burst(&session, &lane, 400));
    for (uint32_t value = 0; value < 20; value++) {
        TRY(step(&session, &lane, value, NULL));
        TRY(piQueueFinish(lane.queue));
    }
    TRY(read_often());
    pi_result result = use_events(&timed, events, COUNT(events));
    for (size_t i = 0; i < COUNT(events); i++)
        RELEASE(piEventRelease, events[i]);
    close_lane(&timed);
    return result == PI_SUCCESS ? verify(&lane) : result;
}

/* With a failure injected, the outcome is an error or else the right results, and no leak. */
static inline void everything_is_destroyed(void) {
    if (use_everything() == PI_SUCCESS)
        puts("succeeded");
    else
        printf("failed: %s\n", last_error());
    close_all();
}

static inline pi_usm_type kind_of(const void *pointer) {
    pi_usm_type kind;
    OK(piextUSMGetMemAllocInfo(session.context, pointer, PI_MEM_ALLOC_TYPE, sizeof kind, &kind, NULL));
    return kind;
}

/* Checks what pi says of another library's allocation, and that a kernel can use it. */
static inline void expect_foreign(char *base, size_t size, pi_usm_type kind) {
    size_t found;
    uint32_t word = 1;
    EXPECT_EQUAL(kind_of(base + size - 1), kind);
    OK(piextUSMGetMemAllocInfo(session.context, base + 1, PI_MEM_ALLOC_SIZE, sizeof found, &found,
                               NULL));
    EXPECT_EQUAL(found, size);
    OK(piextUSMEnqueueFill(lane.queue, base, &word, sizeof word, sizeof word * WORDS, 0, NULL, NULL));
    OK(mix(&session, lane.queue, (pi_argument){PI_ARGUMENT_POINTER, 0, base}, 2, NULL));
    OK(piextUSMEnqueueMemcpy(lane.queue, PI_TRUE, &word, base, sizeof word, 0, NULL, NULL));
    EXPECT_EQUAL(word, 33);
}
