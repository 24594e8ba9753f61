"""Starts each server with the same model, set up to do its best, on 127.0.0.1 only."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
from processes import HERE, STEERING, Process, Worker
from timing import family
from workload import Workload

HOST = "127.0.0.1"
# `steering serve` sets these for itself, and they help the peers as much.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}

Launch = tuple[list[str | Path], dict[str, str]]  # the command, and its environment variables


@dataclass(frozen=True)
class Kind:
    client: str  # its module in clients/
    launch: Callable[[Path, Path, int, Path], Launch]  # from the Python, model, port and an empty folder
    peer: str | None = None  # its environment, if not ours
    runs_model: bool = True


@dataclass(frozen=True)
class Server:
    name: str
    client: str
    worker: Worker  # where its clients run
    address: str
    pid: int
    start_seconds: float  # from launch to the first right answer

    def megabytes(self) -> float:
        return sum(process.memory_info().rss for process in family(self.pid)) / 1e6


@contextmanager
def running(name: str, python: Path, worker: Worker, model: Path, probe: Workload) -> Iterator[Server]:
    kind, port = KINDS[name], _free_port()
    address = f"{HOST}:{port}"
    worker.call("load:prepare", client=kind.client, frames=probe.frames)
    with tempfile.TemporaryDirectory() as folder:
        command, variables = kind.launch(python, model, port, Path(folder))
        began = time.monotonic()
        with Process(
            command, ONE_THREAD | {"BENCHMARK_MODEL": str(model)} | variables, cwd=folder
        ) as process:
            answered, angle = worker.call(
                "load:first_answer",
                client=kind.client,
                address=address,
                pid=process.popen.pid,
                frames=probe.frames,
            )
            probe.check([angle], name)
            _check_private(name, process.popen.pid)
            yield Server(name, kind.client, worker, address, process.popen.pid, answered - began)


def _steering(python: Path, model: Path, port: int, folder: Path, workers: int = 1) -> Launch:
    return [STEERING, "serve", "--model", model, "--listen", f"{HOST}:{port}", "--workers", str(workers)], {}


def _bare(module: str, python: Path, model: Path, port: int, folder: Path) -> Launch:
    return [sys.executable, "-m", f"peers.{module}", f"{HOST}:{port}"], {}


def _mlserver(python: Path, model: Path, port: int, folder: Path) -> Launch:
    shutil.copytree(HERE / "peers" / "mlserver_model", folder, dirs_exist_ok=True)
    ports = {"MLSERVER_GRPC_PORT": str(port), "MLSERVER_HTTP_PORT": "0"}  # HTTP cannot be turned off
    return [python.with_name("mlserver"), "start", folder], ports | {"MLSERVER_HOST": HOST}


def _triton(
    python: Path, model: Path, port: int, folder: Path, instances: int = 1, batching: bool = False
) -> Launch:
    """Runs the tritonserver inside nvidia-pytriton directly, which saves PyTriton's extra hop."""
    (packages,) = python.parents[1].glob("lib/python3.*/site-packages")
    triton, version = packages / "pytriton" / "tritonserver", packages.parent.name.removeprefix("python")
    if not (stub := triton / "backends" / "python" / "triton_python_backend_stub").exists():
        shutil.copy(triton / "python_backend_stubs" / version / stub.name, stub)
    # Not named "steering": Triton imports the folder as a package, which would hide ours.
    source, target = HERE / "peers" / "triton_model", folder / "pilot"
    (target / "1").mkdir(parents=True)
    shutil.copy(source / "model.py", target / "1")
    config = (source / "config.pbtxt").read_text()
    config += f"instance_group [{{ kind: KIND_CPU, count: {instances} }}]\n"
    (target / "config.pbtxt").write_text(config + "dynamic_batching {}\n" * batching)
    home = subprocess.check_output([python, "-c", "import sys; print(sys.base_prefix)"], text=True).strip()
    command = [
        triton / "bin" / "tritonserver",
        f"--model-repository={folder}",
        f"--backend-directory={triton / 'backends'}",
        f"--grpc-address={HOST}",
        f"--grpc-port={port}",
        "--allow-http=false",
        "--allow-metrics=false",
        "--allow-sagemaker=false",
        "--allow-vertex-ai=false",
        "--disable-auto-complete-config",
        "--exit-timeout-secs=2",
        "--log-info=false",
    ]
    # The backend ignores PYTHONPATH. It takes its environment from PATH, and our code from this file.
    (packages / "steering.pth").write_text(f"{HERE.parents[1]}\n")
    return command, {"PATH": f"{python.parent}:{os.defpath}", "LD_LIBRARY_PATH": f"{home}/lib"}


KINDS = {
    "steering": Kind("ours", _steering),
    "steering x2": Kind("ours", partial(_steering, workers=2)),
    "echo": Kind("echo", partial(_bare, "echo_server"), runs_model=False),
    "decode": Kind("decode", partial(_bare, "decode_server"), runs_model=False),
    "MLServer": Kind("mlserver", _mlserver, "mlserver"),  # it cannot stream through parallel workers
    "Triton": Kind("triton", _triton, "triton"),
    "Triton batching": Kind("triton", partial(_triton, batching=True), "triton"),
    "Triton batching x2": Kind("triton", partial(_triton, instances=2, batching=True), "triton"),
}


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def _check_private(name: str, pid: int) -> None:
    for process in family(pid):
        for each in process.net_connections():
            if each.status == psutil.CONN_LISTEN and each.laddr.ip not in (HOST, f"::ffff:{HOST}"):
                raise RuntimeError(f"{name} listens on {each.laddr.ip}, which other machines may reach")
