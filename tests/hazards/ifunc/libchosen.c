static int twice(int x)
{
    return 2 * x;
}

__attribute__((used)) static int (*choose(void))(int)
{
    return twice;
}

int chosen_value(int x) __attribute__((ifunc("choose")));
