#include "common/query/phrase.h"

#include <string.h>

#include "common/query/figures.h"

enum { CALL_NAME_ROOM = 56 };

void phrase_group(struct text *text, const struct report *report, const struct thread_group *group)
{
    bool is_main = !strcmp(group->name, "main"), several = report->process_count > 1;
    bool has_program = group->program && (several || group->program != report->program);
    if (has_program)
        text_add(text, group->program);
    if (!has_program ||
        (is_main ? report->thread_count > report->process_count : group->name != group->program))
        text_format(text, "%s%s", has_program ? " " : "", group->name);
    if (group->threads > 1)
        text_format(text, " (%s %s)", COUNT(group->threads), is_main ? "processes" : "threads");
    else if (!is_main)
        text_format(text, " (tid %d)", group->first_tid);
    else if (several)
        text_format(text, " (pid %d)", group->first_pid);
}

/* An operator's name may hold brackets that never close, so it is left as it is. */
static void add_without_templates(struct text *text, const char *name)
{
    size_t depth = 0;
    for (; *name && (depth || strncmp(name, "operator", strlen("operator")) != 0); name++) {
        depth -= depth && *name == '>';
        if (!depth)
            text_append(text, name, 1);
        depth += *name == '<';
    }
    text_add(text, name);
}

void phrase_function(struct text *text, struct names *names, const struct function *function,
                     size_t room)
{
    const char *name = function->name;
    bool is_demangled = name != function->symbol;
    if (is_demangled && strlen(name) > room)
        name = names_demangled(names, function->symbol, DEMANGLE_SHORT);
    if (is_demangled && strlen(name) > room && name[0] != '<')
        add_without_templates(text, name);
    else
        text_add(text, name);
}

void phrase_site(struct text *text, const char *name)
{
    if (strlen(name) > CALL_NAME_ROOM && name[0] != '<')
        add_without_templates(text, name);
    else
        text_add(text, name);
}

/* Code with neither a symbol nor an unwind table has no known bounds, so it is taken together. */
const char *phrase_code_name(struct names *names, struct place *function)
{
    bool is_bounded = names_resolve(names, function)->has_symbol || function->is_entry;
    if (!is_bounded && function->address)
        return function->module ? names_format(names, "(code in %s)", function->module->name)
                                : names_string(names, CODE_GENERATED);
    const struct source_frame *frame = function->frames;
    while (frame && frame->outer)
        frame = frame->outer;
    return frame ? frame->name : function->name;
}

bool phrase_is_openmp(const struct module *module)
{
    return module && (strstr(module->name, "libgomp") || strstr(module->name, "libomp") ||
                      strstr(module->name, "libiomp"));
}

/* libc's frames at the root of a stack tell nothing of the code. */
static bool starts_thread(const struct code_frame *frame)
{
    enum { STARTING_FRAMES = 3 };
    const struct module *module = frame->function->module;
    for (int i = 0; frame && i < STARTING_FRAMES; i++)
        frame = frame->caller;
    return !frame && module && !strcmp(module->name, "libc.so.6");
}

static const char *nearest_named_caller(struct names *names, const struct code_frame *frame)
{
    enum { MOST_CALLERS = 24 };
    for (int i = 0; i < MOST_CALLERS && (frame = frame->caller) && !starts_thread(frame); i++) {
        if (names_resolve(names, frame->function)->has_symbol)
            return phrase_code_name(names, frame->function);
    }
    return NULL;
}

/* Python's extensions have names like _multiarray_umath.cpython-311-x86_64-linux-gnu.so. */
static void add_without_platform(struct text *text, const char *name)
{
    const char *tag = strstr(name, ".cpython-"), *rest = tag ? strstr(tag, ".so") : NULL;
    if (rest)
        text_append(text, name, (size_t)(tag - name));
    phrase_site(text, rest ?: name);
}

void phrase_code(struct text *text, struct report *report, const struct code_frame *frame,
                 size_t room)
{
    const struct place *function = frame->function;
    const struct module *module = function->module;
    add_without_platform(text, phrase_code_name(&report->names, frame->function));
    const char *caller = function->has_symbol ? NULL : nearest_named_caller(&report->names, frame);
    TEXT_LOCAL(detail, 256);
    if (phrase_is_openmp(module)) {
        text_add(&detail, " (OpenMP's spinning)");
    } else if (caller) {
        text_add(&detail, " under ");
        phrase_site(&detail, caller);
    } else if (function->has_symbol && module &&
               (strstr(module->name, ".so") || strstr(module->name, ".py"))) {
        text_add(&detail, " in ");
        add_without_platform(&detail, module->name);
    }
    if (text->size + detail.size <= room)
        text_add(text, detail.bytes);
}

void phrase_shell_word(struct text *text, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%=";
    TEXT_LOCAL(escaped, 8192);
    text_escaped(&escaped, word, strlen(word));
    bool has_controls = strcmp(escaped.bytes, word) != 0;
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    text_format(text, "%s%s", has_controls ? "$" : "", quote);
    for (; *word; word++) {
        if (has_controls && !strchr(plain, *word))
            text_format(text, "\\x%02x", (unsigned char)*word);
        else if (*word == '\'')
            text_add(text, "'\\''");
        else
            text_append(text, word, 1);
    }
    text_add(text, quote);
}

void phrase_shell_path(struct text *text, const char *path)
{
    text_add(text, path[0] == '-' ? "./" : "");
    phrase_shell_word(text, path);
}

void phrase_command(struct text *text, const struct report *report, const char *options)
{
    if (!report->source && !(report->path && report->path[0]))
        return;
    text_add(text, "cprof report ");
    if (report->source)
        text_add(text, report->source);
    else
        phrase_shell_path(text, report->path);
    text_format(text, " %s", options);
}

static void add_place(struct text *text, const char *lead, struct names *names, struct place *place)
{
    if (!place)
        return;
    text_add(text, lead);
    phrase_site(text, names_resolve(names, place)->name);
}

void phrase_call(struct text *text, struct names *names, const struct call *call)
{
    phrase_function(text, names, call->function, CALL_NAME_ROOM);
    /* The address of a condition variable tells nothing that its site does not. */
    bool names_its_lock =
        call->lock &&
        (!call->idle || (call->lock->place && names_resolve(names, call->lock->place)->has_symbol));
    if (call->file || names_its_lock)
        text_format(text, " on %s", call->file ? call->file : names_lock(names, call->lock));
    if (call->error)
        text_format(text, " (%s)", ERROR_NAME(call->error));
    add_place(text, " from ", names, call->site);
}

void phrase_open_call(struct text *text, struct names *names, const struct open_call *open)
{
    phrase_call(text, names, &open->call);
    if (open->duration_ns)
        text_format(text, " for %s%s", open->at_least ? "at least " : "",
                    DURATION(open->duration_ns));
    if (open->holder)
        text_format(text, ", %s %s (tid %d)",
                    open->call.function->flags & OP_JOINS ? "waiting for" : "held by",
                    open->holder->name, open->holder->tid);
    add_place(text, ", which took it in ", names, open->holder_site);
}

void phrase_straggler(struct text *text, const struct report *report)
{
    enum { IN_STEP_DIVISOR = 20 };
    const struct rank_time *straggler = report->straggler;
    uint64_t sum = 0, mpi = 0, own = rank_own_ns(straggler);
    LIST_EACH (const struct rank_time, rank, &report->ranks.entries) {
        sum += rank_own_ns(rank);
        mpi += rank->mpi_ns;
    }
    uint64_t mean = mean_of(sum, report->ranks.entries.count);
    text_format(text, "straggler: rank %ld on %s ran %s%s, against a mean of %s%s", straggler->rank,
                straggler->host ?: "?", DURATION(own), mpi ? " outside MPI" : "", DURATION(mean),
                own - mean <= mean / IN_STEP_DIVISOR ? " (the ranks are in step)" : "");
}

void phrase_gap(struct text *text, const struct gap *gap)
{
    text_format(text, "%s%s%s", gap->kind, gap->subject[0] ? " " : "", gap->subject);
    if (gap->count > 1 && strcmp(gap->kind, "unmatched-pattern") != 0)
        text_format(text, " (%s)", COUNT(gap->count));
    if (gap->detail && gap->detail[0])
        text_format(text, ": %s", gap->detail);
}
