// console.table. A column is an array of texts, with its heading first.

function consoleTable(data, properties) {
  data = $settle(data);
  if (properties !== undefined && !Array.isArray(properties)) {
    throw new TypeError('The "properties" argument must be an instance of Array');
  }
  if (typeof data !== "object" || data === null) return console.log(data);
  const isCollection = data instanceof Map || data instanceof Set;
  const [items, keyed] = isCollection ? [data, data instanceof Map] : $copyIterator(data);
  console.log(drawTable(items ? itemColumns([...items], keyed) : propertyColumns(data, properties)));
}

function tableCell(value) {
  const crowded = $isObject(value) && !Array.isArray(value) && Object.keys(value).length > 2;
  return $inspect(value, { depth: crowded ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

function itemColumns(items, keyed) {
  const column = (heading, pick) => [heading, ...items.map((item, index) => tableCell(pick(item, index)))];
  const index = column("(iteration index)", (item, index) => index);
  if (!keyed) return [index, column("Values", (item) => item)];
  return [index, column("Key", (entry) => entry[0]), column("Values", (entry) => entry[1])];
}

function propertyColumns(data, properties) {
  const index = ["(index)", ...Object.keys(data)];
  const columns = Object.create(null);
  const primitives = ["Values"];
  for (let row = 1; row < index.length; row++) {
    const item = $settle(data[index[row]]);
    if (properties === undefined && !$isObject(item)) {
      primitives[row] = tableCell(item);
      continue;
    }
    for (const key of properties ?? Object.keys(item)) {
      columns[key] ??= [`${key}`];
      if ($isObject(item) && Object.hasOwn(item, key)) columns[key][row] = tableCell(item[key]);
    }
  }
  return [index, ...Object.values(columns), ...(primitives.length > 1 ? [primitives] : [])];
}

function drawTable(columns) {
  const widths = columns.map((column) => column.reduce((widest, cell) => Math.max(widest, $textWidth(cell)), 0));
  const rule = (left, middle, right) => left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const pad = (cell, width) => cell + " ".repeat(width - $textWidth(cell));
  const [heading, ...rows] = columns[0].map(
    (first, row) => `│ ${columns.map((column, at) => pad(column[row] ?? "", widths[at])).join(" │ ")} │`,
  );
  return [rule("┌", "┬", "┐"), heading, rule("├", "┼", "┤"), ...rows, rule("└", "┴", "┘")].join("\n");
}
