/* Calls work_step 600 times from each of 32 sites. They are too close for each to have a home. */
#include <stdio.h>

#include "work.h"

#define FOUR(value) work_step(work_step(work_step(work_step(value))))
#define SIXTEEN(value) FOUR(FOUR(FOUR(FOUR(value))))

int main(void)
{
    int calls = 0;
    for (int round = 0; round < 600; round++)
        calls = SIXTEEN(SIXTEEN(calls));
    printf("calls=%d\n", calls);
    return 0;
}
