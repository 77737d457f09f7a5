/* Names for the attributes that the library's speed and linkage depend on. */
#ifndef CPROF_PRELOAD_SYS_COMPILER_H
#define CPROF_PRELOAD_SYS_COMPILER_H

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define EXPORT __attribute__((visibility("default")))
/* On the declaration of a variable, this saves a load through the GOT. */
#define HIDDEN __attribute__((visibility("hidden")))
/* Other models may call malloc on a thread's first access. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* Keeps stores in order as a signal handler, or a reader after SIGKILL, sees them. */
#define SIGNAL_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#endif
