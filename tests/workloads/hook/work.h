/* The functions of libwork.c and librelay.c. */
#ifndef WORK_H
#define WORK_H

#ifdef __cplusplus
extern "C" {
#endif

int work_step(int value);
int work_other(int value);
int work_alias(int value); /* another name for work_other */
int work_known(int value); /* its library takes its address */
int work_is_known(int (*function)(int));
int work_twice(int value); /* calls work_step from inside the library */
int work_through(int (*callback)(int), int value);
int work_bounce(int count); /* this and relay_bounce end by jumping to each other */
void work_sleep(void);

int relay_bounce(int count);
int relay_step(int value);
void *relay_open(const char *name);
void *relay_next(const char *name);
extern int (*const relay_table[2])(int);

#ifdef __cplusplus
}
#endif

#endif
