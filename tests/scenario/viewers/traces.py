"""Both timeline formats as one list of slices, read by each format's own rules."""
import collections
import json
from dataclasses import dataclass, field

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Perfetto's field numbers, kept apart from the schema that cprof is built with.
SCHEMA = {
    "Trace": {"packet": (1, "*Packet")},
    "Packet": {"time": (8, "int"), "sequence": (10, "int"), "event": (11, "Event"),
               "interned": (12, "Interned"), "flags": (13, "int"), "track": (60, "Track")},
    "Event": {"categories": (3, "*int"), "annotations": (4, "*Annotation"), "type": (9, "int"),
              "name": (10, "int"), "track": (11, "int")},
    "Annotation": {"name": (1, "int"), "value": (17, "int")},
    "Interned": {"categories": (1, "*Entry"), "names": (2, "*Entry"), "keys": (3, "*Entry"),
                 "values": (29, "*Entry")},
    "Entry": {"id": (1, "int"), "text": (2, "str")},
    "Track": {"id": (1, "int"), "name": (2, "str"), "process": (3, "Task"), "thread": (4, "Task"),
              "parent": (5, "int")},
    "Task": {"pid": (1, "int"), "tid": (2, "int"), "thread": (5, "str"), "process": (6, "str")},
}
BEGIN, END, INSTANT = 1, 2, 3


@dataclass
class Slice:
    name: str
    category: str
    args: dict
    start: int
    end: int
    pid: int
    process: str
    track: str
    parent: "Slice" = field(default=None, compare=False, repr=False)


def trace_class():
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="trace.proto", syntax="proto3")
    for name, fields in SCHEMA.items():
        message = file.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            label = kinds.LABEL_REPEATED if kind[0] == "*" else kinds.LABEL_OPTIONAL
            kind = kind.lstrip("*")
            scalar = {"int": kinds.TYPE_UINT64, "str": kinds.TYPE_STRING}.get(kind)
            how = {"type": scalar} if scalar else {"type": kinds.TYPE_MESSAGE, "type_name": kind}
            message.field.add(name=field_name, number=number, label=label, **how)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    make = getattr(message_factory, "GetMessageClass", None)
    return (make or message_factory.MessageFactory(pool).GetPrototype)(
        pool.FindMessageTypeByName("Trace"))


def read_perfetto(path):
    """Strings and tracks are looked up in file order; events are then sorted stably by time.
    A process keeps its first name, and a track its last."""
    packets = trace_class().FromString(path.read_bytes()).packet
    assert packets[0].flags & 1, "the sequence starts by clearing its state"
    assert {packet.sequence for packet in packets} == {1}
    strings, tracks, processes, edges = collections.defaultdict(dict), {}, {}, []
    for packet in packets:
        for table, entries in packet.interned.ListFields():
            strings[table.name] |= {entry.id: entry.text for entry in entries}
        if packet.HasField("track"):
            track, event = packet.track, None
            pid = track.process.pid or track.thread.pid or tracks[track.parent][0]
            tracks[track.id] = pid, track.thread.thread or track.name.rpartition(" ")[0]
            processes[pid] = processes.get(pid) or track.process.process
        if packet.HasField("event"):
            event, made = packet.event, None
            if event.type != END:
                pid, _ = tracks[event.track]
                args = {strings["keys"][a.name]: strings["values"][a.value]
                        for a in event.annotations}
                made = Slice(strings["names"][event.name],
                             strings["categories"][event.categories[0]], args, packet.time,
                             packet.time, pid, None, None)
            edges.append((packet.time, event.track, event.type, made))
    stacks = collections.defaultdict(list)
    for time, track, kind, made in sorted(edges, key=lambda edge: edge[0]):
        if kind == END:
            stacks[track].pop().end = time
            continue
        made.process, made.track = processes[made.pid], tracks[track][1]
        made.parent = stacks[track][-1] if stacks[track] else None
        if kind == BEGIN:
            stacks[track].append(made)
    assert not any(stacks.values())
    return [made for *_, made in edges if made]


def read_chrome(path):
    """Checks that the slices of each thread nest, as viewers demand."""
    events = json.loads(path.read_bytes().decode())["traceEvents"]
    names = {(e["name"], e["pid"], e["tid"]): e["args"]["name"] for e in events if e["ph"] == "M"}
    slices, tracks = [], collections.defaultdict(list)
    for event in events:
        if event["ph"] != "M":
            pid, start = event["pid"], round(event["ts"] * 1000)
            end = start + (round(event["dur"] * 1000) if event["ph"] == "X" else 0)
            slices.append(Slice(event["name"], event["cat"], event["args"], start, end, pid,
                                names["process_name", pid, pid],
                                names["thread_name", pid, event["tid"]]))
            tracks[pid, event["tid"]].append(slices[-1])
    for track in tracks.values():
        stack = []
        for made in sorted(track, key=lambda made: made.start):
            while stack and stack[-1].end <= made.start:
                stack.pop()
            assert not stack or made.end <= stack[-1].end, f"{made} overlaps {stack[-1]}"
            made.parent = stack[-1] if stack else None
            stack.append(made)
    return slices


READERS = {"perfetto": read_perfetto, "chrome": read_chrome}
