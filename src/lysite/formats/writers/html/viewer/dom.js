// Users' text only ever becomes text nodes and attribute values, never markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

export function el(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function count(number) {
  return number.toLocaleString("en");
}

export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

// A row of a table has a window for each of its sites, joined by ";".
export function residues(windows) {
  const parts = windows.split(";").flatMap((window, number) => {
    const middle = (window.length - 1) / 2;
    return [number > 0 && ";", window.slice(0, middle), el("b", {}, window[middle]), window.slice(middle + 1)];
  });
  return el("span", { class: "residues" }, parts);
}
