/* Finds the CPython in this process, if there is one, and checks that its layout is a known one. */
#ifndef CPROF_PRELOAD_PYTHON_INTERPRETER_H
#define CPROF_PRELOAD_PYTHON_INTERPRETER_H

#include <pthread.h>

#include "preload/python/layout.h"
#include "preload/sys/compiler.h"

enum { PYTHON_PAGE_BITS = 10, PYTHON_KNOWN_BITS = 15 };

/* A Py_tss_t. */
struct python_key {
    int is_made;
    pthread_key_t key;
};

struct python_interpreter {
    struct python_layout layout;
    uintptr_t runtime;
    const struct python_key *state_key; /* each thread keeps its PyThreadState under this */
    uintptr_t code_type, string_type, bytes_type;
    uintptr_t start, bytes;           /* of its module */
    uintptr_t loop_start, loop_bytes; /* of _PyEval_EvalFrameDefault */
    char library_folder[16];          /* "/python3.11/" */

    uint64_t pages[1 << PYTHON_PAGE_BITS];  /* for peek.h */
    uint64_t known[1 << PYTHON_KNOWN_BITS]; /* for known.h */
};

/* NULL until an interpreter that we know has started. It is whole before any thread has frames. */
extern HIDDEN struct python_interpreter *python_running;

/* Names the gap if the program is linked to an interpreter that cannot be read. Called from the
 * constructor. */
void python_start(void);

/* Call when the program is about to make a pthread key: that is how an interpreter is seen to
 * start, however it was loaded. Returns whether one has. The runtime is ready. */
bool python_note_key(const pthread_key_t *key);

/* In place of both, for an interpreter that was running before cprof came. */
void python_start_late(void);

#endif
