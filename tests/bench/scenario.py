"""Builds captures in the JSON form, span by span. A tick is a nanosecond."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Entry = dict[str, Any]
ORIGIN_NS = 10**12
MARKERS = {"begin", "end", "keyed_begin", "keyed_end", "link", "counter"}


@dataclass
class Lane:
    """Spans may be added in any order, but a parent before its children."""

    number: int
    name: str
    role: str
    events: list[tuple[tuple[int, ...], list[Entry]]] = field(default_factory=list)
    lost: tuple[float, float] | None = None

    def span(
        self,
        name: str,
        begin: float,
        end: float,
        task: int | None = None,
        keyed: bool = False,
        **arguments: int,
    ) -> float:
        """`name` may be `category/name`. Returns `end`."""
        prefix, serial = "keyed_" * keyed, len(self.events)
        first, last = round(begin), max(round(end), round(begin) + 1)
        ids = {} if task is None else {"task": task}
        given = [
            {"kind": "arg", "name": key, "owner": name, "value": value}
            for key, value in arguments.items()
        ]
        self.events.append(
            (
                (first, 1, serial, last, keyed),
                [{"kind": prefix + "begin", "name": name, "ticks": first, **ids}, *given],
            )
        )
        self.events.append(
            (
                (last, 0, -serial, first, keyed),
                [{"kind": prefix + "end", "name": name, "ticks": last, **(ids if keyed else {})}],
            )
        )
        return end

    def mark(self, kind: str, name: str, at: float, **fields: int) -> None:
        ticks = round(at)
        self.events.append(
            (
                (ticks, 0, -(10**9), ticks, False),
                [{"kind": kind, "name": name, "ticks": ticks, **fields}],
            )
        )

    def link(self, at: float, source: tuple[int, int], target: tuple[int, int]) -> None:
        """Each end is a lane's number and a task."""
        self.mark(
            "link",
            "feeds",
            at,
            source_lane=source[0],
            task=source[1],
            target_lane=target[0],
            target_task=target[1],
        )

    def entries(self) -> list[Entry]:
        """As a full ring would, loss drops the spans that begin while it lasts, each with its end."""
        low, high = self.lost or (0, 0)
        events = sorted(self.events, key=lambda event: event[0])
        dropped = [key for key, _ in events if low <= min(key[0], key[3]) < high]
        kept = [(key, entries) for key, entries in events if not low <= min(key[0], key[3]) < high]
        if dropped:
            until = dropped[-1][0]
            kept.append(
                ((until, 0, -(10**10)), [{"kind": "loss", "ticks": until, "lost": len(dropped)}])
            )
            kept.sort(key=lambda event: event[0])
        return [entry for _, entries in kept for entry in entries]


@dataclass
class Rank:
    """Device 0 is an accelerator, and device 1 has the host's threads."""

    number: int | None = None
    host: str = "here"
    bound_ns: int = 20
    lanes: dict[int, list[Lane]] = field(default_factory=dict)

    def lane(self, name: str, role: str = "worker", device: int = 0) -> Lane:
        lanes = self.lanes.setdefault(1 if role == "host_thread" else device, [])
        lanes.append(Lane(len(lanes), name, role))
        return lanes[-1]

    def capture(self) -> Entry:
        identity = {} if self.number is None else {"rank": self.number}
        chunks = [
            meta(
                "capture",
                id=f"rank {self.number}",
                clock_instance=f"linux-boot-id:{self.host}",
                **identity,
            )
        ]
        for device in sorted(self.lanes):
            chunks += self.device_chunks(device)
        totals = {key: sum(chunk.get(key, 0) for chunk in chunks) for key in ("kept", "lost")}
        return {
            "chunks": [
                *chunks,
                {
                    "type": "end",
                    "record": {"kind": "end", "reason": "finished", "exact": True, **totals},
                },
            ]
        }

    def device_chunks(self, device: int) -> list[Entry]:
        lanes, names = self.lanes[device], dict[str, int]()
        on_host = lanes[0].role == "host_thread"
        origin_ns = ORIGIN_NS + sum(self.host.encode()) * 10**9
        markers = [
            markers_chunk(device, lane, names, origin_ns * on_host) for lane in lanes if lane.events
        ]
        split = [name.rpartition("/") for name in names]
        categories = sorted({category or "work" for category, _, _ in split})
        last = max(chunk["last_ticks"] for chunk in markers) + 20
        facts = [
            {
                "source": "direct",
                "ticks": ticks,
                "after_ns": origin_ns + ticks - self.bound_ns,
                "by_ns": origin_ns + ticks + self.bound_ns,
            }
            for ticks in range(0, last + last // 8, last // 8)
        ]
        return [
            meta(
                "device",
                device=device,
                name="host" if on_host else "made up",
                clock_kind="host_monotonic_raw_ns" if on_host else "device_syscnt_cycles",
            ),
            meta(
                "epoch",
                device=device,
                epoch=0,
                declared_hz=10**9,
                bits=64,
                clock_instance=f"linux-boot-id:{self.host}"
                if on_host
                else f"counter:{self.number}:{device}",
            ),
            *(
                meta("lane", device=device, lane=lane.number, name=lane.name, role=lane.role)
                for lane in lanes
            ),
            meta(
                "names",
                device=device,
                table=0,
                first_epoch=0,
                last_epoch=0,
                categories=categories,
                names=[
                    {"text": text, "category": categories.index(category or "work")}
                    for category, _, text in split
                ],
            ),
            *markers,
            *[{"type": "facts", "device": device, "epoch": 0, "counter": 0, "facts": facts}]
            * (not on_host),
        ]


def meta(kind: str, **fields: object) -> Entry:
    return {"type": "meta", "record": {"kind": kind, **fields}}


def markers_chunk(device: int, lane: Lane, names: dict[str, int], origin: int) -> Entry:
    entries = [dict(entry) for entry in lane.entries()]
    for entry in entries:
        for key in "name", "owner":
            if key in entry:
                entry[key] = names.setdefault(entry[key], len(names))
        if "ticks" in entry:
            entry["ticks"] += origin
    kinds = [entry["kind"] for entry in entries]
    stamps = [entry["ticks"] for entry in entries if "ticks" in entry]
    count = sum(kind in MARKERS for kind in kinds)
    return {
        "type": "markers",
        "device": device,
        "epoch": 0,
        "lane": lane.number,
        "index": 0,
        "carried": 1,
        "markers": count,
        "kept": count,
        "lost": max(entry.get("lost", 0) for entry in entries),
        "first_ticks": stamps[0],
        "last_ticks": stamps[-1],
        "drained_ns": 0,
        "flags": ["keyed_ends"] * ("keyed_end" in kinds) + ["links"] * ("link" in kinds),
        "entries": [{"kind": "context", "table": 0, "depth": 0}, *entries],
    }


def save(path: Path | str, *ranks: Rank) -> str:
    Path(path).write_text(
        json.dumps({"version": 1, "captures": [rank.capture() for rank in ranks]})
    )
    return str(path)
