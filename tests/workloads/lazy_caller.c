/* Makes a first call of liblazy.c's function, from two frames of its own. */
void chosen(void);

__attribute__((noinline)) static void leaf(void)
{
    chosen();
}

__attribute__((noinline)) static void worker(void)
{
    leaf();
}

int main(void)
{
    worker();
    return 0;
}
