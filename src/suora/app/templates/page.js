// Conveniences only: without this, every form still works by its button.
const all = selector => [...document.querySelectorAll(selector)];
const working = document.getElementById("working"), picker = document.querySelector("[type=file]");
let waiting, pending;

function showProgress() {
  clearTimeout(waiting);
  waiting = setTimeout(() => { working.hidden = false; }, 300);
}

// Each change loads a new page, which should open where the last one was.
addEventListener("submit", event => {
  const isInPlace = event.target.id !== "act", open = all("details[open]").map(details => details.id);
  const place = { focus: document.activeElement.id || "result", scroll: isInPlace ? scrollY : 0, open };
  sessionStorage.setItem("place", JSON.stringify(place));
  clearTimeout(pending);
  showProgress();
});
const place = JSON.parse(sessionStorage.getItem("place"));
sessionStorage.removeItem("place");
if (place) {
  all("details").filter(details => place.open.includes(details.id)).forEach(details => { details.open = true; });
  document.getElementById(place.focus)?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
}
// A formula that was typed, but not yet fitted, goes along to the next view.
all("nav a").forEach(link => link.addEventListener("click", event => {
  const formula = document.getElementById("formula");
  if (formula?.value === formula?.defaultValue) return;
  event.preventDefault();
  formula.form.elements.tab.value = link.getAttribute("href");
  formula.form.elements.asked.value = "";
  formula.form.requestSubmit();
}));
all("nav a, #undo").forEach(link => link.addEventListener("click", showProgress));
addEventListener("pagehide", () => { clearTimeout(waiting); working.hidden = true; });

function isTooLarge(input) {
  if (!(input.files?.[0]?.size > input.dataset.limit)) return false;
  Object.assign(document.getElementById("refusal"), { textContent: input.dataset.tooLarge, hidden: false });
  return true;
}

// Arrow keys change a list at each press, so it waits a moment.
for (const form of all("[data-at-once]")) {
  form.addEventListener("change", ({ target }) => {
    clearTimeout(pending);
    if (!isTooLarge(target)) pending = setTimeout(() => form.requestSubmit(), target.matches("select, textarea") ? 350 : 120);
  });
}
document.getElementById("formula")?.addEventListener("keydown", event => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

if (picker) {
  addEventListener("dragover", event => event.preventDefault());
  addEventListener("drop", event => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    picker.files = event.dataTransfer.files;
    picker.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

// Word takes the bare table, without this page's colours.
for (const button of all("[data-copy]")) {
  button.addEventListener("click", async () => {
    const source = document.getElementById(button.dataset.copy);
    const forms = { "text/html": source.innerHTML, "text/plain": source.innerText };
    await navigator.clipboard.write([new ClipboardItem(forms)]);
    button.textContent = "Copied";
  });
}
