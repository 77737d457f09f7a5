int jump_through(int (*fn)(int), int x)
{
    return fn(x) + 100;
}
int jump_after(int x)
{
    return x * 2;
}
