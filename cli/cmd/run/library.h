/* Finding the library that belongs to this command. */
#ifndef CPROF_CLI_CMD_RUN_LIBRARY_H
#define CPROF_CLI_CMD_RUN_LIBRARY_H

/* An absolute path that LD_PRELOAD can hold, to be freed; NULL after printing an error. */
char *library_find(void);

/* Likewise for the file that --tool names. */
char *library_find_tool(const char *path);

#endif
