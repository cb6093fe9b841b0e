// Asks Yarn's Plug'n'Play map for a package, from the current folder upward: a workspace may use its root's tools.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

/** @type {{ resolveToUnqualified(request: string, issuer: string): string }} */
// @ts-expect-error Yarn's runtime provides this module, which no package holds.
const yarn = require("pnpapi");
const [name, ...natives] = process.argv.slice(2);

/** @param {string} request @param {string} from @returns {string | undefined} */
function find(request, from) {
  try {
    const found = yarn.resolveToUnqualified(request, from + path.sep);
    if (fs.existsSync(found)) return path.resolve(found);
  } catch {
    // Not a dependency of this folder's package.
  }
  return path.dirname(from) === from ? undefined : find(request, path.dirname(from));
}

const file = find(`${name}/package.json`, process.cwd());
const folder = file && path.dirname(file);
const found = folder && {
  folder,
  manifest: JSON.parse(fs.readFileSync(file, "utf8")),
  native: natives.map((native) => find(native, folder)).find(Boolean),
};
process.stdout.write(JSON.stringify(found ?? null));
