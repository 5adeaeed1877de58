// What both pages share: elements, quantities as the command prints them, and the embedded data.
"use strict";

/** @typedef {Node | string | null | false} Child */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {Child[]} children
 */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  fill(element, children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
function fill(element, children) {
  element.replaceChildren();
  for (const child of children) if (child) element.append(child);
}

/** @param {string} classes @param {string} text @param {() => void} action */
function button(classes, text, action) {
  const element = make("button", classes, text);
  element.addEventListener("click", action);
  return element;
}

/**
 * A figure after its name.
 * @param {string} name @param {Child} value
 */
function pair(name, value) {
  return make("span", "", make("span", "muted", name + " "), value);
}

/** @param {string} background */
function swatch(background) {
  const element = make("span", "swatch");
  element.style.background = background;
  return element;
}

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}

/**
 * As printf() rounds: a tie goes to the even digit.
 * @param {number} value @param {number} decimals
 */
function fixed(value, decimals) {
  const long = value.toFixed(decimals + 30);
  const isEvenTie = /[02468]\.?50{29}$/.test(long);
  return isEvenTie ? long.slice(0, decimals ? -30 : -31) : value.toFixed(decimals);
}

/**
 * Three significant digits.
 * @param {number} amount @param {string[]} units
 */
function showScaled(amount, units) {
  let power = units.length - 1;
  while (power && Math.abs(amount) < 1000 ** power) power--;
  const value = Math.abs(amount) / 1000 ** power;
  const decimals = !power || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${amount < 0 ? "-" : ""}${fixed(value, decimals)} ${units[power]}`;
}

const TIME_UNITS = ["ns", "us", "ms", "s"];

/** With --unit cycles, every `ns` of the data is a tick. */
const unit = { cycles: false };

/** @param {number} ns */
function showTime(ns) {
  return unit.cycles ? showExactly(Math.round(ns)) : showScaled(ns, TIME_UNITS);
}

/** @param {number} ns */
function showExactly(ns) {
  return unit.cycles ? counted(ns, "cycle") : `${showCount(ns)} ns`;
}

/** @param {number | bigint} count */
function showCount(count) {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${showCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} percent */
function showPercent(percent) {
  return `${fixed(percent, 1)}%`;
}

/**
 * How much of a bar a part takes, where no report has that figure.
 * @param {number} part @param {number} whole
 */
function showShare(part, whole) {
  return showPercent(whole ? (100 * part) / whole : 0);
}

/**
 * The bytes of an embedded parcel.
 * @param {string} id
 */
function unpack(id) {
  const text = atob(byId(id).textContent || "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const inflater = new (/** @type {any} */ (window).DecompressionStream)("gzip");
  return new Response(/** @type {ReadableStream} */ (new Response(bytes).body).pipeThrough(inflater));
}

/**
 * Follows the system until the button is used.
 * @param {() => void} changed
 */
function setUpTheme(changed) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const choose = (/** @type {boolean} */ dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light" : "Dark";
    changed();
  };
  system.addEventListener("change", () => choose(system.matches));
  byId("theme").addEventListener("click", () => choose(document.documentElement.dataset.theme !== "dark"));
  choose(system.matches);
}

/** @param {MouseEvent} event @param {Child[] | null} lines */
function showTip(event, lines) {
  const tip = byId("tip");
  tip.hidden = !lines;
  if (!lines) return;
  fill(tip, lines.map((line) => line && make("div", "", line)));
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
}

/**
 * A report's sentence, in which backticks enclose names and commands. Those within a name stay.
 * @param {string} text @param {string[]} names
 */
function prose(text, names) {
  const odd = names.filter((name) => name.includes("`")).sort((one, other) => other.length - one.length);
  const quoted = [...odd.map((name) => name.replace(/[^\w\s]/g, "\\$&")), "[^`]*"].join("|");
  return text.split(new RegExp(`\`(${quoted})\``)).map((part, i) => (i % 2 ? make("code", "", part) : part));
}

/**
 * @param {"" | "calm" | "unsure"} tone
 * @param {string} headline
 * @param {string} remark
 * @param {Child[]} sentence
 * @param {Child} action
 */
function findingCard(tone, headline, remark, sentence, action) {
  return make("div", `finding card ${tone}`, make("div", "price", make("b", "", headline), remark),
    make("p", "sentence", ...sentence), action);
}

/**
 * Runs a page, or says why it cannot.
 * @param {() => Promise<void>} start
 */
function launch(start) {
  byId("title").textContent = document.title;
  start().then(() => { document.body.dataset.ready = String(Math.round(performance.now())); }, (error) => {
    fill(byId("lead"), [findingCard("", "Unreadable", "",
      [`This page is cut short, or the browser is older than 2023 (${error}).`], null)]);
    throw error;
  });
}
