const collator = new Intl.Collator(undefined, { numeric: true });
for (const header of document.querySelectorAll("table.sortable th")) {
  header.addEventListener("keydown", ({ key }) => key === "Enter" && header.click());
  header.addEventListener("click", () => {
    const body = header.closest("table").tBodies[0];
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    const words = header.classList.contains("w");
    const entries = Array.from(body.rows, (row) => {
      const text = row.cells[header.cellIndex].firstChild?.textContent.trim() ?? "";
      const key = words ? text : parseFloat(text.replaceAll(",", ""));
      return { row, key, missing: words ? text === "" : Number.isNaN(key) };
    });
    const compare = words ? collator.compare : (a, b) => a - b;
    entries.sort((a, b) => a.missing - b.missing || sign * compare(a.key, b.key) || 0);
    // Rows are far quicker to take out all at once than one by one.
    body.replaceChildren();
    for (const { row } of entries) body.append(row);
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
  });
}
