"""A job for torchrun, with the fault that its argument names."""

import os
import sys
import time

import swimlane
import torch
import torch.distributed as dist
from torch import nn

fault, rank = sys.argv[1], int(os.environ["RANK"])
attempt = int(os.environ["TORCHELASTIC_RESTART_COUNT"])
STEPS, BATCH = 20, 4


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return STEPS * BATCH

    def __getitem__(self, index):
        if fault in ("slow loader", "restart") and rank == 1:
            time.sleep(0.02)
        return torch.full([64], float(index))


# Each attempt meets under a prefix of its own, or it would find the last one's addresses.
store = dist.TCPStore(os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]), is_master=False)
store = dist.PrefixStore(f"attempt {attempt}", store)
dist.init_process_group("gloo", store=store, rank=rank, world_size=int(os.environ["WORLD_SIZE"]))
model = nn.parallel.DistributedDataParallel(nn.Sequential(nn.Linear(64, 32), nn.Linear(32, 1)))
optimizer = torch.optim.SGD(model.parameters(), lr=1e-9)
swimlane.torch.instrument(model, optimizer)
for step, batch in enumerate(torch.utils.data.DataLoader(Samples(), BATCH)):
    if step == 3 and rank == 1 and fault == "hang":
        time.sleep(600)
    if step == 3 and rank == 0 and fault == "restart" and not attempt:
        os._exit(1)
    model(batch).sum().backward()
    optimizer.step()
dist.all_reduce(torch.ones(10), async_op=True).wait()
dist.all_gather([torch.ones(3) for _ in range(dist.get_world_size())], tensor=torch.ones(3))
size = dist.get_world_size()
after, before, got = (rank + 1) % size, (rank - 1) % size, torch.zeros(5)
for work in dist.isend(torch.ones(5) * rank, after), dist.irecv(got, before):
    work.wait()
assert got[0] == before
batch = [
    dist.P2POp(dist.isend, torch.ones(6), after),
    dist.P2POp(dist.irecv, torch.ones(6), before),
]
for work in dist.batch_isend_irecv(batch):
    work.wait()
if rank < 2:
    (dist.recv if rank else dist.send)(torch.ones(7), 1 - rank)
dist.barrier()
dist.destroy_process_group()
