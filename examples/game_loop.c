/* A game loop with a worker thread. One frame saves the game, and the report names it.
 *
 *   cc game_loop.c -o game_loop -pthread $(pkg-config --cflags cprof)
 *   cprof run -- ./game_loop */
#include <cprof.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { FRAMES = 60, SAVE_FRAME = 42 };

static pthread_barrier_t turn;

static void work(long microseconds)
{
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
           microseconds);
}

static void *mix_audio(void *unused)
{
    for (int frame = 1; frame <= FRAMES; frame++) {
        pthread_barrier_wait(&turn);
        cprof_sample_begin("audio");
        work(300);
        cprof_sample_end();
        pthread_barrier_wait(&turn);
    }
    return unused;
}

static void save_game(void)
{
    CPROF_SCOPE("save_game");
    FILE *file = tmpfile();
    if (!file)
        return;
    for (int entity = 0; entity < 200000; entity++)
        fprintf(file, "entity %d\n", entity);
    fflush(file);
    fsync(fileno(file));
    fclose(file);
}

/* A real game would draw this over the picture. */
static void show_last_frame(void)
{
    cprof_frame frame = cprof_last_frame(0);
    printf("frame %d took %.2f ms, of which cprof %.4f ms\n", (int)frame.number,
           frame.duration_ns / 1e6, frame.overhead_ns / 1e6);
    for (size_t thread = 0; thread < cprof_thread_count(); thread++) {
        cprof_sample samples[16];
        size_t count = cprof_frame_samples(thread, samples, 16);
        for (size_t i = 0; i < count; i++)
            printf("thread %zu: %*s%s at %.2f ms for %.2f ms\n", thread, 2 * (int)samples[i].depth,
                   "", samples[i].name, samples[i].start_ns / 1e6, samples[i].duration_ns / 1e6);
    }
}

int main(void)
{
    pthread_t mixer;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&mixer, NULL, mix_audio, NULL);
    for (int frame = 1; frame <= FRAMES; frame++) {
        cprof_frame_begin();
        pthread_barrier_wait(&turn);

        cprof_sample_begin("physics");
        work(400);
        cprof_sample_begin("collisions");
        work(200);
        cprof_sample_end();
        cprof_sample_end();

        cprof_sample_begin("render");
        work(900);
        cprof_sample_end();

        if (frame == SAVE_FRAME)
            save_game();
        pthread_barrier_wait(&turn);
        cprof_frame_end();
    }
    pthread_join(mixer, NULL);
    show_last_frame();
    return 0;
}
