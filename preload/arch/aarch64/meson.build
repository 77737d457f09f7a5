arch_sources = files('calls.S', 'code.c', 'stubs.S')
# Landing pads, but no signing: libunwind before 1.7 could not walk out of our own frames.
arch_args = ['-mbranch-protection=bti']
