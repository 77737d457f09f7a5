// Functions whose addresses the program cannot be given thunks for, or only one thunk for two.
int kept(int value)
{
    return value;
}

int also_kept(long value)
{
    return static_cast<int>(value) + 1;
}

extern "C" {
int name_first(int value)
{
    return value + 2;
}

int name_second(int value) __attribute__((alias("name_first")));

bool is_kept(int (*one)(int), int (*other)(long))
{
    return one == kept && other == also_kept;
}
}
