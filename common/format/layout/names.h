/* What calls are named by: texts, code, functions and places in the call tree.
 * Part of common/format/format.h. */
#ifndef CPROF_COMMON_FORMAT_LAYOUT_NAMES_H
#define CPROF_COMMON_FORMAT_LAYOUT_NAMES_H

#include "common/format/layout/header.h"

struct profile_text {
    uint32_t size; /* without the NUL that follows; any bytes may occur */
    char bytes[];
};

struct profile_module {
    profile_ref path;
    uint32_t build_id_size;
    uint8_t build_id[32];
    uint64_t file_bytes, mtime_ns; /* set only without a build id */
    /* Format 1 ends here. */
    profile_ref name; /* text: the link that it was started or loaded by; 0 if path ends in that */
    uint32_t reserved;
};

/* A code or data address. Calls are named by their return address. */
struct profile_site {
    profile_ref module; /* 0: generated code or the heap, and address is absolute */
    profile_ref source; /* text: the file that an annotation gave, with line */
    uint32_t line;
    /* A profile_stack: the library's frames from the call outwards, and then this one. If no frame
     * of the user's was found, this site is the stack's first instead. */
    profile_ref via;
    uint64_t address; /* as in the module's ELF file */
};

struct profile_stack {
    uint32_t depth;
    profile_ref sites[]; /* innermost first */
};

/* What the command resolved, so that the profile can be read without its binaries. */
struct profile_symbols {
    uint32_t count;
    struct profile_symbol {
        profile_ref site;         /* ascending */
        profile_ref name, source; /* texts */
        /* Format 1 ends here. */
        profile_ref frames; /* the innermost profile_source_frame; 0 if nothing is inlined there */
        profile_ref callee; /* text: the symbol, if the call there goes to another module; or 0 */
    } entries[];
};

struct profile_source_frame {
    profile_ref outer;      /* the frame that it was inlined into, at a lower offset; or 0 */
    profile_ref name, file; /* texts */
    uint32_t line;
};

enum op_class {
    OP_CATALOG,
    OP_FUNCTION,
    OP_SCOPE,
    OP_TASK,
    OP_SAMPLE,
    OP_FRAME,
    OP_MARK,
    OP_CLASSES,
};

/* Whether the program marked it, where the other classes are functions that it called. */
static inline bool op_class_is_annotation(unsigned op_class)
{
    return op_class != OP_CATALOG && op_class != OP_FUNCTION;
}

enum op_flag {
    OP_IDLE = 1 << 0,         /* waits for something to do: poll, sleep, join, condition wait */
    OP_ON_FILE = 1 << 1,      /* the record's subject is a text: a path, tcp:…, unix:…, pipe */
    OP_ON_LOCK = 1 << 2,      /* the record's subject is a site: the lock's address */
    OP_ACQUIRES = 1 << 3,     /* takes its lock; the record's amount is ticks held, not bytes */
    OP_READS = 1 << 4,        /* its bytes came in */
    OP_WRITES = 1 << 5,       /* its bytes went out */
    OP_KERNEL_IO = 1 << 6,    /* its bytes are among those of /proc/PID/io */
    OP_LENDS_SITE = 1 << 7,   /* calls made inside it belong to its caller: operator new */
    OP_NEVER_BLOCKS = 1 << 8, /* may be timed by sampling */
    OP_JOINS = 1 << 9,        /* waits for the end of the thread in profile_thread.joins */
    OP_ALL_FLAGS = (1 << 10) - 1,
};

/* A function or an annotation. */
struct profile_op {
    profile_ref name;    /* text, not demangled; "domain/name" for a task */
    profile_ref kind;    /* text: a group ("@file"), a library's file name or a domain */
    profile_ref library; /* the module that defines a function */
    uint16_t op_class;   /* enum op_class */
    uint16_t flags;      /* enum op_flag */
    /* Calls that no record could take. They add to the function's totals, untimed. */
    profile_ref next_spilled;
    uint32_t listed;
    uint64_t spill_calls, spill_errors, spill_bytes;
};

/* What a node has in common with an ancestor, whose total then includes its own. */
enum recursion {
    RECURSION_NONE,
    RECURSION_OP,   /* the op */
    RECURSION_EDGE, /* also the parent's op. It may stand for many levels, whose totals overlap */
    RECURSION_KINDS,
};

/* A place in the call tree, shared by all threads unless it is one site's, with or beneath
 * OP_LENDS_SITE. A parent is older than its children. */
struct profile_node {
    profile_ref parent; /* 0 at the top */
    profile_ref op;
    profile_ref lent_site; /* with OP_LENDS_SITE */
    uint32_t recursion;    /* enum recursion */
    profile_ref context;   /* the parent of calls made here: itself, or a like node */
};

#endif
