arch_sources = files('calls.S', 'stub_sites.c', 'vectors.c')
