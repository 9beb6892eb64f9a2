// Each type has its own optional brand: the generator can tell them apart, and any number can be assigned to any.

/** An integer from 0 to 255. */
export type u8 = number & { readonly __u8?: true };
/** An integer from 0 to 65,535. */
export type u16 = number & { readonly __u16?: true };
/** An integer from 0 to 4,294,967,295. */
export type u32 = number & { readonly __u32?: true };
/** An integer from -128 to 127. */
export type i8 = number & { readonly __i8?: true };
/** An integer from -32,768 to 32,767. */
export type i16 = number & { readonly __i16?: true };
/** An integer from -2,147,483,648 to 2,147,483,647. */
export type i32 = number & { readonly __i32?: true };
/** A number that is sent as a 32-bit float. */
export type f32 = number & { readonly __f32?: true };
/** A number that is sent exactly, as a plain `number` is. */
export type f64 = number & { readonly __f64?: true };

/** A rotation in 3D. It is sent as its three smallest components, and views blend it spherically. */
export class Quaternion {
  constructor(
    public x: number = 0,
    public y: number = 0,
    public z: number = 0,
    public w: number = 1,
  ) {}
}
