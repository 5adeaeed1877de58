"""A second reader of captures, which follows docs/capture-format.md and shares no code."""

import json
import struct
import zlib
from itertools import islice

import xxhash

MAGIC, SYNC = b"\x89SWL\r\n\x1a\n", 0x6B6E43F7
META, MARKERS, FACTS, END, BUNDLE = 1, 2, 3, 6, 16
KINDS = "- begin end keyed_begin keyed_end instant counter link arg context loss wait window gap span".split()
VALUES = {"counter": 1, "link": 3, "arg": 2, "context": 2, "loss": 1, "wait": 1, "window": 2, "gap": 1, "span": 1}


def check(data):
    return xxhash.xxh3_64_intdigest(data) & 0xFFFFFFFF


def file_header(version=1):
    start = MAGIC + struct.pack("<I", version)
    return start + struct.pack("<I", check(start))


def chunk_bytes(kind, payload, sequence=0, flags=0, claimed=None):
    start = struct.pack("<IHHIIqI", SYNC, kind, flags, claimed or len(payload), sequence, 0, check(payload))
    return start + struct.pack("<I", check(start)) + payload


def chunks(data):
    assert data[:16] == file_header()
    at = 16
    while at < len(data):
        sync, kind, _, length, _, _, payload_check, header_check = struct.unpack_from("<IHHIIqII", data, at)
        payload, prefix = data[at + 32:at + 32 + length], 104 if kind == MARKERS else 0
        assert (sync, payload_check, header_check) == (
            SYNC, check(payload[prefix:]), check(data[at:at + 28] + payload[:prefix]))
        yield kind, payload
        at += 32 + length


def unbundled(data):
    for kind, payload in chunks(data):
        if kind != BUNDLE:
            yield kind, payload
            continue
        stream, words = iter(zlib.decompressobj().decompress(payload[4:])), [0] * 30
        while mask := bytes(islice(stream, 4)):
            for place in range(30):
                if int.from_bytes(mask, "little") >> place & 1:
                    words[place] = (words[place] + step(stream)) % 2**32
            prefix = struct.pack("<26I", *words[4:]) if words[0] == MARKERS else b""
            yield words[0], prefix + bytes(islice(stream, words[1]))


def step(stream):
    value = shift = 0
    for byte in stream:
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return value >> 1 ^ -(value & 1)


def entries(packed):
    stream, ticks, task, task_step, name = iter(packed), 0, 0, 0, 0
    for op in stream:
        name += step(stream) if op & 0x10 else 0
        task_step = step(stream) if op & 0x40 else task_step
        task = (task + task_step) % 2**64 if op & 0x60 else task
        own_task = task if op & 0x60 else None
        if op & 0x80:
            gap, length = (int.from_bytes(bytes(next(stream) for _ in range(1 + width)), "little")
                           for width in (op & 3, op >> 2 & 3))
            yield "span", name, own_task, ticks + gap, [ticks + gap + length]
            ticks += gap + length
            continue
        kind = KINDS[op & 15]
        if kind not in ("arg", "context", "window", "gap"):
            ticks = (ticks + step(stream)) % 2**64
        yield kind, name, own_task, ticks, [step(stream) for _ in range(VALUES.get(kind, 0))]


def closed_spans(data):
    """(device, epoch, lane, name, task, begin_ticks, end_ticks) of an undamaged capture."""
    records = [json.loads(payload) for kind, payload in unbundled(data) if kind == META]
    names = {(record["device"], record["table"], record["first_name"] + place): name["text"]
             for record in records if record["kind"] == "names" for place, name in enumerate(record["names"])}
    for payload in (payload for kind, payload in unbundled(data) if kind == MARKERS):
        device, epoch, lane, _, carried = struct.unpack_from("<5I", payload)
        nested, keyed, table = [], {}, 0
        for place, (kind, name, task, ticks, values) in enumerate(entries(payload[104:])):
            where = device, epoch, lane, names.get((device, table, name))
            if kind == "context":
                table = values[0]
            elif kind == "span" and place >= carried:
                yield *where, task, ticks, values[0] % 2**64
            elif kind == "begin":
                nested.append((task, ticks))
            elif kind == "end":
                yield *where, *nested.pop(), ticks
            elif kind == "keyed_begin":
                keyed[name, task] = ticks
            elif kind == "keyed_end":
                yield *where, task, keyed.pop((name, task)), ticks
