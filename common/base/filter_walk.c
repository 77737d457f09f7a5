#include "common/base/filter_walk.h"

#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>

static void reach(const struct filter_walk *walk, uint64_t target, struct filter_accumulator with)
{
    if (target >= walk->length)
        return;
    struct filter_accumulator *at = &walk->at[target];
    if (at->state != VALUE_UNREACHED && (at->state != with.state || at->value != with.value))
        with.state = VALUE_UNKNOWN;
    *at = with;
}

static void follow_jump(const struct filter_walk *walk, unsigned here,
                        const struct sock_filter *rule)
{
    struct filter_accumulator a = walk->at[here];
    unsigned test = BPF_OP(rule->code);
    if (test == BPF_JA) {
        reach(walk, here + 1UL + rule->k, a);
        return;
    }
    bool decided = a.state == VALUE_KNOWN && BPF_SRC(rule->code) == BPF_K;
    bool taken = test == BPF_JEQ   ? a.value == rule->k
                 : test == BPF_JGT ? a.value > rule->k
                 : test == BPF_JGE ? a.value >= rule->k
                                   : (a.value & rule->k) != 0;
    if (!decided || taken)
        reach(walk, here + 1 + rule->jt, a);
    if (!decided || !taken)
        reach(walk, here + 1 + rule->jf, a);
}

static bool harmless(const struct sock_filter *rule, bool may_fail)
{
    uint32_t action = rule->k & SECCOMP_RET_ACTION_FULL;
    /* An errno of 0 would make a call that did nothing look as if it had worked. */
    bool fails = may_fail && action == SECCOMP_RET_ERRNO && rule->k & SECCOMP_RET_DATA;
    return BPF_RVAL(rule->code) == BPF_K &&
           (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG || fails);
}

/* Filters only jump forward, so one pass visits every way through. */
bool filter_always_harmless(const struct sock_filter *rules, const struct filter_walk *walk,
                            uint32_t number)
{
    memset(walk->at, 0, walk->length * sizeof *walk->at);
    walk->at[0].state = VALUE_UNKNOWN;
    for (unsigned here = 0; here < walk->length; here++) {
        const struct sock_filter *rule = &rules[here];
        bool loads = rule->code == (BPF_LD | BPF_W | BPF_ABS);
        if (walk->at[here].state == VALUE_UNREACHED)
            continue;
        if (BPF_CLASS(rule->code) == BPF_RET) {
            if (!harmless(rule, walk->may_fail))
                return false;
        } else if (BPF_CLASS(rule->code) == BPF_JMP) {
            follow_jump(walk, here, rule);
        } else if (loads && rule->k == offsetof(struct seccomp_data, nr)) {
            reach(walk, here + 1, (struct filter_accumulator){VALUE_KNOWN, number});
        } else if (loads && rule->k == offsetof(struct seccomp_data, arch)) {
            reach(walk, here + 1, (struct filter_accumulator){VALUE_KNOWN, walk->architecture});
        } else {
            reach(walk, here + 1, (struct filter_accumulator){VALUE_UNKNOWN, 0});
        }
    }
    return true;
}
