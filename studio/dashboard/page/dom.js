// Building elements. Whatever text they get is shown as text.

export const $ = (selector) => document.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function offer(select, choices) {
  select.replaceChildren(...choices.map(([value, title]) => new Option(title, value)));
}

/** A level, as shares of the bar's width. */
export function makeBar(from = 0, to = 0) {
  const bar = make("div", { className: "bar" }, make("i"));
  setBar(bar, from, to);
  return bar;
}

export function setBar(bar, from, to) {
  const style = bar.firstChild.style;
  style.left = `${100 * Math.min(from, to)}%`;
  style.width = `${100 * Math.abs(to - from)}%`;
}

export const clamp = (value, limit = 1) => Math.min(Math.max(value, -limit), limit);

/** `held` gets the pointer's place, each way from -1 to 1, and null when it lets go. */
export function onHold(element, held) {
  let pointer = null;
  const follow = (event) => {
    if (event.pointerId !== pointer) return;
    const box = element.getBoundingClientRect();
    held([2 * (event.clientX - box.x) / box.width - 1, 2 * (event.clientY - box.y) / box.height - 1]);
  };
  const letGo = (event) => {
    if (event && event.pointerId !== pointer) return;
    pointer = null;
    held(null);
  };
  element.addEventListener("pointerdown", (event) => {
    if (event.button || pointer !== null) return;
    element.setPointerCapture(pointer = event.pointerId);
    follow(event);
  });
  element.addEventListener("pointermove", follow);
  element.addEventListener("lostpointercapture", letGo);
  element.addEventListener("contextmenu", (event) => event.preventDefault());
  return () => letGo();
}

/** Calls `act` at once, then at most every `ms`, and always after the last call. */
export function throttled(act, ms) {
  let waiting = false, again = false;
  const call = () => {
    again = waiting;
    if (waiting) return;
    waiting = true;
    act();
    setTimeout(() => { waiting = false; if (again) call(); }, ms);
  };
  return call;
}
