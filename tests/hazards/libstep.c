#include "tests/hazards/hazard.h"

int hazard_step(int x)
{
    return x + 1;
}

int hazard_side_step(int x)
{
    return x + 1;
}
