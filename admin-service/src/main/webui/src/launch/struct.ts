// Dataclasses, Pydantic models and untyped dicts: JSON in the form, MessagePack on the wire, and a JSON Schema between.
import type { JsonObject, JsonValue } from '@bufbuild/protobuf';
import { Encoder } from '@msgpack/msgpack';
import { isLosslessNumber } from 'lossless-json';
import { InvalidValue } from './invalidValue';

type Schema = JsonObject;

const PLAIN = new Encoder();
const WIDE = new Encoder({ useBigInt64: true });
const FLOATS = new Encoder({ forceIntegerToFloat: true });

const asSchema = (json: JsonValue | undefined): Schema =>
  typeof json === 'object' && json !== null && !Array.isArray(json) ? json : {};
const asList = (json: JsonValue | undefined): JsonValue[] => (Array.isArray(json) ? json : []);

export const isRecord = (json: unknown): json is Record<string, unknown> =>
  typeof json === 'object' && json !== null && !Array.isArray(json) && !isLosslessNumber(json);

function resolve(schema: Schema, root: Schema): Schema {
  if (typeof schema.$ref !== 'string') return schema;
  return schema.$ref
    .split('/')
    .slice(1)
    .reduce((found, key) => asSchema(found[key]), root);
}

/** The schemas of which a value must fit one. */
function choices(schema: Schema, root: Schema): Schema[] {
  const own = resolve(schema, root);
  const listed = asList(own.anyOf ?? own.oneOf).map((choice) => resolve(asSchema(choice), root));
  const typed = asList(own.type).map((type) => ({ ...own, type }));
  return listed.length > 0 ? listed : typed.length > 0 ? typed : [own];
}

function jsonType(json: unknown): string {
  if (isLosslessNumber(json)) return /^-?\d+$/.test(json.value) ? 'integer' : 'number';
  return json === null ? 'null' : Array.isArray(json) ? 'array' : typeof json;
}

/** The start of an array or a map. `short` and `long` are the format's markers for up to 15 and 65,535 entries. */
function header(size: number, short: number, long: number): Uint8Array {
  if (size < 16) return Uint8Array.of(short + size);
  return size < 65_536
    ? Uint8Array.of(long, size >> 8, size)
    : Uint8Array.of(long + 1, size >> 24, size >> 16, size >> 8, size);
}

function packInteger(text: string, at: string): Uint8Array {
  const number = BigInt(text);
  if (number < -(2n ** 63n) || number >= 2n ** 64n) throw new InvalidValue(at, 'does not fit in 64 bits');
  return Number.isSafeInteger(Number(number)) ? PLAIN.encode(Number(number)) : WIDE.encode(number);
}

// The MessagePack library writes 2.0 as an integer, but tasks must get a float. So leaves are encoded one by one.
function packAs(json: unknown, schema: Schema, root: Schema, at: string): Uint8Array[] {
  if (isLosslessNumber(json)) {
    const isInteger = jsonType(json) === 'integer' && schema.type !== 'number';
    return [isInteger ? packInteger(json.value, at) : FLOATS.encode(Number(json.value))];
  }
  if (Array.isArray(json)) {
    const itemSchema = (i: number) => asSchema(asList(schema.prefixItems)[i] ?? schema.items);
    return [
      header(json.length, 0x90, 0xdc),
      ...json.flatMap((item, i) => pack(item, itemSchema(i), root, `${at}[${i}]`)),
    ];
  }
  if (!isRecord(json)) return [PLAIN.encode(json)];
  const missing = asList(schema.required).find((name) => typeof name === 'string' && !Object.hasOwn(json, name));
  if (typeof missing === 'string') throw new InvalidValue(`${at}.${missing}`, 'is required');
  const fields = Object.entries(json).flatMap(([name, item]) => {
    const field = asSchema(schema.properties)[name] ?? schema.additionalProperties;
    if (field === false) throw new InvalidValue(`${at}.${name}`, 'is not a field of this type');
    return [PLAIN.encode(name), ...pack(item, asSchema(field), root, `${at}.${name}`)];
  });
  return [header(Object.keys(json).length, 0x80, 0xde), ...fields];
}

function pack(json: unknown, schema: Schema, root: Schema, at: string): Uint8Array[] {
  const given = jsonType(json);
  const all = choices(schema, root);
  const fitting = [
    ...all.filter(({ type }) => type === undefined || type === given),
    ...all.filter(({ type }) => type === 'number' && given === 'integer'),
  ];
  if (given === 'null' && resolve(schema, root).default === null) return [PLAIN.encode(null)];
  let problem: InvalidValue | undefined;
  for (const choice of fitting) {
    try {
      return packAs(json, choice, root, at);
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
      problem = error;
    }
  }
  throw problem ?? new InvalidValue(at, `must be of type ${all.map(({ type }) => type as string).join(' or ')}`);
}

/** Checks losslessly parsed JSON against the fields and types of a schema, and writes it as MessagePack. */
export function packStruct(json: unknown, schema: Schema, at: string): Uint8Array {
  const parts = pack(json, schema, schema, at);
  const packed = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    packed.set(part, offset);
    offset += part.length;
  }
  return packed;
}

const BLANKS: Record<string, JsonValue> = { string: '', integer: 0, number: 0, boolean: false, array: [] };

/** A value to fill in, with every field of the schema. */
export function blankStruct(schema: Schema, root = schema, depth = 0): JsonValue {
  if (schema.default !== undefined) return schema.default;
  const all = choices(schema, root);
  const [first = {}] = all;
  if (depth > 6 || all.some(({ type }) => type === 'null')) return null;
  const blank = asList(first.enum)[0] ?? (typeof first.type === 'string' ? BLANKS[first.type] : undefined);
  const fields = Object.entries(asSchema(first.properties));
  return (
    blank ?? Object.fromEntries(fields.map(([name, field]) => [name, blankStruct(asSchema(field), root, depth + 1)]))
  );
}
