// Each thread's latest events. A track lists them flat, as (label, level, start, duration), in order
// of their ends; the levels are worked out here. Returns the function that draws.
function timelineView({ labels, tracks, omitted, since }) {
  const [GUTTER, AXIS, MOST_HEIGHT] = [180, 22, 460];
  const [canvas, scroller] = [$("#timeline canvas"), $("#timeline .scroller")];
  let [first, last, height] = [Infinity, 0, AXIS];
  for (const track of tracks) {
    let levels = 1;
    const [{ events }, enclosingStarts] = [track, []];
    for (let i = events.length - 4; i >= 0; i -= 4) {
      while (enclosingStarts.at(-1) >= events[i + 2]) enclosingStarts.pop();
      events[i + 1] = enclosingStarts.push(events[i + 2]) - 1;
      levels = Math.max(levels, events[i + 1] + 1);
      first = Math.min(first, events[i + 2]);
      last = Math.max(last, events[i + 2] + events[i + 3]);
    }
    track.top = height;
    track.bottom = height += levels * BLOCK_HEIGHT + 4;
  }
  first = Math.max(first, since);
  let [from, span] = [first, last - first + 1];
  let blocks = [];
  const nsPerPixel = () => span / (canvas.clientWidth - GUTTER);

  function drawTrack(pen, { name, tid, events }, top, colours) {
    const scale = 1 / nsPerPixel();
    const drawnFrom = []; // by level: events that share a pixel are drawn once
    pen.fillStyle = pen.rule;
    pen.fillRect(0, top - 2, pen.width, 1);
    drawClipped(pen, `${tid} ${name}`, 0, top, GUTTER);
    for (let i = 0; i < events.length; i += 4) {
      const [label, level, start, duration] = [events[i], events[i + 1], events[i + 2], events[i + 3]];
      if (start > from + span || start + duration < from) continue;
      const x = GUTTER + Math.max(0, (start - from) * scale);
      const width = GUTTER + Math.min(span, start + duration - from) * scale - x;
      if (width < 1 && drawnFrom[level] === Math.floor(x)) continue;
      drawnFrom[level] = Math.floor(x);
      const y = top + level * BLOCK_HEIGHT;
      colours[label] ??= kindColour(pen, labels[label][1]);
      pen.globalAlpha = Math.max(0.4, Math.min(width, 1));
      drawBlock(pen, colours[label], labels[label][0], x, y, width);
      blocks.push({ x, y, width, label, start, duration });
    }
    pen.globalAlpha = 1;
  }

  function drawAxis(pen) {
    const decade = 10 ** Math.max(0, Math.floor(Math.log10(nsPerPixel() * 110)));
    const step = decade * [1, 2, 5, 10].find((times) => times * decade >= nsPerPixel() * 110);
    const digits = Math.max(0, 6 - Math.floor(Math.log10(step)));
    pen.clearRect(0, 0, pen.width, AXIS - 2);
    pen.fillStyle = pen.faint;
    for (let ns = Math.ceil(from / step) * step; ns < from + span; ns += step) {
      const x = GUTTER + (ns - from) / nsPerPixel();
      pen.fillRect(x, 4, 1, AXIS - 6);
      pen.fillText(`${(ns / 1e6).toFixed(digits)} ms`, x + 4, AXIS / 2);
    }
  }

  function draw() {
    const pen = penFor(canvas, Math.min(height, MOST_HEIGHT));
    const [scrolled, colours] = [scroller.scrollTop, []];
    blocks = [];
    for (const track of tracks) {
      if (track.bottom > scrolled && track.top < scrolled + MOST_HEIGHT) {
        drawTrack(pen, track, track.top - scrolled, colours);
      }
    }
    drawAxis(pen);
  }

  function moveTo(start) {
    from = Math.max(first, Math.min(start, last + 1 - span));
    draw();
  }

  function zoom(factor, x = (canvas.clientWidth + GUTTER) / 2) {
    const pointed = from + (x - GUTTER) * nsPerPixel();
    span = Math.min(Math.max(span * factor, 100), last - first + 1);
    moveTo(pointed - (x - GUTTER) * nsPerPixel());
  }

  addTip(canvas, (event) => {
    const block = blockAt(blocks, event);
    if (!block) return null;
    const [name, , details] = labels[block.label];
    return [name, `${formats.time(block.duration)}, from ${(block.start / 1e6).toFixed(3)} ms`,
      ...Object.entries(details).map((pair) => pair.join(": "))];
  });
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(event.deltaY / 200), event.offsetX);
  };
  canvas.onpointermove = (event) => event.buttons && moveTo(from - event.movementX * nsPerPixel());
  canvas.ondblclick = (event) => zoom(0.25, event.offsetX);
  $("#timeline-in").onclick = () => zoom(0.5);
  $("#timeline-out").onclick = () => zoom(2);
  $("#timeline-all").onclick = () => zoom(Infinity);
  scroller.onscroll = draw;
  canvas.parentNode.style.height = `${height}px`;
  if (omitted) {
    $("#timeline-note").textContent =
      `${formats.count(omitted)} earlier events are left out of this page; the Perfetto export has them.`;
  }
  $("#timeline").hidden = false;
  return draw;
}
