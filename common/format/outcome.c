#include "common/format/outcome.h"

#include <string.h>

void outcome_name(struct text *text, uint32_t outcome)
{
    static const char addrinfo[][16] = {
        "",           "EAI_BADFLAGS", "EAI_NONAME",   "EAI_AGAIN",   "EAI_FAIL",
        "EAI_NODATA", "EAI_FAMILY",   "EAI_SOCKTYPE", "EAI_SERVICE", "EAI_ADDRFAMILY",
        "EAI_MEMORY", "EAI_SYSTEM",   "EAI_OVERFLOW"};
    static const char herrno[][16] = {"", "HOST_NOT_FOUND", "TRY_AGAIN", "NO_RECOVERY", "NO_DATA"};
    outcome &= ~(uint32_t)OUTCOME_CONTENDED;
    const char *name;
    if (outcome - OUTCOME_ADDRINFO < sizeof addrinfo / sizeof *addrinfo)
        name = addrinfo[outcome - OUTCOME_ADDRINFO];
    else if (outcome - OUTCOME_HERRNO < sizeof herrno / sizeof *herrno)
        name = herrno[outcome - OUTCOME_HERRNO];
    else
        name = strerrorname_np((int)outcome);
    if (name && *name)
        text_add(text, name);
    else
        text_format(text, "E%u", outcome);
}
