// Filters and pages the list of records. Without this script, the page shows them all.
"use strict";

const PAGE_SIZE = 50;

const normalise = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function setUpFilters(form) {
  const { query, kind, status, use } = form.elements;
  const count = document.getElementById("count");
  const more = document.getElementById("more");
  const records = Array.from(document.getElementById("list").children, (item) => ({
    item,
    text: normalise(Array.from(item.querySelectorAll(".searched"), (part) => part.textContent).join("\n")),
  }));
  let limit = PAGE_SIZE;

  function show() {
    const words = normalise(query.value).split(/\s+/);
    const chosen = [kind, status, use].filter((select) => select.value);
    let found = 0;
    for (const { item, text } of records) {
      const matches =
        words.every((word) => text.includes(word)) &&
        chosen.every((select) => item.dataset[select.name] === select.value);
      item.hidden = !matches || ++found > limit;
    }
    more.hidden = found <= limit;
    count.textContent = found
      ? `${found.toLocaleString("en")} of ${records.length.toLocaleString("en")}`
      : "No record matches. To search whole documents, and by meaning, use hookd search.";
  }

  function filter() {
    limit = PAGE_SIZE;
    show();
  }

  function reveal(hash) {
    const index = records.findIndex(({ item }) => `#${item.id}` === hash);
    if (index < 0) return;
    const { item } = records[index];
    if (item.hidden) {
      form.reset();
      limit = index + PAGE_SIZE;
      show();
    }
    item.scrollIntoView();
  }

  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => {
    const last = records.findLast(({ item }) => !item.hidden).item;
    limit *= 2;
    show();
    last.tabIndex = -1; // Keyboard focus continues from the last record that was visible.
    last.focus({ preventScroll: true });
  });
  document.getElementById("list-unused")?.addEventListener("click", () => {
    form.reset();
    use.value = "never shown";
    filter();
  });
  document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash));
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== query) {
      event.preventDefault();
      query.focus();
    }
  });

  form.hidden = false;
  show();
  reveal(location.hash);
}

const filters = document.getElementById("filters");
if (filters) setUpFilters(filters);
