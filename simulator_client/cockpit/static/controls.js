// A person has the wheel for as long as they hold any control.

import { Gamepad, Keys, Touch } from "./inputs.js";

const TICK_MS = 20;

export class Controls {
  holding = false;
  applied = 0; // where the car's wheel is, so that the keys take over from there without a jolt
  #send;
  #inputs;
  #steering = 0;
  #pressed = false;
  #ticked = performance.now();

  constructor(send) {
    this.#send = send;
    const on = {
      press: () => (this.#pressed = true),
      change: () => this.#tick(),
      loss: () => this.desert(),
    };
    this.#inputs = [new Touch(on), new Keys(on), new Gamepad(on)];
    setInterval(() => this.#tick(), TICK_MS);
    addEventListener("blur", on.loss);
    document.addEventListener("visibilitychange", on.loss);
  }

  // Stops the car if this tab has the wheel. Only a new press takes it again.
  desert() {
    if (this.holding) this.#send("desert");
    this.holding = this.#pressed = false;
    for (const input of this.#inputs) input.forget();
  }

  #tick() {
    const now = performance.now();
    const seconds = Math.min(now - this.#ticked, 100) / 1000; // a stall must not become a swerve
    this.#ticked = now;
    const from = this.holding ? this.#steering : this.applied;
    const wish = this.#inputs.map((input) => input.read(from, seconds)).find(Boolean);
    if (wish && (this.#pressed || this.holding)) {
      this.#steering = Math.max(-1, Math.min(1, wish.steering));
      this.#send(this.#pressed ? "take" : "steer", this.#steering, wish.throttle);
      this.holding = true;
    } else if (this.holding) {
      this.#send("hand back");
      this.holding = false;
    }
    this.#pressed = false;
  }
}
