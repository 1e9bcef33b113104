// One field of a form: what it shows, and the literal that it stands for.
import { fromJsonString, toJsonString } from '@bufbuild/protobuf';
import { parse } from 'lossless-json';
import { type Literal, LiteralSchema } from '@/gen/flyteidl/core/literals_pb';
import { type LiteralType, SimpleType } from '@/gen/flyteidl/core/types_pb';
import { isSimple, typeName } from '@/values/types';
import { plainValue, toJsonText, valueOf } from '@/values/value';
import { fromJson, fromText, inUnion } from './literal';
import { InvalidValue } from './invalidValue';
import { blankStruct } from './struct';

export interface Draft {
  /** Which of `variantsOf(type)` the text is. */
  variant: number;
  text: string;
  /** The text is a Flyte literal in protobuf's JSON, which can express any value. */
  isRaw: boolean;
  /** What the field was filled with. It is sent unchanged unless the field is edited, so conversion loses nothing. */
  original?: Literal;
}

export const variantsOf = (type: LiteralType): LiteralType[] =>
  type.type.case === 'unionType' ? type.type.value.variants : [type];

/** Whether the type's values have parts, and so are written as JSON. */
export const isComposite = (type: LiteralType): boolean =>
  ['collectionType', 'mapValueType', 'unionType'].includes(type.type.case ?? '') || isSimple(type, SimpleType.STRUCT);

function blankText(literalType: LiteralType): string {
  const { type, metadata = {} } = literalType;
  if (type.case === 'collectionType') return '[]';
  if (type.case === 'mapValueType') return '{}';
  if (type.case === 'enumType') return type.value.values[0] ?? '';
  if (isSimple(literalType, SimpleType.STRUCT)) return toJsonText(plainValue(blankStruct(metadata)));
  return isSimple(literalType, SimpleType.BOOLEAN) ? 'false' : '';
}

/** An empty field. One that may be None starts as None. */
export function blankDraft(type: LiteralType, variant?: number): Draft {
  const variants = variantsOf(type);
  variant ??= Math.max(
    0,
    variants.findIndex((each) => isSimple(each, SimpleType.NONE)),
  );
  return { variant, text: blankText(variants[variant] ?? type), isRaw: false };
}

export const rawDraft = (literal: Literal | undefined): Draft => ({
  variant: 0,
  text: literal ? toJsonString(LiteralSchema, literal, { prettySpaces: 2 }) : '{}',
  isRaw: true,
  original: literal,
});

export function draftOf(type: LiteralType, literal: Literal | undefined): Draft {
  if (!literal) return blankDraft(type);
  if (literal.value.case === 'offloadedMetadata') return rawDraft(literal);
  const value = valueOf(literal);
  const scalar = literal.value.case === 'scalar' ? literal.value.value.value : undefined;
  const tagged = scalar?.case === 'union' ? typeName(scalar.value.type) : undefined;
  const drafts = variantsOf(type).map((each, variant) => ({
    isTagged: typeName(each) === tagged,
    isNone: isSimple(each, SimpleType.NONE),
    draft: { variant, text: 'text' in value && !isComposite(each) ? value.text : toJsonText(value), isRaw: false },
  }));
  const fitting =
    drafts.find(({ isTagged }) => isTagged) ??
    drafts.find(({ isNone, draft }) => isNone === (value.kind === 'none') && 'literal' in read(type, draft));
  return fitting ? { ...fitting.draft, original: literal } : rawDraft(literal);
}

function parsing<T>(what: string, parser: () => T): T {
  try {
    return parser();
  } catch (error) {
    throw new InvalidValue('', `is not ${what}: ${error instanceof Error ? error.message : String(error)}`);
  }
}

function literalOf(type: LiteralType, { variant, text, isRaw }: Draft): Literal {
  if (isRaw) return parsing('a Flyte literal', () => fromJsonString(LiteralSchema, text));
  const chosen = variantsOf(type)[variant] ?? type;
  const literal = isComposite(chosen)
    ? fromJson(
        chosen,
        parsing('JSON', () => parse(text)),
      )
    : fromText(chosen, text);
  return chosen === type ? literal : inUnion(literal, chosen);
}

export function read(type: LiteralType, draft: Draft): { literal: Literal } | { problem: string } {
  try {
    return { literal: draft.original ?? literalOf(type, draft) };
  } catch (error) {
    if (!(error instanceof InvalidValue)) throw error;
    return { problem: draft.text === '' ? 'A value is required.' : error.message };
  }
}
