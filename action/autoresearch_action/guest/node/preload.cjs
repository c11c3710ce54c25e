// Loaded first in every process and worker of a `node` entry. Puts our stand-ins in the libraries' place.
"use strict";
const Module = require("node:module");
const { pathToFileURL } = require("node:url");
const { isMainThread, parentPort } = require("node:worker_threads");

const STAND_INS = Object.fromEntries(
  ["tinybench", "mitata", "benchmark"].map((name) => [name, `${__dirname}/${name}.cjs`]),
);

// Left alone are the thread in which Node.js runs hooks, and whatever the measured code starts.
if ((isMainThread || parentPort) && !process.env.AUTORESEARCH_MEASURING) {
  if (!Module.register) throw new Error(`A \`node\` entry needs Node.js 20.6 or later, not ${process.version}.`);
  const load = Module._load;
  Module._load = function (request, ...rest) {
    return load.call(this, Object.hasOwn(STAND_INS, request) ? STAND_INS[request] : request, ...rest);
  };
  Module.register(pathToFileURL(`${__dirname}/hooks.mjs`), { data: STAND_INS });
  require("./seeding.cjs").install();
  require("./conversation.cjs").join();
}
