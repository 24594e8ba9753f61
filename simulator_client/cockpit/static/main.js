// Joins the socket to the instruments and the controls.

import { Controls } from "./controls.js";
import { show, showOffline } from "./instruments.js";

const BLIND_MS = 1500; // with no report for this long, nobody should be steering by the picture

const socket = new WebSocket(`ws://${location.host}${location.pathname.replace(/[^/]*$/, "socket")}`);
const send = (...message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
const controls = new Controls(send);
let blindness;

socket.onopen = () => send("next");

socket.onmessage = async ({ data }) => {
  clearTimeout(blindness);
  blindness = setTimeout(() => {
    controls.desert();
    showOffline("No signal", "The picture is out of date.");
  }, BLIND_MS);
  const report = JSON.parse(data);
  controls.applied = report.applied ?? 0;
  await show(report);
  requestAnimationFrame(() => send("next")); // a hidden tab has no animation frames, and so costs nothing
};

socket.onclose = () => {
  clearTimeout(blindness);
  showOffline("Disconnected", "If the drive is still running, reload the page.");
};
