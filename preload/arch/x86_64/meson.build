arch_call_sources = files('calls.S', 'vectors.c')
arch_sources = arch_call_sources + files('code.c', 'stubs.S')
arch_args = []
