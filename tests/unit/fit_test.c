/* Names and paths in too little room. */
#include "common/screen/fit.h"
#include "tests/unit/check.h"

static const struct {
    const char *whole;
    size_t room;
    const char *fitted;
} examples[] = {
    {"std::vector<int>::clear()", 25, "std::vector<int>::clear()"},
    {"std::map<int, std::pair<int, long> >::at(int const&)", 30, "std::map::at(int const&)"},
    {"std::map<int, std::pair<int, long> >::at(int const&)", 20, "std::map::at()"},
    {"Set<Key, Compare>::operator<(Set<Key, Compare>)", 20, "Set::operator<(Set)"},
    {"<alloc::Vec<T, A> as core::Drop>::drop", 32, "<alloc::Vec as core::Drop>::drop"},
    {"core::ptr::drop_in_place<fn(u8) -> u8>", 24, "core::ptr::drop_in_place"},
    {"inner<long> < middle < outer < main", 24, "inner < middle < oute..."},
    {"/var/lib/server/data/table<1>.db", 24, "/var/li...ta/table<1>.db"},
    {"/var/lib/server/a-rather-long-name.db", 27, "/v.../a-rather-long-name.db"},
    {"日本語日本語日本語", 12, "日...日本語"},
};

int main(void)
{
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        TEXT_LOCAL(fitted, 256);
        fit_any(&fitted, examples[i].whole, examples[i].room);
        puts(fitted.bytes);
        CHECK(!strcmp(fitted.bytes, examples[i].fitted));
        for (size_t room = 4; room < 60; room++) {
            fitted.size = 0;
            fit_any(&fitted, examples[i].whole, room);
            CHECK(fit_width(fitted.bytes) <= room);
        }
    }
    return 0;
}
