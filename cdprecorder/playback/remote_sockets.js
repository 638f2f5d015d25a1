// Chrome lets nobody intercept a socket's messages, so those for another machine are dropped in the page.
(() => {
  const LOCAL = /^(127(\.\d+){3}|\[::1\]|(.*\.)?localhost)$/;
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = new Proxy(send, {
    apply(original, socket, args) {
      if (LOCAL.test(new URL(socket.url).hostname)) Reflect.apply(original, socket, args);
    },
  });
})();
