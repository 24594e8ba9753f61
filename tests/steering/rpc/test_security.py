import os
import sys

import psutil
import pytest
import trustme

import steering
from steering.rpc.security import Security
from tests.support.daemon import Daemon, refusal, run, run_json
from tests.support.models import random_model, road

TOKEN = "correct-horse-battery"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("keys"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca")
    for name, issuer in (("server", authority), ("car", authority), ("stranger", trustme.CA())):
        leaf = issuer.issue_cert("127.0.0.1")
        leaf.cert_chain_pems[0].write_to_path(folder / f"{name}.pem")
        leaf.private_key_pem.write_to_path(folder / f"{name}.key")
    (folder / "token").write_text(f"\ufeff{TOKEN}\r\n", encoding="utf-8")
    return folder


def own(keys, name):
    return "--tls-cert", keys / f"{name}.pem", "--tls-key", keys / f"{name}.key"


def test_other_machines_are_let_in_only_with_tls_and_a_credential(keys):
    certificate = {"cert": keys / "server.pem", "key": keys / "server.key"}
    for unsafe in (Security(), Security(token=TOKEN), Security(**certificate)):
        with pytest.raises(steering.SteeringError, match="--insecure"):
            unsafe.for_server("0.0.0.0", insecure=False)
    assert Security(**certificate, token=TOKEN).for_server("0.0.0.0", insecure=False)
    assert Security(**certificate, ca=keys / "ca").for_server("0.0.0.0", insecure=False)
    assert Security().for_server("0.0.0.0", insecure=True) is None
    assert "--insecure" in refusal("serve", "--listen", "0.0.0.0:0")
    assert "--insecure" in refusal("serve", "--listen", "127.0.0.1:0", "--metrics", "0.0.0.0:0")


def test_a_token_is_never_sent_in_the_clear_to_another_machine():
    with pytest.raises(steering.SteeringError, match="unencrypted"):
        Security(token=TOKEN).for_client("car.example")


def test_a_key_that_is_not_the_certificates_is_named(keys):
    assert "car.key" in refusal("serve", "--tls-cert", keys / "server.pem", "--tls-key", keys / "car.key")


def test_tls_with_a_token(keys):
    with Daemon(*own(keys, "server"), "--token-file", keys / "token") as daemon:
        trusting = ("--server", daemon.address, "--tls-ca", keys / "ca")
        assert run_json("status", *trusting, env=os.environ | {"STEERING_TOKEN": TOKEN})["model_id"]
        assert run_json("drive", *trusting, "--token-file", keys / "token", "--episodes", 2)["completed"] == 2
        assert "token is missing or wrong" in refusal("status", *trusting)
        assert "--tls-ca" in refusal("status", "--server", daemon.address)
        with steering.Client(daemon.address, tls_ca=keys / "ca", token="wrong") as client:
            for call in (client.predict, client.explain):
                with pytest.raises(steering.DaemonError, match="token"):
                    call(road())
        assert TOKEN not in daemon.log


def test_tls_with_client_certificates(keys, model_file):
    with Daemon("--model", model_file, *own(keys, "server"), "--tls-ca", keys / "ca") as daemon:
        trusting = ("--server", daemon.address, "--tls-ca", keys / "ca")
        assert random_model().id in run("status", *trusting, *own(keys, "car")).stdout
        assert "cannot reach" in refusal("status", *trusting, *own(keys, "stranger"))
        assert "cannot reach" in refusal("status", *trusting)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.parametrize("guard", ["none", "token", "TLS", "client certificates"])
def test_only_an_unguarded_daemon_opens_a_local_socket(keys, guard):
    options = {
        "none": (),
        "token": ("--token-file", keys / "token"),
        "TLS": own(keys, "server"),
        "client certificates": (*own(keys, "server"), "--tls-ca", keys / "ca"),
    }
    with Daemon(*options[guard]) as daemon:
        names = [each.laddr for each in psutil.Process(daemon.process.pid).net_connections("unix")]
    assert any(names) == (guard == "none")
