import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";

const HAZE = 0xf0dcc3;
const TO_SUN = new THREE.Vector3(-0.62, 0.5, 0.45).normalize();
/** What one press of a key turns the camera by, in radians, and moves it in or out by. */
const [KEY_TURN, KEY_ZOOM] = [0.08, 1.15];

/** The ground, the light and the camera, in metres. */
export class Stage {
  readonly scene = new THREE.Scene();
  readonly camera = new THREE.PerspectiveCamera(42, 1, 0.3, 3_000);
  readonly #renderer: THREE.WebGLRenderer;
  readonly #controls: OrbitControls;
  readonly #sun = new THREE.DirectionalLight(0xffe2bd, 3);
  readonly #fog = new THREE.Fog(HAZE);
  readonly #marker = new THREE.Group();
  readonly #shift = new THREE.Vector3();

  /** `onPick` is given the ray through a point that was clicked, or through the middle at the Enter key. */
  constructor(canvas: HTMLCanvasElement, onPick: (ray: THREE.Raycaster) => void) {
    const { scene, camera } = this;
    this.#renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.#renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.#renderer.shadowMap.enabled = true;
    this.#renderer.toneMapping = THREE.NeutralToneMapping;
    [scene.background, scene.fog] = [new THREE.Color(HAZE), this.#fog];
    // Metal is black with nothing to reflect.
    const maps = new THREE.PMREMGenerator(this.#renderer);
    [scene.environment, scene.environmentIntensity] = [
      maps.fromScene(new RoomEnvironment(), 0, 0.1, 100, { size: 32 }).texture,
      0.35,
    ];
    maps.dispose();

    this.#sun.castShadow = true;
    this.#sun.shadow.mapSize.setScalar(2_048);
    const ground = new THREE.Mesh(
      new THREE.CircleGeometry(2_500, 64),
      new THREE.MeshLambertMaterial({ color: 0xd9c3a5 }),
    );
    ground.rotateX(-Math.PI / 2).receiveShadow = true;
    // It is drawn first and leaves no depth, as so wide a plane is too coarse to be tested against feet.
    [ground.renderOrder, ground.material.depthWrite] = [-1, false];
    const paint = new THREE.MeshBasicMaterial({ color: 0x15161c, fog: false });
    const ring = new THREE.Mesh(new THREE.RingGeometry(0.52, 0.62, 48).rotateX(-Math.PI / 2), paint);
    const pointer = new THREE.Mesh(new THREE.ConeGeometry(0.13, 0.28, 16).rotateX(Math.PI).translate(0, 2.4, 0), paint);
    const sky = new THREE.HemisphereLight(0xbcd2ff, 0xc9a57c, 0.7);
    scene.add(ground, sky, this.#sun, this.#sun.target, this.#marker.add(ring, pointer));

    camera.position.set(0, 5.4, 15.5);
    this.#controls = new OrbitControls(camera, canvas);
    this.#controls.target.set(0, 1.3, 0);
    Object.assign(this.#controls, { minDistance: 2, maxDistance: 600, maxPolarAngle: 1.53, screenSpacePanning: false });
    this.#listen(canvas, onPick);
    new ResizeObserver(() => this.#fit(canvas)).observe(canvas);
    this.#fit(canvas);
  }

  /** Puts the marker round a place. With `follows`, the camera goes after it. */
  mark(place: THREE.Vector3, follows: boolean): void {
    this.#marker.position.copy(place).setY(0.02);
    if (!follows) return;
    this.#shift.subVectors(place, this.#controls.target).setY(0).multiplyScalar(0.2);
    this.#controls.target.add(this.#shift);
    this.camera.position.add(this.#shift);
  }

  /** Brings the camera, the haze and the shadows up to date. */
  aim(): void {
    this.#controls.update();
    const distance = this.#controls.getDistance();
    [this.#fog.near, this.#fog.far] = [distance + 12, 3 * distance + 75];
    // Shadows cover what is near the target, in steps, as they would swim if they followed every move.
    const reach = Math.min(160, 2 ** (Math.ceil(2 * Math.log2(10 + 1.3 * distance)) / 2));
    const { position, target, shadow } = this.#sun;
    target.position.copy(this.#controls.target).divideScalar(4).round().multiplyScalar(4);
    position.copy(target.position).addScaledVector(TO_SUN, 2 * reach);
    Object.assign(shadow.camera, {
      left: -reach,
      right: reach,
      bottom: -0.6 * reach,
      top: 0.6 * reach,
      far: 4 * reach,
    });
    shadow.camera.updateProjectionMatrix();
    shadow.normalBias = reach / 1_000;
  }

  render(): void {
    this.#renderer.render(this.scene, this.camera);
  }

  #fit({ clientWidth: width, clientHeight: height }: HTMLCanvasElement): void {
    if (width === 0 || height === 0) return;
    this.#renderer.setSize(width, height, false);
    this.camera.aspect = width / height;
    this.camera.updateProjectionMatrix();
    // A new size clears the canvas, which would flash.
    this.aim();
    this.render();
  }

  #listen(canvas: HTMLCanvasElement, onPick: (ray: THREE.Raycaster) => void): void {
    const pick = (x: number, y: number): void => {
      const ray = new THREE.Raycaster();
      ray.setFromCamera(new THREE.Vector2(x, y), this.camera);
      onPick(ray);
    };
    const pressed = new THREE.Vector2();
    canvas.addEventListener("pointerdown", ({ offsetX, offsetY }) => pressed.set(offsetX, offsetY));
    canvas.addEventListener("click", ({ offsetX: x, offsetY: y }) => {
      const isDrag = Math.hypot(x - pressed.x, y - pressed.y) > 5;
      if (!isDrag) pick((2 * x) / canvas.clientWidth - 1, 1 - (2 * y) / canvas.clientHeight);
    });
    const controls = this.#controls;
    const keys: Record<string, (() => void) | undefined> = {
      ArrowLeft: () => controls.rotateLeft(KEY_TURN),
      ArrowRight: () => controls.rotateLeft(-KEY_TURN),
      ArrowUp: () => controls.rotateUp(KEY_TURN),
      ArrowDown: () => controls.rotateUp(-KEY_TURN),
      "+": () => controls.dollyIn(1 / KEY_ZOOM),
      "=": () => controls.dollyIn(1 / KEY_ZOOM),
      "-": () => controls.dollyIn(KEY_ZOOM),
      Enter: () => pick(0, 0),
    };
    canvas.addEventListener("keydown", (event) => {
      const act = event.ctrlKey || event.metaKey || event.altKey ? undefined : keys[event.key];
      if (act) event.preventDefault();
      act?.();
    });
  }
}
