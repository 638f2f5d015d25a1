// Safe mode's part in the page: the ways out that are not requests. The effect hooks wrap these, so each
// attempt is still reported.
/* global firstRun, hook, report */

if (firstRun) {
  for (const name of ["write", "writeText"]) hook(globalThis.Clipboard?.prototype, name, async () => {});
  hook(globalThis.Document?.prototype, "execCommand", (proceed, _, args) =>
    /^(copy|cut)$/i.test(args[0]) ? true : proceed(...args),
  );
  // Peers talk past any proxy.
  hook(globalThis.RTCPeerConnection?.prototype, "setRemoteDescription", async () => {
    report("effect", { kind: "network", operation: "webrtc.connect", target: "peer" });
    throw new DOMException("Blocked by safe mode", "SecurityError");
  });
}
