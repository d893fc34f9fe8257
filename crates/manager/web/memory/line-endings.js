// A textarea turns every CRLF and CR into LF, so saving its value as it is would change lines that nobody edited.

const LINE_ENDING = /\r\n?|\n/g;

/**
 * Gives each line of `edited` the ending of its counterpart in `original`. Lines up to the first change are matched from
 * the start and later ones from the end, so only a value with mixed endings and several edits can have one change.
 * @param {string} original
 * @param {string} edited
 */
export function restoreLineEndings(original, edited) {
  const endings = original.match(LINE_ENDING) ?? [];
  const originalLines = original.split(LINE_ENDING);
  const lines = edited.split("\n");
  const firstChanged = lines.findIndex((line, index) => line !== originalLines[index]);
  const removedCount = originalLines.length - lines.length;
  let lineIndex = -1;
  return edited.replaceAll("\n", () => {
    lineIndex++;
    const isBeforeChange = firstChanged < 0 || lineIndex < firstChanged;
    return endings[isBeforeChange ? lineIndex : lineIndex + removedCount] ?? endings[0] ?? "\n";
  });
}
