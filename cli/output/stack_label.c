#include "cli/output/stack_label.h"

#include "common/query/phrase.h"
#include "common/query/user_frame.h"

/* Returns whether it added any. */
static bool add_frames(struct text *text, struct names *names, const struct stack *stack,
                       bool skips_library)
{
    bool has_skipped = false, has_begun = false;
    for (size_t i = 0; i < stack->depth; i++) {
        const struct place *place = names_resolve(names, stack->places[i]);
        for (const struct source_frame *frame = place->frames; frame; frame = frame->outer) {
            if (skips_library && !has_begun && user_frame_is_library(place, frame)) {
                has_skipped = true;
                continue;
            }
            text_add(text, has_begun ? " < " : has_skipped ? "... < " : "");
            phrase_site(text, frame->name);
            if (frame->file)
                text_format(text, " (%s:%lu)", text_basename(frame->file), frame->line);
            has_begun = true;
        }
    }
    return has_begun;
}

void stack_label_add(struct text *text, struct names *names, const struct stack *stack)
{
    if (!add_frames(text, names, stack, true))
        add_frames(text, names, stack, false);
}
