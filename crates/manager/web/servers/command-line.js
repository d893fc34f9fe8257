// Shows a command and its arguments as one line, and reads it back. A backslash is an ordinary character, as it is in
// Windows paths; only quotes group.

const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
const QUOTED = /"([^"]*)"|'([^']*)'/g;

/** @param {string} word */
function quoted(word) {
  if (/^[^\s"']+$/.test(word)) return word;
  return word.includes('"') ? `'${word.replaceAll("'", `'"'"'`)}'` : `"${word}"`;
}

/** @param {unknown[]} parts */
export const joinWords = (parts) => parts.map(String).map(quoted).join(" ");

/**
 * @param {string} line
 * @returns {string[] | undefined} Nothing if a quote is left open.
 */
export function splitWords(line) {
  if (line.replace(WORD, "").trim()) return undefined;
  return (line.match(WORD) ?? []).map((word) => word.replace(QUOTED, "$1$2"));
}
