libcprof-preload(7)

# NAME

libcprof-preload - count and time the calls of an unmodified program

# SYNOPSIS

*LD_PRELOAD=libcprof-preload.so* _program_ [_argument_...]

# DESCRIPTION

The library counts and times calls in the program and in every process that it
starts. Counts go straight into one profile, which survives a crash and can be
read while the program runs. The first process prints a table as it exits.

*cprof run* does the same, checks the settings first, and prints the table even
when the program is killed, or exits by a system call of its own as in Go.
Without it, a report can only say that such a program ended.

# ENVIRONMENT

Sizes take K, M or G, and durations ns, us, ms, s or min. A bad value is logged,
and the default applies.

*CPROF_TRACE*
	Patterns to trace as well as the default set.

*CPROF_ONLY*
	Patterns to trace instead of the default set.

*CPROF_SKIP*
	Patterns to leave out. It wins over the other two.

*CPROF_THROUGH*
	Patterns for the program's own wrappers, such as xmalloc or lib:libglib\*.
	Their calls are charged to their callers.

*CPROF_INSIDE*
	Patterns to time even where their own module calls them. Only *cprof*(1) can
	plan that, and it names its plans in *CPROF_PLANS*. Otherwise it is a gap.

*CPROF_OUTPUT*
	The profile's path; its folders are created. *%e* is the program, *%p* the
	pid, *%h* the host and *%r* the MPI or Slurm rank. An earlier profile there is
	kept as _path_.old, and no other file is overwritten.

*CPROF_ARGUMENTS*
	With 1, keep each process's command line, which can hold secrets.

*CPROF_MAX_SIZE*
	The profile's size limit: 1G, or 16G with a timeline. Past it, or past a
	quarter of the disk's free space, counts stay exact and less detail is kept.

*CPROF_REPORT*
	Where the table goes: *stderr* (the default), *none* or a path.

*CPROF_VERBOSE*
	What is logged: -1, nothing; 0, problems (the default); 1, set-up and the
	first unrecorded call of each kind; 2, every unrecorded call; 3, every call.

*CPROF_LOG*
	A path for the log, instead of stderr.

*CPROF_DEPTH*
	Record only this many nested levels.

*CPROF_PAUSED*
	With 1, start paused.

*CPROF_TIMING*
	*all* (the default) times every call. *sampled* keeps counts exact and
	estimates the times of hot, short calls. *off* only counts.

*CPROF_BUDGET*
	Give up the hottest and cheapest calls to keep the added CPU time under
	this share, such as *2%*.

*CPROF_CPU*
	*on* (the default) samples where each thread spends its CPU time. *off* sets no
	timer and no signal handler.

*CPROF_HEAP*
	*exact* follows each block to its free. *sampled* follows a sample, by bytes.
	The default is *off*.

*CPROF_STACKS*
	Keep a full stack for calls slower than this duration; with 0, for every call.

*CPROF_TIMELINE*
	Keep each thread's latest events in a ring of this size.

*CPROF_JOIN*
	Set by cprof: the profile that children join. If it is empty, a new run begins.

# PATTERNS

Commas or white space separate patterns.

*@memory*, *@file*, *@stdio*, *@net*, *@lock*, *@wait*, *@process*
	A group of libc functions. The default set is all but *@stdio*.

_glob_
	A function of any shared library, by its symbol or its demangled name, with or
	without the parameter list: *sqlite3\_\**.

*lib:*_glob_
	Every function of the libraries whose file name matches: *lib:libz.so\**.

# FILES

${TMPDIR:-/tmp}/cprof-_UID_/_program_-_pid_.cprof
	The default profile. It has mode 0600, in a folder of mode 0700. Beyond the
	newest 200 or 1G, finished profiles that still have such a name are removed.

# NOTES

Static and setuid programs, and children whose environment was emptied, run
untraced. The report names them among its gaps. Truncating a profile while its
program runs kills the program.

# SEE ALSO

*cprof*(1), *cprof.h*(3), *ld.so*(8)
