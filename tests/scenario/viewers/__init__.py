"""Other people's readers for what cprof exports and shows."""
