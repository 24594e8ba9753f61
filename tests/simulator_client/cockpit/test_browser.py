"""The real command, and the real page in headless Chromium."""

import json
from itertools import groupby, pairwise

from playwright.sync_api import expect

from steering.drives.recording import read_recording
from tests.support.daemon import eventually

expect.set_options(timeout=30_000)

GAMEPAD = """
window.pads = [{mapping: "standard", axes: [0, 0], buttons: Array.from({length: 17}, () => ({value: 0}))}];
navigator.getGamepads = () => window.pads;
"""


def says(page, headline):
    expect(page.locator("h1")).to_have_text(headline, ignore_case=True)


def pixels(page, canvas):
    return page.evaluate("id => document.getElementById(id).toDataURL()", canvas)


def test_a_takeover_by_key_marks_exactly_the_persons_frames(page, start_drive):
    drive, sent = start_drive(), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda text: sent.append(json.loads(text))))
    page.goto(drive.address)
    says(page, "model steers")
    for canvas in ("camera", "seen", "push"):
        for _ in range(2):
            before = pixels(page, canvas)
            eventually(lambda: pixels(page, canvas) != before)  # noqa: B023 (called at once)
    expect(page.locator("#recording")).to_have_text("Recording")

    before_press = len(drive.frames())
    page.keyboard.down("ArrowLeft")
    says(page, "you steer")
    surely_held = len(drive.frames()) + 1  # a frame that was already decided may not be written yet
    drive.until(lambda frame: frame["applied"][0] < -0.6)
    expect(page.locator("#predicted")).to_contain_text(".")
    before_release = len(drive.frames())
    page.keyboard.up("ArrowLeft")
    says(page, "model steers")
    after_release = len(drive.frames())
    drive.next_frames(3)
    drive.stop()

    frames = drive.frames()
    persons = [number for number, frame in enumerate(frames) if frame["driver"] == "human"]
    assert persons == list(range(persons[0], persons[-1] + 1))
    assert before_press <= persons[0] <= surely_held
    assert before_release - 1 <= persons[-1] < after_release
    asked = [message[1] for message in sent if message[0] in ("take", "steer")]
    assert [number for number, frame in enumerate(frames) if frame["steering"] in asked] == persons
    assert all(0 <= earlier - later < 0.15 for earlier, later in pairwise(asked))
    corrections = [row.steering for row in read_recording(drive.recording).rows if row.correction]
    assert corrections == [frames[number]["steering"] for number in persons]


def test_the_car_stops_when_the_page_loses_focus_or_closes(page, start_drive):
    drive = start_drive("--pilot", "expert", "--speed", 6)
    page.goto(drive.address)
    says(page, "expert steers")
    page.keyboard.down("ArrowUp")
    says(page, "you steer")
    page.evaluate("dispatchEvent(new Event('blur'))")  # a headless page never loses focus by itself
    says(page, "failsafe stop")
    page.keyboard.down("ArrowUp")  # a repeat of the key that is still down
    page.keyboard.up("ArrowUp")
    assert {frame["driver"] for frame in drive.next_frames(5)} == {"failsafe"}

    page.keyboard.down("ArrowUp")
    says(page, "you steer")
    page.close()
    drive.until(lambda frame: frame["driver"] == "failsafe" and frame["speed"] == 0)
    frames = drive.frames()
    turns = [driver for driver, _ in groupby(frame["driver"] for frame in frames)]
    assert turns == ["expert", "human", "failsafe", "human", "failsafe"]
    stopping = [frame for frame in frames if frame["driver"] == "failsafe"]
    assert {(frame["steering"], *frame["applied"][1:]) for frame in stopping} == {(None, 0, 1)}


def test_by_hand_the_car_stands_until_a_finger_or_a_gamepad_drives_it(page, start_drive):
    drive = start_drive("--pilot", "human")
    page.set_viewport_size({"width": 390, "height": 844})
    page.add_init_script(GAMEPAD)
    page.goto(drive.address)
    says(page, "stopped")
    assert {frame["speed"] for frame in drive.next_frames(5)} == {0}
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    pad, screen = page.locator("#pad").bounding_box(), page.context.new_cdp_session(page)
    finger = {"x": pad["x"] + 0.75 * pad["width"], "y": pad["y"] + 20}
    screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    touched = drive.until(lambda frame: frame["driver"] == "human" and frame["speed"] > 0)
    assert 0.2 < touched["steering"] < 0.35
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    says(page, "stopped")

    page.evaluate("pads[0].axes[0] = -1; pads[0].buttons[7].value = 1")
    drive.until(lambda frame: (frame["steering"], frame["throttle"]) == (-1, 1))
    page.evaluate("pads = []")
    says(page, "stopped")
    drive.stop()
    says(page, "disconnected")


def test_a_name_appears_as_text(page, start_drive):
    name = "<img src=x onerror=alert(1)>"
    report = {"state": "driving", "driver": "model", "hasModel": True, "model": name}
    page.route_web_socket("**/socket", lambda socket: socket.send(json.dumps(report)))
    page.goto(start_drive("--pilot", "expert").address)
    expect(page.locator("#model")).to_have_text(name)
    assert page.locator("img").count() == 0
