// Keeps a page current: fetches it again and changes only what differs, so that focus, selection,
// scrolling and opened sections stay. <main> says when to poll and where. An element with
// data-append in the answer adds to its twin. Without this script every page still works.
(() => {
  const main = document.querySelector("main");
  const offline = document.getElementById("offline");
  const isTwin = (old, fresh) => old.nodeName === fresh.nodeName && old.id === fresh.id;

  function update(old, fresh) {
    if (old.nodeType !== Node.ELEMENT_NODE) {
      if (old.data !== fresh.data) old.data = fresh.data;
      return;
    }
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    if (fresh.hasAttribute("data-append")) {
      while (fresh.firstChild) old.append(fresh.firstChild);
    } else if (!old.isEqualNode(fresh)) {
      updateChildren(old, fresh);
    }
  }

  function updateChildren(old, fresh) {
    let next = old.firstChild;
    for (const child of [...fresh.childNodes]) {
      // Only an id is searched for. Other nodes are matched in their order, between the ids.
      let twin = next;
      const passes = (node) => child.id || (child.tagName && !node.id);
      while (twin && !isTwin(twin, child) && passes(twin)) twin = twin.nextSibling;
      if (!twin || !isTwin(twin, child)) {
        old.insertBefore(child, next);
        continue;
      }
      // What stood in between goes to the end, since to move the twin would take its focus.
      while (next !== twin) {
        const passed = next;
        next = next.nextSibling;
        old.append(passed);
      }
      next = twin.nextSibling;
      update(twin, child);
    }
    while (next) {
      const gone = next;
      next = next.nextSibling;
      gone.remove();
    }
  }

  async function poll() {
    try {
      const answer = await fetch(main.dataset.from || "", { signal: AbortSignal.timeout(30000) });
      if (answer.status === 403) return location.reload(); // Signed out, which that page says.
      if (!answer.ok) throw new Error(answer.statusText);
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      const fresh = page.querySelector("main");
      if (!fresh) throw new Error("That is not this page"); // Such as a proxy's sign-in.
      const root = document.documentElement;
      const isAtEnd = scrollY > 0 && scrollY + innerHeight >= root.scrollHeight - 2;
      const focused = document.activeElement;
      document.title = page.title;
      update(main, fresh);
      if (focused !== document.activeElement) focused.focus({ preventScroll: true });
      if (isAtEnd && "follows" in main.dataset) scrollTo(0, root.scrollHeight);
      offline.hidden = true;
    } catch {
      offline.hidden = false;
    }
    wait();
  }

  function wait() {
    if (!main.dataset.poll) return;
    setTimeout(() => {
      if (document.hidden) document.addEventListener("visibilitychange", poll, { once: true });
      else poll();
    }, main.dataset.poll * 1000);
  }

  wait();
})();
