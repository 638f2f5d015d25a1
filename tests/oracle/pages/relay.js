// In a worker or a frame: makes the request that it is handed.
self.onmessage = ({ data }) => fetch(...data);
(self.parent ?? self).postMessage("ready", { targetOrigin: "*" });
