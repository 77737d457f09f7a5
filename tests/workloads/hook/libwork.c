#include <unistd.h>

#include "work.h"

int relay_bounce(int count) __attribute__((weak));

int work_step(int value)
{
    return value + 1;
}

int work_other(int value)
{
    return value + 2;
}

int work_alias(int value) __attribute__((alias("work_other")));

int work_known(int value)
{
    return value + 3;
}

int work_is_known(int (*function)(int))
{
    return function == work_known;
}

int work_twice(int value)
{
    return work_step(work_step(value)) * 2;
}

int work_through(int (*callback)(int), int value)
{
    return callback(value) + 1;
}

int work_bounce(int count)
{
    return count ? relay_bounce(count - 1) : 7;
}

void work_sleep(void)
{
    usleep(20000);
    (void)getppid();
    __asm__ volatile("");
}
