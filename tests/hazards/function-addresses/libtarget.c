int addr_shared(int x)
{
    return x + 1;
}
int addr_private(int x)
{
    return x + 2;
}
