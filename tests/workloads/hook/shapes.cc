#include <cstdio>

namespace shapes
{
int area(int width, int height);
int area(int side);
int perimeter(int side);
} // namespace shapes

struct Block {
    char bytes[48];
};

__attribute__((noinline)) static void make_blocks()
{
    for (int i = 0; i < 500; i++) {
        Block *volatile block = new Block;
        delete block;
    }
}

int main()
{
    make_blocks();
    std::printf("%d\n", shapes::area(2, 3) + shapes::area(4) + shapes::perimeter(5));
}
