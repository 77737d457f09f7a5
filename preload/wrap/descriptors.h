/* What each descriptor names. Calls that make one say so; for the rest the kernel is asked on first
 * use, which covers inherited descriptors and functions outside the catalog. AT_FDCWD stands for
 * the working directory. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_DESCRIPTORS_H
#define CPROF_PRELOAD_WRAP_DESCRIPTORS_H

#include "preload/wrap/name.h"

/* 0 for a descriptor that is not open. */
file_name descriptors_name(int descriptor);

/* What is known already, without asking the kernel or adding to its weight. */
file_name descriptors_peek(int descriptor);

/* Asks the kernel. `heavy` is as for name_of_text(). */
file_name descriptors_resolve(int descriptor, bool heavy);

/* A name of 0 forgets it. */
void descriptors_set(int descriptor, file_name name);

void descriptors_forget_range(unsigned first, unsigned last);

void descriptors_copy(int from, int to);

/* Forgets the descriptors at or beneath a path, which has been renamed. */
void descriptors_forget_path(file_name path);

#endif
