// Does for `import` what preload.cjs does for `require`.
import { pathToFileURL } from "node:url";

let standIns;

export function initialize(data) {
  standIns = data;
}

export function resolve(specifier, context, next) {
  if (!Object.hasOwn(standIns, specifier)) return next(specifier, context);
  return { url: pathToFileURL(standIns[specifier]).href, shortCircuit: true };
}
