/* Finding whatever leads into the first bytes of the chosen functions: branches anywhere in the
 * module, jump tables, and addresses that code or data holds. */
#ifndef CPROF_CLI_INSIDE_REFERENCES_H
#define CPROF_CLI_INSIDE_REFERENCES_H

#include "cli/inside/code.h"

/* Fills in the last members of each chosen body, and refuses one whose code shows a reason. */
void references_find(struct code *code);

#endif
