hook_sources = files()
