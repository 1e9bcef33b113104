// From what a person typed to a literal of a given type.
import { create, type MessageInitShape } from '@bufbuild/protobuf';
import { base64Decode } from '@bufbuild/protobuf/wire';
import { isLosslessNumber } from 'lossless-json';
import { type Literal, LiteralSchema, type PrimitiveSchema, type ScalarSchema } from '@/gen/flyteidl/core/literals_pb';
import { type LiteralType, SimpleType } from '@/gen/flyteidl/core/types_pb';
import { parseDatetime, parseDuration } from '@/values/time';
import { isSimple, typeName } from '@/values/types';
import { InvalidValue } from './invalidValue';
import { isRecord, packStruct } from './struct';

const scalar = (value: MessageInitShape<typeof ScalarSchema>['value']): Literal =>
  create(LiteralSchema, { value: { case: 'scalar', value: { value } } });
const primitive = (value: MessageInitShape<typeof PrimitiveSchema>['value']): Literal =>
  scalar({ case: 'primitive', value: { value } as MessageInitShape<typeof PrimitiveSchema> });

export const booleanLiteral = (value: boolean): Literal => primitive({ case: 'boolean', value });
export const inUnion = (value: Literal, type: LiteralType): Literal =>
  scalar({ case: 'union', value: { value, type } });

const FLOAT = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const SPECIAL_FLOATS = new Map([
  ['nan', NaN],
  ['inf', Infinity],
  ['infinity', Infinity],
  ['-inf', -Infinity],
  ['-infinity', -Infinity],
]);

function simpleFromText(type: SimpleType, typed: string, at: string): Literal {
  const text = typed.trim();
  const refuse = (wanted: string): never => {
    throw new InvalidValue(at, `must be ${wanted}`);
  };
  switch (type) {
    case SimpleType.STRING:
      return primitive({ case: 'stringValue', value: typed });
    case SimpleType.INTEGER: {
      const value = /^[+-]?\d+$/.test(text) ? BigInt(text) : refuse('a whole number');
      return BigInt.asIntN(64, value) === value ? primitive({ case: 'integer', value }) : refuse('within 64 bits');
    }
    case SimpleType.FLOAT: {
      const isFinite = FLOAT.test(text) && Number.isFinite(Number(text));
      const value = isFinite ? Number(text) : (SPECIAL_FLOATS.get(text.toLowerCase()) ?? refuse('a number'));
      return primitive({ case: 'floatValue', value });
    }
    case SimpleType.BOOLEAN:
      return text === 'true' || text === 'false' ? booleanLiteral(text === 'true') : refuse('true or false');
    case SimpleType.DATETIME:
      return primitive({ case: 'datetime', value: parseDatetime(text) ?? refuse('a time such as 2025-01-31 18:30') });
    case SimpleType.DURATION:
      return primitive({ case: 'duration', value: parseDuration(text) ?? refuse('a duration such as 1h 30m') });
    case SimpleType.BINARY:
      try {
        return scalar({ case: 'binary', value: { value: base64Decode(text) } });
      } catch {
        return refuse('base64');
      }
    case SimpleType.ERROR:
      return scalar({ case: 'error', value: { message: typed } });
    default:
      return scalar({ case: 'noneType', value: {} });
  }
}

/** Reads a value that has no parts: a number, a time, the address of a file and the like. */
export function fromText({ type }: LiteralType, text: string, at = ''): Literal {
  if (type.case === 'simple') return simpleFromText(type.value, text, at);
  if (type.case === 'enumType') {
    if (!type.value.values.includes(text)) throw new InvalidValue(at, `must be one of ${type.value.values.join(', ')}`);
    return primitive({ case: 'stringValue', value: text });
  }
  const uri = text.trim();
  if (!/^([a-z][\w+.-]*:\/\/|\/)./i.test(uri)) throw new InvalidValue(at, 'must be an address such as s3://bucket/key');
  switch (type.case) {
    case 'blob':
      return scalar({ case: 'blob', value: { uri, metadata: { type: type.value } } });
    case 'schema':
      return scalar({ case: 'schema', value: { uri, type: type.value } });
    case 'structuredDatasetType': {
      const structuredDatasetType = { ...type.value, format: type.value.format || 'parquet' };
      return scalar({ case: 'structuredDataset', value: { uri, metadata: { structuredDatasetType } } });
    }
    default:
      throw new InvalidValue(at, 'has a type that must be given as a Flyte literal');
  }
}

/** The text of a JSON leaf, if it is of the sort that the type is written as. */
function leafText(type: LiteralType, json: unknown): string | undefined {
  if (isSimple(type, SimpleType.NONE)) return json === null ? '' : undefined;
  if (isSimple(type, SimpleType.BOOLEAN)) return typeof json === 'boolean' ? String(json) : undefined;
  if (isSimple(type, SimpleType.INTEGER) || isSimple(type, SimpleType.FLOAT)) {
    if (isLosslessNumber(json)) return json.value;
    return typeof json === 'string' && SPECIAL_FLOATS.has(json.toLowerCase()) ? json : undefined;
  }
  return typeof json === 'string' ? json : undefined;
}

function firstVariant(variants: LiteralType[], json: unknown, at: string): Literal | undefined {
  // A whole number would also pass as a float.
  const floatsLast = variants.toSorted((a, b) => +isSimple(a, SimpleType.FLOAT) - +isSimple(b, SimpleType.FLOAT));
  for (const variant of floatsLast) {
    try {
      return inUnion(fromJson(variant, json, at), variant);
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
    }
  }
  return undefined;
}

/** Reads losslessly parsed JSON. */
export function fromJson(literalType: LiteralType, json: unknown, at = ''): Literal {
  const { type, metadata = {} } = literalType;
  const refuse = (): never => {
    throw new InvalidValue(at, `must be of type ${typeName(literalType)}`);
  };
  if (type.case === 'unionType') return firstVariant(type.value.variants, json, at) ?? refuse();
  if (type.case === 'collectionType') {
    const literals = Array.isArray(json) ? json.map((item, i) => fromJson(type.value, item, `${at}[${i}]`)) : refuse();
    return create(LiteralSchema, { value: { case: 'collection', value: { literals } } });
  }
  if (type.case === 'mapValueType') {
    const entries = isRecord(json) ? Object.entries(json) : refuse();
    const literals = Object.fromEntries(
      entries.map(([key, item]) => [key, fromJson(type.value, item, `${at}.${key}`)]),
    );
    return create(LiteralSchema, { value: { case: 'map', value: { literals } } });
  }
  if (isSimple(literalType, SimpleType.STRUCT)) {
    return isRecord(json)
      ? scalar({ case: 'binary', value: { tag: 'msgpack', value: packStruct(json, metadata, at) } })
      : refuse();
  }
  return fromText(literalType, leafText(literalType, json) ?? refuse(), at);
}
