/* Loops of annotations, and the two scopes that people write by hand. The library's symbols are
 * found at run time, so that the other cases also run without it. */
#include <dlfcn.h>

#include "include/cprof.h"
#include "include/cprof_tool.h"
#include "tests/bench/loop.h"

enum { SAMPLES_PER_FRAME = 1000, NVTX_PUSH = 9, NVTX_POP = 11, NVTX_FUNCTIONS = 16 };

static _Thread_local volatile uint64_t total, count;

#define BODY() __asm__ volatile("" ::: "memory")
#define FIND(function) ((__typeof__(&function))find(#function))

static void *find(const char *symbol)
{
    void *found = dlsym(RTLD_DEFAULT, symbol);
    if (!found) {
        fprintf(stderr, "this case needs the library: no %s\n", symbol);
        exit(1);
    }
    return found;
}

static void empty(long calls)
{
    for (long i = 0; i < calls; i++)
        BODY();
}

static void by_counter(long calls)
{
    for (long i = 0; i < calls; i++) {
        uint64_t start = read_counter();
        BODY();
        total += read_counter() - start;
        count++;
    }
}

static void by_clock(long calls)
{
    for (long i = 0; i < calls; i++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        BODY();
        clock_gettime(CLOCK_MONOTONIC, &end);
        total += (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
        count++;
    }
}

static void scope(long calls)
{
    for (long i = 0; i < calls; i++) {
        CPROF_SCOPE("step");
        BODY();
    }
}

static void scope_named_late(long calls)
{
    for (long i = 0; i < calls; i++) {
        static char name[] = "step";
        CPROF_SCOPE(name);
        BODY();
    }
}

static void task(long calls)
{
    cprof_domain *domain = cprof_domain_create("bench");
    cprof_name *name = cprof_name_create("step");
    for (long i = 0; i < calls; i++) {
        cprof_task_begin(domain, name);
        BODY();
        cprof_task_end(domain);
    }
}

static void sample(long calls)
{
    for (long done = 0; done < calls; done += SAMPLES_PER_FRAME) {
        cprof_frame_begin();
        for (long i = done; i < calls && i < done + SAMPLES_PER_FRAME; i++) {
            cprof_sample_begin("step");
            BODY();
            cprof_sample_end();
        }
        cprof_frame_end();
    }
}

static void frame(long calls)
{
    for (long i = 0; i < calls; i++) {
        cprof_frame_begin();
        cprof_frame_end();
    }
}

/* NVTX's headers make one call through a table that the library has filled. So does this. */
static void *nvtx_functions[2][NVTX_FUNCTIONS];

static int nvtx_module(int module, void ****table, unsigned *size)
{
    static void **slots[2][NVTX_FUNCTIONS];
    int which = module != 1;
    for (int i = 0; i < NVTX_FUNCTIONS; i++)
        slots[which][i] = &nvtx_functions[which][i];
    *table = slots[which];
    *size = NVTX_FUNCTIONS;
    return 1;
}

static const void *nvtx_exports(uint32_t id)
{
    static const struct {
        size_t size;
        int (*module)(int, void ****, unsigned *);
    } callbacks = {sizeof callbacks, nvtx_module};
    return id == 1 ? &callbacks : NULL;
}

static void push_and_pop(long calls, int (*push)(const char *), int (*pop)(void))
{
    for (long i = 0; i < calls; i++) {
        push("step");
        BODY();
        pop();
    }
}

static void nvtx(long calls)
{
    int InitializeInjectionNvtx2(const void *(*)(uint32_t));
    FIND(InitializeInjectionNvtx2)(nvtx_exports);
    push_and_pop(calls, nvtx_functions[0][NVTX_PUSH], nvtx_functions[0][NVTX_POP]);
}

static void roctx(long calls)
{
    push_and_pop(calls, find("roctxRangePushA"), find("roctxRangePop"));
}

static void on_event(const cprof_event *event, void *data)
{
    (void)data;
    count += event->phase;
}

static void on_batch(const cprof_event *events, size_t size, void *data)
{
    (void)events, (void)data;
    count += size;
}

static void callback(long calls)
{
    cprof_subscription subscription;
    if (FIND(cprof_subscribe)(NULL, 0, on_event, NULL, &subscription))
        abort();
    scope(calls);
    FIND(cprof_unsubscribe)(subscription);
}

static void buffer(long calls)
{
    cprof_subscription subscription;
    if (FIND(cprof_subscribe_buffer)(NULL, 0, 256, on_batch, NULL, &subscription))
        abort();
    scope(calls);
    FIND(cprof_unsubscribe)(subscription);
}

int main(int argc, char **argv)
{
    static const struct loop_case cases[] = {
        {"empty", empty},   {"rdtsc", by_counter},  {"clock", by_clock},
        {"scope", scope},   {"task", task},         {"late-name", scope_named_late},
        {"sample", sample}, {"frame", frame},       {"nvtx", nvtx},
        {"roctx", roctx},   {"callback", callback}, {"buffer", buffer},
        {NULL, NULL}};
    return loop_main(cases, argc, argv);
}
