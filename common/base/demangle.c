#include "common/base/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

enum {
    LONGEST_KEPT_BRACKET = 64,
    MOST_ELIDED_BYTES = 256 * 1024,
    LONGEST_SYMBOL = DEMANGLE_RECURSION_LIMIT / 2, /* libiberty refuses a longer one of C++ */
};

struct sink {
    struct text *out;
    bool elides;
    int angles, parentheses;
    size_t bracket_start, bracket_bytes; /* of the outermost one that is open */
    size_t elided_bytes;
    void *escape[5];
};

static void shorten(struct text *out, size_t size)
{
    out->size = size;
    out->bytes[size] = '\0';
    out->cut = false;
}

/* Whether the next '<' or '>' is part of an operator's name. */
static bool ends_in_operator(const struct text *out)
{
    size_t size = out->size, word = strlen("operator");
    while (size && strchr("<>=-", out->bytes[size - 1]))
        size--;
    return size >= word && !memcmp(out->bytes + size - word, "operator", word);
}

static void add_eliding(struct sink *sink, char c)
{
    struct text *out = sink->out;
    bool was_inside = sink->angles || sink->parentheses;
    sink->parentheses += (c == '(') - (c == ')');
    if (!sink->parentheses && (sink->angles || !ends_in_operator(out)))
        sink->angles += (c == '<') - (c == '>');
    if (!was_inside) {
        sink->bracket_start = out->size;
        sink->bracket_bytes = 0;
    }
    if (++sink->bracket_bytes <= LONGEST_KEPT_BRACKET) {
        text_append(out, &c, 1);
    } else if (sink->bracket_bytes == LONGEST_KEPT_BRACKET + 1 && !out->cut) {
        shorten(out, sink->bracket_start + 1);
        text_add(out, out->bytes[sink->bracket_start] == '(' ? "...)" : "...>");
    } else {
        sink->elided_bytes++;
    }
}

/* Back-references let a short symbol stand for an endless name, so stop once `out` is full. */
static void add_piece(const char *bytes, size_t size, void *context)
{
    struct sink *sink = context;
    for (size_t i = 0; sink->elides && i < size; i++)
        add_eliding(sink, bytes[i]);
    if (!sink->elides)
        text_append(sink->out, bytes, size);
    if (sink->out->cut || sink->elided_bytes > MOST_ELIDED_BYTES)
        __builtin_longjmp(sink->escape, 1);
}

typedef int demangler(const char *symbol, int options, demangle_callbackref add, void *context);

static bool pour(demangler *run, const char *symbol, int options, struct sink *sink)
{
    return __builtin_setjmp(sink->escape) || run(symbol, options, add_piece, sink);
}

static bool attempt(demangler *run, const char *symbol, int options, struct text *out)
{
    size_t start = out->size;
    bool done = pour(run, symbol, options, &(struct sink){.out = out});
    if (done && out->cut) {
        shorten(out, start);
        done = pour(run, symbol, options, &(struct sink){.out = out, .elides = true});
    }
    if (!done)
        shorten(out, start);
    return done;
}

/* The name comes before the parameters, so the start of a symbol is often enough for it. */
static bool attempt_start(const char *symbol, enum demangle_form form, struct text *out)
{
    char start[LONGEST_SYMBOL + 1] = "";
    memcpy(start, symbol, LONGEST_SYMBOL);
    if (!attempt(cplus_demangle_v3_callback, start, DMGL_NO_OPTS, out))
        return false;
    text_add(out, form == DEMANGLE_FULL ? "(...)" : "");
    return true;
}

bool demangle(const char *symbol, enum demangle_form form, struct text *out)
{
    int options = form == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
    if (strncmp(symbol, "_R", 2) == 0)
        return attempt(rust_demangle_callback, symbol, options, out);
    /* Rust's older symbols are valid C++ as well, but read better as Rust. */
    return strncmp(symbol, "_Z", 2) == 0 &&
           (attempt(rust_demangle_callback, symbol, options, out) ||
            attempt(cplus_demangle_v3_callback, symbol, options, out) ||
            (strlen(symbol) > LONGEST_SYMBOL && attempt_start(symbol, form, out)));
}

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* `word` follows a dot. No letter may follow a known one, or Go's main.sseHandler would count. */
static bool is_suffix(const char *word)
{
    static const char known[][16] = {
        "constprop.", "isra.",        "part.",   "cold",    "lto_priv.", "llvm.",
        "localalias", "specialized.", "__uniq.", "__part.", "clone.",    "argprom",
        "default",    "avx",          "sse",     "abi0",    "_omp_fn.",  "omp_outlined"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (!strncmp(word, known[i], strlen(known[i])) && !is_letter(word[strlen(known[i])]))
            return true;
    size_t digits = strspn(word, "0123456789");
    return (digits && strchr(".@", word[digits])) || !strncmp(word, "arch_", strlen("arch_"));
}

size_t demangle_stem_bytes(const char *symbol)
{
    size_t size = *symbol ? 1 + strcspn(symbol + 1, ".@") : 0;
    /* Rust's older symbols have pairs of dots in their paths. */
    while (symbol[size] == '.' && (symbol[size - 1] == '.' || !is_suffix(symbol + size + 1)))
        size += 1 + strcspn(symbol + size + 1, ".@");
    return size;
}
