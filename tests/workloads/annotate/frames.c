/* Frames as the program reads them back, in C or C++. Each case checks what it reads. */
#include <cprof.h>

#include "tests/workloads/annotate/cases.h"

enum { MS = 1000000, WORKERS = 70 };

static void sample_once(const char *name)
{
    cprof_sample_begin(name);
    cprof_sample_end();
}

static uint64_t end_ns(const cprof_sample *sample)
{
    return sample->start_ns + sample->duration_ns;
}

static void read_back(void)
{
    cprof_sample got[4];
    CHECK(cprof_frame_samples(0, got, 4) == 0 && cprof_last_frame(0).number == 0);
    sample_once("before");
    uint64_t start = now_ns();
    cprof_frame_begin();
    sleep_ms(1);
    cprof_sample_begin("physics");
    sleep_ms(2);
    cprof_sample_begin("collisions");
    sleep_ms(3);
    cprof_sample_end();
    cprof_sample_end();
    sample_once("render");
    cprof_frame_end();
    uint64_t elapsed = now_ns() - start;

    sample_once("between");
    cprof_frame_begin();
    sample_once("next");
    cprof_frame frame = cprof_last_frame(0);
    CHECK(frame.number == 1 && frame.sample_count == 3);
    CHECK(frame.duration_ns >= 6 * MS && frame.duration_ns <= elapsed * 1.01);
    CHECK(frame.overhead_ns > 0 && frame.overhead_ns < frame.duration_ns / 10);
    CHECK(cprof_frame_samples(0, got, 4) == 3);
    CHECK(!strcmp(got[0].name, "physics") && got[0].depth == 0);
    CHECK(!strcmp(got[1].name, "collisions") && got[1].depth == 1);
    CHECK(!strcmp(got[2].name, "render") && got[2].depth == 0);
    CHECK(got[0].start_ns >= MS && got[1].start_ns >= got[0].start_ns + 2 * MS);
    CHECK(got[1].duration_ns >= 3 * MS && end_ns(&got[1]) <= end_ns(&got[0]));
    CHECK(end_ns(&got[0]) <= got[2].start_ns && end_ns(&got[2]) <= frame.duration_ns);
    got[2].name = NULL;
    CHECK(cprof_frame_samples(0, got, 2) == 2 && !got[2].name);
    CHECK(cprof_frame_samples(1, got, 4) == 0 && cprof_frame_samples((size_t)-1, got, 4) == 0);
    cprof_frame_end();
    CHECK(cprof_frame_samples(0, got, 4) == 1 && !strcmp(got[0].name, "next"));
    cprof_frame_begin();
    cprof_frame_end();
    CHECK(cprof_frame_samples(0, got, 4) == 0 && cprof_last_frame(0).number == 3);
}

static void many_and_deep(void)
{
    enum { DEPTH = 100000, FLAT = 200000 };
    static cprof_sample got[DEPTH + FLAT];
    cprof_frame_begin();
    for (int i = 0; i < DEPTH; i++)
        cprof_sample_begin("deep");
    for (int i = 0; i < DEPTH; i++)
        cprof_sample_end();
    for (int i = 0; i < FLAT; i++)
        sample_once("flat");
    cprof_frame_end();
    CHECK(cprof_frame_samples(0, got, DEPTH + FLAT) == DEPTH + FLAT);
    for (unsigned i = 0; i < DEPTH + FLAT; i++)
        CHECK(got[i].depth == (i < DEPTH ? i : 0));
}

static void *sample_by_index(void *unused)
{
    char name[32];
    snprintf(name, sizeof name, "%zu", cprof_thread_index());
    sample_once(name);
    return unused;
}

/* The workers have ended before their samples are read, and their numbers are used again. */
static void short_threads(void)
{
    for (int frame = 0; frame < 20; frame++) {
        cprof_frame_begin();
        for (int i = 0; i < WORKERS; i++)
            run_thread(sample_by_index, NULL);
        cprof_frame_end();
        size_t found = 0;
        for (size_t thread = 0; thread < cprof_thread_count(); thread++) {
            cprof_sample got[2];
            size_t count = cprof_frame_samples(thread, got, 2);
            CHECK(count == 0 || (count == 1 && (size_t)atol(got[0].name) == thread));
            found += count;
        }
        CHECK(found == WORKERS);
    }
    CHECK(cprof_thread_count() <= 4 * WORKERS);
}

static pthread_barrier_t turn;

static void *sample_across_frames(void *unused)
{
    cprof_sample_begin("long");
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    sample_once("inside");
    cprof_sample_end();
    return unused;
}

static void spanning(void)
{
    cprof_sample got[2];
    pthread_barrier_init(&turn, NULL, 2);
    cprof_frame_begin();
    pthread_t worker = start_thread(sample_across_frames, NULL);
    pthread_barrier_wait(&turn);
    cprof_frame_end();
    cprof_frame_begin();
    pthread_barrier_wait(&turn);
    pthread_join(worker, NULL);
    CHECK(cprof_frame_samples(1, got, 2) == 1 && !strcmp(got[0].name, "long"));
    CHECK(end_ns(&got[0]) == cprof_last_frame(1).duration_ns);
    cprof_frame_end();
    CHECK(cprof_frame_samples(1, got, 2) == 1 && !strcmp(got[0].name, "inside") && !got[0].depth);
}

static void *own_loop(void *name)
{
    for (int i = 0; i < 2000; i++) {
        cprof_sample got[2];
        cprof_frame_begin();
        sample_once((const char *)name);
        cprof_frame_end();
        CHECK(cprof_frame_samples(cprof_thread_index(), got, 2) == 1);
        CHECK(!strcmp(got[0].name, (const char *)name));
    }
    return NULL;
}

static void two_loops(void)
{
    static char render[] = "render", simulate[] = "simulate";
    pthread_t other = start_thread(own_loop, render);
    own_loop(simulate);
    pthread_join(other, NULL);
}

static int reads;

/* A frame's samples all have one name, which tells how many there are. */
static void *read_while_recording(void *unused)
{
    while (__atomic_load_n(&reads, __ATOMIC_RELAXED) < 100000) {
        cprof_sample got[10];
        size_t count = cprof_frame_samples(0, got, 10);
        for (size_t i = 0; i < count; i++)
            CHECK((size_t)(got[i].name[0] - '0') == count);
        CHECK(count || !reads);
        __atomic_add_fetch(&reads, count > 0, __ATOMIC_RELAXED);
    }
    return unused;
}

static void racing_reader(void)
{
    pthread_t reader = start_thread(read_while_recording, NULL);
    for (int frame = 0; __atomic_load_n(&reads, __ATOMIC_RELAXED) < 100000; frame++) {
        const char name[] = {(char)('1' + frame % 9), 0};
        cprof_frame_begin();
        for (int i = 0; i <= frame % 9; i++)
            sample_once(name);
        cprof_frame_end();
    }
    pthread_join(reader, NULL);
}

static void one_slow(void)
{
    for (int frame = 1; frame <= 100; frame++) {
        sleep_ms(frame == 37 ? 20 : 0);
        cprof_frame_begin();
        sample_once("update");
        if (frame == 37) {
            CPROF_SCOPE("save_game");
            usleep(150000);
            usleep(150000);
        }
        cprof_frame_end();
    }
}

int main(int argc, char **argv)
{
    CASE(read_back);
    CASE(many_and_deep);
    CASE(short_threads);
    CASE(spanning);
    CASE(two_loops);
    CASE(racing_reader);
    CASE(one_slow);
    return 2;
}
