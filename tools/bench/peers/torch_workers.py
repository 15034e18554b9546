"""Times PyTorch's DistributedDataParallel as workers_timer.cc times Sluice, on the same model.

usage: torch_workers.py WORKERS SECONDS    prints the samples a second of all the workers together
"""

import os
import statistics
import sys
import tempfile
import time

import torch
from torch import distributed, multiprocessing, nn

BATCH = 64
STEPS_PER_ROUND = 10


def work(rank: int, count: int, seconds: float, meeting: str) -> None:
    os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[rank]})
    torch.set_num_threads(1)
    distributed.init_process_group("gloo", f"file://{meeting}", world_size=count, rank=rank)
    model = nn.Sequential(
        *(nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(3136, 128), nn.ReLU(), nn.Linear(128, 10)),
    ).to(memory_format=torch.channels_last)
    if count > 1:
        model = nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True)
    optimizer = torch.optim.SGD(model.parameters(), 1e-3, 0.9, fused=True)
    images = torch.randn(BATCH, 1, 28, 28).to(memory_format=torch.channels_last)
    labels = torch.randint(10, (BATCH,))

    times: list[float] = []
    end = time.perf_counter() + seconds
    stops = torch.tensor(0)
    while not stops:
        start = time.perf_counter()
        for _ in range(STEPS_PER_ROUND):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()
        times.append((time.perf_counter() - start) / STEPS_PER_ROUND)
        stops = torch.tensor(int(time.perf_counter() > end))
        distributed.broadcast(stops, 0)
    if rank == 0:
        print(round(BATCH * count / statistics.median(times)))
    distributed.destroy_process_group()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    workers = int(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        multiprocessing.spawn(work, (workers, float(sys.argv[2]), f"{folder}/meeting"), workers)
