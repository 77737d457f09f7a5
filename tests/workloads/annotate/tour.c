/* Each part of cprof.h once, in C or C++. As a shared object, its tour() is called by host.c. */
#include <cprof.h>
#include <stdio.h>

static int evaluations;

static const char *evaluated(const char *name)
{
    evaluations++;
    return name;
}

static __attribute__((constructor)) void early(void)
{
    CPROF_SCOPE("early");
}

#ifdef __cplusplus
extern "C"
#endif
    int
    tour(void)
{
    struct cprof_sample samples[4];
    const cprof_sample *first = samples;
    cprof_domain *net = cprof_domain_create("net");
    cprof_name *hello = cprof_name_create("hello");
    size_t count;
    for (int i = 0; i < 3; i++) {
        CPROF_SCOPE("parse");
        CPROF_SCOPE(evaluated("late"));
        cprof_task_begin(net, hello);
        cprof_task_end(net);
    }
    cprof_frame_begin();
    cprof_sample_begin(evaluated("physics"));
    cprof_sample_end();
    cprof_frame_end();
    count = cprof_frame_samples(0, samples, 4);
    cprof_pause();
    cprof_resume();
    cprof_pause_async();
    cprof_resume_async();
    cprof_disable_annotations();
    cprof_enable_annotations();
    printf("handles %d evaluations %d frame %d %s\n", net && hello, evaluations,
           (int)cprof_last_frame(cprof_thread_index()).number, count ? first->name : "-");
    return count > cprof_thread_count();
}

#ifndef LIBRARY
int main(void)
{
    return tour();
}
#endif
