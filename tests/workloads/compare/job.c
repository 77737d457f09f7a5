/* A job whose parts the arguments choose, in pairs: spin MILLISECONDS, sleep MILLISECONDS,
 * allocate COUNT, write PATH, temporary TEMPLATE, connect COUNT, probe COUNT. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef SHIFTED
#line 1000
#endif

static void spin(long ms)
{
    struct timespec used;
    do {
        for (volatile int i = 0; i < 20000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < ms);
}

static void write_byte(int fd)
{
    if (write(fd, "x", 1) != 1 || close(fd))
        abort();
}

static void connect_to_self(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(server, (void *)&address, size) || listen(server, 1) ||
        getsockname(server, (void *)&address, &size) || connect(client, (void *)&address, size))
        abort();
    write_byte(client);
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        const char *part = argv[i];
        long amount = atol(argv[i + 1]);
        if (!strcmp(part, "spin"))
            spin(amount);
        if (!strcmp(part, "sleep"))
            usleep(amount * 1000);
        if (!strcmp(part, "write"))
            write_byte(open(argv[i + 1], O_WRONLY | O_CREAT, 0600));
        if (!strcmp(part, "temporary"))
            write_byte(mkstemp(argv[i + 1]));
        while (!strcmp(part, "allocate") && amount--)
            free(malloc(9));
        while (!strcmp(part, "connect") && amount--)
            connect_to_self();
        for (char name[32]; !strcmp(part, "probe") && amount--; (void)!access(name, F_OK))
            snprintf(name, sizeof name, "/no/%ld", amount);
    }
}
