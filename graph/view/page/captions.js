// The text inside each shape, and the room that it takes.

const FONTS = { heading: "600 12px system-ui, sans-serif", detail: "10px system-ui, sans-serif" };
const LINE_HEIGHT = 13;
const WIDEST_LINE = 230;
const MOST_NOTES = 4;
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, style) {
  ruler.font = FONTS[style];
  return Math.ceil(ruler.measureText(text).width);
}

// A line of text, which loses its middle if it is too wide.
function line(text, style) {
  const letters = [...text];
  let width = textWidth(text, style);
  for (let keep = Math.floor((letters.length * WIDEST_LINE) / width / 2); width > WIDEST_LINE; --keep) {
    text = `${letters.slice(0, keep).join("")}…${letters.slice(letters.length - keep).join("")}`;
    width = textWidth(text, style);
  }
  return { text, style, width };
}

function duration(seconds) {
  if (seconds >= 1) return `${seconds.toFixed(2)} s`;
  return seconds >= 1e-3 ? `${(seconds * 1e3).toFixed(2)} ms` : `${(seconds * 1e6).toFixed(2)} µs`;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function joined(...parts) {
  return parts.filter(Boolean).join(" · ");
}

// A shape's `lines` say what it is, and its `notes` list the constants and variables that it uses.
function captionOf(item, noun) {
  if (item.caption) return item.caption;
  const time = item.seconds > 0 && duration(item.seconds);
  let lines;
  let notes = [];
  if (item.isBox) {
    const kind = ["loop", "branch", "call"].includes(item.kind) && item.kind;
    const repeats = item.kind === "series";
    lines = [item.label, joined(kind, repeats && `×${item.children.length}`, counted(item.count, noun), time)];
  } else {
    lines = [item.op, joined(item.label !== item.op && item.label, time)];
    notes = item.inputs
      .filter(({ from, kind }) => kind === "data" && from.hostId >= 0)
      .map(({ from }) => from.note);
    if (item.note && notes.length === 0) notes = [item.note];
    if (notes.length > MOST_NOTES) {
      notes.splice(MOST_NOTES - 1, Infinity, `and ${notes.length - MOST_NOTES + 1} more`);
    }
  }
  lines = [line(lines[0], "heading"), ...(lines[1] ? [line(lines[1], "detail")] : [])];
  notes = notes.map((note) => line(note, "detail"));
  const all = [...lines, ...notes];
  item.caption = {
    lines,
    notes,
    width: Math.max(...all.map(({ width }) => width)) + (item.isBox ? 38 : 20),
    height: all.length * LINE_HEIGHT + (notes.length > 0 ? 17 : 12),
  };
  return item.caption;
}
