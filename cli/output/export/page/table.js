// The tables. Only the rows in sight are in the document, so their number hardly matters.
// A row is its cells, then whether its times are estimates. Returns the function that draws.
function tableView(tables) {
  const ROW_HEIGHT = 26;
  const ROWS_DRAWN = 24;
  const WIDTHS = { text: 150, histogram: 130, count: 92 };
  const [grid, body] = [$("#grid"), $("#grid-body")];
  const drawHistogram = histogramView($("#detail canvas"));
  let table, shown, picked;

  const typeOf = (column) => table.columns[column][1];
  const isNumber = (type) => type !== "text" && type !== "histogram";
  const isName = ([title, type]) => (type === "text" || type === "id") && title !== "max-at";
  const words = (row) => row.filter((cell, i) => cell !== null && isName(table.columns[i] ?? []));

  function cell(row, column) {
    const [value, [title, type]] = [row[column], table.columns[column]];
    const node = element("div", "", isNumber(type) ? "number" : "");
    node.role = "cell";
    if (type === "histogram") {
      node.append(histogramSketch(value));
    } else if (value === null || (value === 0 && type !== "id" && type !== "time")) {
      node.append(element("span", "–", "none"));
    } else {
      node.textContent = formats[type](value, row.at(-1));
      node.title = isNumber(type) ? value : node.textContent;
      node.classList.toggle("failed", title === "errors");
    }
    if (column === table.sort && isNumber(type) && type !== "id") {
      node.classList.add("share");
      node.style.setProperty("--part", `${(100 * value) / (table.most || 1)}%`);
    }
    return node;
  }

  function drawRows() {
    const first = Math.max(0, Math.floor(grid.scrollTop / ROW_HEIGHT) - 5);
    body.replaceChildren(...shown.slice(first, first + ROWS_DRAWN).map((row, i) => {
      const node = element("div", "", row === picked ? "row picked" : "row");
      node.role = "row";
      node.style.top = `${(first + i) * ROW_HEIGHT}px`;
      node.append(...table.columns.map((_, column) => cell(row, column)));
      node.onclick = () => pick(row);
      return node;
    }));
  }

  function pick(row) {
    picked = row;
    $("#detail-name").textContent = row ? words(row).join("  ·  ") : "";
    drawHistogram(row?.find(Array.isArray));
    drawRows();
  }

  function filter() {
    const wanted = $("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (row) => {
      row.searched ??= words(row).join("\n").toLowerCase();
      return wanted.every((word) => row.searched.includes(word));
    };
    shown = wanted.length ? table.rows.filter(matches) : table.rows;
    const part = wanted.length ? `${formats.count(shown.length)} of ` : "";
    $("#row-count").textContent = `${part}${formats.count(table.rows.length)} rows`;
    body.style.height = `${shown.length * ROW_HEIGHT}px`;
    grid.scrollTop = 0;
    pick(shown[0]);
  }

  function heading([title, type], column) {
    const button = element("button", title, isNumber(type) ? "number" : "");
    button.role = "columnheader";
    button.disabled = type === "histogram";
    if (column === table.sort) button.ariaSort = table.ascending ? "ascending" : "descending";
    button.onclick = () => {
      table.ascending = column === table.sort ? !table.ascending : type === "text";
      table.sort = column;
      sort();
    };
    return button;
  }

  function sort() {
    const { sort: column, rows } = table;
    const [sign, absent] = [table.ascending ? 1 : -1, typeOf(column) === "text" ? "" : -1];
    rows.sort((a, b) => {
      const [left, right] = [a[column] ?? absent, b[column] ?? absent];
      return left < right ? -sign : left > right ? sign : 0;
    });
    table.most = rows.at(table.ascending ? -1 : 0)?.[column];
    $("#grid-head").replaceChildren(...table.columns.map(heading));
    filter();
  }

  function open(index) {
    table = tables[index];
    [...$("#tabs").children].forEach((tab, i) => (tab.ariaSelected = i === index));
    const widths = table.columns.map(([title, type]) => Math.max(WIDTHS[type] ?? 80, 30 + 9 * title.length));
    const stretch = (i) => (["file", "call"].includes(table.columns[i][0]) ? 3 : 1);
    const track = (width, i) => (typeOf(i) === "text" ? `minmax(${width}px, ${stretch(i)}fr)` : `${width}px`);
    grid.style.setProperty("--columns", widths.map(track).join(" "));
    grid.style.setProperty("--least", `${widths.reduce((a, b) => a + b)}px`);
    sort();
  }

  tables.forEach(({ title }, index) => {
    const tab = Object.assign(element("button", title), { role: "tab", onclick: () => open(index) });
    $("#tabs").append(tab);
  });
  grid.onscroll = drawRows;
  grid.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const row = step && shown[shown.indexOf(picked) + step];
    if (!row) return;
    event.preventDefault();
    grid.scrollTop += step * ROW_HEIGHT;
    pick(row);
  };
  $("#search").oninput = filter;
  open(0);
  return () => pick(picked);
}
