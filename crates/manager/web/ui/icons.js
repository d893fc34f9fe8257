// Line icons on a grid of 24, drawn in the colour of the text around them.

import { svg } from "../core/dom.js";

const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

const PATHS = {
  alert: "M12 4 2.5 20h19zM12 10v4M12 17v.1",
  bookmark: "M6 4h12v17l-6-4.5L6 21z",
  chat: "M4 5h16v11h-9l-5 4v-4H4z",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "m6 6 12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM15 5V4H4v11h1",
  download: "M12 4v11m-5-4 5 5 5-5M5 20h14",
  file: "M6 3h8l5 5v13H6zM13 3v6h6M9.5 13h6M9.5 17h4",
  gauge: "M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z",
  globe: `${RING}M3 12h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18`,
  info: `${RING}M12 11v5M12 8v.1`,
  key: "M3 15.5a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0m8-3.2L20 4m-3.5 3.5 3 3",
  layers: "m12 3 9 5-9 5-9-5zM3 12.5l9 5 9-5M3 16.5l9 5 9-5",
  leave: "M10 4H5v16h5m5-12 4 4-4 4m4-4H10",
  left: "m14 6-6 6 6 6",
  lines: "M4 6h16M4 12h16M4 18h9",
  menu: "M4 6h16M4 12h16M4 18h16",
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4a8.5 8.5 0 1 0 10.5 10.5z",
  pencil: "m4 20 1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  play: "M8 5v14l11-7z",
  plus: "M12 5v14M5 12h14",
  pulse: "M3 12h4l3-8 4 16 3-8h4",
  restart: "M20 4v5h-5m4.5 0A8 8 0 1 0 20 13",
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0m12 5 4.5 4.5",
  send: "M12 19V5m-6 6 6-6 6 6",
  server: "M4 4h16v6.5H4zM4 13.5h16V20H4zM8 7.25v.1M8 16.75v.1",
  shield: "m12 3 7.5 3v6c0 4.5-3 7.5-7.5 9-4.5-1.5-7.5-4.5-7.5-9V6zm-3 9 2 2 4-4",
  sliders: "M4 7h9m4 0h3M4 17h3m4 0h9M15 4v6M9 14v6",
  stop: "M7 7h10v10H7z",
  toolbox: "M3 8h18v12H3zM9 8V4h6v4M3 13h18M9 12v3m6-3v3",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5m4-5v5",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
