#ifndef NAME
#define NAME "outer"
#endif

const char *deep_name(void)
{
    return NAME;
}
