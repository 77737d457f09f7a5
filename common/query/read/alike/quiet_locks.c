#include "common/query/read/alike/quiet_locks.h"

static void note_subject(struct scan *scan, const struct profile_record *record)
{
    profile_ref subject = record->subject;
    map_get(&scan->eventful_subjects, scan->scratch, &subject, sizeof subject, sizeof subject);
}

static void find_eventful_subjects(struct scan *scan, const struct lane *lane)
{
    LIST_EACH (const struct profile_record, record, &lane->records) {
        if (record->variants)
            note_subject(scan, record);
    }
    LIST_EACH (const struct profile_frame, frame, &lane->frames) {
        const struct profile_record *record =
            READER_AT(scan->reader, struct profile_record, frame->record);
        if (record)
            note_subject(scan, record);
    }
}

bool quiet_locks_include(struct scan *scan, profile_ref lock)
{
    /* Another profile may have the same lock. */
    if (scan->report->request.many)
        return false;
    if (!scan->knows_eventful_subjects) {
        LIST_EACH (const struct process, process, &scan->processes) {
            LIST_EACH (const struct lane, lane, &process->lanes)
                find_eventful_subjects(scan, lane);
        }
        scan->knows_eventful_subjects = true;
    }
    return !map_find(&scan->eventful_subjects, &lock, sizeof lock);
}
