import grpc
import pytest

from steering import save_model
from steering.v1.steering_pb2_grpc import SteeringStub
from tests.support.daemon import Daemon
from tests.support.models import random_model


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """Serves `random_model()`. For tests that leave it as they found it."""
    save_model(random_model(), path := tmp_path_factory.mktemp("served") / "model")
    with Daemon("--model", path) as running:
        yield running


@pytest.fixture(params=["local socket", "gRPC"])
def either_link(request, monkeypatch):
    """A token keeps clients to gRPC. It reaches the daemons and clients that the test itself starts."""
    if request.param == "gRPC":
        monkeypatch.setenv("STEERING_TOKEN", "secret")


@pytest.fixture
def channel(daemon):
    with grpc.insecure_channel(daemon.address) as opened:
        yield opened


@pytest.fixture
def stub(channel):
    return SteeringStub(channel)


@pytest.fixture
def model_file(tmp_path):
    save_model(random_model(), tmp_path / "model")
    return tmp_path / "model"
