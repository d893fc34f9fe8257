// A chart of one figure over time, which reads out the value under the pointer or, by the arrow keys, the focus.

import { h, svg } from "../core/dom.js";
import { toTheMinute } from "../core/format.js";
import { redraw } from "../core/redraw.js";

/** @import { Figures, Summary } from "../core/types.js" */

/** The drawing is a square of this size, stretched to fit. */
const SIZE = 100;
const BAR_SHARE = 0.72;

/**
 * @typedef {object} Measure
 * @property {string} title
 * @property {string} style
 * @property {"bars" | "line"} shape
 * @property {(figures: Figures) => number | null} value Null where there is nothing to measure.
 * @property {(value: number) => string} format
 * @property {(figures: Figures) => string} [remark]
 */

/** @param {Measure} measure */
export function chart({ title, style, shape, value, format, remark }) {
  const element = h("figure", { class: `card chart ${style}` });
  /** @type {Summary | undefined} */
  let summary;
  /** @type {number | undefined} */
  let pointed;
  const last = () => (summary?.buckets.length ?? 0) - 1;

  /** @param {number} [index] */
  function point(index) {
    pointed = index === undefined ? undefined : Math.max(0, Math.min(index, last()));
    draw();
  }

  /** @param {PointerEvent} event */
  function onpointermove({ currentTarget, clientX }) {
    const { left, width } = /** @type {Element} */ (currentTarget).getBoundingClientRect();
    point(Math.floor(((clientX - left) / width) * (last() + 1)));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const at = pointed ?? last();
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last() }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    point(to);
  }

  function draw() {
    const buckets = summary?.buckets ?? [];
    const values = buckets.map(value);
    const top = roundedUp(Math.max(...values.map(Number)));
    const bucket = buckets[pointed ?? -1];
    const figures = bucket ?? summary?.total;
    const shown = figures ? value(figures) : null;
    const reading = shown === null ? "–" : format(shown);
    const note = [bucket && toTheMinute(bucket.time), figures && remark?.(figures)].filter(Boolean).join(" · ");
    const width = SIZE / buckets.length;
    const plot = h(
      "div",
      {
        class: "plot",
        tabindex: 0,
        role: "slider",
        "aria-label": title,
        "aria-valuemin": 0,
        "aria-valuemax": Math.max(0, last()),
        "aria-valuenow": pointed ?? 0,
        "aria-valuetext": `${reading}, ${note}`,
        onpointermove,
        onpointerdown: onpointermove,
        onkeydown,
        onpointerleave: ({ pointerType }) => pointerType === "touch" || point(),
        onfocus: () => point(pointed ?? last()),
        onblur: () => point(),
      },
      svg(
        "svg",
        { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none", "aria-hidden": "true" },
        svg("path", { class: "rules", d: [0, SIZE / 2, SIZE].map((y) => `M0 ${y}H${SIZE}`).join("") }),
        svg("rect", {
          class: "cursor",
          x: bucket ? Number(pointed) * width : 0,
          width: bucket ? width : 0,
          height: SIZE,
        }),
        svg("path", {
          class: shape,
          d: { bars, line }[shape](
            values.map((one) => (one === null ? null : SIZE * (1 - one / top))),
            width,
          ),
        }),
      ),
      h("span", { class: "scale" }, values.some(Boolean) && format(top)),
    );
    const ends = [buckets[0], buckets[last()]].map((end) => h("span", {}, end ? toTheMinute(end.time) : "–"));
    const caption = h(
      "figcaption",
      {},
      h("h3", {}, title),
      h("strong", {}, reading),
      h("span", { class: "hint" }, note),
    );
    redraw(element, caption, plot, h("div", { class: "axis" }, ...ends));
  }

  return {
    element,
    /** @param {Summary} [next] */
    show(next) {
      summary = next;
      draw();
    },
  };
}

/** @typedef {(heights: (number | null)[], width: number) => string} Tracer Heights count down from the top. */

/** @type {Tracer} */
const bars = (heights, width) =>
  heights
    .map((y, index) => {
      if (y === null || y === SIZE) return "";
      // The least value must still show beside the greatest.
      return `M${(index + (1 - BAR_SHARE) / 2) * width} ${SIZE}V${Math.min(y, SIZE - 1.5)}h${BAR_SHARE * width}V${SIZE}z`;
    })
    .join("");

/** @type {Tracer} The line breaks where nothing was measured, and a point by itself is a dot. */
const line = (heights, width) =>
  heights
    .map((y, index) =>
      y === null ? "" : `${(heights[index - 1] ?? null) === null ? "M" : "L"}${(index + 0.5) * width} ${y}h0`,
    )
    .join("");

/**
 * A round number for the top of the scale.
 * @param {number} greatest
 */
function roundedUp(greatest) {
  if (!(greatest > 0)) return 1;
  const magnitude = 10 ** Math.floor(Math.log10(greatest));
  // Halving a magnitude of one would give half a call.
  const unit = magnitude > 1 ? magnitude / 2 : magnitude;
  return Math.ceil(greatest / unit) * unit;
}
