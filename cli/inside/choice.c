#include "cli/inside/choice.h"

#include "common/format/catalog.h"
#include "common/format/function_rule.h"

enum { NAME_BYTES = 4096 };

/* What toolchains add to a program: start-up code, unwinders, sanitizers, and pieces of code that
 * only look like functions. */
static const char machinery[] =
    "_start _init _fini frame_dummy register_tm_clones deregister_tm_clones __do_global_dtors_aux "
    "_dl_relocate_static_pie call_weak_fn __wrap_main _Unwind_* uw_* unw_* __unw_* _U[Lx]* "
    "_ZN9libunwind* _ZNK9libunwind* __morestack* __x86_* __llvm_retpoline_* OUTLINED_FUNCTION_* "
    "__aarch64_* __rust_probestack _ZN*__sanitizer* _ZN*__[almt]san* _ZN*__hwasan* _ZN*__ubsan* "
    "_ZN*__interception* ___interceptor_* __lib*_version_placeholder*";

void choice_start(struct choice *choice, const struct code *code, const char *patterns,
                  const char *skip)
{
    *choice = (struct choice){.skip = skip, .library = code->name};
    for (struct pattern pattern, glob; pattern_next(&patterns, &pattern);) {
        struct choice_pattern *entry = list_add_new(&choice->patterns, code->pool, sizeof *entry);
        char *text = memcpy(pool_take(code->pool, pattern.size + 1), pattern.text, pattern.size);
        entry->pattern = (struct pattern){text, pattern.size};
        /* In a list of parameters a star is most likely a pointer's. */
        entry->is_spelt_out =
            strcspn(text, "*?") >= strcspn(text, "(") && !pattern_library_glob(pattern, &glob);
    }
}

/* Demangling is the slow part, so it waits until a pattern has failed without it. */
static bool matches(struct pattern pattern, struct pattern_subject *subject, struct text *name)
{
    struct pattern glob;
    if (pattern_matches(pattern, subject))
        return true;
    if (subject->demangled || pattern_library_glob(pattern, &glob) ||
        !demangle(subject->name, DEMANGLE_FULL, name))
        return false;
    subject->demangled = name->bytes;
    return pattern_matches(pattern, subject);
}

enum choice_verdict choice_judge(struct choice *choice, const char *symbol)
{
    TEXT_LOCAL(name, NAME_BYTES);
    struct pattern_subject subject = {.name = symbol, .library = choice->library};
    enum choice_verdict verdict = CHOICE_NO;
    LIST_EACH (struct choice_pattern, entry, &choice->patterns) {
        if (!matches(entry->pattern, &subject, &name))
            continue;
        entry->has_matched = true;
        if (verdict != CHOICE_SPELT_OUT)
            verdict = entry->is_spelt_out ? CHOICE_SPELT_OUT : CHOICE_BY_WILDCARD;
    }
    struct pattern pattern;
    for (const char *rest = choice->skip; verdict && pattern_next(&rest, &pattern);)
        if (matches(pattern, &subject, &name))
            verdict = CHOICE_NO;
    return verdict;
}

static bool is_machinery(const char *name)
{
    enum function_rule rule = function_rule(name);
    return rule == RULE_NEVER || rule == RULE_ENTRY || rule == RULE_REAL_CALLER ||
           ((name[0] != '_' || name[1] != 'Z' || strstr(name, "__") || strstr(name, "libunwind")) &&
            pattern_list_matches(machinery, &(struct pattern_subject){.name = name}));
}

/* Why a function is none that a wildcard could mean, or NULL. */
static const char *why_excepted(const struct code *code, const struct body *body)
{
    if (library_keeps_its_calls(code->name) || !strncmp(code->name, "libgcc_s.", 9))
        return "cprof itself runs on this library; -t times the calls that others make to it";
    if (is_machinery(body->name))
        return "it belongs to the start-up code, an unwinder or the compiler's instrumentation";
    const struct catalog_row *row = body->is_exported ? catalog_find(body->name) : NULL;
    if (row && row->group != GROUP_NONE && strstr(code->name, ".so"))
        return "its wrapper counts the calls from other modules already";
    return NULL;
}

static void mark(struct code *code, struct body *body, enum choice_verdict verdict)
{
    body->is_spelt_out = verdict == CHOICE_SPELT_OUT;
    body->refusal = why_excepted(code, body);
    body->is_chosen = body->is_spelt_out || !body->refusal;
    if (!body->refusal)
        body->refusal = code->refusal              ? code->refusal
                        : body->has_own_convention ? "it has a calling convention of its own"
                        : !body->size              ? "its symbol has no size"
                                                   : NULL;
}

void choice_mark(struct choice *choice, struct code *code)
{
    const struct body *last = NULL;
    LIST_EACH (struct body, body, &code->bodies) {
        if (body->is_cold)
            continue;
        enum choice_verdict verdict = choice_judge(choice, body->name);
        /* A clone's own name, as another tool shows it, chooses that clone. */
        LIST_EACH (struct choice_pattern, entry, &choice->patterns) {
            if (body->name != body->symbol && !strcmp(entry->pattern.text, body->symbol)) {
                entry->has_matched = true;
                verdict = CHOICE_SPELT_OUT;
            }
        }
        if (verdict && !(last && last->address == body->address))
            mark(code, body, verdict);
        last = body->is_chosen ? body : last;
    }
}

void choice_suggest(const struct code *code, struct pattern pattern, struct text *out)
{
    struct nearest nearest;
    nearest_init(&nearest, pattern);
    if (nearest.of_libraries)
        return;
    LIST_EACH (const struct body, body, &code->bodies) {
        TEXT_LOCAL(name, NAME_BYTES);
        nearest_offer(&nearest,
                      demangle(body->name, DEMANGLE_SHORT, &name) ? name.bytes : body->name);
    }
    nearest_describe(&nearest, out);
}
