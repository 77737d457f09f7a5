/* The parts of ROCTx and of AMD uProf's controller that cprof adapts. */
#ifndef TESTS_WORKLOADS_ANNOTATE_VENDOR_H
#define TESTS_WORKLOADS_ANNOTATE_VENDOR_H

#include <stdbool.h>
#include <stdint.h>

void roctxMarkA(const char *message);
int roctxRangePushA(const char *message);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char *message);
void roctxRangeStop(uint64_t id);

void *amdDomainCreate(const char *name);
uint64_t *amdStringHandleCreate(const char *name);
void AMDTaskBegin(const char *function, const char *file, int line, const void *domain,
                  unsigned task_id, unsigned parent_id, const uint64_t *name);
void AMDTaskEnd(const char *function, const char *file, int line, const void *domain);
bool amdProfilePauseImpl(void);
bool amdProfileResumeImpl(void);
bool amdProfileStrictPauseImpl(void);
bool amdProfileStrictResumeImpl(void);

#endif
