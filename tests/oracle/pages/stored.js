// Opened after the recording: tells the server what the origin has stored, and removes it.

const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));

async function tell() {
  const database = await result(indexedDB.open("notes"));
  const stored = { ...localStorage };
  for (const name of database.objectStoreNames) {
    const store = database.transaction(name, "readwrite").objectStore(name);
    stored[name] = await result(store.getAll());
    await result(store.clear());
  }
  const cookie = `command${location.port}`; // cookies are shared between ports
  stored.cookie = await cookieStore.get(cookie);
  await cookieStore.delete(cookie);
  localStorage.clear();
  fetch("/stored", { method: "POST", body: JSON.stringify(stored) });
}

tell();
