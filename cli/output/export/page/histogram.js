// Latency histograms: flat lists of (ns, calls) pairs, drawn on a logarithmic axis.

// Calls in each of `count` equal steps from 10^low to 10^high ns.
function binned(pairs, low, high, count) {
  const bins = new Array(count).fill(0);
  for (let i = 0; i < pairs.length; i += 2) {
    const bin = Math.floor(((Math.log10(pairs[i] || 1) - low) / (high - low)) * count);
    bins[Math.max(0, Math.min(count - 1, bin))] += pairs[i + 1];
  }
  return bins;
}

// Every row's sketch has the same axis, 10 ns to 10 s, so that rows compare by eye.
function histogramSketch(pairs) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  const bins = binned(pairs, 1, 10, 36);
  const most = Math.max(...bins);
  const bar = (calls, i) => (calls ? `M${i} 18v-${1.5 + (16 * calls) / most}h.8V18z` : "");
  path.setAttribute("d", bins.map(bar).join(""));
  svg.setAttribute("viewBox", "0 0 36 18");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.append(path);
  return svg;
}

// Returns the function that draws the large histogram.
function histogramView(canvas) {
  const [BINS_PER_DECADE, HEIGHT, BASE, MARGIN] = [12, 110, 90, 28];
  let [bins, low, step] = [[], 0, 1];

  addTip(canvas, ({ offsetX }) => {
    const bin = Math.floor((offsetX - MARGIN) / step);
    const edge = (i) => formats.time(10 ** (low + i / BINS_PER_DECADE));
    return bins[bin] && [`${edge(bin)} to ${edge(bin + 1)}`, `${formats.count(bins[bin])} timed calls`];
  });

  return (pairs) => {
    canvas.hidden = !pairs?.length;
    if (canvas.hidden) return;
    const pen = penFor(canvas, HEIGHT);
    low = Math.floor(Math.log10(pairs[0] || 1));
    const high = Math.floor(Math.log10(pairs.at(-2) || 1)) + 1;
    bins = binned(pairs, low, high, (high - low) * BINS_PER_DECADE);
    step = (pen.width - 2 * MARGIN) / bins.length;
    pen.textAlign = "center";
    for (let decade = low; decade <= high; decade++) {
      const x = MARGIN + (decade - low) * BINS_PER_DECADE * step;
      pen.fillStyle = pen.rule;
      pen.fillRect(x - 1, 0, 1, BASE + 3);
      pen.fillStyle = pen.faint;
      pen.fillText(formats.time(10 ** decade).replace(/\.0+/, ""), x, BASE + 12);
    }
    pen.fillStyle = themeValue("--accent");
    const most = Math.max(...bins);
    bins.forEach((calls, i) => {
      const height = calls && 2 + ((BASE - 6) * calls) / most;
      pen.fillRect(MARGIN + i * step, BASE - height, Math.max(step - 2, 1), height);
    });
  };
}
