// The driving keys. They count wherever the focus is, unless the keys mean something else there.
const KEYS = {
  ArrowUp: "forward", KeyW: "forward", ArrowDown: "back", KeyS: "back",
  ArrowLeft: "left", KeyA: "left", ArrowRight: "right", KeyD: "right", Space: "brake",
};
const FIELDS = "input, textarea, select, [contenteditable], .q-field, [role=slider], [role=radio], [role=tab]";

export class DrivingKeys {
  // `send` gets the list of what is held, whenever that may have changed. `signal` ends the listening.
  constructor(view, canvas, send, signal) {
    Object.assign(this, { view, canvas, send, codes: new Set() });
    const options = { capture: true, signal };
    addEventListener("keydown", (event) => this.down(event), options);
    addEventListener("keyup", (event) => this.up(event), options);
    addEventListener("focusin", ({ target }) => this.isTyping(target) && this.release(), options);
    addEventListener("blur", () => this.release(), { signal });
  }

  isTyping(target) {
    return Boolean(document.querySelector(".q-dialog, .q-menu") || (!this.view.contains(target) && target.closest?.(FIELDS)));
  }

  down(event) {
    const { code, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || this.isTyping(target)) return this.release();
    const pressesButton = code === "Space" && target !== document.body && !this.view.contains(target);
    if (!KEYS[code] || pressesButton) return;
    event.preventDefault();
    event.stopPropagation();
    this.canvas.focus({ preventScroll: true }); // away from a list, whose choice an arrow would change
    this.codes.add(code);
    this.tell();
  }

  up({ code }) {
    if (this.codes.delete(code)) this.tell();
  }

  release() {
    if (!this.codes.size) return;
    this.codes.clear();
    this.tell();
  }

  tell() {
    this.send([...this.codes].map((code) => KEYS[code]));
  }
}
