#include "preload/sys/attachment.h"

#include <string.h>

#include "common/format/attach.h"

LASTING struct attachment attachment;
THREAD_LOCAL uint32_t attachment_of_thread;

bool attachment_loaded_us(const struct link_map *self)
{
    return self && !strncmp(self->l_name, ATTACH_PATH_PREFIX, strlen(ATTACH_PATH_PREFIX));
}
