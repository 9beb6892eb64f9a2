import { ConeGeometry, MathUtils, Mesh, type Object3D, PerspectiveCamera, Scene, Vector3, WebGLRenderer } from "three";
import { Car, SEATS, teamOf } from "../schema/car.js";
import { headingOf } from "../schema/motion.js";
import { HALF_LENGTH } from "../schema/pitch.js";
import { Ball, Platform, type Prop } from "../schema/props.js";
import type { FootballClient } from "../sharing.js";
import { TEAM_COLOURS } from "./colours.js";
import { CarModel, buildBall, buildPlatform } from "./models.js";
import { glow } from "./shapes.js";
import { Sparks } from "./sparks.js";
import { buildStadium, drawSky } from "./stadium.js";

/** The share of its way that the camera closes in a second. */
const CAMERA_RESPONSE = 7;

/** Draws the world of a client, which may be the live one or that of a replay. */
export class FootballScene {
  readonly sparks: Sparks = new Sparks();
  private readonly renderer: WebGLRenderer;
  private readonly scene: Scene = new Scene();
  private readonly camera: PerspectiveCamera = new PerspectiveCamera(60, 1, 0.5, 250);
  private readonly focus: Vector3 = new Vector3();
  private readonly ball: Object3D = buildBall();
  private readonly platform: Object3D = buildPlatform();
  private readonly cars: CarModel[] = Array.from({ length: SEATS }, (_, i) => new CarModel(TEAM_COLOURS[teamOf(i)]));
  /** It circles the player's car and points at the ball, which is often behind the camera. */
  private readonly pointer: Mesh = new Mesh(
    new ConeGeometry(0.35, 0.7, 4)
      .scale(1, 1, 0.05)
      .rotateX(Math.PI / 2)
      .translate(0, -0.3, 2.6),
    glow("#ffffff", 0.8),
  );

  constructor(canvas: HTMLCanvasElement) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    this.scene.background = drawSky();
    this.scene.add(buildStadium(), this.ball, this.platform, this.pointer, this.sparks.mesh, ...this.cars);
    new ResizeObserver(() => this.resize(canvas)).observe(canvas);
  }

  /** The camera chases `own`. Without a car, it follows the ball from the stand. */
  draw(client: FootballClient, own: Car | null, seconds: number): void {
    for (const ball of client.entities(Ball)) place(this.ball, client, ball);
    for (const platform of client.entities(Platform)) place(this.platform, client, platform);
    for (const car of client.entities(Car)) {
      const model = this.cars[car.seat]!;
      place(model, client, car);
      model.flame.visible = car.isBoosting;
      model.flame.scale.y = 0.8 + 0.4 * Math.random();
    }
    this.pointer.visible = own !== null;
    if (own) this.chase(this.cars[own.seat]!, seconds);
    else this.watchBall(seconds);
    this.sparks.advance(seconds);
    this.renderer.render(this.scene, this.camera);
  }

  private chase({ position, quaternion }: Object3D, seconds: number): void {
    const { x, z } = headingOf(quaternion);
    this.pointer.position.copy(position);
    this.pointer.lookAt(this.ball.position.clone().setY(position.y));
    this.moveCamera(
      new Vector3(-7 * x, 3.8, -7 * z).add(position),
      new Vector3(6 * x, 0.6, 6 * z).add(position),
      seconds,
    );
  }

  private watchBall(seconds: number): void {
    const { position } = this.ball;
    const x = MathUtils.clamp(position.x, 10 - HALF_LENGTH, HALF_LENGTH - 10);
    this.moveCamera(new Vector3(0.8 * x, 8, position.z / 2 + 15), position, seconds);
  }

  private moveCamera(eye: Vector3, focus: Vector3, seconds: number): void {
    const share = 1 - Math.exp(-CAMERA_RESPONSE * seconds);
    this.camera.position.lerp(eye, share);
    this.camera.lookAt(this.focus.lerp(focus, share));
  }

  private resize({ clientWidth, clientHeight }: HTMLCanvasElement): void {
    const { camera, renderer } = this;
    renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    renderer.setSize(clientWidth, clientHeight, false);
    camera.aspect = clientWidth / clientHeight;
    camera.fov = camera.aspect < 1 ? 88 : 58;
    camera.updateProjectionMatrix();
  }
}

function place(model: Object3D, client: FootballClient, body: Car | Prop): void {
  const { position, rotation } = client.view(body);
  model.position.copy(position);
  model.quaternion.copy(rotation);
}
