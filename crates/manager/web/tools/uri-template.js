// Fills in a URI template (RFC 6570), for values that are plain strings.

const EXPRESSION = /\{([+#./;?&]?)([^{}]*)\}/g;

/** @type {Record<string, { first: string, between: string, isNamed?: boolean, keepsReserved?: boolean }>} */
const OPERATORS = {
  "": { first: "", between: "," },
  "+": { first: "", between: ",", keepsReserved: true },
  "#": { first: "#", between: ",", keepsReserved: true },
  ".": { first: ".", between: "." },
  "/": { first: "/", between: "/" },
  ";": { first: ";", between: ";", isNamed: true },
  "?": { first: "?", between: "&", isNamed: true },
  "&": { first: "&", between: "&", isNamed: true },
};

/** @param {string} list */
const namesIn = (list) => list.split(",").map((name) => name.replace(/\*$|:\d+$/, ""));

/**
 * Those with no operator are required, as a URI with a hole in it names nothing.
 * @param {string} template
 */
export function variablesOf(template) {
  const expressions = [...template.matchAll(EXPRESSION)];
  return expressions.flatMap(([, operator, list]) => namesIn(list).map((name) => ({ name, required: !operator })));
}

/**
 * @param {string} template
 * @param {Record<string, string>} values
 */
export function expand(template, values) {
  return template.replace(EXPRESSION, (_, operator, list) => {
    const { first, between, isNamed, keepsReserved } = OPERATORS[operator];
    const encode = keepsReserved ? encodeURI : encodeURIComponent;
    const given = namesIn(list).filter((name) => Object.hasOwn(values, name));
    const parts = given.map((name) => (isNamed ? `${name}=` : "") + encode(values[name]));
    return parts.length ? first + parts.join(between) : "";
  });
}
