extern "C" int exc_raise(int x)
{
    throw x;
}
extern "C" int exc_through(int (*fn)(int), int x)
{
    return fn(x) + 100;
}
extern "C" int exc_after(int x)
{
    return x * 2;
}
