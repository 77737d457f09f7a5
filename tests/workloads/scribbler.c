/* A child overwrites the profile that it shares with its parent, while the parent goes on making
 * calls of every kind. usage: scribbler SEED [PATH]. Prints "whole" if the parent's results held.
 *
 * With a PATH, every word that could be a ref is made to lead to that text, and every other to the
 * parent's pid. With MANY_FILES set, the parent also meets files in a burst. */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format/format.h"

enum { ROUNDS = 60, WORDS_A_ROUND = 150 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct profile_header *find_profile(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    void *start = NULL;
    while (!start && fgets(line, sizeof line, maps))
        if (strstr(line, "rw-s") && strstr(line, "cprof"))
            start = (void *)strtoul(line, NULL, 16);
    fclose(maps);
    return start;
}

static uint32_t forgery(uint32_t words)
{
    switch (random() % 6) {
    case 0:
        return 0;
    case 1:
        return UINT32_MAX - random() % 4;
    case 2:
        return random() % 300;
    case 3:
        return random();
    default:
        return random() % (words / 2); /* the ref of some other object */
    }
}

/* A spoilt header soon makes the profile look full, so half of the seeds spare it. */
static void scribble(uint32_t *profile, uint32_t words, int seed)
{
    for (int i = 0; i < WORDS_A_ROUND; i++)
        profile[i % 16 || seed % 2 ? 128 + random() % words : 4 + random() % 64] = forgery(words);
}

static void aim_header_at(struct profile_header *header, const char *path)
{
    const char *text = memmem(header, header->used_bytes, path, strlen(path) + 1);
    uint32_t *words = (uint32_t *)header;
    for (size_t i = 0; text && i < sizeof *header / sizeof *words; i++)
        if (!words[i])
            words[i] = i < 32 ? (uint32_t)getppid() : (text - 4 - (char *)header) / 8;
}

static long meet_files(void)
{
    long wrong = 0;
    for (int i = 0; i < 100; i++) {
        char path[32];
        snprintf(path, sizeof path, "file%d", i);
        int file = open(path, O_WRONLY | O_CREAT | O_NONBLOCK, 0600);
        wrong |= write(file, "x", 1) != 1 || close(file) || access(path, F_OK);
    }
    return wrong;
}

static void *work(void *round)
{
    char path[32], byte = 0;
    int ends[2];
    snprintf(path, sizeof path, "absent/%ld", (long)round);
    long wrong = pipe(ends) || (getenv("MANY_FILES") && meet_files());
    for (int i = 0; i < 300; i++) {
        void *volatile block = malloc(i + 1);
        wrong |= pthread_mutex_lock(&lock);
        wrong |= write(ends[1], "x", 1) != 1 || read(ends[0], &byte, 1) != 1 || byte != 'x';
        wrong |= pthread_mutex_unlock(&lock);
        wrong |= i % 50 == 0 && (access(path, F_OK) != -1 || atoi("42") != 42);
        free(block);
    }
    return (void *)(wrong | close(ends[0]) | close(ends[1]));
}

int main(int argc, char **argv)
{
    struct profile_header *header = find_profile();
    if (!header)
        return 2;
    void *wrong = work(NULL);
    if (argc > 2)
        access(argv[2], F_OK);
    uint32_t words = header->used_bytes / sizeof(uint32_t) + 2048;
    for (long round = 1; round <= (argc > 2 ? 1 : ROUNDS) && !wrong; round++) {
        pid_t child = fork();
        if (!child) {
            srandom(atoi(argv[1]) * ROUNDS + round);
            if (argc > 2)
                aim_header_at(header, argv[2]);
            else
                scribble((uint32_t *)header, words, atoi(argv[1]));
            _exit(0);
        }
        pthread_t thread;
        int status;
        pthread_create(&thread, NULL, work, (void *)round);
        void *own = work((void *)-round);
        pthread_join(thread, &wrong);
        if (own || waitpid(child, &status, 0) != child || status)
            return 1;
    }
    puts(wrong ? "wrong" : "whole");
    return 0;
}
