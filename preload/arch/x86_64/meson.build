arch_call_sources = files('calls.S', 'vectors.c')
arch_sources = arch_call_sources + files('code.c', 'link.c', 'moved_unwind.S', 'stubs.S')
arch_args = []
