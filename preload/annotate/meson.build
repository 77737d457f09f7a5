annotate_sources = files()
