/* Where each version of CPython keeps what the reader needs, in bytes from the start of a struct.
 * tests/scenario/python/test_python.py checks the figures against the versions' headers. */
#ifndef CPROF_PRELOAD_PYTHON_LAYOUT_H
#define CPROF_PRELOAD_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* The same in every version. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_SIZE = 16, /* the items in a string, bytes or code object */
    PYTHON_BYTES_DATA = 32,
    PYTHON_STRING_STATE = 32,
    PYTHON_TYPE_BASIC_SIZE = 32,
    PYTHON_TYPE_DESTRUCTOR = 48,
    PYTHON_TYPE_FLAGS = 168,
    PYTHON_TYPE_DICT_OFFSET = 288,
    PYTHON_DICT_KEYS = 32,
    PYTHON_DICT_VALUES = 40,
};

/* Bits of a string's state. */
enum { PYTHON_STRING_COMPACT = 1 << 5, PYTHON_STRING_ASCII = 1 << 6 };

enum python_line_table { LINES_AS_STEPS, LINES_AS_RANGES, LINES_AS_LOCATIONS };

/* Where an instance has its attributes. */
enum python_attributes {
    ATTRIBUTES_IN_DICT,
    ATTRIBUTES_BESIDE_DICT, /* two words before the object lead to values or to a dict */
    ATTRIBUTES_TAGGED,      /* one word leads to either */
    ATTRIBUTES_INLINE,      /* the values follow the object, unless it has a dict */
};

/* Where a field may be absent, 0 says so. */
struct python_layout {
    uint16_t minor;
    uint16_t runtime_finalizing; /* unless the interpreter declares it */

    /* A cframe is a record on the machine stack, one for each entry into the interpreter's loop. */
    uint16_t state_cframe, cframe_previous;
    bool frame_is_in_cframe;
    uint16_t current_frame; /* in the cframe, or else in the thread's state */

    uint16_t frame_previous, frame_code, frame_locals;
    uint16_t frame_instruction; /* a pointer into the code object, if code_instructions is set */
    uint16_t instruction_bytes; /* otherwise an index, in units of this */
    uint16_t frame_is_entry;    /* without it, each frame has its own cframe */
    uint16_t frame_stack_top;   /* negative while the frame runs */
    uint16_t frame_owner;       /* tells the markers that stand on the machine stack */

    uint16_t code_file, code_name, code_first_line, code_lines;
    uint16_t code_instructions, code_first_traceable;
    enum python_line_table line_table;

    uint16_t ascii_data, wide_data; /* of a string */
    uint16_t type_shared_keys;
    enum python_attributes attributes;

    /* In the _Py_DebugOffsets that start the runtime's state: the word at which each part begins.
     */
    uint16_t declared_state, declared_frame, declared_code;
};

/* NULL for a version that is not known. */
const struct python_layout *python_layout_of(unsigned major, unsigned minor);

#endif
