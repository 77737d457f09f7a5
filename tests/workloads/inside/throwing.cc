// Exceptions through members, templates and virtual functions.
#include <stdexcept>

#include "tally.h"

TALLY_OF(check, "shop::check(int)")
TALLY_OF(price, "shop::Book::price(int) const")
TALLY_OF(twice, "int shop::twice<int>(int)")
TALLY_OF(release, "shop::Guard::~Guard()")

namespace shop
{

struct Guard {
    KEPT ~Guard()
    {
        TALLY(release);
    }
};

KEPT static int check(int n)
{
    TALLY(check);
    if (n % 3 == 0)
        throw std::runtime_error("third");
    return n;
}

template <typename T> KEPT T twice(T n)
{
    TALLY(twice);
    Guard guard;
    return check(n) * 2;
}

struct Item {
    virtual int price(int n) const = 0;
};

struct Book : Item {
    KEPT int price(int n) const override
    {
        TALLY(price);
        return twice(n);
    }
};

} // namespace shop

int main()
{
    shop::Book book;
    const shop::Item *volatile item = &book;
    int sum = 0;
    for (int i = 0; i < 30; i++) {
        try {
            sum += item->price(i);
        } catch (const std::exception &error) {
            sum += error.what()[0];
        }
    }
    fprintf(stderr, "%d\n", sum);
}
