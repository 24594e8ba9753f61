import os
import signal

import pytest
from hypothesis import settings

from steering.drives import read_logs
from steering.model_file import save_model
from steering.training import train
from tests.support.driving import record_keyboard_log

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("STEERING_")]:
    del os.environ[name]  # a developer's own daemon settings

if os.name == "posix":  # under `nohup ... &` these are ignored, as they then are by the commands under test
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(scope="session")
def keyboard_log(tmp_path_factory):
    """Three laps of `track`, as a centre-camera Udacity log."""
    return record_keyboard_log(tmp_path_factory.mktemp("keyboard"), range(2_000_000, 2_000_003))


@pytest.fixture(scope="session")
def trained(keyboard_log):
    return train(read_logs([keyboard_log]))


@pytest.fixture(scope="session")
def trained_file(trained, tmp_path_factory):
    save_model(trained.model, path := tmp_path_factory.mktemp("model") / "car.safetensors")
    return path
