import type { Crowd } from "throng";

/** From one ring to the next, from one character to the next, and the first ring's radius, in characters' sizes. */
const [RING_GAP, PLACE_GAP, INNERMOST] = [0.85, 1.05, 2];
/** So many neighbouring rings go the same way round. */
const BAND = 3;
/** The rows on tight rings, which are steered in every frame; and how many of the others are, in turn. */
const [NEAREST, OTHERS] = [1_500, 3_000];
/** The share of a character's remembered travel that one turn of steering replaces. */
const FORGETTING = 0.04;

/** From 0 to 1, the same for a number every time. */
export function scattered(number: number): number {
  const mixed = Math.imul(number ^ (number >>> 7) ^ 0x5bd1, 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32;
}

/** Keeps a crowd walking round in rings. Its clips give the speed, and this only turns it. */
export class Rings {
  /** By row: each one's ring and its radius, and the way that it has been travelling in its own frame. */
  readonly ringOf: number[] = [];
  readonly #radii: number[] = [];
  readonly #angles: number[] = [];
  readonly #travel: number[] = [];
  #characters: BigUint64Array = new BigUint64Array(0);
  readonly #worlds = new Float32Array(4 * Math.max(NEAREST, OTHERS));
  #next = NEAREST;

  constructor(
    private readonly crowd: Crowd,
    private readonly size: number,
  ) {}

  /** Has the crowd hold that many, in the first rows. */
  resize(count: number): void {
    const { crowd } = this;
    const had = this.#characters.length;
    while (this.#radii.length < count) this.#addRing();
    if (count < had) crowd.despawn(this.#characters.subarray(count));
    if (count > had) {
      const worlds = new Float32Array(4 * (count - had));
      for (let row = had; row < count; row++) {
        [this.#travel[2 * row], this.#travel[2 * row + 1]] = [0, 1e-6 * this.size];
        this.#place(row, this.#angles[row], worlds, 4 * (row - had));
      }
      crowd.setWorlds(worlds, crowd.spawn(count - had));
    }
    this.#characters = crowd.characters();
  }

  /** Stands everyone as far round as they were in another's crowd. */
  continueFrom(other: Rings): void {
    const [was, worlds] = [other.crowd.worlds(), new Float32Array(4 * this.#characters.length)];
    this.#characters.forEach((_, row) => this.#place(row, Math.atan2(was[4 * row], was[4 * row + 2]), worlds, 4 * row));
    this.crowd.setWorlds(worlds, this.#characters);
  }

  steer(): void {
    const count = this.#characters.length;
    this.#steerRows(0, Math.min(NEAREST, count));
    if (this.#next >= count) this.#next = NEAREST;
    if (count > NEAREST) this.#steerRows(this.#next, (this.#next = Math.min(this.#next + OTHERS, count)));
  }

  #steerRows(start: number, end: number): void {
    const { crowd } = this;
    const travel = this.#travel;
    const motions = crowd.rootMotions();
    for (let row = start; row < end; row++) {
      const [x, z] = [motions[4 * row], motions[4 * row + 2]];
      // A shuffle on the spot says nothing of the way that a character goes.
      if (Math.hypot(x, z) < 0.001 * this.size) continue;
      travel[2 * row] += FORGETTING * (x - travel[2 * row]);
      travel[2 * row + 1] += FORGETTING * (z - travel[2 * row + 1]);
    }
    const worlds = crowd.worlds();
    for (let row = start; row < end; row++) {
      this.#place(row, Math.atan2(worlds[4 * row], worlds[4 * row + 2]), this.#worlds, 4 * (row - start));
    }
    crowd.setWorlds(this.#worlds.subarray(0, 4 * (end - start)), this.#characters.subarray(start, end));
  }

  /** Writes a place on its ring, with the heading at which its travel is along that. */
  #place(row: number, angle: number, worlds: Float32Array, at: number): void {
    const way = Math.floor(this.ringOf[row] / BAND) % 2 === 0 ? 1 : -1;
    worlds[at] = this.#radii[row] * Math.sin(angle);
    worlds[at + 2] = this.#radii[row] * Math.cos(angle);
    worlds[at + 3] = angle + (way * Math.PI) / 2 - Math.atan2(this.#travel[2 * row], this.#travel[2 * row + 1]);
  }

  #addRing(): void {
    const ring = (this.ringOf.at(-1) ?? -1) + 1;
    const radius = INNERMOST + RING_GAP * (ring + 0.6 * Math.floor(ring / BAND));
    const places = Math.floor((2 * Math.PI * radius) / PLACE_GAP);
    for (let place = 0; place < places; place++) {
      const row = this.#radii.length;
      this.ringOf.push(ring);
      this.#radii.push(this.size * (radius + 0.35 * (scattered(2 * row) - 0.5)));
      this.#angles.push((2 * Math.PI * (place + 0.5 * scattered(2 * row + 1))) / places);
    }
  }
}
