"""NVIDIA's PilotNet (Bojarski et al., 2016): five convolutions on 200x66 YUV."""

import math
import time
from typing import Any

import cv2
import numpy as np
import torch
from torch import nn

SIZE = (200, 66)
BATCH = 64
PEAK_LEARNING_RATE = 1e-3
CONVOLUTIONS = ((3, 24, 5, 2), (24, 36, 5, 2), (36, 48, 5, 2), (48, 64, 3, 1), (64, 64, 3, 1))
DENSE = ((1152, 100), (100, 50), (50, 10))


def train_and_predict(
    images: list[str], labels: list[float], unseen: list[str], epochs: int
) -> dict[str, Any]:
    """The angles for the unseen images, and the seconds that the epochs alone took on one thread."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    frames, angles, network = _load(images), torch.tensor(labels, dtype=torch.float32), _network()
    optimiser = torch.optim.AdamW(network.parameters())
    steps = epochs * math.ceil(len(frames) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, PEAK_LEARNING_RATE, total_steps=steps)
    began = time.perf_counter()
    for _ in range(epochs):
        for rows in torch.randperm(len(frames)).split(BATCH):
            batch, targets = frames[rows], angles[rows]
            if torch.rand(()) < 0.5:
                batch, targets = batch.flip(2), -targets
            optimiser.zero_grad()
            nn.functional.mse_loss(network(_inputs(batch)), targets).backward()
            optimiser.step()
            schedule.step()
    seconds = time.perf_counter() - began
    with torch.inference_mode():
        answers = torch.cat([network(_inputs(batch)) for batch in _load(unseen).split(BATCH)])
    return {"angles": answers.clamp(-1, 1).tolist(), "seconds": seconds}


def _network() -> nn.Module:
    return nn.Sequential(
        *(layer for shape in CONVOLUTIONS for layer in (nn.Conv2d(*shape), nn.ELU())),
        nn.Flatten(),
        *(layer for shape in DENSE for layer in (nn.Linear(*shape), nn.ELU())),
        nn.Linear(DENSE[-1][1], 1),
        nn.Flatten(0),
    )


def _load(images: list[str]) -> torch.Tensor:
    small = (cv2.resize(cv2.imread(image), SIZE, interpolation=cv2.INTER_AREA) for image in images)
    return torch.from_numpy(np.array([cv2.cvtColor(frame, cv2.COLOR_BGR2YUV) for frame in small]))


def _inputs(frames: torch.Tensor) -> torch.Tensor:
    return frames.permute(0, 3, 1, 2) / 127.5 - 1  # still channels-last in memory, which is quicker on a CPU
