arch_sources = files('calls.S', 'code.c', 'stubs.S')
