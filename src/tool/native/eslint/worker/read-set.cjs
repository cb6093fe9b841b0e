// What the worker has learned from the disk, and whether the disk still says the same. Asking costs one `stat` for
// each file and folder that was used, however large the repository is.
"use strict";

const { createHash } = require("node:crypto");
const path = require("node:path");
// Taken before `observe.cjs` wraps them, so that the read set does not record itself.
const { readdirSync, readFileSync, statSync } = require("node:fs");

/** A second change this soon after the first may leave the same timestamp (FAT counts in two seconds). */
const TIMESTAMP_GRAIN_MS = 2500;
/** Past this, a restart is quicker than linting each changed file. */
const MOST_CHANGES = 40;
const SOURCE = /\.(?:[cm]?[jt]sx?|vue|svelte|astro)$/;
const INSTALLED = /[\\/]node_modules[\\/]/;
/** Yarn names an archive after its content, so nothing inside one changes. */
const ARCHIVED = /\.zip[\\/]/;
/** Files that steer a lint from where nothing can be observed: Node's resolver, or a plugin's own thread. */
const SETTINGS = /^\..*(?:rc|ignore)(?:\.|$)|\.config\.|^\.editorconfig$|^package\.json$|[.-]lock(?:\.|$)/;

/**
 * Who holds a copy. TypeScript's can be replaced by linting the new text. Any other goes only with the process. Vue's
 * shared config reads every component, but keeps no more than its script tags, so most edits leave it right. The
 * import plugins read a module again when its time of change differs.
 * @typedef {"typescript" | "vue" | "imports" | "other"} Holder
 * @typedef {{ stamp: string | null, copies: Map<Holder, string | null> }} File Each copy is known by its digest.
 * @typedef {object} Folder
 * @property {string | null} stamp
 * @property {Map<string, string>} probes What was found under each name that was asked for.
 * @property {Map<Holder | "settings", Set<string>>} listings
 */

/** @type {Map<string, File>} */
const files = new Map();
/** @type {Map<string, Folder>} */
const folders = new Map();
/** Folders of installed packages. @type {Map<string, { stamp: string | null, packages: string }>} */
const shelves = new Map();

/** For each module that an import plugin would read again, the time that it compares. @type {Map<string, number>} */
const moduleTimes = new Map();

/** The worker knows something that is no longer true, and only a new process will forget it. */
class Stale extends Error {}

/** @param {string} file */
function stat(file) {
  try {
    return statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Differs after any change to `file`. Null when it is too young to promise that. @param {string} file */
function stampOf(file) {
  const found = stat(file);
  if (!found) return "missing";
  if (Math.abs(Date.now() - found.ctimeMs) < TIMESTAMP_GRAIN_MS) return null;
  return `${found.ino} ${found.size} ${found.mtimeMs} ${found.ctimeMs}`;
}

/** @param {string} file */
function kindOf(file) {
  const found = stat(file);
  if (!found) return "missing";
  return found.isDirectory() ? "folder" : "file";
}

/** @param {string} file */
function textOf(file) {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return null;
  }
}

/** @param {string | null} text @param {Holder} holder */
function digestOf(text, holder) {
  if (text === null) return "missing";
  const kept = holder === "vue" ? String(text.match(/<script[^>]*>/gi)) : text;
  return createHash("sha256").update(kept).digest("base64");
}

/** @param {string} folder */
function namesIn(folder) {
  try {
    return new Set(readdirSync(folder));
  } catch {
    return new Set();
  }
}

/** @param {string} folder */
function entryFor(folder) {
  const entry = folders.get(folder) ?? { stamp: stampOf(folder), probes: new Map(), listings: new Map() };
  folders.set(folder, entry);
  return entry;
}

/** An import plugin never looks again at a file that it took for a script. @param {string | null} text */
function isSurelyModule(text) {
  return /^(?:import|export)\s/m.test(text?.replace(/\/\*[^]*?\*\/|`[^`]*`/g, "") ?? "");
}

/** Whether an import plugin will replace its copy of `file` by itself. @param {string} file */
function willReread(file) {
  const [then, now] = [moduleTimes.get(file), stat(file)?.mtime.getTime()];
  return moduleTimes.delete(file) && now !== undefined && now !== then;
}

/** `file` is being read. @param {string} file @param {() => Holder} reader Costly, so asked only where it matters. */
function noteRead(file, reader) {
  if (ARCHIVED.test(file)) return;
  const installed = INSTALLED.test(file);
  const holder = !installed && SOURCE.test(file) ? reader() : "other";
  const entry = files.get(file) ?? { stamp: stampOf(file), copies: new Map() };
  files.set(file, entry);
  if (holder === "imports" && isSurelyModule(textOf(file))) moduleTimes.set(file, stat(file)?.mtime.getTime() ?? 0);
  if (entry.copies.has(holder)) return;
  // With a digest, a file that was only touched costs no restart. Packages are too large for that and seldom touched.
  entry.copies.set(holder, installed && entry.stamp !== null ? null : digestOf(textOf(file), holder));
}

/** TypeScript now takes `text` for the content of `file`, whatever the disk says. @param {string} file @param {string} text */
function noteLinted(file, text) {
  const copies = files.get(file)?.copies ?? new Map();
  files.set(file, { stamp: null, copies: copies.set("typescript", digestOf(text, "typescript")) });
}

/** Somebody asks whether `file` exists. @param {string} file */
function noteProbe(file) {
  if (ARCHIVED.test(file)) return;
  const { probes } = entryFor(path.dirname(file));
  if (!probes.has(file)) probes.set(file, kindOf(file));
}

/** @param {string} folder @param {Holder | "settings"} holder */
function noteListing(folder, holder) {
  if (ARCHIVED.test(folder)) return;
  const { listings } = entryFor(folder);
  if (!listings.has(holder)) listings.set(holder, namesIn(folder));
}

/** Watches the settings and the installed packages in `folder` and above it. @param {string} folder */
function noteSurroundings(folder) {
  if (folders.get(folder)?.listings.has("settings")) return;
  noteListing(folder, "settings");
  for (const name of namesIn(folder)) {
    const file = path.join(folder, name);
    if (SETTINGS.test(name) && kindOf(file) === "file") noteRead(file, () => "other");
  }
  noteProbe(path.join(folder, "node_modules"));
  // A package that was added, or linked to another version, shows in no file that was read.
  for (const name of namesIn(path.join(folder, "node_modules"))) {
    if (name.startsWith("@")) notePackages(path.join(folder, "node_modules", name));
  }
  notePackages(path.join(folder, "node_modules"));
  if (path.dirname(folder) !== folder) noteSurroundings(path.dirname(folder));
}

/** The packages in `folder`, each with the identity of what its name leads to. @param {string} folder */
function packagesIn(folder) {
  const names = [...namesIn(folder)].filter((name) => !name.startsWith("."));
  return names.map((name) => `${name} ${stat(path.join(folder, name))?.ino}`).join();
}

/** @param {string} folder */
function notePackages(folder) {
  if (kindOf(folder) === "folder") shelves.set(folder, { stamp: stampOf(folder), packages: packagesIn(folder) });
}

/**
 * The source files at or under `added`, which a search by `holder` would now find.
 * @param {string} added
 * @param {Holder} holder
 * @returns {Generator<string>}
 */
function* sourcesIn(added, holder) {
  const name = path.basename(added);
  if (name.startsWith(".") || name === "node_modules") return;
  if (kindOf(added) === "folder") {
    noteListing(added, holder);
    for (const inner of namesIn(added)) yield* sourcesIn(path.join(added, inner), holder);
  } else if (holder === "vue" ? name.endsWith(".vue") : SOURCE.test(name)) {
    yield added;
  }
}

/** @param {string} folder @param {Folder} entry @param {Set<string>} sources */
function compareFolder(folder, { probes, listings }, sources) {
  for (const [file, kind] of probes) if (kindOf(file) !== kind) throw new Stale(`${file} came or went`);
  for (const [holder, before] of listings) {
    const now = namesIn(folder);
    const added = [...now].filter((name) => !before.has(name));
    const changed = [...added, ...[...before].filter((name) => !now.has(name))];
    listings.set(holder, now);
    if (holder === "imports") {
      // It only checks the letter case of names that it has found, which a new name beside them cannot change.
      if (changed.length > added.length) throw new Stale(`${folder} lost a name`);
      continue;
    }
    if (holder === "other" || holder === "settings") {
      if (changed.some((name) => holder === "other" || SETTINGS.test(name))) throw new Stale(`${folder} changed`);
      continue;
    }
    for (const name of added) {
      for (const source of sourcesIn(path.join(folder, name), holder)) {
        if (holder === "vue" || sources.add(source).size > MOST_CHANGES) throw new Stale(`${source} is new`);
      }
    }
  }
}

/**
 * Calls `compare` for each entry whose stamp does not vouch for it, and stamps it anew.
 * @template {{ stamp: string | null }} Entry
 * @param {Map<string, Entry>} entries
 * @param {(name: string, entry: Entry) => void} compare
 */
function sweep(entries, compare) {
  for (const [name, entry] of entries) {
    const stamp = stampOf(name);
    if (stamp !== null && stamp === entry.stamp) continue;
    compare(name, entry);
    entry.stamp = stamp;
  }
}

/**
 * The source files whose text TypeScript has yet to see. The caller lints each, or ends the process.
 * @returns {Map<string, string>}
 * @throws {Stale} when anything else changed.
 */
function changedSources() {
  /** @type {Set<string>} */
  const sources = new Set();
  sweep(files, (file, { copies }) => {
    const text = textOf(file);
    for (const [holder, digest] of copies) {
      if (digest === digestOf(text, holder)) continue;
      if (holder === "typescript") sources.add(file);
      else if (holder === "imports" && willReread(file)) copies.delete(holder);
      else throw new Stale(`${file} changed`);
    }
  });
  sweep(folders, (folder, entry) => compareFolder(folder, entry, sources));
  sweep(shelves, (folder, { packages }) => {
    if (packages !== packagesIn(folder)) throw new Stale(`${folder} changed`);
  });
  if (sources.size > MOST_CHANGES) throw new Stale("many files changed");
  return new Map(
    [...sources].map((file) => {
      const text = textOf(file);
      if (text === null) throw new Stale(`${file} went`);
      return [file, text];
    }),
  );
}

/** A rule is on that keeps its own table of what every module exports, and never renews it. */
function distrustImports() {
  moduleTimes.clear();
}

module.exports = {
  Stale,
  changedSources,
  distrustImports,
  noteLinted,
  noteListing,
  noteProbe,
  noteRead,
  noteSurroundings,
};
