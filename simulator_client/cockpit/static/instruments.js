// Shows a report. Words only ever go in through textContent.

import { plot } from "./plots.js";

const WHEEL_TURN = 120; // degrees drawn at full lock
const UNFAMILIARITY_SCALE = 2; // the bar's end, which puts the limit of 1 at its middle

const element = (id) => document.getElementById(id);
const signed = (value) => (value === undefined ? "–" : (value <= -0.005 ? "−" : "+") + Math.abs(value).toFixed(2));
const sentence = (words) => `${words[0].toUpperCase()}${words.slice(1)}.`;

export async function show(report) {
  const { classList } = document.body;
  classList.toggle("recording", report.recording);
  classList.toggle("no-model", !report.hasModel);
  classList.toggle("by-hand", report.byHand);
  showStatus(...statusOf(report));
  write("recording", report.recording ? "Recording" : "Not recording");
  write("model", report.model);
  write("speed", report.speed?.toFixed(1));
  write("predicted", signed(report.predicted));
  write("applied", signed(report.applied));
  write("unfamiliarity", report.unfamiliarity?.toFixed(2));
  write("latency", report.latency && `${(1000 * report.latency).toFixed(1)} ms`);
  turn("wheel", report.applied);
  turn("predicted-mark", report.predicted);
  element("predicted-mark").style.opacity = report.predicted === undefined ? 0 : 1;
  fill("throttle", report.throttle);
  fill("brake", report.brake);
  fill("unfamiliarity-bar", report.unfamiliarity / UNFAMILIARITY_SCALE);
  element("unfamiliarity-bar").classList.toggle("over", report.unfamiliarity > 1);
  plot(report);
  await Promise.all(["camera", "seen", "push"].map((name) => paint(element(name), report.pictures?.[name])));
  const { width, height } = element("camera");
  document.body.style.setProperty("--aspect", width / height);
}

export function showOffline(headline, detail) {
  showStatus("offline", headline, detail);
}

// [mode, headline, detail]. The governor words its states as "what: why".
function statusOf({ state, driver, failsafe, byHand, yours }) {
  const [what, why] = state.split(": ");
  if (driver === "human") {
    const letGo = byHand ? "Let go to stop." : "Let go to hand back.";
    return yours ? ["person", "You steer", letGo] : ["person", "A person steers", "Another tab has the wheel."];
  }
  if (why === "nobody has the wheel") {
    return byHand
      ? ["waiting", "Stopped", "Hold a control to drive."]
      : ["alarm", "Failsafe stop", `${sentence(why)} Press a control to go on.`];
  }
  if (failsafe) return ["alarm", "Failsafe stop", sentence(why)];
  if (why) return ["caution", what, sentence(why)];
  if (driver) return ["auto", `${driver} steers`, "Hold a control to take the wheel."];
  return ["waiting", "Waiting", sentence(state)];
}

function showStatus(mode, headline, detail) {
  document.body.dataset.mode = mode;
  write("headline", headline);
  write("detail", detail);
}

function write(id, words) {
  const text = words ?? "–";
  if (element(id).textContent !== text) element(id).textContent = text; // or a screen reader says it again
}

function turn(id, steering = 0) {
  element(id).style.rotate = `${steering * WHEEL_TURN}deg`;
}

function fill(id, share) {
  element(id).style.scale = `${Math.min(share || 0, 1)} 1`;
}

async function paint(canvas, base64) {
  canvas.classList.toggle("stale", !base64);
  if (!base64) return;
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const picture = await createImageBitmap(new Blob([bytes]));
  if (canvas.width !== picture.width) canvas.width = picture.width;
  if (canvas.height !== picture.height) canvas.height = picture.height;
  canvas.getContext("2d").drawImage(picture, 0, 0);
  picture.close();
}
