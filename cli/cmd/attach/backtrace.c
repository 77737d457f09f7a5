#include "cli/cmd/attach/backtrace.h"

#include <fcntl.h>

/* libdw fixes its callbacks' argument for good, and one walk runs at a time. */
static struct walk {
    struct host *host;
    const struct sighting *seen;
    const struct user_regs_struct *general;
    struct backtrace *trace;
} walk;

static pid_t next_thread(Dwfl *modules, void *context, void **thread_context)
{
    (void)modules, (void)context;
    bool is_first = !*thread_context;
    *thread_context = &walk;
    return is_first ? walk.host->pid : 0;
}

static bool read_word(Dwfl *modules, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)modules, (void)context;
    return host_read(walk.host, address, word, sizeof *word);
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    (void)context;
    uint64_t values[MACHINE_DWARF_REGISTERS];
    dwfl_thread_state_register_pc(thread, walk.seen->code);
    if (!walk.general)
        return dwfl_thread_state_registers(thread, (int)machine.stack_register, 1,
                                           &walk.seen->stack);
    unsigned count = machine_dwarf_registers(walk.general, values);
    return dwfl_thread_state_registers(thread, 0, count, values);
}

static int add_frame(Dwfl_Frame *frame, void *context)
{
    (void)context;
    struct backtrace *trace = walk.trace;
    Dwarf_Addr code;
    bool was_interrupted;
    if (!dwfl_frame_pc(frame, &code, &was_interrupted))
        return DWARF_CB_ABORT;
    code -= !was_interrupted;
    Dwfl_Module *module = dwfl_addrmodule(walk.host->modules, code);
    trace->frames[trace->depth++] = (struct backtrace_frame){code, module, was_interrupted};
    /* Beyond generated code, libdw would guess. */
    return module && trace->depth < BACKTRACE_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* It tells libdw the architecture. */
static Elf *own_file(void)
{
    static Elf *elf;
    if (!elf)
        elf = elf_begin(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), ELF_C_READ_MMAP, NULL);
    return elf;
}

void backtrace_take(struct backtrace *trace, struct host *host, const struct sighting *seen,
                    const struct user_regs_struct *general)
{
    static const Dwfl_Thread_Callbacks callbacks = {.next_thread = next_thread,
                                                    .memory_read = read_word,
                                                    .set_initial_registers = set_registers};
    trace->depth = 0;
    walk = (struct walk){host, seen, general, trace};
    if (dwfl_pid(host->modules) < 0)
        dwfl_attach_state(host->modules, own_file(), host->pid, &callbacks, NULL);
    dwfl_getthread_frames(host->modules, host->pid, add_frame, NULL);
    walk = (struct walk){0};
}
