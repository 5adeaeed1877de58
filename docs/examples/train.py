"""Data-parallel training on the CPU, for torchrun. Rank 1 is slow to load its samples."""

import time

import swimlane
import torch
import torch.distributed as dist


class Samples(torch.utils.data.Dataset[torch.Tensor]):
    def __len__(self) -> int:
        return 120

    def __getitem__(self, index: int) -> torch.Tensor:
        if dist.get_rank() == 1:
            time.sleep(0.02)
        return torch.randn(64)


dist.init_process_group("gloo")
layers = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1))
model = torch.nn.parallel.DistributedDataParallel(layers)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

swimlane.torch.instrument(model, optimizer)
for batch in torch.utils.data.DataLoader(Samples(), batch_size=4):
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()

dist.barrier()  # gloo can abort if Python exits while its threads still hold the last gradients
dist.destroy_process_group()
