//! `$.z`: the part of Zod 3 that describes JSON.

// A schema has its JSON Schema, and `read`, which checks a value, fills in defaults and drops unknown keys.
function $schemaBuilder() {
  const typed = (type, holds) =>
    $schema({ type }, (value, path) => (holds(value) ? value : $misfit(path, `of the type ${type}`)));
  const oneOf = (values, json) =>
    $schema(json, (value, path) =>
      values.includes(value) ? value : $misfit(path, `one of ${JSON.stringify(values)}`),
    );
  const any = () => $schema({}, (value) => value, { isOptional: true });
  const list = (json, read) =>
    $schema({ type: "array", ...json }, (value, path) =>
      Array.isArray(value) ? read(value, path) : $misfit(path, "an array"),
    );
  return {
    string: () => typed("string", (value) => typeof value === "string"),
    number: () => typed("number", (value) => typeof value === "number"),
    boolean: () => typed("boolean", (value) => typeof value === "boolean"),
    null: () => typed("null", (value) => value === null),
    any,
    unknown: any,
    literal: (value) => oneOf([value], { type: value === null ? "null" : typeof value, enum: [value] }),
    enum: (values) => oneOf(values, { type: "string", enum: values }),
    object: (shape) => $objectSchema(shape),
    array: (item) =>
      list({ items: item.json }, (values, path) => values.map((value, index) => item.read(value, `${path}[${index}]`))),
    tuple: (items) =>
      list({ prefixItems: items.map(({ json }) => json) }, (values, path) =>
        values.map((value, index) => (items[index] ?? any()).read(value, `${path}[${index}]`)),
      ).length(items.length),
    record: (...schemas) =>
      $schema({ type: "object", additionalProperties: schemas.at(-1).json }, (object, path) => {
        if (!$isMap(object)) $misfit(path, "an object");
        const key = (name) => (schemas.length > 1 ? schemas[0].read(name, `${path}.${name}`) : name);
        return Object.fromEntries(
          Object.entries(object).map(([name, value]) => [key(name), schemas.at(-1).read(value, `${path}.${name}`)]),
        );
      }),
    union: $unionSchema,
    discriminatedUnion: (key, options) => $unionSchema(options),
    optional: (schema) => schema.optional(),
    nullable: (schema) => schema.nullable(),
  };
}

// The error is made anew here, since a stack from deep in a schema would end before it reached the action.
function $fitted(schema, value) {
  try {
    return schema.read(value, "");
  } catch (error) {
    throw new Error(`The model's reply does not fit the schema: ${error.message}`);
  }
}

function $misfit(path, wanted) {
  throw new Error(`${path ? `\`${path.replace(/^\./, "")}\`` : "it"} must be ${wanted}`);
}

function $schema(json, read, traits = {}) {
  const check = (keywords, wanted, holds) =>
    $schema(
      { ...json, ...keywords },
      (given, path) => {
        const value = read(given, path);
        return holds(value) ? value : $misfit(path, wanted);
      },
      traits,
    );
  const isNumber = json.type === "number" || json.type === "integer";
  const bound = (side, wanted, holds) => (limit) => {
    const keyword = isNumber ? `${side}imum` : json.type === "array" ? `${side}Items` : `${side}Length`;
    return check({ [keyword]: limit }, `${wanted} ${limit}${isNumber ? "" : " long"}`, (value) =>
      holds(isNumber ? value : value.length, limit),
    );
  };
  const format = (name, pattern) => () => check({ format: name }, `a valid ${name}`, (value) => pattern.test(value));
  const min = bound("min", "at least", (size, limit) => size >= limit);
  const max = bound("max", "at most", (size, limit) => size <= limit);
  const schema = {
    json,
    read,
    ...traits,
    min,
    max,
    gte: min,
    lte: max,
    describe: (description) => $schema({ ...json, description }, read, traits),
    optional: () =>
      $schema(json, (value, path) => (value === undefined ? value : read(value, path)), { isOptional: true }),
    nullable: () =>
      $schema({ anyOf: [json, { type: "null" }] }, (value, path) => (value === null ? value : read(value, path)), {
        isOptional: traits.isOptional,
      }),
    nullish: () => schema.nullable().optional(),
    default(given) {
      const fallback = () => (typeof given === "function" ? given() : given);
      return $schema(
        { ...json, default: fallback() },
        (value, path) => read(value === undefined ? fallback() : value, path),
        { isOptional: true },
      );
    },
    length: (size) => min(size).max(size),
    nonempty: () => min(1),
    gt: (limit) => check({ exclusiveMinimum: limit }, `above ${limit}`, (value) => value > limit),
    lt: (limit) => check({ exclusiveMaximum: limit }, `below ${limit}`, (value) => value < limit),
    positive: () => schema.gt(0),
    negative: () => schema.lt(0),
    nonnegative: () => min(0),
    int: () => check({ type: "integer" }, "a whole number", Number.isInteger),
    email: format("email", /^[^\s@]+@[^\s@.]+(\.[^\s@.]+)+$/),
    url: format("uri", /^[a-z][a-z\d+.-]*:\S+$/i),
    uuid: format("uuid", /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i),
    datetime: (given) => format("date-time", $dateTimePattern(given))(),
    date: format("date", /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/),
    startsWith: (part) => check({}, `text that starts with "${part}"`, (value) => value.startsWith(part)),
    endsWith: (part) => check({}, `text that ends with "${part}"`, (value) => value.endsWith(part)),
    includes: (part) => check({}, `text that holds "${part}"`, (value) => value.includes(part)),
    refine: (holds, why = "it is not") => check({}, `what \`refine\` accepts (${why.message ?? why})`, holds),
    transform: (change) => $schema(json, (value, path) => change(read(value, path)), { isOptional: traits.isOptional }),
    trim: () => schema.transform((text) => text.trim()),
    toLowerCase: () => schema.transform((text) => text.toLowerCase()),
    toUpperCase: () => schema.transform((text) => text.toUpperCase()),
    regex: (pattern) =>
      check(
        $isPortable(pattern) ? { pattern: pattern.source } : {},
        `a match of ${pattern}`,
        (value) => value.search(pattern) >= 0,
      ),
    array: () => $schemaBuilder().array(schema),
    or: (other) => $unionSchema([schema, other]),
  };
  return schema;
}

// JSON Schema reads a pattern as with the flag `u` and no other. One that would mean something else is not sent.
function $isPortable({ source, flags }) {
  try {
    new RegExp(source, "u");
  } catch {
    return false;
  }
  return flags === "u" || (flags === "" && !/\\[pPu]\{/.test(source));
}

function $dateTimePattern({ offset, local } = {}) {
  const zone = `(Z${offset ? "|[+-]\\d\\d:?\\d\\d" : ""})${local ? "?" : ""}`;
  return new RegExp(`^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d(:\\d\\d(\\.\\d+)?)?${zone}$`);
}

// `others` says what becomes of a key outside the shape.
function $objectSchema(shape, others = "strip") {
  const entries = Object.entries(shape);
  const changed = (change) => Object.fromEntries(entries.map(([name, schema]) => [name, change(schema)]));
  const json = {
    type: "object",
    properties: changed(({ json }) => json),
    required: Object.keys(shape).filter((name) => !shape[name].isOptional),
  };
  const read = (object, path) => {
    if (!$isMap(object)) $misfit(path, "an object");
    const fields = entries.map(([name, schema]) => [
      name,
      schema.read(Object.hasOwn(object, name) ? object[name] : undefined, `${path}.${name}`),
    ]);
    const rest = others === "strip" ? [] : Object.entries(object).filter(([name]) => !Object.hasOwn(shape, name));
    if (others === "strict" && rest.length > 0) $misfit(`${path}.${rest[0][0]}`, "left out");
    return $defined(Object.fromEntries([...fields, ...rest]));
  };
  return $schema(others === "strict" ? { ...json, additionalProperties: false } : json, read, {
    shape,
    extend: (more) => $objectSchema({ ...shape, ...more }, others),
    merge: (other) => $objectSchema({ ...shape, ...other.shape }, others),
    pick: (mask) => $objectSchema(Object.fromEntries(entries.filter(([name]) => mask[name] === true)), others),
    omit: (mask) => $objectSchema(Object.fromEntries(entries.filter(([name]) => mask[name] !== true)), others),
    partial: () =>
      $objectSchema(
        changed((schema) => schema.optional()),
        others,
      ),
    strict: () => $objectSchema(shape, "strict"),
    passthrough: () => $objectSchema(shape, "passthrough"),
  });
}

function $unionSchema(options) {
  return $schema(
    { anyOf: options.map(({ json }) => json) },
    (value, path) => {
      for (const option of options) {
        try {
          return option.read(value, path);
        } catch {
          // The next one may fit.
        }
      }
      return $misfit(path, "one of the union's options");
    },
    { isOptional: options.some(({ isOptional }) => isOptional) },
  );
}
