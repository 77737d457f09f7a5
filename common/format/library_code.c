#include "common/format/library_code.h"

#include <string.h>

typedef char prefix[28];

static const prefix MODULES[] = {
    "libc.so",      "ld-linux",    "linux-vdso",   "libm.so",   "libpthread.so",
    "libdl.so",     "librt.so",    "libresolv.so", "libnss_",   "libgcc_s.so",
    "libstdc++.so", "libc++.so",   "libc++abi.so", "libstd-",   "libcprof-preload.so",
    "libgfortran",  "libquadmath", "libgnat-",     "libgnarl-", "libgphobos.so",
    "libobjc.so",   "libcob.so"};
static const prefix PLAIN_SYMBOLS[] = {
    "__cxa_", "__gxx_", "__gthread_",        "_Unwind_",   "__rust_",
    "__rdl_", "__rg_",  "rust_begin_unwind", "rust_panic", "rust_eh_personality"};
/* std:: and its abbreviations, the namespaces behind it, and the global new and delete. */
static const prefix CXX_SCOPES[] = {
    "St",           "Sa", "Sb", "Ss", "Si", "So", "Sd", "9__gnu_cxx", "11__gnu_debug",
    "10__cxxabiv1", "nw", "na", "dl", "da"};
static const prefix RUST_CRATES[] = {"3std",       "4core",     "5alloc",
                                     "9hashbrown", "7___rustc", "12panic_unwind"};
static const prefix RUST_PATHS[] = {"std..", "core..", "alloc..", "hashbrown.."};
static const prefix RUST_TYPES[] = {"_3std", "_4core", "_5alloc"};
static const prefix NAMES[] = {
    "std::", "__gnu_cxx::", "__cxxabiv1::", "core::", "alloc::", "hashbrown::", "__rustc::"};
/* A distribution's Rust has its sources wherever it was built, under the name of its tarball. */
static const prefix FOLDERS[] = {"/usr/include/", "/include/c++/", "/rustlib/src/rust/library/",
                                 "/lib/gcc/",     "/lib/clang/",   "-linux-gnu/include/",
                                 "/sysroot/usr/", "/rustc-1."};
static const prefix ROOT_FOLDERS[] = {"/rustc/", "/rust/deps/", "library/std/", "library/core/",
                                      "library/alloc/"};

static inline bool starts_with(const char *text, const char *start)
{
    for (; *start && *start == *text; start++)
        text++;
    return !*start;
}

/* Every symbol of a module comes here, and so the first letters are compared in line. */
static inline __attribute__((always_inline)) bool starts_with_one(const char *text,
                                                                  const prefix *list, size_t count)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        if (*text == list[i][0] && starts_with(text, list[i]))
            return true;
    return false;
}

static bool contains_one(const char *text, const prefix *list, size_t count)
{
    for (; *text; text++)
        if (starts_with_one(text, list, count))
            return true;
    return false;
}

#define STARTS_WITH_ANY(text, list) starts_with_one(text, list, sizeof(list) / sizeof(prefix))
#define CONTAINS_ANY(text, list) contains_one(text, list, sizeof(list) / sizeof(prefix))

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool is_word_letter(char letter)
{
    return is_digit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

static const char *skip_digits(const char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

/* `at` follows the _Z. */
static bool is_cxx_library(const char *at)
{
    /* A lambda or a local class belongs to the function that it was written in. */
    while (*at == 'Z' || *at == 'L')
        at++;
    if (*at == 'N')
        for (at++; *at == 'V' || *at == 'K' || *at == 'R' || *at == 'O';)
            at++;
    return STARTS_WITH_ANY(at, CXX_SCOPES) || starts_with(skip_digits(at), "__gthread_");
}

/* Rust's older names look like C++'s, but end in "17h", 16 digits and "E". */
static bool has_rust_hash(const char *at)
{
    for (; (at = strchr(at, 'h')); at++)
        if (at[-1] == '7' && at[-2] == '1' && strnlen(at, 18) == 18 && at[17] == 'E')
            return true;
    return false;
}

/* "<Type as Trait>" is the library's if no other crate has a part in it. Paths are written with
 * "..", and punctuation as $LT$ and the like. */
static bool is_library_impl(const char *at, size_t size)
{
    for (const char *end = at + strnlen(at, size); at < end; at++) {
        if (at[-1] != '$' || !is_word_letter(*at))
            continue;
        const char *after = at;
        while (after < end && is_word_letter(*after))
            after++;
        if (after < end && *after == '.' && !STARTS_WITH_ANY(at, RUST_PATHS))
            return false;
    }
    return true;
}

/* `at` follows the _ZN. */
static bool is_old_rust_library(const char *at)
{
    size_t size = 0;
    const char *name = at;
    for (; is_digit(*name); name++)
        size = size * 10 + (size_t)(*name - '0');
    return starts_with(name, "_$LT$") ? is_library_impl(name, size)
                                      : STARTS_WITH_ANY(at, RUST_CRATES) && has_rust_hash(at);
}

static const char *skip_disambiguator(const char *at)
{
    const char *end = *at == 's' ? strchr(at, '_') : NULL;
    return end ? end + 1 : at;
}

/* `at` follows the _R. A path starts with the crate that it was written in, except that a trait's
 * own method (Y) starts with the type. */
static bool is_new_rust_library(const char *at)
{
    for (;;) {
        if (*at == 'N' && at[1])
            at += 2;
        else if (*at == 'I')
            at++;
        else if (*at == 'M' || *at == 'X')
            at = skip_disambiguator(at + 1);
        else if (*at == 'Y')
            return CONTAINS_ANY(at, RUST_TYPES);
        else
            return *at == 'C' && STARTS_WITH_ANY(skip_disambiguator(at + 1), RUST_CRATES);
    }
}

bool library_code_is_symbol(const char *symbol)
{
    if (symbol[0] == '_' && symbol[1] == 'R')
        return is_new_rust_library(symbol + 2);
    if (symbol[0] != '_' || symbol[1] != 'Z')
        return STARTS_WITH_ANY(symbol, PLAIN_SYMBOLS);
    return is_cxx_library(symbol + 2) || (symbol[2] == 'N' && is_old_rust_library(symbol + 3));
}

bool library_code_is_name(const char *name)
{
    return STARTS_WITH_ANY(name + (name[0] == '<'), NAMES) || STARTS_WITH_ANY(name, PLAIN_SYMBOLS);
}

bool library_code_is_module(const char *name)
{
    return STARTS_WITH_ANY(name, MODULES);
}

bool library_code_is_file(const char *path)
{
    return STARTS_WITH_ANY(path, ROOT_FOLDERS) || CONTAINS_ANY(path, FOLDERS);
}
