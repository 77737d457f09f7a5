cprof(1)

# NAME

cprof - show where an unmodified program spends its time and memory

# SYNOPSIS

*cprof run* [_options_] [--] _command_...++
*cprof attach* [_options_] _pid_++
*cprof* _command_ [_options_] [_profile_...]++
*cprof* --help | --version

# DESCRIPTION

*cprof run* traces a program and its children into one profile. The other
commands read profiles, whether their programs have finished, were killed or
still run. Given no profile, they take the newest in the default folder or
from *cprof run -o*. Each command has *-h* and *--help*.

In CPython 3.9 to 3.14, sites, stacks, CPU time and threads have their Python
names. The program needs no change.

# COMMANDS

## cprof run [options] [--] command...

Trace a command, and print a table however it ends. The command keeps its
streams, signals and exit status. In an MPI or Slurm job, each rank writes its
own profile and rank 0 alone prints. As a container's first process, it also
reaps orphans. A command that fails to start replaces no profile.

Each option sets a variable of *libcprof-preload*(7), which describes the
patterns.

*-t*, *--trace* _patterns_
	Trace these as well as the default set.

*--only* _patterns_
	Trace these instead of the default set.

*--skip* _patterns_
	Leave these out. It wins over the other two.

*-o*, *--output* _path_
	The profile. *%e* is the program, *%p* the pid, *%h* the host, *%r* the rank.

*--arguments*
	Keep each process's command line, which can hold secrets.

*--max-size* _size_
	The profile's size limit: 1G, or 16G with a timeline.

*--report* _where_
	Where the table goes: *stderr*, *none* or a path.

*--depth* _n_
	Record only this many nested levels.

*--paused*
	Start paused.

*--timing* _mode_
	*all*, *sampled* (exact counts, estimated times for hot, short calls) or *off*.

*--budget* _share_
	Aim to keep the added CPU time under this share, such as *2%*. The hottest and
	cheapest functions are timed by samples, and then no longer counted. IO, waits
	and CPU samples stay. The report names what was given up, and says if the
	overhead is still over.

*--cpu* *on*|*off*
	Sample where each thread spends its CPU time. The default is *on*.

*--heap*[=_mode_]
	Follow each block to its free: *exact* (the default with this flag), *sampled*
	(estimates, cheap enough to leave on) or *off*.

*--inside* _patterns_
	Time these functions however they are reached: static functions, calls within
	one library, calls through pointers. It needs symbols, and changes their first
	bytes in memory. One that cannot be changed safely is named as a gap.

*--through* _patterns_
	The program's own wrappers, such as xmalloc: charge their calls to their
	callers.

*--stacks* _duration_
	Keep a full stack for slower calls, such as 1ms; with 0, for every call.

*--timeline* _size_
	Keep each thread's latest events in a ring of this size, such as 16M.

*--tool* _library_
	Also load this subscriber, written with cprof_tool.h. It may be repeated.

*-v*, *--verbose*
	Log set-up. Twice, also every unrecorded call; three times, every call.

*-q*, *--quiet*
	Log nothing, not even problems.

*--log* _path_
	Write the log there instead of to stderr.

## cprof attach [options] pid

Trace a running process, and the children that it forks meanwhile. Then leave it
running as before, and print a table. It takes the options of *cprof run*, but
for *--tool*. Root can attach to another user's process, and to one in a
container. If it cannot attach, it says why and exits with 1.

*--for* _duration_
	Leave after this long. Without it, leave at SIGINT or SIGTERM, or when the
	process ends.

*--children*
	Also attach to the descendants that the process has now.

## cprof report [options] [profile...]

Query profiles. Several files, or a folder of them, are merged. Without options
it prints the first screen: findings, unfinished calls and each busy thread.

*--cpu*
	Rows of CPU time by function, with self and total time, instead of calls.

*--heap*
	Rows of memory by the line that allocated it: its part of the peak, live bytes
	and blocks, temporary blocks and sizes. It needs *cprof run --heap*.

*-b*, *--by* _dimension_,...
	Split each function's row by process, thread, rank, library, site, parent,
	file, folder, error, lock, stack, program, module or time.

*--only* _patterns_
	Keep the functions that match.

*--per* _dimension_,...
	One row for each of these, with all functions together. Nested time and bytes
	count once.

*-w*, *--where* _key_=_glob_
	Keep the calls whose JSON key matches, shown or not. *!=* keeps the others, and
	numbers also take *>*, *>=*, *<* and *<=*, as in 'p99>10ms'. When repeated, all
	must hold. *--where help* lists the keys.

*--skip* _patterns_
	Leave out the functions that match.

*--since* _time_
	Keep what happened from this time on: a time of day (*14:02*), a date
	(*2027-01-31 14:02*), a time from the run's start (*90s*) or from its end
	(*-10min*). The last ten minutes are kept by the second, and older ones more
	coarsely. A span has no percentiles.

*--until* _time_
	Keep what happened before such a time.

*-s*, *--sort* _column_
	Sort by total (the default), self, calls, p99, name or another column.

*-n*, *--top* _n_
	Keep the first rows; in a tree, of each level.

*--tree*
	Show calls beneath those that made them.

*-f*, *--format* _format_
	*table*, *json* or *csv*.

## cprof list [pattern...] [--program path [--inside]]

Show the libc functions in the catalog, with their groups and aliases.

*-p*, *--program* _path_
	Show what the patterns would match in this program and its libraries.

*--inside*
	With *--program*: show the functions that *cprof run --inside* would time, those
	that it would leave alone and why, and where they were inlined.

## cprof top [options] [profile...]

Watch a running program: rates and percentiles for the last interval, and what
each thread is inside. *s* sorts, *g* changes the grouping, */* filters, *p*
pauses, *t* lists every thread, *a* shows the whole run and *q* quits.

*-d*, *--interval* _duration_
	The time between readings. The default is 1s.

*--cpu*
	CPU time instead of calls, as in *cprof report*.

*--heap*
	Memory instead of calls, as in *cprof report*.

*-b*, *--by* _dimension_,...
	Split the rows, as in *cprof report*.

*--only* _patterns_
	Keep the functions that match.

*--per* _dimension_,...
	Roll up, as in *cprof report*.

*-w*, *--where* _key_=_glob_
	Keep the calls that match, as in *cprof report*.

*--skip* _patterns_
	Leave out the functions that match.

*-s*, *--sort* _column_
	Sort by calls, total, self, p50, p99, max, errors, bytes or name.

*--batch*
	Print plain frames, as without a terminal.

*-c*, *--count* _n_
	Print this many plain frames, then stop.

## cprof export [options] [profile...]

Write profiles in another viewer's format.

*-f*, *--format* _format_
	*html*, one page that works offline; *pprof* or *folded*, the call tree;
	*perfetto* or *chrome*, the timeline that *--timeline* recorded; *prometheus*,
	counters for node\_exporter's text file collector. By default the file's name
	decides.

*-o*, *--output* _file_
	Write there instead of to stdout.

*--only* _patterns_
	Keep the functions that match.

*--per* _dimension_,...
	Roll up, as in *cprof report*.

*-w*, *--where* _key_=_glob_
	Keep the calls that match, as in *cprof report*.

*--skip* _patterns_
	Leave out the functions that match.

*--cpu*
	CPU time instead of calls, as in *cprof report*.

*--heap*
	Memory instead of calls, as in *cprof report*.

*-b*, *--by* _dimension_,...
	For pprof and folded: split the tree by these. For prometheus: the labels.

*--since* _time_
	The start of a span, as in *cprof report*.

*--until* _time_
	The end of that span.

*--lines*
	For folded stacks: give each frame its file and line. pprof always has them.

*--value* _measure_
	For pprof and folded: *time*, *calls* or *bytes*; with *--cpu*, *time* or *samples*;
	with *--heap*, *peak*, *live*, *blocks*, *calls*, *bytes* or *temporary*.

## cprof diff [options] old new

Show what changed between two profiles, or two folders of them. Rows are matched
by name, and a time counts as changed only when noise cannot explain it.

*--fail-on* _limits_
	Exit with 1 if the run or any row grew past a limit, such as
	*cpu:+10%,calls:+10%*. The run's figures are cpu, elapsed and heap, and a row's are
	calls, errors, bytes, total, self, mean, p50, p90, p99 and max. A limit that
	the profiles cannot judge gives 2.

*--cpu*
	Compare rows of CPU time instead of calls.

*--heap*
	Compare rows of memory instead of calls.

*--vs*
	Stands between several old runs and several new ones, whose spread is then
	used. A lone folder of one program's profiles is also taken as several runs.

*--since* _time_
	The start of a span, as in *cprof report*. Each side of *--vs* can have its
	own, and one profile is then enough.

*--until* _time_
	The end of that span.

*--merge*
	Take each folder's profiles as the parts of one run.

*-b*, *--by* _dimension_,...
	Split the rows, as in *cprof report*.

*--only* _patterns_
	Keep the functions that match.

*--per* _dimension_,...
	Roll up, as in *cprof report*.

*-w*, *--where* _key_=_glob_
	Keep the calls that match, as in *cprof report*.

*--skip* _patterns_
	Leave out the functions that match.

*-n*, *--top* _n_
	Show this many of the largest changes. The default is 30.

*-f*, *--format* _format_
	*table*, *json*, *markdown*, or *html* for a page with a differential flame
	graph.

## cprof pause [profile|pid]

Stop recording in every process that writes to a profile, without a signal. A
pid stands for that process's profile.

## cprof resume [profile|pid]

Start recording again, or for the first time after *--paused*.

# EXIT STATUS

0 on success, 1 on failure and 2 for a bad option or value. *cprof diff* gives 1
for a regression, and 2 for any failure.

*cprof run* exits as its command did, or dies by the same signal. It gives 127
if the command was not found, 126 if it could not be run, and 125 if cprof
itself could not start it.

# ENVIRONMENT

*COLUMNS*
	The width that tables must fit. The default is the terminal's.

*NO_COLOR*
	Turns colour off.

*DEBUGINFOD_URLS*
	Servers from which missing debug files are fetched, but never by *cprof run*.

*TMPDIR*
	Holds the default folder, cprof-_UID_. The default is /tmp.

# EXAMPLES

Time each SQLite call, then see which files lie beneath them:

```
cprof run -t 'sqlite3_*' -- sqlite3 db <queries.sql
cprof report --by parent,file
```

Trace an MPI job, and merge its ranks:

```
mpirun -n 4 cprof run -t 'MPI_*' -o 'prof/%r.cprof' -- ./app
cprof report prof/
```

# SEE ALSO

*libcprof-preload*(7), *cprof.h*(3), *ltrace*(1), *strace*(1)
