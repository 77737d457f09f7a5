/* cprof run: creates the profile, starts the command with the library, and reports. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/cmd/command.h"
#include "cli/cmd/run/checkpoint.h"
#include "cli/cmd/run/child.h"
#include "cli/cmd/run/earlier.h"
#include "cli/cmd/run/environment.h"
#include "cli/cmd/run/filters.h"
#include "cli/cmd/run/final_table.h"
#include "cli/cmd/run/keeper.h"
#include "cli/cmd/run/library.h"
#include "cli/cmd/run/options.h"
#include "cli/cmd/run/target.h"
#include "cli/inside/planner.h"
#include "cli/model/folder.h"
#include "cli/model/seal.h"
#include "cli/term/message.h"
#include "common/format/identity.h"
#include "common/store/file.h"
#include "common/store/outlets.h"
#include "common/store/path.h"
#include "common/store/store.h"

struct run {
    struct settings settings;
    char **words;
    struct target target;
    struct store store;
    struct checkpoint checkpoint;
    struct planner planner;
    struct rank rank;
    struct earlier earlier;
    char earlier_outside[PATH_MAX]; /* what `cprof report` without a path would have considered */
    pid_t child;
    bool has_table_file;
    bool prints_table;
    bool has_file;
};

/* Keeps our own files off the numbers of closed streams, which stay closed in the command. */
static void occupy_streams(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

static int open_table(struct run *run)
{
    rank_find(&run->rank, environ);
    const char *path = run->settings.report;
    run->prints_table = !run->settings.no_report && run->rank.rank <= 0;
    if (!run->prints_table || !*path)
        return STDERR_FILENO;
    int fd = store_file_open_text(path, 0);
    run->has_table_file = fd >= 0;
    if (fd < 0)
        message("cannot write %s: %s; the table goes to stderr", path, store_file_reason(fd));
    return fd < 0 ? STDERR_FILENO : fd;
}

/* Anonymous memory does not outlast an exec, but a memfd of ours can be opened by name. */
static int share_memory(struct store *store)
{
    int fd = memfd_create("cprof", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -errno;
    snprintf(store->path, sizeof store->path, "/proc/%d/fd/%d", getpid(), fd);
    return store_move(store, fd);
}

/* Readers take it for a gap unless the command then adds a process of its own. */
static void record_launch(struct run *run)
{
    struct store *store = &run->store;
    profile_ref ref =
        store_claim(store, sizeof(struct profile_launch), PROFILE_REF_UNIT, STORE_ESSENTIAL);
    struct profile_launch *launch = store_at(store, ref);
    *launch = (struct profile_launch){.pid = run->child,
                                      .state = LAUNCH_STARTED,
                                      .path = store_first_text(store, run->target.path)};
    store_push(&store->header->launches, &launch->next, ref);
}

/* Lets `cprof report` without a path find a profile outside the default folder. */
static void note_outside(const char *path, char *previous)
{
    TEXT_LOCAL(folder, PATH_MAX);
    store_default_folder(&folder, environ);
    if (previous && !folder_outside(folder.bytes, previous))
        *previous = '\0';
    folder_note_outside(folder.bytes, path);
}

static void create_profile(struct run *run, struct text *ticket)
{
    TEXT_LOCAL(problem, 3 * PATH_MAX);
    int result =
        store_create(&run->store, &run->settings, environ, run->words[0], run->child, &problem);
    run->has_file = !result && *run->store.path;
    if (!result && !run->has_file)
        result = share_memory(&run->store);
    if (result)
        text_format(&problem, "%sthe command's children run untraced: %s", problem.size ? "; " : "",
                    strerror(-result));
    else
        outlets_decide(ticket, &run->settings, 0, filters_try(), &problem);
    if (problem.size && run->settings.verbose >= 0)
        message("%s", problem.bytes);
    if (result) {
        run->store.header = NULL;
        return;
    }
    if (run->has_file && *run->settings.output)
        note_outside(run->store.path, run->earlier_outside);
    record_launch(run);
    checkpoint_start(&run->checkpoint, &run->store);
    if (run->has_file)
        keeper_start(&run->store);
    store_ticket(&run->store, ticket);
}

static struct report *print_table(const struct run *run)
{
    TEXT_LOCAL(ranks, 2 * PATH_MAX);
    store_path_of_ranks(
        &ranks, run->settings.output,
        &(struct store_names){.environment = environ, .program = run->words[0], .rank = run->rank});
    return final_table_print(&run->store, run->has_file,
                             run->has_table_file ? run->settings.report : NULL, ranks.bytes);
}

/* Whether the command got past the loader, or is one whose start we cannot see. */
static bool has_begun(const struct run *run)
{
    const struct profile_header *header = run->store.header;
    return !header || run->target.warning || __atomic_load_n(&header->processes, __ATOMIC_RELAXED);
}

static bool do_chores(void *context)
{
    struct run *run = context;
    if (has_begun(run))
        earlier_release(&run->earlier);
    return !checkpoint_attempt(&run->checkpoint) && !*run->earlier.spare_path;
}

static void withdraw(struct run *run)
{
    if (!run->has_file)
        return;
    earlier_restore(&run->earlier, run->store.path, run->store.run_id);
    checkpoint_end(&run->checkpoint);
    if (*run->earlier_outside)
        note_outside(run->earlier_outside, NULL);
}

static void conclude(struct run *run, int status)
{
    struct profile_header *header = run->store.header;
    /* Only an annex adds a section to a profile that nothing has joined. */
    bool is_all_in_annexes = !header->first_pid && header->sections;
    header->lacks_status = header->first_pid != run->child && !is_all_in_annexes;
    if (WIFEXITED(status) && !header->lacks_status)
        header->waited_status = 1 + WEXITSTATUS(status);
    header->end_monotonic_ns = identity_now_ns(header);
    struct report *shown = run->prints_table ? print_table(run) : NULL;
    store_leave(&run->store);
    munmap(header, run->store.mapped_bytes);
    keeper_finish();
    checkpoint_end(&run->checkpoint);
    if (run->has_file)
        seal_profile(run->store.path, run->store.run_id, shown);
    model_free(shown);
}

static int supervise(struct run *run)
{
    run->child = child_start(run->target.path, run->words, open_table(run));
    if (run->child < 0) {
        message("cannot start a process: %s", strerror(errno));
        return EXIT_CANNOT_START;
    }
    TEXT_LOCAL(ticket, CHILD_TICKET_BYTES);
    earlier_keep(&run->earlier, &run->settings, run->words[0], run->child);
    create_profile(run, &ticket);
    child_release(ticket.bytes);
    int exec_error;
    int status = child_wait(run->child, (struct child_chore){do_chores, run}, &exec_error);
    planner_stop(&run->planner);
    /* The loader exits with 127 too, when a library is missing. */
    bool failed = exec_error || (status == W_EXITCODE(EXIT_NOT_FOUND, 0) && !has_begun(run));
    if (failed && run->store.header)
        withdraw(run);
    earlier_release(&run->earlier);
    if (!failed && run->store.header)
        conclude(run, status);
    return exec_error ? target_refused(run->target.path, exec_error) : child_imitate(status);
}

int cmd_run(int argc, char **argv)
{
    static struct run run;
    occupy_streams();
    run.words = options_apply(argc, argv, &run.settings);
    int error = target_find(&run.target, run.words[0]);
    if (error)
        return target_refused(run.words[0], error);
    char *library = library_find();
    if (!library)
        return EXIT_CANNOT_START;
    environment_preload(library, &run.target);
    free(library);
    if (run.target.warning && run.settings.verbose >= 0)
        message("%s %s", run.target.image, run.target.warning);
    if (*run.settings.inside &&
        !planner_start(&run.planner, run.settings.inside, run.settings.skip))
        return EXIT_CANNOT_START;
    return supervise(&run);
}
