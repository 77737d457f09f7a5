"""Reads the first screen."""
import re


def unwrapped(screen):
    """With each sentence on one line. A finding's command stays on its own."""
    return re.sub(r"\n {4}(?=\S)(?!cprof report|[\d.]+%)", " ", screen)


def sections(screen):
    """The ranked lists by their headings, each as (share in percent, label)."""
    found, rows = {}, []
    for line in screen.splitlines():
        if re.match(r"\S.*: (at least )?[\d.]+[num]?s( in all)?, [\d.]+% ", line):
            rows = found.setdefault(line, [])
        elif not line.startswith(" "):
            rows = []
        elif row := re.match(r" +([\d.]+)% .*  (\S.*)", line):
            rows.append((float(row[1]), row[2]))
    return found
