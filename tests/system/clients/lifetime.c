/* The ends of a process: `exit` with work and threads still going, and `fork`. */
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>

#include "session.h"

static Session session;
static Lane lane;

/* Also called by unload.c. Leaves work in flight, and nothing released. */
void compute(void) {
    OK(open_session(&session));
    OK(open_lane(&session, &lane));
    OK(burst(&session, &lane, 100));
    OK(verify(&lane));
    OK(burst(&session, &lane, 100));
}

static void release_all(void) {
    close_lane(&lane);
    close_session(&session);
    puts("released");
}

/* Registered first, it runs after the handlers of pi and of the driver. */
static void release_in_handler(void) {
    atexit(release_all);
    compute();
}

static sem_t launching;

static void *launch_for_ever(void *unused) {
    Lane own = {0};
    OK(open_lane(&session, &own));
    OK(burst(&session, &own, 20));
    sem_post(&launching);
    pi_result result;
    while ((result = burst(&session, &own, 50)) == PI_SUCCESS &&
           (result = verify(&own)) == PI_SUCCESS) {
    }
    if (result != PI_ERROR_UNINITIALIZED)
        FAIL("%s", last_error());
    return unused;
}

static void start_launching(void) {
    pthread_t threads[4];
    OK(open_session(&session));
    sem_init(&launching, 0, 0);
    for (size_t i = 0; i < COUNT(threads); i++)
        EXPECT_EQUAL(pthread_create(&threads[i], NULL, launch_for_ever, NULL), 0);
    for (size_t i = 0; i < COUNT(threads); i++)
        sem_wait(&launching);
    usleep(getpid() % 2000);
}

static void exit_while_launching(void) {
    start_launching();
    exit(0);
}

static void *compute_once_more(void *unused) {
    OK(burst(&session, &lane, 100));
    OK(verify(&lane));
    puts("computed");
    return unused;
}

static void compute_here(void) { compute_once_more(NULL); }

static void compute_on_a_thread(void) {
    pthread_t thread;
    EXPECT_EQUAL(pthread_create(&thread, NULL, compute_once_more, NULL), 0);
    EXPECT_EQUAL(pthread_join(thread, NULL), 0);
}

/* Registered last, they run while the devices are still open. */
static void compute_in_handlers(void) {
    start_launching();
    OK(open_lane(&session, &lane));
    compute_here();
    atexit(compute_here);
    atexit(compute_on_a_thread);
}

static void expect_refused_for_fork(pi_result result) {
    EXPECT_EQUAL(result, PI_ERROR_UNINITIALIZED);
    EXPECT(strstr(last_error(), "fork"));
}

static void fork_during_a_burst(void) {
    compute();
    pid_t child = fork();
    if (child == 0) {
        pi_context context;
        alarm(20);
        expect_refused_for_fork(burst(&session, &lane, 1));
        expect_refused_for_fork(piQueueFinish(lane.queue));
        expect_refused_for_fork(piContextCreate(NULL, 1, &session.device, NULL, NULL, &context));
        exit(0);
    }
    int status;
    OK(burst(&session, &lane, 100));
    EXPECT_EQUAL(waitpid(child, &status, 0), child);
    EXPECT_EQUAL(status, 0);
    OK(verify(&lane));
}

int main(int count, char **arguments) {
    const Scenario scenarios[] = {SCENARIO(compute), SCENARIO(release_in_handler),
                                  SCENARIO(exit_while_launching), SCENARIO(compute_in_handlers),
                                  SCENARIO(fork_during_a_burst)};
    run_scenario(scenarios, COUNT(scenarios), arguments[count - 1]);
}
