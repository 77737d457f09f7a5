arch_sources = files('calls.S', 'code.c', 'stubs.S', 'vectors.c')
arch_args = []
