#include "work.h"

int late_step(int value)
{
    return work_step(value) * 2;
}
