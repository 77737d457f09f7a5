#include "common/query/names.h"

#include <string.h>
#include <sys/stat.h>

#include "common/base/demangle.h"
#include "common/base/nanoseconds.h"

enum { LONGEST_NAME = 4096 };

const char *function_class_name(const struct function *function)
{
    static const char names[][12] = {
        [OP_FUNCTION] = "function", [OP_SCOPE] = "scope", [OP_TASK] = "task",
        [OP_SAMPLE] = "sample",     [OP_FRAME] = "frame", [OP_MARK] = "mark",
    };
    return names[function->op_class];
}

bool module_has_status(const struct module *module, const struct stat *status)
{
    return (uint64_t)status->st_size == module->file_bytes &&
           nanoseconds_of(status->st_mtim) == module->mtime_ns;
}

bool module_path_is_system(const char *path)
{
    if (!strncmp(path, "/usr/", strlen("/usr/")))
        path += strlen("/usr");
    return !strncmp(path, "/lib", strlen("/lib")) || !strncmp(path, "/bin/", strlen("/bin/")) ||
           !strncmp(path, "/sbin/", strlen("/sbin/"));
}

const char *names_text(struct names *names, const char *bytes, size_t size)
{
    const char *copy = map_get(&names->texts, names->pool, bytes, size, size + 1);
    return copy ? copy : "?";
}

const char *names_string(struct names *names, const char *string)
{
    return string ? names_text(names, string, strlen(string)) : NULL;
}

const char *names_format(struct names *names, const char *format, ...)
{
    TEXT_LOCAL(name, LONGEST_NAME);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&name, format, arguments);
    va_end(arguments);
    return names_text(names, name.bytes, name.size);
}

const char *names_demangled(struct names *names, const char *symbol, enum demangle_form form)
{
    TEXT_LOCAL(name, LONGEST_NAME);
    return names_string(names, demangle(symbol, form, &name) ? name.bytes : symbol);
}

static const char *short_name(struct names *names, const char *symbol, size_t size)
{
    return names_demangled(names, names_text(names, symbol, size), DEMANGLE_SHORT);
}

const char *names_of_function(struct names *names, const char *symbol)
{
    return short_name(names, symbol, demangle_stem_bytes(symbol));
}

void names_set_symbol(struct names *names, struct place *place, const char *symbol, uint64_t offset)
{
    place->name = place->is_data ? short_name(names, symbol, strcspn(symbol, "@") ?: strlen(symbol))
                                 : names_of_function(names, symbol);
    if (place->is_data && offset)
        place->name = names_format(names, "%s+0x%lx", place->name, offset);
}

const struct source_frame *names_frame(struct names *names, const struct source_frame *frame)
{
    return map_get(&names->frames, names->pool, frame, sizeof *frame, sizeof *frame);
}

const char *names_frame_source(struct names *names, const struct source_frame *frame)
{
    return frame->file ? names_format(names, "%s:%lu", frame->file, frame->line) : NULL;
}

const struct source_frame *names_frame_at(struct names *names, const char *name, const char *source)
{
    struct source_frame frame = {.name = name};
    const char *colon = source ? strrchr(source, ':') : NULL;
    if (colon) {
        frame.file = names_text(names, source, (size_t)(colon - source));
        for (const char *digit = colon + 1; *digit >= '0' && *digit <= '9'; digit++)
            frame.line = frame.line * 10 + (uint64_t)(*digit - '0');
    }
    return names_frame(names, &frame);
}

void names_note_missing(struct names *names, const char *subject, const char *remedy)
{
    struct missing_names key = {names_string(names, subject),
                                .remedy = names_string(names, remedy)};
    struct missing_names *missing = map_get(&names->missing, names->pool, &key,
                                            offsetof(struct missing_names, places), sizeof key);
    if (missing)
        missing->places++;
}

void names_weigh_missing(struct names *names, const struct module *module, uint64_t ns)
{
    LIST_EACH (struct missing_names, missing, &names->missing.entries) {
        if (!strcmp(missing->subject, module ? module->name : MISSING_GENERATED) &&
            ns > missing->shown_ns)
            missing->shown_ns = ns;
    }
}

const struct place *names_resolve(struct names *names, struct place *place)
{
    if (place->resolved)
        return place;
    place->resolved = true;
    if (place->choose) {
        place->choose(names, place);
        return place;
    }
    bool is_complete = place->name && (place->source || place->is_data || place->is_entry);
    if (names->resolver && !is_complete)
        names->resolver(names, place);
    if (place->annotation)
        place->source = place->annotation;
    place->has_symbol = place->name;
    if (!place->name && place->module)
        place->name =
            names_format(names, "%s+0x%lx", place->module->name, place->address - place->is_entry);
    if (!place->name)
        place->name = names_format(names, "0x%lx", place->address);
    if (!place->frames || !place->frames->outer)
        place->frames = names_frame_at(names, place->name, place->source);
    return place;
}

const char *names_lock(struct names *names, struct lock *lock)
{
    if (lock->name)
        return lock->name;
    if (lock->title)
        return lock->name = lock->title;
    if (!lock->place)
        return lock->name = "(other locks)";
    lock->name = names_resolve(names, lock->place)->name;
    if (lock->first_use)
        lock->name = names_format(names, "%s (first used in %s)", lock->name,
                                  names_resolve(names, lock->first_use)->name);
    return lock->name;
}
