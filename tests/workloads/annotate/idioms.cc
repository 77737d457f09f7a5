// Scopes in the places where C++ programs put them. It is compiled twice, once with -DSECOND.
#include <cprof.h>
#include <string>

inline void shared()
{
    CPROF_SCOPE("inline");
}

template <typename Type> struct Holder {
    Holder()
    {
        CPROF_SCOPE(Type::name());
        cprof_sample_begin("template");
        cprof_sample_end();
    }
};

template <typename Type> void generic(Type name)
{
    CPROF_SCOPE(__func__);
    cprof_sample_begin(name);
    cprof_sample_end();
}

void second();

#ifdef SECOND
void second()
{
    shared();
}
#else
struct First {
    static constexpr const char *name()
    {
        return "first";
    }
};

struct Other {
    static constexpr const char *name()
    {
        return "other";
    }
};

static Holder<First> before_main;

int main(int argc, char **)
{
    shared();
    second();
    Holder<Other>();
    auto numbered = [](int number) { CPROF_SCOPE(("item " + std::to_string(number)).c_str()); };
    numbered(1);
    numbered(2);
    generic("argument");
    if (argc)
        cprof_frame_begin();
    else
        return 1;
    cprof_frame_end();
}
#endif
