/** Why what was typed is not a value of the wanted type. */
export class InvalidValue extends Error {
  /** @param at where in the value, such as `[2].name`, or nothing for the whole */
  constructor(at: string, reason: string) {
    super(`${at === '' ? 'This' : at.replace(/^\./, '')} ${reason}.`);
  }
}
