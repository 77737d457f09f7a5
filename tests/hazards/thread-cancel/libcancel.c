int cancel_through(void (*fn)(void))
{
    fn();
    return 1;
}

int cancel_cleanup(int x)
{
    return x + 1;
}
