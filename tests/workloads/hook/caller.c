/* Calls work_step 1000 times, and work_twice, work_sleep and time once. */
#include <stdio.h>
#include <time.h>

#include "work.h"

int main(void)
{
    int sum = 0;
    for (int i = 0; i < 1000; i++)
        sum = work_step(sum);
    work_sleep();
    printf("%d %d\n", work_twice(sum), time(NULL) > 0);
    return 0;
}
