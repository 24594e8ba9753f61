// Keys, touch and gamepad. Each `read` gives {steering, throttle} while the input is held, and otherwise null.
// A null throttle leaves the pace to cruise control, and a negative one brakes.

const TURN_RATE = 1.2; // of full lock per second, while a key is down
const RETURN_RATE = 0.8; // slower, so that tapping a key holds a bend
const DEAD_ZONE = 0.12; // of a stick's or trigger's travel; worn ones rest about this far out
const [BUTTON_A, LEFT_TRIGGER, RIGHT_TRIGGER] = [0, 6, 7]; // in the standard gamepad mapping

// Most bends need little lock, so the middle of a stick or pad is finer than its ends.
const eased = (travel) => travel * (0.4 + 0.6 * travel ** 2);

export class Keys {
  #down = new Set();

  constructor(on) {
    addEventListener("keydown", (event) => {
      if (!event.key.startsWith("Arrow") || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      if (event.repeat) return;
      this.#down.add(event.key);
      on.press();
      on.change();
    });
    addEventListener("keyup", (event) => this.#down.delete(event.key) && on.change());
  }

  read(from, seconds) {
    if (!this.#down.size) return null;
    const side = this.#down.has("ArrowRight") - this.#down.has("ArrowLeft");
    const reach = (side ? TURN_RATE : RETURN_RATE) * seconds;
    const steering = from + Math.max(-reach, Math.min(reach, side - from));
    return { steering, throttle: this.#down.has("ArrowDown") ? -1 : null };
  }

  forget() {
    this.#down.clear();
  }
}

export class Touch {
  #pad = document.getElementById("pad");
  #brake = document.getElementById("brake-pad");
  #travel = 0;

  constructor(on) {
    for (const element of [this.#pad, this.#brake]) {
      element.onpointerdown = (event) => {
        if (event.button !== 0) return;
        element.setPointerCapture(event.pointerId);
        element.classList.add("held");
        element.onpointermove?.(event);
        on.press();
        on.change();
      };
      element.onpointerup = () => {
        element.classList.remove("held");
        on.change();
      };
      element.onpointercancel = on.loss; // the system took the finger away; the person did not lift it
      element.oncontextmenu = (event) => event.preventDefault(); // a long press
    }
    this.#pad.onpointermove = ({ clientX }) => {
      const { left, width } = this.#pad.getBoundingClientRect();
      const share = Math.max(0, Math.min(1, (clientX - left) / width));
      this.#travel = 2 * share - 1;
      document.getElementById("thumb").style.left = `${100 * share}%`;
    };
  }

  read(from) {
    const [steers, brakes] = [this.#pad, this.#brake].map((element) => element.classList.contains("held"));
    if (!steers && !brakes) return null;
    return { steering: steers ? eased(this.#travel) : from, throttle: brakes ? -1 : null };
  }

  forget() {
    for (const element of [this.#pad, this.#brake]) element.classList.remove("held");
  }
}

export class Gamepad {
  #on;
  #held = false;

  constructor(on) {
    this.#on = on;
  }

  read() {
    const pads = navigator.getGamepads().filter((pad) => pad?.mapping === "standard");
    if (this.#held && !pads.length) this.#on.loss(); // unplugged, or out of battery
    const wish = pads.map(wishOf).find(Boolean) ?? null;
    if (wish && !this.#held && document.hasFocus()) this.#on.press();
    this.#held = wish !== null;
    return wish;
  }

  forget() {} // a stick that stays pushed makes no new press
}

function wishOf({ axes, buttons }) {
  const live = (value) => (Math.sign(value) * Math.max(Math.abs(value) - DEAD_ZONE, 0)) / (1 - DEAD_ZONE);
  const [stick, brake, throttle] = [axes[0], buttons[LEFT_TRIGGER].value, buttons[RIGHT_TRIGGER].value].map(live);
  if (!stick && !brake && !throttle && !buttons[BUTTON_A].pressed) return null;
  return { steering: eased(stick), throttle: -brake || throttle || null };
}
