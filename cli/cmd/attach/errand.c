#include "cli/cmd/attach/errand.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format/attach.h"

#define PATIENCE_NS 20000000000U
#define SIGNAL_BIT(number) ((uint64_t)1 << ((number)-1))

/* The kernel kills a thread that faults with the signal blocked. */
#define FAULTS                                                                                     \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

struct kept {
    uint64_t error, message;
};

static size_t code_bytes(void)
{
    return (size_t)(errand_code_end - errand_code);
}

/* The rest of the last page of a module's code is mapped, executable and unused. */
static uint64_t spare_code_in(const struct host *host, Dwfl_Module *module)
{
    GElf_Addr bias;
    Elf *elf = module ? dwfl_module_getelf(module, &bias) : NULL;
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
            continue;
        uint64_t end = bias + segment.p_vaddr + segment.p_memsz;
        uint64_t place =
            ((end - 1) | ((uint64_t)getpagesize() - 1)) + 1 - ((code_bytes() + 15) & ~15U);
        const struct region *region = host_region_at(&host->map, place);
        if (place >= end && region && region->access[2] == 'x' && region->access[3] == 'p')
            return place;
    }
    return 0;
}

static bool find_addresses(struct errand *errand)
{
    struct host *host = errand->host;
    errand->syscall = host_symbol(host->libc, "syscall");
    errand->errno_location = host_symbol(host->libc, "__errno_location");
    uint64_t error = host_symbol(host->libc, "errno");
    uint64_t message = host_symbol(host->libc, "__libc_dlerror_result");
    errand->dlerror_offset = (int64_t)(message - error);
    if (!errand->syscall || !errand->errno_location || !message)
        return host_fail(host,
                         "the symbols of its libc cannot be read; start it under 'cprof run'");
    errand->code = spare_code_in(host, host->libc) ?: spare_code_in(host, host->loader)
                       ?: spare_code_in(host, host->program);
    return errand->code ||
           host_fail(host, "its code has no spare bytes for cprof's; start it under 'cprof run'");
}

/* A traced thread stops even for a signal that it ignores, and so one that it sends itself is a
 * pause that does nothing once we are gone. */
static int choose_pause_signal(const struct borrowed *thread)
{
    static const int ignored[] = {SIGURG, SIGWINCH, SIGCHLD};
    uint64_t in_use = thread->status.caught_signals | thread->state.signal_mask;
    for (int tries = 0; tries < 2; tries++, in_use = thread->status.caught_signals)
        for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
            if (!(in_use & SIGNAL_BIT(ignored[i])))
                return ignored[i];
    return SIGURG;
}

struct errand_step *errand_add(struct errand *errand, struct errand_step step)
{
    errand->block.steps[errand->step_count] = step;
    return &errand->block.steps[errand->step_count++];
}

void errand_add_pause(struct errand *errand)
{
    ERRAND_SYSCALL(errand, SYS_tgkill, (uint64_t)errand->host->status.inner_tid,
                   (uint64_t)errand->thread.status.inner_tid, (uint64_t)errand->pause_signal);
    errand->pauses_left++;
}

struct errand_step *errand_add_exchange(struct errand *errand, void *a, void *b, size_t size)
{
    return ERRAND_CALL(errand, errand->code + (uint64_t)(errand_exchange - errand_code),
                       errand_address(errand, a), 0, errand_address(errand, b), size);
}

void *errand_room(struct errand *errand, size_t size)
{
    void *room = errand->block.data + errand->data_bytes;
    errand->data_bytes += (size + 15) & ~(size_t)15;
    return room;
}

uint64_t errand_address(const struct errand *errand, const void *part)
{
    return errand->block_address + (uint64_t)((const char *)part - (const char *)&errand->block);
}

static void exchange_thread_local(struct errand *errand, int64_t offset, void *with, size_t size)
{
    struct errand_step *find = ERRAND_CALL(errand, errand->errno_location, 0);
    struct errand_step *exchange = errand_add_exchange(errand, with, with, size);
    exchange->arguments[1] = (uint64_t)offset;
    find->forward = errand_address(errand, &exchange->arguments[0]);
}

/* Once to put them aside, and once more to put them back. */
static void exchange_errors(struct errand *errand)
{
    struct kept *kept = errand->kept;
    exchange_thread_local(errand, errand->dlerror_offset, &kept->message, sizeof(void *));
    exchange_thread_local(errand, 0, &kept->error, sizeof(int));
}

static void lay_out(struct errand *errand)
{
    const struct borrowed *thread = &errand->thread;
    size_t bytes = machine_write_frame(errand->frame, 0, &thread->state, &thread->seen);
    errand->frame_address = (thread->seen.stack - machine.red_zone_bytes - bytes) & ~(uint64_t)63;
    errand->frame_bytes =
        machine_write_frame(errand->frame, errand->frame_address, &thread->state, &thread->seen);
    errand->block_address = (errand->frame_address - sizeof errand->block) & ~(uint64_t)63;
}

bool errand_begin(struct errand *errand, struct host *host, enum errand_kind kind)
{
    memset(errand, 0, sizeof *errand);
    errand->host = host;
    if (!find_addresses(errand))
        return false;
    struct safe_point_rules rules;
    safe_point_prepare(&rules, host, kind);
    /* The errand of a command that died may still be under way. */
    safe_point_forbid(&rules, errand->code, code_bytes());
    if (!borrow_thread(&errand->thread, &rules))
        return false;
    lay_out(errand);
    errand->pause_signal = choose_pause_signal(&errand->thread);
    errand->kept = errand_room(errand, sizeof(struct kept));
    exchange_errors(errand);
    return true;
}

static bool abandon(struct errand *errand, const char *cause)
{
    borrow_return(&errand->thread, errand->owed_signal);
    return host_fail(errand->host, "%s", cause);
}

static uint64_t open_signals(const struct errand *errand)
{
    return (FAULTS & ~errand->thread.state.signal_mask) | SIGNAL_BIT(errand->pause_signal);
}

/* The registers are set before the mask, which the frame can then put back. */
static bool set_out(struct errand *errand)
{
    const struct host *host = errand->host;
    struct user_regs_struct general = errand->thread.state.general;
    machine_aim(&general, errand->code, errand->block_address, errand->step_count,
                errand->frame_address);
    return host_write(host, errand->code, errand_code, code_bytes()) &&
           host_write(host, errand->frame_address, errand->frame, errand->frame_bytes) &&
           borrow_set_registers(&errand->thread, &general) &&
           borrow_set_mask(&errand->thread, ~open_signals(errand));
}

/* The thread finishes by itself, whenever it gets the lock. */
static bool give_up_waiting(struct errand *errand)
{
    ptrace(PTRACE_INTERRUPT, errand->thread.tid, 0, 0);
    if (borrow_wait(&errand->thread, PATIENCE_NS) > 0)
        ptrace(PTRACE_DETACH, errand->thread.tid, 0, 0);
    return host_fail(errand->host, "another of its threads keeps the loader's or the allocator's "
                                   "lock; try again later");
}

static bool is_pause(const struct errand *errand, const siginfo_t *info)
{
    return info->si_signo == errand->pause_signal && info->si_code == SI_TKILL &&
           info->si_pid == errand->host->status.inner_tid;
}

static bool await_pause(struct errand *errand)
{
    for (int passed = 0;;) {
        ptrace(PTRACE_CONT, errand->thread.tid, 0, (long)passed);
        int status = borrow_wait(&errand->thread, PATIENCE_NS);
        if (status <= 0)
            return status ? give_up_waiting(errand) : host_fail(errand->host, "it has ended");
        siginfo_t info = {0};
        passed = status >> 16 ? 0 : WSTOPSIG(status);
        ptrace(PTRACE_GETSIGINFO, errand->thread.tid, 0, &info);
        if (passed && is_pause(errand, &info))
            return true;
        if (passed && SIGNAL_BIT(passed) & FAULTS && info.si_code > 0)
            return abandon(errand, "the thread that cprof borrowed faulted, and has been put back");
        /* No handler may run in the middle of the errand. */
        if (passed && passed != SIGSTOP) {
            errand->owed_signal = passed;
            passed = 0;
        }
    }
}

static bool is_sample(const siginfo_t *info)
{
    return info->si_signo == ATTACH_TIMER_SIGNAL && info->si_code == SI_TIMER;
}

static bool has_sample_pending(pid_t tid)
{
    enum { MOST_SIGNALS = 8 };
    siginfo_t pending[MOST_SIGNALS];
    long count = ptrace(PTRACE_PEEKSIGINFO, tid,
                        &(struct __ptrace_peeksiginfo_args){.nr = MOST_SIGNALS}, pending);
    while (count > 0 && !is_sample(&pending[count - 1]))
        count--;
    return count > 0;
}

/* Our CPU timer may have fired for the work that we gave the thread, and its handler would end the
 * thread's wait. A timer that has been deleted may take its signal with it, and then the thread
 * runs on to one more pause. */
static void drop_samples(struct errand *errand)
{
    const struct borrowed *thread = &errand->thread;
    while (has_sample_pending(thread->tid) &&
           borrow_set_mask(thread, ~(open_signals(errand) | SIGNAL_BIT(ATTACH_TIMER_SIGNAL)))) {
        siginfo_t info = {0};
        ptrace(PTRACE_CONT, thread->tid, 0, 0);
        int status = borrow_wait(thread, UINT64_MAX);
        ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info);
        if (is_sample(&info))
            continue;
        if (status && !(status >> 16) && !is_pause(errand, &info))
            errand->owed_signal = WSTOPSIG(status);
        return;
    }
}

bool errand_run(struct errand *errand)
{
    const struct host *host = errand->host;
    bool is_first = !errand->has_begun;
    if (is_first) {
        exchange_errors(errand);
        errand_add_pause(errand);
        errand_add_pause(errand); /* for drop_samples() alone */
        errand->pauses_left--;
        errand->has_begun = true;
    }
    if (!host_write(host, errand->block_address, &errand->block, sizeof errand->block) ||
        (is_first && !set_out(errand)))
        return abandon(errand, "its memory cannot be written; a security module, or the kernel's "
                               "proc_mem.force_override, may forbid that");
    if (!await_pause(errand))
        return false;
    host_read(host, errand->block_address, &errand->block, sizeof errand->block);
    if (--errand->pauses_left)
        return true;
    drop_samples(errand);
    borrow_return(&errand->thread, errand->owed_signal);
    return true;
}
