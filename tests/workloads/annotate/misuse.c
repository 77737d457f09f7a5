/* Each case misuses cprof.h inside annotations that must come to no harm. C or C++. */
#include <cprof.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include "tests/workloads/annotate/cases.h"

static cprof_domain *net;
static cprof_name *hello;
static const char *plugin_path;

static void task_end(void)
{
    for (int i = 0; i < 3; i++)
        cprof_task_end(net);
}

static void sample_end(void)
{
    cprof_sample_end();
}

static void frame_end(void)
{
    cprof_frame_end();
}

static void frame_twice(void)
{
    cprof_frame_begin();
    cprof_frame_begin();
    cprof_frame_end();
    CHECK(cprof_last_frame(0).number == 2);
}

static void sample_outlives_frame(void)
{
    cprof_frame_begin();
    cprof_sample_begin("leak");
    cprof_frame_end();
    CHECK(cprof_last_frame(0).sample_count == 1);
}

static void *begin_everything(void *unused)
{
    cprof_frame_begin();
    cprof_task_begin(net, hello);
    cprof_sample_begin("leak");
    return unused;
}

static void open_at_thread_end(void)
{
    run_thread(begin_everything, NULL);
}

static void *end_task(void *unused)
{
    cprof_task_end(net);
    return unused;
}

static void other_thread(void)
{
    cprof_task_begin(net, hello);
    run_thread(end_task, NULL);
    cprof_task_end(net);
}

static void use_name(const char *name)
{
    cprof_domain *good = cprof_domain_create("good");
    CPROF_SCOPE(name);
    cprof_sample_begin(name);
    cprof_sample_end();
    cprof_task_begin(good, cprof_name_create(name));
    cprof_task_end(good);
}

static void null_name(void)
{
    use_name(NULL);
}

static void unmapped_name(void)
{
    char *page = (char *)mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    memcpy(page, "mapped", 7);
    use_name(page);
    munmap(page, 4096);
    use_name(page);
}

static void bad_handles(void)
{
    void *handles[] = {NULL, (void *)0xdeadbeef, malloc(64), hello};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) {
        cprof_task_begin((cprof_domain *)handles[i], hello);
        cprof_task_end((cprof_domain *)handles[i]);
        cprof_task_begin(net, (cprof_name *)(handles[i] == hello ? net : handles[i]));
        cprof_task_end(net);
    }
    free(handles[2]);
}

static void null_array(void)
{
    CHECK(cprof_frame_samples(0, NULL, 4) == 0);
}

/* What the plugin began ends after it has gone, and its string is then used once more. */
static void unloaded(void)
{
    cprof_sample got;
    void *plugin = dlopen(plugin_path, RTLD_NOW);
    CHECK(plugin);
    cprof_frame_begin();
    const char *name = ((const char *(*)(void))dlsym(plugin, "begin"))();
    dlclose(plugin);
    cprof_task_end(net);
    cprof_sample_end();
    cprof_sample_begin(name);
    cprof_sample_end();
    cprof_frame_end();
    CHECK(cprof_frame_samples(0, &got, 1) == 1 && !strcmp(got.name, "from_plugin"));
}

static void open_at_exit(void)
{
}

static int misuse(int argc, char **argv)
{
    CASE(task_end);
    CASE(sample_end);
    CASE(frame_end);
    CASE(frame_twice);
    CASE(sample_outlives_frame);
    CASE(open_at_thread_end);
    CASE(open_at_exit);
    CASE(other_thread);
    CASE(null_name);
    CASE(unmapped_name);
    CASE(bad_handles);
    CASE(null_array);
    CASE(unloaded);
    return 2;
}

int main(int argc, char **argv)
{
    cprof_domain *good = cprof_domain_create("good");
    net = cprof_domain_create("net");
    hello = cprof_name_create("hello");
    plugin_path = argv[2];
    CPROF_SCOPE("main");
    cprof_task_begin(good, hello);
    int status = misuse(argc, argv);
    touch();
    cprof_task_end(good);
    CHECK(fsync(-1) < 0);
    if (!strcmp(argv[1], "open_at_exit"))
        cprof_task_begin(net, hello);
    return status;
}
