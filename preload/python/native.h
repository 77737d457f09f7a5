/* Whose machine code an address is, as a Python programmer sees it. Async-signal-safe; keeps errno
 * and the vector registers. */
#ifndef CPROF_PRELOAD_PYTHON_NATIVE_H
#define CPROF_PRELOAD_PYTHON_NATIVE_H

#include "preload/python/interpreter.h"

enum python_native {
    NATIVE_INTERPRETER = 1, /* with the standard library's extension modules */
    NATIVE_SYSTEM,          /* glibc and the vDSO, which work for whoever calls them */
    NATIVE_EXTENSION,
};

enum python_native python_native_outside(struct python_interpreter *python, uintptr_t code);

INLINE enum python_native python_native(struct python_interpreter *python, uintptr_t code)
{
    return LIKELY(code - python->start < python->bytes) ? NATIVE_INTERPRETER
                                                        : python_native_outside(python, code);
}

#endif
