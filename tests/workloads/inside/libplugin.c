__attribute__((noinline)) static int plugin_step(int n)
{
    static volatile int total;
    return total += n;
}

__attribute__((constructor)) static void plugin_start(void)
{
    plugin_step(1);
}

__attribute__((noinline)) int plugin_run(int steps)
{
    int total = 0;
    while (steps--)
        total = plugin_step(steps);
    return total;
}
