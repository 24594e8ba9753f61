// Rolling plots of steering and latency.

const SPAN_MS = 15_000;
const GAP_MS = 1000; // no line is drawn across a longer pause in the reports
const [GUTTER, MARGIN] = [46, 7]; // pixels: for the scale on the left, and above and below

const style = getComputedStyle(document.documentElement);
const token = (name) => style.getPropertyValue(`--${name}`);
const samples = [];

export function plot({ predicted, applied, latency, driver }) {
  const now = performance.now();
  samples.push({ time: now, predicted, applied, latency: 1000 * latency, byPerson: driver === "human" });
  while (samples[0].time < now - SPAN_MS) samples.shift();

  const lock = scaleFor(["predicted", "applied"], [0.25, 0.5, 1]);
  const steering = new Chart("steering-plot", now, -lock, lock);
  steering.shadePerson();
  steering.rule(lock, `R ${lock}`);
  steering.rule(0, "0");
  steering.rule(-lock, `L ${lock}`);
  steering.line("applied", "bright", 2.5);
  steering.line("predicted", "predicted", 1.5);

  const slowest = scaleFor(["latency"], [2, 5, 10, 20, 50, 100, 200, 500]);
  const latencies = new Chart("latency-plot", now, 0, slowest);
  latencies.rule(slowest, `${slowest} ms`);
  latencies.rule(0, "0");
  latencies.line("latency", "dim", 1.25);
}

// The first of `steps` that holds every sample.
function scaleFor(names, steps) {
  const largest = Math.max(...samples.flatMap((sample) => names.map((name) => Math.abs(sample[name]) || 0)));
  return steps.find((step) => step >= largest) ?? steps.at(-1);
}

class Chart {
  constructor(id, now, low, high) {
    const canvas = document.getElementById(id);
    const { clientWidth: width, clientHeight: height } = canvas;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio]; // also clears it
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.x = (time) => width - ((now - time) / SPAN_MS) * (width - GUTTER);
    this.y = (value) => MARGIN + ((high - Math.min(value, high)) / (high - low)) * (height - 2 * MARGIN);
    Object.assign(this, { width, height });
  }

  rule(value, words) {
    const { pen } = this;
    pen.fillStyle = token("line");
    pen.fillRect(GUTTER, Math.round(this.y(value)), this.width, 1);
    Object.assign(pen, { fillStyle: token("dim"), font: `10px ${token("digits")}`, textAlign: "right" });
    pen.fillText(words, GUTTER - 8, this.y(value) + 4);
  }

  shadePerson() {
    const { pen } = this;
    pen.beginPath();
    samples.forEach(({ time, byPerson }, index) => {
      const left = this.x(samples[index - 1]?.time ?? time);
      if (byPerson) pen.rect(left, MARGIN, this.x(time) - left, this.height - 2 * MARGIN);
    });
    pen.fillStyle = `${token("person")}38`;
    pen.fill();
  }

  line(name, colour, lineWidth) {
    const { pen } = this;
    let last = -Infinity;
    pen.beginPath();
    for (const { time, [name]: value } of samples) {
      if (Number.isFinite(value)) pen[time - last > GAP_MS ? "moveTo" : "lineTo"](this.x(time), this.y(value));
      last = Number.isFinite(value) ? time : -Infinity;
    }
    Object.assign(pen, { strokeStyle: token(colour), lineWidth, lineJoin: "round" });
    pen.stroke();
  }
}
