/* Prints where the reader's layout for a version differs from that version's headers. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "preload/python/layout.c" /* NOLINT */

#define SAME(ours, theirs)                                                                         \
    if ((ours) != (theirs))                                                                        \
    printf("%s is %zu, not %zu\n", #ours, (size_t)(theirs), (size_t)(ours))
#define AT(field, type, member) SAME(layout->field, offsetof(type, member))
#define WORD_OF(field, member)                                                                     \
    SAME(layout->field, offsetof(_Py_DebugOffsets, member) / sizeof(uint64_t))

static void check_frames(const struct python_layout *layout)
{
#if PY_MINOR_VERSION < 11
    AT(current_frame, PyThreadState, frame);
    AT(frame_previous, PyFrameObject, f_back);
    AT(frame_code, PyFrameObject, f_code);
    AT(frame_locals, PyFrameObject, f_localsplus);
    AT(frame_instruction, PyFrameObject, f_lasti);
#else
    AT(frame_previous, _PyInterpreterFrame, previous);
    AT(frame_locals, _PyInterpreterFrame, localsplus);
#endif
#if PY_MINOR_VERSION == 10
    AT(state_cframe, PyThreadState, cframe);
    AT(cframe_previous, CFrame, previous);
#elif PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    AT(state_cframe, PyThreadState, cframe);
    AT(cframe_previous, _PyCFrame, previous);
    AT(current_frame, _PyCFrame, current_frame);
    AT(frame_code, _PyInterpreterFrame, f_code);
    AT(frame_instruction, _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
    AT(current_frame, PyThreadState, current_frame);
    AT(frame_code, _PyInterpreterFrame, f_executable);
    AT(frame_instruction, _PyInterpreterFrame, instr_ptr);
    WORD_OF(declared_state, thread_state);
    WORD_OF(declared_frame, interpreter_frame);
    WORD_OF(declared_code, code_object);
#endif
#if PY_MINOR_VERSION == 11
    AT(frame_is_entry, _PyInterpreterFrame, is_entry);
    AT(frame_stack_top, _PyInterpreterFrame, stacktop);
#elif PY_MINOR_VERSION >= 12
    AT(frame_owner, _PyInterpreterFrame, owner);
#endif
}

static void check_code(const struct python_layout *layout)
{
    AT(code_file, PyCodeObject, co_filename);
    AT(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION == 9
    AT(code_lines, PyCodeObject, co_lnotab);
#else
    AT(code_lines, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION < 11
    AT(code_name, PyCodeObject, co_name);
#else
    AT(code_name, PyCodeObject, co_qualname);
    AT(code_instructions, PyCodeObject, co_code_adaptive);
    AT(code_first_traceable, PyCodeObject, _co_firsttraceable);
    AT(type_shared_keys, PyHeapTypeObject, ht_cached_keys);
#endif
}

int main(void)
{
    const struct python_layout *layout = python_layout_of(PY_MAJOR_VERSION, PY_MINOR_VERSION);
    check_frames(layout);
    check_code(layout);
#if PY_MINOR_VERSION < 13
    AT(runtime_finalizing, _PyRuntimeState, _finalizing);
#endif
    SAME(layout->ascii_data, sizeof(PyASCIIObject));
    SAME(layout->wide_data, sizeof(PyCompactUnicodeObject));
    SAME(PYTHON_OBJECT_TYPE, offsetof(PyObject, ob_type));
    SAME(PYTHON_OBJECT_SIZE, offsetof(PyVarObject, ob_size));
    SAME(PYTHON_BYTES_DATA, offsetof(PyBytesObject, ob_sval));
    SAME(PYTHON_STRING_STATE, offsetof(PyASCIIObject, state));
    SAME(PYTHON_TYPE_BASIC_SIZE, offsetof(PyTypeObject, tp_basicsize));
    SAME(PYTHON_TYPE_DESTRUCTOR, offsetof(PyTypeObject, tp_dealloc));
    SAME(PYTHON_TYPE_FLAGS, offsetof(PyTypeObject, tp_flags));
    SAME(PYTHON_TYPE_DICT_OFFSET, offsetof(PyTypeObject, tp_dictoffset));
    SAME(PYTHON_DICT_KEYS, offsetof(PyDictObject, ma_keys));
    SAME(PYTHON_DICT_VALUES, offsetof(PyDictObject, ma_values));
    return 0;
}
