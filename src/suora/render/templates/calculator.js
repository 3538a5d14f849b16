const functions = {
  "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b, "^": Math.pow,
  negative: a => -a, years: a => 1970 + a / 365.25,
  center: (a, centre, scale) => (a - centre) / scale, scale: (a, centre, scale) => (a - centre) / scale,
  boxcox: (a, power) => power ? Math.expm1(power * Math.log(a)) / power : Math.log(a),
};
const root = (u, power) => Math.pow(Math.max(u, 0), 1 / power);
// Each takes the result, the constants, and whether the variable is the first argument.
const inverses = {
  log: Math.exp, log2: u => 2 ** u, log10: u => 10 ** u, log1p: Math.expm1, exp: u => Math.log(Math.max(u, 0)),
  sqrt: u => root(u, 0.5), negative: u => -u, "^": (u, [c]) => root(u, c), "+": (u, [c]) => u - c, "*": (u, [c]) => u / c,
  "-": (u, [c], first) => first ? u + c : c - u, "/": (u, [c], first) => first ? u * c : root(u / c, -1),
  center: (u, [centre, scale]) => u * scale + centre, scale: (u, [centre, scale]) => u * scale + centre,
  boxcox: (u, [power]) => power ? root(1 + power * u, power) : Math.exp(u),
};

function value([op, ...args], x) {
  if (op === "name") return x;
  if (op === "number") return args[0];
  return (functions[op] || Math[op])(...args.map(arg => value(arg, x)));
}

function undo([op, ...args], u) {
  if (op === "name") return u;
  const inner = args.find(arg => Number.isNaN(value(arg, NaN)));
  const constants = args.filter(arg => arg !== inner).map(arg => value(arg));
  return undo(inner, inverses[op](u, constants, inner === args[0]));
}

function predict(x) {
  const row = model.terms.map((term, j) => term.reduce((product, node) => product * value(node, x), 1) - model.shift[j]);
  const dot = weights => row.reduce((sum, cell, j) => sum + cell * weights[j], 0);
  const fit = dot(model.coef) + model.shift.at(-1);
  const se = Math.hypot(...row.map((_, k) => dot(model.root.map(line => line[k]))));
  const scatter = (model.variance ?? NaN) / (model.weights ? value(model.weights, x) : 1);
  const back = u => model.response ? undo(model.response, u) : u;
  const around = error => [back(fit - model.t * error), back(fit + model.t * error)].sort((a, b) => a - b);
  return { fit: back(fit), conf: around(se), pred: around(Math.sqrt(se * se + scatter)) };
}

const element = id => document.getElementById(id);
const [low, high] = model.range, [left, bottom, right, upper] = model.axis.box, [from, to] = model.axis.limits;
const DAY = 86400000;

function show(x) {
  const found = predict(x);
  const digits = Math.ceil(Math.log10(Math.abs(found.fit / (found.conf[1] - found.conf[0])))) + 2;
  const figure = v => v.toLocaleString("en", { maximumSignificantDigits: Math.min(Math.max(digits || 0, 4), 12) });
  const range = ends => ends.some(Number.isNaN) ? "not available" : ends.map(figure).join(" to ");
  element("fit").textContent = Number.isFinite(found.fit) ? figure(found.fit) : "not available";
  element("conf").textContent = range(found.conf);
  element("pred").textContent = range(found.pred);
  element("outside").hidden = !(x < low || x > high);
  element("slider").value = 1000 * (x - low) / (high - low);
  const marker = element("marker");
  marker.hidden = !(x >= from && x <= to);
  const across = left + (right - left) * (x - from) / (to - from);
  Object.assign(marker.style, { left: `${100 * across}%`, bottom: `${100 * bottom}%`, top: `${100 * (1 - upper)}%` });
}

function typed() {
  show(element("x").valueAsNumber / (model.isDate ? DAY : 1));
}

function moveTo(x) {
  const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(high - low)), 0), 100);
  const step = high - low > 30 ? DAY : 1000;
  element("x").valueAsNumber = model.isDate ? Math.round(x * DAY / step) * step : Number(x.toFixed(decimals));
  typed();
}

function dragged(event) {
  const box = element("plot").getBoundingClientRect();
  if (event.buttons) moveTo(from + (to - from) * ((event.clientX - box.left) / box.width - left) / (right - left));
}

element("x").addEventListener("input", typed);
element("slider").addEventListener("input", event => moveTo(low + (high - low) * event.target.value / 1000));
element("plot").addEventListener("pointerdown", dragged);
element("plot").addEventListener("pointermove", dragged);
moveTo((low + high) / 2);
