const char *chain_name(void)
{
    return "tail";
}
