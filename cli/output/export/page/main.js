// Fills the page from the data that the export embedded.
const { summary, tree, tables, timeline } = JSON.parse($("#data").textContent);
const theme = document.documentElement.classList;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
theme.toggle("dark", prefersDark.matches);

$("#title").textContent = summary.title;
document.title = `${summary.title} – cprof`;
for (const [name, type, value] of summary.facts) {
  const fact = element("div");
  fact.append(element("dt", name), element("dd", formats[type](value)));
  $("#facts").append(fact);
}
for (const part of ["findings", "gaps"]) {
  $(`#${part}`).hidden = !summary[part].length;
  for (const line of summary[part]) $(`#${part} ul`).append(element("li", line));
}
$("#estimates").hidden = !summary.estimated;

const views = [flameView(tree), tableView(tables.filter((table, i) => !i || table.rows.length))];
if (timeline?.tracks.length) views.push(timelineView(timeline));
const drawAll = () => views.forEach((draw) => draw());

function setTheme(dark) {
  theme.toggle("dark", dark);
  drawAll();
}
$("#theme").onclick = () => setTheme(!theme.contains("dark"));
prefersDark.onchange = () => setTheme(prefersDark.matches);
onresize = drawAll;
drawAll();
