/* cprof attach: traces a process that is already running, for a while.
 *
 * A child in a session of its own does the work, so that it can leave the process as it found it
 * even when the command is killed. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cmd/attach/borrow.h"
#include "cli/cmd/attach/session.h"
#include "cli/cmd/command.h"
#include "cli/cmd/run/checkpoint.h"
#include "cli/cmd/run/earlier.h"
#include "cli/cmd/run/environment.h"
#include "cli/cmd/run/filters.h"
#include "cli/cmd/run/final_table.h"
#include "cli/cmd/run/library.h"
#include "cli/cmd/run/options.h"
#include "cli/inside/planner.h"
#include "cli/model/folder.h"
#include "cli/model/seal.h"
#include "cli/term/message.h"
#include "common/base/nanoseconds.h"
#include "common/base/quantity.h"
#include "common/format/identity.h"
#include "common/store/file.h"
#include "common/store/handover.h"
#include "common/store/outlets.h"
#include "common/store/path.h"

enum { OPTION_FOR, OPTION_CHILDREN };

static struct attach {
    struct settings settings;
    pid_t pid;
    uint64_t span_ns; /* 0: until a signal */
    bool takes_children;
    int signals; /* a descriptor for those that end the attachment */
    struct store store;
    struct session session;
    struct checkpoint checkpoint;
    struct earlier earlier;
    bool has_file;
} attach;

static void refuse(const char *what, const char *value, const char *accepted)
{
    message("%s '%s': expected %s", what, value, accepted);
    exit(EXIT_USAGE);
}

static void take_option(int id)
{
    if (id == OPTION_CHILDREN)
        attach.takes_children = true;
    else if (!quantity_ns(optarg, &attach.span_ns) || !attach.span_ns)
        refuse("--for", optarg, "a duration in ms, s or min, such as 30s");
}

static void read_arguments(int argc, char **argv)
{
    static const struct command_option options[] = {
        [OPTION_FOR] = {"for", 0, "DURATION", "leave after this long: 30s (default: at Ctrl-C)"},
        [OPTION_CHILDREN] = {"children", 0, NULL, "also attach to the descendants that it has now"},
        {0},
    };
    static const struct command_syntax syntax = {
        .usage = "[OPTIONS] PID",
        .about =
            "Trace a running process, and the children that it forks meanwhile. Then leave it\n"
            "running as before, and print a table. 'cprof run --help' explains PATTERNS.\n",
        .options = options,
    };
    char **operands = options_read(argc, argv, &attach.settings, &syntax, take_option);
    uint64_t pid;
    if (!operands[0] || operands[1]) {
        message("attach takes one pid; try 'cprof attach $(pidof -s redis-server) --for 10s'");
        exit(EXIT_USAGE);
    }
    if (!quantity_count(operands[0], &pid) || !pid || pid > INT32_MAX)
        refuse("PID", operands[0], "the number of a process, as pidof or pgrep gives it");
    attach.pid = (pid_t)pid;
}

static int open_counts(void)
{
    struct store *store = &attach.store;
    if (!attach.has_file) {
        int memory = memfd_create("cprof", MFD_CLOEXEC | MFD_ALLOW_SEALING);
        return memory < 0 ? -errno : store_move(store, memory) ?: memory;
    }
    return (int)handover_open(store->path, store->run_id, store->is_staged);
}

static bool create_profile(const char *program)
{
    TEXT_LOCAL(problem, 3 * PATH_MAX);
    TEXT_LOCAL(ticket, OUTLETS_BYTES);
    earlier_keep(&attach.earlier, &attach.settings, program, attach.pid);
    int result =
        store_create(&attach.store, &attach.settings, environ, program, attach.pid, &problem);
    attach.has_file = !result && *attach.store.path;
    attach.session.store = &attach.store;
    attach.session.counts = result ?: open_counts();
    outlets_decide(&ticket, &attach.settings, 0, filters_try(), &problem);
    environment_set("CPROF_JOIN", "%s", ticket.bytes);
    if (problem.size && attach.settings.verbose >= 0)
        message("%s", problem.bytes);
    if (attach.session.counts >= 0 && !session_begin(&attach.session))
        attach.session.counts = -errno;
    if (attach.session.counts < 0) {
        message("cannot make a profile: %s", strerror(-attach.session.counts));
        return false;
    }
    checkpoint_start(&attach.checkpoint, &attach.store);
    return true;
}

static bool attach_first(void)
{
    static struct candidate first;
    bool is_fit = session_examine(&attach.session, &first, attach.pid);
    bool has_profile = is_fit && create_profile(first.host.status.name);
    bool has_joined = has_profile && session_join(&attach.session, &first);
    if (!has_joined && has_profile == is_fit)
        message("cannot attach to pid %d: %s", attach.pid, first.host.problem);
    session_forget(&first);
    if (!has_joined && attach.has_file) {
        earlier_restore(&attach.earlier, attach.store.path, attach.store.run_id);
        checkpoint_end(&attach.checkpoint);
    }
    earlier_release(&attach.earlier);
    return has_joined;
}

static bool is_ending(void)
{
    return poll(&(struct pollfd){.fd = attach.signals, .events = POLLIN}, 1, 0) > 0;
}

/* Each is attached to before its children are listed, so that none is forked unseen. Returns how
 * many were. */
static unsigned attach_descendants(pid_t parent)
{
    static struct candidate child;
    unsigned count = 0;
    struct pid_list all = tasks_processes();
    struct task_status status;
    for (size_t i = 0; i < all.count && !is_ending(); i++) {
        pid_t pid = all.pids[i];
        if (!tasks_status(pid, &status) || status.parent != parent || pid == getppid() ||
            session_includes(&attach.session, pid))
            continue;
        if (session_examine(&attach.session, &child, pid) && session_join(&attach.session, &child))
            count++;
        else if (tasks_status(pid, &status) && status.state != 'Z')
            session_note_missed(&attach.session, &child.host, attach.settings.verbose >= 0);
        session_forget(&child);
        count += attach_descendants(pid);
    }
    free(all.pids);
    return count;
}

/* A server's first process often leaves all of the work to its children. */
static void mention_children(void)
{
    unsigned count = 0;
    struct pid_list all = tasks_processes();
    struct task_status status;
    for (size_t i = 0; i < all.count; i++)
        count += tasks_status(all.pids[i], &status) && status.parent == attach.pid &&
                 status.state != 'Z' && all.pids[i] != getppid() &&
                 !session_includes(&attach.session, all.pids[i]);
    free(all.pids);
    if (count)
        message("pid %d has %u child process%s, which only --children would trace", attach.pid,
                count, count == 1 ? "" : "es");
}

static void announce(unsigned descendants)
{
    TEXT_LOCAL(line, 128);
    text_format(&line, "attached to pid %d", attach.pid);
    if (attach.takes_children)
        text_format(&line, " and %u descendant%s", descendants, descendants == 1 ? "" : "s");
    if (attach.span_ns) {
        text_add(&line, " for ");
        text_duration(&line, attach.span_ns);
    }
    if (attach.settings.verbose < 0)
        return;
    if (!attach.takes_children)
        mention_children();
    message("%s; Ctrl-C leaves", line.bytes);
}

static void wait_for_end(int process)
{
    enum { CHORES_MS = 1000 };
    uint64_t start_ns = nanoseconds_now(CLOCK_MONOTONIC);
    struct pollfd ends[] = {{.fd = attach.signals, .events = POLLIN},
                            {.fd = process, .events = POLLIN}};
    for (uint64_t spent_ns = 0; !attach.span_ns || spent_ns < attach.span_ns;
         spent_ns = nanoseconds_now(CLOCK_MONOTONIC) - start_ns) {
        uint64_t left_ms = (attach.span_ns - spent_ns) / 1000000 + 1;
        if (poll(ends, 2, attach.span_ns && left_ms < CHORES_MS ? (int)left_ms : CHORES_MS) > 0)
            return;
        annex_save_if_due(&attach.session.holder);
        checkpoint_attempt(&attach.checkpoint);
    }
}

static void print_table(void)
{
    const char *path = attach.settings.report;
    int fd = *path ? store_file_open_text(path, 0) : STDERR_FILENO;
    if (fd < 0)
        message("cannot write %s: %s; the table goes to stderr", path, store_file_reason(fd));
    dup2(fd < 0 ? STDERR_FILENO : fd, STDOUT_FILENO);
    model_free(
        final_table_print(&attach.store, attach.has_file, fd >= 0 && *path ? path : NULL, NULL));
}

static void conclude(bool prints_table)
{
    struct store *store = &attach.store;
    store->header->lacks_status = true;
    store->header->end_monotonic_ns = identity_now_ns(store->header);
    if (attach.settings.verbose > 0) {
        TEXT_LOCAL(pause, 32);
        text_duration(&pause, borrow_longest_pause_ns());
        message("the longest pause of a thread was %s", pause.bytes);
    }
    if (prints_table)
        print_table();
    close(attach.session.counts);
    store_leave(store);
    munmap(store->header, store->mapped_bytes);
    checkpoint_end(&attach.checkpoint);
    if (attach.has_file)
        seal_profile(store->path, store->run_id, NULL);
}

static int work(pid_t command)
{
    int process = (int)syscall(SYS_pidfd_open, attach.pid, 0);
    if (!attach_first())
        return EXIT_FAILURE;
    if (attach.has_file && *attach.settings.output) {
        TEXT_LOCAL(folder, PATH_MAX);
        store_default_folder(&folder, environ);
        folder_note_outside(folder.bytes, attach.store.path);
    }
    announce(attach.takes_children ? attach_descendants(attach.pid) : 0);
    wait_for_end(process);
    session_end(&attach.session);
    conclude(!attach.settings.no_report && getppid() == command);
    return EXIT_SUCCESS;
}

static int work_with_planner(pid_t command)
{
    static struct planner planner;
    const struct settings *settings = &attach.settings;
    if (*settings->inside && !planner_start(&planner, settings->inside, settings->skip))
        return EXIT_FAILURE;
    int status = work(command);
    planner_stop(&planner);
    return status;
}

/* The first signal ends the attachment, and a second stops us waiting for that. */
static int await_worker(pid_t worker, const sigset_t *signals)
{
    int status = 0;
    for (int endings = 0; !waitpid(worker, &status, WNOHANG);) {
        int number = sigwaitinfo(signals, NULL);
        if (number < 0 || number == SIGCHLD)
            continue;
        kill(worker, SIGTERM);
        if (number == SIGINT && endings++)
            return 128 + number;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int cmd_attach(int argc, char **argv)
{
    read_arguments(argc, argv);
    if (!(attach.session.library = library_find()))
        return EXIT_FAILURE;
    sigset_t signals;
    sigemptyset(&signals);
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0}; *number; number++)
        sigaddset(&signals, *number);
    attach.signals = signalfd(-1, &signals, SFD_CLOEXEC);
    sigaddset(&signals, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    pid_t command = getpid(), worker = fork();
    if (worker < 0) {
        message("cannot start a process: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    if (worker)
        return await_worker(worker, &signals);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    return getppid() == command ? work_with_planner(command) : EXIT_FAILURE;
}
