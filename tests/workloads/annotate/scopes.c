/* Scopes and tasks, in C or C++. */
#include <cprof.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

#include "tests/workloads/annotate/cases.h"

#define NOINLINE __attribute__((noinline))

static NOINLINE int leave_by_return(int early)
{
    CPROF_SCOPE("return");
    if (early)
        return 1;
    return 0;
}

static NOINLINE void leave_by_jump(jmp_buf target)
{
    CPROF_SCOPE("jump");
#ifdef __cplusplus
    (void)target;
    throw 1;
#else
    longjmp(target, 1);
#endif
}

static NOINLINE void jump_and_land(void)
{
    jmp_buf target;
#ifdef __cplusplus
    try {
        leave_by_jump(target);
    } catch (int) {
    }
#else
    if (!setjmp(target))
        leave_by_jump(target);
#endif
    touch();
}

static void *leave_by_thread_exit(void *unused)
{
    CPROF_SCOPE("thread_exit");
    pthread_exit(unused);
}

/* Each way out is followed by a call, which must be outside the scope. */
static void ways_out(void)
{
    for (int i = 0; i < 10; i++) {
        leave_by_return(i % 2);
        touch();
        for (int j = 0;; j++) {
            CPROF_SCOPE("loop");
            if (j == 0)
                continue;
            break;
        }
        touch();
        {
            CPROF_SCOPE("goto");
            goto out;
        }
    out:
        touch();
        jump_and_land();
    }
    run_thread(leave_by_thread_exit, NULL);
}

static void *sleep_in_scopes(void *unused)
{
    uint64_t start = now_ns();
    for (int i = 0; i < 3; i++) {
        CPROF_SCOPE("outer");
        sleep_ms(2);
        CPROF_SCOPE("inner");
        sleep_ms(4);
    }
    printf("%d %llu\n", (int)gettid(), (unsigned long long)(now_ns() - start));
    return unused;
}

static void sleeps(void)
{
    pthread_t thread = start_thread(sleep_in_scopes, NULL);
    sleep_in_scopes(NULL);
    pthread_join(thread, NULL);
}

/* The compiler may leave the pushed arguments on the stack until after the scope has begun. */
static NOINLINE void stack_arguments(void)
{
    printf("%d%d%d%d%d%d%d%d%d%d\n", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    CPROF_SCOPE("pushed");
    touch();
    volatile char room[getpid() % 8 + 100];
    room[0] = 1;
    CPROF_SCOPE("grown");
    CHECK(room[0] && access("/", F_OK) == 0);
}

static NOINLINE void descend(int depth)
{
    CPROF_SCOPE(__func__);
    if (depth > 1)
        descend(depth - 1);
}

static void recursion(void)
{
    descend(5000);
}

static void reused_buffer(void)
{
    char name[16];
    for (int i = 0; i < 30; i++) {
        snprintf(name, sizeof name, "name%d", i % 3);
        CPROF_SCOPE(name);
        CPROF_SCOPE(i % 2 ? "odd" : "even");
    }
}

static void overlap(void)
{
    cprof_domain *net = cprof_domain_create("net"), *disk = cprof_domain_create("disk");
    cprof_name *hello = cprof_name_create("hello"), *inner = cprof_name_create("inner");
    printf("%d\n", __LINE__ + 1);
    cprof_task_begin(net, hello);
    sleep_ms(2);
    cprof_task_begin(disk, hello);
    cprof_task_begin(net, inner);
    sleep_ms(4);
    cprof_task_end(net);
    cprof_task_end(net);
    touch();
    sleep_ms(8);
    cprof_task_end(disk);
    CHECK(fsync(-1) < 0);
}

enum { THREADS = 4, SHARED_NAMES = 200 };

static void *intern_names(void *handles)
{
    for (int i = 0; i < SHARED_NAMES; i++) {
        char *text;
        CHECK(asprintf(&text, "n%d", i) > 0);
        cprof_domain *domain = cprof_domain_create(text);
        cprof_name *name = ((cprof_name **)handles)[i] = cprof_name_create(text);
        memset(text, 'x', strlen(text));
        free(text);
        cprof_task_begin(domain, name);
        cprof_task_end(domain);
    }
    return NULL;
}

static void interning(void)
{
    static cprof_name *handles[THREADS][SHARED_NAMES];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(intern_names, handles[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        CHECK(!memcmp(handles[i], handles[0], sizeof handles[0]));
    }
}

static void flood(void)
{
    cprof_domain *domain = cprof_domain_create("flood");
    for (int i = 1; i <= 200000; i++) {
        char text[32];
        snprintf(text, sizeof text, "request %d", i);
        cprof_task_begin(domain, cprof_name_create(text));
        cprof_task_end(domain);
        if (i % 100000 == 0)
            printf("%ld\n", resident_kb());
    }
    CPROF_SCOPE("after");
}

static cprof_domain *shared_domain;
static cprof_name *shared_name;
static volatile sig_atomic_t handled;

static void annotate_once(void)
{
    CPROF_SCOPE("scope");
    cprof_task_begin(shared_domain, shared_name);
    cprof_sample_begin("sample");
    cprof_sample_end();
    cprof_task_end(shared_domain);
}

static void on_signal(int number)
{
    (void)number;
    annotate_once();
    handled = handled + 1;
}

static void signals(void)
{
    struct itimerval often = {{0, 100}, {0, 100}}, never = {{0, 0}, {0, 0}};
    long count = 0;
    shared_domain = cprof_domain_create("domain");
    shared_name = cprof_name_create("task");
    signal(SIGALRM, on_signal);
    setitimer(ITIMER_REAL, &often, NULL);
    while (handled < 1000) {
        cprof_frame_begin();
        for (int i = 0; i < 100; i++, count++)
            annotate_once();
        cprof_frame_end();
    }
    setitimer(ITIMER_REAL, &never, NULL);
    printf("%ld\n", count + handled);
}

static void across_fork(void)
{
    cprof_domain *domain = cprof_domain_create("job");
    pid_t child;
    cprof_frame_begin();
    cprof_task_begin(domain, cprof_name_create("before"));
    cprof_sample_begin("before");
    {
        CPROF_SCOPE("scope");
        child = fork();
    }
    cprof_sample_end();
    cprof_task_end(domain);
    cprof_frame_end();
    if (child) {
        wait_for_success(child);
        return;
    }
    CHECK(cprof_last_frame(0).number == 0);
    cprof_frame_begin();
    cprof_sample_begin("after");
    cprof_sample_end();
    cprof_frame_end();
    CHECK(cprof_last_frame(0).sample_count == 1);
}

static ucontext_t scheduler, coroutine;

static void sleep_across_a_switch(void)
{
    CPROF_SCOPE("coroutine");
    swapcontext(&coroutine, &scheduler);
    sleep_ms(2);
}

static void *resume_coroutine(void *unused)
{
    swapcontext(&scheduler, &coroutine);
    return unused;
}

/* The first coroutine ends on the thread where it began, and the second on another. */
static void coroutines(void)
{
    static char stack[1 << 17];
    for (int i = 0; i < 2; i++) {
        getcontext(&coroutine);
        coroutine.uc_stack.ss_sp = stack;
        coroutine.uc_stack.ss_size = sizeof stack;
        coroutine.uc_link = &scheduler;
        makecontext(&coroutine, sleep_across_a_switch, 0);
        resume_coroutine(NULL);
        touch();
        if (i)
            run_thread(resume_coroutine, NULL);
        else
            resume_coroutine(NULL);
    }
}

/* gcc lets a C program jump past the start of a scope, whose end then gets whatever is there. */
static void unset_scope(void)
{
    for (uint64_t junk = 1; junk; junk <<= 1) {
        struct cprof_scope_ scope = {(void *)junk, junk};
        cprof_scope_end_(&scope);
    }
    touch();
}

static pthread_key_t session_key;

static void end_session(void *domain)
{
    cprof_task_end((cprof_domain *)domain);
}

static void *begin_session(void *unused)
{
    cprof_domain *domain = cprof_domain_create("thread");
    cprof_task_begin(domain, cprof_name_create("session"));
    pthread_setspecific(session_key, domain);
    return unused;
}

static void key_destructor(void)
{
    pthread_key_create(&session_key, end_session);
    for (int i = 0; i < 20; i++)
        run_thread(begin_session, NULL);
    CHECK(cprof_thread_count() == 2);
}

int main(int argc, char **argv)
{
    CASE(ways_out);
    CASE(sleeps);
    CASE(stack_arguments);
    CASE(recursion);
    CASE(reused_buffer);
    CASE(overlap);
    CASE(interning);
    CASE(flood);
    CASE(signals);
    CASE(across_fork);
    CASE(key_destructor);
    CASE(coroutines);
    CASE(unset_scope);
    return 2;
}
