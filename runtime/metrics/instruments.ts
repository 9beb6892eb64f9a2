import { Counter, Gauge, Histogram, type Metric, type Registry, type RegistryContentType } from "prom-client";
import { COUNTERS, GAUGES, HISTOGRAMS, type HistogramName, type Reading } from "./definitions.js";
import type { WatchedWorld } from "./watched-world.js";

type Labels = Readonly<Record<string, string>>;

const OWN_LABELS: readonly string[] = [
  "le",
  ...Object.values({ ...COUNTERS, ...GAUGES }).flatMap(({ label }) => label ?? []),
];

/** netgen's metrics in one registry, which all of its worlds share. */
export class Instruments {
  private readonly counters: Map<string, Counter> = new Map();
  private readonly histograms: Map<string, Histogram> = new Map();
  /** By the name that the registry knows, since an OpenMetrics registry renames a counter when it is scraped. */
  private readonly all: Map<string, Metric> = new Map();
  /** What each world has added to the counters so far, by the name of the series. */
  private readonly worlds: Map<WatchedWorld, Map<string, number>> = new Map();
  /** The values that a counter's own label has had, from any world. */
  private readonly ownValues: Map<string, Set<string>> = new Map();

  constructor(
    private readonly registry: Registry<RegistryContentType>,
    private readonly labelNames: readonly string[],
  ) {
    const taken = labelNames.find((name) => OWN_LABELS.includes(name));
    if (taken) throw new Error(`collectMetrics: netgen uses the label "${taken}" itself. Give yours another name.`);
    const configure = (name: string, { help, label }: Omit<Reading, "read">): Configuration => ({
      name,
      help,
      labelNames: label ? [...labelNames, label] : labelNames,
      registers: [registry],
    });
    for (const [name, definition] of Object.entries(HISTOGRAMS)) {
      this.histograms.set(name, new Histogram({ ...configure(name, definition), buckets: definition.buckets }));
    }
    for (const [name, reading] of Object.entries(COUNTERS)) {
      const collect = (): void => this.worlds.forEach((_added, world) => this.count(name, world));
      this.counters.set(name, new Counter({ ...configure(name, reading), collect }));
      this.ownValues.set(name, new Set());
    }
    for (const [name, reading] of Object.entries(GAUGES)) {
      const gauge: Gauge = new Gauge({ ...configure(name, reading), collect: () => this.measure(gauge, reading) });
      this.all.set(name, gauge);
    }
    for (const [name, metric] of [...this.histograms, ...this.counters]) this.all.set(name, metric);
  }

  /** False after the last world has been removed, or the registry has been cleared. */
  get isRegistered(): boolean {
    return [...this.all].some(([name, metric]) => this.registry.getSingleMetric(name) === metric);
  }

  add(world: WatchedWorld): void {
    const [expected, given] = [this.labelNames, Object.keys(world.labels)].map((names) => names.toSorted().join(", "));
    if (expected !== given) {
      throw new Error(
        `collectMetrics: this registry's worlds have the labels {${expected}}, but this one has {${given}}. ` +
          "Give all worlds in a registry the same label names.",
      );
    }
    if ([...this.worlds.keys()].some(({ server }) => server === world.server)) {
      throw new Error("collectMetrics: this server is in this registry already, and would be counted twice.");
    }
    this.worlds.set(world, new Map());
  }

  /** A counter never falls, so what the world has added stays for as long as another world has its labels. */
  remove(world: WatchedWorld): void {
    if (!this.worlds.has(world)) return;
    for (const name of this.counters.keys()) this.count(name, world);
    this.worlds.delete(world);
    const isTwin = ({ labels }: WatchedWorld): boolean =>
      this.labelNames.every((name) => labels[name] === world.labels[name]);
    if (this.worlds.size === 0) this.unregister();
    else if (![...this.worlds.keys()].some(isTwin)) this.removeSeries(world.labels);
  }

  observe(name: HistogramName, world: WatchedWorld, value: number): void {
    this.histograms.get(name)!.observe(world.labels, value);
  }

  private count(name: string, world: WatchedWorld): void {
    const added = this.worlds.get(world)!;
    for (const { labels, own, value } of seriesOf(COUNTERS[name]!, world)) {
      const series = `${name} ${own}`;
      this.counters.get(name)!.inc(labels, value - (added.get(series) ?? 0));
      added.set(series, value);
      this.ownValues.get(name)!.add(own);
    }
  }

  private measure(gauge: Gauge, reading: Reading): void {
    gauge.reset();
    const series = [...this.worlds.keys()].flatMap((world) => seriesOf(reading, world));
    if (reading.isHighest) series.sort((a, b) => a.value - b.value);
    for (const { labels, value } of series) gauge[reading.isHighest ? "set" : "inc"](labels, value);
  }

  private removeSeries(labels: Labels): void {
    for (const histogram of this.histograms.values()) histogram.remove(labels);
    for (const [name, counter] of this.counters) {
      for (const own of this.ownValues.get(name)!) counter.remove(withOwnLabel(labels, COUNTERS[name]!, own));
    }
  }

  private unregister(): void {
    const { registry } = this;
    for (const [name, metric] of this.all)
      if (registry.getSingleMetric(name) === metric) registry.removeSingleMetric(name);
  }
}

interface Configuration {
  readonly name: string;
  readonly help: string;
  readonly labelNames: readonly string[];
  readonly registers: Registry<RegistryContentType>[];
}

function withOwnLabel(labels: Labels, { label }: Reading, own: string): Labels {
  return label ? { ...labels, [label]: own } : labels;
}

function seriesOf(reading: Reading, world: WatchedWorld): { labels: Labels; own: string; value: number }[] {
  const read = reading.read(world);
  return Object.entries(typeof read === "number" ? { "": read } : read).map(([own, value]) => ({
    labels: withOwnLabel(world.labels, reading, own),
    own,
    value,
  }));
}
