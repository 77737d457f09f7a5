/* Annotations for cprof: a program's own regions, in the same tree as its library calls.
 *
 * For C99 and C++11 onwards, with gcc or clang. No link flag is needed. Without the cprof library
 * in the process an annotation is one predictable branch. With -DCPROF_DISABLE it is nothing, and
 * the arguments of those below are not evaluated. Strings are copied. Any thread may call anything,
 * also from a signal handler. Identifiers that end in an underscore are private.
 *
 *   CPROF_SCOPE(name);                 times the rest of the block
 *   cprof_task_begin(domain, name);    tasks of one domain nest;
 *   cprof_task_end(domain);            those of different ones may overlap
 *   cprof_frame_begin();  cprof_frame_end();
 *   cprof_sample_begin(name);  cprof_sample_end();
 *
 *   cprof_pause();  cprof_resume();    on return, no thread records / every thread records
 *   cprof_pause_async();  cprof_resume_async();                 return at once
 *   cprof_disable_annotations();  cprof_enable_annotations();   library calls are still recorded */
#ifndef CPROF_H
#define CPROF_H

#include <stddef.h>
#include <stdint.h>

typedef struct cprof_domain cprof_domain;
typedef struct cprof_name cprof_name;

typedef struct cprof_sample {
    const char *name;  /* lasts as long as the process */
    uint32_t depth;    /* 0 for the outermost */
    uint64_t start_ns; /* since the frame began */
    uint64_t duration_ns;
} cprof_sample;

typedef struct cprof_frame {
    uint64_t number; /* from 1; 0 while no frame has finished */
    uint64_t duration_ns;
    uint64_t overhead_ns; /* cprof's estimated share of the duration */
    size_t sample_count;
} cprof_frame;

#ifdef __cplusplus
#define CPROF_CAST_(type, value) reinterpret_cast<type>(value)
#define CPROF_NULL_ nullptr
extern "C" {
#else
#define CPROF_CAST_(type, value) ((type)(value))
#define CPROF_NULL_ NULL
#endif

struct cprof_site_ {
    const void *cache;
    const char *file;
    uint32_t line, constant_name;
};

struct cprof_scope_ {
    void *record;
    uint64_t start;
};

/* The library fills this in. Later releases only add to its end. */
struct cprof_calls_ {
    struct cprof_scope_ (*scope_begin)(struct cprof_site_ *, const char *, void *);
    void (*scope_end)(struct cprof_scope_);
    cprof_domain *(*domain_create)(const char *);
    cprof_name *(*name_create)(const char *);
    void (*task_begin)(struct cprof_site_ *, const cprof_domain *, const cprof_name *);
    void (*task_end)(const cprof_domain *);
    void (*frame_begin)(struct cprof_site_ *);
    void (*frame_end)(void);
    void (*sample_begin)(struct cprof_site_ *, const char *);
    void (*sample_end)(void);
    size_t (*frame_read)(size_t, cprof_frame *, cprof_sample *, size_t);
    size_t (*thread_count)(void);
    size_t (*thread_index)(void);
    void (*pause)(int paused, int strict);
    void (*enable)(int enabled);
};

#define CPROF_INLINE_ static __inline__ __attribute__((__always_inline__, __unused__))

#ifdef CPROF_DISABLE

#define CPROF_ASK_(call, arguments, otherwise) (otherwise)
#define CPROF_USE_(value) ((void)(0 && (value)))
#define CPROF_BEGIN_(call, constant, arguments, otherwise) (otherwise)
#define CPROF_SCOPE(name) CPROF_USE_(name)

#else

#include <dlfcn.h>

/* Each program and shared object has one table, filled before its other constructors run. A weak
 * reference would not do: for a program, some linkers settle it as null for good. */
extern struct cprof_calls_ cprof_calls_1_ __attribute__((__visibility__("hidden")));
__attribute__((__weak__)) struct cprof_calls_ cprof_calls_1_;

static __attribute__((__constructor__(101))) void cprof_connect_(void)
{
    typedef void connect_type(struct cprof_calls_ *, size_t);
    void *found = cprof_calls_1_.scope_begin ? CPROF_NULL_ : dlsym(CPROF_NULL_, "cprof_connect");
    if (found)
        (__extension__ CPROF_CAST_(connect_type *, found))(&cprof_calls_1_, sizeof cprof_calls_1_);
    else
        (void)dlerror();
}

/* libc and the library both define this, so --as-needed keeps the library if it is linked. */
__asm__(".globl dlclose");

#define CPROF_HAS_(call) __builtin_expect(!!cprof_calls_1_.call, 0)
#define CPROF_ASK_(call, arguments, otherwise)                                                     \
    (CPROF_HAS_(call) ? cprof_calls_1_.call arguments : (otherwise))
#define CPROF_USE_(value) ((void)(value))
#define CPROF_SITE_(site, constant)                                                                \
    static struct cprof_site_ site = {CPROF_NULL_, __FILE__, __LINE__, (constant) ? 1U : 0U}

/* The empty asm prevents a tail call, which would hide the caller. */
#define CPROF_BEGIN_(call, constant, arguments, otherwise)                                         \
    __extension__({                                                                                \
        CPROF_SITE_(cprof_here_, constant);                                                        \
        CPROF_ASK_(call, arguments, otherwise);                                                    \
        __asm__ __volatile__("");                                                                  \
    })

CPROF_INLINE_ struct cprof_scope_ cprof_no_scope_(void)
{
    struct cprof_scope_ none = {CPROF_NULL_, 0};
    return none;
}

CPROF_INLINE_ void cprof_scope_end_(const struct cprof_scope_ *scope)
{
    if (__builtin_expect(!!scope->record, 0))
        CPROF_ASK_(scope_end, (*scope), (void)0);
}

#define CPROF_SCOPE(name) CPROF_SCOPE_NUMBERED_(name, __COUNTER__)
#define CPROF_SCOPE_NUMBERED_(name, number) CPROF_SCOPE_PASTED_(name, number)
#define CPROF_SCOPE_PASTED_(name, number)                                                          \
    CPROF_SITE_(cprof_site_##number, __builtin_constant_p(name));                                  \
    const struct cprof_scope_ cprof_scope_##number                                                 \
        __attribute__((__cleanup__(cprof_scope_end_), __unused__)) =                               \
            CPROF_ASK_(scope_begin, (&cprof_site_##number, (name), __builtin_frame_address(0)),    \
                       (CPROF_USE_(name), cprof_no_scope_()))

#endif

#define CPROF_DO_(call, arguments) CPROF_ASK_(call, arguments, (void)0)

#define cprof_task_begin(domain, name)                                                             \
    CPROF_BEGIN_(task_begin, 0, (&cprof_here_, (domain), (name)),                                  \
                 (CPROF_USE_(domain), CPROF_USE_(name)))
#define cprof_task_end(domain) CPROF_ASK_(task_end, ((domain)), CPROF_USE_(domain))
#define cprof_frame_begin() CPROF_BEGIN_(frame_begin, 1, (&cprof_here_), (void)0)
#define cprof_frame_end() CPROF_DO_(frame_end, ())
#define cprof_sample_begin(name)                                                                   \
    CPROF_BEGIN_(sample_begin, __builtin_constant_p(name), (&cprof_here_, (name)), CPROF_USE_(name))
#define cprof_sample_end() CPROF_DO_(sample_end, ())
#define cprof_pause() CPROF_DO_(pause, (1, 1))
#define cprof_resume() CPROF_DO_(pause, (0, 1))
#define cprof_pause_async() CPROF_DO_(pause, (1, 0))
#define cprof_resume_async() CPROF_DO_(pause, (0, 0))
#define cprof_disable_annotations() CPROF_DO_(enable, (0))
#define cprof_enable_annotations() CPROF_DO_(enable, (1))

/* Equal strings give the same handle, which lasts as long as the process. */
CPROF_INLINE_ cprof_domain *cprof_domain_create(const char *name)
{
    (void)name;
    return CPROF_ASK_(domain_create, (name), CPROF_CAST_(cprof_domain *, 1));
}

CPROF_INLINE_ cprof_name *cprof_name_create(const char *name)
{
    (void)name;
    return CPROF_ASK_(name_create, (name), CPROF_CAST_(cprof_name *, 1));
}

/* Threads are numbered below this count. The main thread is 0, the rest follow in order of first
 * annotation, and the number of one that has ended is given out again. */
CPROF_INLINE_ size_t cprof_thread_count(void)
{
    return CPROF_ASK_(thread_count, (), 0);
}

/* The calling thread's number. */
CPROF_INLINE_ size_t cprof_thread_index(void)
{
    return CPROF_ASK_(thread_index, (), 0);
}

/* Copies a thread's samples of the last finished frame, in the order in which they began. Returns
 * how many were copied: at most `capacity`. */
CPROF_INLINE_ size_t cprof_frame_samples(size_t thread, cprof_sample *samples, size_t capacity)
{
    (void)thread, (void)samples, (void)capacity;
    return CPROF_ASK_(frame_read, (thread, CPROF_NULL_, samples, capacity), 0);
}

/* The frame that cprof_frame_samples() reads for this thread. */
CPROF_INLINE_ cprof_frame cprof_last_frame(size_t thread)
{
    cprof_frame frame = {0, 0, 0, 0};
    (void)thread;
    (void)CPROF_ASK_(frame_read, (thread, &frame, CPROF_NULL_, 0), 0);
    return frame;
}

#ifdef __cplusplus
}
#endif

#endif
