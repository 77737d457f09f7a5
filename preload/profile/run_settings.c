#include "preload/profile/run_settings.h"

struct settings run_settings;
struct outlets run_outlets = {.log = "", .report = ""};
