#include "common/query/read/gaps.h"

#include <string.h>

#include "common/format/identity.h"
#include "common/query/figures.h"
#include "common/query/read/decode.h"
#include "common/settings/pattern.h"

/* A program that was launched this recently may still be loading. */
enum { JOINING_NS = 1000000000 };

/* Functions that leave by another way than a return, or may return more than once. */
static const char never_timed[] =
    "__libc_start_main exec* fexecve exit _exit _Exit quick_exit abort *thread_exit thrd_exit "
    "Py_Exit *longjmp* "
    "*setjmp *context vfork daemon err errx verr verrx __assert_fail __cxa_throw __cxa_rethrow "
    "_Unwind_R* _ZSt*__throw_* lua_error luaL_error";

const char *gaps_kind_name(uint32_t kind)
{
    static const char names[GAP_KINDS][20] = {
        [GAP_UNMATCHED_PATTERN] = "unmatched-pattern", [GAP_UNTRACED_PROCESS] = "untraced-process",
        [GAP_UNTRACED_CALLS] = "untraced-calls",       [GAP_UNTIMED_CALLS] = "untimed-calls",
        [GAP_DROPPED_EVENTS] = "dropped-events",       [GAP_PROFILE_FULL] = "profile-full",
        [GAP_FOLDED_DETAIL] = "folded-detail",         [GAP_MISUSE] = "misuse",
        [GAP_UNSAMPLED_CPU] = "unsampled-cpu",
    };
    return kind < GAP_KINDS ? names[kind] : "unknown";
}

void gaps_add_untimed(struct scan *scan, const struct call *call, uint64_t calls)
{
    const struct function *function = call->function;
    if (scan->reader->header->timing == TIMING_OFF || function->op_class == OP_MARK ||
        pattern_list_matches(never_timed, &(struct pattern_subject){.name = function->symbol}))
        return;
    report_gap(scan->report, gaps_kind_name(GAP_UNTIMED_CALLS), function->name,
               "counted, but without a duration", calls);
}

void gaps_add_folded(struct scan *scan, const struct call *call, unsigned record_flags,
                     uint64_t calls)
{
    const char *kind = gaps_kind_name(GAP_FOLDED_DETAIL);
    if (record_flags & RECORD_UNROOTED)
        report_gap(scan->report, kind, "parents",
                   "there was no room for more places in the tree, so these calls stand at its "
                   "top, with no site, file or lock",
                   calls);
    else if (record_flags & RECORD_COARSE)
        report_gap(scan->report, kind, "sites",
                   "there was no room for more rows, so these calls have no site, file or lock",
                   calls);
    else if (record_flags & RECORD_FOLDED)
        report_gap(scan->report, kind, call->lock ? "locks" : "files",
                   "there were too many: past the first thousands, only heavy ones get a name, "
                   "so any row or filter that goes by names may lack these calls",
                   calls);
}

/* Only a major fault shows that a mapping made the program wait for a disk. */
void gaps_add_mapped(struct scan *scan, const struct process *process, const struct call *call,
                     uint64_t bytes)
{
    if (bytes < GAPS_UNSEEN_IO_BYTES || !call->file || strcmp(call->function->symbol, "mmap") != 0)
        return;
    LIST_EACH (const struct lane, lane, &process->lanes) {
        if (!lane->entry->major_faults)
            continue;
        report_gap(scan->report, gaps_kind_name(GAP_UNTRACED_CALLS), "IO through mapped files",
                   "pages came from disk by faults, which are no calls; --by file --only mmap "
                   "lists the files",
                   1);
        return;
    }
}

/* Demangles the symbol between `before`, which starts the text, and `after`. The library has a
 * demangler only where a pattern needs one. */
static const char *readable(struct scan *scan, const char *text, const char *before,
                            const char *after)
{
    size_t start = strlen(before);
    if (!text || strncmp(text, before, start) != 0 || text[start] != '_')
        return text;
    const char *first = text + start, *rest = strstr(first, after);
    const char *symbol = rest ? names_text(scan->names, first, (size_t)(rest - first)) : NULL;
    const char *name = symbol ? names_demangled(scan->names, symbol, DEMANGLE_FULL) : NULL;
    return name ? names_format(scan->names, "%s%s%s", before, name, rest) : text;
}

static void add_recorded(struct scan *scan)
{
    const struct profile_gap *gap;
    for (profile_ref ref = reader_follow(&scan->reader->header->gaps);
         (gap = READER_VISIT(scan->reader, struct profile_gap, ref)); ref = gap->next) {
        const char *subject = decode_text(scan, gap->subject);
        const char *detail = decode_text(scan, gap->detail);
        if (gap->kind == GAP_UNTRACED_CALLS) {
            subject = readable(scan, subject, "", " in ");
            detail = readable(scan, detail, "counted as ", ",");
        }
        if (!detail && gap->kind == GAP_UNMATCHED_PATTERN)
            detail = "only functions that one module calls in another can be traced";
        if (!gap->closed)
            report_gap(scan->report, gaps_kind_name(gap->kind), subject, detail, gap->count);
    }
}

static const char *why_untraced(struct scan *scan, const struct lineage *lineage)
{
    struct reader *reader = scan->reader;
    const struct profile_launch *launch = lineage->launch;
    if (launch->state == LAUNCH_LEFT_OUT)
        return decode_text(scan, launch->obstacle)
                   ?: "it was started with an environment that lacks cprof";
    if (reader_moment(reader, launch->ticks) + JOINING_NS > reader->now_ns && !lineage->reaped &&
        (launch->pid
             ? identity_presence(reader->header, identity_of_launch(reader->header, launch)) !=
                   PRESENCE_GONE
             : reader->live)) {
        reader->expects_writer = true;
        return NULL;
    }
    return LAUNCH_NEVER_JOINED;
}

static void add_merged_processes(struct scan *scan)
{
    LIST_EACH (const struct process, process, &scan->processes) {
        const struct profile_process *entry = process->entry;
        uint64_t count =
            excess_of(entry->merged, entry->merged_replaced) + !process_is_replaced(process);
        if (entry->merged && count)
            report_gap(
                scan->report, gaps_kind_name(GAP_FOLDED_DETAIL), "processes",
                "there were too many to name: short ones share their program's rows, with "
                "all their calls and times, but perhaps not their raw IO or an interval's max",
                count);
    }
}

static void add_launches(struct scan *scan)
{
    LIST_EACH (const struct lineage, lineage, &scan->lineages) {
        const char *why = lineage->launch ? why_untraced(scan, lineage) : NULL;
        if (why)
            report_gap(scan->report, gaps_kind_name(GAP_UNTRACED_PROCESS),
                       decode_text(scan, lineage->launch->path), why, 1);
    }
}

/* The kernel's totals belong to a tid, whichever programs it ran. */
struct io {
    profile_ref lineage;
    int32_t tid;
    uint64_t kernel_bytes, traced_bytes;
    const struct thread *thread;
    struct lineage *of_main; /* if it is a main thread's */
    bool left_out;           /* the user chose not to see some of it */
};

static void add_lane_io(struct scan *scan, struct map *ios, const struct lane *lane)
{
    const struct profile_thread *entry = lane->entry;
    struct io key = {lane->process->lineage->id, .tid = entry->tid};
    struct io *io =
        map_get(ios, scan->scratch, &key, offsetof(struct io, kernel_bytes), sizeof key);
    if (!io)
        return;
    struct lineage *lineage = lane->process->lineage;
    if (entry->tid == lane->process->entry->pid && !io->of_main) {
        io->of_main = lineage;
        io->traced_bytes += lineage->earlier ? lineage->earlier->main_io_bytes : 0;
    }
    io->traced_bytes += lane->traced_io_bytes;
    io->left_out |= lane->thread->paused_ns || lane->process->entry->skips_io;
    uint64_t bytes = entry->io_read_bytes + entry->io_written_bytes;
    if (entry->flags & THREAD_HAS_IO && bytes > io->kernel_bytes) {
        io->kernel_bytes = bytes;
        io->thread = lane->thread;
    }
}

static void add_unseen_io(struct scan *scan)
{
    struct map ios = {0};
    LIST_EACH (const struct process, process, &scan->processes) {
        LIST_EACH (const struct lane, lane, &process->lanes) {
            if (lane->thread)
                add_lane_io(scan, &ios, lane);
        }
    }
    LIST_EACH (const struct io, io, &ios.entries) {
        uint64_t unseen =
            io->kernel_bytes > io->traced_bytes ? io->kernel_bytes - io->traced_bytes : 0;
        if (io->of_main)
            io->of_main->main_io_bytes = io->traced_bytes + unseen;
        if (!io->left_out && unseen >= GAPS_UNSEEN_IO_BYTES && unseen >= io->kernel_bytes / 4)
            report_gap(
                scan->report, gaps_kind_name(GAP_UNTRACED_CALLS),
                names_format(scan->names, "IO of %s", io->thread->program ?: "?"),
                names_format(
                    scan->names,
                    "%s of %s went around the wrappers, through raw system calls or inside libc",
                    BYTES(unseen), BYTES(io->kernel_bytes)),
                1);
    }
}

static void add_damage(struct scan *scan, const char *path)
{
    const struct reader *reader = scan->reader;
    TEXT_LOCAL(detail, 160);
    if (reader->missing_bytes)
        text_format(&detail, "truncated: the last %s of %s bytes are missing",
                    COUNT(reader->missing_bytes), COUNT(reader->size + reader->missing_bytes));
    else if (reader->faults)
        text_add(&detail, "damaged: parts of it cannot be read");
    else
        return;
    scan->report->damaged = true;
    report_gap(scan->report, GAP_NAME_DAMAGED, path, detail.bytes, 1);
}

void gaps_add_profile(struct scan *scan, const char *path)
{
    add_recorded(scan);
    add_launches(scan);
    add_merged_processes(scan);
    add_unseen_io(scan);
    uint64_t lost = scan->reader->header->lost_calls;
    if (lost)
        report_gap(scan->report, gaps_kind_name(GAP_PROFILE_FULL), "unnamed calls",
                   "there was no room even for their functions' names", lost);
    add_damage(scan, path);
}

/* Says how much the rows lack, before the cause. Returns the gap, or NULL if they lack nothing. */
static const struct gap *weigh_folded_files(struct report *report)
{
    const struct file_use *lost = &report->on_folded_files, *kept = &report->on_paths;
    struct gap *gap = lost->calls
                          ? report_gap(report, gaps_kind_name(GAP_FOLDED_DETAIL), "files", NULL, 0)
                          : NULL;
    if (!gap)
        return NULL;
    TEXT_LOCAL(bytes, 64);
    if (lost->bytes)
        text_format(&bytes, " and %s of their bytes",
                    SHARE(lost->bytes, lost->bytes + kept->bytes));
    gap->count = lost->calls;
    gap->detail =
        names_format(&report->names,
                     "%s of the calls on files, with %s of their time%s, are in " FOLDED_FILES
                     " and not in their own files' or folders' rows%s%s",
                     SHARE(lost->calls, lost->calls + kept->calls),
                     SHARE(lost->self_ns, lost->self_ns + kept->self_ns), bytes.bytes,
                     gap->detail ? "; " : "", gap->detail ?: "");
    return gap;
}

/* Lost calls matter more than lost detail, unless that is what was asked for. */
static int gravity(const struct gap *gap, const struct gap *asked_for)
{
    if (gap == asked_for)
        return 3;
    if (!strcmp(gap->kind, gaps_kind_name(GAP_FOLDED_DETAIL)) ||
        !strcmp(gap->kind, gaps_kind_name(GAP_UNTIMED_CALLS)))
        return 0;
    return strcmp(gap->kind, gaps_kind_name(GAP_UNTRACED_CALLS)) ? 2 : 1;
}

static bool is_graver(const void *a, const void *b, const void *asked_for)
{
    return gravity(a, asked_for) > gravity(b, asked_for);
}

void gaps_finish(struct report *report)
{
    const struct gap *asked_for = weigh_folded_files(report);
    list_sort(&report->gaps.entries, report->pool, is_graver, asked_for);
}
