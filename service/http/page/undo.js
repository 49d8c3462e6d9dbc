// The states that the page has had.

const MAX_STEPS = 100;

export class UndoStack {
  /** @type {string[]} */
  #past = [];
  /** @type {string[]} */
  #future = [];

  /** @param {string} current */
  constructor(current) {
    this.current = current;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** @param {string} state */
  push(state) {
    if (state === this.current) return;
    this.#past = [...this.#past, this.current].slice(-MAX_STEPS);
    this.#future = [];
    this.current = state;
  }

  undo() {
    return this.#move(this.#past, this.#future);
  }

  redo() {
    return this.#move(this.#future, this.#past);
  }

  /**
   * False if there is no step to take.
   * @param {string[]} from
   * @param {string[]} to
   */
  #move(from, to) {
    const state = from.pop();
    if (state === undefined) return false;
    to.push(this.current);
    this.current = state;
    return true;
  }
}
