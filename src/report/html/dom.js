"use strict";
// What the other scripts share. All of the report is untrusted, so it reaches the page only as text and attributes.

/** @typedef {Node | string | null | undefined | false} Child  One that is falsy is left out. */
/** @typedef {Record<string, string | number | boolean>} Attributes */

/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {number} lines
 * @property {string} grade
 * @property {string[]} reasons  Why the grade is not A.
 * @property {number} complexity  That of its most complex member.
 * @property {boolean} is_test
 * @property {?number} lines_read  By the model, if there was one.
 */

const GRADES = ["A", "B", "C", "D", "F"];
const NUMBER_FORMAT = new Intl.NumberFormat("en");

/** @type {(id: string) => HTMLElement} */
const byId = (id) => document.getElementById(id);

/** @type {(number: number) => string} */
const thousands = (number) => NUMBER_FORMAT.format(number);

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${thousands(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @type {(path: string) => string} */
const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);

/** @type {(path: string) => string} */
const folderOf = (path) => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** @type {<T>(items: T[], measure: (item: T) => number) => number} */
const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);

/** @type {(parent: Element, ...children: Child[]) => void} */
function fill(parent, ...children) {
  parent.replaceChildren(...children.filter(Boolean));
}

/** @type {(node: Element, attributes: Attributes, children: Child[]) => Element} */
function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  fill(node, ...children);
  return node;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
function element(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
function svgElement(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @type {(text: string, onClick: () => void) => HTMLElement} */
function linkButton(text, onClick) {
  const button = element("button", { type: "button", class: "link" }, text);
  button.addEventListener("click", onClick);
  return button;
}

/**
 * Text whose `code spans` become code elements.
 * @type {(text: string) => Child[]}
 */
function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));
}

/** @type {(tag: "ul" | "ol", texts: string[]) => HTMLElement} */
function proseList(tag, texts) {
  return element(tag, {}, ...texts.map((text) => element("li", {}, ...prose(text))));
}

/** @type {(text: string) => HTMLElement} */
const hint = (text) => element("p", { class: "hint" }, text);

/** @type {(grade: string) => HTMLElement} */
const gradeBadge = (grade) => element("span", { class: "grade", "data-grade": grade }, grade);

/** @type {(share: number, attributes?: Attributes) => HTMLElement} */
function bar(share, attributes = {}) {
  const node = element("div", { class: "bar", ...attributes });
  node.style.width = share > 0 ? `max(3px, ${share * 100}%)` : "0";
  return node;
}

/** @type {<T>(items: T[], keyOf: (item: T) => string) => Map<string, number>} */
function tally(items, keyOf) {
  const counts = new Map();
  for (const key of items.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

/** @type {(facts: Array<[string, string] | false>) => HTMLElement} */
function factList(facts) {
  const rows = facts.filter(Boolean).flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
  return element("dl", {}, ...rows);
}
