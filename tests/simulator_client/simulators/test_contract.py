"""What the drive loop relies on, for every simulator."""

from contextlib import ExitStack, closing

import pytest

from simulator_client.simulator import Command
from simulator_client.simulators import open_simulator
from steering.frames import to_gray
from tests.support.daemon import eventually
from tests.support.donkey_stand_in import DonkeyStandIn
from tests.support.stand_in import vacant_address
from tests.support.udacity_stand_in import UdacityStandIn

STAND_INS = {"udacity": UdacityStandIn, "donkey": DonkeyStandIn}
NEED_GYMNASIUM = ("car-racing", "examples.gymnasium_simulator:Racing")


def frames_of(simulator, seed, count):
    simulator.reset(seed)
    seen = []

    def look():
        seen.extend(filter(None, [simulator.observe(0.02)]))
        simulator.apply(Command(0.1, 0.5))  # whether or not a frame came

    eventually(lambda: len(seen) == count, meanwhile=look)
    return seen


@pytest.mark.parametrize("name", ["track", *NEED_GYMNASIUM, *STAND_INS, "replay"])
def test_a_simulator_keeps_the_contract(name, request):
    with ExitStack() as stack:
        address = None
        if name in NEED_GYMNASIUM:
            pytest.importorskip("gymnasium")
        elif name in STAND_INS:
            address = stack.enter_context(vacant_address())
            stack.enter_context(STAND_INS[name](address).start())
        elif name == "replay":
            name = f"replay:{request.getfixturevalue('keyboard_log')}"
        simulator = stack.enter_context(closing(open_simulator(name, address)))
        seen = frames_of(simulator, 1, 10)

        assert len({to_gray(each.frame).shape for each in seen[-3:]}) == 1
        assert [each.time for each in seen] == sorted(each.time for each in seen)
        assert seen[-1].time > seen[0].time
        assert not any(each.progress.done or each.progress.completed for each in seen)
        assert all(each.speed is None or each.speed >= 0 for each in seen)
        if simulator.has_teacher:
            assert all(abs(each.teacher.steering) <= 1 for each in seen)
        if simulator.lock_step:
            same, other = (to_gray(frames_of(simulator, seed, 10)[-1].frame) for seed in (1, 2))
            assert (same == to_gray(seen[-1].frame)).all()
            assert (same != other).any()
