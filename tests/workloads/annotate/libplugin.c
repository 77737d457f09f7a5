/* Begins annotations for its host to end. */
#include <cprof.h>

const char *begin(void)
{
    static const char name[] = "from_plugin";
    cprof_sample_begin(name);
    cprof_task_begin(cprof_domain_create("net"), cprof_name_create(name));
    return name;
}
