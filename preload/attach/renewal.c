#include "preload/attach/renewal.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "preload/arch/stubs.h"
#include "preload/sys/arena.h"
#include "preload/sys/attachment.h"
#include "preload/sys/elf.h"
#include "preload/sys/layout.h"
#include "preload/sys/mapped_list.h"
#include "preload/sys/signals.h"
#include "preload/thread/lane_pool.h"

/* The linker's. NOLINTBEGIN(bugprone-reserved-identifier) */
extern HIDDEN const ElfW(Ehdr) __ehdr_start;
extern HIDDEN char __start_cprof_lasting[], __stop_cprof_lasting[];
/* NOLINTEND(bugprone-reserved-identifier) */

#define LANDMARK 0x63b7f1d24a9c05e8U

/* Its place in the image of the thread-local variables tells where a thread's own begin. */
static THREAD_LOCAL volatile uint64_t landmark = LANDMARK;

struct span {
    char *start, *end;
};

static LASTING struct {
    struct span filled, zeroed; /* the variables with a value in the file, and the rest */
    char *first_values;
    const char *thread_image;
    size_t thread_image_bytes, thread_bytes, landmark_offset;
} layout;

static void find_layout(void)
{
    char *base = (char *)&__ehdr_start, *fixed_end = NULL;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(base + __ehdr_start.e_phoff);
    for (const ElfW(Phdr) *at = segments; at < segments + __ehdr_start.e_phnum; at++) {
        char *start = base + at->p_vaddr;
        if (at->p_type == PT_LOAD && at->p_flags & PF_W) {
            layout.filled = (struct span){start, start + at->p_filesz};
            layout.zeroed = (struct span){start + at->p_filesz, start + at->p_memsz};
        } else if (at->p_type == PT_GNU_RELRO) {
            fixed_end = start + at->p_memsz;
        } else if (at->p_type == PT_TLS) {
            layout.thread_image = start;
            layout.thread_image_bytes = at->p_filesz;
            layout.thread_bytes = at->p_memsz;
        }
    }
    if (fixed_end > layout.filled.start)
        layout.filled.start = fixed_end;
    while (layout.thread_image && memcmp(layout.thread_image + layout.landmark_offset,
                                         &(uint64_t){LANDMARK}, sizeof landmark) != 0)
        layout.landmark_offset += sizeof landmark;
}

static void restore_filled(char *start, char *end)
{
    if (layout.first_values)
        memcpy(start, layout.first_values + (start - layout.filled.start), (size_t)(end - start));
}

/* Whole pages are given back instead, unless they are locked. */
static void zero(char *start, char *end)
{
    uintptr_t page_bytes = (uintptr_t)getpagesize();
    char *first = (char *)(((uintptr_t)start + page_bytes - 1) & -page_bytes);
    char *last = (char *)((uintptr_t)end & -page_bytes);
    if (first < last && !KERNEL(madvise, first, last - first, MADV_DONTNEED)) {
        memset(last, 0, (size_t)(end - last));
        end = first;
    }
    memset(start, 0, (size_t)(end - start));
}

/* A call that is still under way may return through a stub. */
static void renew_variables(void)
{
    restore_filled(layout.filled.start, __start_cprof_lasting);
    restore_filled(__stop_cprof_lasting, layout.filled.end);
    /* The first values are from after the constructor, which points some of these into the arena.
     */
    zero(layout_small_zeros, layout_small_zeros_end);
    zero(layout.zeroed.start, (char *)stub_sites);
    zero((char *)(stub_sites + STUB_COUNT), layout.zeroed.end);
}

void renewal_of_library(void)
{
    if (!layout.thread_image) {
        find_layout();
        size_t bytes = (size_t)(layout.filled.end - layout.filled.start);
        if ((layout.first_values = arena_map(bytes)))
            memcpy(layout.first_values, layout.filled.start, bytes);
    }
    lane_pool_retire_all();
    mapped_list_renew();
    renew_variables();
    __atomic_store_n(&attachment.number, attachment.number + 1, __ATOMIC_SEQ_CST);
    renewal_of_thread();
}

void renewal_of_thread(void)
{
    uint64_t mask = signals_block(SIGNALS_ALL);
    if (attachment_thread_is_stale()) {
        const struct lane *lane = lane_locals.own;
        /* Or the compiler would take these for writes to the landmark alone. */
        char *volatile own = (char *)&landmark - layout.landmark_offset;
        memcpy(own, layout.thread_image, layout.thread_image_bytes);
        memset(own + layout.thread_image_bytes, 0, layout.thread_bytes - layout.thread_image_bytes);
        attachment_of_thread = attachment.number;
        lane_pool_give_back(lane);
    }
    signals_restore(mask);
}
