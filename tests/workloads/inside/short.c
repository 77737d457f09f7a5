/* Built for size, these are shorter than a jump, and nothing lies between them. */
__attribute__((noinline)) int add_one(int x)
{
    return x + 1;
}

__attribute__((noinline)) int add_two(int x)
{
    return x + 2;
}

int main(int argc, char **argv)
{
    (void)argv;
    return add_one(argc) + add_two(argc);
}
