// Fills many slots with one function, as vtables do, and calls another by both of its names.
int kept(int value);
int also_kept(long value);
extern "C" int name_first(int value), name_second(int value);
extern "C" bool is_kept(int (*one)(int), int (*other)(long));

#define FIVE(x) x, x, x, x, x
int (*volatile many[])(int) = {FIVE(FIVE(FIVE(kept)))};
int (*volatile others[])(long) = {FIVE(FIVE(FIVE(also_kept)))};
int (*volatile both[])(int) = {name_first, name_second};

int main()
{
    return !(is_kept(many[124], others[0]) && both[0] == both[1] && both[0](1) == both[1](1));
}
