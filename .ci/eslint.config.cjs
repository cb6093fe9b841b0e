// For the few scripts that Node runs. `.ci/run` names the folder of the pinned packages in NODE_PATH.
"use strict";

module.exports = [
  require("@eslint/js").configs.recommended,
  // tsc knows Node's globals, and reports the names that are not defined.
  { rules: { "no-undef": "off" } },
];
