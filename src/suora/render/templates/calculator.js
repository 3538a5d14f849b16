// Python has traced each prediction into plain steps. This only repeats them, and knows no statistics.
const DAY = 86400000;
const dot = (row, weight) => row.reduce((sum, cell, j) => sum + cell * weight(j), 0);
const operations = {
  add: (a, b) => a + b, subtract: (a, b) => a - b, multiply: (a, b) => a * b, divide: (a, b) => a / b,
  negative: a => -a, power: Math.pow, absolute: Math.abs, maximum: Math.max, minimum: Math.min,
  less: (a, b) => +(a < b), less_equal: (a, b) => +(a <= b), greater: (a, b) => +(a > b),
  greater_equal: (a, b) => +(a >= b), equal: (a, b) => +(a === b), not_equal: (a, b) => +(a !== b),
  logical_and: (a, b) => +!!(a && b), logical_or: (a, b) => +!!(a || b), logical_not: a => +!a,
  where: (condition, a, b) => condition ? a : b,
  month: days => new Date(days * DAY).getUTCMonth(), weekday: days => (new Date(days * DAY).getUTCDay() + 6) % 7,
};
const withConstant = {
  number: (_, value) => Number(value),
  field: (_, place, fields) => fields[place],
  dot: (row, weights) => dot(row, j => weights[j]),
  length: (row, matrix) => Math.hypot(...matrix[0].map((_, k) => dot(row, j => matrix[j][k]))),
  look_up: ([place], table) => {
    const below = table[Math.floor(place)] ?? NaN;
    return below + place % 1 * ((table[Math.ceil(place)] ?? NaN) - below);
  },
};

const element = id => document.getElementById(id);
const asked = [...document.querySelectorAll(".asked")], sliders = [...document.querySelectorAll("[data-for]")];
const program = () => programs[element("group")?.selectedIndex ?? 0];

function predict(fields) {
  const { steps, results, caveats } = program(), values = [];
  for (const [name, places, constant] of steps) {
    const operands = places.map(place => values[place]);
    values.push(name in withConstant ? withConstant[name](operands, constant, fields) : (operations[name] ?? Math[name])(...operands));
  }
  const found = Object.fromEntries(Object.entries(results).map(([name, place]) => [name, values[place]]));
  return { ...found, caveats: caveats.filter(([place]) => values[place]).map(([, text]) => text) };
}

function numberIn(input) {
  const text = input.value.trim().replace("−", "-"), isDate = input.type.startsWith("date");
  const isAmbiguous = /^[-+]?[1-9]\d{0,2},\d{3}$/.test(text);
  const isNumber = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) && !isAmbiguous;
  const value = isDate ? input.valueAsNumber / DAY : isNumber ? Number(text.replace(",", ".")) : NaN;
  const hint = isAmbiguous ? `Write ${text.replace(",", "")} or ${text.replace(",", ".")}.` : `Type a ${isDate ? "date" : "number, such as 8.5"}.`;
  element(`${input.id}-hint`).textContent = Number.isNaN(value) ? hint : "";
  input.ariaInvalid = Number.isNaN(value);
  return value;
}

function write(centre, intervals) {
  const [[id, value]] = Object.entries(centre), [low, high] = Object.values(intervals)[0];
  const digits = Math.min(Math.max(Math.ceil(Math.log10(Math.abs(value / (high - low)))) + 2 || 0, 4), 12);
  const figure = number => number.toLocaleString("en", { maximumSignificantDigits: digits });
  element(id).textContent = Number.isFinite(value) ? figure(value) : "none";
  for (const [name, ends] of Object.entries(intervals)) {
    element(name).textContent = ends.some(Number.isNaN) ? "none" : ends.map(figure).join(" to ");
  }
}

function show() {
  const fields = asked.map(input => input.selectedIndex ?? numberIn(input)), found = predict(fields);
  write({ fit: found.fit }, { conf: [found.conf_low, found.conf_high], pred: [found.pred_low, found.pred_high] });
  const isUndefined = !Number.isFinite(found.fit) && !fields.some(Number.isNaN) && !found.caveats.length;
  const said = [...found.caveats, ...program().notes, ...isUndefined ? ["The model is undefined here."] : []];
  Object.assign(element("caveats"), { textContent: said.join(" "), hidden: !said.length });
  for (const slider of sliders.filter(slider => slider !== document.activeElement)) {
    const [low, high] = program().ranges[slider.dataset.for];
    slider.value = 100 * (fields[slider.dataset.for] - low) / (high - low);
  }
  if (element("reading")?.value) showBackward();
}

// The nearest x from `start`, going the way of `step`, at which `isPast` turns true.
function crossing(isPast, start, step) {
  let inside = start, outside = start + step;
  for (let count = 0; !isPast(outside); count++) {
    if (count > 400) return step * Infinity;
    [inside, outside] = [outside, outside + (step *= 1.1)];
  }
  for (let count = 0; count < 80; count++) {
    const middle = (inside + outside) / 2;
    [inside, outside] = isPast(middle) ? [inside, middle] : [middle, outside];
  }
  return Number.isNaN(predict([outside]).fit) ? NaN : outside;
}

function showBackward() {
  const y = numberIn(element("reading")), [low, high] = program().ranges[0], at = x => predict([x]);
  const middle = (low + high) / 2, side = Math.sign(y - at(middle).fit), step = (high - low) / 1000;
  const way = (side || 1) * Math.sign(at(high).fit - at(low).fit) * step;
  const x = Number.isNaN(y) ? NaN : crossing(x => !(side * (y - at(x).fit) > 0), middle, way);
  const isBeyond = x => !(at(x).pred_low <= y && y <= at(x).pred_high);
  const ends = [-step, step].map(way => Number.isFinite(x) && !isBeyond(x) ? crossing(isBeyond, x, way) : NaN);
  write({ estimate: x }, { behind: ends });
  const caveats = {
    "This is outside the calibrated range.": !(low <= x && x <= high),
    "It is below the limit of quantification.": x < Number(program().least ?? NaN),
    "The interval has no end, since the curve is too flat for its scatter.": ends.some(end => Math.abs(end) === Infinity),
  };
  if (!Number.isNaN(y)) element("reading-hint").textContent = Object.keys(caveats).filter(text => caveats[text]).join(" ");
}

function slideTo(slider) {
  const input = asked[slider.dataset.for], [low, high] = program().ranges[slider.dataset.for];
  const x = low + (high - low) * slider.value / 100, unit = input.type === "date" ? DAY : 1000;
  const rounded = Number(x.toFixed(Math.min(Math.max(2 - Math.floor(Math.log10(high - low)), 0), 100)));
  if (input.type.startsWith("date")) input.valueAsNumber = Math.round(x * DAY / unit) * unit;
  else input.value = Math.min(Math.max(rounded, low), high);
}

for (const slider of sliders) {
  slider.addEventListener("input", () => slideTo(slider));
  slideTo(slider);
}
element("calculator").addEventListener("input", show);
element("fields").addEventListener("submit", event => event.preventDefault());
// After Back, a browser may put other values in the fields.
addEventListener("pageshow", show);
