// NVTX's C++ interface, from NVIDIA's own headers.
#if __has_include(<nvtx3/nvtx3.hpp>)
#include <nvtx3/nvtx3.hpp>

struct solver {
    static constexpr const char *name{"solver"};
};

static void iterate()
{
    NVTX3_FUNC_RANGE_IN(solver);
    nvtx3::scoped_range step{"step"};
}

int main()
{
    for (int i = 0; i < 5; i++)
        iterate();
}
#endif
