import type { ScalarType } from "../model.js";
import type { NumberBrand } from "./library.js";
import { type Site, optionError } from "./site.js";

const F32_MAX = 3.4028234663852886e38;

const LIMITS: Readonly<Record<NumberBrand, readonly [min: number, max: number]>> = {
  u8: [0, 2 ** 8 - 1],
  u16: [0, 2 ** 16 - 1],
  u32: [0, 2 ** 32 - 1],
  i8: [-(2 ** 7), 2 ** 7 - 1],
  i16: [-(2 ** 15), 2 ** 15 - 1],
  i32: [-(2 ** 31), 2 ** 31 - 1],
  f32: [-F32_MAX, F32_MAX],
  f64: [-Number.MAX_VALUE, Number.MAX_VALUE],
};

export const I32: ScalarType = { kind: "integer", min: LIMITS.i32[0], max: LIMITS.i32[1] };
export const F64: ScalarType = { kind: "float", bits: 64, range: null };

export function isNumeric({ kind }: { readonly kind: string }): boolean {
  return kind === "integer" || kind === "float" || kind === "quantized" || kind === "angle";
}

export function readNumber(brand: NumberBrand, site: Site): ScalarType {
  const { options } = site;
  const isInteger = brand !== "f32" && brand !== "f64";
  const [lowest, highest] = LIMITS[brand];

  const angleBits = isInteger ? undefined : options.takeNumber("angleBits");
  if (angleBits !== undefined) {
    const rival = ["min", "max", "step"].find((name) => options.has(name));
    if (rival === undefined) return { kind: "angle", bits: angleBits };
    throw optionError(
      site,
      rival,
      `has both angleBits and ${rival}.`,
      `An angle covers a whole turn. Remove ${rival}.`,
    );
  }

  const take = (name: "min" | "max" | "step"): number | undefined => {
    const value = options.takeNumber(name);
    if (value === undefined) return undefined;
    const fits = name === "step" || (value >= lowest && value <= highest);
    if (!fits) {
      const cause = `has ${name} ${value}, but ${brand} holds ${lowest} to ${highest}.`;
      throw optionError(site, name, cause, "Narrow the range, or use a wider type.");
    }
    if (isInteger && !Number.isInteger(value)) {
      throw optionError(
        site,
        name,
        `has ${name} ${value}, but ${brand} holds integers.`,
        "Use an integer, or the type number.",
      );
    }
    return value;
  };
  const [min = lowest, max = highest, step] = [take("min"), take("max"), take("step")];
  if (min > max) throw optionError(site, "min", `has min ${min} above max ${max}.`, "Swap them.");

  if (step !== undefined) {
    if (!isInteger && !(options.has("min") && options.has("max"))) {
      throw optionError(site, "step", "has a step but no range to divide.", "Give both min and max.");
    }
    if (Math.ceil((max - min) / step) >= 2 ** 32) {
      const cause = `has more than 2^32 values from ${min} to ${max} in steps of ${step}.`;
      throw optionError(
        site,
        "step",
        cause,
        "Use a larger step or a smaller range, or leave step out to send it exactly.",
      );
    }
    return { kind: "quantized", min, max, step };
  }
  if (isInteger) return { kind: "integer", min, max };
  const range = options.has("min") || options.has("max") ? { min, max } : null;
  return { kind: "float", bits: brand === "f32" ? 32 : 64, range };
}
