#include "cli/inside/planner.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/inside/planning.h"
#include "cli/term/message.h"

#define UNFINISHED "unfinished"

static void remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

/* The library refuses a plan that anyone else could have written. */
static FILE *begin_plan(void)
{
    return fdopen(open(UNFINISHED, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR), "w");
}

static bool publish(FILE *plan, const struct plan_request *request)
{
    bool failed = ferror(plan);
    return !fclose(plan) && !failed && !rename(UNFINISHED, request->key);
}

static bool is_same_file(const struct plan_request *request)
{
    struct stat status;
    TEXT_LOCAL(key, PLAN_KEY_BYTES);
    if (stat(request->path, &status))
        return false;
    plan_key(&key, &status);
    return !strcmp(key.bytes, request->key);
}

static bool write_plan(const struct plan_request *request, const struct planner *planner)
{
    static struct planning planning;
    FILE *plan = begin_plan();
    if (!plan)
        return false;
    if (is_same_file(request)) {
        planning_run(&planning, request->path, request->name, planner->patterns, planner->skip);
        planning_write(&planning, request->is_program, plan);
    } else {
        planning_write_failure(request->name,
                               "the cprof command sees another file at its path, or none", plan);
    }
    return publish(plan, request);
}

/* Each module gets a process of its own, so a damaged file costs only its own plan. Returns false
 * if not even the failure can be written: then those who wait must see the planner go. */
static bool answer(struct plan_request *request, const struct planner *planner)
{
    request->key[sizeof request->key - 1] = request->name[sizeof request->name - 1] =
        request->path[sizeof request->path - 1] = '\0';
    if (request->key[strspn(request->key, "0123456789abcdef-")] || !*request->key ||
        !access(request->key, F_OK))
        return true;
    int status = 1;
    pid_t worker = fork();
    if (!worker) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(!write_plan(request, planner));
    }
    if (worker > 0 && waitpid(worker, &status, 0) == worker && !status)
        return true;
    FILE *plan = begin_plan();
    if (plan)
        planning_write_failure(request->name, "planning failed: a damaged file, or no room", plan);
    return plan && publish(plan, request);
}

/* Keeps nothing of the command's: not its streams, its terminal or its group's signals. */
static void leave_command(int requests)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    setsid();
    dup2(requests, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    dup(open("/dev/null", O_WRONLY));
    umask(S_IRWXG | S_IRWXO);
    /* The program waits for its plans, and must not wait for a server. */
    unsetenv("DEBUGINFOD_URLS");
}

static _Noreturn void serve(const struct planner *planner, pid_t parent)
{
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    struct pollfd events[] = {{STDIN_FILENO, POLLIN, 0}, {signalfd(-1, &ending, 0), POLLIN, 0}};
    struct plan_request request;
    bool serves = !chdir(planner->folder) && getppid() == parent;
    while (serves && poll(events, 2, -1) > 0 && !events[1].revents)
        serves = read(STDIN_FILENO, &request, sizeof request) != sizeof request ||
                 answer(&request, planner);
    remove_folder(planner->folder);
    _exit(EXIT_SUCCESS);
}

/* Returns the FIFO, open before anyone can ask, or -1 and errno. */
static int make_folder(struct planner *planner, const char *parent)
{
    TEXT_LOCAL(path, PATH_MAX);
    snprintf(planner->folder, sizeof planner->folder, "%s/cprof-plans-XXXXXX", parent);
    if (!mkdtemp(planner->folder))
        return -1;
    text_format(&path, "%s/" PLAN_REQUESTS, planner->folder);
    if (chmod(planner->folder, S_IRWXU) || mkfifo(path.bytes, 0) ||
        chmod(path.bytes, S_IRUSR | S_IWUSR))
        return -1;
    return open(path.bytes, O_RDWR | O_CLOEXEC);
}

bool planner_start(struct planner *planner, const char *patterns, const char *skip)
{
    *planner = (struct planner){.patterns = patterns, .skip = skip};
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent == '/' ? parent : "/tmp";
    int requests = make_folder(planner, parent);
    pid_t self = getpid(), pid = requests < 0 ? -1 : fork();
    if (pid < 0) {
        message("--inside cannot keep its plans in %s: %s; set TMPDIR to another folder", parent,
                strerror(errno));
        remove_folder(planner->folder);
        return false;
    }
    if (!pid) {
        leave_command(requests);
        serve(planner, self);
    }
    close(requests);
    planner->pid = pid;
    return !setenv(PLAN_FOLDER_VARIABLE, planner->folder, 1);
}

void planner_stop(struct planner *planner)
{
    if (!planner->pid)
        return;
    /* Once it has been reaped, its pid may be another's. */
    if (!waitpid(planner->pid, NULL, WNOHANG)) {
        kill(planner->pid, SIGKILL);
        waitpid(planner->pid, NULL, 0);
    }
    remove_folder(planner->folder);
    planner->pid = 0;
}
