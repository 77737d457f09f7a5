/* A profile_site with a source and SITE_INTERPRETED in its address is a line of an interpreted
 * language. It has no module, and the low half of its address is the text of its function's name.
 */
#ifndef CPROF_COMMON_FORMAT_INTERPRETED_H
#define CPROF_COMMON_FORMAT_INTERPRETED_H

#define SITE_INTERPRETED (1ULL << 62)
#define SITE_IN_LIBRARY (1ULL << 61) /* beside that: the line is not the user's own */

#endif
