int value_one(void)
{
    return 1;
}
int value_two(void)
{
    return 2;
}
__asm__(".symver value_one, ver_value@VER_1");
__asm__(".symver value_two, ver_value@@VER_2");
