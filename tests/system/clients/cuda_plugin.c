/* What the cuda plugin asks of its driver, seen through the simulated one. */
#include <cuda.h>
#include <pthread.h>
#include <sys/resource.h>
#include <time.h>

#include "workload.h"

#define CUDA(call) EXPECT_EQUAL(call, CUDA_SUCCESS)

enum { BURST = 1000 };

/* A launch on its own may be a graph of one node. */
static uint64_t driver_launches(void) {
    return sim_call_count("cuLaunchKernel") + sim_call_count("cuGraphLaunch");
}

/* In how many pieces a checked burst went to the driver. */
static uint64_t pieces_of_a_burst(Lane *on) {
    uint64_t before = driver_launches();
    OK(burst(&session, on, BURST));
    OK(verify(on));
    return driver_launches() - before;
}

/* A busy machine can stretch any one burst until it is none. */
static void expect_batching(Lane *on) {
    for (int tries = 0; pieces_of_a_burst(on) > BURST / 4; tries++)
        EXPECT(tries < 100);
}

static void expect_no_batching(Lane *on) {
    for (int tries = 0; tries < 5; tries++)
        EXPECT_EQUAL(pieces_of_a_burst(on), BURST);
}

static void bursts_become_graphs(void) {
    open_all();
    OK(step(&session, &lane, 1, NULL));
    EXPECT_EQUAL(sim_call_count("cuLaunchKernel"), 1);
    expect_batching(&lane);
    close_all();
}

/* Prints whether a burst's graphs start their kernels early. */
static void early_starts(void) {
    open_all();
    expect_batching(&lane);
    puts(sim_call_count("cuGraphAddDependencies_v2") ? "early" : "in turn");
    close_all();
}

static void a_flag_ends_batching(void) {
    OK(open_session(&session));
    OK(piQueueCreate(session.context, session.device, PI_EXT_QUEUE_FLAG_NO_BATCHING, &lane.queue));
    OK(open_lane(&session, &lane));
    expect_no_batching(&lane);
    close_all();
}

static void exporting_the_stream_ends_batching(void) {
    pi_native_handle stream;
    open_all();
    expect_batching(&lane);
    OK(piextQueueGetNativeHandle(lane.queue, &stream, NULL));
    expect_no_batching(&lane);
    OK(piextQueueSetBatching(lane.queue, PI_TRUE));
    expect_batching(&lane);
    close_all();
}

static void exporting_the_context_ends_batching(void) {
    pi_native_handle context;
    Lane later = {0};
    open_all();
    expect_batching(&lane);
    OK(piextContextGetNativeHandle(session.context, &context));
    OK(open_lane(&session, &later));
    expect_no_batching(&lane);
    expect_no_batching(&later);
    close_lane(&later);
    close_all();
}

static void enter_primary_context(void) {
    CUcontext primary;
    CUDA(cuDevicePrimaryCtxRetain(&primary, 0));
    CUDA(cuCtxSetCurrent(primary));
    CUDA(cuDevicePrimaryCtxRelease(0));
}

static void imported_streams_do_not_batch(void) {
    CUstream streams[] = {NULL, NULL};
    OK(open_session(&session));
    enter_primary_context();
    CUDA(cuStreamCreate(&streams[1], CU_STREAM_NON_BLOCKING));
    for (size_t i = 0; i < COUNT(streams); i++) {
        Lane imported = {0};
        OK(piextQueueCreateWithNativeHandle((pi_native_handle)streams[i], 0, session.context,
                                            session.device, true, NULL, &imported.queue));
        OK(open_lane(&session, &imported));
        expect_no_batching(&imported);
        close_lane(&imported);
    }
    close_all();
}

static void imported_contexts_do_not_batch(void) {
    CUcontext context;
    OK(piextDeviceSelect(NULL, &session.device));
    CUDA(cuCtxCreate(&context, NULL, 0, 0));
    CUDA(cuCtxPopCurrent(NULL));
    OK(piextContextCreateWithNativeHandle((pi_native_handle)context, 1, &session.device, true,
                                          &session.context));
    open_all();
    expect_no_batching(&lane);
    close_all();
}

static void a_foreign_pointer_ends_batching(void) {
    CUdeviceptr foreign;
    uint32_t word;
    open_all();
    expect_batching(&lane);
    enter_primary_context();
    CUDA(cuMemAlloc(&foreign, WORDS * sizeof word));
    CUDA(cuMemsetD32(foreign, 1, WORDS));
    CUDA(cuCtxSynchronize());
    OK(mix(&session, lane.queue, (pi_argument){PI_ARGUMENT_POINTER, 0, (void *)foreign}, 2, NULL));
    CUDA(cuCtxSynchronize());
    CUDA(cuMemcpyDtoH(&word, foreign, sizeof word));
    EXPECT_EQUAL(word, 33);
    expect_no_batching(&lane);
    CUDA(cuMemFree(foreign));
    close_all();
}

static void hidden_events_are_reused(void) {
    open_all();
    for (uint32_t value = 0; value < 100000; value++) {
        pi_event event;
        OK(step(&session, &lane, value, &event));
        OK(piEventRelease(event));
    }
    OK(verify(&lane));
    EXPECT(sim_call_count("cuEventCreate") < 5000);
    close_all();
}

static void a_foreign_context_stays_current(void) {
    CUcontext foreign, current;
    CUDA(cuInit(0));
    CUDA(cuCtxCreate(&foreign, NULL, 0, 0));
    OK(use_everything());
    CUDA(cuCtxGetCurrent(&current));
    EXPECT(current == foreign);
    close_lane(&lane);
    close_session(&session);
    CUDA(cuCtxGetCurrent(&current));
    EXPECT(current == foreign);
}

static void *use_and_close(void *unused) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    OK(use_everything());
    expect_batching(&lane);
    close_lane(&lane);
    close_session(&session);
    expect_live("module", 0);
    expect_live("allocation", 0);
    CUDA(cuThreadExchangeStreamCaptureMode(&mode));
    EXPECT_EQUAL(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
    return unused;
}

static void another_threads_capture_survives(void) {
    CUcontext primary;
    CUstream stream;
    CUgraph graph;
    pthread_t user;
    CUDA(cuInit(0));
    CUDA(cuDevicePrimaryCtxRetain(&primary, 0));
    CUDA(cuCtxSetCurrent(primary));
    CUDA(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    CUDA(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    EXPECT_EQUAL(pthread_create(&user, NULL, use_and_close, NULL), 0);
    pthread_join(user, NULL);
    CUDA(cuStreamEndCapture(stream, &graph));
}

/* No thread wakes, spins or calls the driver. */
static void an_idle_process_sleeps(void) {
    struct rusage before, after;
    open_all();
    expect_batching(&lane);
    OK(burst(&session, &lane, BURST));
    for (int tries = 0;; tries++) {
        uint64_t calls = sim_call_count("");
        clock_t spent = clock();
        getrusage(RUSAGE_SELF, &before);
        usleep(300000);
        getrusage(RUSAGE_SELF, &after);
        long wake_ups = after.ru_nvcsw - before.ru_nvcsw;
        spent = clock() - spent;
        if (sim_call_count("") == calls && wake_ups <= 1 && spent < CLOCKS_PER_SEC / 100)
            break;
        if (tries == 10)
            FAIL("idle, it woke %ld times and spent %ld us", wake_ups, (long)spent);
    }
    OK(verify(&lane));
}

int main(int count, char **arguments) {
    const Scenario scenarios[] = {
        SCENARIO(bursts_become_graphs),
        SCENARIO(early_starts),
        SCENARIO(a_flag_ends_batching),
        SCENARIO(exporting_the_stream_ends_batching),
        SCENARIO(exporting_the_context_ends_batching),
        SCENARIO(imported_streams_do_not_batch),
        SCENARIO(imported_contexts_do_not_batch),
        SCENARIO(a_foreign_pointer_ends_batching),
        SCENARIO(everything_is_destroyed),
        SCENARIO(hidden_events_are_reused),
        SCENARIO(a_foreign_context_stays_current),
        SCENARIO(another_threads_capture_survives),
        SCENARIO(an_idle_process_sleeps),
    };
    run_scenario(scenarios, COUNT(scenarios), arguments[count - 1]);
}
