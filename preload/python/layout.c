#include "preload/python/layout.h"

#include <stddef.h>

/* clang-format off */
static const struct python_layout layouts[] = {
    {.minor = 9, .runtime_finalizing = 16, .current_frame = 24,
     .frame_previous = 24, .frame_code = 32, .frame_locals = 360, .frame_instruction = 104,
     .instruction_bytes = 1,
     .code_file = 104, .code_name = 112, .code_first_line = 40, .code_lines = 120,
     .line_table = LINES_AS_STEPS,
     .ascii_data = 48, .wide_data = 72, .attributes = ATTRIBUTES_IN_DICT},

    {.minor = 10, .runtime_finalizing = 16, .current_frame = 24,
     .state_cframe = 48, .cframe_previous = 8,
     .frame_previous = 24, .frame_code = 32, .frame_locals = 352, .frame_instruction = 96,
     .instruction_bytes = 2,
     .code_file = 104, .code_name = 112, .code_first_line = 40, .code_lines = 120,
     .line_table = LINES_AS_RANGES,
     .ascii_data = 48, .wide_data = 72, .attributes = ATTRIBUTES_IN_DICT},

    {.minor = 11, .runtime_finalizing = 24, .current_frame = 8,
     .state_cframe = 56, .cframe_previous = 16, .frame_is_in_cframe = true,
     .frame_previous = 48, .frame_code = 32, .frame_locals = 72, .frame_instruction = 56,
     .frame_is_entry = 68, .frame_stack_top = 64,
     .code_file = 112, .code_name = 128, .code_first_line = 72, .code_lines = 136,
     .code_instructions = 184, .code_first_traceable = 168, .line_table = LINES_AS_LOCATIONS,
     .ascii_data = 48, .wide_data = 72, .type_shared_keys = 872,
     .attributes = ATTRIBUTES_BESIDE_DICT},

    {.minor = 12, .runtime_finalizing = 24, .current_frame = 0,
     .state_cframe = 56, .cframe_previous = 8, .frame_is_in_cframe = true,
     .frame_previous = 8, .frame_code = 0, .frame_locals = 72, .frame_instruction = 56,
     .frame_owner = 70,
     .code_file = 112, .code_name = 128, .code_first_line = 68, .code_lines = 136,
     .code_instructions = 192, .code_first_traceable = 176, .line_table = LINES_AS_LOCATIONS,
     .ascii_data = 40, .wide_data = 56, .type_shared_keys = 880, .attributes = ATTRIBUTES_TAGGED},

    {.minor = 13, .current_frame = 72,
     .frame_previous = 8, .frame_code = 0, .frame_locals = 72, .frame_instruction = 56,
     .frame_owner = 70,
     .code_file = 112, .code_name = 128, .code_first_line = 68, .code_lines = 136,
     .code_instructions = 200, .code_first_traceable = 184, .line_table = LINES_AS_LOCATIONS,
     .ascii_data = 40, .wide_data = 56, .type_shared_keys = 880, .attributes = ATTRIBUTES_INLINE,
     .declared_state = 19, .declared_frame = 28, .declared_code = 34},

    {.minor = 14, .current_frame = 72,
     .frame_previous = 8, .frame_code = 0, .frame_locals = 80, .frame_instruction = 56,
     .frame_owner = 74,
     .code_file = 112, .code_name = 128, .code_first_line = 68, .code_lines = 136,
     .code_instructions = 208, .code_first_traceable = 192, .line_table = LINES_AS_LOCATIONS,
     .ascii_data = 40, .wide_data = 56, .type_shared_keys = 880, .attributes = ATTRIBUTES_INLINE,
     .declared_state = 22, .declared_frame = 31, .declared_code = 39},
};
/* clang-format on */

const struct python_layout *python_layout_of(unsigned major, unsigned minor)
{
    for (size_t i = 0; major == 3 && i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor == minor)
            return &layouts[i];
    return NULL;
}
