#include "common/query/findings/findings.h"

#include "common/query/findings/allocator.h"
#include "common/query/findings/contended_lock.h"
#include "common/query/findings/cpu.h"
#include "common/query/findings/deadlock.h"
#include "common/query/findings/error_storm.h"
#include "common/query/findings/heap.h"
#include "common/query/findings/slow_call.h"
#include "common/query/findings/small_io.h"
#include "common/query/findings/stall.h"
#include "common/query/findings/stuck.h"

/* At most this many are of one kind, so that one cause does not crowd out the rest. */
enum { SAME_KIND = 3 };

/* Of findings that weigh the same, that of the earlier rule comes first. */
static const struct rule {
    const char *kind; /* as JSON gives it */
    void (*find)(struct report *report);
    const char *options; /* of the command that shows more, unless the finding has its own */
} rules[] = {
    {"deadlock", deadlock_find, "--top 20"},
    {"stuck", stuck_find, "--top 20"},
    {"stall", stall_find, "--by time"},
    {"slow-call", slow_call_find, "--by file,site"},
    {"allocator", allocator_find, "--by site --only @memory"},
    {"small-io", small_io_find, "--by file,site --sort calls"},
    {"contended-lock", contended_lock_find, "--by lock,site"},
    {"error-storm", error_storm_find, "--by error,file --sort errors"},
    {"leak", heap_find_leak, "--heap --sort live"},
    {"heap-peak", heap_find_peak, "--heap"},
    {"churn", heap_find_churn, "--heap --sort temporary"},
    {"hot-code", cpu_find_hot_code, "--cpu --tree --top 3"},
    {"cpu-wait", cpu_find_queueing, "--cpu --per thread"},
    {"throttled", cpu_find_throttling, "--cpu --per thread"},
    {"major-faults", cpu_find_major_faults, "--cpu --by site"},
};

static bool weighs_more(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct finding *)a)->weight > ((const struct finding *)b)->weight;
}

static void keep_weightiest(struct report *report)
{
    struct list *findings = &report->findings;
    list_sort(findings, report->pool, weighs_more, NULL);
    size_t kept = 0;
    LIST_EACH (struct finding, finding, findings) {
        size_t alike = 0;
        for (size_t i = 0; i < kept; i++)
            alike += !strcmp(((struct finding *)findings->items[i])->kind, finding->kind);
        if (alike < SAME_KIND && kept < REPORT_FINDINGS)
            findings->items[kept++] = finding;
    }
    findings->count = kept;
}

void findings_draw(struct report *report)
{
    for (const struct rule *rule = rules; rule != rules + sizeof rules / sizeof *rules; rule++) {
        size_t first = report->findings.count;
        rule->find(report);
        for (size_t i = first; i < report->findings.count; i++) {
            struct finding *finding = report->findings.items[i];
            finding->kind = rule->kind;
            finding->options = finding->options ?: rule->options;
        }
    }
    keep_weightiest(report);
}
