// Hide the folded sections and the rows that lack any of the words in the box.
const box = document.getElementById("filter");
box.addEventListener("input", () => {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (part) => {
    const text = [...part.querySelectorAll("summary, dd, td")].map((each) => each.textContent);
    return words.every((word) => text.join(" ").toLowerCase().includes(word));
  };
  for (const folded of document.querySelectorAll("main details")) {
    const rows = [...folded.querySelectorAll("tbody tr")];
    const isAnyRow = rows.some(fits);
    for (const row of rows) row.hidden = isAnyRow && !fits(row);
    folded.hidden = !fits(folded);
  }
  for (const section of document.querySelectorAll("main section")) {
    section.hidden = words.length > 0 && !section.querySelector("details:not([hidden])");
  }
  const shown = document.querySelectorAll("main details:not([hidden])").length;
  document.getElementById("shown").textContent = words.length ? `${shown} shown` : "";
});
