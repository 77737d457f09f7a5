// Writes through inlined functions that have no linkage name with gcc. Tests find lines by their
// comments.
#include <unistd.h>

#define INLINE inline __attribute__((always_inline))

namespace store
{
namespace
{
struct Log {
    INLINE long put() const
    {
        return write(1, "", 0) + 1; // put
    }
};
} // namespace

INLINE long save()
{
    return Log().put() + 1; // save
}
} // namespace store

int main()
{
    long sum = store::save(); // once
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        sum += store::save(); // thrice
    return sum != 8;
}
