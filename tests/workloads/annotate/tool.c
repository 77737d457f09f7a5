/* The tool API, in C or C++. Each case checks what it is given. */
#include <cprof.h>
#include <cprof_tool.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>

#include "tests/workloads/annotate/cases.h"

enum { THREADS = 4, CALLS = 20000 };

static cprof_subscription subscription;
static long entries, exits, batches;

static cprof_kind kind_of(const char *name)
{
    cprof_kind kind;
    CHECK(cprof_kind_id(name, &kind) == CPROF_OK);
    return kind;
}

static const char *name_of(cprof_operation operation)
{
    const char *name;
    CHECK(cprof_operation_name(operation, &name) == CPROF_OK);
    return name;
}

static int print_operation(cprof_operation operation, void *expected)
{
    cprof_kind kind;
    const char *name;
    CHECK(cprof_operation_kind(operation, &kind) == CPROF_OK && kind == *(cprof_kind *)expected);
    CHECK(cprof_kind_name(kind, &name) == CPROF_OK);
    return printf("%s %s\n", name, name_of(operation)) < 0;
}

static int print_kind(cprof_kind kind, void *unused)
{
    (void)unused;
    return cprof_iterate_operations(kind, print_operation, &kind);
}

static int stop_at_once(uint32_t id, void *count)
{
    ++*(int *)count;
    return id != 0;
}

static void names(void)
{
    int count = 0;
    CPROF_SCOPE("parse");
    cprof_task_begin(cprof_domain_create("net"), cprof_name_create("hello"));
    cprof_task_end(cprof_domain_create("net"));
    CHECK(cprof_iterate_kinds(print_kind, NULL) == CPROF_OK);
    CHECK(cprof_iterate_kinds(stop_at_once, &count) == CPROF_OK && count == 1);
    CHECK(cprof_iterate_operations(kind_of("@file"), stop_at_once, &count) == CPROF_OK);
    CHECK(count == 2);
}

static void print_event(const cprof_event *event, void *data)
{
    CHECK(data == &subscription && event->tid == gettid() && event->site);
    CHECK(cprof_flush(subscription) == CPROF_IN_CALLBACK);
    CHECK(cprof_unsubscribe(subscription) == CPROF_IN_CALLBACK);
    CHECK(event->phase == CPROF_ENTER || (event->start_ns && event->end_ns >= event->start_ns));
    CPROF_SCOPE("in_tool");
    touch();
    errno = EDOM;
    dprintf(1, "%s %s %d %d\n", event->phase == CPROF_ENTER ? "enter" : "exit",
            name_of(event->operation), (int)event->bytes, event->error);
}

static void count_batch(const cprof_event *events, size_t count, void *unused)
{
    (void)unused;
    CHECK(count > 0 && count <= 64);
    for (size_t i = 0; i < count; i++)
        CHECK(events[i].phase == CPROF_EXIT && !strcmp(name_of(events[i].operation), "step"));
    __atomic_add_fetch(&exits, count, __ATOMIC_RELAXED);
    __atomic_add_fetch(&batches, 1, __ATOMIC_RELAXED);
}

static void bad_arguments(void)
{
    const char *name = NULL;
    cprof_kind kind;
    static const uint32_t ids[] = {0, 4000, 1000000, UINT32_MAX};
    for (const uint32_t *id = ids; id < ids + 4; id++) {
        CHECK(cprof_kind_name(*id, &name) == CPROF_BAD_KIND);
        CHECK(cprof_operation_name(*id, &name) == CPROF_BAD_OPERATION && !name);
        CHECK(cprof_operation_kind(*id, &kind) == CPROF_BAD_OPERATION);
        CHECK(cprof_iterate_operations(*id, stop_at_once, NULL) == CPROF_BAD_KIND);
        CHECK(cprof_subscribe(id, 1, print_event, NULL, &subscription) == CPROF_BAD_KIND);
        CHECK(cprof_flush(*id) == CPROF_BAD_SUBSCRIPTION);
        CHECK(cprof_unsubscribe(*id) == CPROF_BAD_SUBSCRIPTION);
    }
    CHECK(cprof_kind_id("@files", &kind) == CPROF_BAD_KIND);
    CHECK(cprof_kind_id(NULL, &kind) == CPROF_BAD_ARGUMENT);
    CHECK(cprof_kind_name(kind = kind_of("idle"), NULL) == CPROF_BAD_ARGUMENT);
    CHECK(cprof_subscribe(NULL, 1, print_event, NULL, &subscription) == CPROF_BAD_ARGUMENT);
    CHECK(cprof_subscribe(&kind, 1, NULL, NULL, &subscription) == CPROF_BAD_ARGUMENT);
    CHECK(cprof_subscribe_buffer(&kind, 1, 0, count_batch, 0, &subscription) == CPROF_BAD_ARGUMENT);
    for (int i = 0; i < CPROF_MAX_SUBSCRIPTIONS; i++)
        CHECK(cprof_subscribe(&kind, 1, print_event, NULL, &subscription) == CPROF_OK);
    cprof_subscription last = subscription;
    CHECK(cprof_subscribe(&kind, 1, print_event, NULL, &subscription) == CPROF_NO_ROOM);
    CHECK(cprof_unsubscribe(last) == CPROF_OK);
    CHECK(cprof_subscribe(&kind, 1, print_event, NULL, &subscription) == CPROF_OK);
    CHECK(cprof_unsubscribe(last) == CPROF_BAD_SUBSCRIPTION);
    CHECK(!strcmp(cprof_status_text(CPROF_BAD_KIND), "no such kind"));
}

static void callbacks(void)
{
    char bytes[5];
    cprof_kind kinds[] = {kind_of("@file"), kind_of("net")};
    int zero = open("/dev/zero", O_RDONLY);
    CHECK(cprof_subscribe(kinds, 2, print_event, &subscription, &subscription) == CPROF_OK);
    CPROF_SCOPE("other_kind");
    cprof_task_begin(cprof_domain_create("net"), cprof_name_create("hello"));
    CHECK(read(zero, bytes, sizeof bytes) == sizeof bytes);
    CHECK(open("/no/such/file", O_RDONLY) < 0 && errno == ENOENT);
    cprof_task_end(cprof_domain_create("net"));
    cprof_pause();
    CHECK(fsync(-1) < 0);
    cprof_resume();
    CHECK(cprof_unsubscribe(subscription) == CPROF_OK);
    close(zero);
}

static void steps(int count)
{
    for (int i = 0; i < count; i++) {
        CPROF_SCOPE("step");
    }
}

static void *many_steps(void *unused)
{
    steps(CALLS);
    return unused;
}

static void subscribe_to_steps(cprof_batch_callback *callback)
{
    cprof_kind kind = kind_of("scope");
    CHECK(cprof_subscribe_buffer(&kind, 1, 64, callback, NULL, &subscription) == CPROF_OK);
}

static void buffers(void)
{
    pthread_t threads[THREADS];
    subscribe_to_steps(count_batch);
    steps(130);
    CHECK(exits == 128 && batches == 2);
    CHECK(cprof_flush(subscription) == CPROF_OK && exits == 130);
    CHECK(cprof_flush(subscription) == CPROF_OK && batches == 3);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(many_steps, NULL);
    while (__atomic_load_n(&exits, __ATOMIC_RELAXED) < THREADS * CALLS)
        cprof_flush(subscription);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    steps(1);
    CHECK(cprof_unsubscribe(subscription) == CPROF_OK && exits == 131 + THREADS * CALLS);
}

static void print_batch(const cprof_event *events, size_t count, void *unused)
{
    (void)unused;
    dprintf(1, "%zu %s\n", count, events->tid == getpid() ? "own" : "foreign");
}

static void fork_and_exit(void)
{
    subscribe_to_steps(print_batch);
    steps(5);
    pid_t child = fork();
    if (!child) {
        steps(3);
        _exit(0);
    }
    wait_for_success(child);
}

static int subscribed, stopping;

static void check_subscribed(const cprof_event *event, void *unused)
{
    (void)event, (void)unused;
    __atomic_add_fetch(&entries, 1, __ATOMIC_RELAXED);
    sched_yield();
    CHECK(__atomic_load_n(&subscribed, __ATOMIC_RELAXED));
}

static void *step_until_stopped(void *unused)
{
    while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED))
        steps(1);
    return unused;
}

static void churn(void)
{
    pthread_t thread = start_thread(step_until_stopped, NULL);
    cprof_kind kind = kind_of("scope");
    for (int i = 0; i < 40; i++) {
        __atomic_store_n(&subscribed, 1, __ATOMIC_RELAXED);
        long before = __atomic_load_n(&entries, __ATOMIC_RELAXED);
        CHECK(cprof_subscribe(&kind, 1, check_subscribed, NULL, &subscription) == CPROF_OK);
        while (__atomic_load_n(&entries, __ATOMIC_RELAXED) == before)
            sched_yield();
        CHECK(cprof_unsubscribe(subscription) == CPROF_OK);
        __atomic_store_n(&subscribed, 0, __ATOMIC_RELAXED);
        sched_yield();
    }
    __atomic_store_n(&stopping, 1, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
}

static void use_vectors(const cprof_event *event, void *unused)
{
    (void)unused;
    char text[64];
    snprintf(text, sizeof text, "%f %Lf", pow(event->operation, 1.5), 1.0L / event->tid);
    exits += event->phase == CPROF_EXIT;
}

static void batch_uses_vectors(const cprof_event *events, size_t count, void *unused)
{
    while (count--)
        use_vectors(events++, unused);
}

/* The arguments and results of a traced function are in vector registers as a callback runs. */
static void vectors(void)
{
    cprof_kind kind = kind_of("libm.so.6");
    CHECK(cprof_subscribe(&kind, 1, use_vectors, NULL, &subscription) == CPROF_OK);
    CHECK(cprof_subscribe_buffer(&kind, 1, 2, batch_uses_vectors, 0, &subscription) == CPROF_OK);
    for (int i = 1; i <= 10; i++)
        CHECK(hypot(3.0 * i, 4.0 * i) == 5.0 * i && hypotl(3.0L * i, 4.0L * i) == 5.0L * i);
    CHECK(exits == 40);
}

static void sleep_briefly(const cprof_event *event, void *unused)
{
    (void)event, (void)unused;
    usleep(1);
}

static void *step_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    steps(1);
    exits++;
    pthread_testcancel();
    exits++;
    return unused;
}

static void cancellation(void)
{
    CHECK(cprof_subscribe(NULL, 0, sleep_briefly, NULL, &subscription) == CPROF_OK);
    run_thread(step_while_cancelled, NULL);
    CHECK(cprof_unsubscribe(subscription) == CPROF_OK && exits == 1);
}

static __attribute__((noinline)) void lock_and_write(int times)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < times; i++)
        CHECK(!pthread_mutex_lock(&mutex) && !write(1, "", 0) && !pthread_mutex_unlock(&mutex));
}

static void count_and_call(const cprof_event *events, size_t count, void *total)
{
    (void)events;
    *(size_t *)total += count;
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    CHECK(!pthread_mutex_lock(&mutex) && !pthread_mutex_unlock(&mutex));
}

/* The same sites are called while nobody wants them, and while one group or both are wanted. */
static void groups(void)
{
    cprof_kind file = kind_of("@file"), lock = kind_of("@lock");
    cprof_subscription second;
    size_t writes = 0, locks = 0;
    lock_and_write(100);
    CHECK(cprof_subscribe_buffer(&file, 1, 7, count_and_call, &writes, &subscription) == CPROF_OK);
    lock_and_write(100);
    CHECK(cprof_flush(subscription) == CPROF_OK && writes == 100);
    CHECK(cprof_subscribe_buffer(&lock, 1, 7, count_and_call, &locks, &second) == CPROF_OK);
    lock_and_write(100);
    CHECK(cprof_unsubscribe(subscription) == CPROF_OK && writes == 200);
    lock_and_write(100);
    CHECK(cprof_unsubscribe(second) == CPROF_OK && locks == 400);
    lock_and_write(100);
}

int main(int argc, char **argv)
{
    CASE(names);
    CASE(bad_arguments);
    CASE(callbacks);
    CASE(buffers);
    CASE(fork_and_exit);
    CASE(churn);
    CASE(groups);
    CASE(vectors);
    CASE(cancellation);
    return 2;
}
