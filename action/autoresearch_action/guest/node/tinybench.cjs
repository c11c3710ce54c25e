// Stands in for tinybench, from version 2 to 6.
"use strict";
const { declare, measure, withdraw } = require("./conversation.cjs");

/** The engine holds the stopwatch. Scripts that print a result get ones in every field. */
function placeholder() {
  const names = "aad critical df hz mad max mean min moe p50 p75 p99 p995 p999 period rme samplesCount sd sem";
  const figures = Object.fromEntries(`${names} totalTime variance`.split(" ").map((name) => [name, 1]));
  const statistics = { ...figures, samples: [1] };
  const about = { state: "completed", aborted: false, runtime: "node", runtimeVersion: process.version };
  return { ...statistics, ...about, latency: statistics, throughput: statistics };
}

class Task extends EventTarget {
  runs = 0;

  constructor(bench, name, fn, options = {}) {
    super();
    const task = Object.assign(this, { name });
    const hook = (key) => options[key] && (() => options[key].call(task, "run"));
    this.benchmark = declare([bench.name === name ? undefined : bench.name, name], function* () {
      yield bench.opts.setup?.(task, "run");
      yield hook("beforeAll")?.();
      function* close() {
        yield hook("afterAll")?.();
        yield bench.opts.teardown?.(task, "run");
      }
      return { fn, self: task, beforeEach: hook("beforeEach"), afterEach: hook("afterEach"), close };
    });
    this.bench = bench;
  }

  async run() {
    await measure([this.benchmark]);
    return this.finish();
  }

  runSync() {
    measure([this.benchmark]);
    return this.finish();
  }

  finish() {
    Object.assign(this, { runs: 1, result: placeholder() });
    announce(this, "complete", this);
    announce(this.bench, "cycle", this);
    return this;
  }

  async warmup() {}
  warmupSync() {}
  reset() {}
}

function announce(target, type, task) {
  target.dispatchEvent(Object.assign(new Event(type), { task }));
}

class Bench extends EventTarget {
  #tasks = new Map();

  constructor(options = {}) {
    super();
    Object.assign(this, { name: options.name, opts: options, runtime: "node", runtimeVersion: process.version });
  }

  get tasks() {
    return [...this.#tasks.values()];
  }

  get results() {
    return this.tasks.map((task) => task.result);
  }

  add(name, fn, options) {
    this.#tasks.set(name, new Task(this, name, fn, options));
    return this;
  }

  todo() {
    return this;
  }

  remove(name) {
    withdraw(this.#tasks.get(name)?.benchmark);
    this.#tasks.delete(name);
    return this;
  }

  getTask(name) {
    return this.#tasks.get(name);
  }

  async run() {
    announce(this, "start");
    for (const task of this.tasks) await task.run();
    announce(this, "complete");
    return this.tasks;
  }

  runSync() {
    announce(this, "start");
    for (const task of this.tasks) task.runSync();
    announce(this, "complete");
    return this.tasks;
  }

  table(convert = (task) => ({ "Task name": task.name })) {
    return this.tasks.map((task) => convert(task));
  }

  async warmup() {}
  async warmupTasks() {}
  reset() {}
}

const now = () => performance.now();
const hrtimeNow = now;
const nToMs = (nanoseconds) => nanoseconds / 1e6;
const mToNs = (milliseconds) => milliseconds * 1e6;
const formatNumber = String;

module.exports = { Bench, Task, formatNumber, hrtimeNow, mToNs, nToMs, now, placeholder };
