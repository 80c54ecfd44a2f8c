// Checks one GraphQL request, read from standard input, against Linear's published schema, and prints its errors.
//
//   node linear_validate.mjs PATH
//
// PATH is Linear's schema.graphql, or the folder of the npm package @linear/sdk, whose types are generated from it.
// The npm package graphql must be installed beside or above PATH.

import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';

const path = resolve(process.argv[2]);
const { buildSchema, getVariableValues, parse, validate } = createRequire(join(path, 'any.js'))('graphql');

/** Turns the package's declarations back into the schema of `Query.issues` and all that it reaches. */
function schemaOfPackage() {
  const files = readdirSync(join(path, 'dist')).filter((name) => /\.d\.m?ts$/.test(name));
  const source = files.map((name) => readFileSync(join(path, 'dist', name), 'utf8')).join('\n').replace(/\/\*\*.*?\*\//gs, '');
  const bodies = (pattern) => new Map([...source.matchAll(pattern)].map(([, name, body]) => [name, body]));
  const objects = bodies(/^type (\w+) = (?:\w+ & )*\{\n(.*?)^\};/gms);
  const enums = bodies(/^declare enum (\w+) \{\n(.*?)^\}/gms);
  const used = new Set(['String', 'Int', 'Float', 'Boolean', 'ID']);
  const definitions = [];

  function typeOf(text) {
    const [, wrapper, inner] = text.match(/^(\w+)<(.*)>$/) ?? [];
    if (wrapper) return wrapper === 'Array' ? `[${typeOf(inner)}]!` : typeOf(inner).slice(0, -1);
    const name = text.match(/^Scalars\["(\w+)"\]/)?.[1] ?? text.replace(/\W/g, '_');
    if (!used.has(name)) {
      used.add(name);
      if (objects.has(name)) definitions.push(`${objects.get(name).includes('__typename') ? 'type' : 'input'} ${name} { ${fieldsOf(name)} }`);
      else if (enums.has(name)) definitions.push(`enum ${name} { ${enums.get(name).match(/(?<=")\w+(?=")/g).join(' ')} }`);
      else definitions.push(`scalar ${name}`);
    }
    return `${name}!`;
  }
  const fieldsOf = (name) =>
    [...objects.get(name).matchAll(/^ {2}([a-z]\w*)(\??): (.*);$/gim)]
      .map(([, field, optional, type]) => `${field}: ${optional ? typeOf(type).replace(/!$/, '') : typeOf(type)}`)
      .join(' ');

  const issues = typeOf(objects.get('Query').match(/^ {2}issues: (.*);$/m)[1]);
  const query = `type Query { issues(${fieldsOf('QueryIssuesArgs')}): ${issues} }`;
  return [query, ...definitions].join('\n');
}

const schema = buildSchema(path.endsWith('.graphql') ? readFileSync(path, 'utf8') : schemaOfPackage());
const { query, variables } = JSON.parse(readFileSync(0, 'utf8'));
const document = parse(query);
const values = getVariableValues(schema, document.definitions[0].variableDefinitions, variables);
console.log(JSON.stringify([...validate(schema, document), ...(values.errors ?? [])]));
