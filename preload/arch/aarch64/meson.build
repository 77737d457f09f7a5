arch_call_sources = files('calls.S')
arch_sources = arch_call_sources + files('code.c', 'link.c', 'moved_unwind.S', 'stubs.S')
# Landing pads, but no signing: a program that uses libunwind before 1.7 could not
# walk out of our frames.
arch_args = ['-mbranch-protection=bti']
