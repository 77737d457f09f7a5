"""The sections by name, in the order of a full run. Each one's docstring is its title."""
from . import (accuracy, annotated, attach, commands, counts, crowd, everyday, gate, heap, history,
               inside, page, per_call, programs, python, startup, through)

SECTIONS = {section.__name__: section for section in (
    per_call.catalog,
    per_call.symbols,
    inside.inside,
    annotated.annotations,
    per_call.spread,
    per_call.options,
    through.through,
    history.history,
    heap.heap,
    startup.startup,
    startup.memory,
    crowd.crowd,
    attach.attach,
    programs.programs,
    everyday.everyday,
    everyday.untuned,
    counts.counts,
    programs.servers,
    python.python,
    commands.commands,
    page.page,
    gate.gate,
    accuracy.accuracy,
)}
