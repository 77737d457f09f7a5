int ro_inner(int x)
{
    return x + 1;
}
