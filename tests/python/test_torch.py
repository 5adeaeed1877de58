"""swimlane.torch in one process."""

import copy
import pickle
import statistics

import pytest
import swimlane
import torch
from harness import named, spans
from python_harness import in_order, pick, story
from torch import nn
from torch.utils.data import DataLoader


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Linear(8, 8)
        layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        self.blocks = nn.ModuleList([layer, nn.Sequential(nn.Dropout(), nn.Linear(8, 8))])

    def forward(self, x):
        x = self.embed(x)
        for block in self.blocks:
            x = block(x)
        return x


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    @swimlane.span("sample")
    def __getitem__(self, index):
        return torch.arange(24.0).reshape(3, 8) * index


def train(model, optimizer, loader):
    for batch in loader:
        optimizer.zero_grad()
        model(batch).square().sum().backward()
        optimizer.step()


def fresh():
    torch.manual_seed(1)
    model = Model()
    return model, torch.optim.Adam(model.parameters())


def test_a_step_has_all_its_parts():
    model, optimizer = fresh()
    with swimlane.record("a.swl"), swimlane.torch.instrument(model, optimizer):
        train(model, optimizer, DataLoader(Samples(), 2))
    step = (
        "+step +data +sample -sample +sample -sample -data +forward +embed -embed +blocks.0 "
        "-blocks.0 +blocks.1 -blocks.1 -forward +backward -backward +optimizer -optimizer -step "
    )
    assert story(spans("a.swl")) == 2 * step + "+data -data"


@pytest.mark.parametrize(("depth", "count"), [(0, 1), (1, 4), (2, 14)])
def test_forward_goes_as_deep_as_asked(depth, count):
    model, _ = fresh()
    with swimlane.record("a.swl"), swimlane.torch.instrument(model, depth=depth):
        model(torch.ones(1, 3, 8))
    rows = [row for row in spans("a.swl") if row["category"] == "forward"]
    assert (len(rows), max(int(row["depth"]) for row in rows)) == (count, depth)


def test_results_are_the_same_to_the_bit_and_all_is_undone():
    def outcome(model, optimizer):
        train(model, optimizer, DataLoader(Samples(), 2, shuffle=True))
        twin = pickle.loads(pickle.dumps(copy.deepcopy(model))).eval()
        with torch.no_grad():
            return model.eval()(torch.rand(2, 3, 8)), twin(torch.rand(2, 3, 8))

    def patched():
        return (
            nn.Linear.__call__,
            dict(vars(Model)).get("__call__"),
            torch.autograd.backward,
            torch.distributed.all_reduce,
        )

    before, plain = patched(), outcome(*fresh())
    model, optimizer = fresh()
    with swimlane.record("a.swl"):
        swimlane.torch.instrument(model, optimizer)
        with swimlane.torch.instrument(model, optimizer, depth=3):
            assert all(map(torch.equal, outcome(model, optimizer), plain))
        train(model.train(), optimizer, [torch.ones(1, 3, 8)])
    assert patched() == before
    rows = spans("a.swl")
    assert [len(named(rows, name)) for name in ("step", "optimizer", "forward")] == [2, 2, 3]


def test_a_compiled_model_stays_one_graph():
    model, optimizer = fresh()
    compiled = torch.compile(model, backend="eager", fullgraph=True)
    with swimlane.record("a.swl"), swimlane.torch.instrument(compiled, optimizer):
        train(compiled, optimizer, [torch.ones(1, 3, 8)])
    assert story(spans("a.swl")) == (
        "+step +forward -forward +backward -backward +optimizer -optimizer -step"
    )


def test_an_exception_in_a_module_ends_its_spans():
    model, optimizer = fresh()
    with swimlane.record("a.swl"), swimlane.torch.instrument(model, optimizer):
        with pytest.raises(RuntimeError, match="shapes"):
            model(torch.ones(5))
    assert story(spans("a.swl")) == "+step +forward +embed -embed -forward -step"


def test_off_the_cpu_the_spans_say_that_they_are_the_hosts_time():
    model = nn.Linear(2, 2)
    with swimlane.record("a.swl"), swimlane.torch.instrument(model):
        model(torch.ones(2)).sum().backward()
        model.to("meta")(torch.ones(2, device="meta")).sum().backward()
    assert [row["category"] for row in in_order(spans("a.swl"))] == [
        *("step", "forward", "backward"),
        *("step", "forward (host time)", "backward (host time)"),
    ]


def test_a_data_loaders_workers_have_their_own_lanes():
    with swimlane.record("a.swl"):
        assert len(list(DataLoader(Samples(), num_workers=2))) == 4
    rows = spans("a.swl")
    assert pick(rows, "name", "state") == [("sample", "closed")] * 4
    assert len({row["lane_name"] for row in rows}) == 2


def test_the_profilers_trace_of_the_same_run_lies_over_ours():
    """A neighbour on the processor may come between two stamps, so it is the median that counts."""
    with swimlane.record("a.swl"), torch.profiler.profile() as profile:
        for _ in range(50):
            with torch.profiler.record_function("work"), swimlane.span("work"):
                torch.ones(64, 64) @ torch.ones(64, 64)
    profile.export_chrome_trace("trace.json")
    rows = named(in_order(spans("a.swl", "trace.json", command="merge")), "work")
    ours = [row for row in rows if row["category"] == "python"]
    theirs = [row for row in rows if row["category"] == "user_annotation"]
    assert len(ours) == 50 and len({row["clock"] for row in rows}) == 1
    for edge in "begin_ns", "end_ns":
        gaps = [abs(int(a[edge]) - int(b[edge])) for a, b in zip(ours, theirs, strict=True)]
        assert statistics.median(gaps) < 50_000
