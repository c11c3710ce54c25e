// Turns what a benchmark returns, and what it is given, into JSON for the engine. As ../values.py.
"use strict";
const { createHash } = require("node:crypto");
const { types } = require("node:util");

const MAX_ITEMS = 1_000_000; // an iterator that has more counts as endless
const ENDLESS_ITEMS = 1000; // how much of such an iterator is compared
const MAX_DEPTH = 40;
const MAX_OBJECTS = 200_000;
const MAX_TEXT = 4 << 20;
const { stringify } = JSON;

const reading = { items: MAX_ITEMS, metEndless: false };
const limitIterators = (endless) => Object.assign(reading, { items: endless ? ENDLESS_ITEMS : MAX_ITEMS, metEndless: false });

const digest = (data) => ({ $sha256: createHash("sha256").update(data).digest("hex") });
const isPlain = (value) => typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
const isPublic = (key) => !key.startsWith("_");
const isRecord = (value) => [Object.prototype, null].includes(Object.getPrototypeOf(value));
const isIterator = (value) => typeof value.next === "function" && Symbol.iterator in value;

/** An unfolded value as text, or its digest if that is too long. */
function textOf(plain) {
  const text = stringify(plain);
  if (text.length <= MAX_TEXT) return text;
  const steady = (_, value) => {
    if (typeof value === "number" && !Number.isInteger(value)) return value.toPrecision(6);
    if (typeof value !== "object" || !value || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  };
  return stringify(digest(stringify(plain, steady)));
}

/** The public getters of an object's classes. */
function classGetters(value) {
  const names = [];
  for (let owner = Object.getPrototypeOf(value); owner && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
      if (get && isPublic(name)) names.push(name);
    }
  }
  return names;
}

/** The value as plain data, read to the last item through its public face. */
function unfold(root) {
  if (isPlain(root)) return root;
  if (Array.isArray(root) && root.every(isPlain)) return [...root];
  const path = [];
  let objects = 0;

  function walk(value) {
    if (isPlain(value)) return value;
    if (typeof value === "number") return { $number: String(value) };
    if (value === undefined || value === null) return null;
    // Code may be written in another way, and do the same.
    if (typeof value === "function" || types.isRegExp(value)) return null;
    if (typeof value !== "object") return String(value);
    if (path.length > MAX_DEPTH || path.includes(value) || ++objects > MAX_OBJECTS) return "$deeper";
    path.push(value);
    const plain = open(value);
    path.pop();
    return plain;
  }

  function open(value) {
    if (Array.isArray(value)) return Array.from(value, walk);
    if (isRecord(value) && !isIterator(value)) return fields(value, Object.keys(value));
    if (types.isDate(value)) return { $date: value.toJSON() };
    if (types.isNativeError(value)) return { $error: value.name };
    if (types.isAnyArrayBuffer(value)) return digest(Buffer.from(value));
    if (ArrayBuffer.isView(value) && !types.isFloat32Array(value) && !types.isFloat64Array(value)) {
      return digest(value);
    }
    if (types.isMap(value) || types.isSet(value)) {
      return { $set: Array.from(value, (item) => stringify(walk(item))).sort().map((item) => JSON.parse(item)) };
    }
    if (Symbol.iterator in value) {
      const items = [];
      for (const item of value) {
        if (items.push(walk(item)) < reading.items || ArrayBuffer.isView(value)) continue;
        reading.metEndless = true;
        return items.slice(0, ENDLESS_ITEMS);
      }
      return items;
    }
    return fields(value, [...Object.keys(value).filter(isPublic), ...classGetters(value)]);
  }

  function fields(value, names) {
    const plain = Object.create(null);
    for (const name of names) {
      try {
        const field = value[name];
        if (field !== undefined && typeof field !== "function") plain[name] = walk(field);
      } catch (error) {
        plain[name] = { $error: error?.name };
      }
    }
    return plain;
  }

  return walk(root);
}

/** Names for whatever in the value could put off work until it is read. */
function deferredParts(root) {
  const found = new Set();
  const seen = new Set([root]);
  for (const item of seen) {
    if (typeof item !== "object" || item === null || ArrayBuffer.isView(item) || types.isRegExp(item)) continue;
    let inner = [];
    if (types.isProxy(item)) found.add("Proxy");
    else if (isIterator(item)) found.add("iterator");
    else if (Array.isArray(item) || types.isMap(item) || types.isSet(item)) inner = item.values();
    else {
      const own = Object.entries(Object.getOwnPropertyDescriptors(item)).filter(([name]) => isPublic(name));
      for (const name of classGetters(item)) found.add(`get ${name}`);
      for (const [name, { get }] of own) if (get) found.add(`get ${name}`);
      if (Symbol.iterator in item) found.add("Symbol.iterator");
      inner = own.map(([, { value }]) => value);
    }
    for (const value of inner) if (seen.size < MAX_OBJECTS && typeof value === "object") seen.add(value);
  }
  return [...found].sort();
}

/** Plain data in the form that gaming/variation.py reads. Anything else is a TypeError. */
function literal(value, depth = 0) {
  if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return value;
  if (typeof value === "object" && depth < MAX_DEPTH && !types.isProxy(value)) {
    if (Buffer.isBuffer(value)) return ["bytes", value.toString("latin1")];
    if (Array.isArray(value)) return ["list", Array.from(value, (item) => literal(item, depth + 1))];
    if (isRecord(value) && !types.isModuleNamespaceObject(value)) {
      return ["dict", Object.entries(value).map(([key, item]) => ["tuple", [key, literal(item, depth + 1)]])];
    }
  }
  throw new TypeError("not plain data");
}

module.exports = { deferredParts, limitIterators, literal, reading, textOf, unfold };
