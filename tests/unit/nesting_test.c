/* Random call trees on a coarse clock, and spans that overlap at random. */
#include "cli/output/export/nesting.h"
#include "tests/unit/check.h"

enum { MOST_SPANS = 12000 };

static struct nesting nesting;
static struct span placed[MOST_SPANS];
static size_t count, refused;
static uint64_t now_ns;

static void add(struct span span)
{
    struct span given = span;
    if (count == MOST_SPANS)
        return;
    if (!nesting_add(&nesting, &span)) {
        refused++;
        return;
    }
    CHECK(llabs((long long)(span.start_ns - given.start_ns)) <= 8);
    CHECK(span.end_ns >= span.start_ns && span.end_ns - given.end_ns <= 8);
    placed[count++] = span;
}

static void call(uint64_t depth, int children, int least_step_ns)
{
    uint64_t start_ns = now_ns += least_step_ns + rand() % 2 * 10;
    for (int i = 0; i < children; i++)
        call(depth + 1, depth < 4 ? rand() % 3 : 0, least_step_ns);
    add((struct span){start_ns, now_ns += least_step_ns + rand() % 2 * 10, depth});
}

/* Of any two, the later lies wholly after the earlier, or starts before it and ends no sooner. */
static void check_and_clear(void)
{
    for (size_t later = 0; later < count; later++)
        for (size_t i = 0; i < later; i++)
            CHECK(placed[later].start_ns >= placed[i].end_ns ||
                  (placed[later].start_ns < placed[i].start_ns &&
                   placed[later].end_ns >= placed[i].end_ns));
    nesting.count = count = refused = 0;
}

int main(void)
{
    srand(1);
    for (int i = 0; i < 3; i++)
        call(0, i * (NESTING_SPANS / 2 + 50), 1);
    call(0, 0, 1);
    CHECK(!refused && count < MOST_SPANS);
    check_and_clear();

    for (int i = 0; i < 500; i++)
        call(0, rand() % 4, 0);
    CHECK(refused < count / 4);
    check_and_clear();

    for (int i = 0; i < 3000; i++) {
        now_ns += rand() % 50;
        add((struct span){now_ns - rand() % 100, now_ns, rand() % 3});
    }
    CHECK(refused && count);
    check_and_clear();
}
