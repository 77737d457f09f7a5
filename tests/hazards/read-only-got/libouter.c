int ro_inner(int);

int ro_outer(int x)
{
    return ro_inner(ro_inner(x)) * 2;
}
